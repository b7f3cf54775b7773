// Plans for GPUs that need not be there.
#include "blas/validate.hpp"
#include "host.hpp"
#include "plan/level3/menu.hpp"

namespace kiln::test {
namespace {

constexpr Index gibibyte = Index{1} << 30;

Device hopper() {
  return {.name = "Hopper",
          .compute_units = 132,
          .max_group = 1024,
          .local_bytes = 49152,
          .image_width = 32768,
          .image_height = 32768,
          .nvidia_architecture = 90,
          .large_local_bytes = Index{227} * 1024,
          .features = feature_ptx | feature_mma_f64 | feature_mma_16 | feature_hopper};
}

Plan plan_on(const Device& device, const Arguments& arguments,
             Policy policy = {.scratch_limit = 2 * gibibyte}) {
  policy.record_decisions = true;
  return make_plan(check_shapes(to_call(packed_tightly(arguments))), device, policy);
}

Arguments square(Type type, Index n) { return {.type = type, .m = n, .n = n, .k = n}; }

Features needs(const Plan& plan) {
  Features all = 0;
  for (const Step& step : plan.steps) all |= step.spec.kernel().needs;
  return all & ~Features{feature_ptx};
}

TEST(Plans, LargeProductsUseTensorCores) {
  for (const Type type : {Type::f32, Type::c32, Type::f16, Type::bf16})
    EXPECT_EQ(needs(plan_on(hopper(), square(type, 4096))), feature_hopper);
  for (const Type type : {Type::f64, Type::c64})
    EXPECT_EQ(needs(plan_on(hopper(), square(type, 4096))), feature_mma_f64);
}

TEST(Plans, FallBackAsFeaturesGo) {
  Device device = hopper();
  device.features &= ~Features{feature_hopper};
  EXPECT_EQ(needs(plan_on(device, square(Type::f16, 4096))), feature_mma_16);
  device.features = 0;
  for (const Type type : {Type::f32, Type::f64, Type::f16})
    EXPECT_EQ(needs(plan_on(device, square(type, 4096))), 0U);
}

TEST(Plans, PlainMathKeepsOffTheTensorCores) {
  EXPECT_EQ(needs(plan_on(hopper(), square(Type::f32, 4096), {Math::plain, gibibyte})), 0U);
}

TEST(Plans, TensorCoresIgnoreATuningRowsVector) {
  const Strategy row =
      parse_strategy("hopper tile=128x256x64 item=128x128 vector=4 stages=4 multiply=tensor");
  EXPECT_EQ(
      plan_on(hopper(), square(Type::f16, 512), {Math::automatic, gibibyte, {row}}).decisions.at(0).chosen,
      row);
}

TEST(Plans, MobileGpusGetImages) {
  const Device mobile{
      .prefers_images = true, .compute_units = 4, .image_width = 16384, .image_height = 16384};
  EXPECT_EQ(plan_on(mobile, square(Type::f32, 1024)).decisions.at(0).chosen.pipeline, Pipeline::image);
}

TEST(Plans, SmallProblemsAndBatchesTakeOneLaunch) {
  for (const Type type : {Type::f32, Type::c64, Type::f16}) {
    for (const Index batch : {1, 10000}) {
      Arguments arguments = square(type, 24);
      arguments.batch = batch;
      EXPECT_EQ(plan_on(hopper(), arguments).steps.size(), 1U);
      EXPECT_EQ(plan_for(arguments).steps.size(), 1U);

      for (Placement& operand : arguments.operands) operand = {nullptr, 1, 25, 601};
      EXPECT_EQ(plan_on(hopper(), arguments).steps.size(), 1U);
    }
  }
  EXPECT_EQ(plan_on(hopper(), {.routine = Routine::trsm, .m = 32, .n = 32, .batch = 10000}).steps.size(), 1U);
}

TEST(Plans, ScratchStaysUnderTheLimit) {
  const Arguments trmm{.routine = Routine::trmm, .m = 30000, .n = 30000};
  for (const Arguments& arguments :
       {square(Type::c32, 30000), Arguments{.m = 400, .n = 400, .k = 2100000}, trmm}) {
    const Plan plan = plan_on(hopper(), arguments, {.scratch_limit = gibibyte});
    EXPECT_LE(plan.scratch_bytes, gibibyte);
    if (arguments.m > 400) {
      EXPECT_EQ(needs(plan), feature_hopper);
    }
  }
}

TEST(Plans, IndicesAreWideOnlyWhereTheyMustBe) {
  EXPECT_FALSE(plan_on(hopper(), square(Type::f64, 8192)).steps.at(0).spec.wide_indices);
  EXPECT_TRUE(
      plan_on(hopper(), {.type = Type::f64, .m = 70000, .n = 70000, .k = 8}).steps.at(0).spec.wide_indices);
}

TEST(Plans, EveryKernelOnTheMenusKeepsToTheDevicesLimits) {
  const Device device = hopper();
  for (const Type type : {Type::f32, Type::f64, Type::c32, Type::c64, Type::f16}) {
    for (const Strategy& strategy : matmul_menu(device, type)) {
      const Plan plan = plan_on(device, square(type, 512), {Math::automatic, gibibyte, {strategy}});
      EXPECT_EQ(plan.decisions.at(0).refusal, "");
      for (const Step& step : plan.steps) {
        const Kernel kernel = step.spec.kernel();
        EXPECT_LE(kernel.group_size, device.max_group) << to_string(strategy);
        EXPECT_LE(kernel.local_bytes, kernel.needs == 0 ? device.local_bytes : device.large_local_bytes)
            << to_string(strategy);
      }
    }
  }
}

TEST(Plans, TheHumblestDeviceStillGetsOne) {
  const Device humble{.max_group = 1, .local_bytes = 1024};
  for (const Routine routine : level3_routines) {
    const Plan plan =
        plan_on(humble, {.routine = routine, .type = Type::c64, .m = 100, .n = 100, .k = 100}, {});
    for (const Step& step : plan.steps) EXPECT_EQ(step.spec.kernel().group_size, 1);
  }
}

}  // namespace
}  // namespace kiln::test
