#include "blas/call_text.hpp"
#include "support/harness.hpp"
#include "tools/sandbox.hpp"

namespace kiln::test {
namespace {

using Ktest = Sandbox;

const std::string compile = "cd out && '" COMPILER "' -std=c++20 main.cpp -lOpenCL && ";

TEST_F(Ktest, PassesThenCatchesACorruptedKernel) {
  EXPECT_RUN("kiln ktest saxpy 1000 --alpha 3 --out out && " + compile + "./a.out", 0,
             "passed: 0 mismatches in 1000");
  EXPECT_NE(read("out/main.cpp").substr(0, 300).find(device().name), std::string::npos);
  EXPECT_RUN("sed -i 's/alpha \\* /-alpha * /' out/*.cl && out/a.out", 1, "FAILED");
  EXPECT_RUN("kiln ktest saxpy 1000 --out out", 2, "was edited");
  EXPECT_RUN("echo nonsense >>out/$(cd out; ls *.cl) && out/a.out", 2, "does not build");
  EXPECT_RUN("kiln ktest saxpy 1000 --out out --force && kiln ktest saxpy 2000 --out out", 0, "Wrote");
}

TEST_F(Ktest, RunsEveryStepOfAPlanWithScratch) {
  EXPECT_RUN(
      "kiln ktest htrmm 40x9 --side right --diag unit --data sawtooth --out out && " + compile + "./a.out", 0,
      "passed");
}

TEST_F(Ktest, ReadsBackWhatTheLogPrintsForEveryRoutine) {
  Random random(7);
  std::vector<std::string> lines;
  std::string file;
  for (const RoutineInfo& routine : routines()) {
    for (const Type type : types_of(routine.routine)) {
      Arguments arguments = random_arguments(routine.routine, type, random);
      arguments.batch = between(random, 1, 2);
      file += lines.emplace_back(to_string(scattered(arguments, random))) + '\n';
    }
  }
  write("calls", file);
  const Ran ran = run("kiln kernel --from calls | grep -e '^// Call' -e '^kiln'");
  for (const std::string& line : lines)
    ASSERT_TRUE(ran.says("Call: " + line + '\n')) << line << '\n' << ran.output;
}

}  // namespace
}  // namespace kiln::test
