#include "runtime/settings.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "kiln/error.hpp"
#include "model/text.hpp"
#include "runtime/os/os.hpp"

namespace kiln {

std::string_view variable(const char* name) { return os::variable(name); }

std::optional<Index> megabytes(const char* name) {
  const std::string_view text = variable(name);
  if (text.empty()) return std::nullopt;
  if (const auto count = parse_number<std::uint32_t>(text)) return Index{*count} << 20;
  throw Error(Fault::value, fmt::format("{} is '{}', which is not a whole number of MiB", name, text));
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

namespace {

/// The path in variable `name`, or else `leaf` in `home`, if the user has one.
std::string user_path(const char* name, const std::filesystem::path& home, std::filesystem::path leaf) {
  std::error_code ignored;  // A program may change its folder later.
  if (!variable(name).empty()) return std::filesystem::absolute(variable(name), ignored).string();
  return home.empty() ? "" : (home / leaf.make_preferred()).string();
}

LogLevel log_level() {
  const std::string_view text = variable("KILN_LOG");
  constexpr std::array<std::string_view, 3> names{"none", "calls", "details"};
  if (const auto level = find_name<LogLevel>(names, text.empty() ? "none" : text)) return *level;
  throw Error(Fault::value, fmt::format("KILN_LOG is '{}', but must be 'none', 'calls' or 'details'", text));
}

Settings read_settings() {
  Settings read;
  const std::string_view math = variable("KILN_MATH");
  if (math == "plain") {
    read.math = Math::plain;
  } else if (!math.empty() && math != "automatic") {
    throw Error(Fault::value, fmt::format("KILN_MATH is '{}', but must be 'plain' or 'automatic'", math));
  }
  try {
    read.strategies = parse_strategies(variable("KILN_STRATEGY"));
  } catch (const Error& error) {
    throw Error(Fault::value, fmt::format("KILN_STRATEGY: {}", error.what()));
  }
  read.scratch_bytes = megabytes("KILN_SCRATCH_MB");
  read.log = log_level();
  read.cache_folder = user_path("KILN_CACHE_DIR", os::cache_home(), "kiln");
  read.cache_bytes = megabytes("KILN_CACHE_MB").value_or(Index{256} << 20);
  read.tuning_file = user_path("KILN_TUNING_FILE", os::settings_home(), "kiln/tuning.txt");
  return read;
}

}  // namespace

const Settings& settings() {
  // Never destroyed: a program may call Kiln from its own static destructors.
  static const Settings& once = *new Settings(read_settings());
  return once;
}

}  // namespace kiln
