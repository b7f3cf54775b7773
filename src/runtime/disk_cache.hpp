// Compiled kernels and probe results, kept between processes. To a call, any trouble with the folder or an
// entry is a miss, never an error.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "kiln/types.hpp"

namespace kiln {

class DiskCache {
 public:
  /// An empty folder or a cap of zero keeps nothing.
  DiskCache(std::filesystem::path folder, Index cap) : folder_(std::move(folder)), cap_(cap) {}

  /// The one that the environment describes.
  static DiskCache of_user();

  [[nodiscard]] bool enabled() const { return !folder_.empty() && cap_ > 0; }
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] Index cap() const { return cap_; }

  [[nodiscard]] std::optional<std::string> load(std::string_view key) const;
  /// Creates the folder if it can. False if storing would be in vain.
  [[nodiscard]] bool prepare() const;
  /// Writes the entry to the prepared folder, or throws the reason why it cannot. Then removes the least
  /// recently used entries until the rest fit under the cap.
  void save(std::string_view key, std::string_view value) const;
  /// Prepares and saves, and only logs a failure.
  void store(std::string_view key, std::string_view value) const;

  struct Entry {
    std::filesystem::path path;
    Index bytes = 0;
    std::filesystem::file_time_type used;
  };
  /// The cache's own files, least recently used first. The folder may hold others.
  [[nodiscard]] std::vector<Entry> entries() const;

 private:
  [[nodiscard]] std::filesystem::path path_of(std::string_view key) const;
  void trim() const;

  std::filesystem::path folder_;
  Index cap_;
};

/// An entry's file holds its whole key and a checksum, so neither a collision nor damage gives a wrong value.
std::string encode_entry(std::string_view key, std::string_view value);
std::optional<std::string> decode_entry(std::string_view key, std::string_view contents);

}  // namespace kiln
