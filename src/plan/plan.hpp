// A call as a list of kernel launches. Planning is a pure function of the call, the device and the policy.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "kernels/spec.hpp"
#include "kiln/call.hpp"
#include "model/strategy.hpp"

namespace kiln {

struct Step {
  KernelSpec spec;
  Index groups = 1;
  std::vector<View> views;
  std::vector<Scalar> scalars;
  std::vector<Index> integers;
};

/// The size of the work that a strategy is chosen for.
struct Shape {
  Family family = Family::matmul;
  Type type = Type::f32;
  Index m = 1;
  Index n = 1;
  Index k = 1;
  Index batch = 1;
};

/// One choice of strategy, for logs and the tuner.
struct Decision {
  Shape shape;
  Strategy chosen;
  std::string refusal;               // Why a forced or tuned strategy was not used.
  std::vector<Strategy> candidates;  // The legal ones, if the policy asks for them.
  bool tuned = false;
};

struct ImageSize {
  Index width = 0;  // In texels of four 32-bit unsigned integers.
  Index height = 0;
};

/// Steps run one after another. A view whose home is not the caller lies in one of the plan's own objects:
/// one scratch buffer, one of constants, one of counters, or the image that its offset numbers.
struct Plan {
  std::vector<Step> steps;
  Index scratch_bytes = 0;
  std::vector<std::byte> constants;
  Index counters = 0;  // 32-bit words that are zero when the plan starts, and that it leaves zero.
  std::vector<ImageSize> images;
  std::vector<Decision> decisions;
};

Index image_bytes(const Plan& plan);

class Tuning;

struct Policy {
  Math math = Math::automatic;
  Index scratch_limit = 0;  // Bytes, images included.
  /// At most one for each family. Where one is not legal for a problem, the planner makes its own choice.
  std::vector<Strategy> forced{};
  bool record_decisions = false;
  bool list_candidates = false;
  const Tuning* tuning = nullptr;  // Consulted after `forced`, and before the family's own pick.
};

/// `call` must have passed check_shapes.
Plan make_plan(const Call& call, const Device& device, const Policy& policy);

/// A line for each distinct decision, and one for the launches and scratch.
std::string summary(const Plan& plan);

/// The value of one kernel parameter: a memory object, or plain bytes.
struct MemoryArgument {
  Home home = Home::caller;
  Memory buffer = nullptr;  // If the home is the caller.
  Index image = 0;          // If it is an image.
};
struct BytesArgument {
  std::array<std::byte, 16> bytes{};
  std::size_t size = 0;
};
using Argument = std::variant<MemoryArgument, BytesArgument>;

Argument argument(const Step& step, const Binding& binding);

/// Where a view or a scalar lies.
struct Location {
  Home home = Home::caller;
  Memory buffer = nullptr;
  Index offset = 0;
};
/// Empty unless the parameter is bound to the buffer or the offset of one.
std::optional<Location> location_of(const Step& step, const Binding& binding);
Argument argument(const Location& location, const Binding& binding);

}  // namespace kiln
