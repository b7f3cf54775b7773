#include "model/view.hpp"
#include "plan/plan.hpp"

namespace kiln {
namespace {

using Source = Binding::Source;

template <class T>
BytesArgument bytes_of_value(const T& value, std::size_t size = sizeof(T)) {
  BytesArgument argument{.size = size};
  std::memcpy(argument.bytes.data(), &value, size);
  return argument;
}

BytesArgument integer_argument(Index value, Base base) {
  return bytes_of(base) == 8 ? bytes_of_value(value) : bytes_of_value(static_cast<std::int32_t>(value));
}

Argument scalar_argument(const Scalar& scalar, const Binding& binding) {
  const std::size_t size = static_cast<std::size_t>(binding.width) * bytes_of(binding.base);
  if (binding.base == Base::f64) return bytes_of_value(scalar.value, size);
  return bytes_of_value(std::complex<float>(scalar.value), size);
}

Index view_field(const View& view, Source source) {
  switch (source) {
    case Source::rows: return view.rows;
    case Source::cols: return view.cols;
    // A stride that no index multiplies may be anything, even too large for 32 bits.
    case Source::row_stride: return view.rows > 1 ? view.row_stride : 0;
    case Source::col_stride: return view.cols > 1 ? view.col_stride : 0;
    case Source::batch_stride: return view.count > 1 ? view.batch_stride : 0;
    case Source::lower: return std::clamp(view.lower, -view.cols, view.rows);
    case Source::upper: return std::clamp(view.upper, -view.rows, view.cols);
    default: return view.offset_list;
  }
}

}  // namespace

std::optional<Location> location_of(const Step& step, const Binding& binding) {
  const auto slot = static_cast<std::size_t>(binding.slot);
  if (binding.source == Source::buffer || binding.source == Source::offset) {
    const View& view = step.views.at(slot);
    return Location{view.home, view.buffer, view.offset};
  }
  if (binding.source != Source::scalar_buffer && binding.source != Source::scalar_offset) return std::nullopt;
  const Scalar& scalar = step.scalars.at(slot);
  return Location{scalar.home, scalar.buffer, scalar.offset};
}

Argument argument(const Location& location, const Binding& binding) {
  if (binding.source == Source::offset || binding.source == Source::scalar_offset)
    return integer_argument(location.offset, binding.base);
  return MemoryArgument{location.home, location.buffer, location.offset};
}

Argument argument(const Step& step, const Binding& binding) {
  if (const std::optional<Location> location = location_of(step, binding))
    return argument(*location, binding);
  const auto slot = static_cast<std::size_t>(binding.slot);
  switch (binding.source) {
    case Source::constants: return MemoryArgument{Home::constants};
    case Source::integer: return integer_argument(step.integers.at(slot), binding.base);
    case Source::scalar: return scalar_argument(step.scalars.at(slot), binding);
    default: return integer_argument(view_field(step.views.at(slot), binding.source), binding.base);
  }
}

}  // namespace kiln
