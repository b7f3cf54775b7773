// What each parser promises for any text at all. The seeded tests and the fuzzers share these.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace kiln::test {

struct Parser {
  std::string_view name;
  /// Whether the text was accepted. Throws if a promise is broken.
  bool (*check)(const std::string& text);
  std::vector<std::string> samples;
};

std::span<const Parser> parsers();

}  // namespace kiln::test
