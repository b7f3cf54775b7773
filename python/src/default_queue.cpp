#include "default_queue.hpp"

#include <nanobind/nanobind.h>
#include <unistd.h>

#include "runtime/headroom.hpp"

namespace kiln::python {
namespace {

// Guarded by the GIL. Never destroyed: the driver may be gone by then.
Queue* chosen = nullptr;
pid_t owner = 0;

void refuse_after_fork() {
  if (owner == 0 || owner == getpid()) return;
  throw Error(Fault::unsupported,
              "OpenCL does not survive a fork; start this process with multiprocessing's 'spawn' method");
}

Queue open(std::string_view device, Profiling profiling) {
  refuse_after_fork();
  if (owner == 0) require_headroom(driver_headroom_bytes + compiler_headroom_bytes, "to open a device");
  owner = getpid();
  const nanobind::gil_scoped_release unlocked;
  return Queue(device, profiling);
}

}  // namespace

Queue default_queue() {
  refuse_after_fork();
  if (chosen == nullptr) {
    const Queue queue = open({}, Profiling::off);
    if (chosen == nullptr) chosen = new Queue(queue);
  }
  return *chosen;
}

void set_default_device(std::string_view device, Profiling profiling) {
  auto* queue = new Queue(open(device, profiling));
  delete std::exchange(chosen, queue);
}

}  // namespace kiln::python
