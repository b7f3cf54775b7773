// What KILN_LOG asks for goes to stderr, a whole line at a time. Otherwise the library prints nothing.
#pragma once

#include <string_view>

#include "runtime/settings.hpp"

namespace kiln {

inline bool logs(LogLevel level) { return settings().log >= level; }

void log_line(std::string_view line);

/// Prints `text` as comment lines, which a replay skips, if KILN_LOG asks for details.
void log_detail(std::string_view text);

}  // namespace kiln
