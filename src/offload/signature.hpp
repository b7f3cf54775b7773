// The Fortran and CBLAS parameter lists, which follow from the routine table.
#pragma once

#include <vector>

#include "blas/routines.hpp"

namespace kiln::offload {

enum class Interface : std::uint8_t { fortran, cblas };

/// An integer passed or returned by value. A whole register, so that a forwarded call loses no bits.
using Word = std::intptr_t;

// clang-format off
enum class Meaning : std::uint8_t {
  layout, side, triangle, trans_a, trans_b, diagonal, m, n, k, kl, ku, alpha, beta, operand, step
};
// clang-format on

enum class Passing : std::uint8_t { pointer, word, real };

struct Slot {
  Meaning meaning;
  Passing passing;
  Type type;            // Of a scalar.
  std::size_t operand;  // Of an operand or its step.
};

struct Signature {
  std::vector<Slot> slots;
  std::optional<Type> returns;  // If set, the last operand is the function's value and has no slot.
};

Signature signature(const RoutineInfo& routine, Type type, Interface interface);

/// Fills in `arguments`, whose routine and type are set, from the address of each argument. Operands get host
/// pointers in place of buffers. Returns the position of the first illegal argument, from 1, or 0.
int read_arguments(const Signature& signature, Interface interface, const void* const* addresses,
                   Arguments& arguments);

inline Memory as_buffer(const void* host) { return static_cast<Memory>(const_cast<void*>(host)); }

}  // namespace kiln::offload
