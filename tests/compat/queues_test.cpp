// clBLAS calls on several queues, and scratch images.
#include "compat/calls.hpp"
#include "compat/launches.hpp"
#include "kiln/buffer.hpp"
#include "runtime/opencl.hpp"

namespace kiln::test {
namespace {

// PoCL then offers two devices, each with memory of its own.
const int two_pocl_devices = setenv("POCL_DEVICES", "pthread pthread", 0);

QueueHandle new_queue(cl_context context, cl_device_id device, cl_command_queue_properties properties = 0) {
  return create<QueueHandle>("creating a queue", clCreateCommandQueue, context, device, properties);
}

std::size_t size_of(cl_mem buffer) { return query<std::size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE); }

/// Large enough for three workers.
std::vector<Arguments> large_calls() {
  const auto call = [](Routine routine, Type type, Layout layout, Triangle triangle, Side side, Index m,
                       Index n) {
    return Arguments{.routine = routine,
                     .type = type,
                     .layout = layout,
                     .side = side,
                     .triangle = triangle,
                     .m = m,
                     .n = n,
                     .k = 230,
                     .alpha = std::complex(1.5, 0.5),
                     .beta = 0.5};
  };
  using enum Layout;
  using enum Triangle;
  using enum Side;
  return {call(Routine::gemm, Type::f32, column_major, lower, left, 190, 301),
          call(Routine::gemm, Type::f32, row_major, lower, left, 301, 190),
          call(Routine::symm, Type::f32, column_major, upper, right, 230, 250),
          call(Routine::syrk, Type::f32, row_major, upper, left, 0, 250),
          call(Routine::her2k, Type::c32, column_major, lower, left, 0, 250),
          call(Routine::trsm, Type::f32, column_major, lower, right, 250, 230),
          call(Routine::gemv, Type::f32, column_major, lower, left, 1001, 800)};
}

class Queues : public ::testing::Test {
 protected:
  Queues() { clblasSetup(); }

  /// Runs the call on copies of its buffers in the queues' context, and waits only for the last queue's
  /// event.
  static void run_on(const std::vector<cl_command_queue>& queues, const Arguments& given) {
    Arguments arguments = given;
    const std::size_t count = info(given.routine).operand_count();
    std::vector<MemoryHandle> copies;
    std::vector<std::byte> bytes;
    for (std::size_t index = 0; index < count; ++index) {
      bytes.resize(size_of(given.operands.at(index).buffer));
      download(queue(), given.operands.at(index).buffer, bytes.size(), bytes.data());
      copies.push_back(create_buffer(inspect(queues[0]).context, std::ssize(bytes), bytes.data()));
      arguments.operands.at(index).buffer = copies.back();
    }
    take_launches();
    std::vector<cl_event> events(queues.size());
    ASSERT_EQ(call_clblas(arguments, queues, {}, events.data()), 0);

    std::set<cl_command_queue> used;
    for (const Launch& launch : take_launches()) {
      used.insert(launch.queue);
      if (inspect(launch.queue).device == inspect(queues[0]).device) continue;
      EXPECT_FALSE(launch.arguments.contains(copies.back())) << "a second device was given the output";
    }
    EXPECT_EQ(used.size(), queues.size());
    for (std::size_t index = 0; index < queues.size(); ++index) {
      const Event event(events[index]);
      EXPECT_EQ(query<cl_command_queue>(clGetEventInfo, event.get(), CL_EVENT_COMMAND_QUEUE), queues[index]);
      if (index + 1 == queues.size()) event.wait();
    }
    download(queues.back(), copies.back(), bytes.size(), bytes.data());
    check(clEnqueueWriteBuffer(queue(), given.operands.at(count - 1).buffer, CL_TRUE, 0, bytes.size(),
                               bytes.data(), 0, nullptr, nullptr),
          "writing a buffer");
  }

  static void expect_shared(const std::vector<cl_command_queue>& queues) {
    const auto run = [&](cl_command_queue, const Arguments& arguments) { run_on(queues, arguments); };
    for (const Arguments& arguments : large_calls()) EXPECT_TRUE(matches_reference(arguments, {.run = run}));
  }

  QueueInfo home_ = inspect(queue());
  QueueHandle second_ = new_queue(home_.context, home_.device);
};

TEST_F(Queues, OfOneDeviceShareLargeCalls) {
  expect_shared(
      {new_queue(home_.context, home_.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), queue(), second_});
}

TEST_F(Queues, OfTwoDevicesShareLargeCallsButNotTheOutput) {
  std::array<cl_device_id, 2> devices{};
  cl_uint count = 0;
  clGetDeviceIDs(query<cl_platform_id>(clGetDeviceInfo, home_.device, CL_DEVICE_PLATFORM), CL_DEVICE_TYPE_ALL,
                 2, devices.data(), &count);
  if (count < 2) GTEST_SKIP() << "the platform has one device";
  const auto context = create<ContextHandle>("creating a context", clCreateContext, nullptr, 2,
                                             devices.data(), nullptr, nullptr);
  const QueueHandle first = new_queue(context, devices[0]);
  const QueueHandle other = new_queue(context, devices[1]);
  expect_shared({first, other});

  // With an input in the output's buffer, the second device could not even read safely.
  constexpr Index n = 256;
  const Buffer<float> all(first, std::vector<float>(2 * n * n, 1));
  take_launches();
  ASSERT_EQ(call_clblas({.m = n, .n = n, .k = n, .operands = {{{all, 0, n}, {all, 0, n}, {all, n * n, n}}}},
                        std::array{first.get(), other.get()}),
            0);
  for (const Launch& launch : take_launches()) EXPECT_EQ(launch.queue, first.get());
  EXPECT_EQ(all.read(other).back(), n);
}

TEST_F(Queues, AllWaitForTheWaitListWhateverTheSize) {
  for (const Index n : {2, 256}) {
    const Buffer<float> a(queue(), std::vector<float>(n * n, 1));
    const Buffer<float> c(queue(), std::vector<float>(n * n, 0));
    const auto gate = create<Event>("creating an event", clCreateUserEvent, home_.context);
    std::array<cl_event, 2> events{};
    ASSERT_EQ(call_clblas({.m = n, .n = n, .k = n, .operands = {{{a, 0, n}, {a, 0, n}, {c, 0, n}}}},
                          std::array{queue(), second_.get()}, std::array{gate.get()}, events.data()),
              0);
    for (cl_event event : events) EXPECT_FALSE(has_ended(event));
    clSetUserEventStatus(gate, CL_COMPLETE);
    for (cl_event event : events) Event(event).wait();
    EXPECT_EQ(c.read(queue()), std::vector<float>(n * n, n));
  }
}

TEST_F(Queues, NothingStartsIfAnyPartIsRefused) {
  constexpr Index n = 256;
  const Buffer<float> a(queue(), n * n);
  const Buffer<float> short_c(queue(), n * n - 1);
  Arguments arguments{.m = n, .n = n, .k = n, .operands = {{{a, 0, n}, {a, 0, n}, {short_c, 0, n}}}};
  take_launches();
  EXPECT_EQ(call_clblas(arguments, std::array{queue(), second_.get()}), clblasInsufficientMemMatC);
  arguments.n = 8;
  EXPECT_EQ(call_clblas(arguments, std::array<cl_command_queue, 2>{queue()}), clblasInvalidCommandQueue);
  const Queue foreign(home_.device);
  EXPECT_EQ(call_clblas(arguments, std::array{queue(), foreign.get()}), clblasInvalidContext);
  EXPECT_TRUE(take_launches().empty());
}

TEST_F(Queues, ScratchImagesFeedTheImageBackedProduct) {
  if (device().image_width == 0) GTEST_SKIP() << "the device has no images";
  clblasStatus status = clblasSuccess;
  EXPECT_EQ(clblasAddScratchImage(home_.context, 0, 8, &status), 0);
  EXPECT_EQ(status, CL_INVALID_IMAGE_SIZE);

  setenv("AMD_CLBLAS_GEMM_IMPLEMENTATION", "1", 1);
  // Smaller than the operands, which must then go through them in panels.
  const std::array ids{clblasAddScratchImage(home_.context, 32, 128, &status),
                       clblasAddScratchImage(home_.context, 32, 128, nullptr)};
  unsetenv("AMD_CLBLAS_GEMM_IMPLEMENTATION");
  EXPECT_EQ(status, clblasSuccess);
  const auto run = [](cl_command_queue on, const Arguments& arguments) {
    EXPECT_EQ(call_clblas(arguments, {&on, 1}), 0);
  };
  take_launches();
  EXPECT_TRUE(matches_reference({.m = 200, .n = 150, .k = 140, .beta = 2}, {.run = run}));
  std::set<cl_ulong> seen;
  for (const Launch& launch : take_launches()) {
    for (cl_mem memory : launch.arguments) seen.insert(reinterpret_cast<std::uintptr_t>(memory));
  }
  for (const cl_ulong id : ids) {
    EXPECT_TRUE(id != 0 && seen.contains(id));
    EXPECT_EQ(clblasRemoveScratchImage(id), clblasSuccess);
    EXPECT_EQ(clblasRemoveScratchImage(id), clblasInvalidValue);
  }
}

}  // namespace
}  // namespace kiln::test
