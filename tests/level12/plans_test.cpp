// The paths that ordinary sizes do not take: other strategies, split work, odd shapes and scarce resources.
#include <cstdlib>

#include "support/harness.hpp"

namespace kiln::test {
namespace {

constexpr auto transpose = Transposition::transpose;
constexpr auto upper = Triangle::upper;

Conditions with_scratch(Index bytes, bool as_gpu) {
  return {.as_gpu = as_gpu,
          .adjust = [=](Device&, Policy& policy) { policy.scratch_limit = bytes; },
          .spacing = Spacing::tight};
}

/// KILN_TEST_ROUNDS=N tries N of each problem's legal strategies instead of one.
class Strategies : public ::testing::TestWithParam<Arguments> {};

TEST_P(Strategies, AnyLegalOneIsRight) {
  const char* rounds = std::getenv("KILN_TEST_ROUNDS");
  Random random(static_cast<std::uint64_t>(GetParam().routine));
  for (int round = 0; round < (rounds == nullptr ? 1 : std::stoi(rounds)); ++round) {
    // A GPU takes turns between its own path and the portable one, and a CPU starts with the portable one.
    Conditions conditions{.as_gpu = (round % 2 == 0) == device().cpu, .spacing = Spacing::tight};
    const std::vector<Strategy> legal = plan_for(GetParam(), conditions).decisions.at(0).candidates;
    ASSERT_FALSE(legal.empty());
    conditions.strategy = to_string(legal[random() % legal.size()]);
    EXPECT_TRUE(matches_reference(GetParam(), conditions));
  }
}

INSTANTIATE_TEST_SUITE_P(
    Level12, Strategies,
    ::testing::Values(
        Arguments{.routine = Routine::axpby, .n = 70001, .alpha = 2, .beta = -1},
        Arguments{.routine = Routine::amin, .type = Type::c32, .n = 150001},
        Arguments{.routine = Routine::gemv, .m = 532, .n = 311, .beta = 2},
        Arguments{.routine = Routine::gbmv, .trans_a = transpose, .m = 532, .n = 311, .kl = 70, .ku = 131},
        Arguments{.routine = Routine::hemv, .type = Type::c32, .n = 602, .beta = -1},
        Arguments{.routine = Routine::trmv, .triangle = upper, .trans_a = transpose, .n = 404},
        Arguments{.routine = Routine::trsv, .triangle = upper, .n = 601},
        Arguments{.routine = Routine::syr2, .n = 324},
        Arguments{.routine = Routine::omatcopy, .trans_a = transpose, .m = 131, .n = 203}),
    [](const auto& test) { return std::string(kiln::info(test.param.routine).name); });

class Plans : public ::testing::TestWithParam<bool> {
 protected:
  static ::testing::AssertionResult is_right(const Arguments& arguments) {
    return matches_reference(arguments, {.as_gpu = GetParam(), .spacing = Spacing::tight});
  }
};

TEST_P(Plans, FewOutputsSplitTheirTerms) {
  const Arguments wide{.routine = Routine::gemv, .m = 5, .n = 120001, .alpha = 2, .beta = 3};
  const Arguments tall{.routine = Routine::gemv, .trans_a = transpose, .m = 200001, .n = 3, .beta = 1};
  const Conditions many_units{.as_gpu = GetParam(),
                              .adjust = [](Device& posed, Policy&) { posed.compute_units = 16; },
                              .spacing = Spacing::tight};
  for (const Arguments& arguments : {wide, tall}) {
    EXPECT_EQ(plan_for(arguments, many_units).steps.size(), 2U);
    EXPECT_TRUE(matches_reference(arguments, many_units));
  }
}

TEST_P(Plans, SymmetricProductsCrossBlocks) {
  EXPECT_TRUE(is_right({.routine = Routine::spmv, .triangle = upper, .n = 2101, .beta = 1}));
  EXPECT_TRUE(is_right({.routine = Routine::sbmv, .n = 4301, .k = 150, .beta = 1}));
}

TEST_P(Plans, WideBandsAreSolvedByBlocks) {
  for (const Triangle triangle : {Triangle::lower, upper}) {
    EXPECT_TRUE(is_right({.routine = Routine::tbsv, .triangle = triangle, .n = 1100, .k = 300}));
    EXPECT_TRUE(is_right({.routine = Routine::tpsv, .triangle = triangle, .trans_a = transpose, .n = 601}));
  }
  if (GetParam() || !device().cpu) return;
  // By default a CPU takes blocks only for a large triangle.
  const Conditions by_blocks{.strategy = "matvec:panels tile=256x1x1 item=4x1 vector=4"};
  for (const Triangle triangle : {Triangle::lower, upper}) {
    const Arguments large{.routine = Routine::tpsv, .triangle = triangle, .trans_a = transpose, .n = 2100};
    EXPECT_GT(plan_for(large).steps.size(), 3U);
    EXPECT_TRUE(is_right(large));
    EXPECT_TRUE(
        matches_reference({.routine = Routine::tbsv, .triangle = triangle, .n = 1100, .k = 300}, by_blocks));
  }
}

TEST_P(Plans, LongSolvesFollowOneAnother) {
  // On NVIDIA cards each call finds the counters that the one before left.
  for (const Index k : {0, 1, 70, 0}) {
    EXPECT_TRUE(is_right({.routine = Routine::tbsv, .n = 20001, .k = k, .batch = 2}));
  }
}

TEST_P(Plans, LongStridesTakeWideIndices) {
  constexpr Placement far{.step = 1100000};
  EXPECT_TRUE(is_right({.routine = Routine::amax, .n = 3, .operands = {far}}));
  EXPECT_TRUE(is_right({.routine = Routine::gemv, .m = 130, .n = 2, .operands = {far}}));
  EXPECT_TRUE(is_right({.routine = Routine::tbsv, .n = 3, .k = 1, .operands = {{{}, far}}}));
}

TEST_P(Plans, StridedVectorsBesideLargeMatrices) {
  // On a CPU these go through a contiguous copy, unless there is no scratch for one.
  Random random(11);
  for (const Routine routine : {Routine::gemv, Routine::hemv, Routine::trmv, Routine::trsv, Routine::tbsv,
                                Routine::gerc, Routine::her2, Routine::hpr}) {
    for (int draw = 0; draw < 4; ++draw) {
      Arguments arguments = random_arguments(routine, Type::c32, random);
      arguments.m = 301;
      arguments.n = 283;
      arguments.k = 150;
      arguments = scattered(arguments, random);
      EXPECT_TRUE(is_right(arguments));
      EXPECT_TRUE(matches_reference(arguments, with_scratch(0, GetParam())));
    }
  }
}

TEST_P(Plans, NothingNeedsScratch) {
  const Conditions none = with_scratch(0, GetParam());
  EXPECT_TRUE(matches_reference({.routine = Routine::dot, .n = 300001}, none));
  EXPECT_TRUE(matches_reference({.routine = Routine::symv, .n = 601}, none));
  EXPECT_TRUE(matches_reference({.routine = Routine::trmv, .n = 201}, none));
  EXPECT_TRUE(matches_reference({.routine = Routine::trmv, .triangle = upper, .n = 201}, none));
}

INSTANTIATE_TEST_SUITE_P(Level12, Plans, ::testing::Bool(),
                         [](const auto& test) { return test.param ? "PortableGpu" : "Device"; });

TEST(Level12, ListedBatchesHaveTheirOwnOffsetsAndScalars) {
  const std::vector<Index> x_offsets{70, 3, 3};
  const std::vector<Index> y_offsets{0, 101, 50};
  const std::vector<std::complex<double>> alphas{2, 0, -0.5};
  EXPECT_TRUE(matches_reference(
      {.routine = Routine::axpy, .n = 50, .batch = 3, .lists = {{x_offsets, y_offsets}, alphas, {}}}));
}

TEST(Level12, ComplexRunsAgreeAtEveryVectorWidth) {
  for (const int vector_bytes : {16, 32, 64}) {
    const Conditions conditions{.adjust = [=](Device& posed, Policy&) { posed.vector_bytes = vector_bytes; },
                                .spacing = Spacing::given};
    // Gathered runs must hold their elements in the same lanes as loaded ones.
    for (const Routine routine : {Routine::gerc, Routine::hemv}) {
      const Arguments arguments{
          .routine = routine, .type = Type::c32, .m = 77, .n = 45, .operands = {{{}, {.step = 3}, {}}}};
      EXPECT_TRUE(matches_reference(packed_tightly(arguments), conditions)) << vector_bytes;
    }
  }
}

TEST(Level12, SmallCallsTakeOneLaunchAndNoScratch) {
  for (const Routine routine : {Routine::axpy, Routine::dot, Routine::nrm2, Routine::amax}) {
    const Plan plan = plan_for({.routine = routine, .n = 1024}, {.as_gpu = true});
    EXPECT_EQ(plan.steps.size(), 1U);
    EXPECT_EQ(plan.scratch_bytes + plan.counters, 0);
  }
}

TEST(Level12, ACpuTakesSmallStructuredProductsInOneLaunch) {
  if (!device().cpu) GTEST_SKIP() << "not a CPU";
  Random random(6);
  for (const Routine routine : {Routine::trmv, Routine::tpmv, Routine::tbmv, Routine::hemv, Routine::hpmv}) {
    for (int draw = 0; draw < 4; ++draw) {
      const Arguments arguments = random_arguments(routine, Type::c32, random, 90);
      const Conditions conditions{.spacing = draw % 2 == 0 ? Spacing::tight : Spacing::scattered};
      EXPECT_LE(plan_for(arguments, conditions).steps.size(), 1U);
      EXPECT_TRUE(matches_reference(arguments, conditions));
    }
  }
}

TEST(Level12, PlansFitDevicesWithSmallLimits) {
  Random random(3);
  for (const RoutineInfo& routine : routines()) {
    if (routine.level() == 3 && routine.routine != Routine::omatcopy) continue;
    for (const Type type : types_of(routine.routine)) {
      const int max_group = 1 << between(random, 0, 8);
      const Index local_bytes = Index{1024} << between(random, 0, 4);
      const auto limit = [&](Device& posed, Policy&) {
        posed.max_group = max_group;
        posed.local_bytes = local_bytes;
      };
      const Plan plan =
          plan_for(random_arguments(routine.routine, type, random, 600), {.as_gpu = true, .adjust = limit});
      for (const Step& step : plan.steps) {
        const Kernel kernel = step.spec.kernel();
        EXPECT_LE(kernel.group_size, max_group) << kernel.name;
        EXPECT_LE(kernel.local_bytes, local_bytes) << kernel.name;
      }
    }
  }
}

}  // namespace
}  // namespace kiln::test
