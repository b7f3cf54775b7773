#include "suite.hpp"

#include <set>

#include "blas/validate.hpp"
#include "support/harness.hpp"

namespace kiln::test {
namespace {

TEST(Suite, DrawsLegalCallsOfEveryRoutineFromItsSeed) {
  const std::vector<Request> calls = suite_calls(device(), 1, 1000);
  std::set<Routine> drawn;
  for (const Request& call : calls) {
    EXPECT_NO_THROW(check_shapes(to_call(call.arguments))) << to_string(call);
    drawn.insert(call.arguments.routine);
  }
  EXPECT_EQ(drawn.size(), routines().size());
  EXPECT_EQ(to_string(suite_calls(device(), 1, 1)[0]), to_string(calls[0]));
  EXPECT_NE(to_string(suite_calls(device(), 2, 1)[0]), to_string(calls[0]));
}

TEST(Work, CountsEachStoredElementOnce) {
  const auto work = [](const Arguments& arguments) { return work_of(packed_tightly(arguments)).amount; };
  EXPECT_EQ(work({.m = 2, .n = 3, .k = 5}), 2 * 2 * 3 * 5);
  EXPECT_EQ(work({.routine = Routine::syrk, .type = Type::c32, .n = 4, .k = 5}), 8 * 10 * 5);
  EXPECT_EQ(work({.routine = Routine::gbmv, .m = 3, .n = 9, .kl = 1, .ku = 2}), 4 * (11 + 9 + 3));
  EXPECT_EQ(work({.routine = Routine::spr, .n = 4}), 4 * (4 + 2 * 10));
}

TEST(Suite, RanksAgainstTheFasterOpenClLibraryThatWasRight) {
  const auto row = [](Index n, const char* sequence, double kiln, double clblast, Measurement clblas) {
    return BenchRow{
        {.arguments = {.routine = Routine::axpy, .n = n}, .sequence = sequence},
        {{"kiln", {.seconds = kiln}}, {"clblast", {.seconds = clblast}}, {"clblas", std::move(clblas)}}};
  };
  const Standing found =
      standings({row(1, "", 1, 8, {Outcome::wrong, "", 1}), row(2, "", 1e-6, 3e-6, {.seconds = 2e-6}),
                 row(3, "LU", 1, 2, {Outcome::absent}), row(4, "LU", 1, 4, {Outcome::absent})})
          .at(0);
  EXPECT_EQ(found.calls, (std::vector<Standing::Ratio>{{"saxpy --n 2", 2}, {"saxpy --n 1", 8}}));
  EXPECT_DOUBLE_EQ(found.mean, 4);
  EXPECT_DOUBLE_EQ(found.mean_of_long, 8);
  EXPECT_EQ(found.sequences, (std::vector<Standing::Ratio>{{"LU", 3}}));
}

}  // namespace
}  // namespace kiln::test
