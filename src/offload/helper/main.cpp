// kiln-offload-helper: the process in which the OpenCL driver runs. Only libkiln_offload starts it.
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "model/text.hpp"
#include "offload/helper/lifetime.hpp"
#include "offload/helper/pipeline.hpp"
#include "runtime/devices.hpp"
#include "runtime/log.hpp"

namespace kiln::offload {
namespace {

Failed failure(const std::exception& error) {
  Failed report{};
  std::string_view(error.what()).copy(report.reason.data(), report.reason.size() - 1);
  return report;
}

[[noreturn]] void serve(Mailbox& mailbox) {
  cl_device_id id = device_for_this_rank();
  end_when_memory_runs_out();
  const Device device = describe_device(id);
  const std::vector<cl_device_id> devices = all_devices();
  log_detail(
      fmt::format("offload device {}: {}", std::ranges::find(devices, id) - devices.begin(), device.name));
  mailbox.post(Ready{device.cpu, device.compute_units, device.vector_bytes});

  // A context takes time and device memory, and the program may find that the device does not pay.
  std::optional<Link> link;
  while (true) {
    const Run run = std::get<Run>(mailbox.await_order());
    try {
      if (!link) link.emplace(id);
      // The other half is for Kiln's scratch memory and for whoever shares the device.
      const Index device_bytes = run.device_bytes.value_or(device.memory_bytes / 2);
      run_pipeline(*link, to_call(run.arguments), device_bytes, mailbox);
      mailbox.post(Done{});
    } catch (const std::exception& error) {
      mailbox.post(failure(error));
    }
  }
}

}  // namespace
}  // namespace kiln::offload

int main(int count, char** words) {
  using namespace kiln::offload;
  const auto number = [&](int word) { return kiln::parse_number<int>(words[word]).value_or(-1); };
  if (count != 4 || words[1] != Mailbox::format()) {
    std::fputs("kiln-offload-helper works only for the libkiln_offload.so that it was built with\n", stderr);
    return 2;
  }
  stand_apart();
  const Segment segment = Segment::attach(number(2));
  Mailbox& mailbox = *reinterpret_cast<Mailbox*>(segment.data());
  close(arrival_descriptor);
  try {
    end_with(number(3), segment);
    serve(mailbox);
  } catch (const std::exception& error) {
    mailbox.post(failure(error));
    _exit(1);  // A driver that failed to start may fail to stop.
  }
}
