// An input that overlaps an output is read as it was before the call. Outputs must not overlap.
#include <numeric>

#include "blas/call_text.hpp"
#include "blas/repeat.hpp"
#include "kiln/kiln.hpp"
#include "reliability/clients.hpp"
#include "reliability/shim.hpp"
#include "support/arrays.hpp"

namespace kiln::test {
namespace {

using Floats = std::vector<float>;
using Overlaps = EveryClient;
INSTANTIATE_TEST_SUITE_P(Reliability, Overlaps, every_client(), client_name);

Floats ramp(Index size) {
  Floats values(static_cast<std::size_t>(size));
  std::iota(values.begin(), values.end(), 0.0F);
  return values;
}

HostArray units(Type type, Index size, Random& random) {
  HostArray array = poisoned(type, size);
  for (Index at = 0; at < size; ++at) array.set(at, random_unit(type, random));
  return array;
}

/// Runs the call with all its operands in one buffer, and again with each in its own copy of that buffer.
::testing::AssertionResult is_as_if_apart(Client client, Arguments arguments, Random& random) {
  const RoutineInfo& routine = info(arguments.routine);
  Index size = 1;
  for (std::size_t operand = 0; operand < routine.operand_count(); ++operand)
    size = std::max(size, array_size(arguments, operand));
  const HostArray before = units(arguments.type, size, random);
  Arguments apart = arguments;
  const MemoryHandle shared = to_device(before);
  std::vector<MemoryHandle> copies;
  for (std::size_t operand = 0; operand < routine.operand_count(); ++operand) {
    arguments.operands.at(operand).buffer = shared;
    apart.operands.at(operand).buffer = copies.emplace_back(to_device(before));
  }
  if (call(client, arguments, queue()) != 0 || call(client, apart, queue()) != 0)
    return ::testing::AssertionFailure() << to_string(arguments) << " was refused";
  const auto output =
      std::ranges::find_if(routine.operands, [](auto one) { return one.access != Access::read; });
  const HostArray wanted = to_host(copies.at(output - routine.operands.begin()), before);
  const HostArray found = to_host(shared, before);
  for (Index at = 0; at < size; ++at) {
    if (found.get(at) != wanted.get(at))
      return ::testing::AssertionFailure() << to_string(arguments) << ": element " << at << " differs";
  }
  return ::testing::AssertionSuccess();
}

TEST_P(Overlaps, LargeCallsReadTheirInputsAsTheyWere) {
  Random random(1);
  Arguments shift{.routine = Routine::copy, .n = 300000};
  shift.operands[1].offset = 1;
  for (const Arguments& arguments :
       {Arguments{.m = 500, .n = 500, .k = 500}, Arguments{.routine = Routine::gemv, .m = 900, .n = 900},
        Arguments{.routine = Routine::trmm, .m = 300, .n = 300},
        Arguments{.routine = Routine::ger, .m = 600, .n = 600}, shift}) {
    EXPECT_TRUE(is_as_if_apart(GetParam(), packed_tightly(arguments), random));
  }
}

TEST(Overlap, EveryKindOfOperandIsReadAsItWas) {
  using enum Routine;
  Random random(2);
  for (const Routine routine : {axpy, had, dotu, gemv, gbmv, hpmv, tbmv, trmv, trsv, tpsv, gerc, syr2, gemm,
                                symm, herk, syr2k, trmm, trsm, omatcopy}) {
    const std::vector<Type> types = types_of(routine);
    for (int round = 0; round < (device().cpu && !is_long_run() ? 1 : 4); ++round) {
      const Type type = types.at(between(random, 0, std::ssize(types) - 1));
      Arguments arguments = random_arguments(routine, type, random);
      for (Index* size : {&arguments.m, &arguments.n, &arguments.k}) *size = between(random, 2, 7);
      arguments.alpha = 1;
      arguments.beta = -1;
      arguments.batch = between(random, 1, 2);
      EXPECT_TRUE(is_as_if_apart(Client::cpp, scattered(arguments, random), random));
    }
  }
}

TEST(Overlap, ASparseTriangleIsCopiedAsATriangle) {
  Random random(3);
  Arguments arguments{.routine = Routine::trmv, .type = Type::c32, .diagonal = Diagonal::unit, .n = 9};
  arguments.operands[0].step = 40;
  EXPECT_TRUE(is_as_if_apart(Client::cpp, arguments, random));
}

TEST(Overlap, ACopyKeepsComplexInfinities) {
  const std::complex<float> huge(INFINITY, 1);
  const Buffer<std::complex<float>> all(queue(), {huge, 0, 0, 0, 1, 0, 0, 0});
  const Matrix<std::complex<float>> a(all, 1, 2, Layout::column_major, 4);
  matcopy(queue(), 1, a, transposed(all.matrix(2, 1)));
  EXPECT_EQ(all.read(queue())[0], huge);
  EXPECT_EQ(all.read(queue())[1], 1.0F);
}

TEST(Overlap, IsFoundAcrossSubBuffersAndBuffersInTheSameHostMemory) {
  constexpr Index n = 200000;
  constexpr Index shift = 1024;
  for (const bool in_host_memory : {false, true}) {
    if (in_host_memory && !device().cpu) continue;  // Other devices keep a copy of each buffer.
    Floats memory = ramp(n + shift);
    const Buffer whole(queue(), memory);
    const auto part = [&](Index first) {
      const cl_buffer_region region{first * sizeof(float), n * sizeof(float)};
      return in_host_memory ? create<MemoryHandle>("wrapping memory", clCreateBuffer, context_of(queue()),
                                                   CL_MEM_USE_HOST_PTR, region.size, &memory.at(first))
                            : create<MemoryHandle>("creating a sub-buffer", clCreateSubBuffer, whole.get(), 0,
                                                   CL_BUFFER_CREATE_TYPE_REGION, &region);
    };
    const MemoryHandle x = part(0);
    const MemoryHandle y = part(shift);
    copy(queue(), Vector<float>(x, n), Vector<float>(y, n));
    Floats found(n);
    download(queue(), y, n * sizeof(float), found.data());
    EXPECT_TRUE(found == ramp(n));
  }
}

TEST(Overlap, AScalarOrBiasInTheOutputIsReadAsItWas) {
  constexpr Index n = 300;
  const Buffer x(queue(), Floats(n * n, 2));
  scal(queue(), x.element(), x.vector());
  EXPECT_TRUE(x.read(queue()) == Floats(n * n, 4));
  const Buffer ones(queue(), Floats(n, 1));
  const Matrix<float> c = x.matrix(n, n);
  gemm_fused(queue(), x.element(7), ones.matrix(n, 1), ones.matrix(1, n), 0, c,
             Fused<float>().row_bias(c.column(0)).column_bias(c.row(0)));
  EXPECT_TRUE(x.read(queue()) == Floats(n * n, 12));
}

TEST_P(Overlaps, OutputsThatShareAnElementAreRefused) {
  const Buffer x(queue(), ramp(17));
  for (const Routine routine : {Routine::swap, Routine::rot}) {
    const Arguments arguments{.routine = routine, .n = 16, .beta = 1, .operands = {{{x}, {x, 1}}}};
    EXPECT_NE(call(GetParam(), arguments, queue()), 0);
    EXPECT_EQ(x.read(queue()), ramp(17));
  }
  const int status = call(GetParam(), {.routine = Routine::swap, .n = 16, .operands = {{{x}, {x}}}}, queue());
  EXPECT_EQ(status, GetParam() == Client::cpp ? status_for(Fault::overlap) : 0);
  EXPECT_EQ(x.read(queue()), ramp(17));
}

TEST(Overlap, ViewsThatShareNothingCostNoCopy) {
  constexpr Index n = 40;
  const Buffer one(queue(), Floats(4 * n * n, 1));
  const Buffer other(queue(), Floats(4 * n * n, 1));
  const Matrix<float> a = one.matrix(2 * n, 2 * n);
  const auto launches_writing_to = [&](const Matrix<float>& b) {
    const Shim shim;
    gemm(queue(), -1, a.block(n, 0, n, n), a.block(0, n, n, n), 1, b.block(n, n, n, n));
    trsm(queue(), Side::left, 1, triangular(a.block(0, 0, n, n), Triangle::lower), b.block(n, 0, n, n));
    swap(queue(), a.row(1), b.row(2));
    axpy(queue(), 2, a.row(3), b.row(3));
    trmv(queue(), triangular(a, Triangle::lower, Diagonal::unit), b.row(0));
    return shim.launches.size();
  };
  EXPECT_EQ(launches_writing_to(a), launches_writing_to(other.matrix(2 * n, 2 * n)));
}

TEST(Overlap, RepeatedCallsAreCheckedAsOne) {
  const Buffer x(queue(), ramp(12));
  const View first = x.vector().slice(0, 3).view();
  const View second = x.vector().slice(3, 3).view();
  const std::array axes{BatchAxis{3, {3, 3}}};
  EXPECT_THROW(submit_over(queue(), {Operation::swap, {first, second}}, axes, {}), Error);
  submit_over(queue(), {Operation::copy, {first, second}}, axes, {});
  EXPECT_EQ(x.read(queue()), (Floats{0, 1, 2, 0, 1, 2, 3, 4, 5, 6, 7, 8}));
}

}  // namespace
}  // namespace kiln::test
