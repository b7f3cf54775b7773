// Groups of one launch that finish in order, each using the results of those before it. Needs feature_ptx.
#pragma once

#include "tile/array.hpp"

namespace kiln {

/// Results reach later links through global memory, once a counter says that they are there. That costs a
/// fence and two round trips, so the next link also gets them through a mailbox whose every word carries its
/// own flag.
class Chain {
 public:
  /// Each item of a batch is a chain of `links` groups, and each link posts `count` values of `type`.
  /// `counters` must hold `counters_needed` zeros, and is left so.
  Chain(Builder& builder, const Pointer& counters, Value links, Type type, int count);
  static Index counters_needed(Index items, Type type, int count);

  [[nodiscard]] const Value& link() const { return link_; }
  [[nodiscard]] const Value& item() const { return item_; }

  /// Holds the whole group until link `earlier` has finished.
  void await(const Value& earlier) const;
  /// Holds the calling work-item until the link before has posted value `index`.
  [[nodiscard]] Number receive(const Value& index) const;
  /// Only after this link has received all its values.
  void post(const Value& index, const Number& value) const;
  /// Makes the stores of the group's first warp, which must all call it, visible to later links.
  void finish() const;

 private:
  void poll_progress(const Value& least) const;
  [[nodiscard]] Value word_address(const Value& index, int word) const;

  Builder& builder_;
  Value links_;
  Type type_;
  Value notice_;  // How the first work-item tells the others what it read.
  Value link_;
  Value item_;
  Pointer own_;  // The item's counters: the links that have finished, a gap, then the mailbox.
  Value known_;  // The links that are known to have finished.
  Value flag_;   // What this link leaves in the counter and the mailbox.
};

}  // namespace kiln
