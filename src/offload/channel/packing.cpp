#include "offload/channel/packing.hpp"

#include "model/view.hpp"

namespace kiln::offload {
namespace {

constexpr Index bytes_for_each_part = Index{512} << 10;

bool runs_along_rows(const View& view) {
  return is_packed(view) ? view.row_growth != 0 : view.col_stride == 1 && view.row_stride != 1;
}

View compacted(View view) {
  if (is_packed(view)) return view;
  const bool narrow_band = view.lower + view.upper < view.rows;
  view.row_stride = 1;
  view.offset = narrow_band ? view.upper : 0;
  // Aligned columns take the fastest kernels.
  view.col_stride = narrow_band ? view.lower + view.upper : round_up(view.rows, view.rows < 64 ? 1 : 16);
  return view;
}

}  // namespace

Packing::Packing(const View& host)
    : turned_(runs_along_rows(host)), host_(turned_ ? host.transposed() : host), compact_(compacted(host_)) {}

Identity Packing::identity() const {
  return {
      host_.buffer,
      host_.type,
      {host_.offset, host_.rows, host_.cols, host_.row_stride, host_.col_stride, host_.lower, host_.upper}};
}

Index Packing::bytes() const { return (footprint(compact_).last + 1) * bytes_of(compact_.type); }

View Packing::on_device(Memory buffer) const {
  View view = turned_ ? compact_.transposed() : compact_;
  view.buffer = buffer;
  return view;
}

Index Packing::parts() const { return std::min(ceil_div(bytes(), bytes_for_each_part), host_.cols); }

void Packing::for_each_run(Index part, const Visit& visit) const {
  const Index element = bytes_of(host_.type);
  const Index end = host_.cols * (part + 1) / parts();
  for (Index col = host_.cols * part / parts(); col < end; ++col) {
    const Index first = std::max<Index>(0, col - host_.upper);
    const Index count = std::min(host_.rows - 1, col + host_.lower) + 1 - first;
    const Index run = host_.row_stride == 1 ? count : 1;
    std::byte* top = reinterpret_cast<std::byte*>(host_.buffer) + address(host_, first, col) * element;
    const Index offset = address(compact_, first, col) * element;
    for (Index row = 0; row < count; row += run) {
      visit({top + row * host_.row_stride * element, static_cast<std::size_t>(run * element)},
            offset + row * element);
    }
  }
}

}  // namespace kiln::offload
