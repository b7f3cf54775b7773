#include "compat/calls.hpp"

#include "check/foreign.hpp"
#include "os/os.hpp"

namespace kiln::test {
namespace {

void* find(std::string_view prefix, Routine routine, Type type) {
  static const Library clblas({os::library_name("clBLAS", 2)});
  static const Library clblast({os::library_name("clblast", 1)});
  if (type == Type::bf16) return nullptr;
  const auto letter = [](Type of) { return std::string(1, "SDCZH"[static_cast<int>(of)]); };
  const auto small = [](Type of) { return std::string(1, "sdczh"[static_cast<int>(of)]); };
  const Operation operation = info(routine).operation;
  std::string start = letter(type);
  if (operation >= Operation::amax && operation <= Operation::min) {
    start = "i" + start;
  } else if (is_complex(type) && operation >= Operation::nrm2 && operation <= Operation::sum) {
    start = letter(real_type(type)) + small(type);
  } else if (is_complex(type) && (routine == Routine::rot || routine == Routine::rscal)) {
    start += small(real_type(type));
  }
  const std::string name(routine == Routine::rscal ? "scal" : info(routine).name);
  return (prefix == "clblas" ? clblas : clblast).find(std::string(prefix) + start + name);
}

void pass(ForeignCall& call, const Arguments& arguments, int (*flag_value)(Parameter, int),
          bool int_increments) {
  const auto operand = [&](std::size_t index) {
    const OperandInfo& described = info(arguments.routine).operands.at(index);
    const Placement& at = arguments.operands.at(index);
    call.add_pointer(at.buffer);
    call.add_size(at.offset);
    if (described.has_increment() && int_increments) return call.add_int(at.step);
    if (described.has_increment() || described.has_ld()) call.add_size(at.step);
  };
  pass_arguments(arguments, {[&](Parameter flag, int value) { call.add_int(flag_value(flag, value)); },
                             [&](Index size) { call.add_size(size); },
                             [&](Type type, std::complex<double> value) { call.add_value(type, value); },
                             operand, true});
}

int clblas_flag(Parameter flag, int value) {
  return flag == takes_layout || flag == takes_triangle || flag == takes_diagonal ? 1 - value : value;
}

}  // namespace

bool in_clblas(Routine routine, Type type) { return find("clblas", routine, type) != nullptr; }
bool in_clblast(Routine routine, Type type) { return find("CLBlast", routine, type) != nullptr; }

int call_clblas(const Arguments& arguments, std::span<const cl_command_queue> queues,
                std::span<const cl_event> wait, cl_event* events) {
  const RoutineInfo& routine = info(arguments.routine);
  ForeignCall call(find("clblas", arguments.routine, arguments.type), &ffi_type_sint);
  pass(call, arguments, clblas_flag, true);
  if (has_result(routine) || routine.operation == Operation::trmv) call.add_pointer(nullptr);  // Scratch.
  call.add_int(std::ssize(queues));
  call.add_pointer(queues.data());
  call.add_int(std::ssize(wait));
  call.add_pointer(wait.data());
  call.add_pointer(events);
  return *static_cast<const int*>(call());
}

int call_clblast(const Arguments& arguments, cl_command_queue queue, cl_event* event) {
  ForeignCall call(find("CLBlast", arguments.routine, arguments.type), &ffi_type_sint);
  pass(call, arguments, cblas_flag, false);
  call.add_pointer(&queue);
  call.add_pointer(event);
  return *static_cast<const int*>(call());
}

}  // namespace kiln::test
