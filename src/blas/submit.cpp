#include "blas/submit.hpp"

#include "blas/call_log.hpp"
#include "blas/validate.hpp"
#include "runtime/executor.hpp"
#include "runtime/log.hpp"

namespace kiln {

Event submit_adjusted(cl_command_queue queue, const Call& call, const Options& options,
                      const Adjust& adjust) try {
  Call checked = check_shapes(call);
  if (logs(LogLevel::calls)) log_call(checked, options.math);
  const QueueInfo info = inspect(queue);
  check_resources(checked, options, info);
  const std::shared_ptr<Workspace> workspace = Workspace::of(info.context, info.device, queue);
  Policy policy = default_policy(*workspace, options.math);
  std::optional<Device> adjusted;
  if (adjust) adjust(adjusted.emplace(workspace->device()), policy);
  const Device& device = adjusted ? *adjusted : workspace->device();
  check_precision(checked, device);
  return execute(*workspace, info, checked, options, device, std::move(policy),
                 adjust ? nullptr : &workspace->plans());
} catch (const Error& error) {
  log_detail(std::string("refused: ") + error.what());
  throw;
}

Event submit(cl_command_queue queue, const Call& call, const Options& options) {
  return submit_adjusted(queue, call, options, {});
}

void release_resources() { Workspace::release_all(); }

}  // namespace kiln
