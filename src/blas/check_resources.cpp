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

/// Also notes the alignment of the buffer's first byte.
Origin check_buffer(const Call& call, View& view, const Use& use, const QueueInfo& queue) {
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

  const Footprint stored = footprint(view, use.offsets);
  const auto capacity = static_cast<Index>(query<std::size_t>(clGetMemObjectInfo, view.buffer, CL_MEM_SIZE)) /
                        bytes_of(view.type);
  if (stored.first < 0 || stored.last >= capacity) {
    throw refusal(Fault::buffer_size, fmt::format("spans elements {} to {}, but its buffer holds {}",
                                                  stored.first, stored.last, capacity));
  }

  constexpr std::uint64_t promised = 128;
  if ((flags & CL_MEM_USE_HOST_PTR) == 0) {
    view.buffer_alignment = promised;
    auto* const parent = query<cl_mem>(clGetMemObjectInfo, view.buffer, CL_MEM_ASSOCIATED_MEMOBJECT);
    if (parent == nullptr) return {view.buffer};
    return {parent, static_cast<Index>(query<std::size_t>(clGetMemObjectInfo, view.buffer, CL_MEM_OFFSET))};
  }
  // Devices that share the host's memory use the caller's pointer however it is aligned.
  const Index host = untagged_address(query<void*>(clGetMemObjectInfo, view.buffer, CL_MEM_HOST_PTR));
  view.buffer_alignment =
      static_cast<std::uint8_t>(1U << std::countr_zero(static_cast<std::uint64_t>(host) | promised));
  return {nullptr, host};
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

void check_resources(Call& call, const Options& options, const QueueInfo& queue,
                     std::span<const BatchAxis> axes) {
  if (options.math > Math::plain) throw Error(Fault::value, "the math option is unknown", "math");
  Origins origins;
  const bool has_items = batch_count(call) > 0;
  const auto check_view = [&](std::size_t number, View& view, const Use& use) {
    if (!is_empty(view) && has_items) origins.at(number) = check_buffer(call, view, use, queue);
  };
  const OperationInfo& operation = info(call.operation);
  // The matrix comes first, as in clBLAS and CLBlast, although a rank update lists it last.
  const std::size_t first = call.operation == Operation::rank1 || call.operation == Operation::rank2 ? 2 : 0;
  for (std::size_t turn = 0; turn < operation.operand_count(); ++turn) {
    const std::size_t index = (first + turn) % operation.operand_count();
    const Access access = operation.roles.at(index).access;
    Use use{operand_name(call, index),
            access == Access::read || (access == Access::update && !overwrites_output(call)),
            access != Access::read, listed_offsets(call.lists, index)};
    if (!options.check_access) use.reads = use.writes = false;
    check_view(index, call.operands.at(index), use);
    if (access != Access::read && !axes.empty()) check_overlap(call, index, axes);
  }
  for (std::size_t number = alpha_view; number < view_count(call); ++number) {
    View view = view_at(call, number);
    if (is_empty(view)) continue;
    check_view(number, view, {number == alpha_view ? "alpha" : number == beta_view ? "beta" : "bias"});
    replace_view(call, number, view);
  }
  check_wait_list(options.wait, queue.context);
  call.overwritten = find_overwritten(call, origins, axes);
}

void check_precision(const Call& call, const Device& device) {
  if (is_double(call.operands[0].type) && !device.doubles) {
    throw Error(Fault::unsupported,
                fmt::format("{}: {} has no double precision", routine_name(call), device.name));
  }
}

}  // namespace kiln
