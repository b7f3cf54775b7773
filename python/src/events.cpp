#include "events.hpp"

#include <unordered_map>

#include "runtime/opencl.hpp"

namespace kiln::python {
namespace {

/// Array.add_event blocks once a dozen events gather, so an array keeps about this many of its reads.
constexpr std::size_t most_reads = 4;

nb::handle event_type() {
  static nb::handle type;
  if (!type) type = attribute<"Event">(pyopencl()).release();
  return type;
}

nb::object wrapped(cl_event event) {
  return attribute<"from_int_ptr">(event_type())(reinterpret_cast<std::intptr_t>(event));
}

/// The Python objects that stand for reads, each with its queue. Guarded by the GIL.
class Reads {
 public:
  static Reads& all() {
    static Reads& instance = *new Reads;  // Never destroyed: Python and the driver may be gone by then.
    return instance;
  }

  nb::object add(cl_event event, cl_command_queue queue) {
    nb::object object = wrapped(event);
    if (entries_.size() >= next_sweep_) forget_unused();
    entries_.emplace(object.ptr(), Entry{object, queue});
    return object;
  }

  /// Null if the event is not a read.
  [[nodiscard]] cl_command_queue queue_of(nb::handle event) const {
    const auto found = entries_.find(event.ptr());
    return found == entries_.end() ? nullptr : found->second.queue;
  }

  void forget_unused() {
    std::erase_if(entries_, [](const auto& entry) { return Py_REFCNT(entry.first) == 1; });
    next_sweep_ = 2 * entries_.size() + 1;
  }

 private:
  struct Entry {
    nb::object event;  // Keeps its address from going to another object.
    cl_command_queue queue;
  };

  std::unordered_map<PyObject*, Entry> entries_;
  std::size_t next_sweep_ = 1;
};

nb::list events_of(const Array& array) { return nb::cast<nb::list>(attribute<"events">(array.object)); }

template <class Predicate>
void remove_if(nb::list& events, const Predicate& unwanted) {
  for (std::size_t at = events.size(); at-- > 0;) {
    if (unwanted(nb::handle(PyList_GET_ITEM(events.ptr(), at))))
      PySequence_DelItem(events.ptr(), static_cast<Py_ssize_t>(at));
  }
}

/// `read` is an event of `queue`.
void record_read(nb::list& events, const nb::object& read, const QueueInfo& queue) {
  Reads& reads = Reads::all();
  const bool crowded = events.size() >= most_reads;
  std::vector<nb::object> merged;
  remove_if(events, [&](nb::handle event) {
    cl_command_queue reader = reads.queue_of(event);
    if (reader == nullptr) return false;
    if (event.is(read) || (reader == queue.queue && queue.in_order)) return true;
    if (crowded && !queue.in_order) merged.push_back(nb::borrow(event));
    return crowded && has_ended(handle_of<cl_event>(event));
  });
  if (merged.size() < most_reads) return events.append(read);

  // On an out-of-order queue, a marker for them all holds nothing else up.
  std::vector<cl_event> wait{handle_of<cl_event>(read)};
  for (const nb::object& event : merged) wait.push_back(handle_of<cl_event>(event));
  flush_queues_of(wait, queue.queue);
  const nb::object all = reads.add(enqueue_marker(queue.queue, wait), queue.queue);
  remove_if(events, [&](nb::handle event) {
    return std::ranges::any_of(merged, [&](const nb::object& each) { return each.is(event); });
  });
  events.append(all);
}

nb::dict thread_state() { return nb::borrow<nb::dict>(PyThreadState_GetDict()); }
constexpr const char* last_event_key = "kilnblas.last_event";

void note_last_event(const QueueInfo& queue, const Event& done) {
  static bool has_profiled = false;
  has_profiled = has_profiled || queue.profiles;
  if (has_profiled)
    thread_state()[last_event_key] = queue.profiles ? nb::cast(done, nb::rv_policy::copy) : nb::none();
}

}  // namespace

Waits::Waits(Request& request) {
  for (std::size_t index = 0; index < request.operands().size(); ++index) {
    if (request.arrays[index].on_host) continue;
    for (const nb::handle event : events_of(request.arrays[index])) {
      if (request.writes(index) || Reads::all().queue_of(event) == nullptr) add(request, event);
    }
  }
  if (request.wait_for.is_none()) return;
  for (const nb::handle event : request.wait_for) add(request, event);
}

void Waits::add(const Request& request, nb::handle event) {
  if (!nb::isinstance(event, event_type())) request.refuse_type("wait_for must hold pyopencl events");
  events_.push_back(nb::borrow(event));
  auto* const raw = handle_of<cl_event>(event);
  if (std::ranges::count(options_.wait, raw) == 0) options_.wait.push_back(raw);
}

void Waits::record(Request& request, cl_command_queue queue, const Event& done) const {
  const QueueInfo info = inspect(queue);
  note_last_event(info, done);
  nb::object write;
  nb::object read;
  for (const bool outputs : {true, false}) {
    for (std::size_t index = 0; index < request.operands().size(); ++index) {
      if (request.arrays[index].on_host || request.writes(index) != outputs) continue;
      nb::list events = events_of(request.arrays[index]);
      if (outputs) {
        // This event stands for those that it waited for. Other kinds stay, because they keep something
        // alive.
        remove_if(events, [&](nb::handle old) {
          return old.type().is(event_type()) &&
                 std::ranges::any_of(events_, [&](const nb::object& waited) { return waited.is(old); });
        });
        events.append(write ? write : write = wrapped(done));
      } else if (events.empty() || !write.is(events[events.size() - 1])) {  // Slices share one list.
        record_read(events, read ? read : read = Reads::all().add(done, queue), info);
      }
    }
  }
}

Event last_event() {
  const nb::object event = thread_state().attr("get")(last_event_key);
  if (event.is_none())
    throw nb::value_error("last_event: this thread's latest call was not on a queue with profiling on");
  return nb::cast<Event>(event);
}

}  // namespace kiln::python
