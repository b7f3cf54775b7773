// The name of each operation and the roles of its operands.
#pragma once

#include "kiln/call.hpp"
#include "model/types.hpp"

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

}  // namespace kiln
