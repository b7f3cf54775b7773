// Every level-3 routine against reference BLAS, with the strategies that the planner picks.
#include "host.hpp"

namespace kiln::test {
namespace {

using Routines = EveryType;
INSTANTIATE_TEST_SUITE_P(Level3, Routines, every_type(), type_name_of);

TEST_P(Routines, MatchTheReferenceOnRandomCalls) {
  for (const Routine routine : level3_routines) {
    if (!info(routine).takes(GetParam())) continue;
    for (int round = 0; round < rounds(is_16_bit(GetParam()) ? 1 : 2, 5); ++round) {
      EXPECT_TRUE(matches_reference(random_arguments(routine, GetParam(), random, round % 2 == 0 ? 190 : 50),
                                    {.spacing = round % 3 == 2 ? Spacing::tight : Spacing::scattered}));
    }
  }
}

TEST_P(Routines, MatchTheReferenceOnThePortableGpuPath) {
  for (const Routine routine : {Routine::gemm, Routine::hemm, Routine::syrk, Routine::trmm, Routine::trsm}) {
    if (!info(routine).takes(GetParam()) || (is_16_bit(GetParam()) && routine != Routine::gemm)) continue;
    EXPECT_TRUE(matches_reference(random_arguments(routine, GetParam(), random, 150), {.as_gpu = true}));
  }
}

TEST_P(Routines, TakeStridedBatches) {
  for (const Routine routine : {Routine::gemm, Routine::trsm}) {
    if (!info(routine).takes(GetParam())) continue;
    Arguments arguments = random_arguments(routine, GetParam(), random, 12);
    arguments.batch = 37;
    EXPECT_TRUE(matches_reference(arguments, {.as_gpu = is_complex(GetParam())}));
  }
}

TEST(Triangular, EverySideTriangleAndTranspositionSpansSeveralBlocks) {
  for (const Routine routine : {Routine::trmm, Routine::trsm}) {
    for (int flags = 0; flags < 16; ++flags) {
      EXPECT_TRUE(matches_reference({.routine = routine,
                                     .side = static_cast<Side>(flags & 1),
                                     .triangle = static_cast<Triangle>(flags >> 1 & 1),
                                     .trans_a = static_cast<Transposition>(flags >> 2 & 1),
                                     .diagonal = static_cast<Diagonal>(flags >> 3),
                                     .m = 300,
                                     .n = 276,
                                     .alpha = 0.5},
                                    {.spacing = Spacing::tight}));
    }
  }
}

TEST(Triangular, ACpuMultipliesSmallTrianglesInPlace) {
  if (!device().cpu) GTEST_SKIP() << "not a CPU";
  Random random(4);
  for (int round = 0; round < 12; ++round) {
    Arguments arguments =
        random_arguments(Routine::trmm, round % 2 == 0 ? Type::f32 : Type::c32, random, 128);
    arguments.alpha = 2;
    const Plan plan =
        plan_for(arguments, {.adjust = [](Device& posed, Policy&) { posed.local_bytes = 65536; }});
    EXPECT_LE(plan.steps.size(), 1U);
    EXPECT_EQ(plan.scratch_bytes, 0);
    EXPECT_TRUE(matches_reference(arguments));
  }
  for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
    EXPECT_TRUE(
        matches_reference({.routine = Routine::trmm, .triangle = triangle, .m = 101, .n = 9, .alpha = 2},
                          {.strategy = "trisolve:panels tile=16x4x1 item=4x4 vector=4"}));
  }
}

TEST(Triangular, FewRightHandSidesAreSolvedAsVectors) {
  for (const Index sides : {1, 5}) {
    EXPECT_TRUE(matches_reference({.routine = Routine::trsm, .m = 300, .n = sides, .alpha = 2}));
    EXPECT_TRUE(matches_reference({.routine = Routine::trsm,
                                   .type = Type::c32,
                                   .side = Side::right,
                                   .trans_a = Transposition::conjugate_transpose,
                                   .m = sides,
                                   .n = 300}));
  }
}

TEST(Gemm, PacksMisalignedFactorsThatAreUsedOften) {
  const Arguments arguments{.trans_a = Transposition::transpose, .m = 131, .n = 1501, .k = 67};
  const Conditions conditions{.as_gpu = device().cpu, .strategy = "staged", .spacing = Spacing::tight};
  EXPECT_GT(plan_for(arguments, conditions).scratch_bytes, 0);
  EXPECT_TRUE(matches_reference(arguments, conditions));
}

TEST(Gemm, WritesFloatsFromSixteenBitFactors) {
  for (const Type type : {Type::f16, Type::bf16}) {
    EXPECT_TRUE(
        matches_reference({.type = type, .m = 72, .n = 40, .k = 520, .beta = 0.5, .result_type = Type::f32}));
  }
}

TEST(Gemm, SixteenBitResultsAreRoundedOnceHoweverLongKIs) {
  EXPECT_TRUE(matches_reference({.type = Type::f16, .m = 9, .n = 7, .k = 5000, .alpha = 0.25, .beta = 1}));
}

TEST(Gemm, TakesScalarsFromDeviceMemory) {
  for (const double alpha : {1.5, 0.0}) {
    EXPECT_TRUE(matches_reference({.m = 33, .n = 20, .k = 300, .alpha = alpha, .beta = 2},
                                  {.scalars_on_device = true}));
  }
}

TEST(Gemm, NeverReadsTheOutputWhenBetaIsZero) {
  using Complex = std::complex<float>;
  const Buffer ones(queue(), std::vector<Complex>(16, 1));
  const Buffer c(queue(), std::vector<Complex>(16, {NAN, NAN}));
  gemm(queue(), 1, ones.matrix(4, 4), ones.matrix(4, 4), 0, c.matrix(4, 4));
  EXPECT_EQ(c.read(queue()), std::vector<Complex>(16, 4));
}

TEST(Gemm, NeverReadsTheFactorsWhenAlphaIsZero) {
  const Buffer a(queue(), std::vector<float>(4, NAN));
  const Buffer b(queue(), std::vector<float>(4, INFINITY));
  const Buffer c(queue(), std::vector<float>(4, 3));
  gemm(queue(), 0, a.matrix(2, 2), b.matrix(2, 2), 2, c.matrix(2, 2));
  EXPECT_EQ(c.read(queue()), std::vector<float>(4, 6));
}

TEST(Gemm, ScalesTheOutputWhenKIsZeroAndGivesAnEventWhenThereIsNothingToDo) {
  const Buffer c(queue(), std::vector<float>(4, 3));
  gemm(queue(), 1, Matrix<float>(nullptr, 2, 0), Matrix<float>(nullptr, 0, 2), 2, c.matrix(2, 2));
  EXPECT_EQ(c.read(queue()), std::vector<float>(4, 6));
  EXPECT_NO_THROW(gemm(queue(), 1, c.matrix(0, 2), c.matrix(2, 2), 2, c.matrix(0, 2)).wait());
}

TEST(Gemm, ABetaOfOneLeavesAnInfiniteComplexOutputWithoutNaN) {
  using Complex = std::complex<float>;
  const Buffer one(queue(), std::vector<Complex>(1, 1));
  const Buffer c(queue(), std::vector<Complex>(1, {INFINITY, 2}));
  gemm(queue(), 1, one.matrix(1, 1), one.matrix(1, 1), 1, c.matrix(1, 1));
  EXPECT_EQ(c.read(queue())[0], Complex(INFINITY, 2));
}

TEST(Gemm, SplittingKRepeatsBitForBit) {
  Random random(3);
  const auto noise = [&](Index, Index) { return uniform(random, -1, 1); };
  const Host<float> a(24, 60000, noise);
  const Host<float> b(60000, 20, noise);
  ASSERT_GT(plan_for({.m = 24, .n = 20, .k = 60000}).steps.size(), 1U);
  const std::vector<float> first = product(a, b);
  for (int run = 0; run < 3; ++run) EXPECT_EQ(product(a, b), first);
  EXPECT_TRUE(matches_reference({.m = 24, .n = 20, .k = 60000, .beta = 1}));
}

TEST(Batches, ListsGiveEachItemItsOwnOffsetsAndScalars) {
  const Buffer<float> a(queue(), {1, 2, 3, 4, NAN, NAN});
  const Buffer<float> b(queue(), {1, 10, 100});
  const Buffer<float> c(queue(), {NAN, 5, -1, 7});
  const std::vector<GemmItem<float>> items{{0, 0, 3, 1, 2}, {2, 1, 0, 2, 0}, {4, 0, 1, 0, 3}};
  gemm_batched(queue(), a.matrix(1, 2), b.matrix(2, 1), c.matrix(1, 1), items);
  EXPECT_EQ(c.read(queue()), (std::vector<float>{860, 15, -1, 35}));
}

TEST(Batches, OneFactorCanServeEveryItem) {
  const Buffer<float> a(queue(), {1, 2});
  const Buffer<float> b(queue(), {1, 10, 100, 1000});
  const Buffer<float> c(queue(), 2);
  gemm(queue(), 1, a.matrix(1, 2), batched(b.matrix(2, 1), 2, 2), 0, batched(c.matrix(1, 1), 2, 1));
  EXPECT_EQ(c.read(queue()), (std::vector<float>{21, 2100}));
}

}  // namespace
}  // namespace kiln::test
