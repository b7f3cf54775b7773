#include "support/oracle.hpp"

#include <fmt/core.h>

#include "check/cblas.hpp"
#include "check/reference/outputs.hpp"

namespace kiln::test {
namespace {

using reference::Number;

/// Stands in for poison, because some BLAS libraries read what they need not. An output that still has this
/// value is one that BLAS leaves alone.
constexpr double untouched = 0x1.23456789abcdep+10;

bool blas_judges(const Arguments& arguments) {
  if (std::string_view(REFERENCE_BLAS).empty()) return false;
  const RoutineInfo& routine = info(arguments.routine);
  constexpr std::array others{Routine::rotmg, Routine::axpby, Routine::had, Routine::sum,     Routine::amax,
                              Routine::amin,  Routine::max,   Routine::min, Routine::omatcopy};
  // OpenBLAS has returned an infinite r for ordinary complex numbers.
  if (routine.routine == Routine::rotg && is_complex(arguments.type)) return false;
  // Libraries disagree about the norm of a vector that runs backwards.
  if (routine.routine == Routine::nrm2 && arguments.operands[0].step <= 0) return false;
  return std::find(others.begin(), others.end(), routine.routine) == others.end();
}

HostArray widened(const HostArray& array) {
  const Type type = is_complex(array.type) ? Type::c64 : Type::f64;
  HostArray wide{type, array.size,
                 std::vector<std::byte>(static_cast<std::size_t>(array.size * bytes_of(type)))};
  const Index part_bytes = bytes_of(real_type(array.type));
  for (Index part = 0; part < array.size * components(type); ++part) {
    const std::byte* bytes = array.bytes.data() + part * part_bytes;
    const bool poisoned = std::count(bytes, bytes + part_bytes, poison) == part_bytes;
    const double value = poisoned ? untouched : decode(real_type(array.type), bytes).real();
    std::memcpy(wide.bytes.data() + part * 8, &value, sizeof value);
  }
  return wide;
}

template <class Change>
void transform(HostArray& array, Change change) {
  for (Index at = 0; at < array.size; ++at) array.set(at, change(array.get(at)));
}

/// The trial in double precision and in terms that CBLAS has. A solve becomes the product with its solution.
class BlasRun {
 public:
  BlasRun(const Trial& trial, const std::vector<HostArray>& results)
      : arguments_(trial.arguments()), alphas_(trial.problem().alphas), betas_(trial.problem().betas) {
    const RoutineInfo& routine = info(arguments_.routine);
    for (const HostArray& array : trial.arrays()) arrays_.push_back(widened(array));
    arguments_.type = is_complex(arguments_.type) ? Type::c64 : Type::f64;
    if (routine.takes(takes_trans_a)) conjugate_in_place(arguments_.trans_a, arrays_[0]);
    if (routine.takes(takes_trans_b)) conjugate_in_place(arguments_.trans_b, arrays_[1]);
    if (routine.routine == Routine::gemmt) {
      arguments_.routine = Routine::gemm;
      arguments_.m = arguments_.n;
      // The other triangle of c need not be there.
      arrays_[2].bytes.resize(arrays_[2].bytes.size() + 16 * static_cast<std::size_t>(arguments_.n));
    }
    if (trial.problem().solves()) {
      constexpr int to_product = static_cast<int>(Routine::trmv) - static_cast<int>(Routine::trsv);
      arguments_.routine = routine.level() == 3
                               ? Routine::trmm
                               : static_cast<Routine>(static_cast<int>(routine.routine) + to_product);
      arrays_[1] = widened(results[1]);
      alphas_ = {1};
    }
  }

  /// Makes every input positive, so that each output is the size of its sum.
  void drop_signs() {
    for (HostArray& array : arrays_) transform(array, reference::magnitude);
    for (std::vector<Number>* scalars : {&alphas_, &betas_})
      std::transform(scalars->begin(), scalars->end(), scalars->begin(), reference::magnitude);
  }

  std::vector<HostArray> outputs() {
    arguments_.alpha = alphas_[0];
    arguments_.beta = betas_[0];
    arguments_.lists.alphas = alphas_.size() > 1 ? std::span(alphas_) : std::span<Number>();
    arguments_.lists.betas = betas_.size() > 1 ? std::span(betas_) : std::span<Number>();
    std::vector<HostArray> arrays = arrays_;
    const std::function<void()> call = cblas_call(reference_blas(), arguments_, arrays);
    if (!call)
      throw std::runtime_error(fmt::format("reference BLAS lacks {}", info(arguments_.routine).name));
    call();
    return arrays;
  }

 private:
  static void conjugate_in_place(Transposition& how, HostArray& array) {
    if (how != Transposition::conjugate) return;
    transform(array, [](Number value) { return std::conj(value); });
    how = Transposition::none;
  }

  Arguments arguments_;
  std::vector<Number> alphas_;
  std::vector<Number> betas_;
  std::vector<HostArray> arrays_;
};

/// A part that BLAS leaves alone must still be poison.
Comparison allowing_untouched(Comparison comparison) {
  if (comparison.expected.real() == untouched) return {comparison.actual, NAN};
  if (comparison.expected.imag() == untouched && std::isnan(comparison.actual.imag()))
    return {comparison.actual.real(), comparison.expected.real(), comparison.bound};
  return comparison;
}

std::string survey(const Trial& trial, const std::function<Comparison(const Position&)>& compare) {
  constexpr Index most_shown = 4;
  const reference::Problem& problem = trial.problem();
  std::string shown;
  Index wrong = 0;
  Index all = 0;
  for (std::size_t operand = 0; operand < problem.operands.size(); ++operand) {
    if (problem.operands[operand].access == reference::Access::read) continue;
    problem.for_each_stored(operand, [&](const Position& at) {
      const Comparison comparison = compare(at);
      ++all;
      if (!comparison.agrees() && ++wrong <= most_shown) shown += "\n    " + trial.describe(at, comparison);
    });
  }
  return wrong == 0 ? "" : fmt::format("{} of {} outputs are wrong:{}", wrong, all, shown);
}

reference::Problem with_results(const Trial& trial, const std::vector<HostArray>& results) {
  return trial.problem([&results](std::size_t array, Index address) { return results[array].get(address); });
}

}  // namespace

const Library& reference_blas() {
  static const Library library({REFERENCE_BLAS});
  return library;
}

std::string naively_wrong_outputs(const Trial& trial, const std::vector<HostArray>& results) {
  const reference::Problem problem = with_results(trial, results);
  return survey(trial, [&](const Position& at) { return reference::compare(problem, at); });
}

std::string wrong_outputs(const Trial& trial, const std::vector<HostArray>& results) {
  if (!blas_judges(trial.arguments())) return naively_wrong_outputs(trial, results);
  const reference::Problem problem = with_results(trial, results);
  // A rotation subtracts even when its inputs are positive, so level 1 takes its bounds from the naive
  // reference.
  const bool level1 = info(trial.arguments().routine).level() == 1;
  BlasRun run(trial, results);
  const std::vector<HostArray> values = run.outputs();
  if (!level1) run.drop_signs();
  const std::vector<HostArray> sizes = run.outputs();

  return survey(trial, [&](const Position& at) -> Comparison {
    const reference::Operand& operand = problem.operands[at.operand];
    const Index address = operand.address(at.row, at.col, at.item);
    const Number actual = problem.after(operand.array, address);
    const Number value = values[operand.array].get(address);
    const double bound = level1
                             ? reference::compare(problem, at).bound
                             : problem.bound(at.operand, {value, sizes[operand.array].get(address).real()});
    if (!problem.solves()) return allowing_untouched({actual, value, bound});
    if (problem.alpha(at.item) == 0.0) return {actual, 0};
    return {value, problem.alpha(at.item) * problem.before(operand.array, address), bound};
  });
}

}  // namespace kiln::test
