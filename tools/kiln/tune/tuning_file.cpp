#include "tune/tuning_file.hpp"

#include <fmt/format.h>

#include "model/text.hpp"
#include "runtime/files.hpp"
#include "tune/targets.hpp"

namespace kiln {
namespace {

namespace fs = std::filesystem;

struct Loaded {
  std::string text;
  TuningFile parsed;
};

Loaded load(const fs::path& path) {
  if (fs::exists(path) && !fs::is_regular_file(path))
    throw std::runtime_error(fmt::format("{} is not a regular file", path.string()));
  Loaded file{fs::exists(path) ? read_text(path, largest_tuning_file) : "", {}};
  file.parsed = parse_tuning(file.text);
  if (!file.parsed.known_format)
    throw std::runtime_error(
        fmt::format("{}:{}: {}", path.string(), file.parsed.faults[0].line, file.parsed.faults[0].reason));
  return file;
}

/// The last of the device's rows that `wanted` accepts, or null.
template <class Wanted>
const TuningRow* last_row(const TuningFile& file, const std::string& device, Wanted wanted) {
  const auto found = std::find_if(file.rows.rbegin(), file.rows.rend(),
                                  [&](const TuningRow& row) { return row.device == device && wanted(row); });
  return found == file.rows.rend() ? nullptr : &*found;
}

}  // namespace

std::optional<Strategy> saved_row(const fs::path& path, const std::string& device, const ShapeClass& shapes) {
  const Loaded file = load(path);
  const TuningRow* row =
      last_row(file.parsed, device, [&](const TuningRow& each) { return each.shapes == shapes; });
  return row == nullptr ? std::nullopt : std::optional(row->strategy);
}

void save_row(const fs::path& path, const std::string& device, const ShapeClass& shapes,
              const std::optional<Strategy>& strategy, const std::string& comment) {
  const Loaded file = load(path);
  std::vector<std::string_view> lines = lines_of(file.text);
  const TuningRow* same =
      last_row(file.parsed, device, [&](const TuningRow& row) { return row.shapes == shapes; });
  if (same == nullptr && !strategy) return;
  const std::string row =
      strategy ? fmt::format("{} {}  # {}", to_string(shapes), to_string(*strategy), comment) : "";
  const std::string device_line = "\ndevice " + device;
  if (same != nullptr) {
    const auto at = lines.erase(lines.begin() + same->line - 1);
    if (strategy) lines.insert(at, row);
  } else if (const TuningRow* last = last_row(file.parsed, device, [](const TuningRow&) { return true; })) {
    lines.insert(lines.begin() + last->line, row);
  } else {
    if (!file.parsed.has_header) lines.push_back(tuning_header);
    lines.insert(lines.end(), {device_line, row});
  }
  const std::string text = fmt::format("{}\n", fmt::join(lines, "\n"));
  if (std::ssize(text) > largest_tuning_file)
    throw std::runtime_error(fmt::format("{} has no room for another row", path.string()));
  replace_file(fs::weakly_canonical(path), text, Privacy::usual);
}

bool check_tuning_file(const fs::path& path, cl_command_queue queue, const Device& device) {
  TuningFile file = parse_tuning(read_text(path, largest_tuning_file));
  int own = 0;
  for (const TuningRow& row : file.rows) {
    if (row.device != device.name && row.device != kind_of(device)) continue;
    ++own;
    if (std::string objection = objection_to_row(queue, device, row); !objection.empty())
      file.faults.push_back({row.line, std::move(objection)});
  }
  std::stable_sort(file.faults.begin(), file.faults.end(),
                   [](const TuningFault& a, const TuningFault& b) { return a.line < b.line; });
  for (const TuningFault& fault : file.faults)
    fmt::print(stderr, "{}:{}: {}\n", path.string(), fault.line, fault.reason);
  fmt::print("{} row(s) for {}, {} for other devices, {} bad line(s)\n", own, device.name,
             std::ssize(file.rows) - own, file.faults.size());
  return file.faults.empty();
}

}  // namespace kiln
