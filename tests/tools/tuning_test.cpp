#include "plan/tuning.hpp"

#include "support/harness.hpp"
#include "tools/sandbox.hpp"

namespace kiln::test {
namespace {

const std::string small = "matmul:direct tile=2x2x2 item=2x2";
const std::string illegal = "matmul:direct tile=3x3x2 item=2x2";

std::string file_with(const std::string& rows) {
  return "kiln-tuning 1\ndevice " + device().name + "\n" + rows;
}

Decision decided(const std::string& rows, Index m, Conditions conditions = {}) {
  Tuning tuning(device());
  tuning.add(parse_tuning(file_with(rows)).rows);
  conditions.adjust = [&](Device&, Policy& policy) { policy.tuning = &tuning; };
  return plan_for({.m = m, .n = 300, .k = 300}, conditions).decisions.at(0);
}

TEST(Tuning, ARowComesBetweenAForcedStrategyAndTheDefault) {
  const std::string row = "f32 m=10..20 n=1.. k=300 batch=1 " + small + "\n";
  EXPECT_EQ(to_string(decided(row, 20).chosen), small);
  EXPECT_FALSE(decided(row, 21).tuned);
  EXPECT_EQ(decided(row, 20, {.strategy = "staged"}).chosen.pipeline, Pipeline::staged);
}

TEST(Tuning, TheNarrowestRowWins) {
  const std::string rows =
      "f32 m=20 n=300 k=300 batch=1 " + small + "\nf32 m=1.. n=1.. k=1.. batch=1 direct tile=4x4x2 item=4x4";
  EXPECT_EQ(decided(rows, 20).chosen.tile_m, 2);
  EXPECT_EQ(decided(rows, 21).chosen.tile_m, 4);
}

TEST(Tuning, AnIllegalRowOrOneThatPlainMathForbidsIsNotUsed) {
  const std::string all = "f32 m=1.. n=1.. k=1.. batch=1 ";
  EXPECT_FALSE(decided(all + illegal, 20).tuned);
  const std::string split = all + "staged tile=16x16x16 item=2x2 stages=2 bf16x3";
  EXPECT_TRUE(decided(split, 20).tuned);
  EXPECT_FALSE(decided(split, 20, {.options = {.math = Math::plain}}).chosen.bf16x3);
}

TEST(Tuning, DamageCostsOnlyItsOwnLineAndRowsRoundTrip) {
  const std::string row = "f32 m=10..20 n=1.. k=300 batch=1 " + small;
  Random random(5);
  for (int round = 0; round < 3000; ++round) {
    std::string damaged = row;
    damaged.at(static_cast<std::size_t>(between(random, 0, std::ssize(row) - 1))) =
        static_cast<char>(between(random, 14, 255));
    const TuningFile file = parse_tuning(file_with(damaged.append("\r\n").append(row)));
    ASSERT_LE(file.faults.size(), 1U) << damaged;
    ASSERT_EQ(to_string(file.rows.back().shapes) + " " + to_string(file.rows.back().strategy), row);
    ASSERT_EQ(file.rows.back().line, 4);
  }
}

TEST(Tuning, TheShippedTablesParse) {
  for (const std::string_view table : shipped_tuning()) {
    const TuningFile file = parse_tuning(table);
    EXPECT_TRUE(file.has_header && file.faults.empty());
  }
}

using Tune = Sandbox;

TEST_F(Tune, CheckNamesEachBadLineAndTheLibraryUsesTheRest) {
  const std::string shapes = "f32 m=64 n=64 k=64 batch=1 ";
  write("tuning.txt", "\xEF\xBB\xBF" + file_with(shapes + small +
                                                 "\r\nf32 m=sixty\nf32 m=65 n=64 k=64 batch=1 " + illegal));
  const Ran ran = run("kiln tune --check");
  EXPECT_TRUE(ran.status == 1 && ran.says("tuning.txt:4: ") && ran.says("tuning.txt:5: ") &&
              ran.says("2 bad line"))
      << ran.output;
  EXPECT_RUN("kiln kernel sgemm 64", 0, small + " (tuned)");
  write("good.txt", file_with(shapes + small));
  EXPECT_RUN("kiln tune --check good.txt", 0, "1 row(s)");
}

TEST_F(Tune, RefusesAnotherFormatOrAnOversizedFileAndLeavesItAlone) {
  write("tuning.txt", "kiln-tuning 2\n");
  EXPECT_RUN("kiln tune saxpy 1000", 2, "tuning.txt:1: ");
  EXPECT_EQ(read("tuning.txt"), "kiln-tuning 2\n");
  write("tuning.txt",
        file_with("f32 m=64 n=64 k=64 batch=1 " + small + std::string(largest_tuning_file, '\n')));
  EXPECT_RUN("kiln tune --check", 2, "larger than the limit");
  EXPECT_FALSE(run("kiln kernel sgemm 64").says(small));
}

/// The journal of a search for saxpy 1000, cut short, in which one candidate is still to be tried.
class InterruptedTune : public Sandbox {
 protected:
  void SetUp() override {
    const Decision decision =
        plan_for({.routine = Routine::axpy, .n = 1000}, {.spacing = Spacing::tight}).decisions.at(0);
    const std::string search = KILN_VERSION " " + device().name + " " + device().driver +
                               ": saxpy --n 1000: map f32 m=1000 n=1 k=1 batch=1\t";
    const auto untried =
        std::find_if(decision.candidates.begin(), decision.candidates.end(),
                     [&](const Strategy& each) { return each.tile_m != decision.chosen.tile_m; });
    std::string journal;
    for (const Strategy& candidate : decision.candidates) {
      if (candidate != *untried) journal.append(search).append(to_string(candidate)).append("\t1\t.\n");
    }
    write("tuning.txt.progress", journal + search + "a line that was cut sh");
    write("tuning.txt", "# Mine\nkiln-tuning 1\n");
  }

  void expect_survives(const std::string& fault, std::string_view message) {
    const Ran ran =
        run("FAULT=" + fault + " LD_PRELOAD='" FAULTY_DRIVER "' kiln tune saxpy 1000 --timeout 3 --jobs 1");
    EXPECT_TRUE(ran.status == 0 && ran.says(message) && ran.says("nothing beats the default")) << ran.output;
    EXPECT_EQ(std::count(ran.output.begin(), ran.output.end(), '['), 2) << ran.output;
    EXPECT_EQ(read("tuning.txt"), "# Mine\nkiln-tuning 1\n");
    EXPECT_FALSE(std::filesystem::exists(folder / "tuning.txt.progress"));
  }
};

TEST_F(InterruptedTune, ResumesAndSurvivesACrash) { expect_survives("crash", "crashed"); }
TEST_F(InterruptedTune, ResumesAndSurvivesAHang) { expect_survives("hang", "no answer"); }
TEST_F(InterruptedTune, ResumesAndRejectsAWrongResult) { expect_survives("skip", "but should be"); }

TEST_F(InterruptedTune, SavesAWinnerThatTheNextRunUses) {
  EXPECT_RUN("FAULT=slow-first LD_PRELOAD='" FAULTY_DRIVER "' kiln tune saxpy 1000 --jobs 1", 0,
             ": saved map:");
  EXPECT_TRUE(read("tuning.txt").starts_with("# Mine\nkiln-tuning 1\n\ndevice "));
  EXPECT_RUN("kiln tune --check && kiln kernel saxpy 1000", 0, "(tuned)");
}

}  // namespace
}  // namespace kiln::test
