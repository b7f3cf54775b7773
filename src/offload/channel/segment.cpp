#include "offload/channel/segment.hpp"

#include <sys/mman.h>
#include <sys/shm.h>

#include <system_error>

namespace kiln::offload {
namespace {

constexpr int owner_only = 0600;

[[noreturn]] void refuse() { throw std::system_error(errno, std::generic_category(), "sharing memory"); }

}  // namespace

Segment Segment::create(Index bytes) {
  const int id = shmget(IPC_PRIVATE, static_cast<std::size_t>(bytes), owner_only);
  if (id < 0) refuse();
  // Linux lets others attach a removed segment for as long as someone holds it.
  const auto remove = [](const int* created) { shmctl(*created, IPC_RMID, nullptr); };
  const std::unique_ptr<const int, decltype(remove)> removal(&id);
  return attach(id);
}

Segment Segment::attach(int id) {
  shmid_ds status{};
  if (shmctl(id, IPC_STAT, &status) != 0) refuse();
  void* data = shmat(id, nullptr, 0);
  if (reinterpret_cast<std::intptr_t>(data) == -1) refuse();
  madvise(data, status.shm_segsz, MADV_DONTFORK);
  Segment segment;
  segment.id_ = id;
  segment.bytes_ = static_cast<Index>(status.shm_segsz);
  segment.data_.reset(static_cast<std::byte*>(data));
  return segment;
}

void Segment::replace(void* pages, Index bytes) {
  const int id = shmget(IPC_PRIVATE, static_cast<std::size_t>(bytes), owner_only);
  if (id < 0) return;
  shmat(id, pages, SHM_REMAP);
  shmctl(id, IPC_RMID, nullptr);
}

bool Segment::is_shared() const {
  shmid_ds status{};
  return shmctl(id_, IPC_STAT, &status) == 0 && status.shm_nattch > 1;
}

void Segment::Detach::operator()(std::byte* data) const { shmdt(data); }

}  // namespace kiln::offload
