#include "blas/call_log.hpp"

#include "blas/call_text.hpp"
#include "check/pose.hpp"
#include "kiln/matrix.hpp"
#include "support/harness.hpp"

namespace kiln::test {
namespace {

TEST(CallLog, FindsBlasArgumentsForTheViewsOfEveryRoutine) {
  Random random(3);
  for (const RoutineInfo& routine : routines()) {
    for (const Type type : types_of(routine.routine)) {
      for (int round = 0; round < 4; ++round) {
        const Arguments given =
            with_placeholder_buffers(scattered(random_arguments(routine.routine, type, random), random));
        const Call call = to_call(given);
        const std::optional<Arguments> found = to_arguments(call);
        ASSERT_TRUE(found) << to_string(given);
        const Call again = to_call(found.value_or(Arguments()));
        for (std::size_t index = 0; index < info(call.operation).operand_count(); ++index) {
          EXPECT_EQ(again.operands.at(index).buffer, call.operands.at(index).buffer) << to_string(given);
          EXPECT_EQ(again.operands.at(index).rows, call.operands.at(index).rows) << to_string(given);
        }
      }
    }
  }
}

TEST(CallLog, SpellsCallsOfTheCppInterface) {
  const Arguments buffers = with_placeholder_buffers({});
  const auto logged = [&](const auto& make_a) {
    const Matrix<float> a(buffers.operands[0].buffer, 4, 4, Layout::column_major, 6, 2);
    const Matrix<float> b(buffers.operands[1].buffer, 4, 5);
    const Matrix<float> c(buffers.operands[2].buffer, 4, 5);
    ::testing::internal::CaptureStderr();
    log_call({Operation::gemm, {make_a(a).view(), b.view(), c.view()}, 2, 0}, Math::plain);
    return ::testing::internal::GetCapturedStderr();
  };
  EXPECT_EQ(logged(transposed<float>),
            "sgemm --m 4 --n 5 --k 4 --transa t --alpha 2 --lda 6 --offa 2 --math plain\n");
  EXPECT_EQ(logged([](const auto& a) { return symmetric(a, Triangle::upper); }),
            "ssymm --m 4 --n 5 --uplo upper --alpha 2 --lda 6 --offa 2 --math plain\n");
  EXPECT_TRUE(logged([](const auto& a) { return triangular(a, Triangle::upper); }).starts_with("# gemm"));
}

}  // namespace
}  // namespace kiln::test
