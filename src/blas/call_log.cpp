#include "blas/call_log.hpp"

#include <fmt/core.h>

#include "blas/call_text.hpp"
#include "blas/validate.hpp"
#include "runtime/log.hpp"

namespace kiln {
namespace {

thread_local std::optional<Arguments> spelling;

/// What decides which elements a view means. Limits and strides that no element depends on are left out.
auto essence(const View& view) {
  return std::tuple(view.buffer, view.type, view.rows, view.cols, view.offset,
                    view.rows > 1 ? view.row_stride : 0, view.cols > 1 ? view.col_stride : 0,
                    view.count > 1 ? view.batch_stride : 0, std::min(view.lower, view.rows - 1),
                    std::min(view.upper, view.cols - 1), view.row_growth, view.col_growth, view.conjugate,
                    view.outside, view.diagonal);
}

bool makes(const Arguments& arguments, const Call& call) {
  const RoutineInfo& routine = info(arguments.routine);
  const Call made = build_call(arguments);
  const bool scalars = (!routine.takes(takes_alpha) || made.alpha.value == call.alpha.value) &&
                       (routine.routine != Routine::axpy || call.beta.is(1));
  const auto count = static_cast<std::ptrdiff_t>(info(call.operation).operand_count());
  return made.operation == call.operation && scalars &&
         std::equal(made.operands.begin(), made.operands.begin() + count, call.operands.begin(),
                    [](const View& a, const View& b) { return essence(a) == essence(b); });
}

/// Fills in the sizes and places that `call` would have under the routine and flags of `guess`. A call with
/// telltale sizes shows where each one ends up in the views.
Arguments fitted(Arguments guess, const Call& call) {
  const RoutineInfo& routine = info(guess.routine);
  const std::array sizes{&Arguments::m, &Arguments::n, &Arguments::k, &Arguments::kl, &Arguments::ku};
  constexpr Index first_telltale = 10;
  for (std::size_t size = 0; size < sizes.size(); ++size)
    guess.*sizes.at(size) = first_telltale + static_cast<Index>(size);
  guess.operands.fill({.step = 100});
  const Call telltale = build_call(guess);

  std::array<const View*, 5> view_of{};
  for (std::size_t index = 0; index < info(call.operation).operand_count(); ++index) {
    const View& shown = telltale.operands.at(index);
    const View& view = call.operands.at(index);
    for (const auto extent : {&View::rows, &View::cols, &View::lower, &View::upper}) {
      const auto size = static_cast<std::size_t>(shown.*extent - first_telltale);
      if (size < sizes.size()) guess.*sizes.at(size) = view.*extent;
    }
    const std::size_t operand = blas_position(routine, telltale, index);
    const Storage storage = routine.operands.at(operand).storage;
    const Index stride =
        storage != Storage::vector && shown.row_stride == 1 ? view.col_stride : view.row_stride;
    guess.operands.at(operand) = {view.buffer, 0, stride + (storage == Storage::banded ? 1 : 0),
                                  view.count > 1 ? view.batch_stride : 0};
    view_of.at(operand) = &view;
  }
  for (std::size_t operand = 0; operand < routine.operand_count(); ++operand)
    guess.operands.at(operand).offset = view_of.at(operand)->offset - stored_view(guess, operand).offset;
  return guess;
}

/// Steps through every combination of the flags that the routine takes. False after the last.
bool next_flags(Arguments& guess) {
  const auto advance = [&]<class Flag>(Parameter parameter, Flag& flag, Flag last) {
    if (!info(guess.routine).takes(parameter)) return false;
    flag = flag == last ? Flag{} : static_cast<Flag>(static_cast<int>(flag) + 1);
    return flag != Flag{};
  };
  const Transposition last = is_complex(guess.type) ? Transposition::conjugate : Transposition::transpose;
  return advance(takes_diagonal, guess.diagonal, Diagonal::unit) ||
         advance(takes_triangle, guess.triangle, Triangle::upper) ||
         advance(takes_trans_a, guess.trans_a, last) || advance(takes_trans_b, guess.trans_b, last) ||
         advance(takes_side, guess.side, Side::right) ||
         advance(takes_layout, guess.layout, Layout::row_major);
}

/// A line has no place for lists or for scalars on the device, so it stands for the plainest call like them.
std::string simplify(Arguments& arguments, const Call& call) {
  std::string note;
  if (call.alpha.on_device() || call.beta.on_device()) note += "; a scalar was on the device";
  if (call.alpha.on_device()) arguments.alpha = default_scalars(arguments.routine)[0];
  if (call.beta.on_device()) arguments.beta = 1;
  if (!call.lists.alphas.empty()) arguments.alpha = call.lists.alphas.front();
  if (!call.lists.betas.empty()) arguments.beta = call.lists.betas.front();
  if (std::any_of(call.lists.offsets.begin(), call.lists.offsets.end(),
                  [](auto list) { return !list.empty(); })) {
    note += "; the items' offsets were listed";
    for (std::size_t operand = 0; operand < info(arguments.routine).operand_count(); ++operand)
      arguments.operands.at(operand).batch_stride = default_batch_stride(arguments, operand);
  }
  if (is_fused(call.epilogue)) note += "; the output stage was fused";
  return note.empty() ? note : " #" + note.substr(1);
}

}  // namespace

std::optional<Arguments> to_arguments(const Call& call) {
  for (const RoutineInfo& routine : routines()) {
    if (routine.operation != call.operation || !routine.takes(call.operands[0].type)) continue;
    Arguments guess{.routine = routine.routine,
                    .type = call.operands[0].type,
                    .alpha = call.alpha,
                    .beta = call.beta,
                    .batch = batch_count(call)};
    const std::size_t last = routine.operand_count() - 1;
    if (routine.operands.at(last).content >= Content::index) guess.result_type = call.operands.at(last).type;
    do {
      try {
        if (const Arguments arguments = fitted(guess, call); makes(arguments, call)) return arguments;
      } catch (const Error&) {
        continue;  // These flags would need a leading dimension or an offset that is illegal.
      }
    } while (next_flags(guess));
  }
  return std::nullopt;
}

void note_spelling(const Arguments& arguments) { spelling = arguments; }

void log_call(const Call& call, Math math) {
  std::optional<Arguments> arguments = std::exchange(spelling, std::nullopt);
  if (!arguments || !makes(*arguments, call)) arguments = to_arguments(call);
  if (arguments) {
    arguments->alpha = call.alpha;
    arguments->beta = call.beta;
    arguments->n = std::max<Index>(arguments->n, 0);
    const std::string note = simplify(*arguments, call);
    return log_line(to_string(*arguments) + (math == Math::plain ? " --math plain" : "") + note);
  }
  std::string line = fmt::format("# {}, which no line replays:", routine_name(call));
  for (std::size_t index = 0; index < info(call.operation).operand_count(); ++index)
    line += fmt::format(" {} ({})", operand_name(call, index), describe(call.operands.at(index)));
  log_line(line);
}

}  // namespace kiln
