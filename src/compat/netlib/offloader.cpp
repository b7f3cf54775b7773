#include "netlib/offloader.hpp"

#include <fmt/core.h>
#include <pthread.h>

#include <cfenv>

#include "netlib/host.hpp"
#include "runtime/devices.hpp"

namespace kiln::netlib {
namespace {

std::atomic<Offloader*> current = nullptr;
bool is_forked_child = false;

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
  std::unique_ptr<Offloader> made(new Offloader(is_forked_child));
  return current.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

Offloader::Offloader(bool forked) : forked_(forked) {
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
    if (forked_ && find_hidden("clIcdGetPlatformIDsKHR") != nullptr) {
      no_device_ = "the OpenCL driver was loaded before this process was forked";
      return;
    }
    try {
      id_ = device_for_this_rank();
      device_ = describe_device(id_);
    } catch (const Error& error) {
      no_device_ = error.what();
      if (mode() == Mode::all || std::getenv("KILN_DEVICE") != nullptr)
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

}  // namespace kiln::netlib
