#include "own_library.hpp"

#include <fmt/core.h>

#include "os/os.hpp"

namespace kiln {

std::filesystem::path own_library(std::string_view name) {
  const std::filesystem::path bin = os::own_program().parent_path();
  // An installed copy, then a build tree or a wheel. Windows keeps libraries beside the programs.
  for (const char* folder : {KILN_BIN_TO_LIB, os::is_windows ? "." : "../lib"}) {
    std::filesystem::path library = (bin / folder / name).lexically_normal();
    if (exists(library)) return library;
  }
  throw std::runtime_error(
      fmt::format("{} is not in {}", name, (bin / KILN_BIN_TO_LIB).lexically_normal().string()));
}

}  // namespace kiln
