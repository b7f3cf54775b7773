// Sizes, scalars and flags as clBLAS and CLBlast spell them. Nothing here refuses a value: the core does.
#pragma once

#include <initializer_list>

#include "blas/routines.hpp"
#include "kiln/queue.hpp"

namespace kiln::compat {

/// A negative number that a caller passed as a size_t is negative again.
inline Index index(std::size_t value) { return static_cast<std::ptrdiff_t>(value); }
inline Index index(int value) { return value; }

inline Scalar scalar(double value) { return value; }
inline Scalar scalar(std::complex<double> value) { return value; }
inline Scalar scalar(cl_float2 value) { return std::complex<double>(value.s[0], value.s[1]); }
inline Scalar scalar(cl_double2 value) { return std::complex<double>(value.s[0], value.s[1]); }
inline Scalar scalar(cl_half value) { return decode(Type::f16, &value); }

/// Pivoting code swaps a row with itself, which BLAS allows. The core would refuse that as two outputs.
inline Call call_of(const Arguments& arguments) {
  Call call = to_call(arguments);
  if (call.operation == Operation::swap && call.operands[0] == call.operands[1])
    call.operation = Operation::copy;
  return call;
}

/// `meanings` are those of the flags numbered from `first`. Any other flag gives a value that no routine
/// takes.
template <class Meaning, class Flag>
Meaning meaning_of(Flag flag, unsigned first, std::initializer_list<Meaning> meanings) {
  const unsigned position = static_cast<unsigned>(flag) - first;
  return position < meanings.size() ? meanings.begin()[position] : static_cast<Meaning>(UINT8_MAX);
}

}  // namespace kiln::compat
