// Sends each call to the device or to the program's own BLAS.
#include <fmt/core.h>

#include <limits>

#include "offload/program/entry.hpp"
#include "offload/program/loader.hpp"
#include "offload/program/offloader.hpp"
#include "offload/program/operands.hpp"
#include "offload/program/routing.hpp"
#include "offload/program/thread_state.hpp"
#include "offload/program/xerbla.hpp"
#include "runtime/log.hpp"

namespace kiln::offload {
namespace {

/// One call. All that Kiln does for it is Traceless, so `decide` leaves to `conclude` whatever may set errno
/// or a flag for the program to see.
class Service {
 public:
  explicit Service(const Arrival& arrival) : arrival_(arrival), entry_(arrival.entry), host_(arrival.host) {}

  void decide(bool is_nested) {
    const Traceless traceless;
    default_arithmetic_ = traceless.had_default_arithmetic();
    if (host_.function() == nullptr) {
      const Route found = route(entry_.symbol, arrival_.caller);
      next_ = found.function;
      if (next_ != nullptr && !found.is_global) return;
      host_.becomes(next_);
    }
    next_ = host_.function();
    try {
      next_ != nullptr ? decide_with_host(is_nested) : decide_alone();
    } catch (const std::exception& error) {
      fall_back(error);
    }
  }

  /// Returns as `serve` does.
  void* conclude() {
    if (next_ == nullptr) {
      finish_result();
      return nullptr;
    }
    if (porter_ && porter_->has_changed_inputs() && arrival_.replay) {
      porter_->finish([&] { arrival_.replay(next_); });
      return nullptr;
    }
    if (!work_ || porter_) return next_;
    const auto start = std::chrono::steady_clock::now();
    arrival_.replay(next_);
    const Traceless traceless;
    judge_->record_host(*work_,
                        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    return nullptr;
  }

  /// The position of an argument that Kiln must report, or 0.
  [[nodiscard]] int illegal() const { return illegal_; }

 private:
  void decide_with_host(bool is_nested) {
    Offloader& offloader = Offloader::of_this_process();
    void* library = host_.library();
    if (offloader.mode() != Mode::all) host_.shortcut = next_;
    if (is_nested || offloader.mode() == Mode::off) return;
    // Levels 1 and 2 do less work on an element than it takes to move it.
    if (offloader.mode() == Mode::automatic && info(entry_.function.routine).level() < 3) return;

    const Signature list = signature(entry_.function);
    const std::optional<Width> width = host_.width(list);
    if (!width) return explain("its BLAS has conventions that Kiln does not know");
    if (!read(list, *width)) return;
    if (offloader.mode() == Mode::automatic) {
      judge_ = &offloader.judge_for(library);
      if (!offloader.pays(*judge_, work_.emplace(arguments_))) return;
    }
    if (const char* reason = objection(list)) return explain(reason);
    run_on_device(Porter::OnSpecials::refuse);
  }

  void decide_alone() {
    const Signature list = signature(entry_.function);
    if (Offloader::of_this_process().mode() == Mode::off && takes_system_blas(list)) return;
    if (const std::expected arguments = read(list, Width::bits_32); !arguments) {
      illegal_ = arguments.error();
      return;
    }
    if (const char* reason = objection(list); reason != nullptr && takes_system_blas(list))
      return explain(reason);
    const Copies copies = copy_overwritten_inputs(arguments_);
    run_on_device(Porter::OnSpecials::deliver);
  }

  std::expected<void, int> read(const Signature& list, Width width) {
    return read_arguments(list, width, arrival_.addresses).transform([&](const Arguments& arguments) {
      arguments_ = arguments;
      if (list.returns) result().buffer = as_buffer(arrival_.result);
    });
  }

  Placement& result() { return arguments_.operands.at(info(arguments_.routine).operand_count() - 1); }

  /// Why the device would not give what a BLAS on the host does, or null.
  [[nodiscard]] const char* objection(const Signature& list) const {
    if (!default_arithmetic_) return "this thread rounds another way, flushes to zero or traps";
    return has_aliases(list, arrival_.addresses, arguments_) ? "an output overlaps another argument"
                                                             : nullptr;
  }

  /// A program that is linked to Kiln alone has Kiln's conventions.
  bool takes_system_blas(const Signature& list) {
    Host& system = arrival_.entry.system;
    if (system.function() == nullptr) system.becomes(find_in_system_blas(entry_.symbol));
    if (system.function() != nullptr && system.width(list) == Width::bits_32) next_ = system.function();
    return next_ != nullptr;
  }

  void run_on_device(Porter::OnSpecials on_specials) {
    Copies copies;
    if (entry_.function.sum != Sum::plain) copies = widen(arguments_);
    if (entry_.function.sum == Sum::in_double_from_alpha) result().buffer = as_buffer(&sum_);
    const double seconds =
        Offloader::of_this_process().run(arguments_, porter_.emplace(arguments_, on_specials));
    next_ = nullptr;
    if (work_) judge_->record_device(*work_, seconds);
  }

  void finish_result() {
    if (entry_.function.sum == Sum::in_double_from_alpha)
      *static_cast<float*>(arrival_.result) = static_cast<float>(sum_ + arguments_.alpha.value.real());
    if (porter_) std::feraiseexcept(porter_->exceptions());
  }

  void fall_back(const std::exception& error) {
    const bool is_alone = host_.function() == nullptr;
    if (is_alone && !takes_system_blas(signature(entry_.function))) {
      log_line(fmt::format("kiln: {} failed, and there is no other BLAS to run it: {}", entry_.symbol,
                           error.what()));
      std::abort();
    }
    try {
      // Such a result says nothing about the device.
      if (work_ && dynamic_cast<const NotFinite*>(&error) == nullptr)
        judge_->record_device(*work_, std::numeric_limits<double>::infinity());
      explain(error.what());
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the host needs no memory of Kiln's.
    }
  }

  void explain(const char* reason) const {
    if (logs(LogLevel::details)) log_detail(fmt::format("{} goes to the host: {}", entry_.symbol, reason));
  }

  const Arrival& arrival_;
  const Entry& entry_;
  Host& host_;
  bool default_arithmetic_ = true;
  void* next_ = nullptr;  // The function that has yet to run the call.
  int illegal_ = 0;
  Arguments arguments_;
  double sum_ = 0;
  Judge* judge_ = nullptr;
  std::optional<Work> work_;  // Set if the judge wants to hear how long the call takes.
  std::optional<Porter> porter_;
};

}  // namespace

void* serve(const Arrival& arrival) {
  int illegal = 0;
  {
    const Busy busy;
    Service service(arrival);
    service.decide(busy.is_nested());
    illegal = service.illegal();
    if (illegal == 0) return service.conclude();
  }
  // The program's handler may not return.
  report_illegal(arrival.entry, illegal);
  return nullptr;
}

}  // namespace kiln::offload
