#include "offload/program/porter.hpp"

#include <atomic>
#include <cfenv>
#include <cstring>
#include <utility>

#include "model/view.hpp"
#include "offload/signature.hpp"

namespace kiln::offload {
namespace {

using Bytes = std::span<std::byte>;

/// Calls `job` with each run of elements in the program and the same run in the copy, and joins its findings.
template <class Job>
Specials share_runs(Crew& crew, const Load& load, const Job& job) {
  std::atomic<Specials> found = 0;
  const auto visit = [&](Bytes run, Index offset) {
    const Bytes copy = load.compact.subspan(static_cast<std::size_t>(offset), run.size());
    if (const Specials specials = job(run, copy)) found |= specials;
  };
  const auto visit_part = [&](Index part) { load.packing.for_each_run(part, std::cref(visit)); };
  crew.run(load.packing.parts(), std::cref(visit_part));
  return found;
}

void copy_bytes(Bytes from, Bytes to) { std::memcpy(to.data(), from.data(), from.size()); }

bool reads_output(const Arguments& arguments) {
  const RoutineInfo& routine = info(arguments.routine);
  return routine.level() < 3 || !routine.takes(takes_beta) || !arguments.beta.is(0);
}

Index output_bytes(const Arguments& arguments) {
  Index bytes = 0;
  for (std::size_t index = 0; index < info(arguments.routine).operand_count(); ++index) {
    const View view = stored_view(arguments, index);
    if (is_output(arguments, index)) bytes += view.rows * view.cols * bytes_of(view.type);
  }
  return bytes;
}

bool lies_within(const View& part, const View& whole) {
  const Footprint inner = footprint(part);
  const Footprint outer = footprint(whole);
  return part.buffer == whole.buffer && part.type == whole.type && inner.first >= outer.first &&
         inner.last <= outer.last;
}

}  // namespace

Porter::Porter(const Arguments& arguments, OnSpecials on_specials)
    : arguments_(arguments), on_specials_(on_specials), reads_output_(reads_output(arguments)) {
  // Its pages are not touched unless the device fails.
  if (reads_output_) aside_ = std::make_unique_for_overwrite<std::byte[]>(output_bytes(arguments));
}

void Porter::check(const Load& load, bool as_output) const {
  for (std::size_t index = 0; index < info(arguments_.routine).operand_count(); ++index) {
    if ((!as_output || is_output(arguments_, index)) && load.packing.bytes() <= std::ssize(load.compact) &&
        lies_within(load.packing.on_host(), stored_view(arguments_, index)))
      return;
  }
  throw std::runtime_error("the helper process named memory that is no part of the call");
}

void Porter::fetch(Crew& crew, const Load& load) {
  check(load, false);
  fetched_specials_ |= share_runs(crew, load, [&](Bytes run, Bytes copy) {
    if (on_specials_ == OnSpecials::deliver)
      return copy_finding_specials(run, copy.data(), load.packing.on_host().type);
    copy_bytes(run, copy);
    return Specials{};
  });
}

void Porter::deliver(Crew& crew, std::span<const Load> piece) {
  const auto pass = [&](bool writes) {
    for (const Load& load : piece) {
      delivered_specials_ |= share_runs(crew, load, [&](Bytes run, Bytes copy) {
        const Type type = load.packing.on_host().type;
        return writes ? copy_finding_specials(copy, run.data(), type) : specials_in(copy, type);
      });
    }
    if (delivered_specials_ != 0 && on_specials_ == OnSpecials::refuse) throw NotFinite();
  };
  for (const Load& load : piece) check(load, true);
  // The host would overwrite whatever this leaves, so one pass over memory is enough.
  if (!reads_output_) return pass(true);
  pass(false);
  std::vector<Packing> packings;
  for (const Load& load : piece) packings.push_back(load.packing);
  delivered_.insert(delivered_.end(), packings.begin(), packings.end());
  pass(true);
}

void Porter::finish(const std::function<void()>& repeat) {
  const auto for_each_delivered = [&](const auto& job) {
    std::byte* next = aside_.get();
    const auto visit = [&](Bytes run, Index) {
      job(run, Bytes(std::exchange(next, next + run.size()), run.size()));
    };
    for (const Packing& packing : delivered_) {
      for (Index part = 0; part < packing.parts(); ++part) packing.for_each_run(part, std::cref(visit));
    }
  };
  for_each_delivered([](Bytes run, Bytes aside) {
    copy_bytes(run, aside);
    std::ranges::fill(run, std::byte{});  // Updating a result again might overflow, and raise a flag.
  });
  repeat();
  for_each_delivered([](Bytes run, Bytes aside) { copy_bytes(aside, run); });
}

int Porter::exceptions() const {
  const Specials made = delivered_specials_ & ~fetched_specials_;
  return (made != 0 && fetched_specials_ == 0 ? FE_OVERFLOW : 0) | ((made & has_nan) != 0 ? FE_INVALID : 0);
}

}  // namespace kiln::offload
