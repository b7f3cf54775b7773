#include "offload/offloader.hpp"

#include <fmt/core.h>
#include <pthread.h>

#include <cfenv>

#include "offload/host.hpp"
#include "runtime/devices.hpp"
#include "runtime/log.hpp"

namespace kiln::offload {
namespace {

std::atomic<Offloader*> current = nullptr;
bool is_forked_child = false;
bool has_used_driver = false;  // In this process, or in one that it was forked from.

// The parent's offloader is abandoned: its threads are gone, and one of them may have held its locks.
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] {
  current = nullptr;
  is_forked_child = true;
});

/// Keeps a driver's arithmetic from raising the program's floating-point flags or traps.
class QuietArithmetic {
 public:
  QuietArithmetic() { std::feholdexcept(&saved_); }
  QuietArithmetic(const QuietArithmetic&) = delete;
  QuietArithmetic& operator=(const QuietArithmetic&) = delete;
  ~QuietArithmetic() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

}  // namespace

Offloader& Offloader::of_this_process() {
  Offloader* known = current;
  if (known != nullptr) return *known;
  std::unique_ptr<Offloader> made(new Offloader);
  return current.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

Offloader::Offloader() {
  try {
    settings_ = read_settings();
  } catch (const Error& error) {
    fmt::print(stderr, "kiln: {}. Nothing is offloaded.\n", error.what());
    settings_.mode = Mode::off;
  }
}

const Device* Offloader::device() {
  std::call_once(searched_, [&] {
    const QuietArithmetic quiet;
    if (is_forked_child && (has_used_driver || is_driver_loaded())) {
      no_device_ = "the OpenCL driver was loaded before this process was forked";
      return;
    }
    has_used_driver = true;
    try {
      id_ = device_for_this_rank();
      device_ = describe_device(id_);
      const std::vector<cl_device_id> devices = all_devices();
      log_detail(fmt::format("offload device {}: {}",
                             std::find(devices.begin(), devices.end(), id_) - devices.begin(),
                             device_->name));
    } catch (const Error& error) {
      no_device_ = error.what();
      if (mode() == Mode::all || !variable("KILN_DEVICE").empty() || logs(LogLevel::details))
        fmt::print(stderr, "kiln: nothing is offloaded: {}\n", no_device_);
    }
  });
  return device_ ? &*device_ : nullptr;
}

bool Offloader::pays(const Work& work) {
  return work.flops > 0 && judge_.justifies_starting(work) && device() != nullptr &&
         judge_.pays(work, *device_);
}

double Offloader::run(const Call& call, std::vector<Packing>& delivered) {
  if (device() == nullptr) throw Error(Fault::unsupported, no_device_);
  const QuietArithmetic quiet;
  const std::lock_guard lock(turn_);
  // The other half is for Kiln's scratch memory and for whoever shares the device.
  if (!link_) link_.emplace(id_, settings_.device_bytes.value_or(device_->memory_bytes / 2));
  return seconds_for([&] { run_pipeline(*link_, call, delivered); });
}

}  // namespace kiln::offload
