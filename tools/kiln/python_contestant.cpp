// The kilnblas package on pyopencl arrays, in an interpreter that runs python_side.py.
#include <fmt/core.h>

#include "blas/call_text.hpp"
#include "child.hpp"
#include "contestant.hpp"

namespace kiln {
namespace {

constexpr auto program = std::to_array<std::string_view>({
#include "python_side.inc"
});

constexpr double patience = INFINITY;  // The worker is what times out.
constexpr std::array<std::string_view, 8> dtype_names{"float32", "float64",  "complex64", "complex128",
                                                      "float16", "bfloat16", "uint32",    "int64"};

void await(Child& python) {
  if (const std::string reply = python.receive_line(patience); reply != "ok") throw std::runtime_error(reply);
}

/// The package takes bands and packed triangles only by columns, and gives an empty gemv NumPy's meaning.
bool expressible(const Arguments& arguments) {
  const RoutineInfo& routine = info(arguments.routine);
  const bool all_dense = std::all_of(routine.operands.begin(), routine.operands.end(),
                                     [](const OperandInfo& each) { return each.storage <= Storage::dense; });
  const bool empty_gemv =
      routine.level() == 2 && routine.takes(takes_m) && (arguments.m == 0 || arguments.n == 0);
  return (all_dense || arguments.layout == Layout::column_major) && !empty_gemv;
}

/// The order that makes one operand an array with the call's own offset and strides.
std::string array_order(const Trial& trial, std::size_t operand) {
  const Arguments& arguments = trial.arguments();
  const Storage storage = info(arguments.routine).operands.at(operand).storage;
  const Placement& at = arguments.operands.at(operand);
  const View view = stored_view(arguments, operand);
  const Index element = bytes_of(view.type);
  std::string order = fmt::format("array {} {} {}", dtype_names.at(static_cast<std::size_t>(view.type)),
                                  trial.arrays()[operand].size_in_bytes(),
                                  element * (storage == Storage::vector ? view.offset : at.offset));
  const auto axis = [&](Index length, Index stride) {
    order += fmt::format(" {}:{}", length, element * stride);
  };
  if (arguments.batch != 1) axis(arguments.batch, at.batch_stride);
  switch (storage) {
    case Storage::fixed:
      if (view.rows > 1) axis(view.rows, 1);
      break;
    case Storage::vector: axis(view.rows, view.row_stride); break;
    case Storage::packed: axis(view.rows * (view.rows + 1) / 2, 1); break;
    case Storage::dense:
      axis(view.rows, view.row_stride);
      axis(view.cols, view.col_stride);
      break;
    case Storage::banded:
      axis(least_step(arguments, operand), 1);
      axis(view.cols, at.step);
      break;
  }
  return order;
}

void send_named_arguments(const Child& python, const Arguments& arguments) {
  const RoutineInfo& routine = info(arguments.routine);
  const auto flag = [&](Parameter which, std::string_view name, const auto& names, auto value) {
    if (routine.takes(which))
      python.send_line(fmt::format("flag {} {}", name, names.at(static_cast<std::size_t>(value))));
  };
  const auto scalar = [&](Parameter which, std::string_view name, std::complex<double> value) {
    if (routine.takes(which))
      python.send_line(fmt::format("scalar {} {} {}", name, value.real(), value.imag()));
  };
  flag(takes_side, "side", side_names, arguments.side);
  flag(takes_triangle, "uplo", triangle_names, arguments.triangle);
  flag(takes_trans_a, routine.takes(takes_trans_b) ? "trans_a" : "trans", transposition_names,
       arguments.trans_a);
  flag(takes_trans_b, "trans_b", transposition_names, arguments.trans_b);
  flag(takes_diagonal, "diag", diagonal_names, arguments.diagonal);
  const Call call = build_call(arguments);  // Without the imaginary parts that BLAS ignores.
  const bool rotates = routine.routine == Routine::rot;
  scalar(takes_alpha, rotates ? "c" : "alpha", call.alpha.value);
  scalar(takes_beta, rotates ? "s" : "beta", call.beta.value);
  if (!routine.takes(takes_kl_ku)) return;
  python.send_line(fmt::format("integer kl {}", arguments.kl));
  python.send_line(fmt::format("integer ku {}", arguments.ku));
}

/// Calls are only counted until `finish`, so that a batch is one loop in Python and one exchange with it.
class PythonResidence : public Residence {
 public:
  PythonResidence(Child& python, const Trial& trial) : python_(python) {
    python_.send_line(fmt::format("routine {}", info(trial.arguments().routine).name));
    for (std::size_t operand = 0; operand < trial.arrays().size(); ++operand)
      python_.send_line(array_order(trial, operand));
    send_named_arguments(python_, trial.arguments());
  }
  PythonResidence(const PythonResidence&) = delete;
  PythonResidence& operator=(const PythonResidence&) = delete;
  ~PythonResidence() override { python_.send_line("clear"); }

  void write(std::size_t array, std::span<const std::byte> start) override {
    python_.send_line(fmt::format("write {} {}", array, start.size()));
    python_.send(start);
  }
  void repeat(std::size_t array, std::size_t offset, std::size_t size) override {
    python_.send_line(fmt::format("repeat {} {} {}", array, offset, size));
  }
  void read(std::size_t array, std::size_t offset, std::span<std::byte> into) override {
    python_.send_line(fmt::format("read {} {} {}", array, offset, into.size()));
    await(python_);
    python_.receive(into, patience);
  }
  void call() { ++calls_; }
  void finish() override {
    python_.send_line(fmt::format("run {}", std::exchange(calls_, 0)));
    await(python_);
  }

 private:
  Child& python_;
  Index calls_ = 0;
};

}  // namespace

Contestant python_contestant(const Peer& peer, std::size_t device, const std::string& device_name) {
  const auto python = std::make_shared<Child>(std::vector<std::string>{
      peer.path, "-c", std::string(program[0]), std::to_string(device), device_name});
  await(*python);
  const bool has_bfloat16 = python->receive_line(patience) == "bfloat16";
  return [=](const Request&, const Trial& trial) -> Entry {
    if (!expressible(trial.arguments()) || (trial.arguments().type == Type::bf16 && !has_bfloat16)) return {};
    auto memory = std::make_unique<PythonResidence>(*python, trial);
    std::function<void()> call = [residence = memory.get()] { residence->call(); };
    return {std::move(memory), std::move(call)};
  };
}

}  // namespace kiln
