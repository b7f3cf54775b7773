#include "runtime/settings.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cstdlib>

#include "kiln/error.hpp"

namespace kiln {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::optional<Index> megabytes(const char* name) {
  const std::string_view text = variable(name);
  if (text.empty()) return std::nullopt;
  std::uint32_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc{} || end != text.end()) {
    throw Error(Fault::value, fmt::format("{} is '{}', which is not a whole number of MiB", name, text));
  }
  return Index{count} << 20;
}

namespace {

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
  return read;
}

}  // namespace

const Settings& settings() {
  // Never destroyed: a program may call Kiln from its own static destructors.
  static const Settings& once = *new Settings(read_settings());
  return once;
}

}  // namespace kiln
