// Every routine of levels 1 and 2 against reference BLAS, on random flags, sizes, offsets and increments.
//
// Each new kernel costs a compilation, so by default a routine runs in one type, and the types take turns.
// KILN_TEST_ROUNDS=N runs every type, with N calls for each.
#include <cstdlib>

#include "support/harness.hpp"

namespace kiln::test {
namespace {

std::vector<Routine> swept_routines() {
  std::vector<Routine> swept{Routine::omatcopy};
  for (const RoutineInfo& routine : routines()) {
    if (routine.level() < 3) swept.push_back(routine.routine);
  }
  return swept;
}

class Sweep : public ::testing::TestWithParam<Routine> {
 protected:
  static void sweep(bool as_gpu) {
    const char* rounds = std::getenv("KILN_TEST_ROUNDS");
    const auto number = static_cast<std::size_t>(GetParam());
    std::vector<Type> types = types_of(GetParam());
    if (rounds == nullptr) types = {types[(number + (as_gpu ? 1 : 0)) % types.size()]};
    Random random(2 * number + (as_gpu ? 1 : 0));
    for (const Type type : types) {
      for (int round = 0; round < (rounds == nullptr ? 1 : std::stoi(rounds)); ++round) {
        const int level = info(GetParam()).level();
        const bool large = round % 2 == 0 && !device().name.starts_with("Oclgrind");
        const Index longest = type == Type::f16 ? 100000 : 200000;  // Longer sums do not fit in a half.
        const Index largest = level == 1 ? (large ? longest : 3000) : (large ? 700 : 70);
        Arguments arguments = random_arguments(GetParam(), type, random, largest);
        while (round == 0 && (std::min(arguments.m, arguments.n) < 2 || arguments.alpha.is(0))) {
          arguments = random_arguments(GetParam(), type, random, largest);
        }
        const bool aligned = between(random, 0, 1) == 0;
        if (aligned) arguments.m = round_up(arguments.m, 8);
        if (aligned && level > 1) arguments.n = round_up(arguments.n, 8);
        arguments.batch = between(random, 0, 3) == 0 ? 3 : 1;
        EXPECT_TRUE(matches_reference(arguments, {.as_gpu = as_gpu,
                                                  .spacing = aligned ? Spacing::tight : Spacing::scattered,
                                                  .seed = random(),
                                                  .scalars_on_device = between(random, 0, 3) == 0}));
      }
    }
  }
};

TEST_P(Sweep, OnTheDevice) { sweep(false); }
TEST_P(Sweep, OnThePortableGpuPath) { sweep(true); }

INSTANTIATE_TEST_SUITE_P(Level12, Sweep, ::testing::ValuesIn(swept_routines()),
                         [](const auto& test) { return std::string(kiln::info(test.param).name); });

}  // namespace
}  // namespace kiln::test
