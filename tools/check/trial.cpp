#include "check/trial.hpp"

#include <fmt/core.h>

#include <cfloat>
#include <cstring>

#include "blas/validate.hpp"
#include "check/reference/inputs.hpp"

namespace kiln {
namespace {

/// A prime, so that no tile or leading dimension lines up with it.
constexpr Index timing_period = 65521;

static_assert(static_cast<int>(reference::Operation::trsm) == static_cast<int>(Operation::trsm));

bool is_default(const Placement& at) { return at.offset == 0 && at.step == 1 && at.batch_stride == 0; }

reference::Operand reference_operand(const View& view, Access access, std::span<const Index> offsets) {
  return {.access = static_cast<reference::Access>(access),
          .offset = view.offset,
          .rows = view.rows,
          .cols = view.cols,
          .row_stride = view.row_stride,
          .col_stride = view.col_stride,
          .batch_stride = view.count > 1 ? view.batch_stride : 0,
          .lower = std::min(view.lower, view.rows),
          .upper = std::min(view.upper, view.cols),
          .row_growth = view.row_growth,
          .col_growth = view.col_growth,
          .conjugate = view.conjugate,
          .outside = static_cast<reference::Outside>(view.outside),
          .diagonal = static_cast<reference::Diagonal>(view.diagonal),
          .rounding = view.type == Type::f16    ? 0x1p-11
                      : view.type == Type::bf16 ? 0x1p-8
                                                : 0,
          .tiniest = view.type == Type::f16 ? 0x1p-25
                     : is_double(view.type) ? DBL_MIN
                                            : FLT_MIN,
          .item_offsets = {offsets.begin(), offsets.end()}};
}

std::vector<reference::Number> scalars(const Scalar& one, std::span<const std::complex<double>> list,
                                       Type type) {
  std::vector<reference::Number> values(list.begin(), list.end());
  if (values.empty()) values.push_back(one.value);
  for (reference::Number& value : values) {
    std::array<std::byte, 16> rounded{};
    encode(type, value, rounded.data());
    value = decode(type, rounded.data());
  }
  return values;
}

}  // namespace

Index array_size(const Arguments& arguments, std::size_t operand) {
  const View view = stored_view(arguments, operand);
  return std::max<Index>(1, footprint(view, listed_offsets(arguments.lists, operand)).last + 1);
}

Index item_span(const Arguments& arguments, std::size_t operand) {
  const Footprint stored = footprint(stored_view(arguments, operand).batched(1, 0));
  return std::max<Index>(1, stored.last + 1 - arguments.operands.at(operand).offset);
}

Arguments packed_tightly(Arguments arguments) {
  const RoutineInfo& routine = info(arguments.routine);
  for (std::size_t operand = 0; operand < routine.operand_count(); ++operand) {
    Placement& at = arguments.operands.at(operand);
    if (!is_default(at)) continue;
    at.step = least_step(arguments, operand);
    if (arguments.batch > 1 && listed_offsets(arguments.lists, operand).empty())
      at.batch_stride = item_span(arguments, operand);
  }
  return arguments;
}

Arguments scattered(Arguments arguments, Random& random) {
  const RoutineInfo& routine = info(arguments.routine);
  const auto gap = [&] { return between(random, 0, 2) == 0 ? 0 : between(random, 1, 9); };
  for (std::size_t operand = 0; operand < routine.operand_count(); ++operand) {
    const OperandInfo& kind = routine.operands.at(operand);
    Placement& at = arguments.operands.at(operand);
    if (!is_default(at)) continue;
    at.offset = gap();
    at.step = least_step(arguments, operand);
    if (!listed_offsets(arguments.lists, operand).empty())
      continue;  // The list has fixed the room for each item.
    if (kind.has_ld()) at.step += gap();
    if (kind.has_increment()) {
      constexpr std::array<Index, 6> increments{1, 1, 2, 3, -1, -2};
      at.step =
          increments.at(static_cast<std::size_t>(between(random, 0, routine.takes(forward_only) ? 3 : 5)));
    }
    if (arguments.batch > 1) at.batch_stride = item_span(arguments, operand) + gap();
  }
  return arguments;
}

Arguments random_arguments(Routine routine, Type type, Random& random, Index largest) {
  const auto pick = [&]<class Enum>(Enum last) {
    return static_cast<Enum>(between(random, 0, static_cast<Index>(last)));
  };
  const auto size = [&] {
    return between(random, 0, 9) == 0 ? between(random, 0, 1) : between(random, 1, largest);
  };
  const auto width = [&] { return between(random, 0, 1) == 0 ? between(random, 0, 3) : size(); };
  const auto transposition = [&] {
    Transposition how = pick(Transposition::conjugate);
    while (!info(routine).takes(how, type)) how = pick(Transposition::conjugate);
    return how;
  };
  const auto scalar = [&]() -> std::complex<double> {
    if (const Index special = between(random, 0, 7); special < 2) return static_cast<double>(special);
    const auto part = [&] { return static_cast<double>(between(random, -128, 128)) / 64; };
    return {part(), is_complex(type) ? part() : 0};
  };
  const bool banded = info(routine).level() == 2;
  return {routine,
          type,
          pick(Layout::row_major),
          pick(Side::right),
          pick(Triangle::upper),
          transposition(),
          transposition(),
          pick(Diagonal::unit),
          size(),
          size(),
          banded ? width() : size(),
          width(),
          width(),
          scalar(),
          scalar()};
}

std::complex<double> HostArray::get(Index address) const {
  const auto at = static_cast<std::size_t>(address * bytes_of(type));
  return decode(type, &bytes[at < bytes.size() ? at : at % bytes.size()]);
}

void HostArray::set(Index address, std::complex<double> value) {
  encode(type, value, &bytes.at(static_cast<std::size_t>(address * bytes_of(type))));
}

HostArray HostArray::expanded() const {
  HostArray whole{type, size};
  const auto total = static_cast<std::size_t>(size_in_bytes());
  whole.bytes.reserve(total);
  while (whole.bytes.size() < total) {
    const auto count = static_cast<std::ptrdiff_t>(std::min(bytes.size(), total - whole.bytes.size()));
    whole.bytes.insert(whole.bytes.end(), bytes.begin(), bytes.begin() + count);
  }
  return whole;
}

reference::Problem reference_problem(const Arguments& arguments) {
  const Call call = check_shapes(to_call(arguments));
  const Type type = arithmetic_type(call.operands[0].type);
  reference::Problem problem{.operation = static_cast<reference::Operation>(call.operation),
                             .alphas = scalars(call.alpha, call.lists.alphas, type),
                             .betas = scalars(call.beta, call.lists.betas, type),
                             .batch = batch_count(call),
                             .index_base = call.index_base,
                             .complex = is_complex(type),
                             .epsilon = is_double(type) ? DBL_EPSILON : FLT_EPSILON};
  const OperationInfo& operation = info(call.operation);
  for (std::size_t operand = 0; operand < operation.operand_count(); ++operand) {
    problem.operands.push_back(reference_operand(
        call.operands.at(operand), operation.roles.at(operand).access, listed_offsets(call.lists, operand)));
    problem.operands.back().array = blas_position(info(arguments.routine), call, operand);
  }
  return problem;
}

Trial::Trial(const Arguments& arguments, const Filling& filling)
    : arguments_(arguments), problem_(reference_problem(arguments)) {
  const RoutineInfo& routine = info(arguments.routine);
  problem_.data = filling.data;
  problem_.seed = filling.seed;
  problem_.steady = filling.for_timing;
  problem_.period = filling.for_timing ? timing_period : 0;
  for (std::size_t operand = 0; operand < routine.operand_count(); ++operand)
    arrays_.push_back({stored_view(arguments, operand).type, array_size(arguments, operand)});
  filling.for_timing ? fill_for_timing() : fill_poisoned();
}

void Trial::fill_poisoned() {
  for (HostArray& array : arrays_)
    array.bytes.assign(static_cast<std::size_t>(array.size_in_bytes()), poison);
  for (std::size_t index = 0; index < problem_.operands.size(); ++index) {
    const reference::Operand& operand = problem_.operands[index];
    HostArray& array = arrays_[operand.array];
    const auto half = static_cast<std::size_t>(bytes_of(array.type) / 2);
    problem_.for_each_stored(index, [&](const Position& at) {
      if (!reference::is_read(problem_, at)) return;
      const Index address = operand.address(at.row, at.col, at.item);
      array.set(address, reference::input(problem_, at));
      if (at.row == at.col && operand.diagonal == reference::Diagonal::real)
        std::fill_n(&array.bytes[(2 * static_cast<std::size_t>(address) + 1) * half], half, poison);
    });
  }
}

void Trial::fill_for_timing() {
  for (std::size_t index = 0; index < problem_.operands.size(); ++index) {
    const reference::Operand& operand = problem_.operands[index];
    HostArray& array = arrays_[operand.array];
    const bool dominant = reference::is_dominant(problem_, index);
    const double scale = dominant ? reference::off_diagonal_scale(problem_) : 1;
    const Index period = std::min(array.size, timing_period);
    array.bytes.resize(static_cast<std::size_t>(period * bytes_of(array.type)));
    for (Index address = 0; address < period && !is_integer(array.type); ++address)
      array.set(address, scale * reference::plain_input(problem_, operand.array, address));

    const auto set = [&](const Position& at) {
      array.set(operand.address(at.row, at.col, at.item), reference::input(problem_, at));
    };
    const bool fixed = info(arguments_.routine).operands.at(operand.array).storage == Storage::fixed;
    if (dominant || fixed) array = array.expanded();
    if (fixed && operand.access != reference::Access::write) problem_.for_each_stored(index, set);
    for (Index item = 0; dominant && item < problem_.batch; ++item) {
      for (Index row = 0; row < operand.rows; ++row) set({index, row, row, item});
    }
  }
}

Index Trial::address(std::size_t operand, Index row, Index col, Index item) const {
  return reference_operand(stored_view(arguments_, operand), Access::read,
                           listed_offsets(arguments_.lists, operand))
      .address(row, col, item);
}

void Trial::set(std::size_t operand, Index row, Index col, std::complex<double> value, Index item) {
  arrays_.at(operand).set(address(operand, row, col, item), value);
}

reference::Problem Trial::problem(Reader after) const {
  reference::Problem problem = problem_;
  problem.before = [this](std::size_t array, Index address) { return arrays_[array].get(address); };
  problem.after = std::move(after);
  return problem;
}

std::string Trial::describe(const Position& at, const Comparison& comparison) const {
  const auto text = [&](reference::Number value) {
    return problem_.complex ? fmt::format("{}{:+}i", value.real(), value.imag())
                            : fmt::format("{}", value.real());
  };
  const bool turned =
      problem_.triangular() && info(arguments_.routine).takes(takes_side) && arguments_.side == Side::right;
  return fmt::format("{}{}({}, {}){} is {} but should be {} within {:.3g}",
                     problem_.solves() ? "the residual check of " : "",
                     info(arguments_.routine).operands.at(problem_.operands[at.operand].array).name,
                     turned ? at.col : at.row, turned ? at.row : at.col,
                     problem_.batch > 1 ? fmt::format(" of item {}", at.item) : "", text(comparison.actual),
                     text(comparison.expected), comparison.bound);
}

}  // namespace kiln
