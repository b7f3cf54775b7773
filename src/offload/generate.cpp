// Writes the Fortran and CBLAS entry points of every standard routine in the table. Usage: generate FILE.
#include <fmt/format.h>
#include <fmt/os.h>

#include <map>
#include <utility>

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

std::string symbol_of(const Function& function) {
  const bool complex_dot = info(function.routine).operation == Operation::dot && is_complex(function.type);
  const std::string name = function.sum == Sum::plain       ? blas_name(function.routine, function.type)
                           : function.sum == Sum::in_double ? "dsdot"
                                                            : "sdsdot";
  return function.interface == Interface::fortran ? name + "_"
                                                  : "cblas_" + name + (complex_dot ? "_sub" : "");
}

std::vector<std::string_view> parameter_types(const Signature& list) {
  std::vector<std::string_view> types;
  types.reserve(list.slots.size());
  for (const Slot& slot : list.slots)
    types.push_back(slot.passing == Passing::pointer ? "Pointer"
                    : slot.passing == Passing::word  ? "Word"
                                                     : c_type(slot.type));
  if (list.function.interface == Interface::cblas) return types;
  // Only passed on: Fortran's string lengths, and the extra argument of a BLAS that returns complex numbers
  // through a pointer.
  for (const Slot& slot : list.slots) {
    if (slot.meaning <= Meaning::diagonal) types.emplace_back("Word");
  }
  if (list.returns && is_complex(*list.returns)) types.emplace_back("Word");
  return types;
}

constexpr std::string_view entry_point_text = R"(
static constinit Entry entry_{symbol}{{
    "{symbol}", {{Routine::{routine}, Type::{type}, Interface({interface}), Sum({sum})}}}};
static bool small_{symbol}({parameters}) {{ return {smallness}; }}
using Doors_{symbol} = Doors<entry_{symbol}, small_{symbol}, {result}, {types}>;
extern "C" KILN_API {result} {symbol}({parameters}) {{
  [[clang::musttail]] return Doors_{symbol}::way<0>({names})({names});
}}
)";

std::string entry_point(const Function& function) {
  const RoutineInfo& routine = info(function.routine);
  const Signature list = signature(function);
  const std::vector<std::string_view> types = parameter_types(list);
  std::vector<std::string> parameters;
  std::vector<std::string> names;
  for (const std::string_view type : types) {
    names.push_back(fmt::format("a{}", names.size()));
    parameters.push_back(fmt::format("[[maybe_unused]] {} {}", type, names.back()));
  }
  const auto listed = [](const auto& items) { return fmt::format("{}", fmt::join(items, ", ")); };
  using fmt::arg;
  return fmt::format(fmt::runtime(entry_point_text), arg("symbol", symbol_of(function)),
                     arg("routine", routine.name), arg("type", name_of(function.type)),
                     arg("interface", int{std::to_underlying(function.interface)}),
                     arg("sum", int{std::to_underlying(function.sum)}), arg("parameters", listed(parameters)),
                     arg("smallness", smallness(routine, list)), arg("result", c_type(list.returns)),
                     arg("types", listed(types)), arg("names", listed(names)));
}

std::vector<Function> standard_functions() {
  std::vector<Function> functions;
  for (const Interface interface : {Interface::fortran, Interface::cblas}) {
    for (const RoutineInfo& routine : routines()) {
      for (const Type type : {Type::f32, Type::f64, Type::c32, Type::c64}) {
        if (is_standard(routine.routine) && routine.takes(type))
          functions.push_back({routine.routine, type, interface});
      }
    }
    for (const Sum sum : {Sum::in_double, Sum::in_double_from_alpha})
      functions.push_back({Routine::dot, Type::f32, interface, sum});
  }
  return functions;
}

void write_entry_points(const char* path) {
  auto file = fmt::output_file(path);
  file.print(
      "#include \"offload/program/entry.hpp\"\n#include \"offload/program/routing.hpp\"\n\n"
      "using namespace kiln;\nusing namespace kiln::offload;\n");
  std::map<std::string, std::string> doors{{"xerbla_", "nullptr"}, {"cblas_xerbla", "nullptr"}};
  for (const Function& function : standard_functions()) {
    file.print("{}", entry_point(function));
    doors[symbol_of(function)] = fmt::format("Doors_{}::door_to", symbol_of(function));
  }
  file.print("\nstatic constexpr Export table[]{{\n");
  for (const auto& [symbol, door] : doors) file.print("    {{\"{}\", {}}},\n", symbol, door);
  file.print("}};\nstd::span<const Export> kiln::offload::exports() {{ return table; }}\n");
}

}  // namespace
}  // namespace kiln::offload

int main(int count, char** arguments) {
  if (count != 2) return 2;
  kiln::offload::write_entry_points(arguments[1]);
}
