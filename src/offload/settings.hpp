// The environment variables of the offload library.
#pragma once

#include <chrono>
#include <optional>

#include "kiln/types.hpp"

namespace kiln::offload {

enum class Mode : std::uint8_t { automatic, all, off };

struct Settings {
  Mode mode = Mode::automatic;          // KILN_OFFLOAD
  std::optional<Index> device_bytes{};  // KILN_OFFLOAD_MB
  std::chrono::seconds timeout{30};     // KILN_OFFLOAD_TIMEOUT
};

/// Throws if one of these, or of the core's, has a value that makes no sense.
Settings read_settings();

}  // namespace kiln::offload
