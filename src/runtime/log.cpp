#include "runtime/log.hpp"

#include <cstdio>

#include "model/text.hpp"

namespace kiln {

void log_line(std::string_view line) {
  const std::string whole = std::string(line) + '\n';
  std::fwrite(whole.data(), 1, whole.size(), stderr);
  std::fflush(stderr);  // Windows buffers it if it is a file.
}

void log_detail(std::string_view text) {
  if (!logs(LogLevel::details)) return;
  for (const std::string_view line : lines_of(text)) log_line("#   " + std::string(line));
}

}  // namespace kiln
