// `kiln ktest`: writes a call's kernels and a program that runs and checks them without Kiln.
#pragma once

#include <filesystem>

#include "check/trial.hpp"
#include "request.hpp"

namespace kiln {

inline constexpr std::array<std::string_view, 4> data_names{"random", "positive", "unit", "sawtooth"};

struct KtestOptions {
  std::filesystem::path folder;
  Filling filling;
  bool force = false;  // Replaces files that were edited.
};

void write_reproducer(cl_command_queue queue, const Request& request, const KtestOptions& options);

}  // namespace kiln
