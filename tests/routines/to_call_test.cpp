#include "blas/call_text.hpp"
#include "kiln/buffer.hpp"
#include "support/harness.hpp"

namespace kiln::test {
namespace {

void expect_refusal(const Arguments& arguments, Fault fault, const std::string& operand) {
  try {
    submit(queue(), to_call(arguments));
    ADD_FAILURE() << "nothing was refused";
  } catch (const Error& error) {
    EXPECT_EQ(error.fault(), fault) << error.what();
    EXPECT_EQ(error.operand(), operand) << error.what();
  }
}

TEST(ToCall, RefusesFlagsTypesAndSizesThatTheRoutineDoesNotTake) {
  expect_refusal({.routine = static_cast<Routine>(200)}, Fault::value, "");
  expect_refusal({.routine = Routine::hemm, .type = Type::f32}, Fault::value, "");
  expect_refusal({.type = Type::f64, .result_type = Type::f32}, Fault::value, "");
  expect_refusal({.layout = static_cast<Layout>(2)}, Fault::value, "layout");
  expect_refusal({.routine = Routine::trsv, .diagonal = Diagonal::real}, Fault::value, "diagonal");
  expect_refusal({.routine = Routine::herk, .type = Type::c32, .trans_a = Transposition::transpose},
                 Fault::value, "trans_a");
  expect_refusal({.routine = Routine::syrk, .type = Type::c32, .trans_a = Transposition::conjugate_transpose},
                 Fault::value, "trans_a");
  expect_refusal({.k = -1}, Fault::dimension, "k");
  expect_refusal({.m = 1, .n = 1, .k = 2}, Fault::leading_dimension, "b");
  expect_refusal({.routine = Routine::gemv, .operands = {{{}, {}, {.step = 0}}}}, Fault::increment, "y");
}

TEST(ToCall, ErrorsNameTheBlasOperand) {
  const Buffer<float> large(queue(), 16);
  const Buffer<float> small(queue(), 15);
  for (const Routine routine : {Routine::symm, Routine::syrk, Routine::trmm}) {
    for (std::size_t short_one = 0; short_one < info(routine).operand_count(); ++short_one) {
      Arguments arguments{.routine = routine, .side = Side::right, .m = 4, .n = 4, .k = 4};
      arguments.operands.fill({large, 0, 4});
      arguments.operands.at(short_one).buffer = small;
      expect_refusal(arguments, Fault::buffer_size, std::string(info(routine).operands.at(short_one).name));
    }
  }
}

TEST(CallText, NamesFollowBlas) {
  EXPECT_EQ(blas_name(Routine::nrm2, Type::c64), "dznrm2");
  EXPECT_EQ(blas_name(Routine::amax, Type::c32), "icamax");
  EXPECT_EQ(blas_name(Routine::rscal, Type::c32), "csscal");
  EXPECT_EQ(to_string(packed_tightly({.trans_a = Transposition::transpose,
                                      .m = 4,
                                      .n = 5,
                                      .k = 6,
                                      .beta = 0.1,
                                      .operands = {{{.step = 8}}}})),
            "sgemm --m 4 --n 5 --k 6 --transa t --beta 0.1 --lda 8");
}

}  // namespace
}  // namespace kiln::test
