#include "plan/tuning.hpp"

namespace kiln {

std::span<const std::string_view> shipped_tuning() {
  static constexpr auto tables = std::to_array<std::string_view>({
#include "tuning_tables.inc"
  });
  return tables;
}

}  // namespace kiln
