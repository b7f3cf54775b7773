// Queues, events, and the function that every routine ends in.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "kiln/call.hpp"
#include "kiln/error.hpp"
#include "kiln/opencl.hpp"

namespace kiln {

/// Owns one reference to an OpenCL object.
template <class Raw, cl_int (*retain_object)(Raw), cl_int (*release_object)(Raw)>
class Handle {
 public:
  Handle() = default;
  /// Takes over the caller's reference.
  explicit Handle(Raw raw) : raw_(raw) {}
  Handle(const Handle& other) : Handle(share(other.raw_)) {}
  Handle(Handle&& other) noexcept : raw_(other.release()) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~Handle() {
    if (raw_ != nullptr) release_object(raw_);
  }

  /// Adds a reference of its own.
  static Handle share(Raw raw) {
    if (raw != nullptr) retain_object(raw);
    return Handle(raw);
  }

  [[nodiscard]] Raw get() const { return raw_; }
  operator Raw() const { return raw_; }
  /// Hands the reference to the caller.
  [[nodiscard]] Raw release() { return std::exchange(raw_, nullptr); }

 private:
  Raw raw_ = nullptr;
};

using MemoryHandle = Handle<cl_mem, clRetainMemObject, clReleaseMemObject>;
using ContextHandle = Handle<cl_context, clRetainContext, clReleaseContext>;
using QueueHandle = Handle<cl_command_queue, clRetainCommandQueue, clReleaseCommandQueue>;

/// Completes when all the work of one call has.
class KILN_API Event : public Handle<cl_event, clRetainEvent, clReleaseEvent> {
 public:
  using Handle::Handle;
  Event(Handle handle) : Handle(std::move(handle)) {}
  /// For work that starts with that of `first` and ends with that of `last`. `first` may be empty.
  Event(Event first, Handle last)
      : Handle(std::move(last)), first_(std::move(first.first_ != nullptr ? first.first_ : first)) {}

  void wait() const;
  /// Waits, and gives the device's time from the start of the call's first launch to the end of its last.
  /// Throws unless the call's queue has profiling on.
  [[nodiscard]] double seconds() const;

 private:
  Handle first_;  // Empty if there is one launch, or no profiling.
};

enum class Profiling : std::uint8_t { off, on };

/// An in-order queue in a context of its own. Routines take any cl_command_queue; this is a convenience.
class KILN_API Queue : public QueueHandle {
 public:
  /// `device` is "gpu", "cpu", a number from `kiln devices`, or part of a device's name. If it is empty,
  /// KILN_DEVICE decides, and without that the best GPU, else the CPU. Throws if nothing matches.
  explicit Queue(std::string_view device = {}, Profiling profiling = Profiling::off);
  explicit Queue(cl_device_id device, Profiling profiling = Profiling::off);
  explicit Queue(Profiling profiling) : Queue(std::string_view(), profiling) {}

  [[nodiscard]] std::string device_name() const;
  void finish() const;

 private:
  ContextHandle context_;  // Intel's driver refuses a context that only its queues hold.
};

struct Options {
  /// Events that must complete before the call's first step starts.
  std::vector<cl_event> wait{};
  Math math = Math::automatic;
  /// False returns an empty Event, which saves the driver some time on each call.
  bool event = true;
  /// False accepts an input in a write-only buffer and an output in a read-only one, as clBLAS and CLBlast
  /// do.
  bool check_access = true;
};

/// Checks `call`, enqueues its work and returns without waiting. Safe to use from any thread.
KILN_API Event submit(cl_command_queue queue, const Call& call, const Options& options = {});

/// Drops the compiled kernels and scratch memory held for every context. Work in flight is not affected.
KILN_API void release_resources();

}  // namespace kiln
