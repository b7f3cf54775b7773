// The three ways into Kiln, and calls whose results are checked later.
#pragma once

#include "compat/calls.hpp"
#include "runtime/opencl.hpp"

namespace kiln::test {

/// Each has its own copy of the library, with its own kernels and scratch memory.
enum class Client : std::uint8_t { cpp, clblas, clblast };

/// What `call` returns when the C++ interface throws.
constexpr int status_for(Fault fault) { return 1 + static_cast<int>(fault); }

/// Returns 0 or the status. CLBlast takes no wait list, so a barrier goes before its call instead.
int call(Client client, const Arguments& arguments, cl_command_queue on,
         const std::vector<cl_event>& wait = {}, Event* event = nullptr);

/// Makes the client's library let go of all that it holds.
void cool(Client client);

/// Each test starts with a cold library.
class EveryClient : public ::testing::TestWithParam<Client> {
 protected:
  EveryClient() { cool(GetParam()); }
};

inline auto every_client() { return ::testing::Values(Client::cpp, Client::clblas, Client::clblast); }
std::string client_name(const ::testing::TestParamInfo<Client>& parameter);

cl_context context_of(cl_command_queue of);
/// In the context of `like`. It runs out of order if that is wanted and the device can.
QueueHandle another_queue(bool out_of_order = false, cl_command_queue like = queue());

/// A user event, which opens at the latest when it is destroyed.
class Gate {
 public:
  Gate();
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() { open(); }

  void open();
  [[nodiscard]] const Event& event() const { return event_; }

 private:
  Event event_;
  bool open_ = false;
};

/// One call, with its operands in buffers of exactly their size.
class Job {
 public:
  explicit Job(const Arguments& arguments, cl_command_queue home = queue(), std::uint64_t seed = 1);

  [[nodiscard]] const Arguments& arguments() const { return arguments_; }
  [[nodiscard]] const Trial& trial() const { return trial_; }

  /// Enqueues writes that put the operands back as they were at first.
  std::vector<Event> restore(cl_command_queue on, const std::vector<cl_event>& wait = {}) const;
  /// These read the operands back, after `wait` and whatever the queue's order implies.
  [[nodiscard]] ::testing::AssertionResult is_right(cl_command_queue on,
                                                    const std::vector<cl_event>& wait = {}) const;
  [[nodiscard]] bool is_untouched(cl_command_queue on) const;

 private:
  [[nodiscard]] std::vector<HostArray> read(cl_command_queue on, const std::vector<cl_event>& wait) const;

  Trial trial_;
  Arguments arguments_;
  std::vector<MemoryHandle> buffers_;
};

/// Runs a new job through the client and checks it.
::testing::AssertionResult works(Client client, const Arguments& arguments, cl_command_queue on = queue());

inline const Arguments small_axpy{.routine = Routine::axpy, .n = 64, .alpha = 2};
/// It multiplies into scratch, and then writes the result.
inline const Arguments two_steps{.routine = Routine::trmv, .n = 480};

/// One call for each family of kernels. Between them they use scratch, counters and chains of steps.
inline const std::array workloads{
    small_axpy,
    two_steps,
    Arguments{.routine = Routine::dot, .n = 200000},
    Arguments{.routine = Routine::trsv, .n = 300},
    Arguments{.routine = Routine::gemm, .m = 128, .n = 128, .k = 128, .beta = 1},
    Arguments{.routine = Routine::trsm, .m = 300, .n = 16}};

/// True if KILN_TEST_LONG is set, for tests that take more time or memory than every run can spare.
bool is_long_run();

}  // namespace kiln::test
