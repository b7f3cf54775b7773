// Estimates how long a strategy takes, so that strategies can be ranked without timing them.
#pragma once

#include "plan/level3/product.hpp"

namespace kiln {

/// How a product's K is shared among groups.
struct Division {
  Index splits = 1;
  /// If not zero, only this many last columns split K. They are the tiles that would leave most of the device
  /// idle in a last wave.
  Index tail_cols = 0;
};

struct Estimate {
  double microseconds = 0;
  Division division;
  bool unbeatable = false;  // The device would be done before the host has enqueued one launch.
};

class Estimator {
 public:
  Estimator(const Planner& planner, const Product& product);
  [[nodiscard]] Estimate estimate(const Strategy& strategy) const;

 private:
  struct Cost;
  struct Costs;

  [[nodiscard]] Estimate on_cpu(const Strategy& strategy) const;
  [[nodiscard]] Estimate on_gpu(const Strategy& strategy) const;
  [[nodiscard]] double multiply_rate(const Strategy& strategy, bool narrow) const;
  [[nodiscard]] Costs costs_of(const Strategy& strategy) const;
  [[nodiscard]] double tiles_time(const Costs& costs, double tiles, double depth, double splits) const;

  const Device& device_;
  const Product& product_;
  double m_;
  double n_;
  double k_;
  double batch_;
  double units_;
  double scratch_;
  bool triangular_factor_;
  bool narrow_result_;
};

}  // namespace kiln
