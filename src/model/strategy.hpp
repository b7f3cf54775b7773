// How a kernel family does its work. One line of text round-trips a strategy.
#pragma once

#include <string>
#include <vector>

#include "model/types.hpp"

namespace kiln {

enum class Family : std::uint8_t { map, reduce, matvec, matmul, trisolve };

/// Where operands wait between global memory and the arithmetic.
enum class Pipeline : std::uint8_t {
  direct,  // Nowhere: registers are loaded from global memory.
  staged,  // In local-memory tiles that a group shares.
  panels,  // In cache-sized panels that one CPU thread packs for itself.
  image,   // In 2-D images, read through the texture path.
  hopper,  // In local-memory tiles that the tensor copy engine fills.
};

enum class Multiply : std::uint8_t {
  add,     // a * b + c
  fma,     // fma(a, b, c)
  mad,     // mad(a, b, c)
  dot,     // dot() of short runs along K
  tensor,  // The device's matrix instruction for the type.
};

struct Strategy {
  Family family = Family::matmul;
  Pipeline pipeline = Pipeline::direct;
  Multiply multiply = Multiply::add;
  bool bf16x3 = false;  // Floats are multiplied as sums of three bfloat16 values.
  // What one group computes, and how much of K it takes in a step. All zero leaves the sizes to the planner.
  std::uint16_t tile_m = 0;
  std::uint16_t tile_n = 0;
  std::uint16_t tile_k = 0;
  // What one work-item holds in registers; with a matrix instruction, what one warp or warpgroup holds.
  std::uint16_t item_m = 0;
  std::uint16_t item_n = 0;
  std::uint16_t vector = 1;   // Elements in a register vector.
  std::uint16_t stages = 1;   // Local-memory buffers.
  std::uint16_t split_k = 0;  // Groups that share one tile's K. Zero leaves it to the planner.

  [[nodiscard]] bool sized() const { return tile_m != 0; }
  bool operator==(const Strategy&) const = default;
};

Strategy sized_strategy(Family family, Pipeline pipeline, std::array<int, 3> tile, std::array<int, 2> item,
                        int vector = 1, int stages = 1);

/// In which a strategy adds up products of `type`. Tensor cores take floats as bfloat16 planes, or else as
/// doubles.
constexpr Type sum_type(const Strategy& strategy, Type type) {
  if (strategy.multiply != Multiply::tensor || strategy.bf16x3 || is_16_bit(type))
    return arithmetic_type(type);
  return is_complex(type) ? Type::c64 : Type::f64;
}

inline constexpr std::array<std::string_view, 5> family_names{"map", "reduce", "matvec", "matmul",
                                                              "trisolve"};
inline constexpr std::array<std::string_view, 5> pipeline_names{"direct", "staged", "panels", "image",
                                                                "hopper"};
inline constexpr std::array<std::string_view, 5> multiply_names{"add", "fma", "mad", "dot", "tensor"};
constexpr std::string_view name_of(Family family) {
  return family_names.at(static_cast<std::size_t>(family));
}
constexpr std::string_view name_of(Pipeline pipeline) {
  return pipeline_names.at(static_cast<std::size_t>(pipeline));
}

/// For example "matmul:staged tile=128x128x16 item=8x8 vector=4 stages=2". Defaults are left out.
std::string to_string(const Strategy& strategy);

/// Throws an Error that names the word at fault. Whether a strategy suits a problem is the planner's concern.
Strategy parse_strategy(std::string_view text);

/// Strategies separated by semicolons, as in KILN_STRATEGY.
std::vector<Strategy> parse_strategies(std::string_view text);

}  // namespace kiln
