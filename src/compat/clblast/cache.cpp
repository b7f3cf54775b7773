// CLBlast's ClearCache and FillCache.
#include "clblast/adapter.hpp"
#include "kiln/buffer.hpp"

namespace kiln::compat::blast {
namespace {

/// Kiln's kernels depend on the problem, so no list covers them all. These are the ones that most programs
/// meet first. They are run, because some drivers finish compiling only then.
void fill_cache(cl_device_id device) {
  constexpr Index size = 512;
  const Queue queue(device);
  const std::vector<float> zeros(size * size);
  const std::array buffers{Buffer(queue, zeros), Buffer(queue, zeros), Buffer(queue, zeros)};
  for (const Routine routine : {Routine::copy, Routine::scal, Routine::axpy, Routine::dot, Routine::nrm2,
                                Routine::gemv, Routine::gemm}) {
    Arguments arguments{.routine = routine, .m = size, .n = size, .k = size, .alpha = 2};
    for (std::size_t operand = 0; operand < info(routine).operand_count(); ++operand) {
      arguments.operands.at(operand) = {buffers.at(operand), 0, least_step(arguments, operand)};
    }
    submit(queue, to_call(arguments), {.event = false});
  }
  queue.finish();
}

}  // namespace
}  // namespace kiln::compat::blast

using namespace kiln::compat::blast;

CLBlastStatusCode CLBlastClearCache() {
  return static_cast<CLBlastStatusCode>(attempt(kiln::release_resources));
}

CLBlastStatusCode CLBlastFillCache(cl_device_id device) {
  return static_cast<CLBlastStatusCode>(attempt([&] { fill_cache(device); }));
}

clblast::StatusCode clblast::ClearCache() { return static_cast<StatusCode>(CLBlastClearCache()); }

clblast::StatusCode clblast::FillCache(cl_device_id device) {
  return static_cast<StatusCode>(CLBlastFillCache(device));
}
