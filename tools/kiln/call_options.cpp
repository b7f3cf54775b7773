#include "call_options.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <set>

#include "blas/call_text.hpp"
#include "blas/validate.hpp"
#include "call_reader.hpp"
#include "model/text.hpp"
#include "runtime/files.hpp"

namespace kiln {
namespace {

constexpr Index largest_file = Index{64} << 20;

}  // namespace

void CallOptions::add_call_to(CLI::App& app) {
  app.option_defaults()->take_last();
  app.add_option("routine", routines_,
                 "Such as sgemm or dznrm2, or several joined by commas. h is half, b bfloat16");
  app.add_option("size", sizes_, "Such as 1024 or 64x32x512, or several joined by commas");
  app.add_option("--strategy", strategy_, "Strategies to force, as in KILN_STRATEGY");
  app.add_option("--math", math_, "plain keeps to fused multiply-adds")
      ->check(CLI::IsMember({"automatic", "plain"}));
  app.add_flag("--as-gpu", as_gpu_, "Plan for a GPU with no vendor features, whatever the device is");
  for (const RoutineOption& option : routine_options()) {
    const auto keep = [this, name = option.name](const std::string& value) { values_[name] = value; };
    app.add_option_function<std::string>("--" + option.name, keep, option.help)
        ->type_name("")
        ->group(option.help.empty() ? "" : "Arguments of the routine");
  }
}

void CallOptions::add_to(CLI::App& app) {
  add_call_to(app);
  app.add_option("--from", file_,
                 "A file with one call on each line, as KILN_LOG=calls prints them; - is stdin");
}

std::vector<Request> CallOptions::own_requests(const DefaultSizes& defaults) const {
  std::vector<Request> requests;
  std::set<std::string> used;
  const bool sized =
      !sizes_.empty() || values_.contains("m") || values_.contains("n") || values_.contains("k");
  const std::vector<std::string_view> sizes =
      sizes_.empty() ? std::vector<std::string_view>{""} : split(sizes_, ",");
  for (const std::string_view routine : split(routines_, ",")) {
    for (const std::string_view size : sizes) {
      requests.push_back({read_call(routine, size, values_, defaults, used), parse_strategies(strategy_),
                          math_ == "plain" ? Math::plain : Math::automatic, as_gpu_, sized});
      check_shapes(to_call(requests.back().arguments));
    }
  }
  for (const auto& [name, value] : values_) {
    if (used.contains(name)) continue;
    throw std::runtime_error(routines_.empty() ? fmt::format("--{} needs a routine", name)
                                               : fmt::format("{} takes no --{}", routines_, name));
  }
  return requests;
}

std::vector<Request> CallOptions::parse_line(const std::string& line, const DefaultSizes& defaults) const {
  const std::string call = line.substr(0, line.find('#'));
  if (call.find_first_not_of(blanks) == std::string::npos) return {};
  CallOptions options;
  options.strategy_ = strategy_;
  options.math_ = math_;
  options.as_gpu_ = as_gpu_;
  CLI::App app;
  app.set_help_flag();
  options.add_call_to(app);
  try {
    app.parse(call);
  } catch (const CLI::ParseError& error) {
    throw std::runtime_error(error.what());
  }
  return options.own_requests(defaults);
}

std::vector<Request> CallOptions::parse(const std::string& line, const DefaultSizes& defaults) {
  return CallOptions().parse_line(line, defaults);
}

std::vector<Request> CallOptions::requests(const DefaultSizes& defaults) const {
  // A line from a log may come as one quoted word.
  const bool whole_line =
      routines_.find_first_of(blanks) != std::string::npos && sizes_.empty() && values_.empty();
  std::vector<Request> requests = whole_line ? parse_line(routines_, defaults) : own_requests(defaults);
  if (file_.empty()) return requests;
  const std::string text =
      file_ == "-" ? read_text(stdin, "standard input", largest_file) : read_text(file_, largest_file);
  int number = 0;
  for (const std::string_view line : lines_of(text)) {
    try {
      ++number;
      const std::vector<Request> more = parse_line(std::string(line), defaults);
      requests.insert(requests.end(), more.begin(), more.end());
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("{}:{}: {}", file_, number, error.what()));
    }
  }
  if (requests.empty()) throw std::runtime_error(fmt::format("{} holds no call", file_));
  return requests;
}

}  // namespace kiln
