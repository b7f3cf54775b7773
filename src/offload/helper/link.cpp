#include "offload/helper/link.hpp"

#include <bit>
#include <cstdlib>

#include "runtime/devices.hpp"
#include "runtime/settings.hpp"

namespace kiln::offload {
namespace {

QueueHandle new_queue(cl_context context, cl_device_id id) {
  return create<QueueHandle>("creating a queue", clCreateCommandQueue, context, id,
                             cl_command_queue_properties{0});
}

std::size_t local_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK",
                           "PALS_LOCAL_RANKID", "SLURM_LOCALID"}) {
    if (const char* rank = std::getenv(name)) return std::strtoul(rank, nullptr, 10);
  }
  return 0;
}

}  // namespace

Index BlockPool::block_bytes(Index bytes) {
  return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(std::max<Index>(bytes, 256))));
}

Block BlockPool::take(Index bytes, Index spare_limit) {
  bytes = block_bytes(bytes);
  if (const auto found = spare_.find(bytes); found != spare_.end()) {
    spare_bytes_ -= bytes;
    return std::move(spare_.extract(found).mapped());
  }
  trim(spare_limit);
  if (queue_ == nullptr) return {create_buffer(context_, bytes), bytes};
  return {MemoryHandle(), bytes, std::make_shared<const Staging>(context_, queue_, bytes)};
}

void BlockPool::give_back(Block block) {
  spare_bytes_ += block.bytes;
  spare_.emplace(block.bytes, std::move(block));
}

void BlockPool::trim(Index spare_limit) {
  while (!spare_.empty() && spare_bytes_ > spare_limit)
    spare_bytes_ -= spare_.extract(std::prev(spare_.end())).key();
}

cl_device_id device_for_this_rank() {
  cl_device_id best = select_device({});
  const std::string_view wanted = variable("KILN_DEVICE");
  if (!wanted.empty() && wanted.find_first_not_of("0123456789") == std::string_view::npos) return best;
  const auto name = [](cl_device_id id) { return query_text(clGetDeviceInfo, id, CL_DEVICE_NAME); };
  std::vector<cl_device_id> alike = all_devices();
  std::erase_if(alike, [&](cl_device_id id) { return name(id) != name(best); });
  return alike.at(local_rank() % alike.size());
}

Link::Link(cl_device_id id)
    : compute(id),
      context(inspect(compute).context),
      uploads(new_queue(context, id)),
      downloads(new_queue(context, id)),
      on_device(context, nullptr),
      pinned(context, uploads) {}

}  // namespace kiln::offload
