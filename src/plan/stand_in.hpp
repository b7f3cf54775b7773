// A call without the places of its operands, so that one plan serves it wherever they lie.
#pragma once

#include "model/operation.hpp"
#include "plan/plan.hpp"

namespace kiln {

class StandIn {
 public:
  explicit StandIn(const Call& original);

  /// Its buffers only tell the operands apart, and its offsets keep only what decides their alignment.
  [[nodiscard]] const Call& call() const { return call_; }
  /// For a view of `call`, or of a plan for it, the original's buffer. Null if it lies in none of those.
  [[nodiscard]] Memory buffer_of(const View& view) const;
  /// The original's value for a parameter of a plan for `call`.
  [[nodiscard]] Argument argument(const Step& step, const Binding& binding) const;

 private:
  struct Place {
    Memory buffer = nullptr;
    Index shift = 0;
  };

  void detach(Memory& buffer, Index& offset);
  [[nodiscard]] Place place_of(Home home, Memory buffer) const;

  Call call_;
  std::array<Place, most_views> places_{};  // Views at one place share an entry.
  std::size_t used_ = 0;
};

}  // namespace kiln
