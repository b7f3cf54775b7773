#include "plan/stand_in.hpp"

namespace kiln {
namespace {

/// No plan depends on an offset's alignment to more elements than this.
constexpr Index offset_period = 64;

std::array<char, most_views> handles{};

}  // namespace

StandIn::StandIn(const Call& original) : call_(original) {
  for (View& operand : call_.operands) detach(operand.buffer, operand.offset);
  for (Scalar* scalar : {&call_.alpha, &call_.beta}) detach(scalar->buffer, scalar->offset);
  detach(call_.epilogue.bias.buffer, call_.epilogue.bias.offset);
  for (View& bias : call_.epilogue.more_biases) detach(bias.buffer, bias.offset);
}

void StandIn::detach(Memory& buffer, Index& offset) {
  if (buffer == nullptr) return;
  const Index kept = offset & (offset_period - 1);
  const Place place{buffer, offset - kept};
  std::size_t number = 0;
  while (number < used_ && (places_[number].buffer != place.buffer || places_[number].shift != place.shift))
    ++number;
  places_.at(number) = place;
  used_ = std::max(used_, number + 1);
  buffer = reinterpret_cast<Memory>(&handles.at(number));
  offset = kept;
}

StandIn::Place StandIn::place_of(Home home, Memory buffer) const {
  if (home != Home::caller || buffer == nullptr) return {};
  return places_.at(static_cast<std::size_t>(reinterpret_cast<char*>(buffer) - handles.data()));
}

Memory StandIn::buffer_of(const View& view) const { return place_of(view.home, view.buffer).buffer; }

Argument StandIn::argument(const Step& step, const Binding& binding) const {
  const std::optional<Location> planned = location_of(step, binding);
  if (!planned) return kiln::argument(step, binding);
  const Place place = place_of(planned->home, planned->buffer);
  return kiln::argument(Location{planned->home, place.buffer, planned->offset + place.shift}, binding);
}

}  // namespace kiln
