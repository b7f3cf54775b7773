#include "request.hpp"

#include <fmt/format.h>

#include "blas/call_text.hpp"

namespace kiln::python {
namespace {

using Spellings = std::span<const std::string_view>;

struct Keyword {
  Parameter parameter;
  std::string_view name;
  Spellings spellings{};  // Of a flag. The first is the default.
};

/// Those that a routine may take. Sizes are not among them, since they come from the arrays.
std::array<Keyword, 9> keywords_of(const RoutineInfo& routine) {
  const bool rotates = routine.routine == Routine::rot;
  return {{{takes_alpha, rotates ? "c" : "alpha"},
           {takes_beta, rotates ? "s" : "beta"},
           {takes_side, "side", side_names},
           {takes_triangle, "uplo", triangle_names},
           {takes_trans_a, routine.takes(takes_trans_b) ? "trans_a" : "trans", transposition_names},
           {takes_trans_b, "trans_b", transposition_names},
           {takes_diagonal, "diag", diagonal_names},
           {takes_kl_ku, "kl"},
           {takes_kl_ku, "ku"}}};
}

/// An output whose old contents need not matter.
bool is_optional(const RoutineInfo& routine, std::size_t index) {
  const bool scaled_by_beta =
      index + 1 == routine.operand_count() && routine.takes(takes_beta) && routine.routine != Routine::rot;
  return scaled_by_beta || routine.operands.at(index).access == Access::write;
}

template <class Flag, std::size_t count>
void read_flag(const Request& request, const Keyword& keyword, nb::handle value,
               const std::array<std::string_view, count>& names, Flag& flag) {
  const std::optional<Flag> found = find_flag<Flag>(names, text_of(value));
  if (!found) {
    request.refuse_value(fmt::format("{} is {}, but must be one of '{}'", keyword.name,
                                     nb::repr(value).c_str(), fmt::join(names, "', '")));
  }
  flag = *found;
}

void read_keyword(Request& request, const Keyword& keyword, nb::handle value) {
  Arguments& arguments = request.arguments;
  const auto refuse = [&](std::string_view kind) {
    PyErr_Clear();
    request.refuse_type(
        fmt::format("{} must be {}, not {}", keyword.name, kind, nb::inst_name(value).c_str()));
  };
  switch (keyword.parameter) {
    case takes_side: return read_flag(request, keyword, value, side_names, arguments.side);
    case takes_triangle: return read_flag(request, keyword, value, triangle_names, arguments.triangle);
    case takes_trans_a: return read_flag(request, keyword, value, transposition_names, arguments.trans_a);
    case takes_trans_b: return read_flag(request, keyword, value, transposition_names, arguments.trans_b);
    case takes_diagonal: return read_flag(request, keyword, value, diagonal_names, arguments.diagonal);
    case takes_kl_ku:
      if (!nb::try_cast(value, keyword.name == "kl" ? arguments.kl : arguments.ku)) refuse("an integer");
      return;
    default: break;
  }
  const Py_complex number = PyComplex_AsCComplex(value.ptr());
  if (PyErr_Occurred() != nullptr) refuse("a number");
  refuse_masked(keyword.name, value);
  (keyword.parameter == takes_alpha ? arguments.alpha : arguments.beta) =
      std::complex(number.real, number.imag);
}

std::string annotation(const RoutineInfo& routine, const Keyword& keyword) {
  if (!keyword.spellings.empty()) {
    std::vector<std::string> words(keyword.spellings.begin(), keyword.spellings.end());
    for (const std::string_view name : keyword.spellings) {
      const std::string capital(1, static_cast<char>(name.front() - 'a' + 'A'));
      if (!std::ranges::contains(words, capital)) words.push_back(capital);
    }
    return fmt::format("typing.Literal['{}'] = '{}'", fmt::join(words, "', '"), words.front());
  }
  if (keyword.parameter == takes_kl_ku) return "int = 0";
  const bool alpha = keyword.parameter == takes_alpha;
  const bool real = !routine.takes(Type::c32) || routine.takes(alpha ? real_alpha : real_beta);
  return fmt::format("{} = {:d}", real ? "float" : "complex", alpha);
}

}  // namespace

Request::Request(Routine which) : routine(info(which)), name(routine.name), arguments{.routine = which} {
  for (std::size_t index = 0; index < arrays.size(); ++index)
    arrays[index].name = routine.operands[index].name;
}

void Request::refuse_value(std::string_view reason) const {
  throw nb::value_error(fmt::format("{}: {}", name, reason).c_str());
}

void Request::refuse_type(std::string_view reason) const {
  throw nb::type_error(fmt::format("{}: {}", name, reason).c_str());
}

void parse(Request& request, const nb::args& positional, const nb::kwargs& named) {
  const RoutineInfo& routine = request.routine;
  const std::span<Array> arrays = request.operands();
  if (positional.size() > arrays.size()) {
    request.refuse_type(
        fmt::format("there are {} positional arguments for {} arrays; scalars and flags go by name",
                    positional.size(), arrays.size()));
  }
  std::array<nb::handle, 5> given;
  for (std::size_t index = 0; index < positional.size(); ++index) given[index] = positional[index];
  for (const auto [key, value] : named) {
    const std::string name = text_of(key);
    const auto keywords = keywords_of(routine);
    const auto keyword = std::find_if(keywords.begin(), keywords.end(), [&](const Keyword& one) {
      return routine.takes(one.parameter) && one.name == name;
    });
    const auto array =
        std::find_if(arrays.begin(), arrays.end(), [&](const Array& one) { return one.name == name; });
    if (keyword != keywords.end()) {
      read_keyword(request, *keyword, value);
    } else if (name == "queue" || name == "wait_for") {
      (name == "queue" ? request.queue : request.wait_for) = value;
    } else if (array == arrays.end()) {
      request.refuse_type(fmt::format("there is no parameter '{}'", name));
    } else if (std::exchange(given.at(array - arrays.begin()), value)) {
      request.refuse_type(fmt::format("{} is given twice", name));
    }
  }
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    if (given[index] && !given[index].is_none()) {
      adopt(arrays[index], given[index]);
    } else if (!is_optional(routine, index)) {
      request.refuse_type(fmt::format("{} is missing", arrays[index].name));
    } else if (!request.arguments.beta.is(0)) {
      request.refuse_value(fmt::format("beta is not 0, so {} must be given", arrays[index].name));
    }
  }
}

std::string signature_of(const RoutineInfo& routine) {
  std::string text = fmt::format("def {}(", routine.name);
  std::vector<std::string_view> results;
  for (std::size_t index = 0; index < routine.operand_count(); ++index) {
    const OperandInfo& operand = routine.operands.at(index);
    const std::string_view type = operand.storage == Storage::fixed ? "typing.Any" : "kilnblas.typing.ArrayT";
    text +=
        fmt::format("{}: {}{}, ", operand.name, type, is_optional(routine, index) ? " | None = None" : "");
    if (operand.access != Access::read) results.push_back(type);
  }
  text += "*, ";
  for (const Keyword& keyword : keywords_of(routine)) {
    if (routine.takes(keyword.parameter))
      text += fmt::format("{}: {}, ", keyword.name, annotation(routine, keyword));
  }
  const std::string result = fmt::format("{}", fmt::join(results, ", "));
  return fmt::format(
      "{}queue: kilnblas.typing.Queue | None = None, wait_for: kilnblas.typing.Events | None = None) -> {}",
      text, results.size() == 1 ? result : "tuple[" + result + "]");
}

}  // namespace kiln::python
