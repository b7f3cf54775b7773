#include "bench.hpp"

#include <fmt/format.h>

#include <list>

#include "bench_table.hpp"
#include "blas/call_text.hpp"
#include "call_options.hpp"
#include "json.hpp"
#include "own_library.hpp"
#include "standings.hpp"
#include "suite.hpp"

namespace kiln {
namespace {

bool is_steered(const Request& request) { return to_string(request) != to_string(request.arguments); }

struct Racer {
  Racer(std::string_view its_name, const Post& post, bool named)
      : name(its_name), required(named), worker(post) {}

  std::string name;
  bool required;  // It was asked for by name, so it must load.
  Worker worker;
};

/// The workers of a benchmark: one for each of Kiln's interfaces that is in use, and one for each peer.
class Field {
 public:
  /// Starts the workers without waiting for them.
  Field(const Post& post, const Device& device, const BenchOptions& options)
      : options_(options), effort_{options.seconds > 0 ? options.seconds : usual_seconds(device)} {
    add_interfaces(post);
    add_peers(post, device);
  }

  [[nodiscard]] std::vector<std::string> peers() const {
    std::vector<std::string> names;
    for (const Racer& peer : peers_) names.push_back(peer.name);
    return names;
  }

  void drop_unloaded() {
    const auto unloaded = [&](Racer& racer, std::string_view doing) {
      const Measurement loaded = racer.worker.run({}, options_.timeout);
      if (loaded.outcome != Outcome::ok) do_without(racer.name, racer.required, doing, loaded.message);
      return loaded.outcome != Outcome::ok;
    };
    interfaces_.remove_if([&](Racer& racer) { return unloaded(racer, "calling through"); });
    peers_.remove_if([&](Racer& racer) { return unloaded(racer, "racing"); });
  }

  /// Kiln goes through the first of `interfaces` that has the call. `previous` may be null.
  BenchRow race(const Request& request, std::span<const std::string_view> interfaces,
                const BenchRow* previous) {
    BenchRow row{request};
    const Task task{to_string(request), effort_};
    for (const std::string_view name : interfaces) {
      const auto racer = std::find_if(interfaces_.begin(), interfaces_.end(),
                                      [&](const Racer& each) { return each.name == name; });
      if (racer == interfaces_.end()) continue;
      row.through = name;
      row.results = {{"kiln", racer->worker.run(task, options_.timeout)}};
      if (row.own().outcome != Outcome::absent) break;
    }
    // A peer does not care how Kiln plans, so a line that changes only that keeps its measurements.
    const bool repeated = previous != nullptr && previous->own().outcome != Outcome::failed &&
                          to_string(previous->request.arguments) == to_string(request.arguments);
    for (Racer& peer : peers_) {
      Measurement result{Outcome::absent};  // If Kiln failed, there is nothing to compare it with.
      if (row.own().outcome != Outcome::failed)
        result =
            repeated ? previous->results[row.results.size()].second : peer.worker.run(task, options_.timeout);
      row.results.emplace_back(peer.name, std::move(result));
    }
    return row;
  }

  /// Times the least that Kiln can do, and a copy of more than a cache holds. The best times are kept.
  void widen(Limits& limits, const Device& device) {
    const auto copy = [&](Index elements) {
      BenchRow row = race(CallOptions::parse(fmt::format("scopy {}", elements)).at(0),
                          std::array{interface_names[0]}, nullptr);
      if (row.own().outcome != Outcome::ok)
        throw std::runtime_error(fmt::format("timing {}: {}", to_string(row.request), row.own().message));
      return row;
    };
    limits.launch_seconds = std::min(limits.launch_seconds, copy(1).own().least_seconds);
    const Index bytes = std::min({Index{256} << 20, device.max_buffer_bytes / 2, device.memory_bytes / 8});
    const BenchRow large = copy(bytes / bytes_of(Type::f32));
    for (const auto& [name, result] : large.results) {
      if (result.outcome != Outcome::ok) continue;
      limits.bytes_per_second =
          std::max(limits.bytes_per_second, bytes_moved(large.request.arguments) / result.least_seconds);
    }
  }

 private:
  static void do_without(std::string_view name, bool required, std::string_view doing,
                         std::string_view reason) {
    if (required) throw std::runtime_error(fmt::format("{}: {}", name, reason));
    fmt::print(stderr, "kiln: not {} {}: {}\n", doing, name, reason);
  }

  /// Kiln's drop-in libraries are called as those that they replace.
  [[nodiscard]] Peer own_interface(std::string_view name) const {
    if (name == "clblas") return {"clblas", own_library(os::library_name("clBLAS", 2)).string()};
    if (name == "clblast") return {"clblast", own_library(os::library_name("clblast", 1)).string()};
    if (name == "offload") return {"openblas", own_library("libkiln_offload.so").string()};
    if (name == "python") return {"python", options_.python};
    return {"kiln"};
  }

  void add_interfaces(Post post) {
    for (const std::string_view name : interface_names) {
      // The suite measures the device's limits through C++.
      const bool required =
          name == options_.through || (name == "cpp" && (options_.suite || options_.through.empty()));
      if (!required && !options_.draws_interfaces()) continue;
      try {
        post.peer = own_interface(name);
        interfaces_.emplace_back(name, post, required);
      } catch (const std::runtime_error& error) {
        do_without(name, required, "calling through", error.what());
      }
    }
  }

  void add_peers(Post post, const Device& device) {
    const auto add = [&](std::string_view name, const std::string& path, bool named) {
      const auto same = [&](const Racer& racer) { return racer.name == name; };
      if (!named && std::any_of(peers_.begin(), peers_.end(), same)) return;
      peers_.remove_if(same);
      post.peer = {std::string(name), path, options_.clblast_parameters};
      peers_.emplace_back(name, post, named);
    };
    const std::string_view native = device.cpu                        ? "openblas"
                                    : device.nvidia_architecture != 0 ? "cublas"
                                                                      : "clblast";
    const std::vector<std::string> wanted =
        options_.peers.empty() && options_.suite ? std::vector<std::string>{"all"} : options_.peers;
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
  }

  const BenchOptions& options_;
  Effort effort_;
  std::list<Racer> interfaces_;
  std::list<Racer> peers_;
};

}  // namespace

std::optional<double> BenchRow::ratio(std::size_t peer) const {
  const Measurement& other = results.at(peer).second;
  if (own().outcome != Outcome::ok || other.outcome != Outcome::ok) return std::nullopt;
  return other.seconds / own().seconds;
}

bool bench(std::vector<Request> requests, const BenchOptions& options) {
  const std::string_view usual_interface = options.through.empty() ? interface_names[0] : options.through;
  if (usual_interface != "cpp" && std::any_of(requests.begin(), requests.end(), is_steered))
    throw std::runtime_error(
        "--through goes with none of --strategy, --math and --as-gpu; set KILN_STRATEGY or KILN_MATH");
  const auto [post, device] = select_post(options.device);
  const std::size_t given = requests.size();
  if (options.suite) {
    const std::vector<Request> drawn = suite_calls(device, options.seed, options.count);
    requests.insert(requests.end(), drawn.begin(), drawn.end());
  }
  os::set_variable("KILN_DEVICE", std::to_string(post.device));  // For the offload library.
  Field field(post, device, options);
  build_ahead(post, requests, options.jobs > 0 ? options.jobs : usual_jobs(device), options.timeout);
  field.drop_unloaded();
  Limits limits;
  if (options.suite) field.widen(limits, device);

  const Table table(requests, options);
  if (!options.json) table.print_head(device, field.peers());
  Random random(~options.seed);  // Apart from the calls' own stream.
  std::vector<BenchRow> rows;
  for (const Request& request : requests) {
    const bool drawn = options.draws_interfaces() && rows.size() >= given && request.sequence.empty();
    rows.push_back(field.race(request, drawn ? draw_interfaces(random) : std::vector{usual_interface},
                              rows.empty() ? nullptr : &rows.back()));
    if (!options.json) table.print(rows.back());
  }
  std::optional<Summary> summary;
  if (options.suite) {
    field.widen(limits, device);  // Again, in case the machine was busy the first time.
    summary = summarise(rows, limits);
  }
  if (options.json) {
    fmt::print("{}\n", to_json(device, rows, summary));
  } else if (summary) {
    print_summary(*summary);
  }
  return std::all_of(rows.begin(), rows.end(),
                     [](const BenchRow& row) { return row.own().outcome <= Outcome::absent; });
}

}  // namespace kiln
