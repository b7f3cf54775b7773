#include "runtime/headroom.hpp"

#include <fmt/core.h>

#include <new>

#include "runtime/opencl.hpp"

namespace kiln {

void require_headroom(std::size_t bytes, std::string_view purpose) {
  // Volatile, or the compiler may take the allocation for granted.
  void* volatile room = ::operator new(bytes, std::nothrow);
  const bool found = room != nullptr;
  ::operator delete(room);
  if (found) return;
  throw Error(
      Fault::opencl,
      fmt::format("the process has less than the {} MiB of memory that it needs {}", bytes >> 20, purpose),
      {}, CL_OUT_OF_HOST_MEMORY);
}

}  // namespace kiln
