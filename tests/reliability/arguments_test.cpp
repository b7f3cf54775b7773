// Bad arguments are refused at once and in silence, before anything is enqueued.
#include "blas/call_text.hpp"
#include "blas/validate.hpp"
#include "kiln/kiln.hpp"
#include "reliability/clients.hpp"
#include "reliability/shim.hpp"

namespace kiln::test {
namespace {

constexpr Index most = std::numeric_limits<Index>::max();
constexpr Index power(int exponent) { return Index{1} << exponent; }

class BadArguments : public EveryClient {
 protected:
  using Spoil = std::function<void(Arguments&)>;

  static void expect_refusal(const Job& job, const Spoil& spoil, Fault fault, int status,
                             cl_command_queue on = queue(), const std::vector<cl_event>& wait = {}) {
    Arguments arguments = job.arguments();
    spoil(arguments);
    const Shim shim;
    Event event;
    ::testing::internal::CaptureStdout();
    ::testing::internal::CaptureStderr();
    const int returned = call(GetParam(), arguments, on, wait, &event);
    EXPECT_EQ(::testing::internal::GetCapturedStderr() + ::testing::internal::GetCapturedStdout(), "");
    EXPECT_EQ(returned, GetParam() == Client::cpp ? status_for(fault) : status);
    EXPECT_TRUE(shim.live.empty() && shim.launches.empty());
    EXPECT_TRUE(job.is_untouched(queue()));
  }

  const Job gemm_{{.m = 5, .n = 6, .k = 7, .beta = 1}};
  const Job axpy_{small_axpy};
};
INSTANTIATE_TEST_SUITE_P(Reliability, BadArguments, every_client(), client_name);

TEST_P(BadArguments, NullForeignAndWrongHandles) {
  const Queue foreign(inspect(queue()).device);
  const Buffer<float> foreign_buffer(foreign, 100);
  std::vector<cl_mem> buffers{nullptr, foreign_buffer};
  MemoryHandle image;
  if (device().image_width > 0) {
    const cl_image_format format{CL_RGBA, CL_FLOAT};
    cl_image_desc shape{};
    shape.image_type = CL_MEM_OBJECT_IMAGE2D;
    shape.image_width = shape.image_height = 16;
    image = create<MemoryHandle>("creating an image", clCreateImage, context_of(queue()), CL_MEM_READ_WRITE,
                                 &format, &shape, nullptr);
    buffers.push_back(image);
  }
  buffers.push_back(reinterpret_cast<cl_mem>(queue()));
  for (cl_mem buffer : buffers)
    expect_refusal(
        gemm_, [&](Arguments& a) { a.operands[2].buffer = buffer; }, Fault::buffer, clblasInvalidMatC);

  const Spoil nothing = [](Arguments&) {};
  expect_refusal(gemm_, nothing, Fault::queue, CL_INVALID_COMMAND_QUEUE, nullptr);
  // The status depends on what the driver makes of a buffer when it is asked about a queue.
  EXPECT_NE(call(GetParam(), gemm_.arguments(), reinterpret_cast<cl_command_queue>(foreign_buffer.get())), 0);
  if (GetParam() == Client::clblast) return;
  const auto foreign_event = create<Event>("creating an event", clCreateUserEvent, context_of(foreign));
  clSetUserEventStatus(foreign_event, CL_COMPLETE);
  expect_refusal(gemm_, nothing, Fault::wait_list, CL_INVALID_EVENT_WAIT_LIST, queue(), {nullptr});
  expect_refusal(gemm_, nothing, Fault::wait_list, CL_INVALID_CONTEXT, queue(), {foreign_event});
}

TEST_P(BadArguments, EveryOperandOfEveryRoutineOneElementShort) {
  Random random(1);
  for (const RoutineInfo& routine : routines()) {
    const Type type = routine.takes(Type::f32) ? Type::f32 : Type::c32;
    if (GetParam() != Client::cpp &&
        !(GetParam() == Client::clblas ? in_clblas : in_clblast)(routine.routine, type))
      continue;
    const Job job(scattered(
        {.routine = routine.routine, .type = type, .m = 4, .n = 5, .k = 2, .kl = 1, .ku = 2}, random));
    for (std::size_t operand = 0; operand < routine.operand_count(); ++operand) {
      Arguments arguments = job.arguments();
      ++arguments.operands.at(operand).offset;
      const int status = call(GetParam(), arguments, queue());
      EXPECT_TRUE(GetParam() == Client::cpp ? status == status_for(Fault::buffer_size) : status < 0)
          << to_string(arguments);
    }
    EXPECT_TRUE(job.is_untouched(queue())) << routine.name;
  }
}

TEST_P(BadArguments, UnknownFlagsAndOverflowingArithmetic) {
  expect_refusal(gemm_, [](Arguments& a) { a.layout = Layout{7}; }, Fault::value, CL_INVALID_VALUE);
  for (const Index huge : {power(32), power(61), power(62), most}) {
    expect_refusal(
        gemm_, [&](Arguments& a) { a.operands[0].offset = huge; }, Fault::buffer_size,
        clblasInsufficientMemMatA);
    expect_refusal(
        gemm_, [&](Arguments& a) { a.operands[2].step = huge; }, Fault::buffer_size,
        clblasInsufficientMemMatC);
  }
  expect_refusal(
      gemm_, [](Arguments& a) { a.operands[1].offset = -1; }, Fault::buffer_size, clblasInsufficientMemMatB);
  expect_refusal(gemm_, [](Arguments& a) { a.n = most; }, Fault::dimension, clblasInvalidDim);
  expect_refusal(gemm_, [](Arguments& a) { a.k = -1; }, Fault::dimension, clblasInvalidDim);
  // 2^34 steps of 2^30 elements come to zero in 64 bits.
  for (const Index increment : {power(30), -power(30)}) {
    const Spoil wrap = [&](Arguments& a) { a.n = power(34) + 1, a.operands[0].step = increment; };
    expect_refusal(axpy_, wrap, Fault::buffer_size, clblasInsufficientMemVecX);
  }
}

TEST_P(BadArguments, DoublesOnADeviceWithNeitherThemNorImages) {
  Shim shim;
  shim.hides_doubles_and_images = true;
  const Job job({.routine = Routine::axpy, .type = Type::f64, .n = 9});
  const std::array<int, 3> statuses{status_for(Fault::unsupported), clblasInvalidDevice,
                                    CLBlastNoDoublePrecision};
  EXPECT_EQ(call(GetParam(), job.arguments(), queue()), statuses.at(static_cast<std::size_t>(GetParam())));
  EXPECT_TRUE(works(GetParam(), small_axpy));
  cool(GetParam());
}

std::optional<Fault> fault_of(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const Error& error) {
    return error.fault();
  }
}

TEST(BadViews, UnknownFlagsAndFieldsThatOnlyPlansSet) {
  const Buffer<float> buffer(queue(), 16);
  const Matrix<float> a = buffer.matrix(4, 4);
  const auto spoilt = [&](const std::function<void(Call&)>& spoil) {
    Call product{Operation::gemm, {a.view(), a.view(), a.view()}};
    spoil(product);
    return fault_of([&] { submit(queue(), product); });
  };
  EXPECT_EQ(fault_of([&] { (void)buffer.matrix(4, 4, Layout{2}); }), Fault::value);
  EXPECT_EQ(fault_of([&] { symmetric(a, Triangle{2}); }), Fault::value);
  EXPECT_EQ(fault_of([&] { Matrix<float>::packed(buffer, 4, Triangle{2}); }), Fault::value);
  EXPECT_EQ(fault_of([&] { trsm(queue(), Side{2}, 1, triangular(a, Triangle::lower), a); }), Fault::value);
  EXPECT_EQ(fault_of([&] { symm(queue(), Side{2}, Triangle::lower, 1, a, a, 0, a); }), Fault::value);
  EXPECT_EQ(fault_of([&] { gemm(queue(), 1, a, a, 0, a, {.math = Math{2}}); }), Fault::value);
  EXPECT_EQ(spoilt([](Call& c) { c.operation = Operation{99}; }), Fault::value);
  EXPECT_EQ(spoilt([](Call& c) { c.operands[0].lower = -most - 1; }), Fault::value);
  EXPECT_EQ(spoilt([](Call& c) { c.operands[1].col_growth = 100; }), Fault::value);
  EXPECT_EQ(spoilt([](Call& c) { c.alpha.listed = true; }), Fault::value);
  EXPECT_EQ(spoilt([&](Call& c) { c.epilogue.bias = a.view(), c.epilogue.bias.home = Home::scratch; }),
            Fault::value);
}

TEST(BadViews, AccessFlagsAndEndlessBatches) {
  const auto with_flags = [](cl_mem_flags flags) {
    return create<MemoryHandle>("allocating", clCreateBuffer, context_of(queue()), flags, 64, nullptr);
  };
  const MemoryHandle read_only = with_flags(CL_MEM_READ_ONLY);
  const MemoryHandle write_only = with_flags(CL_MEM_WRITE_ONLY);
  const MemoryHandle plain = with_flags(CL_MEM_READ_WRITE);
  EXPECT_EQ(fault_of([&] { copy(queue(), Vector<float>(plain, 4), Vector<float>(read_only, 4)); }),
            Fault::buffer);
  EXPECT_EQ(fault_of([&] { copy(queue(), Vector<float>(write_only, 4), Vector<float>(plain, 4)); }),
            Fault::buffer);
  // These items interleave, so looking for an overlap among them all would take hours.
  EXPECT_EQ(fault_of([&] { scal(queue(), 2, batched(Vector<float>(plain, 2, power(45)), power(44), 1)); }),
            Fault::buffer_size);
  EXPECT_EQ(fault_of([&] { scal(queue(), 2, batched(Vector<float>(plain, 2), power(44), 0)); }),
            Fault::overlap);
}

TEST(BadViews, ExtremeArgumentsAreRefusedOrStayInsideTheBuffer) {
  constexpr Index bytes = 4096;
  const MemoryHandle buffer = create_buffer(context_of(queue()), bytes);
  constexpr std::array extremes{Index{0},  power(31) - 1, power(31), power(32),
                                power(48), power(61),     power(62), most};
  Random random(2);
  int accepted = 0;
  for (int round = 0; round < 20000; ++round) {
    const RoutineInfo& routine = routines()[random() % routines().size()];
    Arguments a = scattered(
        random_arguments(routine.routine, routine.takes(Type::f32) ? Type::f32 : Type::c32, random, 6),
        random);
    std::vector<Index*> fields{&a.m, &a.n, &a.k, &a.kl, &a.ku, &a.batch};
    for (Placement& at : std::span(a.operands).first(routine.operand_count())) {
      at.buffer = buffer;
      fields.insert(fields.end(), {&at.offset, &at.step, &at.batch_stride});
    }
    for (Index changes = between(random, 1, 4); changes > 0; --changes) {
      const Index value = extremes.at(random() % extremes.size());
      *fields[random() % fields.size()] = random() % 4 == 0 ? ~value : value;
    }
    Call checked;
    if (fault_of([&] { check_resources(checked = check_shapes(to_call(a)), {}, inspect(queue())); }))
      continue;
    ++accepted;
    for (const Step& step : make_plan(checked, device(), {.scratch_limit = power(20)}).steps) {
      for (const View& view : step.views) {
        if (view.buffer != buffer || is_empty(view)) continue;
        EXPECT_GE(footprint(view).first, 0) << routine.name;
        EXPECT_LT(footprint(view).last, bytes / bytes_of(view.type)) << routine.name;
      }
    }
  }
  EXPECT_GT(accepted, 1000);
}

}  // namespace
}  // namespace kiln::test
