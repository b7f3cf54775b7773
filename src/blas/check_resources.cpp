#include <fmt/core.h>

#include <bit>

#include "blas/validate.hpp"
#include "runtime/devices.hpp"

namespace kiln {
namespace {

struct Use {
  std::string_view name;
  bool reads = true;
  bool writes = false;
  std::span<const Index> offsets{};
};

/// Returns the alignment of the buffer's first byte.
std::uint8_t check_buffer(const Call& call, const View& view, const Use& use, const QueueInfo& queue) {
  const auto refusal = [&](Fault fault, std::string_view reason) {
    return Error(fault, fmt::format("{}: {} ({}) {}", routine_name(call), use.name, describe(view), reason),
                 std::string(use.name), fault == Fault::buffer ? CL_INVALID_MEM_OBJECT : 0);
  };
  cl_mem_object_type kind = 0;
  if (view.buffer == nullptr ||
      clGetMemObjectInfo(view.buffer, CL_MEM_TYPE, sizeof kind, &kind, nullptr) != CL_SUCCESS ||
      kind != CL_MEM_OBJECT_BUFFER) {
    throw refusal(Fault::buffer, "has no valid buffer");
  }
  if (query<cl_context>(clGetMemObjectInfo, view.buffer, CL_MEM_CONTEXT) != queue.context) {
    // This is also where an object that is no queue shows, if the driver has answered for it.
    const std::vector<cl_device_id> devices = all_devices();
    if (std::find(devices.begin(), devices.end(), queue.device) == devices.end()) refuse_queue();
    throw refusal(Fault::buffer, "is in a buffer from another context than the queue's");
  }
  const auto flags = query<cl_mem_flags>(clGetMemObjectInfo, view.buffer, CL_MEM_FLAGS);
  if (use.writes && (flags & CL_MEM_READ_ONLY) != 0)
    throw refusal(Fault::buffer, "is an output in a read-only buffer");
  if (use.reads && (flags & CL_MEM_WRITE_ONLY) != 0)
    throw refusal(Fault::buffer, "is an input in a write-only buffer");

  Footprint stored = footprint(use.offsets.empty() ? view : view.batched(1, 0));
  if (!use.offsets.empty()) {
    const auto [low, high] = std::minmax_element(use.offsets.begin(), use.offsets.end());
    stored.first += *low;
    stored.last += *high;
  }
  const auto capacity = static_cast<Index>(query<std::size_t>(clGetMemObjectInfo, view.buffer, CL_MEM_SIZE)) /
                        bytes_of(view.type);
  if (stored.first < 0 || stored.last >= capacity) {
    throw refusal(Fault::buffer_size, fmt::format("spans elements {} to {}, but its buffer holds {}",
                                                  stored.first, stored.last, capacity));
  }

  constexpr std::uintptr_t promised = 128;
  if ((flags & CL_MEM_USE_HOST_PTR) == 0) return promised;
  // Devices that share the host's memory use the caller's pointer however it is aligned.
  const auto host =
      reinterpret_cast<std::uintptr_t>(query<void*>(clGetMemObjectInfo, view.buffer, CL_MEM_HOST_PTR));
  return static_cast<std::uint8_t>(1U << std::countr_zero(host | promised));
}

void check_view(const Call& call, View& view, const Use& use, const QueueInfo& queue) {
  if (!is_empty(view) && batch_count(call) > 0) view.buffer_alignment = check_buffer(call, view, use, queue);
}

void check_scalar(const Call& call, const Scalar& scalar, std::string_view name, const QueueInfo& queue) {
  if (!scalar.in_buffer) return;
  View element =
      View::vector(arithmetic_type(call.operands[0].type), scalar.buffer, 1, 1, scalar.offset, name);
  check_view(call, element, {name}, queue);
}

void check_wait_list(const std::vector<cl_event>& events, cl_context context) {
  for (std::size_t position = 0; position < events.size(); ++position) {
    cl_context owner = nullptr;
    if (events[position] != nullptr)
      clGetEventInfo(events[position], CL_EVENT_CONTEXT, sizeof(cl_context), &owner, nullptr);
    if (owner == context) continue;
    throw Error(Fault::wait_list,
                fmt::format("wait list: entry {} is not an event of the queue's context", position), {},
                owner == nullptr ? CL_INVALID_EVENT_WAIT_LIST : CL_INVALID_CONTEXT);
  }
}

bool overwrites_output(const Call& call) {
  constexpr std::array with_beta{Operation::axpby, Operation::had, Operation::gemv, Operation::gemm,
                                 Operation::rank2k};
  return call.beta.is(0) && call.lists.betas.empty() &&
         std::find(with_beta.begin(), with_beta.end(), call.operation) != with_beta.end();
}

}  // namespace

void check_resources(Call& call, const Options& options, const QueueInfo& queue) {
  if (options.math > Math::plain) throw Error(Fault::value, "the math option is unknown", "math");
  const OperationInfo& operation = info(call.operation);
  // The matrix comes first, as in clBLAS and CLBlast, although a rank update lists it last.
  const std::size_t first = call.operation == Operation::rank1 || call.operation == Operation::rank2 ? 2 : 0;
  for (std::size_t turn = 0; turn < operation.operand_count(); ++turn) {
    const std::size_t index = (first + turn) % operation.operand_count();
    const Access access = operation.roles.at(index).access;
    Use use{operand_name(call, index),
            access == Access::read || (access == Access::update && !overwrites_output(call)),
            access != Access::read, listed_offsets(call, index)};
    if (!options.check_access) use.reads = use.writes = false;
    check_view(call, call.operands.at(index), use, queue);
    if (access != Access::read && call.operands.at(index).count > few_items) check_overlap(call, index);
  }
  check_view(call, call.epilogue.bias, {"bias"}, queue);
  check_scalar(call, call.alpha, "alpha", queue);
  check_scalar(call, call.beta, "beta", queue);
  check_wait_list(options.wait, queue.context);
}

void check_precision(const Call& call, const Device& device) {
  if (is_double(call.operands[0].type) && !device.doubles) {
    throw Error(Fault::unsupported,
                fmt::format("{}: {} has no double precision", routine_name(call), device.name));
  }
}

}  // namespace kiln
