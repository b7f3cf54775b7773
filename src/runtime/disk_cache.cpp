#include "runtime/disk_cache.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kiln/error.hpp"
#include "runtime/files.hpp"
#include "runtime/log.hpp"
#include "runtime/os/os.hpp"

namespace kiln {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view extension = ".kiln";
constexpr std::size_t hash_digits = 16;
constexpr Index largest_entry = Index{64} << 20;

std::string hash_of(std::string_view bytes) {
  return fmt::format("{:016x}", std::hash<std::string_view>{}(bytes));
}

std::string head(std::string_view key) { return fmt::format("kiln-cache 1 {}\n{}\n", key.size(), key); }

/// An entry, or the temporary file of one that is being written or whose writer died.
bool is_own(const fs::path& file) {
  const fs::path digits = "0123456789abcdef";
  return file.native().find_first_not_of(digits.native()) == hash_digits &&
         file.native().substr(hash_digits).starts_with(fs::path(extension).native());
}

}  // namespace

std::string encode_entry(std::string_view key, std::string_view value) {
  return head(key).append(hash_of(value)).append(value);
}

std::optional<std::string> decode_entry(std::string_view key, std::string_view contents) {
  const std::string expected = head(key);
  if (!contents.starts_with(expected) || contents.size() < expected.size() + hash_digits) return std::nullopt;
  const std::string_view value = contents.substr(expected.size() + hash_digits);
  if (contents.substr(expected.size(), hash_digits) != hash_of(value)) return std::nullopt;
  return std::string(value);
}

DiskCache DiskCache::of_user() { return {settings().cache_folder, settings().cache_bytes}; }

fs::path DiskCache::path_of(std::string_view key) const { return folder_ / hash_of(key).append(extension); }

std::optional<std::string> DiskCache::load(std::string_view key) const {
  if (!enabled()) return std::nullopt;
  const fs::path path = path_of(key);
  std::error_code ignored;
  if (!fs::exists(path, ignored)) return std::nullopt;
  try {
    // A CPU's kernels are machine code, so nobody else may have written them.
    std::optional<std::string> value = decode_entry(key, read_own_file(path, largest_entry));
    if (!value) log_detail(fmt::format("cache: {} is damaged or stale", path.string()));
    if (value) fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
    return value;
  } catch (const Error& error) {
    log_detail(fmt::format("cache: {}", error.what()));
    return std::nullopt;
  }
}

bool DiskCache::prepare() const {
  if (!enabled()) return false;
  std::error_code ignored;
  fs::create_directories(folder_.parent_path(), ignored);
  if (os::make_own_folder(folder_)) return true;
  log_detail(fmt::format("cache: cannot write to {}", folder_.string()));
  return false;
}

void DiskCache::save(std::string_view key, std::string_view value) const {
  const std::string entry = encode_entry(key, value);
  if (std::ssize(entry) > std::min(cap_, largest_entry))
    throw Error(Fault::value, fmt::format("an entry of {} bytes is too large for the cache", entry.size()));
  replace_file(path_of(key), entry, Privacy::owner_only);
  trim();
}

void DiskCache::store(std::string_view key, std::string_view value) const {
  try {
    if (prepare()) save(key, value);
  } catch (const Error& error) {
    log_detail(fmt::format("cache: {}", error.what()));
  }
}

std::vector<DiskCache::Entry> DiskCache::entries() const {
  std::vector<Entry> found;
  std::error_code error;
  for (fs::directory_iterator file(folder_, error); !error && file != fs::end(file); file.increment(error)) {
    if (!is_own(file->path().filename())) continue;
    std::error_code gone;  // Another process may be trimming too.
    const fs::file_time_type used = file->last_write_time(gone);
    const auto bytes = static_cast<Index>(file->file_size(gone));
    if (!gone) found.push_back({file->path(), bytes, used});
  }
  std::sort(found.begin(), found.end(), [](const Entry& a, const Entry& b) { return a.used < b.used; });
  return found;
}

void DiskCache::trim() const {
  const std::vector<Entry> all = entries();
  Index total = 0;
  for (const Entry& entry : all) total += entry.bytes;
  std::error_code ignored;
  for (const Entry& entry : all) {
    if (total > cap_) fs::remove(entry.path, ignored);
    total -= entry.bytes;
  }
}

}  // namespace kiln
