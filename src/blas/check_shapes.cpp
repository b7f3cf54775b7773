#include <fmt/core.h>

#include "blas/validate.hpp"

namespace kiln {
namespace {

bool out_of_range(Index offset) { return offset <= -View::unbounded || offset >= View::unbounded; }

/// False if a field has a value that none of View's own functions gives it.
bool is_well_formed(const View& view) {
  const auto within = [](Index value, Index most) { return -most <= value && value <= most; };
  return view.type <= Type::i64 && view.outside <= Outside::conjugate_mirror &&
         view.diagonal <= Diagonal::real && view.home == Home::caller && view.offset_list == -1 &&
         within(view.lower, View::unbounded) && within(view.upper, View::unbounded) &&
         within(view.row_growth, 1) && within(view.col_growth, 1);
}

/// A stride that no index multiplies may be anything, but plans negate and scale it like any other.
void tame_unused_strides(View& view) {
  const auto tame = [&](Index& stride, Index extent) {
    if ((extent <= 1 || is_empty(view)) && (stride < -max_extent || stride > max_extent)) stride = 1;
  };
  tame(view.row_stride, view.rows);
  tame(view.col_stride, view.cols);
  tame(view.batch_stride, view.count);
}

void check_view(const Call& call, std::size_t index) {
  const View& view = call.operands.at(index);
  if (std::min({view.rows, view.cols, view.count}) < 0 ||
      std::max({view.rows, view.cols, view.count}) > max_extent) {
    refuse(call, index, Fault::dimension, "has a size that is out of range");
  }
  if (!is_well_formed(view)) refuse(call, index, Fault::value, "has an unknown type or structure");
  if (has_diagonal_rule(view) && view.rows != view.cols) {
    refuse(call, index, Fault::dimension, "must be square");
  }
  const Index batch = batch_count(call);
  const std::span<const Index> offsets = listed_offsets(call.lists, index);
  if ((view.count != batch && view.count != 1) || (!offsets.empty() && std::ssize(offsets) != batch)) {
    refuse(call, index, Fault::dimension, fmt::format("must have one item or {}", batch));
  }
  if (std::any_of(offsets.begin(), offsets.end(), out_of_range))
    refuse(call, index, Fault::buffer_size, "has a listed offset that is out of range");
}

void check_output(const Call& call, std::size_t index) {
  const View& view = call.operands.at(index);
  // Overlap is decided by arithmetic that only operands of a possible size cannot overflow.
  constexpr Index largest_buffer = Index{1} << 56;
  const Footprint stored = footprint(view);
  if (stored.first < -largest_buffer || stored.last > largest_buffer) return;  // check_resources refuses it.
  if (view.count != batch_count(call)) refuse(call, index, Fault::overlap, "is one output for several items");
  if (view.cols == 1 && view.rows > 1 && view.row_stride == 0) {
    refuse(call, index, Fault::increment, "is an output, so its increment must not be zero");
  }
  check_overlap(call, index);
}

void check_scalar_list(const Call& call, std::span<const std::complex<double>> list, std::string_view name) {
  if (list.empty() || std::ssize(list) == batch_count(call)) return;
  throw Error(Fault::dimension, fmt::format("{}: there are {} values of {} for {} items",
                                            info(call.operation).name, list.size(), name, batch_count(call)));
}

void check_operation(Call& call) {
  switch (call.operation) {
    case Operation::gemm:
    case Operation::rank2k:
    case Operation::trmm:
    case Operation::trsm: return check_level3(call);
    default: return check_level12(call);
  }
}

}  // namespace

std::string_view operand_name(const Call& call, std::size_t index) {
  const std::string_view given = call.names.operands.at(index);
  return given.empty() ? info(call.operation).roles.at(index).name : given;
}

std::string_view routine_name(const Call& call) {
  return call.names.routine.empty() ? info(call.operation).name : call.names.routine;
}

void refuse(const Call& call, std::size_t index, Fault fault, std::string_view reason) {
  const std::string_view name = operand_name(call, index);
  const View& view = call.operands.at(index);
  throw Error(fault,
              fmt::format("{}: {} ({}) {}", routine_name(call), name,
                          view.type > Type::i64 ? "?" : describe(view), reason),
              std::string(name));
}

void require_size(const Call& call, std::size_t index, Index rows, Index cols) {
  const View& view = call.operands.at(index);
  if (view.rows == rows && view.cols == cols) return;
  refuse(call, index, Fault::dimension,
         fmt::format("must be {} x {} to match the other operands", rows, cols));
}

void require_type(const Call& call, std::size_t index, Type type) {
  if (call.operands.at(index).type == type) return;
  refuse(call, index, Fault::value, fmt::format("must hold {} elements", name_of(type)));
}

void require_triangular(const Call& call, Index order) {
  const View& a = call.operands[0];
  require_size(call, 0, order, order);
  if (a.outside != Outside::zero || (order > 1 && !is_triangle(a)))
    refuse(call, 0, Fault::value, "must be triangular");
}

void check_overlap(const Call& call, std::size_t index, std::span<const BatchAxis> axes) {
  if (overlaps_itself(call.operands.at(index), listed_offsets(call.lists, index), repeats_of(axes, index)))
    refuse(call, index, Fault::overlap, "has output elements that overlap");
}

Call check_shapes(Call call) {
  if (static_cast<std::size_t>(call.operation) >= operations().size()) {
    throw Error(Fault::value, fmt::format("{} is not an operation", static_cast<int>(call.operation)));
  }
  const OperationInfo& operation = info(call.operation);
  const std::size_t count = operation.operand_count();
  for (std::size_t index = 0; index < count; ++index) {
    check_view(call, index);
    tame_unused_strides(call.operands.at(index));
  }
  if (is_integer(call.operands[0].type)) refuse(call, 0, Fault::value, "must hold floating-point elements");
  check_scalar_list(call, call.lists.alphas, "alpha");
  check_scalar_list(call, call.lists.betas, "beta");
  if (call.operation != Operation::gemm && is_fused(call.epilogue)) {
    throw Error(Fault::value, fmt::format("{}: only gemm has a fused output stage", operation.name));
  }
  const auto is_callers = [](const Scalar& scalar) { return !scalar.listed && scalar.home == Home::caller; };
  if (!is_well_formed(call.epilogue.bias) ||
      !std::ranges::all_of(call.epilogue.more_biases, is_well_formed) || !is_callers(call.alpha) ||
      !is_callers(call.beta)) {
    throw Error(Fault::value,
                fmt::format("{}: the bias or a scalar has a field that only plans may set", operation.name));
  }
  check_operation(call);
  for (std::size_t index = 0; index < count; ++index) {
    if (operation.roles.at(index).access != Access::read) check_output(call, index);
  }
  return call;
}

}  // namespace kiln
