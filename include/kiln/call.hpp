// A routine call with its precision as a run-time value. Every interface builds one and submits it.
#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "kiln/view.hpp"

namespace kiln {

/// Structure, transposition and conjugation belong to the views, so a few operations cover all of BLAS.
/// The comments give the operands in order.
enum class Operation : std::uint8_t {
  swap,      // x, y
  scal,      // x:           x = alpha x
  copy,      // x, y:        y = x
  axpby,     // x, y:        y = alpha x + beta y
  had,       // x, y, z:     z = alpha x y + beta z, element by element
  rot,       // x, y:        rotation by c = alpha and s = beta
  rotm,      // x, y, param
  rotg,      // a, b, c, s
  rotmg,     // d1, d2, x1, y1, param
  dot,       // x, y, result
  nrm2,      // x, result (real)
  asum,      // x, result (real)
  sum,       // x, result
  amax,      // x, result (u32 or i64), and likewise for the next three
  amin,      //
  max,       //
  min,       //
  gemv,      // a, x, y:     y = alpha a x + beta y
  trmv,      // a, x:        x = a x
  trsv,      // a, x:        x = inverse(a) x
  rank1,     // x, y, a:     a += alpha x transpose(y)
  rank2,     // x, y, a:     a += p + mirror(p), where p = alpha x transpose(y) and a says how to mirror
  matcopy,   // a, b:        b = alpha a
  gemm,      // a, b, c:     c = alpha a b + beta c, over the stored diagonals of c
  rank2k,    // a, b, c:     c = p + mirror(p) + beta c, where p = alpha a b and c says how to mirror
  trmm,      // a, b:        b = alpha a b
  trsm,      // a, b:        b = alpha inverse(a) b
  im2col,    // image, columns
  col2im,    // columns, image
  convgemm,  // image, weights, result
};

/// alpha or beta: a value, or one element in device memory that has the call's arithmetic type.
struct Scalar {
  std::complex<double> value;
  Memory buffer = nullptr;
  Index offset = 0;
  bool in_buffer = false;
  bool listed = false;       // Set inside plans: item t's scalar lies at offset + t in the plan's constants.
  Home home = Home::caller;  // Likewise.

  Scalar(double real = 0) : value(real) {}
  Scalar(std::complex<double> number) : value(number) {}
  Scalar(Memory memory, Index element) : buffer(memory), offset(element), in_buffer(true) {}

  [[nodiscard]] bool on_device() const { return in_buffer || listed; }
  /// True only if the host knows the value to be `number`.
  [[nodiscard]] bool is(double number) const { return !on_device() && value == number; }
};

/// Host arrays with one entry for each item of a batch. They may be freed when the call returns.
/// An empty span means that the call's own offset or scalar serves every item.
struct BatchLists {
  std::array<std::span<const Index>, 3> offsets;  // Added to the offsets of the first three operands.
  std::span<const std::complex<double>> alphas;
  std::span<const std::complex<double>> betas;
};

enum class Activation : std::uint8_t { none, relu, gelu, custom };

struct ActivationStep {
  Activation activation = Activation::none;
  std::string_view expression{};
};

/// Applied to each element of a product before it is stored: activation(alpha a b + beta c + bias).
struct Epilogue {
  static constexpr std::size_t most_biases = 8;
  static constexpr std::size_t most_activations = 8;

  View bias;  // The size of c, usually with one stride of zero. No buffer means no bias.
  Activation activation = Activation::none;
  /// For `custom`: an OpenCL C expression in `x`, the value so far, and `row` and `col`, its position.
  std::string_view expression;
  std::vector<View> more_biases{};                 // Added after `bias`.
  std::vector<ActivationStep> more_activations{};  // Applied in order after `activation`.
};

/// The geometry of im2col, col2im and convgemm. Pairs are height, then width.
struct Convolution {
  Index channels = 0;
  std::array<Index, 2> image{};
  std::array<Index, 2> kernel{};
  std::array<Index, 2> padding{};
  std::array<Index, 2> stride{1, 1};
  std::array<Index, 2> dilation{1, 1};
  bool flip_kernel = false;

  bool operator==(const Convolution&) const = default;
};

/// What errors call a routine and its operands, where that differs from the operation's own names.
struct Names {
  std::string_view routine;
  std::array<std::string_view, 5> operands{};
};

struct Call {
  Operation operation = Operation::gemm;
  std::array<View, 5> operands{};
  Scalar alpha = 1;
  Scalar beta = 0;
  BatchLists lists{};
  Epilogue epilogue{};
  Convolution convolution{};
  Index index_base = 0;  // What amax and its relatives call the first element. An empty vector gives 0.
  Names names{};
  std::uint32_t overwritten = 0;  // Kiln sets a bit for each input that an output overlaps.
};

/// How single-precision products may be computed.
enum class Math : std::uint8_t {
  automatic,  // As KILN_MATH says; by default on tensor cores where that is faster and no less accurate.
  plain,      // By fused multiply-adds only.
};

}  // namespace kiln
