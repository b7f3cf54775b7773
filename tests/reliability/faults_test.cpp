// Each OpenCL call fails in turn. Kiln must fall back or say so, leak nothing, and work the next time.
#include "reliability/clients.hpp"
#include "reliability/shim.hpp"

namespace kiln::test {
namespace {

cl_int usual_failure(std::string_view function) {
  if (function == "clBuildProgram") return CL_BUILD_PROGRAM_FAILURE;
  if (function == "clCreateBuffer") return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return function.starts_with("clEnqueue") ? CL_OUT_OF_RESOURCES : CL_OUT_OF_HOST_MEMORY;
}

class Faults : public EveryClient {
 protected:
  Faults() { ::testing::internal::CaptureStderr(); }
  ~Faults() override { EXPECT_EQ(::testing::internal::GetCapturedStderr(), ""); }

  /// Fails call `number` among those whose name starts with `prefix`. False if there were not so many.
  bool survives(Shim& shim, std::string_view prefix, int number) {
    job_.restore(on_);
    clFinish(on_);
    std::string_view failed;
    int seen = 0;
    shim.launches.clear();
    shim.verdict = [&](std::string_view function) {
      return function.starts_with(prefix) && seen++ == number ? usual_failure(failed = function) : CL_SUCCESS;
    };
    Event event;
    const int status = call(GetParam(), job_.arguments(), on_, {}, &event);
    shim.verdict = nullptr;
    SCOPED_TRACE(::testing::Message() << failed << ", call " << number << " of " << prefix);
    if (status == 0) {
      EXPECT_TRUE(job_.is_right(on_, {event}));
    } else {
      EXPECT_FALSE(failed.empty());
      EXPECT_EQ(event.get(), nullptr);
      EXPECT_TRUE(!shim.launches.empty() || job_.is_untouched(on_));
    }
    clFinish(on_);
    job_.restore(on_);
    clFinish(on_);
    EXPECT_EQ(call(GetParam(), job_.arguments(), on_, {}, &event), 0);
    EXPECT_TRUE(job_.is_right(on_, {event}));
    return !failed.empty();
  }

  static void expect_no_leak(const Shim& shim) {
    cool(GetParam());
    for (const auto& [handle, object] : shim.live)
      ADD_FAILURE() << "the result of " << object.origin << " leaked";
  }

  QueueHandle on_ = another_queue(true);
  Job job_{two_steps};
};
INSTANTIATE_TEST_SUITE_P(Reliability, Faults, every_client(), client_name);

TEST_P(Faults, EachCallOfAWarmLibraryFailsInTurn) {
  Shim shim;
  survives(shim, "nothing", 0);
  int number = 0;
  while (survives(shim, "cl", number)) ++number;
  EXPECT_GT(number, 10);
  expect_no_leak(shim);
}

TEST_P(Faults, EachCallOfAColdLibraryFailsInTurn) {
  // Every turn builds the kernels again, so only a long run fails the queries and arguments too.
  const std::vector<std::string_view> some{"clCreate", "clBuild", "clEnqueue"};
  for (const std::string_view prefix : is_long_run() ? std::vector<std::string_view>{"cl"} : some) {
    Shim shim;
    int number = 0;
    for (bool more = true; more; ++number) {
      more = survives(shim, prefix, number) && (is_long_run() || GetParam() == Client::cpp);
      expect_no_leak(shim);
    }
    EXPECT_GT(number, GetParam() == Client::cpp ? 2 : 0);
  }
}

TEST_P(Faults, WithNoMemoryToBeHadAPlanWithoutScratchRuns) {
  Shim shim;
  shim.verdict = [](std::string_view function) {
    return function == "clCreateBuffer" ? usual_failure(function) : 0;
  };
  Event event;
  ASSERT_EQ(call(GetParam(), job_.arguments(), on_, {}, &event), 0);
  EXPECT_TRUE(job_.is_right(on_, {event}));
}

TEST(Fallback, AKernelThatIsRefusedAfterPackingGivesWayToAnother) {
  const Job job({.m = 64, .n = 64, .k = 256, .beta = 1});
  const QueueHandle on = another_queue(true);
  const Adjust packing = [](Device&, Policy& policy) {
    policy.forced = parse_strategies("staged tile=16x16x8 item=2x2 bf16x3");
  };
  Shim shim;
  std::size_t refused_after = 0;
  shim.verdict = [&](std::string_view function) {
    if (function != "clEnqueueNDRangeKernel" || shim.launches.empty() || refused_after != 0)
      return CL_SUCCESS;
    refused_after = shim.launches.size();
    return CL_OUT_OF_RESOURCES;
  };
  const Event event = submit_adjusted(on, to_call(job.arguments()), {}, packing);
  EXPECT_TRUE(job.is_right(on, {event}));
  ASSERT_EQ(refused_after, 1U);
  if (!inspect(on).in_order) {
    EXPECT_EQ(shim.launches.at(1).wait, std::vector{shim.launches[0].event});
  }
}

}  // namespace
}  // namespace kiln::test
