// The product strategies that are on offer for a kind of device.
#pragma once

#include <span>

#include "model/device.hpp"
#include "model/strategy.hpp"

namespace kiln {

inline constexpr std::size_t longest_menu = 24;

/// What the planner ranks for factors of `type`. Not all are legal on every device.
std::span<const Strategy> matmul_menu(const Device& device, Type type);

/// The wider choice that the tuner times.
std::vector<Strategy> matmul_candidates(const Device& device, Type type);

}  // namespace kiln
