// A driver pins the memory that it allocates for a mapped buffer, but need not pin memory that it is given.
// Where it allocates by an anonymous shared mapping, this program's mmap puts a System V segment there, which
// behaves the same and has a name. Any other driver is given a segment.
#include "offload/helper/staging.hpp"

#include <dlfcn.h>
#include <sys/mman.h>

#include <atomic>
#include <cinttypes>
#include <cstdio>
#include <fstream>
#include <optional>

namespace kiln::offload {
namespace {

std::atomic<bool> names_mappings = false;

class NamedMappings {
 public:
  NamedMappings() { names_mappings = true; }
  NamedMappings(const NamedMappings&) = delete;
  NamedMappings& operator=(const NamedMappings&) = delete;
  ~NamedMappings() { names_mappings = false; }
};

/// Empty unless one segment holds all these bytes. The kernel lists a segment's number as its inode.
std::optional<SharedPlace> place_of(const std::byte* data, Index bytes) {
  const auto first = reinterpret_cast<std::uintptr_t>(data);
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    std::uintptr_t start = 0;
    std::uintptr_t end = 0;
    std::uintptr_t offset = 0;
    int id = 0;
    constexpr const char* form = "%" SCNxPTR "-%" SCNxPTR " %*s %" SCNxPTR " %*s %d";
    if (line.contains(" /SYSV") && std::sscanf(line.c_str(), form, &start, &end, &offset, &id) == 4 &&
        start <= first && first + bytes <= end)
      return SharedPlace{id, static_cast<Index>(first - start + offset)};
  }
  return std::nullopt;
}

void* map_memory(void* address, std::size_t bytes, int access, int flags, int descriptor, off64_t offset) {
  static const auto next = reinterpret_cast<decltype(&mmap64)>(dlsym(RTLD_NEXT, "mmap64"));
  void* mapped = next(address, bytes, access, flags, descriptor, offset);
  const bool suits = (flags & (MAP_TYPE | MAP_ANONYMOUS | MAP_HUGETLB)) == (MAP_SHARED | MAP_ANONYMOUS) &&
                     access == (PROT_READ | PROT_WRITE);
  if (names_mappings && suits && mapped != MAP_FAILED) Segment::replace(mapped, static_cast<Index>(bytes));
  return mapped;
}

}  // namespace

Staging::Staging(cl_context context, cl_command_queue queue, Index bytes) : queue_(queue) {
  {
    const NamedMappings named;
    map(context, CL_MEM_ALLOC_HOST_PTR, bytes, nullptr);
  }
  if (const std::optional<SharedPlace> place = place_of(data_, bytes)) {
    place_ = *place;
    return;
  }
  unmap();
  own_ = Segment::create(bytes);
  map(context, CL_MEM_USE_HOST_PTR, bytes, own_.data());
  place_ = {own_.id(), 0};
}

void Staging::map(cl_context context, cl_mem_flags flags, Index bytes, void* memory) {
  const auto size = static_cast<std::size_t>(bytes);
  buffer_ = create<MemoryHandle>("pinning memory", clCreateBuffer, context, flags, size, memory);
  data_ = static_cast<std::byte*>(create<void*>("mapping memory", clEnqueueMapBuffer, queue_, buffer_.get(),
                                                CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, nullptr,
                                                nullptr));
}

void Staging::unmap() {
  clEnqueueUnmapMemObject(queue_, buffer_, data_, 0, nullptr, nullptr);
  clFinish(queue_);
  buffer_ = MemoryHandle();
}

}  // namespace kiln::offload

extern "C" {
KILN_API void* mmap(void* address, std::size_t bytes, int access, int flags, int descriptor,
                    off_t offset) noexcept {
  return kiln::offload::map_memory(address, bytes, access, flags, descriptor, offset);
}
KILN_API void* mmap64(void* address, std::size_t bytes, int access, int flags, int descriptor,
                      off64_t offset) noexcept {
  return kiln::offload::map_memory(address, bytes, access, flags, descriptor, offset);
}
}
