#include "offload/program/judge.hpp"

#include <gtest/gtest.h>

#include <limits>

#include "check/trial.hpp"

namespace kiln::offload {
namespace {

Work product(Index m, Index n, Index k) { return Work(packed_tightly({.m = m, .n = n, .k = k})); }
double fast_host(Type) { return 1e12; }
double slow_host(Type) { return 3e9; }

const Device gpu{.name = "", .vendor = "", .driver = "", .compute_units = 132};
const Device cpu{.name = "", .vendor = "", .driver = "", .cpu = true, .compute_units = 8, .vector_bytes = 64};

TEST(Judge, SendsOnlyCallsThatPayForTheirTransfer) {
  Judge judge(fast_host);
  EXPECT_TRUE(judge.pays(product(4096, 4096, 4096), gpu));
  EXPECT_FALSE(judge.pays(product(256, 256, 256), gpu));
  EXPECT_FALSE(judge.pays(product(16384, 16384, 8), gpu));
}

TEST(Judge, UsesACpuDeviceOnlyInPlaceOfASlowBlas) {
  EXPECT_FALSE(Judge(fast_host).pays(product(4096, 4096, 4096), cpu));
  EXPECT_TRUE(Judge(slow_host).pays(product(4096, 4096, 4096), cpu));
}

TEST(Judge, StartsNoDriverForAMomentsWork) {
  Judge judge(fast_host);
  const Work work = product(2048, 2048, 2048);
  EXPECT_FALSE(judge.justifies_starting(work));
  for (int call = 0; call < 20; ++call) judge.record_host(work, 0.017);
  EXPECT_TRUE(judge.justifies_starting(work));
}

TEST(Judge, ForgivesASlowFirstCallButNotASlowDevice) {
  const Work work = product(4096, 4096, 4096);
  for (const double later : {0.01, 1.0, std::numeric_limits<double>::infinity()}) {
    Judge judge(fast_host);
    judge.record_device(work, 2);
    EXPECT_TRUE(judge.pays(work, gpu));
    judge.record_device(work, later);
    judge.record_device(work, later);
    EXPECT_EQ(judge.pays(work, gpu), later == 0.01);
  }
}

}  // namespace
}  // namespace kiln::offload
