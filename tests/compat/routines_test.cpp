// Every routine through both C interfaces, and the statuses of bad arguments.
#include "compat/calls.hpp"
#include "kiln/buffer.hpp"
#include "runtime/opencl.hpp"

namespace kiln::test {
namespace {

void through_clblas(cl_command_queue queue, const Arguments& arguments) {
  EXPECT_EQ(call_clblas(arguments, {&queue, 1}), 0);
}

void through_clblast(cl_command_queue queue, const Arguments& arguments) {
  EXPECT_EQ(call_clblast(arguments, queue), 0);
}

/// Sizes that all differ and scalars that matter, so that no two parameters can be exchanged unnoticed.
Arguments telling_arguments(Routine routine, Type type, Random& random) {
  Arguments arguments = random_arguments(routine, type, random);
  for (Transposition* how : {&arguments.trans_a, &arguments.trans_b}) {
    if (*how == Transposition::conjugate) *how = Transposition::none;
  }
  arguments.m = 7, arguments.n = 5, arguments.k = 3, arguments.kl = 1, arguments.ku = 2;
  arguments.alpha = std::complex(1.5, is_complex(type) ? -0.5 : 0);
  arguments.beta = std::complex(-0.75, is_complex(type) ? 2.0 : 0);
  return arguments;
}

/// ComplexReductions covers these.
bool clblast_differs(Routine routine, Type type) {
  return is_complex(type) && (routine == Routine::nrm2 || routine == Routine::asum ||
                              routine == Routine::max || routine == Routine::min);
}

class Both : public ::testing::Test {
 protected:
  Both() { clblasSetup(); }

  /// The status of each library.
  static std::pair<int, int> statuses(const Arguments& arguments, cl_command_queue on = queue()) {
    return {call_clblas(arguments, {&on, 1}), call_clblast(arguments, on)};
  }
  static std::pair<int, int> twice(int status) { return {status, status}; }

  [[nodiscard]] Arguments legal(Routine routine, Type type = Type::f32) const {
    Arguments arguments{.routine = routine, .type = type, .m = 4, .n = 4, .k = 4};
    for (std::size_t index = 0; index < info(routine).operand_count(); ++index) {
      arguments.operands.at(index) = {buffer_, 20 * static_cast<Index>(index), least_step(arguments, index)};
    }
    return arguments;
  }

  Buffer<float> buffer_{queue(), std::vector<float>(256, 1)};
};

TEST_F(Both, EveryRoutineMatchesTheReference) {
  Random random(6);
  std::size_t turn = 0;
  for (const RoutineInfo& routine : routines()) {
    std::vector<Type> types = types_of(routine.routine);
    std::erase_if(types, [&](Type type) {
      return !in_clblas(routine.routine, type) && !in_clblast(routine.routine, type);
    });
    // Precisions differ only in how scalars are passed, so the other routines take them in turn.
    const bool all = routine.routine == Routine::gemm || routine.routine == Routine::asum;
    if (!all && types.size() > 2) types = {types[turn % types.size()], types[(turn + 2) % types.size()]};
    ++turn;
    for (const Type type : types) {
      Arguments arguments = telling_arguments(routine.routine, type, random);
      if (in_clblast(routine.routine, type) && !clblast_differs(routine.routine, type)) {
        EXPECT_TRUE(matches_reference(arguments, {.run = through_clblast})) << "CLBlast";
      }
      arguments.index_base = 1;
      if (in_clblas(routine.routine, type)) {
        EXPECT_TRUE(matches_reference(arguments, {.run = through_clblas})) << "clBLAS";
      }
    }
  }
}

TEST_F(Both, EachFaultOfEachOperandHasItsStatus) {
  const auto expect = [&](Routine routine, std::size_t operand, int buffer, int step, int size) {
    const auto with = [&](auto field, auto value) {
      Arguments arguments = legal(routine);
      arguments.operands.at(operand).*field = value;
      return statuses(arguments);
    };
    SCOPED_TRACE(std::string(info(routine).name) + " operand " + std::to_string(operand));
    EXPECT_EQ(with(&Placement::buffer, nullptr), twice(buffer));
    EXPECT_EQ(with(&Placement::step, 0), twice(step));
    EXPECT_EQ(with(&Placement::offset, 254), twice(size));
    EXPECT_EQ(with(&Placement::offset, -1), twice(size));
  };
  expect(Routine::gemm, 0, clblasInvalidMatA, clblasInvalidLeadDimA, clblasInsufficientMemMatA);
  expect(Routine::gemm, 1, clblasInvalidMatB, clblasInvalidLeadDimB, clblasInsufficientMemMatB);
  expect(Routine::syrk, 1, clblasInvalidMatC, clblasInvalidLeadDimC, clblasInsufficientMemMatC);
  expect(Routine::gemv, 1, clblasInvalidVecX, clblasInvalidIncX, clblasInsufficientMemVecX);
  expect(Routine::ger, 1, clblasInvalidVecY, clblasInvalidIncY, clblasInsufficientMemVecY);

  Arguments nowhere = legal(Routine::ger);
  for (Placement& at : nowhere.operands) at.buffer = nullptr;
  EXPECT_EQ(statuses(nowhere), twice(clblasInvalidMatA));

  Arguments right = legal(Routine::symm);
  right.side = Side::right;
  right.operands[0].buffer = nullptr;
  EXPECT_EQ(statuses(right), twice(clblasInvalidMatA));
}

TEST_F(Both, ResultsReportAsEachLibraryHasThem) {
  Arguments dot = legal(Routine::dot);
  dot.operands[2].buffer = nullptr;
  EXPECT_EQ(statuses(dot), std::pair(+clblasInvalidVecY, +CLBlastInvalidVectorScalar));
  Arguments asum = legal(Routine::asum);
  asum.operands[1].offset = 256;
  EXPECT_EQ(statuses(asum), std::pair(+clblasInsufficientMemVecX, +CLBlastInsufficientMemoryScalar));
  Arguments had = legal(Routine::had);
  had.operands[2].step = 0;
  EXPECT_EQ(call_clblast(had, queue()), CLBlastInvalidIncrementZ);
}

TEST_F(Both, BadFlagsSizesAndQueuesAreRefused) {
  Arguments arguments = legal(Routine::gemm);
  EXPECT_EQ(statuses(arguments, nullptr), twice(CL_INVALID_COMMAND_QUEUE));
  EXPECT_EQ(call_clblas(arguments, {}), clblasInvalidValue);
  cl_command_queue on = queue();
  EXPECT_EQ(clblasSscal(1, 1, buffer_, 0, 1, 1, &on, 1, nullptr, nullptr), clblasInvalidEventWaitList);
  EXPECT_EQ(CLBlastSscal(1, 1, buffer_, 0, 1, nullptr, nullptr), CLBlastInvalidCommandQueue);
  arguments.k = -1;
  EXPECT_EQ(statuses(arguments), twice(clblasInvalidDim));
  arguments.layout = static_cast<Layout>(7);
  EXPECT_EQ(statuses(arguments), twice(CL_INVALID_VALUE));

  Arguments herk = legal(Routine::herk, Type::c32);
  herk.trans_a = Transposition::transpose;
  EXPECT_EQ(statuses(herk), std::pair(+clblasInvalidValue, +CLBlastSuccess));
}

TEST_F(Both, EmptySizesSucceedAndGiveAnEvent) {
  Arguments arguments = legal(Routine::gemm);
  arguments.m = 0;
  cl_command_queue on = queue();
  std::array<cl_event, 2> events{};
  EXPECT_EQ(call_clblas(arguments, {&on, 1}, {}, events.data()), 0);
  EXPECT_EQ(call_clblast(arguments, on, &events[1]), 0);
  for (cl_event event : events) EXPECT_NO_THROW(Event(event).wait());
}

TEST_F(Both, AccessFlagsAreNotChecked) {
  float value = 3;
  const auto buffer = create<MemoryHandle>("", clCreateBuffer, inspect(queue()).context,
                                           CL_MEM_WRITE_ONLY | CL_MEM_COPY_HOST_PTR, sizeof value, &value);
  EXPECT_EQ(statuses({.routine = Routine::scal, .n = 1, .alpha = 2, .operands = {{{buffer}}}}), twice(0));
  download(queue(), buffer, sizeof value, &value);
  EXPECT_EQ(value, 12);
}

TEST_F(Both, OneTeardownEndsEverySetup) {
  cl_command_queue on = queue();
  clblasSetup();
  clblasTeardown();
  EXPECT_EQ(call_clblas(legal(Routine::axpy), {&on, 1}), clblasNotInitialized);
  EXPECT_EQ(clblasRemoveScratchImage(0), clblasNotInitialized);
  EXPECT_EQ(call_clblas(legal(Routine::scal), {&on, 1}), clblasSuccess);
  clblasSetup();
  EXPECT_EQ(call_clblas(legal(Routine::axpy), {&on, 1}), clblasSuccess);
}

}  // namespace
}  // namespace kiln::test
