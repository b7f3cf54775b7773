#pragma once

#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <string>

#include "model/text.hpp"

namespace kiln {

/// parse_number, also for doubles, which macOS's and Android's from_chars do not read. The command never
/// leaves the C locale.
template <class Number>
std::optional<Number> read_number(std::string_view text) {
  if constexpr (std::is_integral_v<Number>) {
    return parse_number<Number>(text);
  } else {
    const std::string terminated(text);
    char* end = nullptr;
    errno = 0;
    const double value = std::strtod(terminated.c_str(), &end);
    const bool out_of_range = errno == ERANGE && (value == 0 || std::isinf(value));
    if (text.empty() || end != terminated.c_str() + terminated.size() || out_of_range) return std::nullopt;
    return value;
  }
}

}  // namespace kiln
