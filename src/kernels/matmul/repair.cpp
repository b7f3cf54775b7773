#include "kernels/matmul/repair.hpp"

namespace kiln::matmul {
namespace {

Value is_nan(const Number& number) {
  const Value real = unequal(number.re, number.re);
  return number.complex() ? real || unequal(number.im, number.im) : real;
}

Numbers registers_of(const Tile& tile) {
  Numbers registers;
  for (int col = 0; col < tile.layout().cols.count; ++col) {
    for (int row = 0; row < tile.layout().rows.count; ++row) registers.push_back(tile.at(row, col));
  }
  return registers;
}

/// Also true if infinities of both signs are among them.
Value has_nan(Builder& builder, const Numbers& registers) {
  // A few chains of additions hide each other's latency, and take few registers.
  constexpr std::size_t chains = 4;
  Values totals;
  std::size_t count = 0;
  for (const Number& number : registers) {
    for (int part = 0; part < (number.complex() ? 2 : 1); ++part, ++count) {
      if (count < chains) totals.push_back(builder.var("total", number.part(part)));
      if (count >= chains) builder.add_to(totals[count % chains], number.part(part));
    }
  }
  Value total = totals.front();
  for (std::size_t chain = 1; chain < totals.size(); ++chain) total = total + totals[chain];
  total = builder.let("total", total);
  for (int half = total.width() / 2; half > 0; half /= 2)
    total = builder.let("total", lanes(total, 0, half) + lanes(total, half, half));
  return is_nan({total});
}

/// Lets `change` assign to each element in turn, which it gets with its register's number and its lane.
/// Registers cannot be indexed and an array would cost every launch a stack, so they move past in a ring.
void for_each_element(Builder& builder, const Numbers& registers,
                      const std::function<void(const Number&, const Value&, const Value&)>& change) {
  const int width = registers.front().width();
  const auto turn = [&](const Value& number) {
    const Number head = var(builder, "head", registers.front());
    const auto turn_lanes = [&](const Value& lane) {
      const Number element = var(builder, "element", lanes(head, 0, 1));
      change(element, number, lane);
      Numbers turned;
      for (int later = 1; later < width; ++later) turned.push_back(lanes(head, later, 1));
      turned.push_back(element);
      assign(builder, head, join(turned));
    };
    builder.loop("lane", 0, width, 1, turn_lanes, Builder::rolled);
    for (std::size_t index = 1; index < registers.size(); ++index)
      assign(builder, registers[index - 1], registers[index]);
    assign(builder, registers.back(), head);
  };
  builder.loop("number", 0, std::ssize(registers), 1, turn, Builder::rolled);
}

}  // namespace

void repair(const Work& work, const Tile& tile, const Placement& place, const Range& k,
            const ReadElement& read) {
  if (!work.spec().repairs) return;
  Builder& builder = work.output.c().builder();
  const auto add_terms = [&](const Number& sum, const Value& row, const Value& col, const Range& range) {
    const auto element = [&](ViewSlot factor, const Value& x, const Value& line) {
      return convert(read ? read(factor, x, line) : work.element(factor, x, line), tile.type());
    };
    const auto add_term = [&](const Value& line) {
      const Number a = let(builder, "left", element(view_a, row, line));
      add_to(builder, sum, a * let(builder, "right", element(view_b, col, line)));
      builder.break_if(is_nan({sum.re}) && (sum.complex() ? is_nan({sum.im}) : Value::truth(true)));
    };
    builder.loop("term", range.begin, range.end, 1, add_term, Builder::rolled);
  };
  const TileLayout& layout = tile.layout();
  const auto recompute = [&](const Number& sum, const Value& number, const Value& lane) {
    const Value row = builder.let(
        "spoilt_row", place.row + layout.rows.base + layout.rows.offset(number % layout.rows.count) + lane);
    const Value col = builder.let(
        "spoilt_col", place.col + layout.cols.base + layout.cols.offset(number / layout.rows.count));
    builder.when(is_nan(sum) && work.output.c().contains(row, col), [&] {
      const Range own = nonzero_range(builder, {row, col, 1, 1}, k);
      // The terms with a zero are few, and tell whether the NaN is the data's own.
      const Number zeros = var(builder, "zeros", filled(tile.type(), 0));
      const Value end = builder.let("last_step_end", work.end_of_steps(k));
      add_terms(zeros, row, col, {k.begin, min(own.begin, end)});
      add_terms(zeros, row, col, {max(own.end, k.begin), end});
      builder.when(is_nan(zeros), [&] {
        assign(builder, sum, filled(tile.type(), 0));
        add_terms(sum, row, col, own);
      });
    });
  };
  const Numbers registers = registers_of(tile);
  builder.when(has_nan(builder, registers), [&] { for_each_element(builder, registers, recompute); });
}

}  // namespace kiln::matmul
