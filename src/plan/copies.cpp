#include "plan/copies.hpp"

#include "model/operation.hpp"
#include "plan/level12.hpp"
#include "plan/level12/walks.hpp"

namespace kiln {
namespace {

/// Lines of a copy start at multiples of this many bytes, as every kernel's widest accesses like.
constexpr Index line_alignment_bytes = 32;

Index padded_line(Index length, Type type) {
  return round_up(length, std::max<Index>(1, line_alignment_bytes / bytes_of(type)));
}

/// Scratch for the elements of `view`, which lies the same way.
View scratch_like(Planner& planner, const View& view, Type type, bool padded) {
  const bool by_rows = lies_by_rows(view);
  const View lines = by_rows ? view.transposed() : view;
  const View room = planner.essential_scratch(type, lines.rows, lines.cols, lines.count,
                                              padded ? padded_line(lines.rows, type) : 0);
  return by_rows ? room.transposed() : room;
}

void copy_elements(Planner& planner, const View& from, const View& to) {
  if (from.cols == 1) return plan_vector_map(planner, {Operation::copy, {from, to}});
  plan_matcopy(planner, {Operation::matcopy, {from, to}});
}

View with_structure_of(const View& model, View view) {
  view.lower = model.lower;
  view.upper = model.upper;
  view.conjugate = model.conjugate;
  view.outside = model.outside;
  view.diagonal = model.diagonal;
  return view;
}

/// Copies the view's elements, or all that it spans if that is less.
View copied(Planner& planner, const View& view, std::span<const Index> item_offsets) {
  const Footprint span = footprint(view, item_offsets);
  const Index length = span.last - span.first + 1;
  const bool fits_a_rectangle = !is_packed(view) && (is_general(view) || view.rows == view.cols);
  if (fits_a_rectangle && length / view.count / view.cols > view.rows) {
    const View stored{.lower = view.lower, .upper = view.upper};
    const View copy = scratch_like(planner, view, view.type, false);
    copy_elements(planner, with_structure_of(stored, view), with_structure_of(stored, copy));
    return with_structure_of(view, copy);
  }
  const View source{.buffer = view.buffer,
                    .offset = span.first,
                    .rows = length,
                    .cols = 1,
                    .row_stride = 1,
                    .type = view.type,
                    .buffer_alignment = view.buffer_alignment};
  const View all = planner.essential_scratch(view.type, length);
  copy_elements(planner, source, all);
  View copy = view;
  copy.buffer = nullptr;
  copy.home = all.home;
  copy.buffer_alignment = all.buffer_alignment;
  copy.offset += all.offset - span.first;
  return copy;
}

}  // namespace

Call with_inputs_copied(Planner& planner, Call call, const BatchLists& lists) {
  for (std::size_t number = 0; number < view_count(call); ++number) {
    if ((call.overwritten >> number & 1) != 0)
      replace_view(call, number, copied(planner, view_at(call, number), listed_offsets(lists, number)));
  }
  return call;
}

void update_in_float(Planner& planner, const View& a, const View& b,
                     const std::function<void(const View& a, const View& b)>& update) {
  // The update keeps half of the scratch.
  const Index columns = std::max<Index>(1, planner.scratch_left() / 2 / bytes_of(Type::f32) / b.rows);
  const Index some_items = std::max<Index>(1, columns / b.cols);
  for (Index item = 0; item < b.count; item += some_items) {
    const Index count = std::min(some_items, b.count - item);
    for (Index col = 0; col < b.cols; col += columns) {
      const Planner::ScratchScope scope(planner);
      const View part = items(b, item, count).block(0, col, b.rows, std::min(columns, b.cols - col));
      const View floats = scratch_like(planner, part, Type::f32, std::min(part.rows, part.cols) >= 32);
      copy_elements(planner, part, floats);
      update(items(a, item, count), floats);
      copy_elements(planner, floats, part);
    }
  }
}

}  // namespace kiln
