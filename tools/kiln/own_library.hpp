#pragma once

#include <filesystem>

namespace kiln {

/// A library that was built or installed with this command. Throws if it is not there.
std::filesystem::path own_library(std::string_view name);

}  // namespace kiln
