// Reading and replacing whole files. Failures throw an Error that names the file.
#pragma once

#include <cstdio>
#include <filesystem>
#include <string>

#include "kiln/types.hpp"

namespace kiln {

/// Refuses a file of more than `limit` bytes without reading past that.
std::string read_file(const std::filesystem::path& path, Index limit);

/// The same for UTF-8 text, without its byte-order mark.
std::string read_text(const std::filesystem::path& path, Index limit);
std::string read_text(std::FILE* file, const std::filesystem::path& name, Index limit);

/// The same for a regular file that nobody but the user can have written.
std::string read_own_file(const std::filesystem::path& path, Index limit);

/// `usual` keeps the permissions of the file that is replaced, or else follows the umask.
enum class Privacy : std::uint8_t { owner_only, usual };

/// Other processes see the old contents or the new, never a part.
void replace_file(const std::filesystem::path& path, std::string_view contents, Privacy privacy);

}  // namespace kiln
