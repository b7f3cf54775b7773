#include "offload/program/helper.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "offload/program/launch.hpp"
#include "runtime/log.hpp"

namespace kiln::offload {
namespace {

std::runtime_error error_of(const Failed& failure) {
  return std::runtime_error(std::string(failure.reason.begin(), std::ranges::find(failure.reason, '\0')));
}

bool has_limited_address_space() {
  rlimit limit{};
  return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

}  // namespace

const Device& Helper::start(const std::string& path, std::chrono::seconds timeout) {
  mailbox_ = Segment::create(sizeof(Mailbox));
  new (mailbox_.data()) Mailbox;
  const std::array words{path, Mailbox::format(), std::to_string(mailbox_.id()), std::to_string(getpid())};
  process_ = launch(words, logs(LogLevel::calls), timeout);
  const Report report = await_report(timeout);
  if (const auto* failure = std::get_if<Failed>(&report)) throw error_of(*failure);
  const auto [cpu, compute_units, vector_bytes] = std::get<Ready>(report);
  return device_ = {.cpu = cpu, .compute_units = compute_units, .vector_bytes = vector_bytes};
}

Mailbox& Helper::mailbox() const { return *reinterpret_cast<Mailbox*>(mailbox_.data()); }

Report Helper::await_report(Seconds patience) {
  using Clock = std::chrono::steady_clock;
  for (Clock::duration waited{}; waited < patience;) {
    ++pulse_;
    const Clock::time_point start = Clock::now();
    if (const std::optional<Report> report = mailbox().await_report()) return *report;
    if (!mailbox_.is_shared()) {
      if (const std::optional<Report> last_words = mailbox().await_report()) return *last_words;
      lose("the helper process has ended");
    }
    // Time for which the program was stopped or in a signal handler says nothing about the helper.
    waited += std::min<Clock::duration>(Clock::now() - start, watch_period);
  }
  if (process_ > 0) kill(-process_, SIGKILL);
  lose("the driver does not answer");
}

void Helper::lose(const char* reason) {
  lost_ = true;
  staging_.clear();
  throw std::runtime_error(reason);
}

void Helper::run(const Run& call, Porter& porter, Seconds patience) {
  if (lost_) lose("the helper process has ended");
  std::vector<Load> piece;
  std::exception_ptr error;
  mailbox().post(call);
  Report report = await_report(patience);
  for (; std::holds_alternative<Fetch>(report) || std::holds_alternative<Deliver>(report);
       report = await_report(patience)) {
    try {
      carry(report, porter, piece);
    } catch (const std::exception&) {
      error = std::current_exception();
    }
    mailbox().post(error ? Order(Abandon{}) : Order(Proceed{}));
  }
  const auto* failure = std::get_if<Failed>(&report);
  // What the program might have needed for itself is only borrowed.
  if (has_limited_address_space()) staging_.clear();
  if (std::exchange(staging_grew_, false) || failure != nullptr) release_staging();
  if (error) std::rethrow_exception(error);
  if (failure != nullptr) throw error_of(*failure);
}

void Helper::carry(const Report& request, Porter& porter, std::vector<Load>& piece) {
  if (const auto* fetch = std::get_if<Fetch>(&request)) return porter.fetch(crew_, load_of(fetch->parcel));
  const auto& delivery = std::get<Deliver>(request);
  piece.push_back(load_of(delivery.parcel));
  if (delivery.ends_piece) porter.deliver(crew_, std::exchange(piece, {}));
}

Load Helper::load_of(const Parcel& parcel) {
  auto known = staging_.find(parcel.place.segment);
  if (known == staging_.end()) {
    known = staging_.emplace(parcel.place.segment, Segment::attach(parcel.place.segment)).first;
    staging_grew_ = true;
  }
  const Segment& segment = known->second;
  const Index offset = std::clamp<Index>(parcel.place.offset, 0, segment.bytes());
  return {parcel.packing, {segment.data() + offset, segment.data() + segment.bytes()}};
}

/// Lets go of the segments that the helper has freed.
void Helper::release_staging() {
  std::erase_if(staging_, [](const auto& known) { return !known.second.is_shared(); });
}

}  // namespace kiln::offload
