#include "support/harness.hpp"

#include <fmt/core.h>

#include "blas/call_text.hpp"
#include "blas/validate.hpp"
#include "check/pose.hpp"
#include "kiln/buffer.hpp"
#include "runtime/executor.hpp"
#include "support/oracle.hpp"

namespace kiln::test {
namespace {

std::shared_ptr<Workspace> workspace() {
  const QueueInfo info = inspect(queue());
  return Workspace::of(info.context, info.device);
}

/// A buffer of exactly an array's size, with poison after its end.
class GuardedBuffer {
 public:
  explicit GuardedBuffer(const HostArray& array) : array_(array) {
    array_.bytes.resize(array.bytes.size() + guard_bytes, poison);
    whole_ = create_buffer(inspect(queue()).context, std::ssize(array_.bytes), array_.bytes.data());
    const cl_buffer_region region{0, array.bytes.size()};
    part_ = create<MemoryHandle>("creating a sub-buffer", clCreateSubBuffer, whole_.get(), cl_mem_flags{0},
                                 cl_buffer_create_type{CL_BUFFER_CREATE_TYPE_REGION}, &region);
  }

  [[nodiscard]] cl_mem get() const { return part_; }
  /// The guard's bytes follow the elements.
  const HostArray& read() {
    download(queue(), whole_, array_.bytes.size(), array_.bytes.data());
    return array_;
  }

 private:
  static constexpr std::size_t guard_bytes = 1024;

  HostArray array_;
  MemoryHandle whole_;
  MemoryHandle part_;
};

Arguments placed(const Arguments& arguments, const Conditions& conditions) {
  Random random(conditions.seed * 1000003 +
                static_cast<std::uint64_t>(arguments.m + 31 * arguments.n + 977 * arguments.k));
  if (conditions.spacing == Spacing::scattered) return scattered(arguments, random);
  return conditions.spacing == Spacing::tight ? packed_tightly(arguments) : arguments;
}

Adjust adjustment(const Conditions& conditions) {
  return [&conditions](Device& device, Policy& policy) {
    if (conditions.as_gpu) pose_as_gpu(device);
    if (!conditions.strategy.empty()) policy.forced = parse_strategies(conditions.strategy);
    if (conditions.adjust) conditions.adjust(device, policy);
  };
}

Plan plan_placed(const Arguments& arguments, const Conditions& conditions, bool list_candidates) {
  Device posed = device();
  Policy policy = default_policy(*workspace(), conditions.options.math);
  policy.record_decisions = true;
  policy.list_candidates = list_candidates;
  adjustment(conditions)(posed, policy);
  return make_plan(check_shapes(to_call(with_placeholder_buffers(arguments))), posed, policy);
}

/// Why a forced strategy was never used. Empty if each was.
std::string unused_strategy(const Arguments& arguments, const Conditions& conditions) {
  if (conditions.strategy.empty()) return {};
  const Plan plan = plan_placed(arguments, conditions, false);
  for (const Strategy& forced : parse_strategies(conditions.strategy)) {
    std::string refusal;
    for (const Decision& decision : plan.decisions) {
      if (decision.shape.family != forced.family) continue;
      refusal = decision.refusal;
      if (refusal.empty()) break;
    }
    if (!refusal.empty()) return "the strategy was refused: " + refusal;
  }
  return {};
}

MemoryHandle move_to_device(Scalar& scalar, Type type) {
  HostArray array{type, 2, std::vector(2 * static_cast<std::size_t>(bytes_of(type)), poison)};
  array.set(1, scalar.value);
  MemoryHandle buffer = allocate(queue(), array.size, type, array.bytes.data());
  scalar = Scalar(buffer, 1);
  return buffer;
}

std::vector<HostArray> run(const Trial& trial, const Conditions& conditions) {
  Arguments arguments = trial.arguments();
  std::vector<GuardedBuffer> buffers(trial.arrays().begin(), trial.arrays().end());
  for (std::size_t operand = 0; operand < buffers.size(); ++operand)
    arguments.operands.at(operand).buffer = buffers[operand].get();
  std::vector<MemoryHandle> scalars;
  if (conditions.scalars_on_device) {
    const Call call = to_call(arguments);
    arguments.alpha = call.alpha;
    arguments.beta = call.beta;
    for (Scalar* scalar : {&arguments.alpha, &arguments.beta})
      scalars.push_back(move_to_device(*scalar, arithmetic_type(arguments.type)));
  }
  if (conditions.run) {
    conditions.run(queue(), arguments);
  } else {
    submit_adjusted(queue(), to_call(arguments), conditions.options, adjustment(conditions));
  }
  check(clFinish(queue()), "running the call");
  std::vector<HostArray> results;
  results.reserve(buffers.size());
  for (GuardedBuffer& buffer : buffers) results.push_back(buffer.read());
  return results;
}

/// Where something changed that is no element of an output. Empty if nothing did.
std::string stray_write(const Trial& trial, std::vector<HostArray> results) {
  const reference::Problem& problem = trial.problem();
  for (std::size_t index = 0; index < problem.operands.size(); ++index) {
    const reference::Operand& operand = problem.operands[index];
    if (operand.access == reference::Access::read) continue;
    const Index size = bytes_of(results[operand.array].type);
    problem.for_each_stored(index, [&](const Position& at) {
      const Index first = operand.address(at.row, at.col, at.item) * size;
      std::copy_n(trial.arrays()[operand.array].bytes.begin() + first, size,
                  results[operand.array].bytes.begin() + first);
    });
  }
  for (std::size_t array = 0; array < results.size(); ++array) {
    const std::vector<std::byte>& after = results[array].bytes;
    std::vector<std::byte> before = trial.arrays()[array].bytes;
    before.resize(after.size(), poison);
    if (before == after) continue;
    const Index changed = std::mismatch(after.begin(), after.end(), before.begin()).first - after.begin();
    return fmt::format("element {} of {}'s buffer, which holds {}, changed but is no output",
                       changed / bytes_of(results[array].type),
                       info(trial.arguments().routine).operands.at(array).name, results[array].size);
  }
  return {};
}

}  // namespace

cl_command_queue queue() {
  // Never destroyed: the driver may be gone by the time static destructors run.
  static const Queue& shared = *new Queue;
  return shared;
}

const Device& device() {
  static const Device described = workspace()->device();
  return described;
}

::testing::AssertionResult matches_reference(const Arguments& arguments, const Conditions& conditions) {
  Trial trial(placed(arguments, conditions), {conditions.data, conditions.seed});
  if (conditions.prepare) conditions.prepare(trial);
  std::string fault;
  try {
    fault = unused_strategy(trial.arguments(), conditions);
    if (fault.empty()) {
      const std::vector<HostArray> results = run(trial, conditions);
      fault = stray_write(trial, results);
      if (fault.empty()) fault = wrong_outputs(trial, results);
    }
  } catch (const Error& error) {
    fault = error.what();
  }
  if (fault.empty()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << fmt::format(
             "\n  {}{}{}\n  {}", to_string(trial.arguments()),
             conditions.strategy.empty() ? "" : fmt::format(" --strategy '{}'", conditions.strategy),
             conditions.as_gpu ? " --as-gpu" : "", fault);
}

Plan plan_for(const Arguments& arguments, const Conditions& conditions) {
  return plan_placed(placed(arguments, conditions), conditions, true);
}

std::vector<Type> types_of(Routine routine) {
  std::vector<Type> types;
  for (const Type type : {Type::f32, Type::f64, Type::c32, Type::c64, Type::f16, Type::bf16}) {
    if (info(routine).takes(type) && (device().doubles || !is_double(type))) types.push_back(type);
  }
  return types;
}

}  // namespace kiln::test
