// A plan that is used again must follow the new call's buffers, offsets and scalars.
#include "runtime/plan_cache.hpp"

#include "check/pose.hpp"
#include "plan/stand_in.hpp"
#include "reliability/clients.hpp"
#include "support/harness.hpp"

namespace kiln::test {
namespace {

TEST(PlanCache, ARepeatedCallFollowsItsNewPlacesAndScalars) {
  for (Arguments arguments : workloads) {
    for (const Index offset : {0, 192, 64}) {
      arguments = packed_tightly(arguments);
      for (Index index = 0; index < 3; ++index) arguments.operands.at(index).offset = offset * (index + 1);
      if (offset == 64) arguments.alpha = 3;
      EXPECT_TRUE(matches_reference(
          arguments, {.spacing = Spacing::given, .run = [](cl_command_queue on, const Arguments& placed) {
                        submit(on, to_call(placed));
                      }}));
    }
  }
}

TEST(PlanCache, TellsApartAllThatAPlanDependsOn) {
  const Call first = to_call(with_placeholder_buffers(packed_tightly({.m = 8, .n = 8, .k = 8})));
  PlanCache cache;
  cache.keep(StandIn(first).call(), Math::automatic, std::make_shared<PlanWithKernels>());
  const auto serves = [&](auto change, Math math = Math::automatic) {
    Call call = first;
    change(call);
    return cache.find(StandIn(call).call(), math) != nullptr;
  };
  EXPECT_TRUE(serves([](Call& call) { call.operands[1].offset += 640; }));
  EXPECT_TRUE(serves([](Call& call) { std::swap(call.operands[0].buffer, call.operands[2].buffer); }));
  EXPECT_FALSE(serves([](Call&) {}, Math::plain));
  EXPECT_FALSE(serves([](Call& call) { call.operands[1].offset += 1; }));
  EXPECT_FALSE(serves([](Call& call) { call.operands[1].buffer = call.operands[0].buffer; }));
  EXPECT_FALSE(serves([](Call& call) { call.operands[0].buffer_alignment = 4; }));
  EXPECT_FALSE(serves([](Call& call) { call.operands[2].upper = 0; }));
  EXPECT_FALSE(serves([](Call& call) { call.beta = -0.0; }));
  EXPECT_FALSE(serves([](Call& call) { call.epilogue.activation = Activation::relu; }));
  EXPECT_FALSE(serves([](Call& call) { call.epilogue = {{}, Activation::custom, "x"}; }));
  const std::array<Index, 1> listed{8};
  EXPECT_FALSE(serves([&](Call& call) { call.lists.offsets[0] = listed; }));
}

}  // namespace
}  // namespace kiln::test
