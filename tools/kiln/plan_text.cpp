#include "plan_text.hpp"

#include <fmt/format.h>

#include <cmath>

#include "model/text.hpp"

namespace kiln {
namespace {

template <class Text>
std::string distinct(const Plan& plan, Text text_of) {
  std::vector<std::string> seen;
  for (const Decision& decision : plan.decisions) {
    std::string text = text_of(decision);
    if (!text.empty() && std::find(seen.begin(), seen.end(), text) == seen.end())
      seen.push_back(std::move(text));
  }
  return fmt::format("{}", fmt::join(seen, "; "));
}

std::string memory_name(const MemoryArgument& memory, const Arguments& arguments) {
  constexpr std::array homes{"", "scratch", "constants", "counters", "image"};
  if (memory.home == Home::image) return fmt::format("image{}", memory.image);
  if (memory.home != Home::caller) return homes.at(static_cast<std::size_t>(memory.home));
  for (std::size_t operand = 0; operand < arguments.operands.size(); ++operand) {
    if (arguments.operands.at(operand).buffer == memory.buffer)
      return std::string(info(arguments.routine).operands.at(operand).name);
  }
  return "none";
}

template <class T>
Listing::Value plain_value(const Binding& binding, const char* type, const BytesArgument& plain) {
  std::vector<std::string> parts;
  for (std::size_t at = 0; at < plain.size; at += sizeof(T)) {
    T part{};
    std::memcpy(&part, &plain.bytes.at(at), sizeof part);
    if constexpr (std::is_integral_v<T>) {
      parts.push_back(std::to_string(part));
    } else {
      parts.push_back(real_literal(part));
    }
  }
  return {binding.name, type, fmt::format("{}", fmt::join(parts, ", "))};
}

Listing::Value spelled(const Step& step, const Binding& binding, const Arguments& arguments) {
  const Argument value = argument(step, binding);
  if (const auto* memory = std::get_if<MemoryArgument>(&value))
    return {binding.name, "", memory_name(*memory, arguments)};
  const auto& plain = std::get<BytesArgument>(value);
  if (binding.base == Base::f32) return plain_value<float>(binding, "float", plain);
  if (binding.base == Base::f64) return plain_value<double>(binding, "double", plain);
  if (bytes_of(binding.base) == 8) return plain_value<std::int64_t>(binding, "std::int64_t", plain);
  return plain_value<std::int32_t>(binding, "int", plain);
}

}  // namespace

std::string chosen_strategies(const Plan& plan) {
  return distinct(plan, [](const Decision& decision) { return to_string(decision.chosen); });
}

std::string refusals(const Plan& plan) {
  return distinct(plan, [&](const Decision& decision) {
    // A strategy need not suit every part of a plan, such as the fallback of a split-precision product.
    const bool used = std::any_of(plan.decisions.begin(), plan.decisions.end(), [&](const Decision& other) {
      return other.shape.family == decision.shape.family && other.refusal.empty();
    });
    return used ? "" : "not used: " + decision.refusal;
  });
}

std::string describe(const Device& device) {
  std::string text =
      fmt::format("{} ({}, driver {}): {}, {} compute units, {:.1f} GiB, {} KiB local", device.name,
                  device.vendor, device.driver, device.cpu ? "CPU" : "GPU", device.compute_units,
                  static_cast<double>(device.memory_bytes) / (1 << 30), device.local_bytes / 1024);
  if (device.cpu) text += fmt::format(", {}-bit vectors", 8 * device.vector_bytes);
  if (!device.doubles) text += ", no double precision";
  if (device.has(feature_mma_f64)) text += ", FP64 tensor cores";
  if (device.has(feature_mma_16)) text += ", 16-bit tensor cores";
  if (device.has(feature_hopper)) text += ", wgmma";
  return text;
}

std::string duration(double seconds) {
  if (seconds >= 1) return fmt::format("{:.2f} s", seconds);
  return seconds >= 1e-3 ? fmt::format("{:.2f} ms", seconds * 1e3) : fmt::format("{:.1f} us", seconds * 1e6);
}

std::string heading(const Request& request, const PlannedRequest& planned) {
  return fmt::format("Call: {}\nDevice: {}\n{}", to_string(request), describe(planned.device),
                     summary(planned.plan));
}

std::string real_literal(double value) {
  if (std::isfinite(value)) return fmt::format("{:#}", value);
  return std::isnan(value) ? "NAN" : value < 0 ? "-INFINITY" : "INFINITY";
}

Listing::Listing(const PlannedRequest& planned) {
  std::vector<KernelSpec> specs;
  for (const Step& step : planned.plan.steps) {
    const auto number =
        static_cast<std::size_t>(std::find(specs.begin(), specs.end(), step.spec) - specs.begin());
    if (number == specs.size()) kernels.push_back(specs.emplace_back(step.spec).kernel());
    Launch& launch = launches.emplace_back(Launch{number, step.groups});
    for (const KernelParameter& parameter : kernels[number].parameters) {
      std::vector<Value>& lanes = launch.arguments.emplace_back();
      for (const Binding& binding : parameter.lanes)
        lanes.push_back(spelled(step, binding, planned.arguments));
    }
  }
}

std::string Listing::file_name(std::size_t kernel) const {
  return fmt::format("{}_{}.cl", kernel, kernels.at(kernel).name);
}

void print_kernels(cl_command_queue queue, const Request& request) {
  const PlannedRequest planned = plan_request(queue, request);
  const Listing listing(planned);
  const std::string head = heading(request, planned);
  for (const std::string_view line : lines_of(head)) fmt::print("// {}\n", line);
  int number = 0;
  for (const Listing::Launch& launch : listing.launches) {
    fmt::print("//\n// Step {}: {}, {} group(s) of {}\n//  ", ++number, listing.file_name(launch.kernel),
               launch.groups, listing.kernels[launch.kernel].group_size);
    for (const auto& lanes : launch.arguments) {
      for (const Listing::Value& value : lanes) fmt::print(" {}={}", value.name, value.text);
    }
    fmt::print("\n");
  }
  for (std::size_t kernel = 0; kernel < listing.kernels.size(); ++kernel)
    fmt::print("\n// {}\n{}", listing.file_name(kernel), listing.kernels[kernel].source);
}

}  // namespace kiln
