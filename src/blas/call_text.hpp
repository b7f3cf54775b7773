// A call as one line of text, which `kiln bench`, `kiln kernel` and `kiln ktest` take as their arguments.
#pragma once

#include <string>

#include "blas/routines.hpp"
#include "runtime/settings.hpp"

namespace kiln {

inline constexpr std::array<std::string_view, 2> layout_names{"col", "row"};
inline constexpr std::array<std::string_view, 2> side_names{"left", "right"};
inline constexpr std::array<std::string_view, 2> triangle_names{"lower", "upper"};
inline constexpr std::array<std::string_view, 4> transposition_names{"n", "t", "c", "conj"};
inline constexpr std::array<std::string_view, 2> diagonal_names{"nonunit", "unit"};

/// The flag that `word` names in either case: in full, or by its first letter as in BLAS.
template <class Enum, std::size_t count>
std::optional<Enum> find_flag(const std::array<std::string_view, count>& names, std::string_view word) {
  const std::string lower = lower_case(word);
  for (const std::string_view name : names) {
    if (lower == name || lower == name.substr(0, 1)) return find_name<Enum>(names, name);
  }
  return std::nullopt;
}

constexpr char precision_letter(Type type) {
  return std::string_view("sdczhb").at(static_cast<std::size_t>(type));
}

/// The name with its precision, as in "sgemm", "dznrm2" and "icamax".
std::string blas_name(Routine routine, Type type);

/// For example "sgemm --m 4 --n 5 --k 6 --transa t --lda 8". Defaults are left out, and so are buffers and
/// lists.
std::string to_string(const Arguments& arguments);

/// The alpha and beta that a line stands for if it gives none. With them, no routine has nothing to do.
std::array<double, 2> default_scalars(Routine routine);

/// The batch stride that a line stands for if it gives none: the items lie end to end.
Index default_batch_stride(const Arguments& arguments, std::size_t operand);

}  // namespace kiln
