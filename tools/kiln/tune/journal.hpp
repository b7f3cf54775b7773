// The times that an unfinished search has measured, kept on disk so that the next one carries on.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "os/os.hpp"

namespace kiln {

class Journal {
 public:
  using Times = std::map<std::string, double>;

  /// Holds a lock on the file, and throws if another process does.
  explicit Journal(std::filesystem::path path);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  /// Removes the file if nothing is left in it.
  ~Journal();

  const Times& times(const std::string& search) { return searches_[search]; }
  void record(const std::string& search, const std::string& candidate, double seconds);
  void forget(const std::string& search);

 private:
  void append(const std::string& line);
  void read_line(std::string_view line);

  std::filesystem::path path_;
  os::File file_;
  std::map<std::string, Times> searches_;
};

}  // namespace kiln
