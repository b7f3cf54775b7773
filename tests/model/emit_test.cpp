// The text that the generator's expressions and statements come to.
#include <gtest/gtest.h>

#include "emit/builder.hpp"

namespace kiln {
namespace {

const Value a("a", Base::i32);
const Value b("b", Base::i32);
const Value x("x", Base::f32);

TEST(Values, ConstantsFold) {
  EXPECT_TRUE((Value(6) * 7 - 2).is(40));
  EXPECT_EQ((a * 1 + 0).text(), "a");
  EXPECT_TRUE((a * 0).is(0));
  EXPECT_EQ(choose(Value(1) < 2, a, b).text(), "a");
  EXPECT_EQ(Value(Index{1} << 40).base(), Base::i64);
}

TEST(Values, ParenthesesKeepTheMeaning) {
  EXPECT_EQ(((a + b) * a).text(), "(a + b) * a");
  EXPECT_EQ((a + b * a).text(), "a + b * a");
  EXPECT_EQ((a - (a - b)).text(), "a - (a - b)");
  EXPECT_EQ((a / (a * b)).text(), "a / (a * b)");
  EXPECT_EQ((-(-x)).text().find("--"), std::string::npos);
}

TEST(Values, TypesDoNotMixUnasked) {
  EXPECT_THROW(x + Value("y", Base::f64), std::logic_error);
  EXPECT_THROW(x * a, std::logic_error);
  EXPECT_THROW(splat(x, 2) + splat(x, 4), std::logic_error);
  EXPECT_EQ((x * 2).text(), "x * 2.0f");
}

TEST(Builders, DeclareParametersOnceAndNamesUniquely) {
  for (const bool wide : {false, true}) {
    Builder builder(wide);
    builder.start("sample", 32);
    EXPECT_EQ(builder.integer("n", 0).base(), wide ? Base::i64 : Base::i32);
    builder.integer("n", 0);
    EXPECT_NE(builder.var("sum", x).text(), builder.var("sum", x).text());
    builder.array("tile", Space::local, Base::f32, 100);
    builder.when(Value::truth(false), [&] { builder.comment("unreachable"); });
    const Kernel kernel = builder.finish();
    ASSERT_EQ(kernel.parameters.size(), 1U);
    EXPECT_EQ(kernel.parameters[0].lanes.size(), 1U);
    EXPECT_GE(kernel.local_bytes, 400);
    EXPECT_EQ(kernel.source.find("unreachable"), std::string::npos);
    EXPECT_EQ(kernel.source.find("cl_khr_fp64"), std::string::npos);
  }
}

}  // namespace
}  // namespace kiln
