// What each system's threads and processor mean for calls on the device.
#include <future>

#include "support/harness.hpp"

namespace kiln::test {
namespace {

TEST(Threads, BuildAndRunTheSameKernelsAtOnce) {
  release_resources();
  std::vector<std::future<void>> threads;
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    threads.push_back(std::async(std::launch::async, [seed] {
      for (int round = 0; round < 10; ++round) {
        EXPECT_TRUE(matches_reference({.routine = Routine::axpy, .n = 500, .alpha = 2}, {.seed = seed}));
        EXPECT_TRUE(matches_reference({.routine = Routine::dot, .n = 500}, {.seed = seed}));
      }
    }));
  }
  for (std::future<void>& thread : threads) thread.get();
}

TEST(VectorRegisters, AnArmCpuHas32) {
#ifdef __aarch64__
  if (!device().cpu) GTEST_SKIP() << "the device is no CPU";
  EXPECT_EQ(device().vector_registers, 32);
#else
  GTEST_SKIP() << "this is not Arm";
#endif
}

TEST(VectorRegisters, TwiceAsManyHoldATileTwiceAsLarge) {
  if (!device().cpu) GTEST_SKIP() << "the device is no CPU";
  const auto with = [](int registers) {
    return Conditions{.adjust = [=](Device& posed, Policy&) {
      posed.vector_bytes = 16;
      posed.vector_registers = registers;
    }};
  };
  const Arguments gemm{.routine = Routine::gemm, .m = 190, .n = 200, .k = 210, .beta = 2};
  const auto vectors_of_sums = [&](int registers) {
    const Strategy chosen = plan_for(gemm, with(registers)).decisions.at(0).chosen;
    return chosen.item_m * chosen.item_n / 4;
  };
  EXPECT_EQ(vectors_of_sums(16), 12);
  EXPECT_EQ(vectors_of_sums(32), 24);
  EXPECT_TRUE(matches_reference(gemm, with(32)));
  EXPECT_TRUE(matches_reference({.routine = Routine::trsm, .m = 150, .n = 40}, with(32)));
}

}  // namespace
}  // namespace kiln::test
