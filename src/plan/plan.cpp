#include "plan/plan.hpp"

#include <fmt/core.h>

#include <numeric>

#include "kiln/error.hpp"
#include "model/operation.hpp"
#include "plan/copies.hpp"
#include "plan/level12.hpp"
#include "plan/level3.hpp"

namespace kiln {
namespace {

void list_offsets(Planner& planner, View& view, std::span<const Index> offsets) {
  if (offsets.empty()) return;
  view.offset_list = planner.add_constants(std::as_bytes(offsets), sizeof(Index));
  view.count = std::ssize(offsets);
  // No kernel reads the stride of a listed view, but its alignment comes from it.
  view.batch_stride = std::accumulate(offsets.begin(), offsets.end(), Index{0}, std::gcd<Index, Index>);
}

void list_scalars(Planner& planner, Scalar& scalar, std::span<const std::complex<double>> values, Type type) {
  if (values.empty()) return;
  const auto size = static_cast<std::size_t>(bytes_of(type));
  std::vector<std::byte> bytes(values.size() * size);
  for (std::size_t item = 0; item < values.size(); ++item) encode(type, values[item], &bytes[item * size]);
  scalar = Scalar();
  scalar.listed = true;
  scalar.home = Home::constants;
  scalar.offset = planner.add_constants(bytes, bytes_of(type));
}

/// Moves the call's host arrays into the plan.
Call with_lists_in_plan(Planner& planner, Call call) {
  for (std::size_t operand = 0; operand < call.lists.offsets.size(); ++operand) {
    list_offsets(planner, call.operands.at(operand), call.lists.offsets.at(operand));
  }
  const Type type = arithmetic_type(call.operands[0].type);
  list_scalars(planner, call.alpha, call.lists.alphas, type);
  list_scalars(planner, call.beta, call.lists.betas, type);
  call.lists = {};
  return call;
}

void lower(Planner& planner, const Call& call) {
  switch (call.operation) {
    case Operation::swap:
    case Operation::scal:
    case Operation::copy:
    case Operation::axpby:
    case Operation::had:
    case Operation::rot:
    case Operation::rotm: return plan_vector_map(planner, call);
    case Operation::rotg:
    case Operation::rotmg: return plan_rotation(planner, call);
    case Operation::dot:
    case Operation::nrm2:
    case Operation::asum:
    case Operation::sum:
    case Operation::amax:
    case Operation::amin:
    case Operation::max:
    case Operation::min: return plan_reduction(planner, call);
    case Operation::gemv: return plan_gemv(planner, call);
    case Operation::trmv: return plan_trmv(planner, call);
    case Operation::trsv: return plan_trsv(planner, call);
    case Operation::rank1:
    case Operation::rank2: return plan_rank_update(planner, call);
    case Operation::matcopy: return plan_matcopy(planner, call);
    case Operation::im2col:
    case Operation::col2im: return plan_patches(planner, call);
    case Operation::convgemm: return plan_convgemm(planner, call);
    case Operation::gemm: return plan_gemm(planner, call);
    case Operation::rank2k: return plan_rank2k(planner, call);
    case Operation::trmm: return plan_trmm(planner, call);
    case Operation::trsm: return plan_trsm(planner, call);
  }
}

}  // namespace

Plan make_plan(const Call& call, const Device& device, const Policy& policy) {
  Planner planner(device, policy);
  if (batch_count(call) > 0)
    lower(planner, with_inputs_copied(planner, with_lists_in_plan(planner, call), call.lists));
  return planner.finish();
}

Index image_bytes(const Plan& plan) {
  Index bytes = 0;
  for (const ImageSize& image : plan.images) bytes += image.width * image.height * 16;
  return bytes;
}

std::string summary(const Plan& plan) {
  std::string text;
  for (const Decision& decision : plan.decisions) {
    const Shape& shape = decision.shape;
    const std::string line =
        fmt::format("{} m={} n={} k={} batch={} {}{}{}\n", name_of(shape.type), shape.m, shape.n, shape.k,
                    shape.batch, to_string(decision.chosen), decision.tuned ? " (tuned)" : "",
                    decision.refusal.empty() ? "" : ", in place of " + decision.refusal);
    if (text.find(line) == std::string::npos) text += line;
  }
  return text + fmt::format("{} launch(es), {} bytes of scratch, {} image(s)", plan.steps.size(),
                            plan.scratch_bytes, plan.images.size());
}

}  // namespace kiln
