#include "model/operation.hpp"

namespace kiln {
namespace {

constexpr OperandRole in(std::string_view name) { return {name, Access::read}; }
constexpr OperandRole out(std::string_view name) { return {name, Access::write}; }
constexpr OperandRole both(std::string_view name) { return {name, Access::update}; }

constexpr std::array table{
    OperationInfo{"swap", {both("x"), both("y")}},
    OperationInfo{"scal", {both("x")}},
    OperationInfo{"copy", {in("x"), out("y")}},
    OperationInfo{"axpby", {in("x"), both("y")}},
    OperationInfo{"had", {in("x"), in("y"), both("z")}},
    OperationInfo{"rot", {both("x"), both("y")}},
    OperationInfo{"rotm", {both("x"), both("y"), in("param")}},
    OperationInfo{"rotg", {both("a"), both("b"), out("c"), out("s")}},
    OperationInfo{"rotmg", {both("d1"), both("d2"), both("x1"), in("y1"), out("param")}},
    OperationInfo{"dot", {in("x"), in("y"), out("result")}},
    OperationInfo{"nrm2", {in("x"), out("result")}},
    OperationInfo{"asum", {in("x"), out("result")}},
    OperationInfo{"sum", {in("x"), out("result")}},
    OperationInfo{"amax", {in("x"), out("result")}},
    OperationInfo{"amin", {in("x"), out("result")}},
    OperationInfo{"max", {in("x"), out("result")}},
    OperationInfo{"min", {in("x"), out("result")}},
    OperationInfo{"gemv", {in("a"), in("x"), both("y")}},
    OperationInfo{"trmv", {in("a"), both("x")}},
    OperationInfo{"trsv", {in("a"), both("x")}},
    OperationInfo{"rank1", {in("x"), in("y"), both("a")}},
    OperationInfo{"rank2", {in("x"), in("y"), both("a")}},
    OperationInfo{"matcopy", {in("a"), out("b")}},
    OperationInfo{"gemm", {in("a"), in("b"), both("c")}},
    OperationInfo{"rank2k", {in("a"), in("b"), both("c")}},
    OperationInfo{"trmm", {in("a"), both("b")}},
    OperationInfo{"trsm", {in("a"), both("b")}},
    OperationInfo{"im2col", {in("image"), out("columns")}},
    OperationInfo{"col2im", {in("columns"), both("image")}},
    OperationInfo{"convgemm", {in("image"), in("weights"), out("result")}},
};
static_assert(table.size() == static_cast<std::size_t>(Operation::convgemm) + 1);

/// View `number`, which is not a scalar's, of a call that may be const.
auto& stored_view(auto& call, std::size_t number) {
  if (number < alpha_view) return call.operands.at(number);
  return number == first_bias_view ? call.epilogue.bias
                                   : call.epilogue.more_biases.at(number - first_bias_view - 1);
}

}  // namespace

std::span<const OperationInfo> operations() { return table; }

Index batch_count(const Call& call) {
  const auto& roles = info(call.operation).roles;
  const auto* output = std::find_if(roles.begin(), roles.end(),
                                    [](const OperandRole& role) { return role.access != Access::read; });
  return call.operands.at(static_cast<std::size_t>(output - roles.begin())).count;
}

View view_at(const Call& call, std::size_t number) {
  if (number != alpha_view && number != beta_view) return stored_view(call, number);
  const Scalar& scalar = number == alpha_view ? call.alpha : call.beta;
  if (!scalar.in_buffer) return {};
  return {.buffer = scalar.buffer,
          .offset = scalar.offset,
          .rows = 1,
          .cols = 1,
          .row_stride = 1,
          .type = arithmetic_type(call.operands[0].type),
          .home = scalar.home};
}

void replace_view(Call& call, std::size_t number, const View& view) {
  if (number != alpha_view && number != beta_view) {
    stored_view(call, number) = view;
    return;
  }
  Scalar& scalar = number == alpha_view ? call.alpha : call.beta;
  scalar.buffer = view.buffer;
  scalar.offset = view.offset;
  scalar.home = view.home;
}

std::vector<ActivationStep> activations_of(const Epilogue& epilogue) {
  std::vector<ActivationStep> steps;
  if (epilogue.activation != Activation::none) steps.push_back({epilogue.activation, epilogue.expression});
  std::copy_if(epilogue.more_activations.begin(), epilogue.more_activations.end(), std::back_inserter(steps),
               [](const ActivationStep& step) { return step.activation != Activation::none; });
  return steps;
}

bool has_expression(const Epilogue& epilogue) {
  return epilogue.activation == Activation::custom ||
         std::any_of(epilogue.more_activations.begin(), epilogue.more_activations.end(),
                     [](const ActivationStep& step) { return step.activation == Activation::custom; });
}

}  // namespace kiln
