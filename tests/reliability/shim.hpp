// Stands between all three libraries and the OpenCL loader, to watch their calls and to make them fail.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string_view>
#include <vector>

#include "kiln/queue.hpp"

namespace kiln::test {

/// Acts while it exists. At other times calls pass through without a lock, which would hide races.
struct Shim {
  Shim();
  Shim(const Shim&) = delete;
  Shim& operator=(const Shim&) = delete;
  ~Shim();

  /// The status that a call returns in place of reaching the driver, or CL_SUCCESS to let it through.
  std::function<cl_int(std::string_view function)> verdict;
  cl_ulong memory_bytes = 0;  // What devices report, unless zero.
  bool hides_doubles_and_images = false;
  std::size_t largest_group = SIZE_MAX;  // Launches with more work-items are out of resources.
  int oversized_launches = 0;

  struct Object {
    std::string_view origin;  // The function that created it.
    int references = 1;
    Index bytes = 0;
  };
  /// What was created since the shim started, and is not yet released.
  std::map<void*, Object> live;
  [[nodiscard]] Index live_bytes() const;
  [[nodiscard]] int count_live(std::string_view origin) const;

  struct Launch {
    std::vector<cl_event> wait;
    cl_event event = nullptr;
  };
  std::vector<Launch> launches;  // Kernels and markers.
  std::vector<cl_command_queue> flushed;

  std::mutex mutex;
};

}  // namespace kiln::test
