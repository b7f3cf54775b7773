// The Fortran and CBLAS parameter lists, which follow from the routine table.
#pragma once

#include <expected>
#include <vector>

#include "blas/routines.hpp"

namespace kiln::offload {

enum class Interface : std::uint8_t { fortran, cblas };

/// dsdot and sdsdot, the only standard routines that the table lacks, are a dot of floats summed in double.
/// sdsdot adds a first term, which is read as alpha, and returns a float.
enum class Sum : std::uint8_t { plain, in_double, in_double_from_alpha };

/// What an exported function computes.
struct Function {
  Routine routine;
  Type type;
  Interface interface;
  Sum sum = Sum::plain;
};

/// The bits in a BLAS's sizes, increments and leading dimensions.
enum class Width : std::uint8_t { bits_32, bits_64 };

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
  Function function;
  std::vector<Slot> slots;
  std::optional<Type> returns;  // If set, the last operand is the function's value and has no slot.
};

Signature signature(const Function& function);

/// Reads a call from the address of each argument. Operands get host pointers in place of buffers. The error
/// is the position of the first illegal argument, from 1.
std::expected<Arguments, int> read_arguments(const Signature& signature, Width width,
                                             const void* const* addresses);

inline bool is_output(const Arguments& arguments, std::size_t operand) {
  return info(arguments.routine).operands.at(operand).access != Access::read;
}

inline Memory as_buffer(const void* host) { return static_cast<Memory>(const_cast<void*>(host)); }

}  // namespace kiln::offload
