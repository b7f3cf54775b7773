#include "offload/settings.hpp"

#include <fmt/core.h>

#include "kiln/error.hpp"
#include "model/text.hpp"
#include "runtime/settings.hpp"

namespace kiln::offload {
namespace {

std::chrono::seconds timeout() {
  const std::string_view text = variable("KILN_OFFLOAD_TIMEOUT");
  if (text.empty()) return Settings().timeout;
  const std::uint32_t seconds = parse_number<std::uint32_t>(text).value_or(0);
  if (seconds > 0) return std::chrono::seconds(seconds);
  throw Error(
      Fault::value,
      fmt::format("KILN_OFFLOAD_TIMEOUT is '{}', but must be a whole number of seconds above 0", text));
}

}  // namespace

Settings read_settings() {
  settings();
  constexpr std::array<std::string_view, 3> mode_names{"auto", "all", "off"};
  const std::string_view text = variable("KILN_OFFLOAD");
  const std::optional<Mode> mode = text.empty() ? Mode::automatic : find_name<Mode>(mode_names, text);
  if (!mode)
    throw Error(Fault::value, fmt::format("KILN_OFFLOAD is '{}', but must be 'auto', 'all' or 'off'", text));
  return {*mode, megabytes("KILN_OFFLOAD_MB"), timeout()};
}

}  // namespace kiln::offload
