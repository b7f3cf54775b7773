// Threads, contexts, and the library's own beginning and end.
#include <dlfcn.h>

#include <filesystem>
#include <latch>
#include <thread>

#include "reliability/clients.hpp"
#include "reliability/shim.hpp"
#include "runtime/devices.hpp"

namespace kiln::test {
namespace {

constexpr std::size_t thread_count = 8;

class Concurrency : public EveryClient {
 protected:
  /// Each thread runs every workload on data of its own, on the queues in turn.
  static void race(const std::vector<QueueHandle>& queues, std::span<const Arguments> calls = workloads) {
    std::vector<std::vector<Job>> jobs(thread_count);
    const auto queue_of = [&](std::size_t thread) { return queues[thread % queues.size()].get(); };
    for (std::size_t thread = 0; thread < thread_count; ++thread) {
      for (std::size_t turn = 0; turn < calls.size(); ++turn)
        jobs[thread].emplace_back(calls[(turn + thread / 4) % calls.size()], queue_of(thread), thread + 1);
    }
    std::latch start(thread_count);
    std::vector<std::jthread> threads;
    threads.reserve(thread_count);
    for (std::size_t thread = 0; thread < thread_count; ++thread) {
      threads.emplace_back([&, thread] {
        start.arrive_and_wait();
        for (const Job& job : jobs[thread]) EXPECT_EQ(call(GetParam(), job.arguments(), queue_of(thread)), 0);
      });
    }
    threads.clear();
    for (const QueueHandle& each : queues) clFinish(each);
    for (std::size_t thread = 0; thread < thread_count; ++thread) {
      for (const Job& job : jobs[thread]) EXPECT_TRUE(job.is_right(queue_of(thread)));
    }
  }
};
INSTANTIATE_TEST_SUITE_P(Reliability, Concurrency, every_client(), client_name);

TEST_P(Concurrency, ColdThreadsWithTheirOwnQueuesOrOneShared) {
  std::vector<QueueHandle> queues(thread_count);
  for (QueueHandle& each : queues) each = another_queue();
  race(queues);
  race({another_queue(true)});
  cool(GetParam());
  race({another_queue()});
}

TEST_P(Concurrency, ThreadsInSeveralContextsAndOnEveryDeviceOfThePlatform) {
  const auto platform = [](cl_device_id id) {
    return query<cl_platform_id>(clGetDeviceInfo, id, CL_DEVICE_PLATFORM);
  };
  std::vector<Queue> owners;
  std::vector<QueueHandle> queues{another_queue()};
  for (cl_device_id id : all_devices()) {
    if (platform(id) == platform(inspect(queue()).device)) queues.push_back(owners.emplace_back(id));
  }
  race(queues, {&two_steps, 1});
}

TEST_P(Concurrency, ReleasingEverythingDisturbsNoOtherThread) {
  if (GetParam() == Client::clblas) GTEST_SKIP() << "clBLAS refuses calls between teardown and set-up";
  const std::jthread releaser([](const std::stop_token& stop) {
    for (int round = 0; round < 4 && !stop.stop_requested(); ++round) {
      std::this_thread::sleep_for(std::chrono::milliseconds(30));
      cool(GetParam());
    }
  });
  race({another_queue(), another_queue()}, std::array{two_steps, two_steps, two_steps});
}

TEST_P(Concurrency, TeardownLeavesWorkInFlightAlone) {
  const Job job(two_steps);
  Gate gate;
  ASSERT_EQ(call(GetParam(), job.arguments(), queue(), {gate.event()}), 0);
  cool(GetParam());
  const Job next(two_steps);
  ASSERT_EQ(call(GetParam(), next.arguments(), queue()), 0);
  gate.open();
  EXPECT_TRUE(job.is_right(queue()));
  EXPECT_TRUE(next.is_right(queue()));
}

/// A call that needs a workspace but no kernel.
int empty_call(Client client, cl_command_queue on) { return call(client, {.routine = Routine::axpy}, on); }

TEST_P(Concurrency, ReleasedContextsAreLetGo) {
  cl_device_id id = inspect(queue()).device;
  const Shim shim;
  EXPECT_TRUE(works(GetParam(), two_steps, Queue(id)));
  for (int round = 0; round < 7; ++round) {
    const Queue passing(id);
    EXPECT_EQ(empty_call(GetParam(), passing), 0);
    passing.finish();
  }
  EXPECT_LE(shim.count_live("clCreateContext"), 4);
  EXPECT_EQ(shim.count_live("clCreateKernel"), 0);
  EXPECT_EQ(shim.live_bytes(), 0);
}

TEST(Contexts, ThoseInUseKeepTheirKernels) {
  ASSERT_TRUE(works(Client::cpp, small_axpy));
  std::vector<Queue> others;
  for (int count = 0; count < 10; ++count)
    EXPECT_EQ(empty_call(Client::cpp, others.emplace_back(inspect(queue()).device)), 0);
  Shim shim;
  shim.verdict = [](std::string_view function) {
    return function == "clBuildProgram" ? CL_BUILD_PROGRAM_FAILURE : 0;
  };
  EXPECT_TRUE(works(Client::cpp, small_axpy));
  release_resources();
}

TEST_P(Concurrency, AProgramMayCallWhileItExits) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  static Client client;
  client = GetParam();
  const auto program = [] {
    // The driver's own handlers must come later, so it is started first. Kiln's would come sooner.
    static const Job& job = *new Job(small_axpy);
    const Client other = client == Client::cpp ? Client::clblast : Client::cpp;
    if (!works(other, small_axpy)) std::_Exit(2);
    std::atexit([] {
      if (call(client, job.arguments(), queue()) != 0 || !job.is_right(queue())) std::_Exit(3);
    });
    std::exit(works(client, small_axpy) ? 0 : 1);
  };
  EXPECT_EXIT(program(), ::testing::ExitedWithCode(0), "");
}

TEST(Unloading, LoadingAgainAndAgainHoldsNoMore) {
  // This program is linked to the library, so only a copy can be unloaded.
  Dl_info linked{};
  ASSERT_NE(dladdr(dlsym(RTLD_DEFAULT, "CLBlastSaxpy"), &linked), 0);
  const std::string copy = ::testing::TempDir() + "kiln-unloading-" + std::to_string(getpid()) + ".so";
  std::filesystem::copy_file(linked.dli_fname, copy);
  const Shim shim;
  for (int round = 0; round < 3; ++round) {
    void* library = dlopen(copy.c_str(), RTLD_NOW | RTLD_LOCAL);
    ASSERT_NE(library, nullptr) << dlerror();
    const auto saxpy = reinterpret_cast<decltype(&CLBlastSaxpy)>(dlsym(library, "CLBlastSaxpy"));
    const Job job(small_axpy);
    const auto& operands = job.arguments().operands;
    cl_command_queue on = queue();
    EXPECT_EQ(saxpy(small_axpy.n, 2, operands[0].buffer, 0, 1, operands[1].buffer, 0, 1, &on, nullptr), 0);
    EXPECT_EQ(dlclose(library), 0);
    EXPECT_TRUE(job.is_right(on));
  }
  std::filesystem::remove(copy);
  EXPECT_EQ(shim.count_live("clCreateKernel"), 1);
}

}  // namespace
}  // namespace kiln::test
