#include "tile/product.hpp"

namespace kiln {
namespace {

Value multiply_added(const Value& a, const Value& b, const Value& sum, Multiply multiply) {
  if (multiply == Multiply::fma || multiply == Multiply::mad) {
    return call(multiply == Multiply::fma ? "fma" : "mad", {a, splat(b, a.width()), sum});
  }
  return a * b + sum;
}

/// The inner product over all the lines, for each lane of register `row`.
Value dotted(const std::vector<Line>& a, const std::vector<Line>& b, const Term& term, int row, int col) {
  Values right;
  for (const Line& line : b) right.push_back(line[term.b][col]);
  Values sums;
  for (int index = 0; index < a.front()[term.a][row].width(); ++index) {
    Values left;
    for (const Line& line : a) left.push_back(lane(line[term.a][row], index));
    sums.push_back(call("dot", {join(left), join(right)}, left.front().base()));
  }
  return term.negate ? -join(sums) : join(sums);
}

void add_term(Builder& builder, const Value& target, const std::vector<Line>& a, const std::vector<Line>& b,
              const Term& term, int row, int col, Multiply multiply) {
  if (multiply == Multiply::dot) return builder.add_to(target, dotted(a, b, term, row, col));
  for (std::size_t k = 0; k < a.size(); ++k) {
    const Value& left = a[k][term.a][row];
    const Value& right = b[k][term.b][col];
    builder.assign(target, multiply_added(left, term.negate ? -right : right, target, multiply));
  }
}

void add_columns(Builder& builder, const Tile& tile, const std::vector<Line>& a, const std::vector<Line>& b,
                 const Terms& terms, Multiply multiply, int first_col, int end_col) {
  const auto for_each_register = [&](int component,
                                     const std::function<void(const Value&, int, int)>& visit) {
    const int rows = tile.layout().rows.count;
    for (int col = first_col; col < end_col; ++col) {
      // Going down and up in turn lets each instruction reuse an operand of the one before.
      for (int step = 0; step < rows; ++step) {
        const int row = col % 2 == 0 ? step : rows - 1 - step;
        visit(tile.at(row, col).part(component), row, col);
      }
    }
  };
  for (int component = 0; component < components(tile.type()); ++component) {
    const std::vector<Term>& own = terms.of_component[component];
    if (terms.summed_apart) {
      for_each_register(component, [&](const Value& total, int row, int col) {
        const Value sum = builder.var("sum", zero(total.base(), total.width()));
        for (const Term& term : own) add_term(builder, sum, a, b, term, row, col, multiply);
        builder.add_to(total, sum);
      });
      continue;
    }
    for (const Term& term : own) {
      for_each_register(component, [&](const Value& total, int row, int col) {
        add_term(builder, total, a, b, term, row, col, multiply);
      });
    }
  }
}

}  // namespace

Terms::Terms(Type type, bool conjugate_a, bool conjugate_b, bool bf16x3)
    : of_component(components(type)),
      parts(components(type) * (bf16x3 ? bf16_planes : 1)),
      summed_apart(bf16x3) {
  const int count = components(type);
  // Planes shrink by 2^-8 each, so pairs whose numbers add to more than 2 fall below a float's rounding.
  for (int order = bf16x3 ? bf16_planes - 1 : 0; order >= 0; --order) {
    for (int plane = 0; plane <= order; ++plane) {
      for (int a = 0; a < count; ++a) {
        for (int b = 0; b < count; ++b) {
          const int signs = a * b + (conjugate_a ? a : 0) + (conjugate_b ? b : 0);
          of_component[a ^ b].push_back({plane * count + a, (order - plane) * count + b, signs % 2 == 1});
        }
      }
    }
  }
}

void append(Line& line, int first_part, const Number& value, bool by_lanes) {
  const int count = value.complex() ? 2 : 1;
  if (std::ssize(line) < first_part + count) line.resize(first_part + count);
  for (int component = 0; component < count; ++component) {
    Values& part = line[first_part + component];
    if (!by_lanes) part.push_back(value.part(component));
    for (int index = 0; by_lanes && index < value.width(); ++index)
      part.push_back(lane(value.part(component), index));
  }
}

void multiply_add(Builder& builder, const Tile& tile, const std::vector<Line>& a, const std::vector<Line>& b,
                  const Terms& terms, Multiply multiply) {
  // A CPU has registers for only one column's factors at a time.
  const int cols = tile.layout().cols.count;
  const int together = builder.group_size() == 1 ? 1 : cols;
  for (int first = 0; first < cols; first += together)
    add_columns(builder, tile, a, b, terms, multiply, first, first + together);
}

}  // namespace kiln
