// clBLAS's matrix and vector helpers.
#include <numeric>

#include "compat/calls.hpp"
#include "kiln/buffer.hpp"
#include "runtime/opencl.hpp"

namespace kiln::test {
namespace {

using Values = std::vector<float>;

Values counting(std::size_t count, float first) {
  Values values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

Values contents(cl_mem buffer, std::size_t count) {
  Values values(count);
  download(queue(), buffer, count * sizeof(float), values.data());
  return values;
}

/// A matrix in the smallest array that holds it, and a random corner for a region of it.
struct Stored {
  clblasOrder layout;
  std::size_t row, col, rows, cols, offset, ld;

  Stored(Random& random, clblasOrder order, std::size_t region_rows, std::size_t region_cols)
      : layout(order) {
    const auto few = [&] { return static_cast<std::size_t>(between(random, 0, 2)); };
    row = few(), col = few(), offset = few();
    rows = row + region_rows + few();
    cols = col + region_cols + few();
    ld = (layout == clblasColumnMajor ? rows : cols) + few();
  }
  [[nodiscard]] std::size_t at(std::size_t i, std::size_t j) const {
    return offset + (layout == clblasColumnMajor ? i + j * ld : i * ld + j);
  }
  [[nodiscard]] std::size_t size() const { return at(rows - 1, cols - 1) + 1; }
};

TEST(Transfers, SubMatricesMoveAndNothingElseDoes) {
  Random random(1);
  for (int round = 0; round < 60; ++round) {
    const auto order = static_cast<clblasOrder>(round % 2);
    const auto rows = static_cast<std::size_t>(between(random, 1, 7));
    const auto cols = static_cast<std::size_t>(between(random, 1, 7));
    const Stored a(random, order, rows, cols);
    const Stored b(random, order, rows, cols);
    const Values source = counting(a.size(), 1);
    const Values before = counting(b.size(), 1000);
    const float pattern = -1;
    Values moved = before;
    Values filled = before;
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < cols; ++j) {
        moved[b.at(b.row + i, b.col + j)] = source[a.at(a.row + i, a.col + j)];
        filled[b.at(b.row + i, b.col + j)] = pattern;
      }
    }
    const auto transfer = [&](auto function, auto from, auto to) {
      EXPECT_EQ(function(order, sizeof(float), from, a.offset, a.ld, a.rows, a.cols, a.row, a.col, to,
                         b.offset, b.ld, b.rows, b.cols, b.row, b.col, rows, cols, queue(), 0, nullptr),
                clblasSuccess);
    };
    const Buffer from(queue(), source);
    const Buffer written(queue(), before);
    const Buffer copied(queue(), before);
    Values read = before;
    transfer(clblasWriteSubMatrix, source.data(), written.get());
    transfer(clblasCopySubMatrix, from.get(), copied.get());
    transfer(clblasReadSubMatrix, from.get(), read.data());
    EXPECT_EQ(written.read(queue()), moved);
    EXPECT_EQ(copied.read(queue()), moved);
    EXPECT_EQ(read, moved);

    cl_event event = nullptr;
    EXPECT_EQ(
        clblasFillSubMatrixAsync(order, sizeof(float), written, b.offset, b.ld, b.rows, b.cols, int(b.row),
                                 int(b.col), rows, cols, &pattern, queue(), 0, nullptr, &event),
        clblasSuccess);
    Event(event).wait();
    EXPECT_EQ(written.read(queue()), filled);
  }
}

TEST(Transfers, VectorsAndWholeMatrices) {
  const Values source = counting(8, 1);
  const Buffer buffer(queue(), Values(8));
  const float nine = 9;
  EXPECT_EQ(clblasWriteVector(3, 4, source.data(), 1, buffer, 4, queue(), 0, nullptr), clblasSuccess);
  EXPECT_EQ(clblasCopyVector(2, 4, buffer, 5, buffer, 0, queue(), 0, nullptr), clblasSuccess);
  EXPECT_EQ(clblasFillVector(1, 4, buffer, 7, &nine, queue(), 0, nullptr), clblasSuccess);
  EXPECT_EQ(buffer.read(queue()), (Values{3, 4, 0, 0, 2, 3, 4, 9}));
  EXPECT_EQ(clblasFillMatrix(clblasRowMajor, 4, buffer, 1, 3, 2, 1, &nine, queue(), 0, nullptr),
            clblasSuccess);
  Values read(6);
  EXPECT_EQ(clblasReadMatrixAsync(clblasColumnMajor, 2, 3, 4, buffer, 0, 3, read.data(), 0, 2, queue(), 0,
                                  nullptr, nullptr),
            clblasSuccess);
  EXPECT_EQ(read, (Values{3, 9, 0, 9, 4, 9}));
}

TEST(Transfers, AnAsyncReadDoesNotWaitForAUserEvent) {
  const Buffer buffer(queue(), Values{5});
  const auto gate = create<Event>("creating an event", clCreateUserEvent, inspect(queue()).context);
  cl_event wait = gate;
  cl_event event = nullptr;
  float value = 0;
  ASSERT_EQ(clblasReadVectorAsync(1, 4, buffer, 0, &value, 0, queue(), 1, &wait, &event), clblasSuccess);
  clSetUserEventStatus(gate, CL_COMPLETE);
  Event(event).wait();
  EXPECT_EQ(value, 5);
}

TEST(Transfers, BadRegionsChangeNothingAndEmptyOnesSucceed) {
  const Buffer buffer(queue(), Values(8));
  const float one = 1;
  const auto fill = [&](std::size_t offset, std::size_t ld, std::size_t row, std::size_t rows) {
    return clblasFillSubMatrix(clblasColumnMajor, 4, buffer, offset, ld, 2, 3, row, 0, rows, 3, &one, queue(),
                               0, nullptr);
  };
  EXPECT_EQ(fill(0, 2, 1, 2), clblasInvalidValue);
  EXPECT_EQ(fill(0, 1, 0, 2), clblasInvalidValue);
  EXPECT_EQ(fill(0, 4, 0, 2), clblasInvalidValue);
  EXPECT_EQ(fill(SIZE_MAX / 4 + 1, 2, 0, 2), clblasInvalidValue);
  EXPECT_EQ(fill(0, 2, 0, 0), clblasSuccess);
  EXPECT_EQ(clblasFillVector(1, 4, buffer, 0, &one, nullptr, 0, nullptr), clblasInvalidCommandQueue);
  EXPECT_EQ(buffer.read(queue()), Values(8));
}

TEST(Transfers, MatricesAreCreatedWithTheirLeadingDimension) {
  cl_context context = inspect(queue()).context;
  std::size_t ld = 0;
  std::size_t bytes = 0;
  cl_int status = -1;
  const MemoryHandle padded(clblasCreateMatrix(context, clblasRowMajor, 2, 3, 8, 1, &ld, &bytes, &status));
  EXPECT_EQ(std::tuple(ld, bytes, status), std::tuple(4, 64, CL_SUCCESS));
  EXPECT_EQ(query<std::size_t>(clGetMemObjectInfo, padded.get(), CL_MEM_SIZE), 64);
  EXPECT_EQ(clblasMatrixSizeInfo(clblasColumnMajor, 2, 3, 8, 1, &ld, &bytes), clblasSuccess);
  EXPECT_EQ(std::pair(ld, bytes), (std::pair<std::size_t, std::size_t>(3, 72)));
  EXPECT_EQ(clblasCreateMatrixWithLd(context, clblasColumnMajor, 3, 2, 4, 2, nullptr, &status), nullptr);
  EXPECT_EQ(status, clblasInvalidValue);

  Values host = counting(8, 0);
  for (const clblasOrder order : {clblasRowMajor, clblasColumnMajor}) {
    const MemoryHandle made(clblasCreateMatrixFromHost(context, order, 2, 2, 4, 3, host.data(), 1, 4, queue(),
                                                       0, nullptr, nullptr));
    const Values held = contents(made, 5);
    EXPECT_EQ((Values{held[0], held[1], held[3], held[4]}), (Values{1, 2, 5, 6}));
  }
}

}  // namespace
}  // namespace kiln::test
