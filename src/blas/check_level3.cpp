#include <fmt/core.h>

#include "blas/validate.hpp"
#include "kernels/matmul/expression.hpp"

namespace kiln {
namespace {

void check_bias(View& bias, const View& c) {
  // An unbounded extent repeats the bias as far as c goes.
  if (bias.rows == View::unbounded) bias.rows = c.rows;
  if (bias.cols == View::unbounded) bias.cols = c.cols;
  if (bias.rows != c.rows || bias.cols != c.cols || bias.type != c.type || !is_general(bias) ||
      is_packed(bias) || (bias.count != 1 && bias.count != c.count)) {
    throw Error(Fault::dimension,
                fmt::format("gemm: bias ({}) does not match c ({})", describe(bias), describe(c)), "bias");
  }
}

void check_epilogue(Call& call) {
  Epilogue& epilogue = call.epilogue;
  if (!is_fused(epilogue)) return;
  const View& c = call.operands[2];
  if (is_complex(c.type)) refuse(call, 2, Fault::value, "must be real for a fused output stage");
  if (epilogue.more_biases.size() >= Epilogue::most_biases ||
      epilogue.more_activations.size() >= Epilogue::most_activations) {
    throw Error(Fault::value, fmt::format("gemm: the output stage takes at most {} biases and {} activations",
                                          Epilogue::most_biases, Epilogue::most_activations));
  }
  for (const ActivationStep& step : activations_of(epilogue)) {
    if (step.activation > Activation::custom) throw Error(Fault::value, "gemm: the activation is unknown");
    if (step.activation == Activation::custom) check_expression(step.expression);
  }
  if (has_bias(epilogue)) check_bias(epilogue.bias, c);
  for (View& bias : epilogue.more_biases) check_bias(bias, c);
}

void check_product(Call& call) {
  const View& a = call.operands[0];
  const View& c = call.operands[2];
  require_type(call, 1, a.type);
  if (c.type != arithmetic_type(a.type)) require_type(call, 2, a.type);
  require_size(call, 1, a.cols, call.operands[1].cols);
  require_size(call, 2, a.rows, call.operands[1].cols);
  if (c.diagonal == Diagonal::unit)
    refuse(call, 2, Fault::value, "is an output, so its diagonal must be stored");
  if (call.operation == Operation::gemm) return check_epilogue(call);
  if (c.outside == Outside::zero) refuse(call, 2, Fault::value, "must be symmetric or Hermitian");
  if (call.alpha.on_device() || !call.lists.alphas.empty())
    throw Error(Fault::value, "rank2k: alpha must be one value");
}

void check_triangular(const Call& call) {
  const View& a = call.operands[0];
  const View& b = call.operands[1];
  require_type(call, 1, a.type);
  require_triangular(call, b.rows);
  if (!is_general(b)) refuse(call, 1, Fault::value, "must be a general matrix");
  if (call.alpha.on_device() || !call.lists.alphas.empty()) {
    throw Error(Fault::value, fmt::format("{}: alpha must be one value", info(call.operation).name));
  }
}

}  // namespace

void check_level3(Call& call) {
  if (call.operation == Operation::trmm || call.operation == Operation::trsm) return check_triangular(call);
  check_product(call);
}

}  // namespace kiln
