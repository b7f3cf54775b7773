// Matrices on the host, for the tests that need exact control of the data.
#pragma once

#include "kiln/kiln.hpp"
#include "support/harness.hpp"

namespace kiln::test {

/// Column-major and tight.
template <class T>
struct Host {
  template <class Element>
  Host(Index row_count, Index col_count, Element element) : rows(row_count), cols(col_count) {
    for (Index at = 0; at < rows * cols; ++at)
      values.push_back(static_cast<T>(element(at % rows, at / rows)));
  }

  T& operator()(Index row, Index col) { return values.at(static_cast<std::size_t>(row + col * rows)); }
  const T& operator()(Index row, Index col) const {
    return values.at(static_cast<std::size_t>(row + col * rows));
  }

  Index rows;
  Index cols;
  std::vector<T> values;
};

inline double uniform(Random& random, double low, double high) {
  return low + (high - low) * static_cast<double>(random() >> 11) * 0x1p-53;
}

/// Forces `strategy`, unless it is empty, and plans as for a GPU if the strategy is a GPU's.
inline Adjust forcing(const std::string& strategy) {
  return [strategy](Device& device, Policy& policy) {
    policy.forced = parse_strategies(strategy);
    if (strategy.find("staged") != std::string::npos) device.cpu = false;
  };
}

template <class T>
std::vector<T> product(const Host<T>& a, const Host<T>& b, const std::string& strategy = {},
                       Math math = Math::automatic) {
  const Buffer left(queue(), a.values);
  const Buffer right(queue(), b.values);
  const Buffer<T> result(queue(), a.rows * b.cols);
  submit_adjusted(queue(),
                  {Operation::gemm,
                   {left.matrix(a.rows, a.cols).view(), right.matrix(b.rows, b.cols).view(),
                    result.matrix(a.rows, b.cols).view()}},
                  {.math = math}, forcing(strategy));
  return result.read(queue());
}

/// Whether the plan takes the forced strategy at its first chance.
inline bool accepts(const Arguments& arguments, const Conditions& conditions) {
  const Plan plan = plan_for(arguments, conditions);
  const Family family = parse_strategy(conditions.strategy).family;
  const auto decision = std::find_if(plan.decisions.begin(), plan.decisions.end(),
                                     [&](const Decision& one) { return one.shape.family == family; });
  return decision != plan.decisions.end() && decision->refusal.empty();
}

/// Each kernel costs a CPU driver a second to build, so GPUs get the longer runs.
inline int rounds(int on_cpu, int on_gpu) { return device().cpu ? on_cpu : on_gpu; }

inline constexpr std::array level3_routines{Routine::gemm, Routine::gemmt, Routine::symm,  Routine::hemm,
                                            Routine::syrk, Routine::herk,  Routine::syr2k, Routine::her2k,
                                            Routine::trmm, Routine::trsm};

inline std::string type_name_of(const ::testing::TestParamInfo<Type>& parameter) {
  return std::string(name_of(parameter.param));
}

/// A test for each floating-point type that the device has.
class EveryType : public ::testing::TestWithParam<Type> {
 protected:
  void SetUp() override {
    if (is_double(GetParam()) && !device().doubles) GTEST_SKIP() << "no double precision";
  }

  /// Seeded by the type, so that the types see different cases.
  Random random{static_cast<std::uint64_t>(GetParam()) + 1};
};

inline auto every_type() {
  return ::testing::Values(Type::f32, Type::f64, Type::c32, Type::c64, Type::f16, Type::bf16);
}

}  // namespace kiln::test
