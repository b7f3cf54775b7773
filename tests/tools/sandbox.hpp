// Runs the kiln command in a folder of its own, with its own cache and tuning file.
#pragma once

#include <sys/wait.h>

#include <cstdlib>

#include "support/folder.hpp"

namespace kiln::test {

struct Ran {
  int status = 0;
  std::string output;  // With stderr.

  [[nodiscard]] bool says(std::string_view text) const { return output.find(text) != std::string::npos; }
};

class Sandbox : public InFolder {
 protected:
  /// `script` is for the shell, where `kiln` is the command that was built.
  [[nodiscard]] Ran run(const std::string& script) const {
    setenv("SANDBOX", folder.c_str(), 1);
    setenv("COMMAND_FOLDER", std::filesystem::path(KILN_COMMAND).parent_path().c_str(), 1);
    const std::string prelude =
        R"(cd "$SANDBOX"; exec >output 2>&1; export PATH="$COMMAND_FOLDER:$PATH" KILN_CACHE_DIR=cache KILN_TUNING_FILE=tuning.txt; )";
    const int status = std::system((prelude + script).c_str());  // NOLINT(bugprone-command-processor)
    return {WEXITSTATUS(status), read("output")};
  }
};

/// The script must end with this status and print this text.
#define EXPECT_RUN(script, wanted_status, text)                                                            \
  do {                                                                                                     \
    const Ran its = run(script);                                                                           \
    EXPECT_TRUE(its.status == (wanted_status) && its.says(text)) << "status " << its.status << " after:\n" \
                                                                 << its.output;                            \
  } while (false)

}  // namespace kiln::test
