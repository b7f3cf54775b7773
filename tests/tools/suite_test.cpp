#include "suite.hpp"

#include <set>

#include "blas/validate.hpp"
#include "standings.hpp"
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

TEST(Suite, DrawsEachInterfaceFirstAndNamesThemAll) {
  Random random(1);
  std::set<std::string_view> firsts;
  for (int draw = 0; draw < 50; ++draw) {
    const std::vector<std::string_view> order = draw_interfaces(random);
    EXPECT_TRUE(
        std::is_permutation(order.begin(), order.end(), interface_names.begin(), interface_names.end()));
    firsts.insert(order.front());
  }
  EXPECT_EQ(firsts.size(), interface_names.size());
}

TEST(Work, CountsEachStoredElementOnce) {
  const auto work = [](const Arguments& arguments) { return work_of(packed_tightly(arguments)).amount; };
  EXPECT_EQ(work({.m = 2, .n = 3, .k = 5}), 2 * 2 * 3 * 5);
  EXPECT_EQ(work({.routine = Routine::syrk, .type = Type::c32, .n = 4, .k = 5}), 8 * 10 * 5);
  EXPECT_EQ(work({.routine = Routine::gbmv, .m = 3, .n = 9, .kl = 1, .ku = 2}), 4 * (11 + 9 + 3));
  EXPECT_EQ(work({.routine = Routine::spr, .n = 4}), 4 * (4 + 2 * 10));
}

Measurement taking(double seconds, double spread = 1) {
  return {.seconds = seconds, .least_seconds = seconds / spread, .most_seconds = seconds * spread};
}

/// A saxpy, which moves 12 n bytes.
BenchRow row(Index n, const char* sequence, Measurement kiln, Measurement clblast,
             Measurement clblas = {Outcome::absent}, const char* through = "cpp") {
  return {{.arguments = {.routine = Routine::axpy, .n = n}, .sequence = sequence},
          {{"kiln", std::move(kiln)}, {"clblast", std::move(clblast)}, {"clblas", std::move(clblas)}},
          through};
}

constexpr Limits limits{.launch_seconds = 1e-6, .bytes_per_second = 1200};
using Ratios = std::map<std::string, double>;

TEST(Standings, RankAgainstTheFasterOpenClLibraryThatWasRight) {
  const Standing found =
      summarise({row(1, "", taking(1), taking(8), {Outcome::wrong, "", 1}),
                 row(2, "", taking(1e-6), taking(3e-6), taking(2e-6)), row(3, "LU", taking(1), taking(2)),
                 row(4, "LU", taking(1), taking(4)), row(5, "", taking(1), {Outcome::failed}),
                 row(6, "QR", taking(1), {Outcome::failed})},
                limits)
          .standings.at(0);
  EXPECT_EQ(found.all.calls, (std::vector<Ranked>{{"saxpy --n 2", "cpp", 2}, {"saxpy --n 1", "cpp", 8}}));
  EXPECT_DOUBLE_EQ(found.all.mean, 4);
  EXPECT_DOUBLE_EQ(found.unbound.mean, 8);
  EXPECT_EQ(found.sequences, (Ratios{{"LU", 3}}));
}

TEST(Standings, SetApartCallsThatLaunchesOrBandwidthBind) {
  const std::vector rows{row(1, "", taking(3.9e-6), taking(1e-7)), row(81, "", taking(1), taking(0.25)),
                         row(79, "", taking(1), taking(0.5)), row(1, "", taking(1), taking(8))};
  EXPECT_EQ(bound_of(rows[0], limits), Bound::launch);
  EXPECT_EQ(bound_of(row(0, "", taking(4.1e-6), {}), limits), Bound::neither);
  EXPECT_EQ(bound_of(rows[1], limits), Bound::bandwidth);
  const Ranking unbound = summarise(rows, limits).standings.at(0).unbound;
  EXPECT_DOUBLE_EQ(unbound.mean, 2);
  EXPECT_EQ(unbound.worst, 0.5);
}

TEST(Standings, NameTheCallsThatLoseBeyondNoise) {
  const Standing found = summarise({row(1, "", taking(1.04), taking(1)), row(2, "", taking(2, 2), taking(1)),
                                    row(3, "", taking(2), taking(1, 2)), row(4, "", taking(2), taking(1)),
                                    row(5, "LU", taking(4), taking(1))},
                                   limits)
                             .standings.at(0);
  EXPECT_EQ(found.slower.calls,
            (std::vector<Ranked>{{"saxpy --n 5", "cpp", 0.25}, {"saxpy --n 4", "cpp", 0.5}}));
}

TEST(Standings, KeepInterfacesAndOffloadApart) {
  const auto through = [](const char* name, double peer) {
    return row(1, "", taking(1), taking(peer), {Outcome::absent}, name);
  };
  const std::vector<Standing> found =
      summarise({through("cpp", 1), through("python", 2), through("offload", 0.5)}, limits).standings;
  ASSERT_EQ(found.size(), 2U);
  EXPECT_EQ(found[0].interfaces, (Ratios{{"cpp", 1}, {"python", 2}}));
  EXPECT_TRUE(found[1].offloaded);
  EXPECT_EQ(found[1].all.worst, 0.5);
}

}  // namespace
}  // namespace kiln::test
