#include "runtime/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <memory>
#include <random>

#include "kiln/error.hpp"

namespace kiln {
namespace {

[[noreturn]] void fail(const std::filesystem::path& path, std::string_view reason) {
  throw Error(Fault::value, fmt::format("{}: {}", path.string(), reason));
}

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

File open_to_read(const std::filesystem::path& path, int flags) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | flags);
  File file(descriptor < 0 ? nullptr : fdopen(descriptor, "rb"), std::fclose);
  if (!file) fail(path, std::strerror(errno));
  return file;
}

std::string read_all(const File& file, const std::filesystem::path& path, Index limit) {
  std::string contents;
  std::array<char, 16384> part{};
  while (const std::size_t size = std::fread(part.data(), 1, part.size(), file.get())) {
    contents.append(part.data(), size);
    if (std::ssize(contents) > limit)
      fail(path, fmt::format("the file is larger than the limit of {} KiB", limit / 1024));
  }
  if (std::ferror(file.get()) != 0) fail(path, std::strerror(errno));
  return contents;
}

}  // namespace

std::string read_file(const std::filesystem::path& path, Index limit) {
  return read_all(open_to_read(path, 0), path, limit);
}

std::string read_text(const std::filesystem::path& path, Index limit) {
  std::string text = read_file(path, limit);
  if (text.find('\0') != std::string::npos)
    fail(path, "the file is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

std::string read_own_file(const std::filesystem::path& path, Index limit) {
  const File file = open_to_read(path, O_NOFOLLOW | O_NONBLOCK);
  struct stat status{};
  if (fstat(fileno(file.get()), &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    fail(path, "someone else may have written the file");
  }
  return read_all(file, path, limit);
}

void replace_file(const std::filesystem::path& path, std::string_view contents, Privacy privacy) {
  const std::string temporary = fmt::format("{}.{:08x}", path.string(), std::random_device()());
  const int file = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                        privacy == Privacy::usual ? 0666 : 0600);
  if (file < 0) fail(path, std::strerror(errno));
  if (struct stat old{}; privacy == Privacy::usual && stat(path.c_str(), &old) == 0)
    fchmod(file, old.st_mode & 0777);
  ssize_t written = 0;
  while (!contents.empty() && (written = write(file, contents.data(), contents.size())) > 0)
    contents.remove_prefix(static_cast<std::size_t>(written));
  if (close(file) == 0 && contents.empty() && std::rename(temporary.c_str(), path.c_str()) == 0) return;
  const int error = errno;
  unlink(temporary.c_str());
  fail(path, std::strerror(error));
}

}  // namespace kiln
