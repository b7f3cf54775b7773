#include "contestant.hpp"

#include "check/cblas.hpp"
#include "os/os.hpp"
#include "runtime/opencl.hpp"

namespace kiln {
namespace {

class HostResidence : public Residence {
 public:
  explicit HostResidence(const Trial& trial) {
    for (const HostArray& array : trial.arrays())
      arrays.push_back(
          {array.type, array.size, std::vector<std::byte>(static_cast<std::size_t>(array.size_in_bytes()))});
  }

  void write(std::size_t array, std::span<const std::byte> start) override {
    std::memcpy(bytes(array), start.data(), start.size());
  }
  void repeat(std::size_t array, std::size_t offset, std::size_t size) override {
    std::memcpy(bytes(array) + offset, bytes(array), size);
  }
  void read(std::size_t array, std::size_t offset, std::span<std::byte> into) override {
    std::memcpy(into.data(), bytes(array) + offset, into.size());
  }
  void finish() override {}

  std::vector<HostArray> arrays;

 private:
  std::byte* bytes(std::size_t array) { return arrays[array].bytes.data(); }
};

}  // namespace

DeviceResidence::DeviceResidence(cl_command_queue queue, const Trial& trial)
    : queue_(queue), arguments_(trial.arguments()) {
  // CLBlast wants room for a whole complex number where it stores a real one.
  constexpr Index spare_bytes = 16;
  for (const HostArray& array : trial.arrays()) {
    buffers_.push_back(create_buffer(inspect(queue).context, array.size_in_bytes() + spare_bytes));
    arguments_.operands.at(buffers_.size() - 1).buffer = buffers_.back();
  }
}

void DeviceResidence::write(std::size_t array, std::span<const std::byte> start) {
  check(clEnqueueWriteBuffer(queue_, buffers_[array], CL_TRUE, 0, start.size(), start.data(), 0, nullptr,
                             nullptr),
        "writing an input");
}

void DeviceResidence::repeat(std::size_t array, std::size_t offset, std::size_t size) {
  check(clEnqueueCopyBuffer(queue_, buffers_[array], buffers_[array], 0, offset, size, 0, nullptr, nullptr),
        "copying an input");
}

void DeviceResidence::read(std::size_t array, std::size_t offset, std::span<std::byte> into) {
  check(clEnqueueReadBuffer(queue_, buffers_[array], CL_TRUE, offset, into.size(), into.data(), 0, nullptr,
                            nullptr),
        "reading a result");
}

void DeviceResidence::finish() { check(clFinish(queue_), "running the call"); }

Contestant kiln_contestant(cl_command_queue queue) {
  return [queue](const Request& request, const Trial& trial) {
    auto memory = std::make_unique<DeviceResidence>(queue, trial);
    const Call call = to_call(memory->arguments());
    const Options options{.math = request.math, .event = false};
    return Entry{std::move(memory),
                 [=, adjust = adjustment(request)] { submit_adjusted(queue, call, options, adjust); }};
  };
}

Contestant openblas_contestant(const Peer& peer) {
  const Library library(library_names(peer, {os::library_name("openblas", 0), "libopenblas.dll"}));
  return [library](const Request&, const Trial& trial) {
    auto memory = std::make_unique<HostResidence>(trial);
    std::function<void()> call = cblas_call(library, trial.arguments(), memory->arrays);
    return Entry{std::move(memory), std::move(call)};
  };
}

std::vector<std::string> library_names(const Peer& peer, std::vector<std::string> usual) {
  if (!peer.path.empty()) usual = {peer.path};
  return usual;
}

std::string capitalised(std::string name, std::size_t letter) {
  name.at(letter) = static_cast<char>(std::toupper(name.at(letter)));
  return name;
}

}  // namespace kiln
