// The values that a call is tried on.
#pragma once

#include "check/reference/problem.hpp"

namespace reference {

/// False for a stored element that the call must not read.
inline bool is_read(const Problem& problem, const Position& at) {
  using enum Operation;
  const Operand& operand = problem.operands[at.operand];
  if (operand.access == Access::write) return false;
  if (operand.diagonal == Diagonal::unit && at.row == at.col) return false;
  if (operand.access == Access::update && problem.is({axpby, had, gemv, gemm, rank2k}))
    return problem.beta(at.item) != 0.0;
  const bool scaled = operand.access == Access::read || problem.triangular();
  return !scaled || problem.alpha(at.item) != 0.0;
}

/// The value at one address of a general operand: within [-1, 1], and the same on every machine.
inline Number plain_input(const Problem& problem, std::size_t array, Index address) {
  const auto part = [&](std::uint64_t which) {
    if (problem.data == Data::unit) return 1.0;
    std::uint64_t bits = 2 * static_cast<std::uint64_t>(address) + which + 5 * array;
    if (problem.data == Data::sawtooth) return static_cast<double>(bits % 17) / 8 - 1;
    bits = (bits + (problem.seed << 40) + (array << 36)) * 0x9e3779b97f4a7c15;  // SplitMix64.
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    const double fraction = static_cast<double>((bits ^ (bits >> 31)) >> 11) * 0x1p-53;
    return problem.data == Data::positive ? fraction : 2 * fraction - 1;
  };
  return {part(0), problem.complex ? part(1) : 0};
}

/// Whether an operand is a triangle whose diagonal is made to dominate, so that it is well conditioned.
inline bool is_dominant(const Problem& problem, std::size_t operand) {
  return operand == 0 && (problem.solves() || (problem.steady && problem.triangular()));
}

/// What lies off the diagonal of such a triangle, for a plain input of 1.
inline double off_diagonal_scale(const Problem& problem) {
  return (problem.steady ? 0.05 : 0.5) / static_cast<double>(std::max<Index>(problem.terms(), 1));
}

inline Number input(const Problem& problem, const Position& at) {
  const Operand& operand = problem.operands[at.operand];
  const Number value = plain_input(problem, operand.array, operand.address(at.row, at.col, at.item));
  if (is_dominant(problem, at.operand)) {
    if (at.row != at.col) return value * off_diagonal_scale(problem);
    const Number direction = value == 0.0 ? 1 : value / std::abs(value);
    return direction * (1 + std::abs(value) * (problem.steady ? 0x1p-10 : 1));
  }
  if (problem.operation == Operation::rotmg && at.operand < 2) return 0.25 + std::abs(value);
  if (problem.operation != Operation::rotm || at.operand != 2) return value;
  if (problem.steady) return std::array{-1.0, 0.6, -0.8, 0.8, 0.6}[static_cast<std::size_t>(at.row)];
  return at.row == 0 ? Number(static_cast<double>(problem.seed % 4) - 2) : value;
}

}  // namespace reference
