// Queues, outputs and events around a call.
#include <fmt/core.h>

#include "default_queue.hpp"
#include "runtime/opencl.hpp"
#include "shapes.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;

nb::handle event_type() {
  static nb::handle type;
  if (!type) type = attribute<"Event">(pyopencl()).release();
  return type;
}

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

/// Holds a reference to each event, since other threads may drop theirs while the GIL is released.
struct Waits {
  void add(Event event) {
    if (std::find(options.wait.begin(), options.wait.end(), event.get()) != options.wait.end()) return;
    options.wait.push_back(held.emplace_back(std::move(event)));
  }
  void add_all(const Request& request, nb::handle events) {
    for (const nb::handle event : events) {
      if (!nb::isinstance(event, event_type())) request.refuse_type("wait_for must hold pyopencl events");
      add(Event::share(handle_of<cl_event>(event)));
    }
  }

  Options options;
  std::vector<Event> held;
};

bool overlaps_an_output(Request& request, const Array& input) {
  for (std::size_t index = 0; index < request.operands().size(); ++index) {
    const Array& output = request.arrays[index];
    if (!request.writes(index) || output.buffer != input.buffer) continue;
    const ByteRange read = bytes_spanned(input);
    const ByteRange written = bytes_spanned(output);
    if (std::max(read.begin, written.begin) < std::min(read.end, written.end)) return true;
  }
  return false;
}

/// As in NumPy, an output may overlap an input: the input is read from a copy.
void protect_inputs(Request& request, cl_command_queue queue, Waits& waits) {
  for (std::size_t index = 0; index < request.operands().size(); ++index) {
    Array& array = request.arrays[index];
    if (request.writes(index) || !overlaps_an_output(request, array)) continue;
    const auto [begin, end] = bytes_spanned(array);
    array.copy = create_buffer(inspect(queue).context, end - begin);
    const std::vector<cl_event>& after = waits.options.wait;
    cl_event copied = nullptr;
    check(clEnqueueCopyBuffer(queue, array.buffer, array.copy, static_cast<std::size_t>(begin), 0,
                              static_cast<std::size_t>(end - begin), static_cast<cl_uint>(after.size()),
                              after.empty() ? nullptr : after.data(), &copied),
          "copying an input that the output overlaps");
    waits.add(Event(copied));
    array.buffer = array.copy;
    array.offset -= begin / bytes_of(array.type);
  }
}

/// Array.add_event would block once a dozen events gather. This call's event stands for those that it
/// waited for. Other kinds of event stay, because they keep something alive.
void record_event(const Array& array, nb::handle event, const nb::list& waited) {
  auto events = nb::cast<nb::list>(attribute<"events">(array.object));
  for (const nb::handle old : waited) {
    if (!old.type().is(event_type())) continue;
    for (std::size_t at = events.size(); at-- > 0;) {
      if (old.is(events[at])) PySequence_DelItem(events.ptr(), static_cast<Py_ssize_t>(at));
    }
  }
  events.append(event);
}

nb::object collect_outputs(Request& request, cl_command_queue queue, const Event& done,
                           const nb::list& waited) {
  nb::object event;
  nb::list outputs;
  for (std::size_t index = 0; index < request.operands().size(); ++index) {
    const Array& array = request.arrays[index];
    if (!request.writes(index)) continue;
    if (array.on_host) {
      fetch(array, queue);
    } else {
      if (!event)
        event = attribute<"from_int_ptr">(event_type())(reinterpret_cast<std::intptr_t>(done.get()));
      record_event(array, event, waited);
    }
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

  nb::list waited;
  for (const Array& array : arrays) {
    if (!array.on_host) waited.extend(attribute<"events">(array.object));
  }
  if (!request.wait_for.is_none()) waited.extend(request.wait_for);
  Waits waits;
  waits.add_all(request, waited);

  Event done;
  {
    const nb::gil_scoped_release unlocked;
    protect_inputs(request, queue, waits);
    const auto enqueue = [&](const Call& call) {
      if (done != nullptr) waits.options.wait = {done};  // So that the last event covers every call.
      done = submit(queue, call, waits.options);
    };
    for_each_call(request, batch, std::cref(enqueue));
  }
  return collect_outputs(request, queue, done, waited);
}

}  // namespace kiln::python
