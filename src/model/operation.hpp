// The name of each operation and the roles of its operands.
#pragma once

#include "kiln/call.hpp"
#include "model/view.hpp"

namespace kiln {

enum class Access : std::uint8_t { read, write, update };

struct OperandRole {
  std::string_view name;
  Access access = Access::read;
};

struct OperationInfo {
  std::string_view name;
  std::array<OperandRole, 5> roles;

  [[nodiscard]] constexpr std::size_t operand_count() const {
    return static_cast<std::size_t>(std::count_if(
        roles.begin(), roles.end(), [](const OperandRole& role) { return !role.name.empty(); }));
  }
};

/// In the order of Operation. An updated operand is not read if the call's beta is zero.
std::span<const OperationInfo> operations();

inline const OperationInfo& info(Operation operation) {
  return operations()[static_cast<std::size_t>(operation)];
}

/// The items that a call works on: the count of its first output.
Index batch_count(const Call& call);

/// Empty unless an offset is listed for each item of view `number`.
inline std::span<const Index> listed_offsets(const BatchLists& lists, std::size_t number) {
  return number < lists.offsets.size() ? lists.offsets.at(number) : std::span<const Index>();
}

// All the memory that a call names is numbered as views: the operands, then alpha, beta and the biases.
inline constexpr std::size_t alpha_view = 5;
inline constexpr std::size_t beta_view = 6;
inline constexpr std::size_t first_bias_view = 7;
inline constexpr std::size_t most_views = first_bias_view + Epilogue::most_biases;

inline std::size_t view_count(const Call& call) {
  return first_bias_view + 1 + call.epilogue.more_biases.size();
}
/// Empty for a scalar that is not in a buffer.
View view_at(const Call& call, std::size_t number);
void replace_view(Call& call, std::size_t number, const View& view);

inline bool is_output(const Call& call, std::size_t number) {
  return number < alpha_view && info(call.operation).roles.at(number).access != Access::read;
}

inline bool has_bias(const Epilogue& epilogue) {
  return epilogue.bias.buffer != nullptr || !is_empty(epilogue.bias) || !epilogue.more_biases.empty();
}
inline bool is_fused(const Epilogue& epilogue) {
  return has_bias(epilogue) || epilogue.activation != Activation::none || !epilogue.more_activations.empty();
}
/// In order, without those that are `none`.
std::vector<ActivationStep> activations_of(const Epilogue& epilogue);
bool has_expression(const Epilogue& epilogue);

}  // namespace kiln
