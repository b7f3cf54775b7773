// `kiln bench`: times and checks whole calls, beside other libraries.
#pragma once

#include "worker.hpp"

namespace kiln {

inline constexpr std::array<std::string_view, 5> interface_names{"cpp", "clblas", "clblast", "python",
                                                                 "offload"};

struct BenchOptions {
  std::string device;
  std::vector<std::string> peers;  // NAME, NAME=PATH, "all" or "none". Empty is the device's own library.
  std::string clblast_parameters;
  double seconds = 0;  // Zero is the device's default.
  double timeout = 120;
  int jobs = 0;         // Zero is the device's default.
  std::string through;  // One of interface_names. Empty is "cpp", but lets the suite draw one for each call.
  std::string python = "python3";
  bool suite = false;
  std::uint64_t seed = 1;
  int count = 100;
  bool json = false;
  bool verbose = false;

  [[nodiscard]] bool draws_interfaces() const { return suite && through.empty(); }
};

/// One call's measurements: Kiln's first, then each peer's.
struct BenchRow {
  Request request;
  std::vector<std::pair<std::string, Measurement>> results{};
  std::string through = "cpp";

  [[nodiscard]] const Measurement& own() const { return results.at(0).second; }
  /// How many times as fast as result `peer` Kiln is. Empty unless both were timed and right.
  [[nodiscard]] std::optional<double> ratio(std::size_t peer) const;
};

/// False if Kiln failed a call or got one wrong.
bool bench(std::vector<Request> requests, const BenchOptions& options);

}  // namespace kiln
