#include "call_reader.hpp"

#include <fmt/format.h>

#include "blas/call_text.hpp"
#include "model/text.hpp"
#include "model/view.hpp"
#include "read_number.hpp"

namespace kiln {
namespace {

constexpr Index default_band = 16;

template <class T>
T number(std::string_view text, std::string_view what) {
  if (const std::optional<T> value = read_number<T>(text)) return *value;
  throw std::runtime_error(
      fmt::format("{}: '{}' is not a {}number", what, text, std::is_integral_v<T> ? "whole " : ""));
}

Arguments named_routine(std::string_view typed) {
  const std::string name = lower_case(typed);
  for (const RoutineInfo& routine : routines()) {
    for (const Type type : {Type::f32, Type::f64, Type::c32, Type::c64, Type::f16, Type::bf16}) {
      if (!name.ends_with(routine.name.substr(1)) || !routine.takes(type)) continue;
      if (name == blas_name(routine.routine, type) ||
          (name[0] == precision_letter(type) && name.substr(1) == routine.name))
        return {.routine = routine.routine, .type = type};
    }
  }
  throw std::runtime_error(fmt::format(
      "'{}' is not a routine. Names start with a precision that the routine has, as in sgemm or zherk",
      typed));
}

class Reader {
 public:
  Reader(std::string_view name, const std::map<std::string, std::string>& options,
         std::set<std::string>& used)
      : arguments_(named_routine(name)), routine_(info(arguments_.routine)), options_(options), used_(used) {}

  Arguments read(std::string_view size, const DefaultSizes& defaults) {
    flag(takes_layout, "layout", layout_names, arguments_.layout);
    flag(takes_side, "side", side_names, arguments_.side);
    flag(takes_triangle, "uplo", triangle_names, arguments_.triangle);
    flag(takes_trans_a, "transa", transposition_names, arguments_.trans_a);
    flag(takes_trans_b, "transb", transposition_names, arguments_.trans_b);
    flag(takes_diagonal, "diag", diagonal_names, arguments_.diagonal);
    if (const std::string* result = find("result"))
      arguments_.result_type =
          named("result", type_names, *result, find_name<Type>(type_names, lower_case(*result)));
    read_sizes(size, defaults.at(static_cast<std::size_t>(routine_.level() - 1)));
    arguments_.batch = integer("batch").value_or(1);
    const auto [alpha, beta] = default_scalars(routine_.routine);
    if (routine_.takes(takes_alpha)) arguments_.alpha = scalar("alpha", alpha);
    if (routine_.takes(takes_beta)) arguments_.beta = scalar("beta", beta);
    for (std::size_t operand = 0; operand < routine_.operand_count(); ++operand) place(operand);
    return arguments_;
  }

 private:
  const std::string* find(const std::string& name) {
    const auto found = options_.find(name);
    if (found == options_.end()) return nullptr;
    used_.insert(name);
    return &found->second;
  }

  std::optional<Index> integer(const std::string& name) {
    const std::string* text = find(name);
    return text == nullptr ? std::nullopt : std::optional(number<Index>(*text, "--" + name));
  }

  template <class Enum, std::size_t count>
  static Enum named(std::string_view option, const std::array<std::string_view, count>& names,
                    std::string_view word, std::optional<Enum> found) {
    if (found) return *found;
    throw std::runtime_error(
        fmt::format("--{}: '{}' is not one of {}", option, word, fmt::join(names, ", ")));
  }

  template <class Enum, std::size_t count>
  void flag(Parameter parameter, const std::string& option, const std::array<std::string_view, count>& names,
            Enum& value) {
    if (const std::string* word = routine_.takes(parameter) ? find(option) : nullptr)
      value = named(option, names, *word, find_flag<Enum>(names, *word));
  }

  std::complex<double> scalar(const std::string& option, double usual) {
    const std::string* given = find(option);
    if (given == nullptr) return usual;
    const std::string_view text = *given;
    const std::size_t comma = is_complex(arguments_.type) ? text.find(',') : std::string_view::npos;
    return {number<double>(text.substr(0, comma), "--" + option),
            comma == std::string_view::npos ? 0 : number<double>(text.substr(comma + 1), "--" + option)};
  }

  /// A size that is not given is the first one that is. A band has a default of its own.
  void read_sizes(std::string_view text, Index usual) {
    struct Size {
      Parameter parameter;
      std::string name;
      Index* value;
      bool band;
      std::optional<Index> given{};
    };
    std::vector<Size> sizes{{takes_m, "m", &arguments_.m, false},
                            {takes_n, "n", &arguments_.n, false},
                            {takes_k, "k", &arguments_.k, routine_.level() == 2},
                            {takes_kl_ku, "kl", &arguments_.kl, true},
                            {takes_kl_ku, "ku", &arguments_.ku, true}};
    std::erase_if(sizes, [&](const Size& size) { return !routine_.takes(size.parameter); });
    const std::vector<std::string_view> listed = split(text, "xX");
    if (listed.size() > std::max<std::size_t>(sizes.size(), 1))
      throw std::runtime_error(
          fmt::format("{} has {} size(s), which '{}' exceeds", routine_.name, sizes.size(), text));
    std::optional<Index> first;
    for (std::size_t at = 0; at < sizes.size(); ++at) {
      sizes[at].given = integer(sizes[at].name);
      if (!sizes[at].given && at < listed.size()) sizes[at].given = number<Index>(listed[at], "size");
      if (!first && !sizes[at].band) first = sizes[at].given;
    }
    for (const Size& size : sizes) {
      *size.value = size.given.value_or(size.band ? default_band : first.value_or(usual));
      if (*size.value < 0 || *size.value > max_extent)
        throw std::runtime_error(fmt::format("--{}: {} is out of range", size.name, *size.value));
    }
  }

  void place(std::size_t operand) {
    const OperandInfo& kind = routine_.operands.at(operand);
    const std::string name(kind.name);
    Placement& at = arguments_.operands.at(operand);
    at.offset = integer("off" + name).value_or(0);
    if (kind.has_ld()) at.step = integer("ld" + name).value_or(least_step(arguments_, operand));
    if (kind.has_increment()) at.step = integer("inc" + name).value_or(1);
    if (arguments_.batch > 1)
      at.batch_stride = integer("stride" + name).value_or(default_batch_stride(arguments_, operand));
  }

  Arguments arguments_;
  const RoutineInfo& routine_;
  const std::map<std::string, std::string>& options_;
  std::set<std::string>& used_;
};

}  // namespace

std::vector<RoutineOption> routine_options() {
  const auto one_of = [](const auto& names) { return fmt::format("{}", fmt::join(names, " | ")); };
  std::vector<RoutineOption> options{
      {"m", "Rows"},
      {"n", "Columns, the order of a square matrix, or a vector's length"},
      {"k", "The inner size, or a band's off-diagonals"},
      {"kl", "Diagonals below the main one"},
      {"ku", "Diagonals above it"},
      {"layout", one_of(layout_names)},
      {"side", one_of(side_names)},
      {"uplo", one_of(triangle_names)},
      {"transa", one_of(transposition_names)},
      {"transb", one_of(transposition_names)},
      {"diag", one_of(diagonal_names)},
      {"alpha", "REAL or REAL,IMAGINARY; rot's c"},
      {"beta", "Likewise; rot's s"},
      {"batch", "Items in a strided batch"},
      {"result", "f32 for the c of a 16-bit gemm, or i64 for an index"},
      {"lda", "Leading dimension; likewise --ldb and --ldc"},
      {"incx", "Increment; likewise --incy and --incz"},
      {"offa", "Offset in elements; likewise for each operand"},
      {"stridea", "Elements from one item to the next; likewise for each operand"}};
  const auto add = [&](std::string_view kind, std::string_view operand) {
    const std::string name = fmt::format("{}{}", kind, operand);
    if (std::none_of(options.begin(), options.end(),
                     [&](const RoutineOption& known) { return known.name == name; }))
      options.push_back({name, ""});
  };
  for (const RoutineInfo& routine : routines()) {
    for (const OperandInfo& operand : std::span(routine.operands).first(routine.operand_count())) {
      if (operand.has_ld() || operand.has_increment()) add(operand.has_ld() ? "ld" : "inc", operand.name);
      add("off", operand.name);
      add("stride", operand.name);
    }
  }
  return options;
}

Arguments read_call(std::string_view routine, std::string_view size,
                    const std::map<std::string, std::string>& options, const DefaultSizes& defaults,
                    std::set<std::string>& used) {
  return Reader(routine, options, used).read(size, defaults);
}

}  // namespace kiln
