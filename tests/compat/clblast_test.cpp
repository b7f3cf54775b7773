// What only CLBlast has: the templates, the extensions, and the parameter and cache calls.
#include "compat/calls.hpp"
#include "kiln/buffer.hpp"
#include "runtime/opencl.hpp"

#include "clblast.h"
#include "clblast_half.h"

namespace kiln::test {
namespace {

using clblast::StatusCode;
using Complex = std::complex<float>;
using Parameters = std::unordered_map<std::string, std::size_t>;
using Values = std::vector<float>;

constexpr auto by_rows = clblast::Layout::kRowMajor;
constexpr auto plain = clblast::Transpose::kNo;
constexpr auto success = StatusCode::kSuccess;

class Clblast : public ::testing::Test {
 protected:
  cl_command_queue on_ = queue();
};

TEST_F(Clblast, HermitianTemplatesTakeTheRealType) {
  const Buffer<Complex> a(on_, {{1, 2}});
  const Buffer<Complex> c(on_, {{3, 0}});
  const auto upper = clblast::Triangle::kUpper;
  // A plain transpose is read as the conjugate one.
  EXPECT_EQ(
      clblast::Herk<float>(by_rows, upper, clblast::Transpose::kYes, 1, 1, 2, a, 0, 1, 1, c, 0, 1, &on_),
      success);
  EXPECT_EQ(c.read(on_)[0], Complex(13));
  EXPECT_EQ(clblast::Her2k(by_rows, upper, plain, 1, 1, Complex(1, 7), a, 0, 1, a, 0, 1, 2.0F, c, 0, 1, &on_),
            success);
  EXPECT_EQ(c.read(on_)[0], Complex(36));
}

TEST_F(Clblast, ComplexReductions) {
  const Buffer<Complex> x(on_, {{1, 0}, {-4, -8}, {0, 0}});
  const Buffer<Complex> result(on_, {{-1, -1}, {-1, -1}, {-1, -1}});
  EXPECT_EQ(clblast::Nrm2<Complex>(3, result, 1, x, 0, 1, &on_), success);
  EXPECT_EQ(CLBlastScasum(3, result, 2, x, 0, 1, &on_, nullptr), CLBlastSuccess);
  EXPECT_EQ(result.read(on_), (std::vector<Complex>{{-1, -1}, {9, -1}, {13, -1}}));
  const Buffer<std::uint32_t> positions(on_, 2);
  EXPECT_EQ(clblast::Max<Complex>(3, positions, 0, x, 0, 1, &on_), success);
  EXPECT_EQ(clblast::Min<Complex>(3, positions, 1, x, 0, 1, &on_), success);
  EXPECT_EQ(positions.read(on_), (std::vector<std::uint32_t>{1, 2}));
}

TEST_F(Clblast, ListedBatches) {
  const Buffer<Half> x(on_, {Half(1), Half(2)});
  const Buffer<Half> y(on_, {Half(10), Half(20)});
  const std::array<std::size_t, 2> forward{0, 1};
  const std::array<std::size_t, 2> backward{1, 0};
  const std::array alphas{FloatToHalf(3), FloatToHalf(5)};
  EXPECT_EQ(clblast::AxpyBatched(1, alphas.data(), x, forward.data(), 1, y, backward.data(), 1, 2, &on_),
            success);
  EXPECT_EQ(y.read(on_), (std::vector{Half(20), Half(23)}));
  EXPECT_EQ(clblast::AxpyBatched(1, alphas.data(), x, nullptr, 1, y, backward.data(), 1, 2, &on_),
            StatusCode::kInvalidValue);
  EXPECT_EQ(clblast::AxpyBatched<float>(1, nullptr, x, nullptr, 1, y, nullptr, 1, 0, &on_), success);

  const Buffer<Complex> a(on_, {1, 2});
  const Buffer<Complex> c(on_, {10, 20});
  const std::array factors{floatComplex(0, 1), floatComplex(2, 0), floatComplex(3, 0)};
  EXPECT_EQ(CLBlastCgemmBatched(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, 1, 1, 1,
                                factors.data(), a, forward.data(), 1, a, backward.data(), 1, &factors[1], c,
                                backward.data(), 1, 2, &on_, nullptr),
            CLBlastSuccess);
  EXPECT_EQ(c.read(on_), (std::vector<Complex>{34, {40, 2}}));
}

TEST_F(Clblast, StridedBatches) {
  const Buffer<float> a(on_, {2, 0, 3});
  const Buffer<float> c(on_, {10, 20});
  const auto gemm = [&](std::size_t c_stride, std::size_t count) {
    return clblast::GemmStridedBatched<float>(by_rows, plain, plain, 1, 1, 1, 1, a, 0, 1, 2, a, 2, 1, 0, 1, c,
                                              0, 1, c_stride, count, &on_);
  };
  EXPECT_EQ(gemm(0, 2), StatusCode::kInvalidDimension);
  EXPECT_EQ(gemm(1, 3), StatusCode::kInsufficientMemoryA);
  EXPECT_EQ(gemm(1, 2), success);
  EXPECT_EQ(c.read(on_), (Values{16, 29}));
}

TEST_F(Clblast, Convolutions) {
  // One channel of 2 x 3 after one unused element, and a 1 x 2 kernel with a column of padding and a stride
  // of 2.
  const Buffer<float> image(on_, {0, 1, 2, 3, 4, 5, 6});
  const Buffer<float> columns(on_, 8);
  const auto with_geometry = [&](auto function, clblast::KernelMode mode, auto... rest) {
    return function(mode, 1, 2, 3, 1, 2, 0, 1, 1, 2, 1, 1, rest..., &on_, nullptr);
  };
  const auto correlation = clblast::KernelMode::kCrossCorrelation;
  const auto convolution = clblast::KernelMode::kConvolution;
  EXPECT_EQ(with_geometry(clblast::Im2col<float>, convolution, image.get(), 1, columns.get(), 0), success);
  EXPECT_EQ(columns.read(on_), (Values{1, 3, 4, 6, 0, 2, 0, 5}));
  EXPECT_EQ(with_geometry(clblast::Col2im<float>, convolution, columns.get(), 0, image.get(), 1), success);
  EXPECT_EQ(image.read(on_), (Values{0, 2, 4, 6, 8, 10, 12}));

  const Buffer<float> images(on_, {1, 2, 3, 4, 5, 6, 1, 1, 1, 1, 1, 1});
  const Buffer<float> weights(on_, {10, 1});
  const auto convgemm = [&](std::size_t kernels, std::size_t batch) {
    return with_geometry(clblast::Convgemm<float>, correlation, kernels, batch, images.get(), 0,
                         weights.get(), 0, columns.get(), 0);
  };
  EXPECT_EQ(convgemm(1, 2), success);
  EXPECT_EQ(columns.read(on_), (Values{1, 23, 4, 56, 1, 11, 1, 11}));
  EXPECT_EQ(convgemm(2, 1), StatusCode::kInsufficientMemoryB);
  EXPECT_EQ(with_geometry(clblast::Im2col<float>, correlation, image.get(), 2, columns.get(), 0),
            StatusCode::kInsufficientMemoryA);
  const auto no_mode = static_cast<clblast::KernelMode>(0);
  EXPECT_EQ(with_geometry(clblast::Im2col<float>, no_mode, image.get(), 1, columns.get(), 0),
            StatusCode::kInvalidValue);
  EXPECT_EQ(clblast::Im2col<float>(correlation, 1, 2, 3, 1, 1, 0, 0, 0, 0, 1, 1, image, 0, columns, 0, &on_),
            StatusCode::kInvalidDimension);
}

TEST_F(Clblast, ParametersAreKeptAndChangeNoResult) {
  cl_device_id id = inspect(on_).device;
  const auto single = clblast::Precision::kSingle;
  Parameters parameters{{"other", 1}};
  EXPECT_EQ(clblast::OverrideParameters(id, "Xgemm", single, parameters),
            StatusCode::kMissingOverrideParameter);
  EXPECT_EQ(clblast::RetrieveParameters(id, "Unknown", single, parameters), StatusCode::kDatabaseError);
  EXPECT_EQ(clblast::TuneXgemm<float>(&on_, 64, 64, 64, 1, parameters), success);
  EXPECT_EQ(parameters.size(), 17);
  for (auto& [name, value] : parameters) value = 7777;
  EXPECT_EQ(clblast::OverrideParameters(id, "Xgemm", single, parameters), success);
  EXPECT_EQ(clblast::ClearCache(), success);
  Parameters kept;
  EXPECT_EQ(clblast::RetrieveParameters(id, "Xgemm", single, kept), success);
  EXPECT_EQ(kept.at("MWG"), 7777);
  EXPECT_FALSE(kept.contains("other"));

  const char* name = "TRSV_BLOCK_SIZE";
  const std::size_t value = 5;
  EXPECT_EQ(CLBlastOverrideParameters(id, "TrsvRoutine", CLBlastPrecisionSingle, 1, &name, &value),
            CLBlastSuccess);
  EXPECT_EQ(clblast::RetrieveParameters(id, "TrsvRoutine", single, kept), success);
  EXPECT_EQ(kept.at(name), 5);

  std::size_t bytes = 1;
  EXPECT_EQ(clblast::GemmTempBufferSize<float>(by_rows, plain, plain, 1, 1, 1, 0, 1, 0, 1, 0, 1, &on_, bytes),
            success);
  EXPECT_EQ(bytes, 0);
  const Buffer<float> a(on_, {3, 0});
  const Buffer<float> temp(on_, 1);
  EXPECT_EQ(clblast::Gemm<float>(by_rows, plain, plain, 1, 1, 1, 1, a, 0, 1, a, 0, 1, 0, a, 1, 1, &on_,
                                 nullptr, temp),
            success);
  EXPECT_EQ(a.read(on_), (Values{3, 9}));
}

TEST_F(Clblast, ParametersOutliveExitHandlers) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  static cl_device_id id;
  id = inspect(on_).device;
  const auto program = [] {
    static const auto has_parameters = [](clblast::Precision precision) {
      Parameters found;
      return clblast::RetrieveParameters(id, "Xdot", precision, found) == success && found.contains("WGS1");
    };
    std::atexit([] { std::_Exit(has_parameters(clblast::Precision::kDouble) ? 0 : 1); });
    has_parameters(clblast::Precision::kSingle);
    std::exit(2);
  };
  EXPECT_EXIT(program(), ::testing::ExitedWithCode(0), "");
}

TEST_F(Clblast, FillCacheNeedsADevice) {
  EXPECT_EQ(clblast::FillCache(inspect(on_).device), success);
  EXPECT_NE(clblast::FillCache(nullptr), success);
}

TEST(ClblastHalf, ConvertsExactlyOneWayAndTowardZeroTheOther) {
  for (unsigned bits = 0; bits <= UINT16_MAX; ++bits) {
    const auto given = static_cast<half>(bits);
    const float value = HalfToFloat(given);
    if (std::isnan(decode(Type::f16, &given).real())) {
      ASSERT_TRUE(std::isnan(HalfToFloat(FloatToHalf(value))));
      continue;
    }
    ASSERT_EQ(value, decode(Type::f16, &given).real());
    ASSERT_EQ(FloatToHalf(value), given);
    if (value == 0 || std::isinf(value)) continue;
    ASSERT_EQ(FloatToHalf(std::nextafter(value, 0.0F)), given - 1);
  }
  EXPECT_EQ(FloatToHalf(65535), 0x7BFF);
  EXPECT_EQ(FloatToHalf(-1e6F), 0xFC00);
}

}  // namespace
}  // namespace kiln::test
