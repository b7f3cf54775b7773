#include "blas/repeat.hpp"

#include "blas/validate.hpp"

namespace kiln {
namespace {

/// Calls that follow one another on a queue of either kind.
struct Sequence {
  void add(const Event& next) {
    all = all == nullptr ? next : Event(all, next);
    options.wait = {all};
  }

  void repeat(Call call, std::span<const BatchAxis> axes) {
    if (axes.empty()) return add(submit(queue, call, options));
    for (Index item = 0; item < axes.front().size; ++item) {
      repeat(call, axes.subspan(1));
      for (std::size_t slot = 0; slot < call.operands.size(); ++slot)
        call.operands.at(slot).offset += axes.front().strides.at(slot);
    }
  }

  /// Points `view` at a copy of all that it spans along `repeats`.
  MemoryHandle move_to_copy(View& view, std::span<const GridAxis> repeats) {
    Footprint span = footprint(view);
    for (const GridAxis& axis : repeats)
      (axis.stride < 0 ? span.first : span.last) += (axis.size - 1) * axis.stride;
    const Index length = span.last - span.first + 1;
    MemoryHandle copy = create_buffer(inspect(queue).context, length * bytes_of(view.type));
    add(submit(queue,
               {Operation::copy,
                {View::vector(view.type, view.buffer, length, 1, span.first),
                 View::vector(view.type, copy, length, 1, 0)}},
               options));
    view.buffer = copy;
    view.offset -= span.first;
    return copy;
  }

  cl_command_queue queue;
  Options options;
  Event all{};
};

}  // namespace

Event submit_over(cl_command_queue queue, const Call& call, std::span<const BatchAxis> axes,
                  Options options) {
  if (axes.empty()) return submit(queue, call, options);
  Call checked = check_shapes(call);
  check_resources(checked, options, inspect(queue), axes);

  options.event = true;
  Sequence sequence{queue, std::move(options)};
  Call safe = call;
  std::vector<MemoryHandle> copies;
  for (std::size_t number = 0; number < view_count(call); ++number) {
    if ((checked.overwritten >> number & 1) == 0) continue;
    View view = view_at(checked, number);
    copies.push_back(sequence.move_to_copy(view, repeats_of(axes, number)));
    replace_view(safe, number, view);
  }
  sequence.repeat(safe, axes);
  return std::move(sequence.all);
}

}  // namespace kiln
