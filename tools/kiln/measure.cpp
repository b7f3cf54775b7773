#include "measure.hpp"

#include <map>

#include "check/reference/outputs.hpp"
#include "check/reference/sampling.hpp"

namespace kiln {
namespace {

constexpr Index most_terms_checked = Index{1} << 20;
constexpr Index most_samples = 512;
constexpr Index most_calls_in_a_batch = 4096;

/// Uploads one period of the array and doubles it in place, which is far quicker than uploading it all.
void load(Residence& memory, const Trial& trial, std::size_t array) {
  const HostArray& contents = trial.arrays()[array];
  const auto total = static_cast<std::size_t>(contents.size_in_bytes());
  memory.write(array, contents.bytes);
  for (std::size_t done = contents.bytes.size(); done < total; done *= 2)
    memory.repeat(array, done, std::min(done, total - done));
}

/// Reads results a page at a time, as they are asked for.
Trial::Reader paged_reader(Residence& memory, const Trial& trial) {
  using Pages = std::map<std::pair<std::size_t, Index>, std::vector<std::byte>>;
  return [&, pages = Pages()](std::size_t array, Index address) mutable {
    constexpr Index page_bytes = 4096;
    const HostArray& contents = trial.arrays()[array];
    const Index byte = address * bytes_of(contents.type);
    const Index start = byte - byte % page_bytes;
    std::vector<std::byte>& page = pages[{array, start}];
    if (page.empty()) {
      page.resize(static_cast<std::size_t>(std::min(page_bytes, contents.size_in_bytes() - start)));
      memory.read(array, static_cast<std::size_t>(start), page);
    }
    return decode(contents.type, page.data() + (byte - start));
  };
}

std::string first_wrong_output(const Entry& entry, const Trial& trial, bool strict) {
  reference::Problem problem = trial.problem(paged_reader(*entry.memory, trial));
  problem.index_base = entry.index_base;
  problem.lenient = !strict;
  for (std::size_t operand = 0; operand < problem.operands.size(); ++operand) {
    for (const Position& at :
         reference::positions_to_check(problem, operand, most_terms_checked, most_samples)) {
      if (const Comparison comparison = reference::compare(problem, at); !comparison.agrees())
        return trial.describe(at, comparison);
    }
  }
  return {};
}

/// In each of three batches, the fastest first.
std::array<double, 3> seconds_per_call(const Entry& entry, const Trial& trial, const Effort& effort) {
  const reference::Problem& problem = trial.problem();
  const auto batch = [&](Index calls) {
    // Products in place would drift towards overflow or subnormals, which take another time.
    if (problem.triangular() || problem.operation == reference::Operation::scal)
      load(*entry.memory, trial, problem.operands.back().array);
    entry.memory->finish();
    const Stopwatch watch;
    for (Index call = 0; call < calls; ++call) entry.call();
    entry.memory->finish();
    return watch.seconds() / static_cast<double>(calls);
  };
  const auto filling = [&](double seconds, double each) {
    return static_cast<Index>(std::clamp(seconds / each, 1.0, static_cast<double>(most_calls_in_a_batch)));
  };
  const double alone = batch(1);
  // The warm-up also finds what a call takes when the wait for the queue is shared among many.
  const double warm = alone > effort.seconds ? alone : batch(filling(effort.seconds / 6, alone));
  if (warm > effort.hopeless) return {warm, warm, warm};
  const Index calls = filling(effort.seconds / 3, warm);
  std::array<double, 3> times{alone > 4 * effort.seconds ? alone : batch(calls), batch(calls), batch(calls)};
  std::sort(times.begin(), times.end());
  return times;
}

}  // namespace

Measurement measure(const Contestant& contestant, const Request& request, const Effort& effort, bool strict) {
  const Trial trial(request.arguments, {.for_timing = true});
  const Entry entry = contestant(request, trial);
  if (!entry.call) return {Outcome::absent};
  for (std::size_t array = 0; array < trial.arrays().size(); ++array) load(*entry.memory, trial, array);
  entry.memory->finish();

  Measurement result;
  const Stopwatch first;
  entry.call();
  entry.memory->finish();
  result.first_seconds = first.seconds();
  result.message = first_wrong_output(entry, trial, strict);
  if (!result.message.empty()) result.outcome = Outcome::wrong;
  if (effort.seconds > 0) {
    const auto [least, median, most] = seconds_per_call(entry, trial, effort);
    result.least_seconds = least;
    result.seconds = median;
    result.most_seconds = most;
  }
  return result;
}

}  // namespace kiln
