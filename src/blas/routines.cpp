#include "blas/routines.hpp"

#include <fmt/core.h>

#include "blas/call_log.hpp"
#include "kiln/error.hpp"
#include "runtime/log.hpp"

namespace kiln {
namespace {

[[noreturn]] void refuse(const RoutineInfo& routine, Fault fault, std::string_view what, Index value,
                         std::string_view reason) {
  throw Error(fault, fmt::format("{}: {} is {}, {}", routine.name, what, value, reason), std::string(what));
}

void check_types(const RoutineInfo& routine, const Arguments& arguments) {
  const auto refusal = [&](std::string_view what, Type type) {
    return Error(Fault::value, fmt::format("{}: the {} cannot be {}", routine.name, what,
                                           type > Type::i64 ? "unknown" : name_of(type)));
  };
  if (!routine.takes(arguments.type)) throw refusal("type", arguments.type);
  if (!arguments.result_type) return;
  const Type result = *arguments.result_type;
  const Content content = routine.operands.at(routine.operand_count() - 1).content;
  const bool widened = content == Content::product && result == arithmetic_type(arguments.type);
  if (content == Content::index ? !is_integer(result) : result != arguments.type && !widened)
    throw refusal("result's type", result);
}

void check_flags(const RoutineInfo& routine, const Arguments& arguments) {
  const auto check = [&](Parameter flag, std::string_view name, auto value, bool legal) {
    if (routine.takes(flag) && !legal)
      refuse(routine, Fault::value, name, static_cast<Index>(value), "which the routine does not take");
  };
  check(takes_layout, "layout", arguments.layout, arguments.layout <= Layout::row_major);
  check(takes_side, "side", arguments.side, arguments.side <= Side::right);
  check(takes_triangle, "triangle", arguments.triangle, arguments.triangle <= Triangle::upper);
  check(takes_trans_a, "trans_a", arguments.trans_a, routine.takes(arguments.trans_a, arguments.type));
  check(takes_trans_b, "trans_b", arguments.trans_b, routine.takes(arguments.trans_b, arguments.type));
  check(takes_diagonal, "diagonal", arguments.diagonal, arguments.diagonal <= Diagonal::unit);
}

void check_sizes(const RoutineInfo& routine, const Arguments& arguments) {
  const auto check = [&](bool taken, std::string_view name, Index size) {
    if (taken && size < 0) refuse(routine, Fault::dimension, name, size, "but must not be negative");
  };
  check(routine.takes(takes_m), "m", arguments.m);
  check(routine.level() > 1, "n", arguments.n);
  check(routine.takes(takes_k), "k", arguments.k);
  check(routine.takes(takes_kl_ku), "kl", arguments.kl);
  check(routine.takes(takes_kl_ku), "ku", arguments.ku);
  check(true, "batch", arguments.batch);
}

Transposition transposition_of(const RoutineInfo& routine, const Arguments& arguments, std::size_t index) {
  if (index == 1 && routine.takes(takes_trans_b)) return arguments.trans_b;
  return routine.takes(takes_trans_a) ? arguments.trans_a : Transposition::none;
}

/// Rows and columns as stored.
std::array<Index, 2> stored_size(const RoutineInfo& routine, const Arguments& arguments, std::size_t index) {
  const OperandInfo& operand = routine.operands.at(index);
  const auto& size =
      transposes(transposition_of(routine, arguments, index)) ? operand.transposed_size : operand.size;
  const bool skipped = routine.takes(forward_only) && arguments.operands[0].step <= 0;
  const Index n = skipped || (routine.level() == 1 && arguments.n < 0) ? 0 : arguments.n;
  const std::array<Index, 6> extents{1, 5,           arguments.m,
                                     n, arguments.k, arguments.side == Side::left ? arguments.m : n};
  return {extents.at(static_cast<std::size_t>(size[0])), extents.at(static_cast<std::size_t>(size[1]))};
}

/// The diagonals below and above the main one.
std::array<Index, 2> band(const RoutineInfo& routine, const Arguments& arguments) {
  if (routine.takes(takes_kl_ku)) return {arguments.kl, arguments.ku};
  if (arguments.triangle == Triangle::lower) return {arguments.k, 0};
  return {0, arguments.k};
}

Type element_type(const Arguments& arguments, Content content) {
  if (content == Content::index) return arguments.result_type.value_or(Type::u32);
  if (content == Content::product) return arguments.result_type.value_or(arguments.type);
  return content == Content::reals ? real_type(arguments.type) : arguments.type;
}

View plain_view(const RoutineInfo& routine, const Arguments& arguments, std::size_t index) {
  const OperandInfo& operand = routine.operands.at(index);
  const Placement& at = arguments.operands.at(index);
  const Type type = element_type(arguments, operand.content);
  const auto [rows, cols] = stored_size(routine, arguments, index);
  switch (operand.storage) {
    case Storage::fixed: return View::vector(type, at.buffer, rows, 1, at.offset, operand.name);
    case Storage::vector:
      if (at.step == 0 && routine.level() == 2) {
        throw Error(Fault::increment,
                    fmt::format("{}: the increment of {} must not be zero", routine.name, operand.name),
                    std::string(operand.name));
      }
      return View::vector(type, at.buffer, rows, at.step, at.offset, operand.name);
    case Storage::dense:
      return View::dense(type, at.buffer, rows, cols, arguments.layout, at.step, at.offset, operand.name);
    case Storage::packed:
      return View::packed(type, at.buffer, rows, arguments.triangle, arguments.layout, at.offset,
                          operand.name);
    case Storage::banded: break;
  }
  const auto [lower, upper] = band(routine, arguments);
  return View::banded(type, at.buffer, rows, cols, lower, upper, arguments.layout, at.step, at.offset,
                      operand.name);
}

View with_structure(const View& view, Structure structure, Triangle triangle, Diagonal diagonal) {
  switch (structure) {
    case Structure::symmetric: return view.triangle(triangle, Outside::mirror, Diagonal::stored);
    case Structure::hermitian: return view.triangle(triangle, Outside::conjugate_mirror, Diagonal::real);
    case Structure::triangular: return view.triangle(triangle, Outside::zero, diagonal);
    case Structure::general: break;
  }
  return view;
}

View applied(const View& view, Transposition how) {
  const View turned = transposes(how) ? view.transposed() : view;
  return conjugates(how) ? turned.conjugated() : turned;
}

Scalar scalar_for(const RoutineInfo& routine, Scalar scalar, Parameter real, Type type) {
  if (routine.takes(real) || !is_complex(type)) scalar.value = scalar.value.real();
  return scalar;
}

/// Makes the call's operand `to` a copy of operand `from`, under the same name.
void copy_operand(Call& call, std::size_t from, std::size_t to) {
  call.operands.at(to) = call.operands.at(from);
  call.names.operands.at(to) = call.names.operands.at(from);
  call.lists.offsets.at(to) = call.lists.offsets.at(from);
}

/// Turns operands in BLAS order into those of the routine's Operation.
void rearrange(const RoutineInfo& routine, Side side, Call& call) {
  View& first = call.operands[0];
  View& second = call.operands[1];
  const bool rank_k = routine.level() == 3 && routine.takes(takes_k) && !routine.takes(takes_trans_b);
  if (routine.operand_count() < info(routine.operation).operand_count()) {  // syr, syrk and their relatives.
    copy_operand(call, 1, 2);
    copy_operand(call, 0, 1);
  }
  if (rank_k) second = second.transposed();
  if (call.operands[2].outside == Outside::conjugate_mirror || routine.routine == Routine::gerc)
    second = second.conjugated();
  if (routine.routine == Routine::dotc) first = first.conjugated();
  if (!routine.takes(takes_side) || side == Side::left) return;
  if (routine.operation == Operation::gemm) {
    std::swap(first, second);
    std::swap(call.names.operands[0], call.names.operands[1]);
    std::swap(call.lists.offsets[0], call.lists.offsets[1]);
  } else {
    first = first.transposed();
    second = second.transposed();
  }
}

}  // namespace

Index least_step(const Arguments& arguments, std::size_t index) {
  const RoutineInfo& routine = info(arguments.routine);
  const Storage storage = routine.operands.at(index).storage;
  if (storage == Storage::banded) {
    const auto [lower, upper] = band(routine, arguments);
    return lower + upper + 1;
  }
  if (storage != Storage::dense) return 1;
  const auto [rows, cols] = stored_size(routine, arguments, index);
  return std::max<Index>(1, arguments.layout == Layout::column_major ? rows : cols);
}

View stored_view(const Arguments& arguments, std::size_t index) {
  const RoutineInfo& routine = info(arguments.routine);
  const OperandInfo& operand = routine.operands.at(index);
  const Index stride = arguments.operands.at(index).batch_stride;
  const bool shared = operand.access == Access::read && stride == 0;
  return with_structure(plain_view(routine, arguments, index), operand.structure, arguments.triangle,
                        routine.takes(takes_diagonal) ? arguments.diagonal : Diagonal::stored)
      .batched(shared ? 1 : arguments.batch, stride);
}

std::size_t blas_position(const RoutineInfo& routine, const Call& call, std::size_t index) {
  std::size_t position = 0;
  while (routine.operands.at(position).name != call.names.operands.at(index)) ++position;
  return position;
}

Call to_call(const Arguments& arguments) {
  try {
    Call call = build_call(arguments);
    if (logs(LogLevel::calls)) note_spelling(arguments);
    return call;
  } catch (const Error& error) {
    log_detail(fmt::format("refused: {}", error.what()));
    throw;
  }
}

Call build_call(const Arguments& arguments) {
  const RoutineInfo& routine = info(arguments.routine);
  check_types(routine, arguments);
  check_flags(routine, arguments);
  check_sizes(routine, arguments);

  Call call{.operation = routine.operation, .lists = arguments.lists, .index_base = arguments.index_base};
  call.names.routine = routine.name;
  for (std::size_t index = 0; index < routine.operand_count(); ++index) {
    const OperandInfo& operand = routine.operands.at(index);
    const bool factor = operand.access == Access::read && operand.storage >= Storage::dense;
    call.operands.at(index) =
        applied(stored_view(arguments, index),
                factor ? transposition_of(routine, arguments, index) : Transposition::none);
    call.names.operands.at(index) = operand.name;
  }
  rearrange(routine, arguments.side, call);
  if (routine.takes(takes_alpha))
    call.alpha = scalar_for(routine, arguments.alpha, real_alpha, arguments.type);
  if (routine.takes(takes_beta)) call.beta = scalar_for(routine, arguments.beta, real_beta, arguments.type);
  if (routine.routine == Routine::axpy) call.beta = 1;
  return call;
}

}  // namespace kiln
