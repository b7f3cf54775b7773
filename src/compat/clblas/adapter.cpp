#include "clblas/adapter.hpp"

#include <atomic>

#include "clBLAS.version.h"
#include "clblas/images.hpp"
#include "clblas/share.hpp"

namespace kiln::compat::clblas {
namespace {

std::atomic<bool> is_set_up = false;

/// clBLAS runs gemm and scal whether it is set up or not, and programs have come to rely on that.
bool needs_setup(Routine routine) {
  return routine != Routine::gemm && routine != Routine::scal && routine != Routine::rscal;
}

/// clBLAS reports each single element, and rotm's parameters, as one of the two vectors.
std::string_view reported_as(Routine routine, std::string_view operand) {
  if (routine == Routine::rotg) return operand == "a" || operand == "c" ? "x" : "y";
  if (operand == "result") return routine == Routine::asum || routine == Routine::amax ? "x" : "y";
  if (operand == "d1" || operand == "x1") return "x";
  return operand == "d2" || operand == "y1" || operand == "param" ? "y" : operand;
}

void submit_to(const Call& call, const Queues& given) {
  if (given.count == 0 || given.queues == nullptr) throw Error(Fault::value, "there is no queue", "queues");
  if (given.wait_count != 0 && given.wait_list == nullptr) {
    throw Error(Fault::wait_list, "the wait list is null", {}, CL_INVALID_EVENT_WAIT_LIST);
  }
  const Options options{.wait = {given.wait_list, given.wait_list + given.wait_count},
                        .event = given.events != nullptr,
                        .check_access = false};
  if (given.count == 1) {
    Event event = submit_with_images(given.queues[0], call, options);
    if (options.event) given.events[0] = event.release();
    return;
  }
  std::vector<Event> events = submit_shared({given.queues, given.count}, call, options);
  for (cl_uint queue = 0; options.event && queue < given.count; ++queue) {
    given.events[queue] = events[queue].release();
  }
}

}  // namespace

int run(Arguments arguments, const Queues& queues) noexcept {
  if (!is_set_up && needs_setup(arguments.routine)) return clblasNotInitialized;
  arguments.index_base = 1;
  const auto translate = [&](const Error& error) {
    return status_of(error, statuses_of(reported_as(arguments.routine, error.operand())),
                     clblasInvalidDevice);
  };
  return guarded([&] { submit_to(call_of(arguments), queues); }, translate, clblasInvalidOperation);
}

}  // namespace kiln::compat::clblas

using namespace kiln::compat::clblas;

clblasStatus clblasGetVersion(cl_uint* major, cl_uint* minor, cl_uint* patch) {
  if (major != nullptr) *major = clblasVersionMajor;
  if (minor != nullptr) *minor = clblasVersionMinor;
  if (patch != nullptr) *patch = clblasVersionPatch;
  return clblasSuccess;
}

clblasStatus clblasSetup() {
  is_set_up = true;
  return clblasSuccess;
}

void clblasTeardown() {
  if (!is_set_up.exchange(false)) return;
  attempt([] {
    forget_images();
    kiln::release_resources();
  });
}

cl_ulong clblasAddScratchImage(cl_context context, size_t width, size_t height, clblasStatus* status) {
  cl_ulong id = 0;
  const clblasStatus result =
      is_set_up ? attempt([&] { id = add_image(context, width, height); }) : clblasNotInitialized;
  if (status != nullptr) *status = result;
  return id;
}

clblasStatus clblasRemoveScratchImage(cl_ulong id) {
  return is_set_up ? attempt([&] { remove_image(id); }) : clblasNotInitialized;
}
