#include "support/harness.hpp"
#include "tools/sandbox.hpp"

namespace kiln::test {
namespace {

using Bench = Sandbox;

TEST_F(Bench, PrintsTheDeviceInATableAndInJson) {
  EXPECT_RUN("kiln devices", 0, device().name);
  EXPECT_RUN("kiln bench saxpy 1000 --seconds 0.001 --peers none", 0, device().name);
  EXPECT_RUN("kiln bench saxpy 1000 --seconds 0.001 --peers none --json", 0,
             R"("device": ")" + device().name);
}

TEST_F(Bench, RacesAndChecksEachKindOfPeer) {
  std::string peers = "openblas=" REFERENCE_BLAS;
#ifdef CLBLAS
  peers += ",clblas=" CLBLAS ",clblast=" CLBLAST;
#endif
  // Long enough for the inputs to repeat, and for the results to be sampled.
  write("calls", "saxpy,sdot,isamax 200000\nsgemm 128 --batch 5\nsrotmg\n");
  const Ran ran = run("kiln bench --from calls --seconds 0.001 --json --peers '" + peers + "'");
  EXPECT_EQ(ran.status, 0);
  EXPECT_TRUE(ran.says("\"ratio\"") && !ran.says("wrong") && !ran.says("failed") && !ran.says("absent"))
      << ran.output;
}

TEST_F(Bench, RacesANamedPeerInPlaceOfTheUsualOne) {
  for (const std::string peers : {"all,clblast=" REFERENCE_BLAS, "clblast=" REFERENCE_BLAS ",all"}) {
    const Ran ran = run("kiln bench saxpy 10 --seconds 1e-6 --peers " + peers);
    EXPECT_TRUE(ran.says("clblast") && ran.output.find("clblast") == ran.output.rfind("clblast"))
        << ran.output;
  }
}

TEST_F(Bench, ReportsAWrongResultOrACrashAndGoesOn) {
  const std::string calls =
      " LD_PRELOAD='" FAULTY_DRIVER "' kiln bench saxpy,sscal,saxpy 1000 --seconds 0.001 --peers none";
  EXPECT_RUN("FAULT=skip" + calls, 1, "but should be");
  const Ran ran = run("FAULT=crash" + calls);
  EXPECT_EQ(ran.status, 1);
  EXPECT_NE(ran.output.find("GB/s", ran.output.find("crashed")), std::string::npos) << ran.output;
}

TEST_F(Bench, NamesTheCauseOfBadInput) {
  EXPECT_RUN("kiln bench gemm", 2, "'gemm' is not a routine");
  EXPECT_RUN("kiln bench sgemm --m ten", 2, "--m: 'ten'");
  EXPECT_RUN("kiln bench sdot --side left", 2, "sdot takes no --side");
  EXPECT_RUN("kiln bench sgemm 8 --lda 7", 2, "a: the leading dimension is 7");
  EXPECT_RUN("kiln bench sgemm --strategy bogus", 2, "'bogus'");
  EXPECT_RUN("kiln bench sgemm --device no-such-device", 2, "no OpenCL device matches");
  EXPECT_RUN("kiln bench saxpy --peers clblas=./missing.so", 2, "missing.so");
  EXPECT_RUN("kiln bench sgemm 4000000 --peers none", 1, "the device");
  write("calls", "\xEF\xBB\xBF# A comment\r\nsaxpy 10\r\n\r\nsaxpy --incx\r\n");
  EXPECT_RUN("kiln bench --from calls", 2, "calls:4: ");
}

TEST_F(Bench, TakesRoutinesAndFlagsInEitherCaseAndByTheirBlasLetters) {
  EXPECT_RUN("kiln bench SAXPY 10 --seconds 1e-6 --peers none", 0, "saxpy --n 10");
  const std::string call =
      "Call: ctrsm --m 8 --n 4 --layout row --side right --uplo upper --transa c --diag unit\n";
  EXPECT_RUN("kiln kernel CTRSM 8X4 --layout R --side R --uplo U --transa C --diag U", 0, call);
  write("calls", "Ctrsm 8x4 --layout ROW --side Right --uplo UPPER --transa c --diag u\r\n");
  EXPECT_RUN("kiln kernel --from calls", 0, call);
  EXPECT_RUN("kiln kernel STRMV 8 --uplo L --transa T --diag N", 0, "Call: strmv --n 8 --transa t\n");
  EXPECT_RUN("kiln kernel HGEMM 8 --result F32 --transb CONJ", 0, "--transb conj --result f32\n");
  EXPECT_RUN("kiln kernel STRMV --uplo LOW", 2, "'LOW' is not one of lower, upper");
  EXPECT_RUN("kiln kernel GEMM", 2, "'GEMM' is not a routine");
}

TEST_F(Bench, CallsKilnThroughAnotherInterface) {
  EXPECT_RUN(
      "KILN_OFFLOAD=all KILN_LOG=calls kiln bench saxpy 1000 --through offload --seconds 1e-6 --peers none",
      0, "\nsaxpy --n 1000\n");
}

TEST_F(Bench, SaysWhyItCannotCallThroughPython) {
  const std::string command = "kiln bench saxpy 10 --peers none --through python";
  EXPECT_RUN(command + " --python ./missing", 2, "starting ./missing");
  if (run("python3 -V").status != 0) GTEST_SKIP() << "there is no python3";
  write("kilnblas.py", "raise ImportError('not this one')");
  EXPECT_RUN("PYTHONPATH=\"$PWD\" " + command, 2,
             "must be able to import kilnblas and pyopencl: not this one");
}

TEST_F(Bench, CallsAndChecksKilnThroughPython) {
  if (run("python3 -c 'import kilnblas, pyopencl'").status != 0)
    GTEST_SKIP() << "python3 lacks kilnblas or pyopencl";
  write("calls",
        "saxpy,sdot,srot 70000 --incx -2 --offy 3\nisamax,srotmg 50\nsgbmv 9x8x2x1 --lda 6 --transa t\n"
        "stpsv 9 --uplo upper --diag unit\ncgemm 9x8x7 --layout row --transb c --alpha 1,2 --batch 3\n");
  const std::string command = "kiln bench --seconds 0.001 --peers none --through python ";
  const Ran ran = run(command + "--from calls --json");
  EXPECT_TRUE(ran.status == 0 && ran.says(R"("through": "python")") && !ran.says("absent")) << ran.output;
  EXPECT_RUN(command + "sspmv 9 --layout row", 0, "absent");
  EXPECT_RUN("FAULT=skip LD_PRELOAD='" FAULTY_DRIVER "' " + command + "saxpy,sscal 1000", 1, "but should be");
}

TEST_F(Bench, GoesOnWithoutAPeerThatCrashesHangsOrIsWrong) {
  const Ran ran = run(
      "kiln bench sscal,scopy,sswap,saxpy 1000 --seconds 0.001 --timeout 10 --peers 'openblas=" FAULTY_PEER
      "'");
  EXPECT_EQ(ran.status, 0);
  for (const char* text : {"openblas: crashed", "openblas: no answer", "but should be"})
    EXPECT_TRUE(ran.says(text)) << ran.output;
  // Only the last call has a ratio.
  EXPECT_EQ(ran.output.find("x\n"), ran.output.size() - 2) << ran.output;
}

TEST_F(Bench, ReplaysALog) {
  const std::string call = "saxpy --n 1000 --alpha 0.5 --offy 4";
  EXPECT_RUN("KILN_LOG=details kiln bench " + call + " --seconds 1e-6 --peers none 2>log; cat log", 0,
             "#   f32 m=1000");
  EXPECT_RUN("kiln kernel --from log", 0, "Call: " + call + "\n");
  EXPECT_RUN("kiln kernel '" + call + " # a note'", 0, "Call: " + call + "\n");
  EXPECT_RUN("kiln bench " + call + " --seconds 1e-6 --peers none 2>log; test ! -s log", 0, call);
}

}  // namespace
}  // namespace kiln::test
