// The tuner's side of a tuning file: changing one row at a time, and checking them all.
#pragma once

#include <filesystem>

#include "kiln/queue.hpp"
#include "plan/tuning.hpp"

namespace kiln {

/// The file's row for a class under a `device` line. Throws if the file is there but is no tuning file.
std::optional<Strategy> saved_row(const std::filesystem::path& path, const std::string& device,
                                  const ShapeClass& shapes);

/// Adds, replaces or, with no strategy, removes that row. Every other line stays as it is.
void save_row(const std::filesystem::path& path, const std::string& device, const ShapeClass& shapes,
              const std::optional<Strategy>& strategy, const std::string& comment);

/// Prints each line that is damaged, or illegal on the queue's device. False if there is one.
bool check_tuning_file(const std::filesystem::path& path, cl_command_queue queue, const Device& device);

}  // namespace kiln
