#include "blas/call_text.hpp"

#include <fmt/core.h>

#include "model/view.hpp"

namespace kiln {

std::string blas_name(Routine routine, Type type) {
  const auto letter = precision_letter;
  const RoutineInfo& about = info(routine);
  const Content result = about.operands.at(about.operand_count() - 1).content;
  if (result == Content::index) return fmt::format("i{}{}", letter(type), about.name);
  if (is_complex(type)) {
    const char real = letter(real_type(type));
    if (result == Content::reals) return fmt::format("{}{}{}", real, letter(type), about.name);
    if (routine == Routine::rscal) return fmt::format("{}{}scal", letter(type), real);
    if (routine == Routine::rot) return fmt::format("{}{}rot", letter(type), real);
  }
  return fmt::format("{}{}", letter(type), about.name);
}

std::array<double, 2> default_scalars(Routine routine) {
  if (routine == Routine::rot) return {0.6, 0.8};
  if (routine == Routine::axpby) return {1, -1};
  return {info(routine).operation == Operation::scal ? -1.0 : 1.0, 0};
}

Index default_batch_stride(const Arguments& arguments, std::size_t operand) {
  const OperandInfo& kind = info(arguments.routine).operands.at(operand);
  const View view = stored_view(arguments, operand).batched(1, 0);
  const Placement& at = arguments.operands.at(operand);
  const Index lines = arguments.layout == Layout::column_major ? view.cols : view.rows;
  // A stride that fits no buffer need not be exact.
  if (kind.has_ld()) return std::min(at.step, View::unbounded / std::max<Index>(lines, 1)) * lines;
  return std::max<Index>(1, footprint(view).last + 1 - at.offset);
}

std::string to_string(const Arguments& arguments) {
  const RoutineInfo& routine = info(arguments.routine);
  std::string text = blas_name(arguments.routine, arguments.type);
  const auto add = [&](bool wanted, std::string_view option, const auto& value,
                       std::string_view operand = {}) {
    if (wanted) text += fmt::format(" --{}{} {}", option, operand, value);
  };
  const auto flag = [&](Parameter which, std::string_view option, const auto& names, auto value) {
    const auto number = static_cast<std::size_t>(value);
    if (routine.takes(which)) add(number != 0, option, names.at(number));
  };
  const auto scalar = [&](Parameter which, std::string_view option, std::complex<double> value,
                          double usual) {
    const auto part = [&](double number) {
      return is_double(arguments.type) ? fmt::format("{}", number)
                                       : fmt::format("{}", static_cast<float>(number));
    };
    add(routine.takes(which) && value != usual, option,
        value.imag() == 0 ? part(value.real()) : part(value.real()) + "," + part(value.imag()));
  };
  add(routine.takes(takes_m), "m", arguments.m);
  add(routine.takes(takes_n), "n", arguments.n);
  add(routine.takes(takes_k), "k", arguments.k);
  add(routine.takes(takes_kl_ku), "kl", arguments.kl);
  add(routine.takes(takes_kl_ku), "ku", arguments.ku);
  flag(takes_layout, "layout", layout_names, arguments.layout);
  flag(takes_side, "side", side_names, arguments.side);
  flag(takes_triangle, "uplo", triangle_names, arguments.triangle);
  flag(takes_trans_a, "transa", transposition_names, arguments.trans_a);
  flag(takes_trans_b, "transb", transposition_names, arguments.trans_b);
  flag(takes_diagonal, "diag", diagonal_names, arguments.diagonal);
  const auto [alpha, beta] = default_scalars(arguments.routine);
  scalar(takes_alpha, "alpha", arguments.alpha.value, alpha);
  scalar(takes_beta, "beta", arguments.beta.value, beta);
  add(arguments.batch != 1, "batch", arguments.batch);
  const Type result = arguments.result_type.value_or(arguments.type);
  add(result != arguments.type && result != Type::u32, "result", name_of(result));
  for (std::size_t index = 0; index < routine.operand_count(); ++index) {
    const OperandInfo& operand = routine.operands.at(index);
    const Placement& at = arguments.operands.at(index);
    const bool spaced =
        (operand.has_ld() || operand.has_increment()) && at.step != least_step(arguments, index);
    add(spaced, operand.has_ld() ? "ld" : "inc", at.step, operand.name);
    add(at.offset != 0, "off", at.offset, operand.name);
    add(arguments.batch > 1 && at.batch_stride != default_batch_stride(arguments, index), "stride",
        at.batch_stride, operand.name);
  }
  return text;
}

}  // namespace kiln
