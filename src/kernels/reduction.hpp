// What each reduction computes, in whatever order its elements arrive.
#pragma once

#include "kernels/reduce.hpp"

namespace kiln {

/// What a reduction remembers: the parts of a sum, three sums of squares, or a key and its position.
using State = Values;

class Reduction {
 public:
  Reduction(Builder& builder, const ReduceSpec& spec);

  /// A search starts from the lowest key at the first position, which no real element there ranks below.
  [[nodiscard]] State start(int width, Base position) const;
  /// Takes in runs that start at `position`. Positions only grow, so the first of equal keys stays.
  void absorb(const State& state, const Number& x, const Number& y, const Value& position) const;
  void merge(const State& state, const State& other) const;
  /// Merges the lanes of a state that took in runs of `source`.
  [[nodiscard]] State fold(State state, const Array& source) const;
  /// Leaves the whole group's state with its first work-item.
  void merge_group(const State& state);
  [[nodiscard]] Number result(const State& state) const;

  [[nodiscard]] bool searches() const { return is_search(spec_.operation); }
  /// The lanes of `x` that may take the place of a search's best so far.
  [[nodiscard]] Value improves(const State& state, const Number& x) const;
  /// Whether a plain sum of a few thousand squares has neither overflowed nor lost digits to underflow. It
  /// may then be added to the first part of a norm's state.
  [[nodiscard]] Value is_medium(const Value& squares) const;

 private:
  [[nodiscard]] Value key_of(const Number& x) const;
  /// Negated if the search is for the least.
  [[nodiscard]] Value ranked(const Value& size) const;
  void keep_if(const Value& condition, const State& state, const State& other) const;
  void add_square(const State& state, const Value& x) const;

  Builder& builder_;
  const ReduceSpec& spec_;
  Base base_;
  std::vector<Pointer> shared_;
};

}  // namespace kiln
