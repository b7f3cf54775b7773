// Memory over many calls, and operands too large for 32-bit indices.
#include <malloc.h>

#include "blas/call_text.hpp"
#include "blas/validate.hpp"
#include "check/pose.hpp"
#include "kiln/kiln.hpp"
#include "reliability/clients.hpp"
#include "reliability/shim.hpp"

namespace kiln::test {
namespace {

using Footprints = EveryClient;
INSTANTIATE_TEST_SUITE_P(Reliability, Footprints, every_client(), client_name);

TEST_P(Footprints, StayFlatOverManySmallCalls) {
  const std::array jobs{Job({.routine = Routine::axpy, .n = 64, .alpha = 0x1p-30}), Job(two_steps)};
  const auto heap_after = [&](int calls) {
    for (int number = 1; number <= calls; ++number) {
      Event event;
      EXPECT_EQ(
          call(GetParam(), jobs.at(number % 2).arguments(), queue(), {}, number % 3 == 0 ? &event : nullptr),
          0);
      if (number % 500 == 0) clFinish(queue());
    }
    const struct mallinfo2 heap = mallinfo2();
    return static_cast<Index>(heap.uordblks + heap.hblkhd);
  };
  const Index warm = heap_after(1000);
  // The smallest leak, of 32 bytes in each call, would be several times this.
  EXPECT_LT(heap_after(is_long_run() ? 1000000 : 10000) - warm, is_long_run() ? 1 << 20 : 100000);
}

TEST_P(Footprints, HundredsOfCallsInFlightStayUnderTheCap) {
  constexpr int calls = 200;
  constexpr Index cap = Index{1} << 20;
  constexpr Index counters = 4096;  // The only memory that a call may take past the cap.
  const Arguments trmm{.routine = Routine::trmm, .m = 200, .n = 64};
  ASSERT_GT(plan_for(trmm).scratch_bytes * calls, 8 * cap);
  cool(GetParam());
  const Job job(trmm);
  const auto bytes = static_cast<std::size_t>(job.trial().arrays()[1].size_in_bytes());
  for (const bool out_of_order : {false, true}) {
    const QueueHandle on = another_queue(out_of_order);
    std::vector<MemoryHandle> outputs(calls - 1);
    for (MemoryHandle& output : outputs)
      output = create_buffer(context_of(on), static_cast<Index>(bytes), job.trial().arrays()[1].bytes.data());
    job.restore(on);
    clFinish(on);
    Shim shim;
    shim.memory_bytes = 8 * cap;
    Gate gate;
    Arguments arguments = job.arguments();
    for (const MemoryHandle& output : outputs) {
      arguments.operands[1].buffer = output;
      ASSERT_EQ(call(GetParam(), arguments, on, {gate.event()}), 0);
    }
    ASSERT_EQ(call(GetParam(), job.arguments(), on, {gate.event()}), 0);
    EXPECT_LE(shim.live_bytes(), cap + (out_of_order ? calls * counters : 0));
    gate.open();
    clFinish(on);
    EXPECT_TRUE(job.is_right(on));
  }
  cool(GetParam());
}

TEST(Growth, TenTimesTheSizeTakesNoMoreLaunchesOrScratchThanTheWorkDoes) {
  constexpr Index limit = Index{1} << 30;
  for (const bool as_gpu : {false, true}) {
    Device posed = device();
    if (as_gpu) pose_as_gpu(posed);
    for (const RoutineInfo& routine : routines()) {
      const auto plan = [&](Index n) {
        const Type type = routine.takes(Type::f32) ? Type::f32 : Type::c32;
        const Arguments arguments{.routine = routine.routine,
                                  .type = type,
                                  .m = n,
                                  .n = n,
                                  .k = n / 2,
                                  .kl = 9,
                                  .ku = 9,
                                  .alpha = 2};
        return make_plan(check_shapes(to_call(with_placeholder_buffers(packed_tightly(arguments)))), posed,
                         {.scratch_limit = limit});
      };
      const Index size = routine.level() == 1 ? 1 << 22 : 4096;
      const Plan large = plan(10 * size);
      EXPECT_LE(large.steps.size(),
                plan(size).steps.size() * static_cast<std::size_t>(std::pow(10, routine.level())))
          << routine.name;
      EXPECT_LE(large.scratch_bytes, limit) << routine.name;
    }
  }
}

// large_operands.txt has the other routines. Its inputs repeat, so they cannot put an answer at the far end.
TEST(LargeOperands, ReductionsSeeTheirLastElements) {
  constexpr Index size = (Index{1} << 32) + 1000;
  if (!is_long_run() || device().max_buffer_bytes < 4 * size)
    GTEST_SKIP() << "it needs KILN_TEST_LONG and a buffer of 17 GB";
  const Buffer<float> x(queue(), size);
  // NVIDIA's clEnqueueFillBuffer faults in so large a buffer.
  const auto write = [&](Index first, std::span<const float> values) {
    check(clEnqueueWriteBuffer(queue(), x, CL_TRUE, static_cast<std::size_t>(first) * sizeof(float),
                               values.size_bytes(), values.data(), 0, nullptr, nullptr),
          "writing");
  };
  const std::vector<float> zeros(1 << 24);
  for (Index first = 0; first < size; first += std::ssize(zeros))
    write(first, std::span(zeros).first(static_cast<std::size_t>(std::min(std::ssize(zeros), size - first))));
  const Buffer<std::int64_t> index(queue(), 1);
  const Buffer<float> sum(queue(), 1);
  float largest = 0;
  float squares = 0;
  for (const Index n : {(Index{1} << 31) + 1000, size}) {
    write(n - 2, std::array{largest += 3});
    squares += largest * largest;
    const Vector<float> part(x, n);
    iamax(queue(), part, index.element());
    EXPECT_EQ(index.read(queue())[0], n - 2);
    dot(queue(), part, part, sum.element());
    EXPECT_EQ(sum.read(queue())[0], squares);
  }
}

}  // namespace
}  // namespace kiln::test
