#include "offload/helper/lifetime.hpp"

#include <dlfcn.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <new>
#include <thread>

#include "offload/channel/mailbox.hpp"

namespace kiln::offload {

void stand_apart() {
  setsid();
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  std::signal(SIGPIPE, SIG_IGN);  // Nobody may be reading the log.
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  // A driver's crash leaves no file in the program's folder.
  constexpr rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  // If memory runs out, the kernel ends this process first, and the program carries on.
  std::ofstream("/proc/self/oom_score_adj") << "1000";
}

void end_when_memory_runs_out() {
  // A portable build has a C++ library of its own, besides the driver's.
  void* library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
  void* set_handler = library == nullptr ? nullptr : dlsym(library, "_ZSt15set_new_handlerPFvvE");
  if (set_handler != nullptr)
    reinterpret_cast<decltype(&std::set_new_handler)>(set_handler)([] { _exit(1); });
}

void end_with(pid_t program, const Segment& mailbox) {
  // It tells at once that the program has ended. A kernel too old for it leaves poll only to sleep.
  const auto descriptor = static_cast<int>(syscall(SYS_pidfd_open, program, 0));
  std::thread([descriptor, program, &mailbox] {
    pollfd ending{.fd = descriptor, .events = POLLIN, .revents = 0};
    while (poll(&ending, 1, watch_period.count()) <= 0 && mailbox.is_shared() && kill(program, 0) == 0) {
    }
    kill(-getpid(), SIGKILL);
  }).detach();
}

}  // namespace kiln::offload
