// A child that is cloned with no exit signal is hidden from wait(), but only until it calls exec. So such a
// child goes between: it starts the helper and leaves it an orphan.
#include "offload/program/launch.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <memory>
#include <system_error>
#include <thread>
#include <vector>

#include "offload/channel/mailbox.hpp"
#include "offload/program/thread_state.hpp"

// glibc's other name for clone, which sanitizers do not take for a fork.
extern "C" int __clone(int (*function)(void*), void* stack, int flags, void* argument, ...);

namespace kiln::offload {
namespace {

struct Errand {
  std::vector<const char*> words;
  bool logs;
  timespec timeout;
  bool stays;  // As the helper's parent, because its orphans would come back to the program.
  std::atomic<pid_t> helper = 0;
  std::atomic<int> error = 0;
  std::atomic<bool> over = false;
  alignas(16) std::array<std::byte, std::size_t{32} << 10> stack{};
};

bool adopts_orphans() {
  int reaper = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &reaper);
  return reaper != 0 || getpid() == 1;
}

// The go-between has its own file descriptors, but shares the program's memory and the calling thread's local
// variables. So it makes bare system calls, which no other library intercepts.

/// Leaves stdin, stdout and stderr open, and nothing else.
void shed_descriptors(bool keeps_stderr) {
  if (syscall(SYS_close_range, 3, ~0U, 0) != 0) {
    for (long descriptor = sysconf(_SC_OPEN_MAX); descriptor >= 3; --descriptor)
      syscall(SYS_close, descriptor);
  }
  syscall(SYS_close, STDIN_FILENO);
  syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);
  syscall(SYS_dup3, STDIN_FILENO, STDOUT_FILENO, 0);
  if (!keeps_stderr || syscall(SYS_fcntl, STDERR_FILENO, F_GETFD) != 0)
    syscall(SYS_dup3, STDIN_FILENO, STDERR_FILENO, 0);
}

[[gnu::no_sanitize_address]] int become_helper(void* argument) {
  Errand& errand = *static_cast<Errand*>(argument);
  syscall(SYS_execve, errand.words[0], errand.words.data(), environ);
  errand.error = errno;
  return 1;
}

[[gnu::no_sanitize_address]] int go_between(void* argument) {
  Errand& errand = *static_cast<Errand*>(argument);
  syscall(SYS_setsid);
  std::signal(SIGCHLD, SIG_DFL);
  shed_descriptors(errand.logs);
  std::array<int, 2> ends{};
  const bool piped = syscall(SYS_pipe2, ends.data(), 0) == 0 && ends[1] == arrival_descriptor;
  std::byte* lower_half = errand.stack.data() + errand.stack.size() / 2;
  const pid_t helper =
      piped ? __clone(become_helper, lower_half, CLONE_VM | CLONE_VFORK | SIGCHLD, &errand) : -1;
  if (helper < 0) {
    errand.error = errno;
    return 1;
  }
  syscall(SYS_close, ends[1]);
  pollfd arrival{.fd = ends[0], .events = POLLIN, .revents = 0};
  if (syscall(SYS_ppoll, &arrival, 1, &errand.timeout, nullptr, 0) == 0) syscall(SYS_kill, helper, SIGKILL);
  errand.helper = helper;
  errand.over = true;
  if (errand.stays) syscall(SYS_wait4, helper, nullptr, 0, nullptr);
  // Returning might read the stack guard of a thread that has ended.
  return static_cast<int>(syscall(SYS_exit, 0));
}

}  // namespace

pid_t launch(std::span<const std::string> words, bool logs, std::chrono::seconds timeout) {
  auto owned = std::make_unique<Errand>(std::vector<const char*>(), logs, timespec{timeout.count(), 0},
                                        adopts_orphans());
  Errand& errand = *owned;
  for (const std::string& word : words) errand.words.push_back(word.c_str());
  errand.words.push_back(nullptr);

  const Uninterrupted uninterrupted;
  const int flags = CLONE_VM | (errand.stays ? 0 : CLONE_VFORK);
  const pid_t child = __clone(go_between, errand.stack.data() + errand.stack.size(), flags, &errand);
  if (child < 0) {
    errand.error = errno;
  } else if (errand.stays) {
    while (!errand.over && waitpid(child, nullptr, __WCLONE | WNOHANG) == 0)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    std::ignore = owned.release();  // It holds the child's stack.
  } else {
    waitpid(child, nullptr, __WCLONE);
  }
  if (errand.error != 0)
    throw std::system_error(errand.error, std::generic_category(), "starting " + words[0]);
  return errand.helper;
}

}  // namespace kiln::offload
