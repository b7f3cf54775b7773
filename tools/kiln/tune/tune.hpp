// `kiln tune`: searches for strategies that beat the default, and saves them as rows of a tuning file.
#pragma once

#include <filesystem>

#include "request.hpp"

namespace kiln {

struct TuneOptions {
  std::string device;
  std::filesystem::path file;
  double time = 120;
  double timeout = 20;  // For one candidate.
  int jobs = 0;         // Zero is the device's default.
  /// Writes rows for every device of this kind, which need not beat the shipped ones: how those are made.
  bool for_kind = false;
};

/// With no requests, tunes the main routine of each family. False if the default strategy failed somewhere.
bool tune(std::vector<Request> requests, const TuneOptions& options);

}  // namespace kiln
