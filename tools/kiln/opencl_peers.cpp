// CLBlast and clBLAS, through their C interfaces.
#include <fmt/core.h>

#include "blas/call_text.hpp"
#include "check/cblas.hpp"
#include "contestant.hpp"
#include "json.hpp"
#include "os/os.hpp"
#include "runtime/opencl.hpp"

namespace kiln {
namespace {

/// Both spell the precision with a capital, as in Sgemm and iSamax.
std::string spelled(const Arguments& arguments) {
  const std::string name = blas_name(arguments.routine, arguments.type);
  return capitalised(name, name.front() == 'i' ? 1 : 0);
}

/// `then` adds whatever follows an operand's buffer and offset.
Dialect opencl_dialect(ForeignCall& call, const Arguments& arguments, int (*flag_value)(Parameter, int),
                       const std::function<void(const OperandInfo&, const Placement&)>& then) {
  return {[&call, flag_value](Parameter flag, int value) { call.add_int(flag_value(flag, value)); },
          [&](Index size) { call.add_size(size); },
          [&](Type type, std::complex<double> value) { call.add_value(type, value); },
          [&, then](std::size_t operand) {
            const Placement& at = arguments.operands.at(operand);
            call.add_pointer(at.buffer);
            call.add_size(at.offset);
            then(info(arguments.routine).operands.at(operand), at);
          },
          true};
}

bool neither_has(const Arguments& arguments) {
  return arguments.type == Type::bf16 || arguments.result_type.value_or(arguments.type) != arguments.type ||
         conjugates_alone(arguments);
}

void override_parameters(const Library& library, cl_device_id device, const std::string& path) {
  using Override = int(cl_device_id, const char*, int, std::size_t, const char**, const std::size_t*);
  const std::map<std::string, int> precisions{{"h", 16}, {"s", 32}, {"d", 64}, {"c", 3232}, {"z", 6464}};
  for (const auto& [letter, parameters] : read_parameters(path)) {
    std::vector<const char*> names;
    std::vector<std::size_t> values;
    for (const auto& [name, value] : parameters) {
      names.push_back(name.c_str());
      values.push_back(value);
    }
    if (!precisions.contains(letter))
      throw std::runtime_error(fmt::format("{}: '{}' is not one of h, s, d, c and z", path, letter));
    const int status = library.get<Override>("CLBlastOverrideParameters")(
        device, "Xgemm", precisions.at(letter), names.size(), names.data(), values.data());
    if (status != 0)
      throw std::runtime_error(
          fmt::format("{}: CLBlast refuses the parameters for '{}' with status {}", path, letter, status));
  }
}

int clblas_flag(Parameter flag, int value) {
  return flag == takes_layout || flag == takes_triangle || flag == takes_diagonal ? 1 - value : value;
}

}  // namespace

Contestant clblast_contestant(const Peer& peer, cl_command_queue queue) {
  const Library library(library_names(peer, {os::library_name("clblast", 1)}));
  if (!peer.parameters.empty()) override_parameters(library, inspect(queue).device, peer.parameters);
  return [library, held = std::make_shared<cl_command_queue>(queue)](const Request&,
                                                                     const Trial& trial) -> Entry {
    const bool strided = trial.arguments().batch > 1 && trial.arguments().routine == Routine::gemm;
    void* function = library.find("CLBlast" + spelled(trial.arguments()) + (strided ? "StridedBatched" : ""));
    if (function == nullptr || neither_has(trial.arguments())) return {};
    auto memory = std::make_unique<DeviceResidence>(*held, trial);
    const auto fill = [&](ForeignCall& call, const Arguments& arguments) {
      pass_arguments(arguments, opencl_dialect(call, arguments, cblas_flag,
                                               [&](const OperandInfo& kind, const Placement& at) {
                                                 if (kind.has_ld() || kind.has_increment())
                                                   call.add_size(at.step);
                                                 if (strided) call.add_size(at.batch_stride);
                                               }));
      if (strided) call.add_size(arguments.batch);
      call.add_pointer(held.get());
      call.add_pointer(nullptr);
    };
    std::function<void()> call = status_calls(function, memory->arguments(), strided, fill);
    return {std::move(memory), std::move(call)};
  };
}

Contestant clblas_contestant(const Peer& peer, cl_command_queue queue) {
  const Library library(library_names(peer, {os::library_name("clBLAS", 2)}));
  if (library.get<int()>("clblasSetup")() != 0) throw std::runtime_error("clblasSetup failed");
  return [library, held = std::make_shared<cl_command_queue>(queue)](const Request&,
                                                                     const Trial& trial) -> Entry {
    void* function = library.find("clblas" + spelled(trial.arguments()));
    if (function == nullptr || neither_has(trial.arguments())) return {};
    auto memory = std::make_unique<DeviceResidence>(*held, trial);
    const RoutineInfo& routine = info(trial.arguments().routine);
    MemoryHandle scratch;
    if (has_result(routine) || routine.operation == Operation::trmv) {
      const Index elements = std::max(trial.arguments().n, trial.arrays()[has_result(routine) ? 0 : 1].size);
      scratch = create_buffer(inspect(*held).context, 2 * elements * bytes_of(trial.arguments().type));
    }
    const auto fill = [&](ForeignCall& call, const Arguments& arguments) {
      pass_arguments(arguments, opencl_dialect(call, arguments, clblas_flag,
                                               [&](const OperandInfo& kind, const Placement& at) {
                                                 if (kind.has_ld()) call.add_size(at.step);
                                                 if (kind.has_increment()) call.add_int(at.step);
                                               }));
      if (scratch.get() != nullptr) call.add_pointer(scratch.get());
      call.add_int(1);
      call.add_pointer(held.get());
      call.add_int(0);
      call.add_pointer(nullptr);
      call.add_pointer(nullptr);
    };
    std::function<void()> call = status_calls(function, memory->arguments(), false, fill);
    return {std::move(memory), [call, scratch] { call(); }, 1};
  };
}

}  // namespace kiln
