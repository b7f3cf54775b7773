#include "plan/tuning.hpp"

#include <fmt/core.h>

#include <cmath>

#include "kiln/error.hpp"
#include "model/text.hpp"

namespace kiln {
namespace {

constexpr std::array<std::string_view, 4> size_names{"m", "n", "k", "batch"};
constexpr std::size_t longest_line = 512;

SizeRange parse_range(std::string_view word, std::string_view name) {
  const auto refusal = [&] {
    return Error(Fault::value, fmt::format("'{0}' is not {1}=SIZE, {1}=LOW..HIGH or {1}=LOW..", word, name));
  };
  const auto size = [&](std::string_view text) {
    const Index value = parse_number<Index>(text).value_or(0);
    if (value < 1 || value >= SizeRange::open) throw refusal();
    return value;
  };
  if (!word.starts_with(std::string(name) + '=')) throw refusal();
  const std::string_view text = word.substr(name.size() + 1);
  const std::size_t dots = text.find("..");
  if (dots == std::string_view::npos) return {size(text), size(text)};
  const SizeRange range{size(text.substr(0, dots)),
                        dots + 2 == text.size() ? SizeRange::open : size(text.substr(dots + 2))};
  if (range.low > range.high) throw refusal();
  return range;
}

/// The line from one of its words to the end of the last.
std::string_view from_word(const std::vector<std::string_view>& words, std::size_t first) {
  return {words.at(first).begin(), words.back().end()};
}

TuningRow parse_row(const std::vector<std::string_view>& words) {
  const std::optional<Type> type = find_name<Type>(type_names, words[0]);
  if (!type || is_integer(*type))
    throw Error(Fault::value, fmt::format("{:?} is neither 'device' nor a type such as f32", words[0]));
  if (words.size() <= 1 + size_names.size())
    throw Error(Fault::value, "a row is a type, m=, n=, k=, batch= and a strategy");
  TuningRow row{{.type = *type}, {}};
  for (std::size_t size = 0; size < size_names.size(); ++size)
    row.shapes.sizes.at(size) = parse_range(words[1 + size], size_names.at(size));
  row.strategy = parse_strategy(from_word(words, 1 + size_names.size()));
  if (!row.strategy.sized()) throw Error(Fault::value, "the strategy needs tile= and item=");
  row.shapes.family = row.strategy.family;
  return row;
}

double breadth(const TuningRow& row) {
  double sum = 0;
  for (const SizeRange& range : row.shapes.sizes)
    sum += std::log(static_cast<double>(range.high) / static_cast<double>(range.low));
  return sum;
}

}  // namespace

bool ShapeClass::holds(const Shape& shape) const {
  const auto within = [&](std::size_t size, Index value) {
    return sizes[size].low <= value && value <= sizes[size].high;
  };
  return shape.type == type && shape.family == family && within(0, shape.m) && within(1, shape.n) &&
         within(2, shape.k) && within(3, shape.batch);
}

TuningFile parse_tuning(std::string_view text) {
  TuningFile file;
  std::string device;

  int number = 0;
  for (const std::string_view line : lines_of(text)) {
    ++number;
    const std::string_view content = line.substr(0, line.find('#'));
    const std::vector<std::string_view> words = split(content, blanks);
    if (words.empty()) continue;
    if (!std::exchange(file.has_header, true)) {
      if (words == split(tuning_header, blanks)) continue;
      return {
          {},
          {{number, fmt::format("the file does not start with '{}', so none of it is used", tuning_header)}},
          false,
          false};
    }
    try {
      if (content.size() > longest_line)
        throw Error(Fault::value, fmt::format("the line is longer than {} characters", longest_line));
      if (words[0] == "device") {
        device = words.size() > 1 ? from_word(words, 1) : "";
        if (device.empty()) throw Error(Fault::value, "the device has no name");
        continue;
      }
      TuningRow row = parse_row(words);
      if (device.empty()) throw Error(Fault::value, "no 'device' line comes before this row");
      row.device = device;
      row.line = number;
      file.rows.push_back(std::move(row));
    } catch (const Error& error) {
      file.faults.push_back({number, error.what()});
      constexpr std::size_t most_faults = 100;
      if (file.faults.size() < most_faults) continue;
      file.faults.push_back({number, "there are too many faults to read further"});
      break;
    }
  }
  return file;
}

std::string to_string(const ShapeClass& shapes) {
  std::string text(name_of(shapes.type));
  for (std::size_t size = 0; size < size_names.size(); ++size) {
    const SizeRange& range = shapes.sizes.at(size);
    text += fmt::format(" {}={}", size_names.at(size), range.low);
    if (range.high != range.low)
      text += range.high == SizeRange::open ? ".." : fmt::format("..{}", range.high);
  }
  return text;
}

std::string kind_of(const Device& device) {
  if (device.cpu) return fmt::format("any CPU with {}-bit vectors", 8 * device.vector_bytes);
  if (device.nvidia_architecture != 0) return fmt::format("any sm_{} GPU", device.nvidia_architecture);
  return fmt::format("any GPU from {}", device.vendor);
}

void Tuning::add(std::vector<TuningRow> rows) {
  std::erase_if(rows, [&](const TuningRow& row) { return row.device != name_ && row.device != kind_; });
  std::sort(rows.begin(), rows.end(), [](const TuningRow& a, const TuningRow& b) {
    return std::pair(breadth(a), b.line) < std::pair(breadth(b), a.line);
  });
  for (TuningRow& row : rows) rows_.at(static_cast<std::size_t>(row.shapes.family)).push_back(std::move(row));
}

void Tuning::add_shipped() {
  for (const std::string_view text : shipped_tuning()) add(parse_tuning(text).rows);
}

const Strategy* Tuning::find(const Device& device, const Shape& shape) const {
  if (device.cpu != cpu_) return nullptr;
  for (const TuningRow& row : rows_.at(static_cast<std::size_t>(shape.family))) {
    if (row.shapes.holds(shape)) return &row.strategy;
  }
  return nullptr;
}

}  // namespace kiln
