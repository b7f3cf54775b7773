// A call from Python, with its parameters taken from the routine table.
#pragma once

#include "array.hpp"
#include "blas/routines.hpp"

namespace kiln::python {

struct Request {
  explicit Request(Routine which);

  [[nodiscard]] std::span<Array> operands() { return {arrays.data(), routine.operand_count()}; }
  [[nodiscard]] bool writes(std::size_t operand) const {
    return routine.operands.at(operand).access != Access::read;
  }
  /// Both put the function's name before the reason.
  [[noreturn]] void refuse_value(std::string_view reason) const;
  [[noreturn]] void refuse_type(std::string_view reason) const;

  const RoutineInfo& routine;
  std::string_view name;
  Arguments arguments;  // The flags and scalars. The sizes and type are filled in from the arrays.
  std::array<Array, 5> arrays;
  nb::handle queue = nb::none();
  nb::handle wait_for = nb::none();
};

/// Matches arguments to parameters, as Python would for a function with `signature_of(routine)`.
void parse(Request& request, const nb::args& positional, const nb::kwargs& named);
std::string signature_of(const RoutineInfo& routine);

/// Checks the request, runs it and returns its outputs.
nb::object run(Request& request);

}  // namespace kiln::python
