#include "tune/tune.hpp"

#include <fmt/core.h>

#include <cmath>

#include "call_options.hpp"
#include "plan_text.hpp"
#include "runtime/settings.hpp"
#include "tune/journal.hpp"
#include "tune/order.hpp"
#include "tune/targets.hpp"
#include "tune/tuning_file.hpp"
#include "worker.hpp"

namespace kiln {
namespace {

constexpr double least_gain = 1.03;    // Less may be noise.
constexpr double largest_loss = 1.04;  // On any other call of the class.
constexpr std::size_t finalists = 3;
constexpr const char* finished_mark = "finished";
constexpr const char* main_routines =
    "sgemm,dgemm,hgemm,cgemm,zgemm,strsm,dtrsm,sgemv,dgemv,ssymv,dsymv,saxpy,sdot";

class Tuner {
 public:
  Tuner(const TuneOptions& options, const Stopwatch& clock, const Post& post, const Device& device)
      : options_(options),
        clock_(clock),
        device_(device),
        section_(options.for_kind ? kind_of(device) : device.name),
        journal_(options.file.string() + ".progress"),
        worker_(post),
        builders_(post, options.jobs > 0 ? options.jobs : usual_jobs(device)) {}

  bool run(const std::vector<Target>& targets) {
    // The first pass gives each target a share of the time. Later ones spend what is left on those
    // unfinished.
    for (std::vector<const Target*> open = unfinished(targets); !open.empty() && left() > reserve_;
         open = unfinished(targets)) {
      for (std::size_t at = 0; at < open.size() && left() > reserve_; ++at) {
        const double share =
            std::max(left() / static_cast<double>(open.size() - at), device_.cpu ? 15.0 : 4.0);
        visit(*open[at], clock_.seconds() + 0.8 * share);
      }
    }
    if (const std::size_t open = unfinished(targets).size(); open != 0) {
      fmt::print("Out of time with {} of {} searches unfinished. The same command carries on from here.\n",
                 open, targets.size());
    } else {
      for (const Target& target : targets) journal_.forget(key(target));
    }
    return healthy_;
  }

 private:
  [[nodiscard]] double left() const { return options_.time - clock_.seconds(); }

  [[nodiscard]] std::string key(const Target& target) const {
    return fmt::format("{} {} {}: {}: {} {}", KILN_VERSION, section_, device_.driver,
                       to_string(target.request), name_of(target.shapes.family), to_string(target.shapes));
  }

  /// The least explored come first.
  std::vector<const Target*> unfinished(const std::vector<Target>& targets) {
    std::vector<const Target*> open;
    for (const Target& target : targets) {
      if (!journal_.times(key(target)).contains(finished_mark)) open.push_back(&target);
    }
    std::stable_sort(open.begin(), open.end(), [&](const Target* a, const Target* b) {
      return journal_.times(key(*a)).size() < journal_.times(key(*b)).size();
    });
    return open;
  }

  /// A candidate is tried as the row that it would become.
  [[nodiscard]] Task task(const Target& target, const Request& request, const Strategy& strategy) const {
    Task task{to_string(request), {usual_seconds(device_) / 2}};
    task.tuning = fmt::format("{}\ndevice {}\n", tuning_header, section_);
    if (strategy != target.usual)
      task.tuning += fmt::format("{} {}\n", to_string(target.shapes), to_string(strategy));
    task.shipped_tuning = !options_.for_kind;
    return task;
  }

  /// Infinite if the strategy fails, and empty if the whole run's time ends first.
  std::optional<double> time(const Target& target, const Request& request, const Strategy& strategy,
                             double spare, double hopeless = 1e9) {
    const double allowed = std::min(strategy == target.usual ? options_.time : patience_, left() - spare);
    if (allowed <= 0) return std::nullopt;
    Task work = task(target, request, strategy);
    work.effort.hopeless = hopeless;
    const Measurement result = worker_.run(work, allowed);
    if (result.outcome == Outcome::failed && left() - spare <= 0.01) return std::nullopt;
    const bool right = result.outcome == Outcome::ok;
    fmt::print(stderr, "[{:.0f}/{:.0f} s] {}: {}: {}\n", clock_.seconds(), options_.time, to_string(request),
               strategy == target.usual ? "default" : to_string(strategy),
               right ? duration(result.seconds) : result.message);
    return right ? result.seconds : INFINITY;
  }

  void visit(const Target& target, double until) {
    const std::optional<Strategy> saved = saved_row(options_.file, section_, target.shapes);
    const Stopwatch watch;
    const std::optional<double> usual = time(target, target.request, target.usual, 0);
    if (!usual) return;
    if (std::isinf(*usual)) {
      healthy_ = false;
      return journal_.record(key(target), finished_mark, 0);
    }
    // Confirming a winner takes a dozen measurements, some of which compile.
    reserve_ =
        std::min(options_.time / 3, 4 * watch.seconds() + 12 * usual_seconds(device_) + 80 * *usual + 2);
    patience_ = std::min(options_.timeout, std::max(options_.time / 2, 5.0)) + 20 * *usual;

    std::vector<Strategy> untried = target.candidates;
    if (saved && *saved != target.usual && std::find(untried.begin(), untried.end(), *saved) == untried.end())
      untried.push_back(*saved);
    std::vector<Timed> timed{{target.usual, *usual}};
    std::erase_if(untried, [&](const Strategy& strategy) {
      const Journal::Times& known = journal_.times(key(target));
      const auto found = known.find(to_string(strategy));
      if (found != known.end()) timed.push_back({strategy, found->second});
      return found != known.end();
    });
    do {
      sort_by_promise(untried, timed);
      std::stable_partition(untried.begin(), untried.end(),
                            [&](const Strategy& strategy) { return strategy == saved; });
    } while (try_first(target, untried, timed) && clock_.seconds() < until);

    if (confirm(target, timed, saved, untried.empty()) && untried.empty())
      journal_.record(key(target), finished_mark, 0);
  }

  /// Times as many candidates as are compiled at once. False if there are no more, or there is no more time.
  bool try_first(const Target& target, std::vector<Strategy>& untried, std::vector<Timed>& timed) {
    std::vector<Task> builds;
    for (std::size_t at = 0; at < std::min(untried.size(), builders_.size()); ++at)
      builds.push_back(task(target, target.request, untried[at]));
    builders_.build(builds, std::min(patience_, left() - reserve_));
    for (std::size_t count = 0; count < builds.size(); ++count) {
      const std::optional<double> seconds =
          time(target, target.request, untried.front(), reserve_, 1.5 * timed.front().seconds);
      if (!seconds) return false;
      journal_.record(key(target), to_string(untried.front()), *seconds);
      timed.push_back({untried.front(), *seconds});
      untried.erase(untried.begin());
    }
    return !untried.empty();
  }

  /// The default's best time over the strategy's median, taken in turns, so that noise favours the default.
  /// Empty if time ran out.
  std::optional<double> gain(const Target& target, const Request& request, const Strategy& strategy,
                             int turns) {
    std::array<std::vector<double>, 2> times;
    for (int turn = 0; turn < 2 * turns; ++turn) {
      const std::optional<double> seconds = time(target, request, turn % 2 == 0 ? strategy : target.usual, 0);
      if (!seconds) return std::nullopt;
      if (std::isinf(*seconds)) return 0;
      times.at(turn % 2).push_back(*seconds);
    }
    for (std::vector<double>& each : times) std::sort(each.begin(), each.end());
    return times[1].front() / times[0][(times[0].size() - 1) / 2];
  }

  /// The gain on the target's own call, or zero if the strategy does not hold up across the class.
  std::optional<double> confirmed_gain(const Target& target, const Strategy& strategy) {
    const std::optional<double> own = gain(target, target.request, strategy, 3);
    if (!own || *own < least_gain) return own;
    for (const Request& sibling : target.siblings) {
      const std::optional<double> other = gain(target, sibling, strategy, target.request.sized ? 1 : 2);
      if (!other) return other;
      if (*other == 0 || (!target.request.sized && *other * largest_loss < 1)) return 0;
    }
    return own;
  }

  /// Times the fastest few afresh and saves the first that holds up. False if time ran out.
  bool confirm(const Target& target, std::vector<Timed> timed, const std::optional<Strategy>& saved,
               bool complete) {
    const double usual = timed.front().seconds;
    const std::string name = fmt::format("{} {}", name_of(target.shapes.family), to_string(target.shapes));
    std::erase_if(timed, [&](const Timed& each) { return each.seconds * least_gain > usual; });
    std::sort(timed.begin(), timed.end(),
              [](const Timed& a, const Timed& b) { return a.seconds < b.seconds; });
    timed.resize(std::min(timed.size(), finalists));
    for (const Timed& finalist : timed) {
      const std::optional<double> won = confirmed_gain(target, finalist.strategy);
      if (!won) return false;
      if (*won < least_gain) continue;
      const std::string comment = fmt::format("{:.2f}x on {}", *won, to_string(target.request));
      save_row(options_.file, section_, target.shapes, finalist.strategy, comment);
      fmt::print("{}: saved {}, {}\n", name, to_string(finalist.strategy), comment);
      return true;
    }
    // Only a whole search may overrule an earlier one.
    if (complete) save_row(options_.file, section_, target.shapes, std::nullopt, "");
    fmt::print("{}: nothing {}beats the default{}\n", name, complete ? "" : "tried so far ",
               complete && saved ? ", so its row is removed" : "");
    return true;
  }

  const TuneOptions& options_;
  const Stopwatch& clock_;
  const Device& device_;
  std::string section_;
  Journal journal_;
  Worker worker_;
  Builders builders_;
  double reserve_ = 0;   // Seconds at the end that only confirming may use.
  double patience_ = 0;  // Seconds after which a candidate counts as hung.
  bool healthy_ = true;
};

}  // namespace

bool tune(std::vector<Request> requests, const TuneOptions& options) {
  const Stopwatch clock;
  const auto [post, device] = select_post(options.device);
  if (requests.empty()) {
    requests = CallOptions::parse(main_routines);
    if (!device.doubles)
      std::erase_if(requests, [](const Request& request) { return is_double(request.arguments.type); });
  }
  const Queue queue(std::to_string(post.device));
  for (const Request& request : requests) {
    if (!request.strategies.empty() || !settings().strategies.empty() || request.as_gpu)
      throw std::runtime_error("tuning goes with none of --strategy, KILN_STRATEGY and --as-gpu");
  }
  auto untuned = std::make_shared<Tuning>(device);
  if (!options.for_kind) untuned->add_shipped();
  const std::vector<Target> targets = make_targets(queue, device, requests, untuned);
  if (targets.empty()) throw std::runtime_error("these calls have no strategy to choose");

  std::filesystem::create_directories(std::filesystem::absolute(options.file).parent_path());
  saved_row(options.file, device.name, targets[0].shapes);  // Refuses a file that could not be saved to.
  fmt::print("{}\nTuning {} class(es) of shapes for up to {} s, into {}\n", describe(device), targets.size(),
             options.time, options.file.string());
  return Tuner(options, clock, post, device).run(targets);
}

}  // namespace kiln
