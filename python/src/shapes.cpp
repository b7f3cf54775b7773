#include "shapes.hpp"

#include <fmt/format.h>

#include <cmath>

#include "model/view.hpp"

namespace kiln::python {
namespace {

/// The axes of one item. Those before them belong to the batch.
std::size_t item_axes(const OperandInfo& operand) {
  if (operand.storage == Storage::fixed) return operand.size[0] == Extent::one ? 0 : 1;
  return operand.has_ld() ? 2 : 1;
}

[[noreturn]] void refuse_shapes(Request& request, std::string_view reason) {
  std::vector<std::string> shapes;
  for (const Array& array : request.operands()) {
    if (array.object) shapes.push_back(fmt::format("{} is {}", array.name, text_of(array.shape.tuple())));
  }
  request.refuse_value(fmt::format("{}: {}", reason, fmt::join(shapes, ", ")));
}

/// m, n and k, as the arrays reveal them.
class Extents {
 public:
  explicit Extents(Request& request) : request_(request) {}

  Index& of(std::size_t operand, std::size_t axis) {
    const RoutineInfo& routine = request_.routine;
    const Arguments& arguments = request_.arguments;
    const Transposition how =
        operand == 1 && routine.takes(takes_trans_b) ? arguments.trans_b : arguments.trans_a;
    const OperandInfo& about = routine.operands.at(operand);
    const Extent extent = (transposes(how) ? about.transposed_size : about.size).at(axis);
    return (*this)[extent != Extent::side ? extent : arguments.side == Side::left ? Extent::m : Extent::n];
  }
  Index& operator[](Extent extent) { return values_.at(static_cast<std::size_t>(extent)); }

  void learn(std::size_t operand, std::size_t axis, Index size) {
    Index& known = of(operand, axis);
    if (known >= 0 && known != size) refuse_shapes(request_, "the shapes do not agree");
    known = size;
  }

 private:
  Request& request_;
  std::array<Index, 5> values_{1, 5, -1, -1, -1};
};

void learn_item(Request& request, std::size_t index, Extents& extents) {
  const OperandInfo& operand = request.routine.operands.at(index);
  const Array& array = request.arrays.at(index);
  if (array.shape.size() < item_axes(operand))
    refuse_shapes(request, fmt::format("{} must be at least {}-dimensional", array.name, item_axes(operand)));
  const Index last = array.shape.from_end(0, 1);
  const Index rows = array.shape.from_end(1, 1);
  if (operand.storage == Storage::packed) {
    const auto order = static_cast<Index>(std::sqrt(2 * static_cast<double>(last)));
    if (order * (order + 1) / 2 != last)
      refuse_shapes(request, fmt::format("packed {} must have n (n + 1) / 2 elements", array.name));
    return extents.learn(index, 0, order);
  }
  if (item_axes(operand) > 0) extents.learn(index, item_axes(operand) - 1, last);
  if (operand.storage == Storage::dense) extents.learn(index, 0, rows);
  if (operand.storage != Storage::banded) return;
  const Arguments& arguments = request.arguments;
  if (request.routine.takes(takes_k)) extents[Extent::k] = rows - 1;
  const bool fits = request.routine.takes(takes_k)
                        ? rows > 0
                        : arguments.kl >= 0 && arguments.kl < rows && arguments.ku == rows - 1 - arguments.kl;
  if (!fits)
    refuse_shapes(request, fmt::format("the band {} must have a row for each of its kl + ku + 1 diagonals",
                                       array.name));
}

/// The size of an array along an axis of the batch, counted from the batch's last, and its stride there.
Index batch_size(const Request& request, std::size_t index, std::size_t axis) {
  return request.arrays.at(index).shape.from_end(item_axes(request.routine.operands.at(index)) + axis, 1);
}
Index batch_stride(const Request& request, std::size_t index, std::size_t axis) {
  return request.arrays.at(index).strides.from_end(item_axes(request.routine.operands.at(index)) + axis, 0);
}

Axes broadcast(Request& request) {
  const std::size_t count = request.operands().size();
  std::size_t axes = 0;
  for (std::size_t index = 0; index < count; ++index) {
    const Array& array = request.arrays[index];
    if (array.object) axes = std::max(axes, array.shape.size() - item_axes(request.routine.operands[index]));
  }
  Axes batch;
  for (std::size_t axis = axes; axis-- > 0;) {
    Index size = 1;
    for (std::size_t index = 0; index < count && size == 1; ++index) size = batch_size(request, index, axis);
    for (std::size_t index = 0; index < count; ++index) {
      const Index own = batch_size(request, index, axis);
      if (request.arrays[index].object && own != size && (own != 1 || request.writes(index)))
        refuse_shapes(request, "the batches do not agree");
    }
    batch.push_back(size);
  }
  return batch;
}

/// The table knows leading dimensions, and arrays have any two strides. So the call is made for a leading
/// dimension of `far`, and each of its distances is then taken apart into steps down and steps across.
constexpr int far_bits = 44;
constexpr Index far = Index{1} << far_bits;

void restride(View& view, const Array& array, std::size_t axes) {
  const Index down = axes == 0 ? 0 : array.strides.from_end(axes - 1, 0);
  const Index across = axes == 2 ? array.strides.from_end(0, 0) : 0;
  for (Index* distance : {&view.offset, &view.row_stride, &view.col_stride}) {
    const Index steps_across = (*distance + far / 2) >> far_bits;
    *distance = (*distance - steps_across * far) * down + steps_across * across;
  }
}

}  // namespace

Axes settle_shapes(Request& request) {
  const std::span<Array> arrays = request.operands();
  Extents extents(request);
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    if (arrays[index].object) learn_item(request, index, extents);
  }
  if (extents[Extent::m] < 0) extents[Extent::m] = extents[Extent::n];  // A band with no y is square.
  request.arguments.m = extents[Extent::m];
  request.arguments.n = extents[Extent::n];
  request.arguments.k = extents[Extent::k];

  const Axes batch = broadcast(request);
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    if (arrays[index].object) continue;
    arrays[index].shape = batch;
    for (std::size_t axis = 0; axis < item_axes(request.routine.operands[index]); ++axis)
      arrays[index].shape.push_back(extents.of(index, axis));
  }
  return batch;
}

RepeatedCall call_for(Request& request, const Axes& batch) {
  Arguments& arguments = request.arguments;
  for (std::size_t index = 0; index < request.operands().size(); ++index) {
    // The buffer only tells which array a view came from.
    arguments.operands[index] = {reinterpret_cast<Memory>(&request.arrays[index]), 0,
                                 request.routine.operands[index].has_ld() ? far : 1};
  }
  Call call = to_call(arguments);
  call.names.routine = request.name;
  // BLAS leaves y alone if a has no columns. A product, which NumPy's answer follows, does not.
  if (call.operation == Operation::gemv && call.operands[0].cols == 0) call.operation = Operation::gemm;

  const std::size_t slots = info(call.operation).operand_count();
  std::array<std::size_t, 5> sources{};
  for (std::size_t slot = 0; slot < slots; ++slot) {
    View& view = call.operands[slot];
    const Array& array = *reinterpret_cast<const Array*>(view.buffer);
    sources[slot] = static_cast<std::size_t>(&array - request.arrays.data());
    if (!is_packed(view)) {
      restride(view, array, item_axes(request.routine.operands[sources[slot]]));
    } else if (view.rows > 1 && array.strides.from_end(0, 1) != 1) {
      throw Error(Fault::increment,
                  fmt::format("{}: packed {} must be contiguous", request.name, array.name));
    }
    view.buffer = array.buffer;
    view.offset += array.offset;
    call.names.operands[slot] = array.name;
  }

  // Axes that follow one another in every array become one. The longest is the call's own batch.
  std::vector<BatchAxis> axes;
  for (std::size_t axis = 0; axis < batch.size(); ++axis) {
    BatchAxis next{batch.from_end(axis, 1)};
    if (next.size == 1) continue;
    bool follows = !axes.empty();
    for (std::size_t slot = 0; slot < slots; ++slot) {
      next.strides[slot] = batch_stride(request, sources[slot], axis);
      follows = follows && next.strides[slot] == axes.back().size * axes.back().strides[slot];
    }
    if (follows) {
      axes.back().size *= next.size;
    } else {
      axes.push_back(next);
    }
  }
  if (axes.empty()) return {std::move(call)};
  std::sort(axes.begin(), axes.end(),
            [](const auto& one, const auto& other) { return one.size > other.size; });
  if (axes.back().size == 0) axes = {BatchAxis{0}};
  for (std::size_t slot = 0; slot < slots; ++slot) {
    if (axes[0].strides[slot] != 0 || request.writes(sources[slot]))
      call.operands[slot] = call.operands[slot].batched(axes[0].size, axes[0].strides[slot]);
  }
  axes.erase(axes.begin());
  return {std::move(call), std::move(axes)};
}

}  // namespace kiln::python
