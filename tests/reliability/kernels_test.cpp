// Tiny problems for every kernel family and portable strategy. `make oclgrind` runs them under Oclgrind,
// which reports races, accesses out of bounds and reads of uninitialised memory.
#include "reliability/clients.hpp"
#include "runtime/settings.hpp"
#include "runtime/workspace.hpp"

namespace kiln::test {
namespace {

/// Leaves the pool the queue's own block and one more, full of NaN, so that a read of what no step wrote
/// spoils the result.
void poison_scratch() {
  const QueueInfo info = inspect(queue());
  ScratchPool& pool = Workspace::of(info.context, info.device)->scratch();
  pool.shrink();
  constexpr Index most_used = 1 << 18;
  for (const Claim claim : {Claim::ordinary, Claim::unlimited}) {
    Plan plan;
    plan.scratch_bytes = claim == Claim::ordinary ? 1 : most_used;
    ScratchPool::Lease lease(pool);
    lease.take(plan, {info}, claim);
    cl_mem block = lease.memory(Home::scratch, 0);
    const std::vector<std::byte> bytes(
        std::min<std::size_t>(most_used, query<std::size_t>(clGetMemObjectInfo, block, CL_MEM_SIZE)), poison);
    check(clEnqueueWriteBuffer(queue(), block, CL_TRUE, 0, bytes.size(), bytes.data(), 0, nullptr, nullptr),
          "poisoning");
    lease.give_back({}, {info});
  }
}

bool checks_initialisation() { return variable("OCLGRIND_UNINITIALIZED").starts_with("1"); }

struct Pose {
  const char* name;
  bool cpu;
  int max_group;
  Index local_bytes;
};

class Kernels : public ::testing::TestWithParam<Pose> {
 protected:
  void SetUp() override {
    if (!is_long_run()) GTEST_SKIP() << "it builds hundreds of kernels, so it needs KILN_TEST_LONG";
  }

  static Conditions conditions(const std::string& strategy) {
    return {.as_gpu = true, .strategy = strategy, .adjust = [](Device& posed, Policy&) {
              posed.cpu = GetParam().cpu;
              posed.compute_units = 4;
              posed.max_group = std::min(posed.max_group, GetParam().max_group);
              posed.local_bytes = std::min(posed.local_bytes, GetParam().local_bytes);
            }};
  }

  /// Unlike the harness's, a job's buffers end where their operands do, so Oclgrind sees any overrun.
  void check_call(const Arguments& arguments, const std::string& strategy = {}) {
    // Oclgrind would give a later buffer this one's address, and with it the record of what is initialised.
    static auto& kept = *new std::list<Job>;
    const Job& job = kept.emplace_back(random_() % 2 == 0 ? arguments : scattered(arguments, random_));
    // Oclgrind has its own eye for that, which this would blind.
    if (!checks_initialisation()) poison_scratch();
    const Conditions posed = conditions(strategy);
    submit_adjusted(queue(), to_call(job.arguments()), {}, [&](Device& described, Policy& policy) {
      described.features = 0;
      described.vector_bytes = 16;
      policy.forced = parse_strategies(strategy);
      posed.adjust(described, policy);
    });
    EXPECT_TRUE(job.is_right(queue())) << strategy;
  }

  Arguments tiny(Routine routine, Index largest) {
    const std::vector<Type> types = types_of(routine);
    Arguments arguments = random_arguments(routine, types[random_() % types.size()], random_, largest);
    for (Index* size : {&arguments.m, &arguments.n}) *size = between(random_, largest / 2, largest);
    if (arguments.alpha.is(0)) arguments.alpha = 1;
    if (info(routine).level() == 3) arguments.k = between(random_, largest / 2, largest);
    arguments.batch = random_() % 4 == 0 ? 2 : 1;
    return arguments;
  }

  Random random_{static_cast<std::uint64_t>(GetParam().max_group)};
};

INSTANTIATE_TEST_SUITE_P(Reliability, Kernels,
                         ::testing::Values(Pose{"Gpu", false, 256, 32768}, Pose{"Cpu", true, 1024, 32768},
                                           Pose{"SmallLimits", false, 8, 1024}),
                         [](const auto& test) { return test.param.name; });

TEST_P(Kernels, EveryRoutine) {
  // Oclgrind's check for uninitialised reads crashes on some products with double complex vectors.
  const char* strategy = checks_initialisation() ? "staged tile=16x8x8 item=2x2 stages=2" : "";
  for (const RoutineInfo& routine : routines())
    check_call(
        tiny(routine.routine, std::array{600, 50, 22}.at(static_cast<std::size_t>(routine.level() - 1))),
        strategy);
}

TEST_P(Kernels, PlansOfSeveralSteps) {
  check_call({.routine = Routine::nrm2, .n = 70000});
  check_call({.routine = Routine::gemv, .m = 3, .n = 40000, .beta = 1});
  check_call({.routine = Routine::symv, .n = 300, .beta = 1}, GetParam().cpu ? "matvec:panels split=2" : "");
  check_call({.routine = Routine::trmv, .n = 230});
  check_call({.routine = Routine::trsv, .n = 300},
             GetParam().cpu ? "matvec:panels tile=128x1x1 item=4x1 vector=4" : "");
  check_call({.routine = Routine::trsm, .m = 140, .n = 5});
}

TEST_P(Kernels, EachPipelineOfEachFamily) {
  for (const Routine routine :
       {Routine::axpy, Routine::omatcopy, Routine::dot, Routine::gemv, Routine::trsv, Routine::trsm}) {
    const Arguments arguments = tiny(routine, 40);
    const Decision decision = plan_for(arguments, conditions("")).decisions.at(0);
    std::vector<Strategy> legal = decision.candidates;
    legal.push_back(decision.chosen);
    std::shuffle(legal.begin(), legal.end(), random_);
    std::map<Pipeline, int> tried;
    for (const Strategy& strategy : legal) {
      if (tried[strategy.pipeline]++ < 2) check_call(arguments, to_string(strategy));
    }
  }
}

TEST_P(Kernels, EachWayToMultiply) {
  for (const std::string strategy :
       {"direct tile=8x4x2 item=2x2 vector=2 multiply=fma", "direct tile=4x4x4 item=2x1 multiply=dot split=3",
        "staged tile=8x8x4 item=4x2 vector=4 multiply=mad",
        "staged tile=8x8x4 item=2x4 stages=2 multiply=dot split=2",
        "staged tile=8x8x4 item=4x2 vector=2 bf16x3", "image tile=8x8x4 item=4x4 vector=4",
        "panels tile=16x8x8 item=8x2 vector=4"}) {
    if (strategy.starts_with("panels") != GetParam().cpu ||
        (strategy.starts_with("image") && device().image_width == 0))
      continue;
    const Index k = strategy.ends_with("bf16x3") ? 259 : 21;
    for (const Arguments& arguments :
         {Arguments{.trans_a = Transposition::transpose, .m = 11, .n = 13, .k = k},
          Arguments{.routine = Routine::syrk, .n = 12, .k = k, .beta = 0.5}}) {
      EXPECT_EQ(plan_for(arguments, conditions(strategy)).decisions.at(0).refusal, "");
      check_call(arguments, strategy);
    }
  }
}

}  // namespace
}  // namespace kiln::test
