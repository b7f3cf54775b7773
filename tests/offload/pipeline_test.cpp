// Calls on host memory, with no host BLAS to fall back on.
#include "offload/pipeline.hpp"

#include "blas/call_text.hpp"
#include "model/view.hpp"
#include "offload/signature.hpp"
#include "support/harness.hpp"
#include "support/oracle.hpp"

namespace kiln::test {
namespace {

using namespace offload;

Link& link_with(Index device_bytes) {
  static Link& link = *new Link(inspect(queue()).device, 0);
  link.device_bytes = device_bytes;
  return link;
}

Call host_call(Arguments arguments, std::vector<HostArray>& arrays) {
  for (std::size_t index = 0; index < arrays.size(); ++index)
    arguments.operands.at(index).buffer = as_buffer(arrays[index].bytes.data());
  return to_call(arguments);
}

/// Returns the number of output tiles.
std::size_t check_on_host_memory(const Arguments& given, Index device_bytes) {
  Random random(1);
  const Trial trial(scattered(given, random));
  std::vector<HostArray> arrays = trial.arrays();
  std::vector<Packing> delivered;
  run_pipeline(link_with(device_bytes), host_call(trial.arguments(), arrays), delivered);
  SCOPED_TRACE(to_string(trial.arguments()));
  EXPECT_EQ(wrong_outputs(trial, arrays), "");
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    // Whatever is not an output's stored element keeps its bits.
    const View view = stored_view(trial.arguments(), index);
    const bool output = info(given.routine).operands.at(index).access != Access::read;
    const int bytes = bytes_of(view.type);
    for (Index element = 0; output && element < view.rows * view.cols; ++element) {
      if (!is_stored(view, element % view.rows, element / view.rows)) continue;
      const Index at = bytes * address(view, element % view.rows, element / view.rows);
      std::copy_n(trial.arrays()[index].bytes.begin() + at, bytes, arrays[index].bytes.begin() + at);
    }
    EXPECT_TRUE(arrays[index].bytes == trial.arrays()[index].bytes) << "operand " << index;
  }
  return delivered.size();
}

constexpr Index room_for_16_by_16_tiles = 16 * 16 * 16 * bytes_of(Type::c32);

TEST(Offload, CutsEveryLevel3RoutineToFitTheDevice) {
  using enum Routine;
  for (const Routine routine : {gemm, symm, hemm, syrk, herk, syr2k, her2k, trmm, trsm}) {
    for (const bool other_way : {false, true}) {
      const bool hermitian = routine == herk || routine == her2k;
      const Transposition turned = hermitian ? Transposition::conjugate_transpose : Transposition::transpose;
      const Arguments arguments{.routine = routine,
                                .type = Type::c32,
                                .side = other_way ? Side::right : Side::left,
                                .triangle = other_way ? Triangle::upper : Triangle::lower,
                                .trans_a = other_way && routine != trsm ? turned : Transposition::none,
                                .m = 43,
                                .n = 42,
                                .k = 41,
                                .alpha = std::complex(0.5, -1.0),
                                .beta = other_way ? 0 : 0.75};
      EXPECT_GE(check_on_host_memory(arguments, room_for_16_by_16_tiles), 6U);
    }
  }
}

TEST(Offload, ReadsNoFactorWhenAlphaIsZero) {
  for (const Routine routine : {Routine::gemm, Routine::trsm}) {
    check_on_host_memory(
        {.routine = routine, .type = Type::c32, .m = 43, .n = 42, .k = 41, .alpha = 0, .beta = 2},
        room_for_16_by_16_tiles);
  }
}

TEST(Offload, PacksBandsTrianglesAndVectorsInEitherLayout) {
  for (const Routine routine : {Routine::gbmv, Routine::spr, Routine::tbmv}) {
    for (const Layout layout : {Layout::column_major, Layout::row_major}) {
      const Arguments arguments{
          .routine = routine, .layout = layout, .m = 70, .n = 67, .k = 2, .kl = 3, .ku = 1};
      EXPECT_EQ(check_on_host_memory(arguments, 1 << 20), 1U);
    }
  }
}

TEST(Offload, SharesALargeCopyAmongThreads) {
  check_on_host_memory({.routine = Routine::ger, .m = 900, .n = 700}, 1 << 24);
}

TEST(Offload, RefusesAnUncutCallThatDoesNotFitAndChangesNothing) {
  const Trial trial(packed_tightly({.routine = Routine::ger, .m = 100, .n = 100}));
  std::vector<HostArray> arrays = trial.arrays();
  std::vector<Packing> delivered;
  EXPECT_THROW(run_pipeline(link_with(4096), host_call(trial.arguments(), arrays), delivered), Error);
  EXPECT_TRUE(delivered.empty());
  EXPECT_TRUE(arrays[2].bytes == trial.arrays()[2].bytes);
}

}  // namespace
}  // namespace kiln::test
