// Copies of blocks out of an operand, with its structure and ragged edges resolved on the way.
#pragma once

#include <memory>

#include "tile/local_tile.hpp"
#include "tile/operand.hpp"

namespace kiln {

/// Receives the elements from (`row`, `col`) of a block downwards: a whole run, or one element.
using BlockSink = std::function<void(const Value& row, const Value& col, const Number& elements)>;

/// One work-item reads `run` rows by `count` columns from (`row`, `col`), each a multiple of that size.
/// Elements past the matrix's edges are zero.
void read_block(const Operand& source, const Value& row, const Value& col, int run, int count,
                const BlockSink& sink);

/// Whether cp.async, which moves at least four aligned bytes, can copy a source.
constexpr bool streams(const Form& form) { return form.aligned > 1 || !is_16_bit(form.type); }

/// A group copies `layout.extent` rows of `source` from `row` into local tiles, one step of K at a time.
/// An aligned source's contiguous extent is a multiple of its runs. A source with several planes holds them
/// side by side within each column's stride.
class GroupCopy {
 public:
  /// `asynchronous` copies go by cp.async, and the caller commits and awaits them. They need a source that is
  /// strided, and contiguous one way.
  GroupCopy(const Operand& source, const LocalLayout& layout, const Value& row, bool asynchronous);

  /// Starts share `share` of `shares` of the step at `k`, if `wanted`. Other work can hide the latency until
  /// `finish`. Asynchronous copies stall a warp if too many start at once.
  void start(const Value& wanted, const Value& k, const Array& target, int share = 0, int shares = 1) const;
  void finish(const Value& wanted, const Value& k, const Array& target) const;
  /// Must follow the arrival of a work-item's asynchronous copies for the step, and precede the barrier.
  void settle(const Value& wanted, const Value& k, const Array& target) const;

 private:
  /// In runs of at most `most` elements.
  GroupCopy(Operand source, const LocalLayout& layout, Value row, bool asynchronous, int most);

  /// A run that this work-item copies, relative to its first.
  struct Piece {
    int plane;
    int x;
    int k;
    Value wanted;
  };

  /// A 16-bit tile is for tensor cores, and takes the elements' bits as they are.
  [[nodiscard]] bool takes_bits() const { return is_16_bit(layout_.type); }
  [[nodiscard]] Number zeros() const;
  [[nodiscard]] Value is_plain(const Value& k) const;
  [[nodiscard]] Value plane_offset(int plane) const;
  /// Into registers. If `ragged`, runs past the matrix's edges become zeros.
  void fetch_runs(const Value& k, bool ragged) const;
  void stream_runs(const Value& wanted, const Value& k, const Array& target, int share, int shares) const;
  void copy_by_elements(const Value& k, const Array& target) const;

  Operand source_;
  LocalLayout layout_;
  Value row_;
  bool asynchronous_;
  bool along_k_;
  int run_;
  Value x_;  // Where this work-item's first run starts.
  Value k_;
  std::vector<Piece> pieces_;
  Numbers in_flight_;
  std::shared_ptr<const GroupCopy> mirror_;  // For the steps that lie wholly in the mirror image.
};

}  // namespace kiln
