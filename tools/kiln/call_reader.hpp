// Turns the words that blas/call_text.hpp prints back into Arguments.
#pragma once

#include <map>
#include <set>

#include "call_options.hpp"

namespace kiln {

struct RoutineOption {
  std::string name;
  std::string help;  // Empty if another option's help covers it.
};

/// Every option that some routine takes.
std::vector<RoutineOption> routine_options();

/// `size` may be empty. Adds the names of the `options` that the routine takes to `used`.
Arguments read_call(std::string_view routine, std::string_view size,
                    const std::map<std::string, std::string>& options, const DefaultSizes& defaults,
                    std::set<std::string>& used);

}  // namespace kiln
