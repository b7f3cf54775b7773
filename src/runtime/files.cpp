#include "runtime/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <memory>

#include "kiln/error.hpp"

namespace kiln {
namespace {

[[noreturn]] void fail(const std::filesystem::path& path, std::string_view reason) {
  throw Error(Fault::value, fmt::format("{}: {}", path.string(), reason));
}

}  // namespace

std::string read_file(const std::filesystem::path& path, Index limit) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) fail(path, std::strerror(errno));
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

std::string read_text(const std::filesystem::path& path, Index limit) {
  std::string text = read_file(path, limit);
  if (text.find('\0') != std::string::npos)
    fail(path, "the file is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find_first_of("\r\n")));
    text.remove_prefix(lines.back().size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  }
  return lines;
}

void replace_file(const std::filesystem::path& path, std::string_view contents) {
  std::string temporary = path.string() + ".XXXXXX";
  const int file = mkstemp(temporary.data());
  if (file < 0) fail(path, std::strerror(errno));
  ssize_t written = 0;
  while (!contents.empty() && (written = write(file, contents.data(), contents.size())) > 0)
    contents.remove_prefix(static_cast<std::size_t>(written));
  if (close(file) == 0 && contents.empty() && std::rename(temporary.c_str(), path.c_str()) == 0) return;
  const int error = errno;
  unlink(temporary.c_str());
  fail(path, std::strerror(error));
}

}  // namespace kiln
