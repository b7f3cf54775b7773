// Wait lists, returned events, and the lending of scratch memory that depends on them.
#include <future>

#include "reliability/clients.hpp"
#include "reliability/shim.hpp"
#include "runtime/scratch_pool.hpp"

namespace kiln::test {
namespace {

using Events = EveryClient;
INSTANTIATE_TEST_SUITE_P(Reliability, Events, every_client(), client_name);

/// Whether `work` ends while the gate is shut. The gate opens if it does not, so that the test can go on.
bool ends_before(Gate& gate, const std::function<void()>& work) {
  const std::future<void> running = std::async(std::launch::async, work);
  const bool ended = running.wait_for(std::chrono::minutes(2)) == std::future_status::ready;
  if (!ended) gate.open();
  return ended;
}

TEST_P(Events, NoCallBlocksAndTheWaitListGatesEveryStep) {
  for (const bool out_of_order : {false, true}) {
    const QueueHandle on = another_queue(out_of_order);
    for (const Arguments& workload : workloads) {
      // The right inputs arrive only behind the gate, and results are read after nothing but the event.
      const Job job(workload);
      for (std::size_t index = 0; index < job.trial().arrays().size(); ++index) {
        const auto bytes = static_cast<std::size_t>(job.trial().arrays()[index].size_in_bytes());
        clEnqueueFillBuffer(on, job.arguments().operands.at(index).buffer, &poison, 1, 0, bytes, 0, nullptr,
                            nullptr);
      }
      clFinish(on);
      Gate gate;
      const std::vector<Event> writes = job.restore(on, {gate.event()});
      Event done;
      EXPECT_TRUE(ends_before(gate, [&] {
        EXPECT_EQ(call(GetParam(), job.arguments(), on, {writes.begin(), writes.end()}, &done), 0);
      }));
      clFlush(on);
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      EXPECT_FALSE(has_ended(done));
      gate.open();
      EXPECT_TRUE(job.is_right(on, {done}));
    }
  }
}

// A driver may run an out-of-order queue in order, so this looks at what Kiln asks of it.
TEST_P(Events, OutOfOrderStepsFormOneChain) {
  const QueueHandle on = another_queue(true);
  if (inspect(on).in_order) GTEST_SKIP() << "the device has no out-of-order queues";
  const Job job(two_steps);
  Gate gate;
  const Shim shim;
  Event done;
  ASSERT_EQ(call(GetParam(), job.arguments(), on, {gate.event()}, &done), 0);
  ASSERT_GE(shim.launches.size(), 2U);
  std::vector<cl_event> before;
  if (GetParam() != Client::clblast) before = {gate.event()};
  for (const Shim::Launch& launch : shim.launches)
    EXPECT_EQ(launch.wait, std::exchange(before, {launch.event}));
  EXPECT_EQ(done.get(), shim.launches.back().event);
  gate.open();
  EXPECT_TRUE(job.is_right(on, {done}));
}

TEST_P(Events, AGatedQueueHoldsUpNoOther) {
  const QueueHandle held = another_queue();
  const Job waiting(two_steps, held, 2);
  Gate gate;
  ASSERT_EQ(call(GetParam(), waiting.arguments(), held, {gate.event()}), 0);
  EXPECT_TRUE(ends_before(gate, [] { EXPECT_TRUE(works(GetParam(), two_steps)); }));
  gate.open();
  EXPECT_TRUE(waiting.is_right(held));
}

TEST(CallEvents, TheQueueOfAnAwaitedEventIsFlushed) {
  const QueueHandle other = another_queue();
  const Job job(small_axpy);
  Gate gate;
  const std::vector<Event> writes = job.restore(other, {gate.event()});
  const Shim shim;
  const Event done = submit(queue(), to_call(job.arguments()), {.wait = {writes.back()}});
  EXPECT_EQ(shim.flushed, std::vector{other.get()});
  gate.open();
  EXPECT_TRUE(job.is_right(queue(), {done}));
}

TEST(CallEvents, SecondsRunFromTheFirstLaunchToTheLast) {
  const Queue profiled(inspect(queue()).device, Profiling::on);
  for (const Arguments& workload : {small_axpy, two_steps}) {
    const Job job(workload, profiled);
    const Shim shim;
    const Event done = submit(profiled, to_call(job.arguments()));
    const double seconds = done.seconds();
    const auto time = [](const Shim::Launch& launch, cl_profiling_info moment) {
      return query<cl_ulong>(clGetEventProfilingInfo, launch.event, moment);
    };
    const cl_ulong nanoseconds = time(shim.launches.back(), CL_PROFILING_COMMAND_END) -
                                 time(shim.launches.front(), CL_PROFILING_COMMAND_START);
    EXPECT_EQ(shim.launches.size() > 1, workload.routine == two_steps.routine);
    EXPECT_DOUBLE_EQ(seconds, static_cast<double>(nanoseconds) * 1e-9);
  }
  const Job job(small_axpy);
  EXPECT_THROW(std::ignore = submit(queue(), to_call(job.arguments())).seconds(), Error);
  EXPECT_THROW(std::ignore = Event().seconds(), Error);
}

TEST_P(Events, AnEmptyCallWaitsToo) {
  const QueueHandle on = another_queue(true);
  Event event;
  Gate gate;
  ASSERT_EQ(call(GetParam(), {.routine = Routine::axpy}, on, {gate.event()}, &event), 0);
  EXPECT_FALSE(has_ended(event));
  gate.open();
  event.wait();
}

class Lending : public ::testing::Test {
 protected:
  /// The block that a plan of the largest size gets, or null. `done` then stands for its last step.
  cl_mem borrow(cl_command_queue on, bool in_order, const Gate& done,
                const std::vector<cl_event>& wait = {}) {
    QueueInfo info = inspect(on);
    info.in_order = in_order;
    ScratchPool::Lease lease(pool_);
    Plan plan;
    plan.scratch_bytes = pool_.plan_limit();
    if (!lease.take(plan, {info, wait}, Claim::ordinary)) return nullptr;
    cl_mem block = lease.memory(Home::scratch, 0);
    after_ = lease.after();
    lease.give_back(done.event(), {info, wait});
    return block;
  }

  ScratchPool pool_{context_of(queue()), 1 << 20};
  std::vector<cl_event> after_;
  std::array<QueueHandle, 3> queues_{another_queue(), another_queue(), another_queue()};
  std::array<Gate, 4> uses_;
};

TEST_F(Lending, ABlockInFlightServesOnlyItsOwnInOrderQueue) {
  cl_mem first = borrow(queues_[0], true, uses_[0]);
  EXPECT_EQ(borrow(queues_[0], true, uses_[1]), first);
  EXPECT_NE(borrow(queues_[1], true, uses_[2]), first);
  uses_[0].open();
  EXPECT_EQ(borrow(queues_[2], true, uses_[3]), nullptr);
  uses_[1].open();
  EXPECT_EQ(borrow(queues_[2], true, uses_[3]), first);
}

TEST_F(Lending, TheFirstInOrderQueuesKeepASmallBlockThatNeedsNoEvent) {
  Plan plan;
  plan.scratch_bytes = 100;
  const auto own_block = [&](cl_command_queue on, bool in_order = true) -> cl_mem {
    QueueInfo info = inspect(on);
    info.in_order = in_order;
    ScratchPool::Lease lease(pool_);
    EXPECT_TRUE(lease.take(plan, {info}, Claim::ordinary));
    cl_mem block = lease.needs_event() ? nullptr : lease.memory(Home::scratch, 0);
    lease.give_back(uses_[0].event(), {info});
    return block;
  };
  EXPECT_EQ(own_block(queues_[0], false), nullptr);
  cl_mem first = own_block(queues_[0]);
  EXPECT_NE(first, nullptr);
  uses_[0].open();
  int served = 1;
  for (int number = 0; number < 20; ++number) {
    cl_mem block = own_block(another_queue());
    EXPECT_NE(block, first);
    served += block != nullptr ? 1 : 0;
  }
  EXPECT_EQ(served, 8);
  EXPECT_EQ(own_block(queues_[0]), first);
  // They take nothing from the largest plans.
  EXPECT_NE(borrow(queues_[1], true, uses_[1]), nullptr);
  EXPECT_NE(borrow(queues_[2], true, uses_[2]), nullptr);
}

TEST_F(Lending, OutOfOrderWorkAtTheCapWaitsForTheBlocksLastUse) {
  cl_mem first = borrow(queues_[0], false, uses_[0]);
  EXPECT_NE(borrow(queues_[0], false, uses_[1]), first);
  EXPECT_TRUE(after_.empty());
  EXPECT_EQ(borrow(queues_[0], false, uses_[2]), first);
  EXPECT_EQ(after_, std::vector<cl_event>{uses_[0].event()});
}

TEST_F(Lending, NobodyIsMadeToWaitForGatedWorkButThoseWhoDoMayShare) {
  const Gate gate;
  cl_mem first = borrow(queues_[0], false, uses_[0], {gate.event()});
  EXPECT_NE(borrow(queues_[0], false, uses_[1], {gate.event()}), first);
  EXPECT_EQ(borrow(queues_[0], false, uses_[2]), nullptr);
  EXPECT_EQ(borrow(queues_[1], false, uses_[2], {uses_[0].event()}), first);
}

}  // namespace
}  // namespace kiln::test
