#include "runtime/plan_cache.hpp"

#include <algorithm>
#include <bit>

#include "model/operation.hpp"

namespace kiln {
namespace {

constexpr std::size_t most_steps = 128;

/// Only a scalar's kind counts, so that a loop whose alpha changes keeps to one entry.
std::size_t hash(const Call& call) {
  auto mixed = static_cast<std::size_t>(call.operation);
  const auto mix = [&](auto... values) {
    ((mixed = mixed * 1000003 + static_cast<std::size_t>(values)), ...);
  };
  for (const View& view : call.operands)
    mix(view.type, view.offset, view.rows, view.cols, view.row_stride, view.col_stride, view.count,
        view.lower);
  for (const Scalar& scalar : {call.alpha, call.beta}) mix(scalar.is(0), scalar.is(1), scalar.is(-1));
  return mixed;
}

bool points_to_host_memory(const Call& call) {
  const BatchLists& lists = call.lists;
  return has_expression(call.epilogue) || !lists.alphas.empty() || !lists.betas.empty() ||
         std::any_of(lists.offsets.begin(), lists.offsets.end(), [](auto list) { return !list.empty(); });
}

/// By its bits, which tell the two zeros apart.
auto identity(const Scalar& scalar) {
  return std::tuple(std::bit_cast<std::uint64_t>(scalar.value.real()),
                    std::bit_cast<std::uint64_t>(scalar.value.imag()), scalar.in_buffer, scalar.buffer,
                    scalar.offset);
}

bool plans_alike(const Call& a, const Call& b) {
  const auto rest = [](const Call& call) {
    return std::tie(call.operation, call.operands, call.epilogue.bias, call.epilogue.more_biases,
                    call.epilogue.activation, call.convolution, call.index_base, call.overwritten);
  };
  return identity(a.alpha) == identity(b.alpha) && identity(a.beta) == identity(b.beta) &&
         rest(a) == rest(b) &&
         std::ranges::equal(a.epilogue.more_activations, b.epilogue.more_activations, {},
                            &ActivationStep::activation, &ActivationStep::activation);
}

}  // namespace

std::shared_ptr<const PlanWithKernels> PlanCache::find(const Call& call, Math math) const {
  if (points_to_host_memory(call)) return nullptr;
  const std::lock_guard lock(mutex_);
  const std::unique_ptr<Entry>& entry = entries_[hash(call) % entries_.size()];
  return entry && entry->math == math && plans_alike(entry->call, call) ? entry->plan : nullptr;
}

void PlanCache::keep(const Call& call, Math math, std::shared_ptr<const PlanWithKernels> plan) {
  if (points_to_host_memory(call) || plan->kernels.size() > most_steps) return;
  auto entry = std::make_unique<Entry>(Entry{call, math, std::move(plan)});
  const std::lock_guard lock(mutex_);
  entries_[hash(call) % entries_.size()].swap(entry);
}

}  // namespace kiln
