// A driver's refusal costs one call its time, and Kiln gives up only what caused it.
#include "check/pose.hpp"
#include "reliability/clients.hpp"
#include "reliability/shim.hpp"
#include "runtime/retreat.hpp"

namespace kiln::test {
namespace {

class Refusals : public ::testing::Test {
 protected:
  Refusals() { cool(Client::cpp); }
  ~Refusals() override { cool(Client::cpp); }

  /// As on a GPU, whose kernels have groups to give up.
  static void run_axpy() {
    const Job job({.routine = Routine::axpy, .n = 5000, .alpha = 2});
    submit_adjusted(queue(), to_call(job.arguments()), {},
                    [](Device& device, Policy&) { pose_as_gpu(device); });
    EXPECT_TRUE(job.is_right(queue()));
  }

  Shim shim;
};

TEST_F(Refusals, AKernelThatDidNotBuildIsNotBuiltAgain) {
  int builds = 0;
  int kernels = 0;
  shim.verdict = [&](std::string_view function) {
    builds += function == "clBuildProgram" ? 1 : 0;
    return function == "clCreateKernel" && kernels++ == 0 ? CL_INVALID_PROGRAM_EXECUTABLE : CL_SUCCESS;
  };
  run_axpy();
  EXPECT_GE(std::exchange(builds, 0), 2);
  run_axpy();
  EXPECT_EQ(builds, 0);
}

TEST_F(Refusals, AKernelThatDidNotLaunchIsNotTriedAgain) {
  shim.largest_group = 32;
  run_axpy();
  EXPECT_GT(std::exchange(shim.oversized_launches, 0), 0);
  run_axpy();
  EXPECT_EQ(shim.oversized_launches, 0);
}

TEST_F(Refusals, ACallThatNothingServesStopsCompiling) {
  int builds = 0;
  shim.verdict = [&](std::string_view function) {
    builds += function == "clBuildProgram" ? 1 : 0;
    return function == "clBuildProgram" ? CL_BUILD_PROGRAM_FAILURE : CL_SUCCESS;
  };
  const Job job(small_axpy);
  for (int round = 0; round < 3; ++round) {
    builds = 0;
    EXPECT_NE(call(Client::cpp, job.arguments(), queue()), 0);
  }
  EXPECT_EQ(builds, 0);
}

TEST(Retreats, GiveUpWhatTheRefusedKernelNeeds) {
  Device full;
  full.image_width = full.image_height = 4096;
  full.max_group = 256;
  full.features = feature_ptx | feature_mma_16 | feature_mma_f64;
  Plan plan;
  plan.images = {{64, 64}};
  const auto after = [&](cl_int status, Features needs, bool uses_images) {
    CompiledKernel kernel;
    kernel.generated.group_size = 256;
    kernel.generated.needs = needs;
    kernel.generated.uses_images = uses_images;
    Retreat retreat(full, {});
    EXPECT_TRUE(retreat.from(Error(Fault::value, "refused", {}, status), plan, &kernel));
    const Device& left = retreat.device();
    return std::tuple(left.image_width > 0, left.max_group, left.features);
  };
  EXPECT_EQ(after(CL_INVALID_WORK_GROUP_SIZE, 0, true), std::tuple(true, 128, full.features));
  EXPECT_EQ(after(CL_BUILD_PROGRAM_FAILURE, 0, false), std::tuple(true, 128, full.features));
  EXPECT_EQ(after(CL_BUILD_PROGRAM_FAILURE, 0, true), std::tuple(false, 256, full.features));
  EXPECT_EQ(after(CL_BUILD_PROGRAM_FAILURE, feature_ptx | feature_mma_f64, false),
            std::tuple(true, 256, Features{feature_ptx | feature_mma_16}));
}

}  // namespace
}  // namespace kiln::test
