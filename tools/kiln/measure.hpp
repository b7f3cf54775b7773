// Checks a contestant's result and times its calls.
#pragma once

#include <chrono>

#include "contestant.hpp"

namespace kiln {

enum class Outcome : std::uint8_t { ok, absent, wrong, failed };
inline constexpr std::array<std::string_view, 4> outcome_names{"ok", "absent", "wrong", "failed"};

struct Measurement {
  Outcome outcome = Outcome::ok;
  std::string message{};     // What went wrong.
  double seconds = 0;        // For one call: the median of three batches.
  double first_seconds = 0;  // For the first call, with whatever it had to build.
  std::string strategies{};  // Those that Kiln chose.
  double least_seconds = 0;  // For one call, in the fastest batch and in the slowest.
  double most_seconds = 0;
};

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

struct Effort {
  double seconds = 0;  // For the three timed batches together. With none, the call is only checked.
  /// Timing stops early once a call is seen to take longer than this.
  double hopeless = 1e9;
};

/// `strict` is for Kiln, which promises more than peers do; see reference::Problem::lenient.
Measurement measure(const Contestant& contestant, const Request& request, const Effort& effort, bool strict);

}  // namespace kiln
