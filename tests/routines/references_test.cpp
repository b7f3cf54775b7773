// Reference BLAS stands in for the device here, which tests the routine table and both references.
#include "blas/call_text.hpp"
#include "check/cblas.hpp"
#include "kiln/buffer.hpp"
#include "runtime/opencl.hpp"
#include "support/harness.hpp"
#include "support/oracle.hpp"

namespace kiln::test {
namespace {

/// Runs the call on the host, lets `spoil` change the arrays, and puts them back in the buffers.
auto on_host(const std::function<void(const Arguments&, std::vector<HostArray>&)>& spoil = {}) {
  return [=](cl_command_queue on, const Arguments& arguments) {
    std::vector<HostArray> arrays = Trial(arguments).arrays();
    cblas_call(reference_blas(), arguments, arrays)();
    if (spoil) spoil(arguments, arrays);
    for (std::size_t operand = 0; operand < arrays.size(); ++operand) {
      const std::vector<std::byte>& bytes = arrays[operand].bytes;
      check(clEnqueueWriteBuffer(on, arguments.operands.at(operand).buffer, CL_TRUE, 0, bytes.size(),
                                 bytes.data(), 0, nullptr, nullptr),
            "writing");
    }
  };
}

TEST(References, BothAcceptWhatBlasComputes) {
  Random random(1);
  int compared = 0;
  for (const RoutineInfo& routine : routines()) {
    for (const Type type : types_of(routine.routine)) {
      for (std::uint64_t seed = 0; seed < 40; ++seed) {
        Arguments arguments = random_arguments(routine.routine, type, random, 12);
        if (arguments.trans_a == Transposition::conjugate || arguments.trans_b == Transposition::conjugate)
          continue;
        arguments.batch = between(random, 1, 2);
        const Trial trial(scattered(arguments, random), {.seed = seed});
        std::vector<HostArray> arrays = trial.arrays();
        const std::function<void()> call = cblas_call(reference_blas(), trial.arguments(), arrays);
        if (!call) break;
        call();
        ++compared;
        EXPECT_EQ(naively_wrong_outputs(trial, arrays), "") << to_string(trial.arguments());
        EXPECT_EQ(wrong_outputs(trial, arrays), "") << to_string(trial.arguments());
      }
    }
  }
  EXPECT_GT(compared, 2000);
}

const Arguments syrk{.routine = Routine::syrk, .n = 9, .k = 30, .beta = 2};

TEST(Harness, AcceptsARightResult) { EXPECT_TRUE(matches_reference(syrk, {.run = on_host()})); }

TEST(Harness, CatchesAnErrorOfOneInTenThousand) {
  for (const Arguments& arguments : {syrk, Arguments{.routine = Routine::trsm, .m = 9, .n = 3}}) {
    const auto nudge = [](const Arguments& placed, std::vector<HostArray>& arrays) {
      const Index first = placed.operands[1].offset;
      arrays[1].set(first, arrays[1].get(first) * 1.0001);
    };
    EXPECT_FALSE(matches_reference(arguments, {.run = on_host(nudge)}));
  }
}

TEST(Harness, CatchesAWriteToTheOtherTriangleOrAnInput) {
  for (const std::size_t operand : {0U, 1U}) {
    const auto stray = [=](const Arguments& placed, std::vector<HostArray>& arrays) {
      arrays[operand].set(placed.operands.at(operand).offset + placed.operands.at(operand).step, 0);
    };
    const ::testing::AssertionResult result = matches_reference(syrk, {.run = on_host(stray)});
    EXPECT_NE(std::string(result.message()).find("is no output"), std::string::npos) << result.message();
  }
}

}  // namespace
}  // namespace kiln::test
