#include "plan/stand_in.hpp"

namespace kiln {
namespace {

/// No plan depends on an offset's alignment to more elements than this.
constexpr Index offset_period = 64;

std::array<char, 6> handles{};

}  // namespace

StandIn::StandIn(const Call& original) : call_(original) {
  for (View& operand : call_.operands) detach(operand);
  detach(call_.epilogue.bias);
}

void StandIn::detach(View& view) {
  if (view.buffer == nullptr) return;
  const Index kept = view.offset & (offset_period - 1);
  const Place place{view.buffer, view.offset - kept};
  std::size_t number = 0;
  while (number < used_ && (places_[number].buffer != place.buffer || places_[number].shift != place.shift))
    ++number;
  places_.at(number) = place;
  used_ = std::max(used_, number + 1);
  view.buffer = reinterpret_cast<Memory>(&handles.at(number));
  view.offset = kept;
}

StandIn::Place StandIn::place_of(const View& view) const {
  if (view.home != Home::caller || view.buffer == nullptr) return {};
  return places_.at(static_cast<std::size_t>(reinterpret_cast<char*>(view.buffer) - handles.data()));
}

Memory StandIn::buffer_of(const View& view) const { return place_of(view).buffer; }

Argument StandIn::argument(const Step& step, const Binding& binding) const {
  if (binding.source != Binding::Source::buffer && binding.source != Binding::Source::offset)
    return kiln::argument(step, binding);
  const View& view = step.views.at(static_cast<std::size_t>(binding.slot));
  const Place place = place_of(view);
  return location(binding, view.home, place.buffer, view.offset + place.shift);
}

}  // namespace kiln
