#include "clblas/images.hpp"

#include <map>

#include "blas/submit.hpp"
#include "common/translate.hpp"
#include "runtime/settings.hpp"
#include "runtime/workspace.hpp"

namespace kiln::compat::clblas {
namespace {

struct Image {
  std::shared_ptr<Workspace> workspace;
  cl_mem memory;  // The workspace's pool owns it.
  ImageSize size;
  bool demanded;  // Products must use images, and not only where the planner would.
};

struct Registry {
  std::mutex mutex;
  std::map<cl_ulong, Image> images;
  std::atomic<bool> used = false;  // Spares every other program the lock.
};

Registry& registry() {
  // Never destroyed: the driver may be gone by the time static destructors run.
  static Registry& instance = *new Registry;
  return instance;
}

std::shared_ptr<Workspace> first_with_images(cl_context context) {
  if (context == nullptr) throw_opencl(CL_INVALID_CONTEXT, "adding a scratch image");
  for (cl_device_id device : devices_of(context)) {
    if (auto workspace = Workspace::of(context, device); workspace->device().image_width > 0)
      return workspace;
  }
  return nullptr;
}

/// How programs ask clBLAS for its image-backed kernels.
bool images_demanded() {
  constexpr std::array names{"AMD_CLBLAS_GEMM_IMPLEMENTATION", "AMD_CLBLAS_TRMM_IMPLEMENTATION",
                             "AMD_CLBLAS_TRSM_IMPLEMENTATION"};
  return std::any_of(names.begin(), names.end(), [](const char* name) { return variable(name) == "1"; });
}

}  // namespace

cl_ulong add_image(cl_context context, std::size_t width, std::size_t height) {
  std::shared_ptr<Workspace> workspace = first_with_images(context);
  if (!workspace) return 0;
  const ImageSize size{index(width), index(height)};
  const Device& device = workspace->device();
  if (std::min(size.width, size.height) < 1 || size.width > device.image_width ||
      size.height > device.image_height) {
    throw_opencl(CL_INVALID_IMAGE_SIZE, "adding a scratch image");
  }
  cl_mem memory = workspace->scratch().pin_image(size);
  const auto id = static_cast<cl_ulong>(reinterpret_cast<std::uintptr_t>(memory));
  const std::lock_guard lock(registry().mutex);
  registry().images.emplace(id, Image{std::move(workspace), memory, size, images_demanded()});
  registry().used = true;
  return id;
}

void remove_image(cl_ulong id) {
  if (id == 0) return;
  const std::lock_guard lock(registry().mutex);
  const auto node = registry().images.extract(id);
  if (!node) throw Error(Fault::value, "no image has that id", "id");
  node.mapped().workspace->scratch().unpin_image(node.mapped().memory);
}

void forget_images() {
  const std::lock_guard lock(registry().mutex);
  registry().images.clear();
  registry().used = false;
}

Event submit_with_images(cl_command_queue queue, const Call& call, const Options& options) {
  if (!registry().used) return submit(queue, call, options);
  return submit_adjusted(queue, call, options, [queue](Device& device, Policy& policy) {
    const QueueInfo info = inspect(queue);
    const std::lock_guard lock(registry().mutex);
    for (const auto& [id, image] : registry().images) {
      if (image.workspace->context() != info.context || image.workspace->device_id() != info.device) continue;
      device.image_width = std::min(device.image_width, image.size.width);
      device.image_height = std::min(device.image_height, image.size.height);
      if (image.demanded && policy.forced.empty()) policy.forced = {{Family::matmul, Pipeline::image}};
    }
  });
}

}  // namespace kiln::compat::clblas
