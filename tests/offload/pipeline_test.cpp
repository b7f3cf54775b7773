// Calls on host memory through the helper process, with no host BLAS to fall back on.
#include "blas/call_text.hpp"
#include "model/view.hpp"
#include "offload/program/helper.hpp"
#include "offload/signature.hpp"
#include "support/harness.hpp"
#include "support/oracle.hpp"

namespace kiln::test {
namespace {

using namespace offload;

constexpr std::chrono::minutes patience{10};

Helper& helper() {
  static Helper one;
  return one;
}

class Offload : public testing::Test {
 protected:
  void SetUp() override {
    try {
      [[maybe_unused]] static const Device& device = helper().start(KILN_HELPER_FILE, patience);
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::invalid_argument) throw;
      GTEST_SKIP() << "this system, perhaps QEMU, cannot start a process that sends no SIGCHLD";
    }
  }
};

void run_on_host_memory(Arguments arguments, std::vector<HostArray>& arrays, Index device_bytes) {
  for (std::size_t index = 0; index < arrays.size(); ++index)
    arguments.operands.at(index).buffer = as_buffer(arrays[index].bytes.data());
  Porter porter(arguments, Porter::OnSpecials::refuse);
  helper().run({arguments, device_bytes}, porter, patience);
}

void check_on_host_memory(const Arguments& given, Index device_bytes) {
  Random random(1);
  const Trial trial(scattered(given, random));
  std::vector<HostArray> arrays = trial.arrays();
  run_on_host_memory(trial.arguments(), arrays, device_bytes);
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
}

/// Too little for the whole operands of these tests.
constexpr Index room_for_16_by_16_tiles = 16 * 16 * 16 * bytes_of(Type::c32);

TEST_F(Offload, CutsEveryLevel3RoutineToFitTheDevice) {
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
      check_on_host_memory(arguments, room_for_16_by_16_tiles);
    }
  }
}

TEST_F(Offload, ReadsNoFactorWhenAlphaIsZero) {
  for (const Routine routine : {Routine::gemm, Routine::trsm}) {
    check_on_host_memory(
        {.routine = routine, .type = Type::c32, .m = 43, .n = 42, .k = 41, .alpha = 0, .beta = 2},
        room_for_16_by_16_tiles);
  }
}

TEST_F(Offload, PacksBandsTrianglesAndVectorsInEitherLayout) {
  for (const Routine routine : {Routine::gbmv, Routine::spr, Routine::tbmv}) {
    for (const Layout layout : {Layout::column_major, Layout::row_major}) {
      const Arguments arguments{
          .routine = routine, .layout = layout, .m = 70, .n = 67, .k = 2, .kl = 3, .ku = 1};
      check_on_host_memory(arguments, 1 << 20);
    }
  }
}

TEST_F(Offload, SharesALargeCopyAmongThreads) {
  check_on_host_memory({.routine = Routine::ger, .m = 900, .n = 700}, 1 << 24);
}

TEST_F(Offload, RefusesAnUncutCallThatDoesNotFitAndChangesNothing) {
  const Trial trial(packed_tightly({.routine = Routine::ger, .m = 100, .n = 100}));
  std::vector<HostArray> arrays = trial.arrays();
  EXPECT_THROW(run_on_host_memory(trial.arguments(), arrays, 4096), std::runtime_error);
  EXPECT_TRUE(arrays[2].bytes == trial.arrays()[2].bytes);
}

TEST(Porter, WritesOnlyToTheCallsOutput) {
  std::array<float, 12> memory{};
  const Arguments copy{
      .routine = Routine::copy, .n = 4, .operands = {{{as_buffer(&memory[0])}, {as_buffer(&memory[4])}}}};
  std::array<float, 5> ones{1, 1, 1, 1, 1};
  Porter porter(copy, Porter::OnSpecials::refuse);
  Crew crew;
  const auto deliver = [&](std::size_t first, Index size) {
    const Packing packing(View::vector(Type::f32, as_buffer(&memory.at(first)), size, 1, 0));
    porter.deliver(crew, std::array{Load{packing, std::as_writable_bytes(std::span(ones))}});
  };
  EXPECT_THROW(deliver(0, 4), std::runtime_error);
  EXPECT_THROW(deliver(4, 5), std::runtime_error);
  deliver(4, 4);
  EXPECT_EQ(memory, (std::array<float, 12>{0, 0, 0, 0, 1, 1, 1, 1}));
}

}  // namespace
}  // namespace kiln::test
