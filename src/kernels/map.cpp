#include "kernels/map.hpp"

#include "model/operation.hpp"

namespace kiln {
namespace {

/// New values for a vector operation's outputs, in order, from the runs of its operands.
using Formula = std::function<Numbers(const Numbers&)>;

Formula modified_rotation(Builder& builder, const Operand& param) {
  const Value flag = param.load(0, 0).re;
  builder.return_if(equal(flag + 2, 0));
  const auto entry = [&](std::string_view name, int index, const Value& implied, int value) {
    return Number{builder.let(name, choose(implied, value, param.load(index, 0).re))};
  };
  const Number h11 = entry("h11", 1, equal(flag, 0), 1);
  const Number h21 = entry("h21", 2, flag > 0, -1);
  const Number h12 = entry("h12", 3, flag > 0, 1);
  const Number h22 = entry("h22", 4, equal(flag, 0), 1);
  return [=](const Numbers& v) -> Numbers { return {h11 * v[0] + h12 * v[1], h21 * v[0] + h22 * v[1]}; };
}

Formula formula_of(Builder& builder, const VectorMapSpec& spec, const std::vector<Operand>& operands,
                   const Value& item) {
  switch (spec.operation) {
    case Operation::swap: return [](const Numbers& v) -> Numbers { return {v[1], v[0]}; };
    case Operation::copy: return [](const Numbers& v) -> Numbers { return {v[0]}; };
    case Operation::rotm: return modified_rotation(builder, operands[2]);
    default: break;
  }
  const Type type = spec.forms[0].type;
  const Number alpha = read_scalar(builder, "alpha", 0, type, spec.alpha, item);
  if (spec.operation == Operation::scal) {
    return [=](const Numbers& v) -> Numbers { return {scaled(alpha, v[0])}; };
  }
  const Number beta = read_scalar(builder, "beta", 1, type, spec.beta, item);
  if (spec.operation == Operation::rot) {
    return [=](const Numbers& v) -> Numbers {
      return {scaled(alpha, v[0]) + scaled(beta, v[1]), scaled(alpha, v[1]) - scaled(conj(beta), v[0])};
    };
  }
  return [=, &builder](const Numbers& v) -> Numbers {
    const Number term = spec.operation == Operation::had ? let(builder, "product", v[0] * v[1]) : v[0];
    if (spec.without_beta) return {weighted(alpha, term)};
    const Number kept = let(builder, "kept", weighted(beta, v.back()));
    return {choose(is_zero(alpha), kept, scaled(alpha, term) + kept)};
  };
}

struct TilePosition {
  Value item;
  Value row;
  Range cols;
};

TilePosition locate_tile(Builder& builder, const Walk& walk) {
  const auto [down, rest] =
      split_number(builder, builder.group(), builder.integer("tiles_down", 0), "down", "rest");
  const auto [across, item] =
      split_number(builder, rest, builder.integer("tiles_across", 1), "across", "item");
  const Value width = walk.panels() ? builder.integer("tile_cols", 2) : walk.cols();
  // A CPU thread takes a range of groups. Taking tiles from both ends gives it a fair share of a triangle.
  const Value last = builder.integer("tiles_across", 1) - 1;
  const Value tile = walk.panels() ? choose(equal(across % 2, 0), across / 2, last - across / 2) : across;
  const Value col = builder.let("tile_col", tile * width);
  return {item, builder.let("tile_row", down * walk.rows()), {col, col + width}};
}

void walk_matrix(const Operand& matrix, const Walk& walk, const TilePosition& tile, const VisitRuns& visit) {
  Builder& builder = matrix.builder();
  if (walk.panels()) {
    return builder.loop(
        "column", tile.cols.begin, min(tile.cols.end, matrix.cols()), 1, [&](const Value& col) {
          sweep_columns(matrix, {tile.row, tile.row + walk.rows()}, col, 1, walk.run, false, visit);
        });
  }
  const Region region{tile.row, tile.cols.begin, walk.rows(), walk.cols()};
  builder.return_if(matrix.is_outside(region));
  const auto [lane, team] = split_number(builder, builder.item(), walk.lanes, "lane", "team");
  const Values rows = item_rows(builder, walk, tile.row, lane);
  visit_tile(matrix, rows, item_columns(builder, walk, tile.cols.begin, team), walk.run,
             matrix.is_plain(region), visit);
}

void store_all(const Operand& matrix, const std::vector<Run>& runs, const Numbers& results) {
  for (std::size_t index = 0; index < runs.size(); ++index) runs[index].store(matrix, results[index]);
}

void update_rank(Builder& builder, const MatrixMapSpec& spec, const TilePosition& tile, const Number& alpha) {
  const Operand a(builder, "a", 0, spec.target, true, tile.item);
  const Operand x(builder, "x", 1, spec.inputs[0], false, tile.item);
  const Operand y(builder, "y", 2, spec.inputs[1], false, tile.item);
  builder.return_if(is_zero(alpha));
  walk_matrix(a, spec.walk, tile, [&](const std::vector<Run>& runs) {
    const auto products = [&](const Operand& left, const Operand& right) {
      Numbers factors;
      Numbers terms;
      Number column;
      for (const Run& run : runs) {
        if (run.down == 0) factors.push_back(let(builder, "factor", scaled(alpha, run.above(right))));
        if (run.across == 0) column = run.beside(left);
        terms.push_back(column * factors[run.across]);
      }
      return terms;
    };
    Numbers results = products(x, y);
    const Numbers mirrored = spec.operation == Operation::rank2 ? products(y, x) : Numbers();
    for (std::size_t index = 0; index < runs.size(); ++index) {
      results[index] = runs[index].value + results[index];
      if (mirrored.empty()) continue;
      results[index] = results[index] + (spec.hermitian ? conj(mirrored[index]) : mirrored[index]);
    }
    store_all(a, runs, results);
  });
}

void transpose_in_registers(const Operand& a, const Operand& b, const Walk& walk, const TilePosition& tile,
                            const Number& alpha) {
  Builder& builder = a.builder();
  const int side = walk.run;
  const Value last_row = builder.let("last_row", min(tile.row + walk.rows(), b.rows()));
  const Value last_col = builder.let("last_col", min(tile.cols.end, b.cols()));
  builder.loop("col", tile.cols.begin, last_col, side, [&](const Value& col) {
    builder.loop("row", tile.row, last_row, side, [&](const Value& row) {
      const auto whole_block = [&] {
        const Numbers lines = a.load_block(row, col, side, side);
        for (int line = 0; line < side; ++line) b.store(row, col + line, weighted(alpha, lines[line]));
      };
      builder.when(row + side <= last_row && col + side <= last_col, whole_block, [&] {
        builder.loop(
            "j", col, min(col + side, last_col), 1,
            [&](const Value& j) {
              builder.loop(
                  "i", row, min(row + side, last_row), 1,
                  [&](const Value& i) { b.store(i, j, weighted(alpha, a.load(i, j))); }, Builder::rolled);
            },
            Builder::rolled);
      });
    });
  });
}

void transpose_in_local_memory(const Operand& a, const Operand& b, const Walk& walk, const TilePosition& tile,
                               const Number& alpha) {
  Builder& builder = a.builder();
  const int pitch = walk.rows() | 1;
  const int elements = walk.rows() * walk.cols();
  const Array staged = Array::allocate(builder, "staged", Space::local, arithmetic_type(a.form().type),
                                       Index{pitch} * walk.cols());
  builder.loop(
      "first", 0, elements, walk.group_size(),
      [&](const Value& first) {
        const auto [j, i] = split_number(builder, first + builder.item(), walk.cols(), "j", "i");
        const Value row = tile.row + i;
        const Value col = tile.cols.begin + j;
        staged.store(j * pitch + i, a.read(row, col, b.contains(row, col)), true);
      },
      Builder::unrolled);
  builder.barrier();
  builder.loop(
      "first", 0, elements, walk.group_size(),
      [&](const Value& first) {
        const auto [i, j] = split_number(builder, first + builder.item(), walk.rows(), "i", "j");
        const Value row = tile.row + i;
        const Value col = tile.cols.begin + j;
        builder.when(b.contains(row, col), [&, at = j * pitch + i] {
          b.store(row, col, weighted(alpha, staged.load(at, 1, true)));
        });
      },
      Builder::unrolled);
}

}  // namespace

std::vector<Operand> operands_of(Builder& builder, Operation operation, std::span<const Form> forms,
                                 const Value& item) {
  std::vector<Operand> operands;
  for (int slot = 0; slot < static_cast<int>(info(operation).operand_count()); ++slot) {
    const OperandRole& role = info(operation).roles.at(slot);
    operands.emplace_back(builder, std::string(role.name), slot, forms[slot], role.access != Access::read,
                          item);
  }
  return operands;
}

Number weighted(const Number& factor, const Number& term) {
  return scaled(factor, term).map([&](const Value& part) { return choose(is_zero(factor), 0, part); });
}

void generate(Builder& builder, const VectorMapSpec& spec) {
  const OperationInfo& operation = info(spec.operation);
  start_walk(builder, "map_" + std::string(operation.name), spec.walk);
  const auto [part, item] =
      split_number(builder, builder.group(), builder.integer("parts", 0), "part", "item");
  std::vector<Operand> operands = operands_of(builder, spec.operation, spec.forms, item);
  const Formula formula = formula_of(builder, spec, operands, item);
  if (spec.operation == Operation::rotm) operands.pop_back();

  const auto loaded = [&](std::size_t slot, const Value& at, int run) {
    const Access access = operation.roles.at(slot).access;
    const bool unused =
        access == Access::write || (access == Access::read ? spec.without_alpha : spec.without_beta);
    return unused ? filled(spec.forms[0].type, 0, run) : load_run(operands[slot], at, 0, run);
  };
  const Value length = builder.integer("part_length", 1);
  const Value begin = builder.let("begin", part * length);
  const Value end = builder.let("end", min(begin + length, operands[0].rows()));
  walk_vector(builder, spec.walk, begin, end, [&](const Values& starts, int run) {
    // All loads come first: a compiler cannot move one above a store that might alias it.
    std::vector<Numbers> inputs;
    for (const Value& at : starts) {
      inputs.emplace_back();
      for (std::size_t slot = 0; slot < operands.size(); ++slot)
        inputs.back().push_back(loaded(slot, at, run));
    }
    for (std::size_t index = 0; index < starts.size(); ++index) {
      const Numbers results = formula(inputs[index]);
      const std::size_t first_output = operands.size() - results.size();
      for (std::size_t output = 0; output < results.size(); ++output) {
        store_run(operands[first_output + output], starts[index], 0, results[output]);
      }
    }
  });
}

void generate(Builder& builder, const MatrixMapSpec& spec) {
  start_walk(builder, "map_" + std::string(info(spec.operation).name), spec.walk);
  const TilePosition tile = locate_tile(builder, spec.walk);
  const Number alpha = read_scalar(builder, "alpha", 0, spec.target.type, spec.alpha, tile.item);
  if (spec.operation != Operation::matcopy) return update_rank(builder, spec, tile, alpha);
  const Operand b(builder, "b", 0, spec.target, true, tile.item);
  const Operand a(builder, "a", 1, spec.inputs[0], false, tile.item);
  walk_matrix(a, spec.walk, tile, [&](const std::vector<Run>& runs) {
    for (const Run& run : runs) run.store(b, weighted(alpha, run.value));
  });
}

void generate(Builder& builder, const TransposeSpec& spec) {
  builder.start("map_transpose", spec.walk.group_size());
  if (spec.walk.panels()) builder.target_cpu(Builder::Lanes::in_order);
  const TilePosition tile = locate_tile(builder, spec.walk);
  const Number alpha = read_scalar(builder, "alpha", 0, spec.target.type, spec.alpha, tile.item);
  const Operand b(builder, "b", 0, spec.target, true, tile.item);
  const Operand a(builder, "a", 1, spec.source, false, tile.item);
  (spec.walk.panels() ? transpose_in_registers : transpose_in_local_memory)(a, b, spec.walk, tile, alpha);
}

}  // namespace kiln
