#include "runtime/retreat.hpp"

namespace kiln {
namespace {

constexpr int most_retreats = 8;
/// Each of these shortages leaves a quarter of the scratch memory, and the next one none.
constexpr int shortages_with_scratch = 3;
/// No kernel is refused for using this much local memory, which every device has.
constexpr Index least_local_bytes = 1024;

}  // namespace

bool Retreat::from(const Error& error, const Plan& plan, CompiledKernel* culprit) {
  if (++retreats_ > most_retreats) return false;
  const cl_int status = error.status();
  if (blames_memory(status, culprit) && give_up_memory(plan)) return true;
  if (culprit == nullptr) {
    lasting_ = lasting_ && !is_shortage(status);
    return give_up_images(plan);
  }
  if (!give_up_needs_of(*culprit, status, plan)) return false;
  if (culprit->refused) return true;
  lasting_ = false;
  if (!is_shortage(status) || status == CL_OUT_OF_RESOURCES) suspects_.emplace_back(culprit, error);
  return true;
}

void Retreat::remember_refusals() const {
  for (const auto& [kernel, error] : suspects_) kernel->refuse(error);
}

bool Retreat::blames_memory(cl_int status, const CompiledKernel* culprit) const {
  if (culprit == nullptr) return is_shortage(status);
  if (!culprit->ready || culprit->refused) return false;
  // A launch that is out of resources may lack registers, or buffers that the driver allocates late.
  return status == CL_OUT_OF_RESOURCES ? shortages_ == 0 : is_shortage(status);
}

bool Retreat::give_up_memory(const Plan& plan) {
  const Index bytes = std::min(policy_.scratch_limit, plan.scratch_bytes + image_bytes(plan));
  if (bytes == 0) return false;
  policy_.scratch_limit = ++shortages_ <= shortages_with_scratch ? bytes / 4 : 0;
  lasting_ = false;
  return true;
}

bool Retreat::give_up_images(const Plan& plan) {
  if (plan.images.empty()) return false;
  to_lessen().image_width = to_lessen().image_height = 0;
  return true;
}

bool Retreat::give_up_needs_of(const CompiledKernel& culprit, cl_int status, const Plan& plan) {
  const Kernel& kernel = culprit.generated;
  Device& device = to_lessen();
  const bool group_may_shrink = kernel.group_size > 1 && kernel.group_size <= device.max_group;
  if (status != CL_INVALID_WORK_GROUP_SIZE || !group_may_shrink) {
    if (kernel.uses_images) return give_up_images(plan);
    if (const Features needed = kernel.needs & device.features; needed != 0) {
      const Features beyond_ptx = needed & ~Features{feature_ptx};
      give_up(beyond_ptx != 0 ? beyond_ptx : device.features);
      return true;
    }
  }
  if (group_may_shrink) {
    const int limit = culprit.ready ? culprit.group_limit : 0;  // Another thread may be building it.
    device.max_group = limit > 0 && limit < kernel.group_size ? limit : kernel.group_size / 2;
    return true;
  }
  if (kernel.local_bytes > least_local_bytes && kernel.local_bytes <= device.local_bytes) {
    device.local_bytes = kernel.local_bytes / 2;
    return true;
  }
  return give_up_images(plan);
}

}  // namespace kiln
