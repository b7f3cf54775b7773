#include "plan_text.hpp"

#include <fmt/format.h>

namespace kiln {
namespace {

template <class Text>
std::string distinct(const Plan& plan, Text text_of) {
  std::vector<std::string> seen;
  for (const Decision& decision : plan.decisions) {
    std::string text = text_of(decision);
    if (!text.empty() && std::find(seen.begin(), seen.end(), text) == seen.end())
      seen.push_back(std::move(text));
  }
  return fmt::format("{}", fmt::join(seen, "; "));
}

}  // namespace

std::string chosen_strategies(const Plan& plan) {
  return distinct(plan, [](const Decision& decision) { return to_string(decision.chosen); });
}

std::string refusals(const Plan& plan) {
  return distinct(plan, [](const Decision& decision) {
    return decision.refusal.empty() ? "" : "not used: " + decision.refusal;
  });
}

std::string describe(const Device& device) {
  std::string text =
      fmt::format("{} ({}, driver {}): {}, {} compute units, {:.1f} GiB, {} KiB local", device.name,
                  device.vendor, device.driver, device.cpu ? "CPU" : "GPU", device.compute_units,
                  static_cast<double>(device.memory_bytes) / (1 << 30), device.local_bytes / 1024);
  if (device.cpu) text += fmt::format(", {}-bit vectors", 8 * device.vector_bytes);
  if (!device.doubles) text += ", no double precision";
  if (device.has(feature_mma_f64)) text += ", FP64 tensor cores";
  if (device.has(feature_mma_16)) text += ", 16-bit tensor cores";
  if (device.has(feature_hopper)) text += ", wgmma";
  return text;
}

}  // namespace kiln
