#include "tune/journal.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <charconv>
#include <system_error>

#include "model/text.hpp"
#include "runtime/files.hpp"

namespace kiln {

// A line is a search, a candidate and its seconds, or a search and "forget". Each ends in a tab and a full
// stop, so that one cut short is passed over.

Journal::Journal(std::filesystem::path path)
    : path_(std::move(path)), file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)) {
  if (file_ < 0) throw std::system_error(errno, std::generic_category(), path_.string());
  if (flock(file_, LOCK_EX | LOCK_NB) != 0) {
    close(file_);
    throw std::runtime_error(fmt::format("another kiln tune is using {}", path_.string()));
  }
  const std::string text = read_file(path_, Index{64} << 20);
  for (const std::string_view line : lines_of(text)) read_line(line);
}

Journal::~Journal() {
  if (std::all_of(searches_.begin(), searches_.end(),
                  [](const auto& search) { return search.second.empty(); }))
    unlink(path_.c_str());
  close(file_);
}

void Journal::read_line(std::string_view line) {
  const std::vector<std::string_view> fields = split(line, "\t");
  if (fields.size() < 3 || fields.back() != ".") return;
  Times& times = searches_[std::string(fields[0])];
  double seconds = 0;
  if (fields.size() == 3) return times.clear();
  if (std::from_chars(fields[2].begin(), fields[2].end(), seconds).ec == std::errc{} && seconds >= 0)
    times[std::string(fields[1])] = seconds;
}

void Journal::append(const std::string& line) {
  const std::string text = fmt::format("\n{}\t.", line);
  if (write(file_, text.data(), text.size()) != std::ssize(text))
    throw std::system_error(errno, std::generic_category(), path_.string());
  read_line(std::string_view(text).substr(1));
}

void Journal::record(const std::string& search, const std::string& candidate, double seconds) {
  append(fmt::format("{}\t{}\t{}", search, candidate, seconds));
}

void Journal::forget(const std::string& search) { append(search + "\tforget"); }

}  // namespace kiln
