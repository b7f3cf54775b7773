#include "runtime/files.hpp"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <random>
#include <system_error>

#include "kiln/error.hpp"
#include "runtime/os/os.hpp"

namespace kiln {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path, std::string_view reason) {
  throw Error(Fault::value, fmt::format("{}: {}", path.string(), reason));
}

os::File open_with(os::File (*open)(const fs::path&), const fs::path& path) {
  try {
    return open(path);
  } catch (const std::system_error& error) {
    fail(path, error.code().message());
  }
}

std::string read_all(std::FILE* file, const fs::path& path, Index limit) {
  std::string contents;
  std::array<char, 16384> part{};
  while (const std::size_t size = std::fread(part.data(), 1, part.size(), file)) {
    contents.append(part.data(), size);
    if (std::ssize(contents) > limit)
      fail(path, fmt::format("the file is larger than the limit of {} KiB", limit / 1024));
  }
  if (std::ferror(file) != 0) fail(path, std::generic_category().message(errno));
  return contents;
}

void write_and_close(os::File file, std::string_view contents) {
  if (std::fwrite(contents.data(), 1, contents.size(), file.get()) != contents.size() ||
      std::fclose(file.release()) != 0) {
    throw std::system_error(errno, std::generic_category());
  }
}

}  // namespace

std::string read_file(const fs::path& path, Index limit) {
  return read_all(open_with(os::open_to_read, path).get(), path, limit);
}

std::string read_text(const fs::path& path, Index limit) {
  return read_text(open_with(os::open_to_read, path).get(), path, limit);
}

std::string read_text(std::FILE* file, const fs::path& name, Index limit) {
  std::string text = read_all(file, name, limit);
  if (text.find('\0') != std::string::npos)
    fail(name, "the file is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

std::string read_own_file(const fs::path& path, Index limit) {
  const os::File file = open_with(os::open_own_file, path);
  if (!file) fail(path, "someone else may have written the file");
  return read_all(file.get(), path, limit);
}

void replace_file(const fs::path& path, std::string_view contents, Privacy privacy) {
  const fs::path temporary = fs::path(path) += fmt::format(".{:08x}", std::random_device()());
  std::error_code ignored;
  bool created = false;
  try {
    os::File file =
        privacy == Privacy::usual ? os::create_successor(temporary, path) : os::create_own_file(temporary);
    created = true;
    write_and_close(std::move(file), contents);
    os::replace(temporary, path);
  } catch (const std::system_error& error) {
    if (created) fs::remove(temporary, ignored);
    fail(path, error.code().message());
  }
}

}  // namespace kiln
