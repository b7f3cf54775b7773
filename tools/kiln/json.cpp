#include "json.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "runtime/files.hpp"

namespace kiln {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Peer, name, path, parameters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Post, device, device_name, peer)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Effort, seconds, hopeless)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Task, call, effort, duty, tuning, shipped_tuning)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measurement, outcome, message, seconds, first_seconds, strategies,
                                   least_seconds, most_seconds)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Limits, launch_seconds, bytes_per_second)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ranked, call, through, ratio)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ranking, calls, mean, worst)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Standing, against, offloaded, all, unbound, slower, interfaces, sequences)

template <class Message>
std::string to_json(const Message& message) {
  return Json(message).dump(-1, ' ', false, Json::error_handler_t::replace);
}

template <class Message>
Message from_json(const std::string& line) {
  return Json::parse(line).get<Message>();
}

template std::string to_json(const Post&);
template std::string to_json(const Task&);
template std::string to_json(const Measurement&);
template Post from_json(const std::string&);
template Task from_json(const std::string&);
template Measurement from_json(const std::string&);

std::string to_json(const Device& device, const std::vector<BenchRow>& rows,
                    const std::optional<Summary>& summary) {
  Json calls = Json::array();
  for (const BenchRow& row : rows) {
    const Work work = work_of(row.request.arguments);
    Json call{{"call", to_string(row.request)},
              {"through", row.through},
              {"unit", work.flops ? "GFLOP/s" : "GB/s"}};
    if (!row.request.sequence.empty()) call["sequence"] = row.request.sequence;
    if (summary && row.own().outcome == Outcome::ok)
      call["bound"] = bound_names.at(static_cast<std::size_t>(bound_of(row, summary->limits)));
    for (std::size_t index = 0; index < row.results.size(); ++index) {
      const auto& [name, result] = row.results[index];
      Json& entry = call["results"][name];
      entry["outcome"] = outcome_names.at(static_cast<std::size_t>(result.outcome));
      if (!result.message.empty()) entry["message"] = result.message;
      if (result.outcome != Outcome::ok) continue;
      entry["seconds"] = result.seconds;
      entry["least_seconds"] = result.least_seconds;
      entry["most_seconds"] = result.most_seconds;
      entry["first_seconds"] = result.first_seconds;
      entry["rate"] = work.amount / result.seconds / 1e9;
      if (index == 0) entry["strategies"] = result.strategies;
      if (const std::optional<double> ratio = row.ratio(index); ratio && index > 0) entry["ratio"] = *ratio;
    }
    calls.push_back(std::move(call));
  }
  Json report{{"device", device.name}, {"driver", device.driver}, {"calls", calls}};
  if (summary) {
    report["limits"] = summary->limits;
    report["standings"] = summary->standings;
  }
  return report.dump(2, ' ', false, Json::error_handler_t::replace);
}

std::map<std::string, std::map<std::string, std::size_t>> read_parameters(const std::string& path) {
  try {
    return Json::parse(read_text(path, Index{1} << 20));
  } catch (const Json::exception& error) {
    throw std::runtime_error(fmt::format("{}: {}", path, error.what()));
  }
}

}  // namespace kiln
