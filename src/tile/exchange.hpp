// Passes a tile from registers through local memory, so that neighbouring work-items come to hold
// neighbouring rows. Global memory then sees whole cache lines, however the matrix is aligned.
#pragma once

#include "tile/array.hpp"
#include "tile/tile.hpp"

namespace kiln {

/// Local memory that a group has no other use for, and who shares a tile.
struct Room {
  Pointer memory;
  Index bytes = 0;
  bool by_warps = false;  // Each warp holds a tile of its own, rather than the group one.
  int sharers = 1;        // All the work-items that use the memory, from the group's first.
  Value row = 0;          // Where this work-item's tile starts in the group's.
  Value col = 0;
};

/// The tile goes a part at a time through a rolled loop, which keeps the kernel short.
class Exchange {
 public:
  /// Each work-item gives and takes up to `most` elements of a part.
  Exchange(Builder& builder, const Tile& tile, const Room& room, int most);

  /// False if even the smallest part is too large for the room.
  [[nodiscard]] bool fits() const { return bunches_ > 0; }
  /// What each work-item takes of a part.
  [[nodiscard]] int elements() const { return bunches_ * cols_ * tile_.layout().run(); }
  [[nodiscard]] bool divides_into(int run) const { return elements() % run == 0 && height() % run == 0; }

  /// Consecutive rows, at their place in the group's tile.
  struct Run {
    Value row;
    Value col;
    Number value;
  };
  /// Gives run `index` of the work-item's elements, which it takes `run` at a time.
  using Take = std::function<Run(const Value& index, int run)>;
  /// Calls `body` for each part. The registers go through `prepare`.
  void for_each_part(const std::function<Number(const Number&)>& prepare,
                     const std::function<void(const Take&)>& body) const;

 private:
  [[nodiscard]] int height() const { return bunches_ * tile_.layout().rows.outer_stride; }
  [[nodiscard]] int line_length() const { return height() + 4 * tile_.layout().run(); }
  [[nodiscard]] int share_of_room() const { return cols_ * across_ * line_length(); }
  void meet() const;

  Builder& builder_;
  const Tile& tile_;
  const Room& room_;
  int members_;  // The work-items that hold the tile.
  int across_;   // How many of them lie side by side.
  // A part is this many bunches of registers in this many of a work-item's columns.
  int bunches_ = 0;
  int cols_ = 1;
};

}  // namespace kiln
