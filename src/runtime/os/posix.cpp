// Linux, Android and macOS.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/auxv.h>
#endif

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "runtime/os/os.hpp"

namespace kiln::os {
namespace {

namespace fs = std::filesystem;

fs::path below(const char* folder_variable, std::string_view part) {
  const std::string_view folder = variable(folder_variable);
  return folder.empty() ? fs::path() : fs::path(folder) / part;
}

File open_file(const fs::path& path, int flags, const char* mode, mode_t permissions = 0) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC, permissions);
  File file(descriptor < 0 ? nullptr : fdopen(descriptor, mode));
  if (!file) throw std::system_error(errno, std::generic_category());
  return file;
}

}  // namespace

std::string_view variable(const char* name) {
#ifdef __linux__
  const bool privileged = getauxval(AT_SECURE) != 0;
#else
  const bool privileged = issetugid() != 0;
#endif
  const char* value = privileged ? nullptr : std::getenv(name);
  return value == nullptr ? "" : value;
}

std::int64_t process_id() { return getpid(); }

#if defined(__APPLE__)
fs::path cache_home() { return below("HOME", "Library/Caches"); }
fs::path settings_home() { return below("HOME", "Library/Application Support"); }
#elif defined(__ANDROID__)
// An app has no home. TMPDIR names its cache folder.
fs::path cache_home() { return below("TMPDIR", ""); }
fs::path settings_home() { return {}; }
#else
static fs::path xdg_home(const char* name, std::string_view in_home) {
  return variable(name).starts_with('/') ? fs::path(variable(name)) : below("HOME", in_home);
}
fs::path cache_home() { return xdg_home("XDG_CACHE_HOME", ".cache"); }
fs::path settings_home() { return xdg_home("XDG_CONFIG_HOME", ".config"); }
#endif

File open_to_read(const fs::path& path) { return open_file(path, O_RDONLY, "rb"); }

File open_own_file(const fs::path& path) {
  File file = open_file(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, "rb");
  struct stat status{};
  const bool own = fstat(fileno(file.get()), &status) == 0 && S_ISREG(status.st_mode) &&
                   status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  return own ? std::move(file) : nullptr;
}

File create_own_file(const fs::path& path) {
  return open_file(path, O_WRONLY | O_CREAT | O_EXCL, "wb", 0600);
}

File create_successor(const fs::path& path, const fs::path& old) {
  File file = open_file(path, O_WRONLY | O_CREAT | O_EXCL, "wb", 0666);
  if (struct stat status{}; stat(old.c_str(), &status) == 0)
    fchmod(fileno(file.get()), status.st_mode & 0777);
  return file;
}

void replace(const fs::path& from, const fs::path& to) { fs::rename(from, to); }

bool make_own_folder(const fs::path& path) {
  mkdir(path.c_str(), S_IRWXU);
  return access((path / ".").c_str(), W_OK) == 0;
}

}  // namespace kiln::os
