// Tuning files, and the strategies that they give for a device. docs/tuning.md describes the format.
#pragma once

#include "plan/plan.hpp"

namespace kiln {

inline constexpr std::string_view tuning_header = "kiln-tuning 1";
inline constexpr Index largest_tuning_file = Index{1} << 20;

struct SizeRange {
  static constexpr Index open = Index{1} << 62;

  Index low = 1;
  Index high = open;

  bool operator==(const SizeRange&) const = default;
};

/// The problems that one row speaks for.
struct ShapeClass {
  Family family = Family::matmul;
  Type type = Type::f32;
  std::array<SizeRange, 4> sizes{};  // m, n, k and the batch.

  [[nodiscard]] bool holds(const Shape& shape) const;
  bool operator==(const ShapeClass&) const = default;
};

struct TuningRow {
  ShapeClass shapes;
  Strategy strategy;
  std::string device{};  // A device's name, or a kind_of.
  int line = 0;
};

struct TuningFault {
  int line = 0;
  std::string reason;
};

struct TuningFile {
  std::vector<TuningRow> rows;
  std::vector<TuningFault> faults;  // Lines that were left out.
  bool has_header = false;
  bool known_format = true;  // If not, nothing was read.
};

TuningFile parse_tuning(std::string_view text);

/// For example "f32 m=512..2047 n=64 k=2048.. batch=1", which the strategy follows in a row.
std::string to_string(const ShapeClass& shapes);

/// What a file calls all the devices like this one, as in "any sm_90 GPU".
std::string kind_of(const Device& device);

/// The text of the tables that ship inside the library.
std::span<const std::string_view> shipped_tuning();

/// The rows for one device. They may be illegal, so the planner checks each before it uses it.
class Tuning {
 public:
  explicit Tuning(const Device& device) : name_(device.name), kind_(kind_of(device)), cpu_(device.cpu) {}

  /// Rows that are added earlier take precedence. Among these, a narrower class does, and then a later line.
  void add(std::vector<TuningRow> rows);
  void add_shipped();

  /// Null if no row holds the shape, or the device is described as another kind than it is.
  [[nodiscard]] const Strategy* find(const Device& device, const Shape& shape) const;

 private:
  std::string name_;
  std::string kind_;
  bool cpu_;
  std::array<std::vector<TuningRow>, family_names.size()> rows_;
};

}  // namespace kiln
