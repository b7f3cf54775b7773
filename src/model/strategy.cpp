#include "model/strategy.hpp"

#include <fmt/core.h>

#include "kiln/error.hpp"
#include "model/text.hpp"

namespace kiln {
namespace {

constexpr std::size_t longest_text = 256;
constexpr unsigned largest_size = 32768;

Error refusal(std::string_view word, std::string_view expected) {
  return {Fault::value, fmt::format("strategy: '{}' is not {}", word, expected)};
}

template <class Enum, std::size_t count>
Enum named(const std::array<std::string_view, count>& names, std::string_view word) {
  if (const auto found = find_name<Enum>(names, word)) return *found;
  std::string choices = "one of";
  for (const std::string_view name : names) choices += fmt::format(" {}", name);
  throw refusal(word, choices);
}

void read_sizes(std::string_view word, std::string_view text, std::initializer_list<std::uint16_t*> fields) {
  const std::vector<std::string_view> sizes = split(text, "x");
  const auto refuse = [&] {
    return refusal(word, fmt::format("{} number(s) from 1 to {}, joined by x", fields.size(), largest_size));
  };
  if (sizes.size() != fields.size()) throw refuse();
  auto size = sizes.begin();
  for (std::uint16_t* field : fields) {
    *field = parse_number<std::uint16_t>(*size++).value_or(0);
    if (*field == 0 || *field > largest_size) throw refuse();
  }
}

void read_word(Strategy& strategy, std::string_view word) {
  const std::size_t equals = word.find('=');
  const std::string_view key = word.substr(0, equals);
  const std::string_view value = equals == std::string_view::npos ? "" : word.substr(equals + 1);
  if (word == "bf16x3") {
    strategy.bf16x3 = true;
  } else if (key == "multiply") {
    strategy.multiply = named<Multiply>(multiply_names, value);
  } else if (key == "tile") {
    read_sizes(word, value, {&strategy.tile_m, &strategy.tile_n, &strategy.tile_k});
  } else if (key == "item") {
    read_sizes(word, value, {&strategy.item_m, &strategy.item_n});
  } else if (key == "vector") {
    read_sizes(word, value, {&strategy.vector});
  } else if (key == "stages") {
    read_sizes(word, value, {&strategy.stages});
  } else if (key == "split") {
    read_sizes(word, value, {&strategy.split_k});
  } else {
    throw refusal(word, "one of tile= item= vector= stages= split= multiply= bf16x3");
  }
}

}  // namespace

Strategy sized_strategy(Family family, Pipeline pipeline, std::array<int, 3> tile, std::array<int, 2> item,
                        int vector, int stages) {
  const auto size = [](int value) { return static_cast<std::uint16_t>(value); };
  return {family,        pipeline,      Multiply::add, false,        size(tile[0]), size(tile[1]),
          size(tile[2]), size(item[0]), size(item[1]), size(vector), size(stages)};
}

std::string to_string(const Strategy& strategy) {
  std::string text = fmt::format("{}:{}", name_of(strategy.family), name_of(strategy.pipeline));
  if (strategy.sized()) {
    text += fmt::format(" tile={}x{}x{} item={}x{}", strategy.tile_m, strategy.tile_n, strategy.tile_k,
                        strategy.item_m, strategy.item_n);
  }
  if (strategy.vector != 1) text += fmt::format(" vector={}", strategy.vector);
  if (strategy.stages != 1) text += fmt::format(" stages={}", strategy.stages);
  if (strategy.split_k != 0) text += fmt::format(" split={}", strategy.split_k);
  if (strategy.multiply != Multiply::add) {
    text += fmt::format(" multiply={}", multiply_names.at(static_cast<std::size_t>(strategy.multiply)));
  }
  if (strategy.bf16x3) text += " bf16x3";
  return text;
}

Strategy parse_strategy(std::string_view text) {
  if (text.size() > longest_text) {
    throw Error(Fault::value, fmt::format("strategy: longer than {} characters", longest_text));
  }
  const std::vector<std::string_view> words = split(text, blanks);
  if (words.empty()) throw Error(Fault::value, "strategy: the text is empty");
  Strategy strategy;
  std::string_view pipeline = words.front();
  if (const std::size_t colon = pipeline.find(':'); colon != std::string_view::npos) {
    strategy.family = named<Family>(family_names, pipeline.substr(0, colon));
    pipeline.remove_prefix(colon + 1);
  }
  strategy.pipeline = named<Pipeline>(pipeline_names, pipeline);
  for (auto word = words.begin() + 1; word != words.end(); ++word) read_word(strategy, *word);
  if (strategy.sized() != (strategy.item_m != 0)) {
    throw Error(Fault::value, fmt::format("strategy: '{}' needs both tile= and item=, or neither", text));
  }
  return strategy;
}

std::vector<Strategy> parse_strategies(std::string_view text) {
  std::vector<Strategy> strategies;
  for (const std::string_view one : split(text, ";")) {
    if (one.find_first_not_of(blanks) != std::string_view::npos) strategies.push_back(parse_strategy(one));
  }
  return strategies;
}

}  // namespace kiln
