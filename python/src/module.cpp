// The module kilnblas._core.
#include <fmt/core.h>
#include <nanobind/stl/string.h>

#include "default_queue.hpp"
#include "events.hpp"
#include "runtime/opencl.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;

/// In the order of Operation.
constexpr auto formulas = std::to_array<std::string_view>({
    "Exchanges x and y",
    "x = alpha x",
    "y = x",
    "y = alpha x + beta y, where axpy's beta is 1",
    "z = alpha x y + beta z, element by element",
    "(x, y) = (c x + s y, c y - s x)",
    "Applies the modified rotation in param to x and y",
    "Finds the rotation (c, s) that turns (a, b) into (r, 0), and leaves r in a",
    "Finds the modified rotation that zeroes y1",
    "The sum of x y, with x conjugated in dotc",
    "The Euclidean norm of x",
    "The sum of |re x| + |im x|",
    "The sum of x",
    "The first index of the largest |re x| + |im x|",
    "The first index of the smallest |re x| + |im x|",
    "The first index of the largest x",
    "The first index of the smallest x",
    "y = alpha op(a) x + beta y",
    "x = op(a) x",
    "x = inverse(op(a)) x",
    "Adds an outer product, times alpha, to a",
    "a += alpha x y' + (alpha x y')'",
    "b = alpha op(a)",
    "c = alpha times a matrix product + beta c",
    "c = p + p' + beta c, where p = alpha op(a) op(b)'",
    "b = alpha op(a) b, or alpha b op(a) on the right",
    "b = alpha inverse(op(a)) b, or alpha b inverse(op(a)) on the right",
});

std::string summary_of(const RoutineInfo& routine) {
  constexpr std::array<std::string_view, 4> structures{"general", "symmetric", "Hermitian", "triangular"};
  std::string text(formulas.at(static_cast<std::size_t>(routine.operation)));
  for (const OperandInfo& operand : routine.operands) {
    if (operand.structure == Structure::general && operand.storage != Storage::banded) continue;
    text +=
        fmt::format("; {} is {}{}", operand.name, structures.at(static_cast<std::size_t>(operand.structure)),
                    operand.storage == Storage::dense ? ""
                    : operand.has_ld()                ? ", in band storage"
                                                      : ", packed");
  }
  return text + ".";
}

/// A product with a vector on either side is a gemv, and one of two vectors is a dot.
nb::object matmul(nb::handle a, nb::handle b, nb::handle out, nb::handle queue, nb::handle wait_for) {
  std::array<Array, 3> arrays;
  const std::array given{a, b, out};
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    arrays[index].name = std::array{"a", "b", "out"}[index];
    if (index < 2 || !out.is_none()) adopt(arrays[index], given[index]);
  }
  const bool a_is_vector = arrays[0].shape.size() == 1;
  const bool b_is_vector = arrays[1].shape.size() == 1;
  const auto holds_complex = [](const Array& array) {
    return text_of(attribute<"kind">(attribute<"dtype">(array.object))) == "c";
  };
  Routine routine = a_is_vector || b_is_vector ? Routine::gemv : Routine::gemm;
  if (a_is_vector && b_is_vector)
    routine = holds_complex(arrays[0]) || holds_complex(arrays[1]) ? Routine::dotu : Routine::dot;

  Request request(routine);
  request.name = "matmul";
  request.queue = queue;
  request.wait_for = wait_for;
  if (a_is_vector && !b_is_vector) {
    std::swap(arrays[0], arrays[1]);
    request.arguments.trans_a = Transposition::transpose;
  }
  std::move(arrays.begin(), arrays.end(), request.arrays.begin());
  return run(request);
}

void translate(const std::exception_ptr& thrown, void* device_error) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const bool on_device = error.fault() >= Fault::unsupported || error.status() == CL_DEVICE_NOT_FOUND;
    PyObject* kind = on_device ? static_cast<PyObject*>(device_error) : PyExc_ValueError;
    PyErr_SetString(is_shortage(error.status()) ? PyExc_MemoryError : kind, error.what());
  }
}

void define(nb::module_& module) {
  const nb::handle device_error = PyErr_NewExceptionWithDoc(
      "kilnblas._core.DeviceError", "There is no such device, it lacks a precision, or its driver failed.",
      PyExc_RuntimeError, nullptr);
  module.attr("DeviceError") = device_error;
  nb::register_exception_translator(translate, device_error.ptr());

  nb::class_<Event>(module, "Event", "The device's work for one call.")
      .def("seconds", &Event::seconds, nb::call_guard<nb::gil_scoped_release>(),
           "Waits, and gives the time from the start of the call's first launch to the end of its last.");
  module.def("last_event", last_event,
             "The event of this thread's latest call, whose queue must have profiling on.");

  for (const RoutineInfo& routine : routines()) {
    const auto function = [which = routine.routine](const nb::args& positional, const nb::kwargs& named) {
      Request request(which);
      parse(request, positional, named);
      return run(request);
    };
    module.def(std::string(routine.name).c_str(), function, nb::sig(signature_of(routine).c_str()),
               summary_of(routine).c_str());
  }
  module.def(
      "matmul", matmul, "a"_a, "b"_a, "out"_a = nb::none(), nb::kw_only(), "queue"_a = nb::none(),
      "wait_for"_a = nb::none(),
      nb::sig("def matmul(a: kilnblas.typing.ArrayT, b: kilnblas.typing.ArrayT, "
              "out: kilnblas.typing.ArrayT | None = None, *, queue: kilnblas.typing.Queue | None = None, "
              "wait_for: kilnblas.typing.Events | None = None) -> kilnblas.typing.ArrayT"),
      "a @ b, by the rules of numpy.matmul.");
  module.def(
      "default_device", [] { return default_queue().device_name(); },
      "The name of the device that calls on NumPy arrays use.");
  module.def(
      "set_default_device",
      [](const std::string& device, bool profiling) {
        set_default_device(device, profiling ? Profiling::on : Profiling::off);
      },
      "device"_a = "", nb::kw_only(), "profiling"_a = false,
      "Takes 'gpu', 'cpu', a number from `kiln devices`, or part of a device's name.");
  module.def("release_resources", release_resources, nb::call_guard<nb::gil_scoped_release>(),
             "Drops the compiled kernels and scratch memory held for every context.");
}

}  // namespace
}  // namespace kiln::python

NB_MODULE(_core, module) { kiln::python::define(module); }  // NOLINT(performance-*)
