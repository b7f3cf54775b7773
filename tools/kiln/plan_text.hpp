// Plans and devices in words.
#pragma once

#include "request.hpp"

namespace kiln {

/// The distinct strategies of a plan's decisions, as KILN_STRATEGY would list them.
std::string chosen_strategies(const Plan& plan);

/// Why forced or tuned strategies were passed over. Empty if none was.
std::string refusals(const Plan& plan);

std::string describe(const Device& device);
std::string duration(double seconds);

/// The call, the device and the plan's decisions, on several lines.
std::string heading(const Request& request, const PlannedRequest& planned);

/// A number as C++ writes it.
std::string real_literal(double value);

/// A plan with its distinct kernels generated and its arguments spelled out.
struct Listing {
  struct Value {
    std::string name;
    std::string type;  // In C++. Empty if `text` names a memory object.
    std::string text;
  };
  struct Launch {
    std::size_t kernel = 0;
    Index groups = 0;
    std::vector<std::vector<Value>> arguments{};  // The lanes of each parameter.
  };

  explicit Listing(const PlannedRequest& planned);
  [[nodiscard]] std::string file_name(std::size_t kernel) const;

  std::vector<Kernel> kernels;
  std::vector<Launch> launches;
};

/// What `kiln kernel` prints: the plan as comments, then each kernel's source.
void print_kernels(cl_command_queue queue, const Request& request);

}  // namespace kiln
