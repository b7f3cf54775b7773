#include "reliability/clients.hpp"

#include "blas/call_text.hpp"
#include "runtime/settings.hpp"
#include "support/oracle.hpp"

namespace kiln::test {
namespace {

cl_uint length(const std::vector<cl_event>& events) { return static_cast<cl_uint>(events.size()); }
const cl_event* first(const std::vector<cl_event>& events) {
  return events.empty() ? nullptr : events.data();
}

}  // namespace

int call(Client client, const Arguments& arguments, cl_command_queue on, const std::vector<cl_event>& wait,
         Event* event) {
  cl_event raw = nullptr;
  cl_event* wanted = event == nullptr ? nullptr : &raw;
  int status = 0;
  if (client == Client::clblas) {
    status = call_clblas(arguments, {&on, 1}, wait, wanted);
  } else if (client == Client::clblast) {
    if (!wait.empty())
      check(clEnqueueBarrierWithWaitList(on, length(wait), first(wait), nullptr), "gating a queue");
    status = call_clblast(arguments, on, wanted);
  } else {
    try {
      raw = submit(on, to_call(arguments), {.wait = wait, .event = event != nullptr}).release();
    } catch (const Error& error) {
      status = status_for(error.fault());
    }
  }
  if (event != nullptr) *event = Event(raw);
  return status;
}

void cool(Client client) {
  if (client == Client::cpp) release_resources();
  if (client == Client::clblast) CLBlastClearCache();
  if (client != Client::clblas) return;
  clblasTeardown();
  clblasSetup();
}

std::string client_name(const ::testing::TestParamInfo<Client>& parameter) {
  return std::array{"cpp", "clblas", "clblast"}.at(static_cast<std::size_t>(parameter.param));
}

cl_context context_of(cl_command_queue of) { return inspect(of).context; }

QueueHandle another_queue(bool out_of_order, cl_command_queue like) {
  const QueueInfo info = inspect(like);
  const auto offered =
      query<cl_command_queue_properties>(clGetDeviceInfo, info.device, CL_DEVICE_QUEUE_PROPERTIES);
  return create<QueueHandle>("creating a queue", clCreateCommandQueue, info.context, info.device,
                             out_of_order ? offered & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
}

Gate::Gate() : event_(create<Event>("creating an event", clCreateUserEvent, context_of(queue()))) {}

void Gate::open() {
  if (!std::exchange(open_, true)) clSetUserEventStatus(event_, CL_COMPLETE);
}

Job::Job(const Arguments& arguments, cl_command_queue home, std::uint64_t seed)
    : trial_(packed_tightly(arguments), {.seed = seed}), arguments_(trial_.arguments()) {
  for (const HostArray& array : trial_.arrays()) {
    buffers_.push_back(create_buffer(context_of(home), array.size_in_bytes(), array.bytes.data()));
    arguments_.operands.at(buffers_.size() - 1).buffer = buffers_.back();
  }
}

std::vector<Event> Job::restore(cl_command_queue on, const std::vector<cl_event>& wait) const {
  std::vector<Event> events;
  for (std::size_t index = 0; index < buffers_.size(); ++index) {
    const std::vector<std::byte>& bytes = trial_.arrays()[index].bytes;
    cl_event event = nullptr;
    check(clEnqueueWriteBuffer(on, buffers_[index], CL_FALSE, 0, bytes.size(), bytes.data(), length(wait),
                               first(wait), &event),
          "restoring an operand");
    events.emplace_back(event);
  }
  return events;
}

std::vector<HostArray> Job::read(cl_command_queue on, const std::vector<cl_event>& wait) const {
  std::vector<HostArray> arrays = trial_.arrays();
  for (std::size_t index = 0; index < buffers_.size(); ++index) {
    std::vector<std::byte>& bytes = arrays[index].bytes;
    check(clEnqueueReadBuffer(on, buffers_[index], CL_TRUE, 0, bytes.size(), bytes.data(), length(wait),
                              first(wait), nullptr),
          "reading an operand");
  }
  return arrays;
}

::testing::AssertionResult Job::is_right(cl_command_queue on, const std::vector<cl_event>& wait) const {
  const std::string fault = wrong_outputs(trial_, read(on, wait));
  if (fault.empty()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << to_string(arguments_) << ": " << fault;
}

bool Job::is_untouched(cl_command_queue on) const {
  const std::vector<HostArray> arrays = read(on, {});
  return std::equal(arrays.begin(), arrays.end(), trial_.arrays().begin(),
                    [](const HostArray& now, const HostArray& before) { return now.bytes == before.bytes; });
}

::testing::AssertionResult works(Client client, const Arguments& arguments, cl_command_queue on) {
  const Job job(arguments, on);
  if (const int status = call(client, job.arguments(), on); status != 0)
    return ::testing::AssertionFailure() << to_string(arguments) << ": status " << status;
  return job.is_right(on);
}

bool is_long_run() { return !variable("KILN_TEST_LONG").empty(); }

}  // namespace kiln::test
