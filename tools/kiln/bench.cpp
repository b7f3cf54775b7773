#include "bench.hpp"

#include <fmt/format.h>

#include <list>

#include "json.hpp"
#include "own_library.hpp"
#include "plan_text.hpp"
#include "suite.hpp"

namespace kiln {
namespace {

struct Racer {
  Racer(std::string_view its_name, const Post& post, bool named)
      : name(its_name), required(named), worker(post) {}

  std::string name;
  bool required;
  Worker worker;
};

/// Kiln's other interfaces are called as the libraries that they replace.
Peer own_interface(const std::string& through) {
  if (through == "clblas") return {through, own_library("libclBLAS.so.2")};
  if (through == "clblast") return {through, own_library("libclblast.so.1")};
  if (through == "offload") return {"openblas", own_library("libkiln_offload.so")};
  return {"kiln"};
}

/// Kiln and each peer that loads. One that was asked for by name must.
std::list<Racer> start_racers(Post post, const Device& device, const BenchOptions& options) {
  std::list<Racer> racers;
  post.peer = own_interface(options.through);
  racers.emplace_back("kiln", post, true);
  const auto add = [&](std::string_view name, const std::string& path, bool named) {
    post.peer = {std::string(name), path, options.clblast_parameters};
    racers.emplace_back(name, post, named);
  };
  const std::string_view native = device.cpu                        ? "openblas"
                                  : device.nvidia_architecture != 0 ? "cublas"
                                                                    : "clblast";
  const std::vector<std::string> wanted =
      options.peers.empty() && options.suite ? std::vector<std::string>{"all"} : options.peers;
  if (wanted.empty()) add(native, "", false);
  for (const std::string& word : wanted) {
    const std::string name = word.substr(0, word.find('='));
    if (word == "all") {
      for (const std::string_view each : peer_names) {
        if (each == native || each.starts_with("cl")) add(each, "", false);
      }
    } else if (std::find(peer_names.begin(), peer_names.end(), name) != peer_names.end()) {
      add(name, word.substr(std::min(word.size(), name.size() + 1)), true);
    } else if (word != "none") {
      throw std::runtime_error(
          fmt::format("--peers: '{}' is not one of {}, all, none", name, fmt::join(peer_names, ", ")));
    }
  }
  return racers;
}

void drop_unloaded(std::list<Racer>& racers, double timeout) {
  racers.remove_if([&](Racer& racer) {
    const Measurement loaded = racer.worker.run({}, timeout);
    if (loaded.outcome == Outcome::ok) return false;
    if (racer.required) throw std::runtime_error(fmt::format("{}: {}", racer.name, loaded.message));
    fmt::print(stderr, "kiln: not racing {}: {}\n", racer.name, loaded.message);
    return true;
  });
}

std::string rate(const Work& work, const Measurement& result) {
  if (result.outcome != Outcome::ok)
    return std::string(outcome_names.at(static_cast<std::size_t>(result.outcome)));
  const double giga = work.amount / result.seconds / 1e9;
  if (work.flops && giga >= 1000) return fmt::format("{:.4g} TFLOP/s", giga / 1000);
  return fmt::format("{:.{}f} {}", giga, giga >= 100 ? 0 : 2, work.flops ? "GFLOP/s" : "GB/s");
}

class Table {
 public:
  Table(const std::vector<Request>& requests, bool verbose) : verbose_(verbose) {
    constexpr std::size_t widest = 100;
    for (const Request& request : requests) width_ = std::clamp(to_string(request).size(), width_, widest);
  }

  void print_head(const Device& device, const std::list<Racer>& racers) const {
    fmt::print("{}\n{:<{}}  {:>10}  {:>14}", describe(device), "call", width_, "time", "kiln");
    for (auto peer = std::next(racers.begin()); peer != racers.end(); ++peer)
      fmt::print("  {:>14}  {:>6}", peer->name, "ratio");
    fmt::print("\n");
  }

  void print(const BenchRow& row) const {
    const Work work = work_of(row.request.arguments);
    const Measurement& own = row.results[0].second;
    fmt::print("{:<{}}  {:>10}  {:>14}", to_string(row.request), width_,
               own.seconds > 0 ? duration(own.seconds) : "", rate(work, own));
    for (std::size_t peer = 1; peer < row.results.size(); ++peer) {
      const std::optional<double> ratio = row.ratio(peer);
      fmt::print("  {:>14}  {:>6}", rate(work, row.results[peer].second),
                 ratio ? fmt::format("{:.2f}x", *ratio) : "");
    }
    fmt::print("\n");
    if (verbose_ && own.seconds > 0)
      fmt::print("    first call {}; {}\n", duration(own.first_seconds), own.strategies);
    for (const auto& [name, result] : row.results) {
      if (!result.message.empty()) fmt::print("    {}: {}\n", name, result.message);
    }
  }

 private:
  std::size_t width_ = 4;
  bool verbose_;
};

}  // namespace

std::optional<double> BenchRow::ratio(std::size_t peer) const {
  const Measurement& own = results.at(0).second;
  const Measurement& other = results.at(peer).second;
  if (own.outcome != Outcome::ok || other.outcome != Outcome::ok) return std::nullopt;
  return other.seconds / own.seconds;
}

bool bench(std::vector<Request> requests, const BenchOptions& options) {
  const auto [post, device] = select_post(options.device);
  if (options.suite) {
    const std::vector<Request> drawn = suite_calls(device, options.seed, options.count);
    requests.insert(requests.end(), drawn.begin(), drawn.end());
  }
  const auto steered = [](const Request& request) {
    return to_string(request) != to_string(Request{request.arguments});
  };
  if (options.through != "cpp" && std::any_of(requests.begin(), requests.end(), steered))
    throw std::runtime_error(
        "--through goes with none of --strategy, --math and --as-gpu; set KILN_STRATEGY or KILN_MATH");
  setenv("KILN_DEVICE", std::to_string(post.device).c_str(), 1);  // For the offload library.
  std::list<Racer> racers = start_racers(post, device, options);
  build_ahead(post, requests, options.jobs > 0 ? options.jobs : usual_jobs(device), options.timeout);
  drop_unloaded(racers, options.timeout);

  const Table table(requests, options.verbose);
  if (!options.json) table.print_head(device, racers);
  const Effort effort{options.seconds > 0 ? options.seconds : usual_seconds(device)};
  std::vector<BenchRow> rows;
  for (const Request& request : requests) {
    BenchRow& row = rows.emplace_back(BenchRow{request});
    // A peer does not care how Kiln plans, so a line that changes only that keeps its measurements.
    const BenchRow* same = rows.size() > 1 ? &rows[rows.size() - 2] : nullptr;
    if (same != nullptr && same->results[0].second.outcome == Outcome::failed) same = nullptr;
    if (same != nullptr &&
        to_string(Request{same->request.arguments}) != to_string(Request{request.arguments}))
      same = nullptr;
    for (Racer& racer : racers) {
      if (!row.results.empty() && row.results[0].second.outcome == Outcome::failed) {
        row.results.emplace_back(racer.name,
                                 Measurement{Outcome::absent});  // There is nothing to compare it with.
        continue;
      }
      row.results.emplace_back(racer.name,
                               same != nullptr && !row.results.empty()
                                   ? same->results[row.results.size()].second
                                   : racer.worker.run({to_string(request), effort}, options.timeout));
    }
    if (!options.json) table.print(row);
  }
  const std::vector<Standing> ranked = options.suite ? standings(rows) : std::vector<Standing>();
  options.json ? fmt::print("{}\n", to_json(device, rows, ranked)) : print_standings(ranked);
  return std::all_of(rows.begin(), rows.end(),
                     [](const BenchRow& row) { return row.results[0].second.outcome <= Outcome::absent; });
}

}  // namespace kiln
