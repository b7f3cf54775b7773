#include "ktest/ktest.hpp"

#include <fmt/format.h>

#include "blas/validate.hpp"
#include "model/text.hpp"
#include "plan_text.hpp"
#include "runtime/files.hpp"
#include "runtime/program.hpp"

namespace kiln {
namespace {

namespace fs = std::filesystem;

/// The reference and the driver, each after those that it includes.
constexpr auto support_files = std::to_array<std::string_view>({
#include "reproducer_files.inc"
});

std::string literal(std::string_view text) { return fmt::format("{:?}", text); }

/// A backslash at the end of a line would continue the comment.
std::string commented(std::string text) {
  std::replace(text.begin(), text.end(), '\\', '/');
  std::string lines;
  for (const std::string_view line : lines_of(text))
    lines += fmt::format("//{}{}\n", line.empty() ? "" : " ", line);
  return lines;
}

std::string support_code() {
  std::string code;
  for (const std::string_view file : support_files) {
    for (const std::string_view line : lines_of(file.substr(file.find("#pragma once")))) {
      if (line != "#pragma once" && !line.starts_with("#include \"")) code.append(line) += '\n';
    }
  }
  return code;
}

std::string operand_code(const reference::Operand& operand) {
  const auto name = [](auto value, const std::array<std::string_view, 3>& names) {
    return names.at(static_cast<std::size_t>(value));
  };
  return fmt::format(R"(  plan.problem.operands.push_back({{
      .array = {}, .access = Access::{}, .offset = {}, .rows = {}, .cols = {},
      .row_stride = {}, .col_stride = {}, .batch_stride = {}, .lower = {}, .upper = {},
      .row_growth = {}, .col_growth = {}, .conjugate = {}, .outside = Outside::{}, .diagonal = Diagonal::{},
      .rounding = {}, .tiniest = {}}});
)",
                     operand.array, name(operand.access, {"read", "write", "update"}), operand.offset,
                     operand.rows, operand.cols, operand.row_stride, operand.col_stride, operand.batch_stride,
                     operand.lower, operand.upper, operand.row_growth, operand.col_growth, operand.conjugate,
                     name(operand.outside, {"zero", "mirror", "conjugate_mirror"}),
                     name(operand.diagonal, {"stored", "unit", "real"}), operand.rounding, operand.tiniest);
}

std::string problem_code(const Arguments& arguments, const Filling& filling) {
  const RoutineInfo& routine = info(arguments.routine);
  const reference::Problem problem = reference_problem(arguments);
  const auto scalar = [](reference::Number value) {
    return fmt::format("{{Number({}, {})}}", real_literal(value.real()), real_literal(value.imag()));
  };
  std::string code = fmt::format(R"(  plan.problem = {{.operation = Operation::{}, .alphas = {}, .betas = {},
                  .batch = {}, .complex = {}, .epsilon = {}, .data = Data::{}, .seed = {}U}};
)",
                                 info(routine.operation).name, scalar(problem.alphas[0]),
                                 scalar(problem.betas[0]), problem.batch, problem.complex, problem.epsilon,
                                 data_names.at(static_cast<std::size_t>(filling.data)), filling.seed);
  for (const reference::Operand& operand : problem.operands) code += operand_code(operand);
  for (std::size_t operand = 0; operand < routine.operand_count(); ++operand) {
    code += fmt::format("  plan.arrays.emplace_back({}, Type::{}, {});\n",
                        literal(routine.operands.at(operand).name),
                        name_of(stored_view(arguments, operand).type), array_size(arguments, operand));
  }
  return code;
}

std::string argument_code(const std::vector<Listing::Value>& lanes, std::size_t width) {
  const Listing::Value& first = lanes.front();
  if (first.type.empty()) return fmt::format("      {},  // {}\n", literal(first.text), first.name);
  std::string code = fmt::format("      values<{}>({{\n", first.type);
  for (const Listing::Value& lane : lanes)
    code += fmt::format("          {},  // {}\n", lane.text, lane.name);
  for (std::size_t unused = lanes.size(); unused < width; ++unused) code += "          0,\n";
  return code + "      }),\n";
}

std::string steps_code(const Plan& plan, const Listing& listing) {
  std::string code =
      fmt::format("  plan.scratch_bytes = {};\n  plan.counters = {};\n", plan.scratch_bytes, plan.counters);
  if (!plan.constants.empty())
    code += fmt::format("  plan.constants = {{{}}};\n", fmt::join(plan.constants, ", "));
  for (const ImageSize& image : plan.images)
    code += fmt::format("  plan.images.push_back({{{}, {}}});\n", image.width, image.height);
  for (const Listing::Launch& launch : listing.launches) {
    const Kernel& kernel = listing.kernels[launch.kernel];
    code += fmt::format("  plan.steps.push_back({{{}, {}, /*groups*/ {}, /*of*/ {}, {{\n",
                        literal(listing.file_name(launch.kernel)), literal(kernel.name), launch.groups,
                        kernel.group_size);
    for (std::size_t position = 0; position < kernel.parameters.size(); ++position)
      code += argument_code(launch.arguments[position], kernel.parameters[position].width);
    code += "  }});\n";
  }
  return code;
}

std::string main_file(const Request& request, const PlannedRequest& planned, const Listing& listing,
                      const Filling& filling) {
  const std::string head = fmt::format(R"({}
Data: {}, seed {}

  c++ -std=c++20 main.cpp -lOpenCL && ./a.out [PART OF A DEVICE'S NAME]

The kernels are read from their .cl files at each run. The plan is at the end of this file.)",
                                       heading(request, planned),
                                       data_names.at(static_cast<std::size_t>(filling.data)), filling.seed);
  return fmt::format(R"({}{}
int main(int argc, char** argv) {{
  using namespace reference;
  using namespace reproducer;
  Plan plan;
  plan.device = {};
  plan.build_options = {};
  plan.hopper_mark = {};
{}{}  return reproducer::main(plan, argc, argv);
}}
)",
                     commented(head), support_code(), literal(planned.device.name), literal(build_options),
                     literal(hopper_mark), problem_code(request.arguments, filling),
                     steps_code(planned.plan, listing));
}

/// The last line of each file tells whether the rest was edited.
std::string sealed(std::string_view text) {
  return fmt::format("{}// Written by kiln ktest: {:016x}\n", text, std::hash<std::string_view>{}(text));
}

bool is_unedited(const fs::path& path) {
  const std::string text = read_file(path, Index{1} << 28);
  return text.size() >= sealed("").size() &&
         text == sealed(std::string_view(text).substr(0, text.size() - sealed("").size()));
}

}  // namespace

void write_reproducer(cl_command_queue queue, const Request& request, const KtestOptions& options) {
  const PlannedRequest planned = plan_request(queue, request);
  const Listing listing(planned);
  std::vector<std::pair<fs::path, std::string>> files;
  files.reserve(listing.kernels.size() + 1);
  for (std::size_t kernel = 0; kernel < listing.kernels.size(); ++kernel)
    files.emplace_back(options.folder / listing.file_name(kernel), listing.kernels[kernel].source);
  files.emplace_back(options.folder / "main.cpp", main_file(request, planned, listing, options.filling));

  for (const auto& [path, text] : files) {
    if (!options.force && fs::exists(path) && !is_unedited(path))
      throw std::runtime_error(
          fmt::format("{} was edited, or is not from kiln ktest; --force replaces it", path.string()));
  }
  fs::create_directories(options.folder);
  fmt::print("{}\n", heading(request, planned));
  for (const auto& [path, text] : files) {
    replace_file(path, sealed(text), Privacy::usual);
    fmt::print("Wrote {}\n", path.string());
  }
}

}  // namespace kiln
