// Every legal strategy gives the right result on awkward shapes, with any amount of scratch.
#include "host.hpp"
#include "plan/level3/menu.hpp"
#include "runtime/workspace.hpp"

namespace kiln::test {
namespace {

using Strategies = EveryType;
INSTANTIATE_TEST_SUITE_P(Level3, Strategies, every_type(), type_name_of);

/// Checks `wanted` calls among those that `draw` makes, skipping the ones whose strategy is refused.
void expect_legal_draws_right(int wanted,
                              const std::function<std::pair<Arguments, Conditions>(int done)>& draw) {
  constexpr int most_draws = 20000;
  int done = 0;
  for (int draws = 0; done < wanted && draws < most_draws; ++draws) {
    const auto [arguments, conditions] = draw(done);
    if (!accepts(arguments, conditions)) continue;
    EXPECT_TRUE(matches_reference(arguments, conditions));
    ++done;
  }
  EXPECT_EQ(done, wanted) << "too few strategies are legal";
}

/// Long enough for bf16x3, and with whole and ragged tiles. Aligned sizes reach the vector and tensor copies.
Arguments awkward(Routine routine, Type type, Random& random, bool aligned) {
  Arguments arguments = random_arguments(routine, type, random);
  for (Index* size : {&arguments.m, &arguments.n, &arguments.k})
    *size = aligned ? 8 * between(random, 33, 40) : between(random, 257, 320);
  if (routine == Routine::gemm && between(random, 0, 2) == 0)
    arguments.m = aligned ? 24 : between(random, 1, 30);
  if (arguments.alpha.is(0)) arguments.alpha = 1;
  return arguments;
}

std::uint16_t one_of(Random& random, std::initializer_list<int> values) {
  return static_cast<std::uint16_t>(values.begin()[between(random, 0, std::ssize(values) - 1)]);
}

Strategy random_product_strategy(Random& random, Pipeline pipeline, bool tensor) {
  Strategy s{.pipeline = pipeline,
             .multiply = tensor ? Multiply::tensor : static_cast<Multiply>(between(random, 0, 3))};
  s.bf16x3 = between(random, 0, 3) == 0;
  s.vector = one_of(random, {1, 1, 2, 4, 8, 16});
  const int unit = pipeline == Pipeline::hopper ? 64 : tensor ? 16 : 1;
  s.item_m = static_cast<std::uint16_t>((tensor ? unit : s.vector) * one_of(random, {1, 2, 3, 4}));
  s.item_n = static_cast<std::uint16_t>(unit * one_of(random, {1, 2, 3, 4}));
  s.tile_m = static_cast<std::uint16_t>(s.item_m * one_of(random, {1, 2, 3, 8}));
  s.tile_n = static_cast<std::uint16_t>(s.item_n * one_of(random, {1, 2, 4, 5}));
  s.tile_k = tensor ? one_of(random, {8, 16, 32, 48, 64}) : one_of(random, {1, 2, 4, 6, 8, 16});
  s.stages = one_of(random, {1, 1, 2, 3, 4});
  s.split_k = one_of(random, {0, 1, 3, 20});
  return s;
}

TEST_P(Strategies, RandomLegalProductsAreRight) {
  std::vector<std::pair<Pipeline, bool>> kinds{{Pipeline::direct, false}, {Pipeline::staged, false}};
  if (device().cpu) kinds.emplace_back(Pipeline::panels, false);
  if (device().image_width > 0) kinds.emplace_back(Pipeline::image, false);
  if (device().has(is_double(GetParam()) ? feature_mma_f64 : feature_mma_16))
    kinds.emplace_back(Pipeline::staged, true);
  if (device().has(feature_hopper) && !is_double(GetParam())) kinds.emplace_back(Pipeline::hopper, true);
  for (const auto& [pipeline, tensor] : kinds) {
    expect_legal_draws_right(rounds(1, tensor ? 4 : 2), [&](int) {
      const Routine routine =
          std::array{Routine::gemm, Routine::gemm, Routine::symm, Routine::syrk, Routine::trmm}.at(
              between(random, 0, 4));
      const bool aligned = between(random, 0, 1) == 0;
      const Arguments arguments = awkward(routine, GetParam(), random, aligned);
      const Conditions conditions{.as_gpu = device().cpu && pipeline != Pipeline::panels,
                                  .strategy = to_string(random_product_strategy(random, pipeline, tensor)),
                                  .spacing = aligned ? Spacing::tight : Spacing::scattered};
      return std::pair(arguments, conditions);
    });
  }
}

TEST_P(Strategies, RandomLegalSolversAreRight) {
  if (is_16_bit(GetParam())) GTEST_SKIP() << "the solvers do not depend on the storage format";
  expect_legal_draws_right(rounds(2, 4), [&](int done) {
    const bool panels = device().cpu && done % 2 == 1;
    const Strategy strategy{.family = Family::trisolve,
                            .pipeline = panels ? Pipeline::panels : Pipeline::staged,
                            .tile_m = one_of(random, {4, 16, 64}),
                            .tile_n = one_of(random, {1, 4, 32}),
                            .tile_k = one_of(random, {2, 8, 32}),
                            .item_m = one_of(random, {1, 2, 8}),
                            .item_n = one_of(random, {1, 2, 4, 16}),
                            .vector = panels ? one_of(random, {1, 2, 8}) : std::uint16_t{1}};
    return std::pair(random_arguments(Routine::trsm, GetParam(), random, 90),
                     Conditions{.strategy = to_string(strategy)});
  });
}

TEST_P(Strategies, RandomLegalSolversOnTensorCoresAreRight) {
  if (is_16_bit(GetParam()) || !device().has(feature_mma_f64)) GTEST_SKIP() << "no such tensor cores";
  expect_legal_draws_right(4, [&](int) {
    const Strategy strategy{.family = Family::trisolve,
                            .pipeline = Pipeline::staged,
                            .multiply = Multiply::tensor,
                            .tile_m = one_of(random, {32, 64, 256}),
                            .tile_n = one_of(random, {16, 32, 64}),
                            .tile_k = one_of(random, {16, 32}),
                            .item_m = one_of(random, {16, 32}),
                            .item_n = one_of(random, {16, 32})};
    return std::pair(random_arguments(Routine::trsm, GetParam(), random, 300),
                     Conditions{.strategy = to_string(strategy)});
  });
}

TEST_P(Strategies, RankUpdatesVisitEachTileOfTheTriangleOnce) {
  const bool tensor = device().has(feature_mma_16) && device().has(feature_mma_f64);
  const Conditions conditions{.as_gpu = device().cpu,
                              .strategy = tensor ? "staged tile=32x32x32 item=16x16 stages=2 multiply=tensor"
                                                 : "staged tile=16x16x8 item=2x2 vector=2 stages=2"};
  const Index tile = parse_strategy(conditions.strategy).tile_m;
  // Odd and even counts of tiles fold differently, and nine or more take two bands.
  for (const Index tiles : {1, 2, 9, 10}) {
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
      const Arguments arguments{.routine = is_complex(GetParam()) ? Routine::her2k : Routine::syr2k,
                                .type = GetParam(),
                                .triangle = triangle,
                                .n = tiles * tile - 2,
                                .k = 22,
                                .alpha = 2,
                                .beta = 0.5};
      Conditions tight = conditions;
      tight.spacing = Spacing::tight;
      EXPECT_TRUE(matches_reference(arguments, tight));
      const Plan plan = plan_for(arguments, tight);
      ASSERT_EQ(plan.steps.size(), 1U);
      EXPECT_EQ(plan.steps[0].groups, tiles * (tiles + 1) / 2);
    }
  }
}

TEST_P(Strategies, AMirroredFactorWithFewUsesIsStreamed) {
  if (is_16_bit(GetParam()) || !device().has(feature_mma_f64)) GTEST_SKIP() << "no such tensor cores";
  const Conditions conditions{.strategy = "staged split=1 multiply=tensor"};
  for (const Side side : {Side::left, Side::right}) {
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
      const Arguments arguments{.routine = is_complex(GetParam()) ? Routine::hemm : Routine::symm,
                                .type = GetParam(),
                                .side = side,
                                .triangle = triangle,
                                .m = side == Side::left ? 333 : 20,
                                .n = side == Side::left ? 20 : 333,
                                .beta = 0.5};
      EXPECT_EQ(plan_for(arguments, conditions).steps.size(), 1U);
      EXPECT_TRUE(matches_reference(arguments, conditions));
    }
  }
}

TEST_P(Strategies, TensorCoresTakeSmallFactorsAtOddAddressesInOneLaunch) {
  if (!is_16_bit(GetParam()) || !device().has(feature_mma_16)) GTEST_SKIP() << "no such tensor cores";
  const Conditions conditions{.strategy = "staged split=1 multiply=tensor", .spacing = Spacing::tight};
  for (const Transposition how : {Transposition::none, Transposition::transpose}) {
    for (const Index n : {21, 136}) {
      const Arguments arguments{.type = GetParam(), .trans_a = how, .m = 75, .n = n, .k = 301, .beta = 0.5};
      EXPECT_EQ(plan_for(arguments, conditions).steps.size(), 1U);
      EXPECT_TRUE(matches_reference(arguments, conditions));
    }
  }
  EXPECT_TRUE(
      matches_reference({.routine = Routine::trmm, .type = GetParam(), .m = 201, .n = 33}, conditions));
}

TEST_P(Strategies, EveryTensorCoreStrategyOnTheMenuIsRight) {
  const auto is_tensor = [](const Strategy& strategy) { return strategy.multiply == Multiply::tensor; };
  if (std::ranges::none_of(matmul_menu(device(), GetParam()), is_tensor))
    GTEST_SKIP() << "no such tensor cores";
  int checked = 0;
  for (const Strategy& strategy : matmul_menu(device(), GetParam())) {
    for (const bool aligned : {true, false}) {
      const Arguments arguments = awkward(Routine::gemm, GetParam(), random, aligned);
      const Conditions conditions{.strategy = to_string(strategy),
                                  .spacing = aligned ? Spacing::tight : Spacing::scattered};
      if (!is_tensor(strategy) || !accepts(arguments, conditions)) continue;
      EXPECT_TRUE(matches_reference(arguments, conditions));
      ++checked;
    }
  }
  EXPECT_GT(checked, 0) << "every strategy was refused";
  // A failed probe would have sent these products down the portable path unnoticed.
  const QueueInfo info = inspect(queue());
  EXPECT_EQ(Workspace::of(info.context, info.device)->failed, 0U);
}

TEST(Ampere, ItsSmallerDoubleInstructionIsRight) {
  if (!device().has(feature_mma_f64)) GTEST_SKIP() << "no FP64 tensor cores";
  Random random(9);
  const auto as_ampere = [](Device& device, Policy&) { device.nvidia_architecture = 80; };
  for (const Type type : {Type::f64, Type::c64}) {
    EXPECT_TRUE(matches_reference(awkward(Routine::gemm, type, random, false),
                                  {.strategy = "staged multiply=tensor", .adjust = as_ampere}));
  }
}

TEST_P(Strategies, ImagesTakeOperandsLargerThanThemselvesInPanels) {
  if (device().image_width == 0) GTEST_SKIP() << "no images";
  if (is_16_bit(GetParam())) GTEST_SKIP() << "16-bit results cannot be cut along K";
  const Conditions small_images{.strategy = "image", .adjust = [](Device& device, Policy&) {
                                  device.image_width = device.image_height = 64;
                                }};
  const Arguments trmm{
      .routine = Routine::trmm, .type = GetParam(), .diagonal = Diagonal::unit, .m = 150, .n = 70};
  EXPECT_TRUE(matches_reference(trmm, small_images));
  EXPECT_TRUE(
      matches_reference({.type = GetParam(), .m = 270, .n = 33, .k = 140, .beta = 0.5}, small_images));
  const Plan plan = plan_for(trmm, small_images);
  ASSERT_EQ(plan.images.size(), 2U);
  for (const ImageSize& image : plan.images) EXPECT_LE(std::max(image.width, image.height), 64);
}

Adjust scratch_of(Index bytes) {
  return [bytes](Device&, Policy& policy) { policy.scratch_limit = bytes; };
}

TEST(Scratch, EveryRoutineWorksWithLittleOrNone) {
  Random random(7);
  for (const Routine routine : {Routine::gemm, Routine::symm, Routine::trmm, Routine::trsm}) {
    const Arguments arguments = awkward(routine, Type::f32, random, false);
    for (const Index bytes : {0, 100000}) {
      const Conditions conditions{.adjust = scratch_of(bytes)};
      EXPECT_TRUE(matches_reference(arguments, conditions));
      EXPECT_LE(plan_for(arguments, conditions).scratch_bytes, bytes);
    }
  }
}

TEST(Scratch, ThePortableTrmmNeedsNone) {
  EXPECT_TRUE(matches_reference({.routine = Routine::trmm, .m = 45, .n = 20},
                                {.as_gpu = true, .adjust = scratch_of(0)}));
}

TEST(Scratch, SixteenBitRank2kUpdatesRoundOnceInPanelsToo) {
  EXPECT_TRUE(
      matches_reference({.routine = Routine::syr2k, .type = Type::bf16, .n = 150, .k = 30, .beta = 0.5},
                        {.adjust = scratch_of(50000)}));
}

TEST(Scratch, PlanesArePackedInPanels) {
  Random random(8);
  const std::string strategy = device().has(feature_hopper) ? "hopper multiply=tensor bf16x3"
                                                            : "staged tile=32x32x8 item=4x4 vector=4 bf16x3";
  for (const Routine routine : {Routine::gemm, Routine::syrk}) {
    const Arguments arguments = awkward(routine, Type::f32, random, false);
    const Conditions conditions{.as_gpu = device().cpu, .strategy = strategy, .adjust = scratch_of(400000)};
    EXPECT_TRUE(matches_reference(arguments, conditions));
    EXPECT_LE(plan_for(arguments, conditions).scratch_bytes, 400000);
  }
}

TEST(Waves, TheLastWavesColumnsSplitK) {
  const auto few_units = [](Device& device, Policy&) { device.compute_units = 4; };
  const Arguments arguments{.m = 128, .n = 1080, .k = 1200, .beta = 0.5};
  const Conditions conditions{
      .as_gpu = device().cpu,
      .strategy = device().has(feature_hopper)
                      ? "hopper tile=128x128x32 item=128x64 stages=4 multiply=tensor bf16x3"
                      : "staged tile=128x64x16 item=8x8 vector=4 stages=2",
      .adjust = few_units};
  const Plan plan = plan_for(arguments, conditions);
  const auto writes_some_columns = [](const Step& step) {
    return step.views.size() > 2 && step.views[2].home == Home::caller && step.views[2].cols % 1080 != 0;
  };
  EXPECT_TRUE(std::any_of(plan.steps.begin(), plan.steps.end(), writes_some_columns));
  EXPECT_TRUE(matches_reference(arguments, conditions));
}

}  // namespace
}  // namespace kiln::test
