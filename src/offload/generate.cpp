// Writes the Fortran and CBLAS entry points of every standard routine in the table. Usage: generate FILE.
#include <fmt/format.h>
#include <fmt/os.h>

#include "blas/call_text.hpp"
#include "offload/signature.hpp"

namespace kiln::offload {
namespace {

bool is_standard(Routine routine) {
  using enum Routine;
  constexpr std::array extensions{axpby, had, sum, amin, max, min, gemmt, omatcopy};
  return std::find(extensions.begin(), extensions.end(), routine) == extensions.end();
}

std::string_view c_type(std::optional<Type> type) {
  constexpr std::array<std::string_view, 4> names{"float", "double", "FloatComplex", "DoubleComplex"};
  return !type ? "void" : *type == Type::i64 ? "Word" : names.at(static_cast<std::size_t>(*type));
}

/// A condition on the arguments that holds if no device could pay.
std::string smallness(const RoutineInfo& routine, const Signature& list) {
  if (routine.level() < 3) return "true";
  const auto size = [&](Meaning meaning) {
    const auto has_it = [&](const Slot& slot) { return slot.meaning == meaning; };
    return fmt::format("size_of(a{})",
                       std::find_if(list.slots.begin(), list.slots.end(), has_it) - list.slots.begin());
  };
  const std::string n = size(Meaning::n);
  const std::string m = routine.takes(takes_m) ? size(Meaning::m) : n;
  const std::string k = routine.takes(takes_k) ? size(Meaning::k) : fmt::format("({} + {})", m, n);
  return fmt::format("{} * {} * {} < fewest_multiplications", m, n, k);
}

std::string entry_point(const RoutineInfo& routine, Type type, Interface interface) {
  const Signature list = signature(routine, type, interface);
  const bool fortran = interface == Interface::fortran;
  const bool complex_dot = routine.operation == Operation::dot && is_complex(type);
  const std::string name = blas_name(routine.routine, type);
  const std::string symbol = fortran ? name + "_" : "cblas_" + name + (complex_dot ? "_sub" : "");

  std::vector<std::string> parameters;
  std::vector<std::string> names;
  const auto add = [&](std::string_view kind) {
    names.push_back(fmt::format("a{}", names.size()));
    parameters.push_back(fmt::format("{} {}", kind, names.back()));
  };
  for (const Slot& slot : list.slots)
    add(slot.passing == Passing::pointer ? "Pointer"
        : slot.passing == Passing::word  ? "Word"
                                         : c_type(slot.type));
  // Only passed on: Fortran's string lengths, and the extra argument of a BLAS that returns complex numbers
  // through a pointer.
  for (const Slot& slot : list.slots) {
    if (fortran && slot.meaning <= Meaning::diagonal) add("Word");
  }
  if (fortran && complex_dot) add("Word");

  return fmt::format(
      "static constinit Entry entry_{0}{{\"{0}\", Routine::{1}, Type::{2}, Interface::{3}}};\n"
      "extern \"C\" KILN_API {4} {0}({5}) {{\n  return enter<entry_{0}, {4}>({6}, {7});\n}}\n\n",
      symbol, routine.name, name_of(type), fortran ? "fortran" : "cblas", c_type(list.returns),
      fmt::join(parameters, ", "), smallness(routine, list), fmt::join(names, ", "));
}

void write_entry_points(const char* path) {
  auto file = fmt::output_file(path);
  file.print("#include \"offload/entry.hpp\"\n\nusing namespace kiln;\nusing namespace kiln::offload;\n\n");
  for (const RoutineInfo& routine : routines()) {
    for (const Type type : {Type::f32, Type::f64, Type::c32, Type::c64}) {
      if (!is_standard(routine.routine) || !routine.takes(type)) continue;
      for (const Interface interface : {Interface::fortran, Interface::cblas})
        file.print("{}", entry_point(routine, type, interface));
    }
  }
}

}  // namespace
}  // namespace kiln::offload

int main(int count, char** arguments) {
  if (count != 2) return 2;
  kiln::offload::write_entry_points(arguments[1]);
}
