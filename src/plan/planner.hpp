// What each routine's lowering uses to build a plan.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "model/view.hpp"
#include "plan/plan.hpp"

namespace kiln {

/// A family's side of choosing a strategy for one problem.
struct Choice {
  Shape shape;
  /// The family's own pick. If `like` is not null, the best with its pipeline, if there is a legal one.
  std::function<std::optional<Strategy>(const Strategy* like)> best;
  /// Why a sized strategy cannot serve the problem on this device. Empty if it can.
  std::function<std::string(const Strategy&)> objection;
  /// Strategies worth timing. They need not be legal.
  std::function<std::vector<Strategy>()> candidates;
};

class Planner {
  struct ScratchUse {
    Index bytes = 0;
    Index beyond_limit = 0;  // Those of them that do not count.
  };

 public:
  Planner(const Device& device, const Policy& policy) : device_(device), policy_(policy) {}

  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] const Policy& policy() const { return policy_; }
  [[nodiscard]] Plan finish() { return std::move(plan_); }

  /// The first that is legal of the forced strategy, the tuned one and the family's own pick.
  Strategy choose(const Choice& choice);

  /// Appends a step. On a GPU its indices are 32-bit if every view and integer allows it.
  void launch(KernelSpec spec, Index groups, std::vector<View> views, std::vector<Scalar> scalars = {},
              std::vector<Index> integers = {});

  /// The most bytes that one more call to `scratch` may take.
  [[nodiscard]] Index scratch_left() const;
  /// A column-major batch with leading dimension `ld`, or `rows` if that is larger, aligned to 256 bytes.
  /// Throws past the policy's limit.
  View scratch(Type type, Index rows, Index cols = 1, Index count = 1, Index ld = 0);
  /// The same for what the call cannot be right without. If that is more than half of what is left, it comes
  /// on top of the limit.
  View essential_scratch(Type type, Index rows, Index cols = 1, Index count = 1, Index ld = 0);
  /// Scratch taken while one of these lives is free again when it ends.
  class ScratchScope {
   public:
    explicit ScratchScope(Planner& planner) : planner_(planner), use_(planner.scratch_) {}
    ScratchScope(const ScratchScope&) = delete;
    ScratchScope& operator=(const ScratchScope&) = delete;
    ~ScratchScope() { planner_.scratch_ = use_; }

   private:
    Planner& planner_;
    ScratchUse use_;
  };

  /// `count` words that are zero when a step starts. The step must leave them zero.
  View counters(Index count);
  /// Copies host data into the plan, and returns where it starts, in elements of `element_bytes`.
  Index add_constants(std::span<const std::byte> bytes, int element_bytes);
  /// Makes image `number` at least this large. It counts against the scratch limit.
  View image(Index number, ImageSize size);

 private:
  View take_scratch(Type type, Index rows, Index cols, Index count, Index ld);

  const Device& device_;
  const Policy& policy_;
  Plan plan_;
  ScratchUse scratch_;
};

}  // namespace kiln
