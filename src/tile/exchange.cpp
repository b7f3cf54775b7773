#include "tile/exchange.hpp"

#include <numeric>

#include "tile/mma.hpp"

namespace kiln {

Exchange::Exchange(Builder& builder, const Tile& tile, const Room& room, int most)
    : builder_(builder),
      tile_(tile),
      room_(room),
      members_(room.by_warps ? warp_size : room.sharers),
      across_(members_ * tile.layout().run() / tile.layout().rows.outer_stride) {
  const TileLayout& layout = tile.layout();
  const int bunches = layout.rows.count / layout.rows.inner;
  const auto suits = [&] {
    return (elements() <= most || bunches_ * cols_ == 1) &&
           Index{share_of_room()} * (room.sharers / members_) * bytes_of(tile.type()) <= room.bytes;
  };
  for (bunches_ = bunches; bunches_ > 0; --bunches_) {
    for (cols_ = bunches_ == bunches ? layout.cols.count : 1; cols_ > 0; --cols_) {
      if (bunches % bunches_ == 0 && layout.cols.count % cols_ == 0 && suits()) return;
    }
  }
}

void Exchange::meet() const {
  if (room_.by_warps) return meet_warp(builder_);
  builder_.barrier();
}

void Exchange::for_each_part(const std::function<Number(const Number&)>& prepare,
                             const std::function<void(const Take&)>& body) const {
  const TileLayout& layout = tile_.layout();
  const Value member = builder_.let("member", room_.by_warps ? builder_.item() % warp_size : builder_.item());
  const Array lines =
      Array(builder_, room_.memory.as(storage_base(tile_.type())), tile_.type())
          .advanced("lines", room_.by_warps ? builder_.item() / warp_size * share_of_room() : 0);
  const int spacing = layout.cols.inner_stride == 1 ? layout.cols.inner : 1;
  const Array mine = lines.advanced(
      "mine", (layout.cols.base - room_.col) / spacing * line_length() + (layout.rows.base - room_.row));
  const int parts_down = layout.rows.count / layout.rows.inner / bunches_;
  const int parts = parts_down * (layout.cols.count / cols_);

  const auto give = [&](int part) {
    for (int col = 0; col < cols_; ++col) {
      for (int bunch = 0; bunch < bunches_; ++bunch) {
        mine.store(col * across_ * line_length() + bunch * layout.rows.outer_stride,
                   prepare(tile_.run(part % parts_down * bunches_ + bunch, part / parts_down * cols_ + col)),
                   true);
      }
    }
  };
  const auto pass = [&](const Value& part) {
    meet();
    for (int each = 0; each < parts; ++each) builder_.when(equal(part, each), [&] { give(each); });
    meet();
    body([&](const Value& index, int run) {
      const int down = std::gcd(height() / run, members_);
      const int in_line = height() / run / down;
      const Value along = builder_.let("along", (member % down + index % in_line * down) * run);
      const Value line = builder_.let("line", member / down + index / in_line * (members_ / down));
      return Run{room_.row + part % parts_down * height() + along,
                 room_.col + line % across_ * spacing +
                     layout.cols.offset(part / parts_down * cols_ + line / across_),
                 lines.load(line * line_length() + along, run, true)};
    });
  };
  builder_.loop("part", 0, parts, 1, pass, Builder::rolled);
}

}  // namespace kiln
