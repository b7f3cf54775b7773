// This needs only the standard library, because `kiln ktest` copies it into each reproducer.
#pragma once

#include <string>
#include <string_view>

namespace kiln {

/// Tells the assembler how many groups must fit on one multiprocessor.
inline std::string with_resident_groups(std::string ptx, int groups) {
  const std::size_t body = ptx.find('{', ptx.find(".entry"));
  if (body != std::string::npos) ptx.insert(body, ".minnctapersm " + std::to_string(groups) + '\n');
  return ptx;
}

/// Makes PTX that was compiled for sm_90 into PTX for sm_90a, with the instructions after `mark` uncovered.
inline std::string retarget_for_hopper(std::string ptx, std::string_view mark) {
  const auto replace_all = [&](std::string_view from, std::string_view to) {
    for (std::size_t at = ptx.find(from); at != std::string::npos; at = ptx.find(from, at + to.size()))
      ptx.replace(at, from.size(), to);
  };
  replace_all(".target sm_90", ".target sm_90a");
  replace_all(mark, "");
  // The assembler ignores setmaxnreg unless it knows how many registers a thread starts with.
  return with_resident_groups(ptx, 1);
}

}  // namespace kiln
