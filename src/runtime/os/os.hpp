// All that the library asks of the operating system. posix.cpp and windows.cpp answer. Text is UTF-8, and
// failures throw std::system_error.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace kiln::os {

/// Empty if it is unset, or if the program has privileges that its user lacks.
std::string_view variable(const char* name);

std::int64_t process_id();

/// Where this system's programs keep a user's caches and settings. Empty if the user has no such folder.
std::filesystem::path cache_home();
std::filesystem::path settings_home();

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
/// Binary, and not inherited by child processes.
using File = std::unique_ptr<std::FILE, CloseFile>;

File open_to_read(const std::filesystem::path& path);
/// Null unless it is a regular file that nobody but the user can have written.
File open_own_file(const std::filesystem::path& path);

/// These fail if the file exists. A successor gets the permissions that `old` has, or a new file would.
File create_own_file(const std::filesystem::path& path);
File create_successor(const std::filesystem::path& path, const std::filesystem::path& old);
/// Moves `from` over `to` in one step. Others may be reading `to`.
void replace(const std::filesystem::path& from, const std::filesystem::path& to);

/// Creates the folder for its owner alone, unless it exists. False if no file can be created in it.
bool make_own_folder(const std::filesystem::path& path);

}  // namespace kiln::os
