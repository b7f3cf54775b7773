#include "clblast/adapter.hpp"

#include "blas/validate.hpp"

namespace kiln::compat::blast {
namespace {

OperandStatuses statuses_of(std::string_view operand) {
  if (operand == "z") return {CLBlastInvalidVectorZ, CLBlastInvalidIncrementZ, CLBlastInsufficientMemoryZ};
  constexpr std::array elements{"result", "param", "s", "d1", "d2", "x1", "y1"};
  if (std::find(elements.begin(), elements.end(), operand) == elements.end())
    return compat::statuses_of(operand);
  return {CLBlastInvalidVectorScalar, CLBlastInvalidValue, CLBlastInsufficientMemoryScalar};
}

/// Where CLBlast's reading of an argument is not that of BLAS.
Arguments as_clblast_means(Arguments arguments) {
  if (!is_complex(arguments.type)) return arguments;
  const bool transposed = transposes(arguments.trans_a);
  Index& result = arguments.operands[1].offset;
  switch (arguments.routine) {
    case Routine::max: arguments.routine = Routine::amax; break;
    case Routine::min: arguments.routine = Routine::amin; break;
    case Routine::nrm2:
    case Routine::asum: result = 2 * std::clamp<Index>(result, -1, View::unbounded); break;
    case Routine::syrk:
    case Routine::syr2k:
      if (transposed) arguments.trans_a = Transposition::transpose;
      break;
    case Routine::herk:
    case Routine::her2k:
      if (transposed) arguments.trans_a = Transposition::conjugate_transpose;
      break;
    default: break;
  }
  return arguments;
}

void submit_to(const Call& call, const Destination& destination) {
  Event event = submit(queue_at(destination.queue), call,
                       {.event = destination.event != nullptr, .check_access = false});
  if (destination.event != nullptr) *destination.event = event.release();
}

/// The first `count` entries of a host array, each `size` bytes long, as `convert` reads them.
template <class Convert>
auto read_list(const void* list, Index count, std::size_t size, const Convert& convert) {
  if (list == nullptr && count > 0) throw Error(Fault::value, "a batch's host array is null", "list");
  std::vector<decltype(convert(list))> values(static_cast<std::size_t>(count));
  for (std::size_t item = 0; item < values.size(); ++item) {
    values[item] = convert(static_cast<const std::byte*>(list) + item * size);
  }
  return values;
}

Call to_call(const Convolved& given) {
  if (given.mode > KernelMode::convolution)
    throw Error(Fault::value, "the kernel mode is unknown", "kernel_mode");
  Call call{.operation = given.operation,
            .convolution = {given.channels,
                            {given.height, given.width},
                            {given.kernel_h, given.kernel_w},
                            {given.pad_h, given.pad_w},
                            {given.stride_h, given.stride_w},
                            {given.dilation_h, given.dilation_w},
                            given.mode == KernelMode::convolution}};
  const PatchSizes sizes = patch_sizes(call);
  const OperationInfo& operation = info(given.operation);
  for (std::size_t index = 0; index < operation.operand_count(); ++index) {
    const std::string_view name = operation.roles.at(index).name;
    const Index rows = name == "image" ? sizes.image : name == "weights" ? sizes.depth : sizes.pixels;
    const Index cols = name == "image" ? 1 : name == "columns" ? sizes.depth : given.kernels;
    const Placement& at = given.operands.at(index);
    View& view = call.operands.at(index);
    view = View::dense(given.type, at.buffer, rows, cols, Layout::column_major, rows, at.offset, name);
    if (name != "weights") view = view.batched(given.batch, std::min(cols, View::unbounded / rows) * rows);
  }
  return call;
}

}  // namespace

int status_of(const Error& error) {
  return compat::status_of(error, statuses_of(error.operand()), CLBlastNoDoublePrecision);
}

int run(const Arguments& arguments, const Destination& destination) noexcept {
  return attempt([&] { submit_to(call_of(as_clblast_means(arguments)), destination); });
}

int run(Arguments arguments, const HostLists& lists, const Destination& destination) noexcept {
  if (arguments.batch < 0) return CLBlastInvalidBatchCount;
  return attempt([&] {
    const RoutineInfo& routine = info(arguments.routine);
    std::array<std::vector<Index>, 3> offsets;
    for (std::size_t operand = 0; operand < routine.operand_count(); ++operand) {
      offsets.at(operand) =
          read_list(lists.offsets.at(operand), arguments.batch, sizeof(std::size_t),
                    [](const void* at) { return index(*static_cast<const std::size_t*>(at)); });
    }
    const auto scalars = [&](const void* list, Parameter which) {
      return read_list(list, routine.takes(which) ? arguments.batch : 0,
                       static_cast<std::size_t>(bytes_of(arguments.type)),
                       [&](const void* at) { return decode(arguments.type, at); });
    };
    const auto alphas = scalars(lists.alphas, takes_alpha);
    const auto betas = scalars(lists.betas, takes_beta);
    arguments.lists = {{offsets[0], offsets[1], offsets[2]}, alphas, betas};
    submit_to(to_call(arguments), destination);
  });
}

int run(const Convolved& arguments, const Destination& destination) noexcept {
  // The operands report as the matrices of the product that they stand for.
  const auto translate = [&](const Error& error) {
    const std::string& name = error.operand();
    const char* matrix = name == "image" ? "a" : name == "result" ? "c" : "b";
    return compat::status_of(error, statuses_of(matrix), CLBlastNoDoublePrecision);
  };
  return guarded([&] { submit_to(to_call(arguments), destination); }, translate, CLBlastUnexpectedError);
}

int temp_size(const cl_command_queue* queue, std::size_t* bytes) noexcept {
  if (bytes == nullptr) return CLBlastInvalidValue;
  *bytes = 0;
  return attempt([&] { inspect(queue_at(queue)); });
}

}  // namespace kiln::compat::blast
