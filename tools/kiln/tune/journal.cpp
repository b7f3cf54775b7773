#include "tune/journal.hpp"

#include <fmt/core.h>

#include <system_error>

#include "model/text.hpp"
#include "read_number.hpp"
#include "runtime/files.hpp"

namespace kiln {

// A line is a search, a candidate and its seconds, or a search and "forget". Each ends in a tab and a full
// stop, so that one cut short is passed over.

Journal::Journal(std::filesystem::path path) : path_(std::move(path)) {
  try {
    file_ = os::open_to_append_alone(path_);
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), path_.string());
  }
  if (!file_) throw std::runtime_error(fmt::format("another kiln tune is using {}", path_.string()));
  const std::string text = read_file(path_, Index{64} << 20);
  for (const std::string_view line : lines_of(text)) read_line(line);
}

Journal::~Journal() {
  std::error_code ignored;
  if (std::all_of(searches_.begin(), searches_.end(),
                  [](const auto& search) { return search.second.empty(); }))
    std::filesystem::remove(path_, ignored);
}

void Journal::read_line(std::string_view line) {
  const std::vector<std::string_view> fields = split(line, "\t");
  if (fields.size() < 3 || fields.back() != ".") return;
  Times& times = searches_[std::string(fields[0])];
  if (fields.size() == 3) return times.clear();
  if (const double seconds = read_number<double>(fields[2]).value_or(-1); seconds >= 0)
    times[std::string(fields[1])] = seconds;
}

void Journal::append(const std::string& line) {
  const std::string text = fmt::format("\n{}\t.", line);
  if (std::fputs(text.c_str(), file_.get()) < 0 || std::fflush(file_.get()) != 0)
    throw std::system_error(errno, std::generic_category(), path_.string());
  read_line(std::string_view(text).substr(1));
}

void Journal::record(const std::string& search, const std::string& candidate, double seconds) {
  append(fmt::format("{}\t{}\t{}", search, candidate, seconds));
}

void Journal::forget(const std::string& search) { append(search + "\tforget"); }

}  // namespace kiln
