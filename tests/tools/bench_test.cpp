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
  std::string peers = "openblas=libblas.so.3";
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

TEST_F(Bench, CallsKilnThroughAnotherInterface) {
  EXPECT_RUN(
      "KILN_OFFLOAD=all KILN_LOG=calls kiln bench saxpy 1000 --through offload --seconds 1e-6 --peers none",
      0, "\nsaxpy --n 1000\n");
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
