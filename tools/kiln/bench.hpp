// `kiln bench`: times and checks whole calls, beside other libraries.
#pragma once

#include "worker.hpp"

namespace kiln {

struct BenchOptions {
  std::string device;
  std::vector<std::string> peers;  // NAME, NAME=PATH, "all" or "none". Empty is the device's own library.
  std::string clblast_parameters;
  double seconds = 0;  // Zero is the device's default.
  double timeout = 120;
  int jobs = 0;                 // Zero is the device's default.
  std::string through = "cpp";  // The interface that Kiln is called through.
  bool suite = false;
  std::uint64_t seed = 1;
  int count = 100;
  bool json = false;
  bool verbose = false;
};

/// One call's measurements: Kiln's first, then each peer's.
struct BenchRow {
  Request request;
  std::vector<std::pair<std::string, Measurement>> results{};

  /// How many times as fast as result `peer` Kiln is. Empty unless both were timed and right.
  [[nodiscard]] std::optional<double> ratio(std::size_t peer) const;
};

/// False if Kiln failed a call or got one wrong.
bool bench(std::vector<Request> requests, const BenchOptions& options);

}  // namespace kiln
