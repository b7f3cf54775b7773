#include "run.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstring>

#include "offload/settings.hpp"
#include "own_library.hpp"
#include "runtime/settings.hpp"

namespace kiln {
namespace {

constexpr std::string_view usage =
    "Usage: kiln run [--device DEVICE] [--] PROGRAM [ARGUMENT...]\n\n"
    "Runs a program with its large BLAS calls on the device. KILN_OFFLOAD=all sends every call there.\n";

void prepend(const char* list, const std::string& entry) {
  const std::string_view rest = variable(list);
  setenv(list, (rest.empty() ? entry : fmt::format("{}:{}", entry, rest)).c_str(), 1);
}

void preload(const std::filesystem::path& library) {
  if (library.string().find_first_of(":;") != std::string::npos)
    throw std::runtime_error(
        fmt::format("the loader cannot take a path with : or ; in it: {}", library.string()));
  // LD_PRELOAD is also split at spaces, and has no way to quote them.
  const bool has_space = library.string().find(' ') != std::string::npos;
  if (has_space) prepend("LD_LIBRARY_PATH", library.parent_path());
  prepend("LD_PRELOAD", has_space ? library.filename() : library);
}

}  // namespace

int run_offloaded(std::span<char*> words) {
  const auto take = [&](std::string_view word) {
    const bool found = !words.empty() && words.front() == word;
    if (found) words = words.subspan(1);
    return found;
  };
  if (take("-h") || take("--help")) {
    fmt::print("{}", usage);
    return 0;
  }
  if (take("--device") && !words.empty()) {
    setenv("KILN_DEVICE", words.front(), 1);
    words = words.subspan(1);
  }
  const bool literal = take("--");
  if (words.empty() || (!literal && *words.front() == '-')) {
    fmt::print(stderr, "{}", usage);
    return 2;
  }
  try {
    // A bad variable is better refused now than found inside the program.
    offload::read_settings();
    preload(own_library("libkiln_offload.so"));
  } catch (const std::exception& error) {
    fmt::print(stderr, "kiln: {}\n", error.what());
    return 2;
  }
  execvp(words.front(), words.data());
  const int cause = errno;
  fmt::print(stderr, "kiln: cannot run {}: {}\n", words.front(), std::strerror(cause));
  return cause == ENOENT ? 127 : 126;
}

}  // namespace kiln
