#include "offload/program/operands.hpp"

#include "model/overlap.hpp"

namespace kiln::offload {
namespace {

Located locate(const View& view) { return {view, untagged_address(view.buffer)}; }

/// Whether an output, other than operand `itself`, shares an element with `view`.
bool is_overwritten(const View& view, const Arguments& arguments, std::optional<std::size_t> itself) {
  for (std::size_t index = 0; index < info(arguments.routine).operand_count(); ++index) {
    if (is_output(arguments, index) && index != itself &&
        overlap(locate(view), locate(stored_view(arguments, index))))
      return true;
  }
  return false;
}

}  // namespace

bool has_aliases(const Signature& list, const void* const* addresses, const Arguments& arguments) {
  return std::ranges::any_of(list.slots, [&](const Slot& slot) {
    const Memory place = as_buffer(*addresses++);
    if (slot.meaning == Meaning::operand) {
      const View view = stored_view(arguments, slot.operand);
      return is_overwritten(view, arguments, slot.operand) ||
             (is_output(arguments, slot.operand) && overlaps_itself(view));
    }
    const Type type = slot.meaning == Meaning::alpha || slot.meaning == Meaning::beta ? slot.type : Type::u32;
    return slot.passing == Passing::pointer &&
           is_overwritten(View::vector(type, place, 1, 1, 0), arguments, std::nullopt);
  });
}

Copies copy_overwritten_inputs(Arguments& arguments) {
  Copies copies;
  for (std::size_t index = 0; index < info(arguments.routine).operand_count(); ++index) {
    const View view = stored_view(arguments, index);
    if (is_output(arguments, index) || !is_overwritten(view, arguments, index)) continue;
    const auto* start = reinterpret_cast<const std::byte*>(view.buffer);
    copies.emplace_back(start, start + (footprint(view).last + 1) * bytes_of(view.type));
    arguments.operands.at(index).buffer = as_buffer(copies.back().data());
  }
  return copies;
}

Copies widen(Arguments& arguments) {
  Copies copies(2);
  for (std::size_t index = 0; index < copies.size(); ++index) {
    const View view = stored_view(arguments, index);
    copies[index].resize(view.rows * sizeof(double));
    for (Index row = 0; row < view.rows; ++row) {
      const float element = reinterpret_cast<const float*>(view.buffer)[address(view, row, 0)];
      encode(Type::f64, element, copies[index].data() + row * sizeof(double));
    }
    arguments.operands.at(index) = {as_buffer(copies[index].data())};
  }
  arguments.type = Type::f64;
  return copies;
}

}  // namespace kiln::offload
