// Reading and replacing whole files. Failures throw an Error that names the file.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "kiln/types.hpp"

namespace kiln {

/// Refuses a file of more than `limit` bytes without reading past that.
std::string read_file(const std::filesystem::path& path, Index limit);

/// The same for UTF-8 text, without its byte-order mark.
std::string read_text(const std::filesystem::path& path, Index limit);

/// Without their endings, which may be those of any system.
std::vector<std::string_view> lines_of(std::string_view text);

/// Other processes see the old contents or the new, never a part. Only the user may read the new file.
void replace_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace kiln
