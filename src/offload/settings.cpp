#include "offload/settings.hpp"

#include <fmt/core.h>

#include "kiln/error.hpp"
#include "runtime/settings.hpp"

namespace kiln::offload {

Settings read_settings() {
  settings();
  constexpr std::array<std::string_view, 3> mode_names{"auto", "all", "off"};
  const std::string_view text = variable("KILN_OFFLOAD");
  const std::optional<Mode> mode = text.empty() ? Mode::automatic : find_name<Mode>(mode_names, text);
  if (!mode)
    throw Error(Fault::value, fmt::format("KILN_OFFLOAD is '{}', but must be 'auto', 'all' or 'off'", text));
  return {*mode, megabytes("KILN_OFFLOAD_MB")};
}

}  // namespace kiln::offload
