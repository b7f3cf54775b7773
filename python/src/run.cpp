// Queues and outputs around a call.
#include <fmt/core.h>

#include "blas/repeat.hpp"
#include "default_queue.hpp"
#include "events.hpp"
#include "shapes.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;

const Array* first_on_device(Request& request) {
  for (const Array& array : request.operands()) {
    if (array.object && !array.on_host) return &array;
  }
  return nullptr;
}

/// The caller's, else the output's, else an input's. None if no array is on a device.
nb::object choose_queue(Request& request) {
  if (!request.queue.is_none()) {
    if (!nb::isinstance(request.queue, attribute<"CommandQueue">(pyopencl())))
      request.refuse_type("queue must be a pyopencl.CommandQueue");
    return nb::borrow(request.queue);
  }
  for (const bool outputs : {true, false}) {
    for (std::size_t index = 0; index < request.operands().size(); ++index) {
      const Array& array = request.arrays[index];
      if (!array.object || array.on_host || request.writes(index) != outputs) continue;
      if (nb::object queue = attribute<"queue">(array.object); !queue.is_none()) return queue;
    }
  }
  if (first_on_device(request) != nullptr)
    request.refuse_value("no array has a queue, so queue must be given");
  return nb::none();
}

/// A number stands for a single element that is updated, which is then returned.
void check_host_output(Request& request, std::size_t index) {
  Array& array = request.arrays.at(index);
  if (!array.object || !array.on_host || !request.writes(index)) return;
  if (array.fresh && request.routine.operands.at(index).storage != Storage::fixed)
    request.refuse_type(fmt::format("{} is an output, so it must be a NumPy or pyopencl array", array.name));
  if (!nb::cast<bool>(array.object.attr("flags").attr("writeable")))
    request.refuse_value(fmt::format("{} is an output, but is read-only", array.name));
  // The device sees each NumPy array in a buffer of its own.
  const Grid bytes = host_bytes(array);
  if (overlaps_itself(bytes))
    request.refuse_value(fmt::format("{} has output elements that overlap", array.name));
  for (std::size_t earlier = 0; earlier < index; ++earlier) {
    const Array& other = request.arrays.at(earlier);
    if (other.object && other.on_host && request.writes(earlier) && overlap(bytes, host_bytes(other)))
      request.refuse_value(fmt::format("{} overlaps {}, and both are outputs", array.name, other.name));
  }
}

/// Returns whether it holds zeros, which it must if the routine writes only part of it.
bool make_output(Request& request, std::size_t index, nb::handle queue) {
  const OperandInfo& operand = request.routine.operands.at(index);
  const bool partial = operand.structure != Structure::general || operand.size[0] == Extent::five;
  const char* maker = partial ? "zeros" : "empty";
  Array& array = request.arrays.at(index);
  const char* dtype = dtype_name(array.type).data();
  const Array* model = first_on_device(request);
  array.on_host = model == nullptr;
  array.fresh = true;
  array.object = array.on_host ? numpy().attr(maker)(array.shape.tuple(), dtype)
                               : pyopencl().attr("array").attr(maker)(
                                     queue, array.shape.tuple(), dtype,
                                     "allocator"_a = attribute<"allocator">(model->object));
  return partial;
}

nb::object collect_outputs(Request& request, cl_command_queue queue) {
  nb::list outputs;
  for (std::size_t index = 0; index < request.operands().size(); ++index) {
    const Array& array = request.arrays[index];
    if (!request.writes(index)) continue;
    if (array.on_host) fetch(array, queue);
    const bool scalar = array.on_host && array.fresh && array.shape.size() == 0;
    outputs.append(scalar ? nb::object(array.object[nb::tuple()]) : array.object);
  }
  return outputs.size() == 1 ? nb::object(outputs[0]) : nb::tuple(outputs);
}

}  // namespace

nb::object run(Request& request) {
  const std::span<Array> arrays = request.operands();
  for (std::size_t index = 0; index < arrays.size(); ++index) check_host_output(request, index);
  settle_types(request);
  const Axes batch = settle_shapes(request);
  const nb::object python_queue = choose_queue(request);
  const auto fallback = python_queue.is_none() ? std::optional(default_queue()) : std::nullopt;
  cl_command_queue queue = fallback ? fallback->get() : handle_of<cl_command_queue>(python_queue);

  for (std::size_t index = 0; index < arrays.size(); ++index)
    place(arrays[index], queue, arrays[index].object || make_output(request, index, python_queue));

  const Waits waits(request);
  Event done;
  {
    const nb::gil_scoped_release unlocked;
    const RepeatedCall work = call_for(request, batch);
    done = submit_over(queue, work.call, work.axes, waits.options());
  }
  waits.record(request, queue, done);
  return collect_outputs(request, queue);
}

}  // namespace kiln::python
