// Elements of one type in global, local or private memory. Loads convert to the arithmetic type.
#pragma once

#include "emit/number.hpp"
#include "kiln/call.hpp"

namespace kiln {

/// The scalar that holds `type`, or one component of it, in memory.
Base storage_base(Type type);

/// Indices count elements. A run is 1, 2, 4, 8 or 16 consecutive elements; `aligned` promises that it starts
/// at a multiple of its own size, or of 16 bytes.
class Array {
 public:
  Array(Builder& builder, Pointer pointer, Type type)
      : builder_(&builder), pointer_(std::move(pointer)), type_(type) {}
  static Array allocate(Builder& builder, std::string_view name, Space space, Type type, Index count,
                        int alignment = 16);

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] const Pointer& pointer() const { return pointer_; }
  [[nodiscard]] Array advanced(std::string_view name, const Value& index) const;
  /// For inline PTX.
  [[nodiscard]] Value address(const Value& index) const {
    return pointer_.address(index * components(type_));
  }

  /// Which element of a run lies in `lane`. See Builder::Lanes.
  [[nodiscard]] int element_in(int lane, int run) const;

  /// Reads memory at this point in the kernel.
  [[nodiscard]] Number load(const Value& index, int run = 1, bool aligned = false) const;
  /// A run of up to 16 scalars, or zeros without touching memory if `condition` fails.
  [[nodiscard]] Number load_if(const Value& condition, const Value& index, bool aligned = false,
                               int run = 1) const;
  void store(const Value& index, const Number& value, bool aligned = false) const;
  /// Stores scalars that are already in the storage format.
  void store_bits(const Value& first, const Value& raw, bool aligned) const;

 private:
  /// The complex elements that stay together when a run is taken apart into two vectors.
  [[nodiscard]] int together(int run) const;
  /// Whether a complex run moves as two vectors, with one shuffle for each.
  [[nodiscard]] bool shuffles(int run) const;
  [[nodiscard]] Value loose_vector(const Value& first, int count) const;
  [[nodiscard]] Value load_bits(const Value& first, int count, bool aligned) const;
  [[nodiscard]] Value widened(const Value& raw) const;
  [[nodiscard]] Value load_scalars(const Value& first, int count, bool aligned) const;
  void store_scalars(const Value& first, const Value& scalars, bool aligned) const;

  Builder* builder_;
  Pointer pointer_;
  Type type_;
};

/// The nearest bfloat16, as a float. Not for NaN.
Value round_to_bfloat16(const Value& value);

enum class ScalarSource : std::uint8_t { value, buffer, list };

constexpr ScalarSource source_of(const Scalar& scalar) {
  if (scalar.listed) return ScalarSource::list;
  return scalar.in_buffer ? ScalarSource::buffer : ScalarSource::value;
}

/// The step's scalar `slot` in the arithmetic of `type`. A listed one is read for batch item `item`.
Number read_scalar(Builder& builder, const std::string& name, int slot, Type type, ScalarSource source,
                   const Value& item = 0);

}  // namespace kiln
