// The order of calls on device arrays. A read waits for earlier writes, and a write for earlier reads too.
// Both leave their events in the array's `events`, where pyopencl's own operations find them.
#pragma once

#include "request.hpp"

namespace kiln::python {

/// What one call waits for. It holds each event, since other threads may drop theirs while the GIL is free.
class Waits {
 public:
  explicit Waits(Request& request);

  [[nodiscard]] const Options& options() const { return options_; }
  /// Leaves the call's event on its device arrays.
  void record(Request& request, cl_command_queue queue, const Event& done) const;

 private:
  void add(const Request& request, nb::handle event);

  Options options_;
  std::vector<nb::object> events_;
};

/// The event of the calling thread's latest call. Throws unless that call's queue had profiling on.
Event last_event();

}  // namespace kiln::python
