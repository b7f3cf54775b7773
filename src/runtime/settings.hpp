// The environment variables, read once.
#pragma once

#include <optional>

#include "kiln/call.hpp"
#include "model/strategy.hpp"

namespace kiln {

enum class LogLevel : std::uint8_t { none, calls, details };

struct Settings {
  Math math = Math::automatic;         // KILN_MATH
  std::vector<Strategy> strategies;    // KILN_STRATEGY
  std::optional<Index> scratch_bytes;  // KILN_SCRATCH_MB
  LogLevel log = LogLevel::none;       // KILN_LOG
  std::string cache_folder;            // KILN_CACHE_DIR. Empty if the user has no home.
  Index cache_bytes = 0;               // KILN_CACHE_MB
  std::string tuning_file;             // KILN_TUNING_FILE. Likewise.
};

/// Throws, on every call, if a variable has a value that makes no sense.
const Settings& settings();

/// One variable as text, empty if it is unset, and one that counts MiB, in bytes.
std::string_view variable(const char* name);
std::optional<Index> megabytes(const char* name);

/// For names that a user may type in either case. It changes only A to Z, whatever the locale.
std::string lower_case(std::string_view text);

}  // namespace kiln
