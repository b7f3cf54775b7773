// What one call gives up when the driver refuses its plan.
#pragma once

#include "runtime/workspace.hpp"

namespace kiln {

class Retreat {
 public:
  Retreat(const Device& device, Policy policy) : full_(device), policy_(std::move(policy)) {}

  /// What the next plan may use.
  [[nodiscard]] const Device& device() const { return lesser_ ? *lesser_ : full_; }
  [[nodiscard]] const Policy& policy() const { return policy_; }
  /// False if something was given up that a later call may get, such as memory.
  [[nodiscard]] bool is_lasting() const { return lasting_; }

  void give_up(Features features) { to_lessen().features &= ~features; }
  /// Gives up what caused `error`. `culprit` is null unless a kernel was being built or launched. False if
  /// there is nothing left to give up.
  bool from(const Error& error, const Plan& plan, CompiledKernel* culprit);
  /// A humbler plan has run, so the kernels that failed on the way to it are themselves at fault.
  void remember_refusals() const;

 private:
  Device& to_lessen() { return lesser_ ? *lesser_ : lesser_.emplace(full_); }
  [[nodiscard]] bool blames_memory(cl_int status, const CompiledKernel* culprit) const;
  bool give_up_memory(const Plan& plan);
  bool give_up_images(const Plan& plan);
  bool give_up_needs_of(const CompiledKernel& culprit, cl_int status, const Plan& plan);

  const Device& full_;
  std::optional<Device> lesser_;
  Policy policy_;
  int retreats_ = 0;
  int shortages_ = 0;
  bool lasting_ = true;
  std::vector<std::pair<CompiledKernel*, Error>> suspects_;
};

}  // namespace kiln
