#include "tile/mma.hpp"

#include <fmt/core.h>

namespace kiln {
namespace {

/// One ldmatrix fetches two blocks of lines by two of K. Each lane gives the address of one 16-byte piece.
void load_16_bit(Builder& builder, const LocalTile& tile, int plane, const Value& x, int more_x, int k,
                 std::vector<Values>& blocks) {
  const Value lane = builder.item() % warp_size;
  const bool by_k = tile.layout.k_contiguous;
  const LocalLayout::Place piece = tile.layout.place(plane, x + lane / 8 % 2 * 8 + (by_k ? lane % 8 : 0),
                                                     lane / 16 * 8 + (by_k ? 0 : lane % 8), more_x, k);
  Values loaded;
  for (int block = 0; block < 4; ++block) loaded.push_back(builder.declare("fragment", Base::u32));
  builder.ptx({.text = fmt::format("ldmatrix.sync.aligned.m8n8.x4{}.shared.b16 {}, [%4];",
                                   by_k ? "" : ".trans", ptx_operands(0, 4)),
               .written = loaded,
               .read = {tile.address(piece)}});
  blocks.push_back({loaded[0], loaded[2]});
  blocks.push_back({loaded[1], loaded[3]});
}

Value negated(const Value& fragment) {
  return fragment.base() == Base::u32 ? fragment ^ Value("0x80008000u", Base::u32) : -fragment;
}

void issue(Builder& builder, const MatrixInstruction& instruction, const Values& sums, Values cols,
           const Values& rows) {
  const std::string text = fmt::format("mma.sync.aligned.{0} {1}, {2}, {3}, {1};", instruction.name(),
                                       ptx_operands(0, sums.size()), ptx_operands(sums.size(), cols.size()),
                                       ptx_operands(sums.size() + cols.size(), rows.size()));
  cols.insert(cols.end(), rows.begin(), rows.end());
  builder.ptx({.text = text, .updated = sums, .read = cols, .touches_memory = false});
}

void issue_term(Builder& builder, const MatrixInstruction& instruction, const Values& sums,
                const Fragments& a, const Fragments& b, const Term& term, int row_block, int col_block) {
  Values cols;
  for (int k = 0; k < instruction.k_blocks; ++k) {
    for (int block = 0; block < instruction.col_blocks; ++block)
      cols.push_back(b[term.b][col_block + block][k]);
  }
  Values rows;
  for (const Value& fragment : a[term.a][row_block])
    rows.push_back(term.negate ? negated(fragment) : fragment);
  issue(builder, instruction, sums, cols, rows);
}

/// One instruction does all four terms, on parts that lie side by side in registers as they were loaded.
void multiply_complex(Builder& builder, const Tile& tile, const Fragments& a, const Fragments& b,
                      const Terms& terms, const MatrixInstruction& instruction) {
  for (int col = 0; col < tile.layout().cols.count; ++col) {
    Values cols(4);
    for (int component = 0; component < 2; ++component) {
      for (const Term& term : terms.of_component[component]) {
        const Value& part = b[term.b][col][0];
        cols[2 * term.a + component] = term.negate ? builder.let("negated", negated(part)) : part;
      }
    }
    for (int row = 0; row < tile.layout().rows.count; row += 2) {
      const Number& first = tile.at(row, col);
      const Number& second = tile.at(row + 1, col);
      issue(builder, instruction, {first.re, second.re, first.im, second.im}, cols,
            {a[0][row / 2][0], a[1][row / 2][0]});
    }
  }
}

}  // namespace

std::string MatrixInstruction::name() const {
  return fmt::format("m{0}n8k{1}.row.col.{2}.{3}.{3}.{2}", 8 * col_blocks, 4 * packed * k_blocks,
                     name_of(arithmetic_type(type)), name_of(type));
}

MatrixInstruction matrix_instruction(Type type, bool narrow) {
  if (is_16_bit(type)) return {type, 2, 2, 2};
  return narrow ? MatrixInstruction{Type::f64, 1, 1, 1}
                : MatrixInstruction{Type::f64, 2, 2, 1, is_complex(type)};
}

TileLayout warp_layout(Builder& builder, const Value& row, const Value& col, int rows, int cols) {
  const Value lane = builder.item() % warp_size;
  return {{builder.let("item_row", row + lane % 4 * 2), rows / 4, 2, 1, 8},
          {builder.let("item_col", col + lane / 4), cols / 8, 1, 1, 8}};
}

void meet_warp(Builder& builder) { builder.ptx({"bar.warp.sync -1;"}); }

Fragments load_fragments(Builder& builder, const LocalTile& tile, const MatrixInstruction& instruction,
                         const Value& x, int lines, int k) {
  if (is_16_bit(instruction.type)) {
    Fragments fragments(tile.layout.planes);
    for (int plane = 0; plane < tile.layout.planes; ++plane) {
      for (int line = 0; line < lines; line += 16) {
        load_16_bit(builder, tile, plane, x, line, k, fragments[plane]);
      }
    }
    return fragments;
  }
  const Value lane = builder.item() % warp_size;
  Fragments fragments(components(tile.layout.type), std::vector<Values>(lines / 8));
  for (int block = 0; block < lines / 8; ++block) {
    for (int k_block = 0; k_block < instruction.depth() / 4; ++k_block) {
      const auto [base, offset] = tile.layout.place(0, x + lane / 4, lane % 4, 8 * block, k + 4 * k_block);
      const Number element = tile.array.advanced("fragment", base).load(offset, 1, true);
      for (int part = 0; part < std::ssize(fragments); ++part)
        fragments[part][block].push_back(builder.let("widened", convert(element.part(part), Base::f64)));
    }
  }
  return fragments;
}

void multiply_add(Builder& builder, const Tile& tile, const Fragments& a, const Fragments& b,
                  const Terms& terms, const MatrixInstruction& instruction) {
  if (instruction.complex) return multiply_complex(builder, tile, a, b, terms, instruction);
  const int row_blocks = tile.layout().rows.count / 2;
  for (int col = 0; col < tile.layout().cols.count; col += instruction.col_blocks) {
    for (int component = 0; component < components(tile.type()); ++component) {
      std::vector<Values> totals(row_blocks);
      std::vector<Values> sums(row_blocks);
      for (int row = 0; row < row_blocks; ++row) {
        for (int index = 0; index < 2 * instruction.col_blocks; ++index) {
          const Value& total = tile.at(2 * row + index % 2, col + index / 2).part(component);
          totals[row].push_back(total);
          sums[row].push_back(terms.summed_apart ? builder.var("sum", zero(total.base())) : total);
        }
      }
      // Going along the rows first keeps instructions that depend on each other apart.
      for (const Term& term : terms.of_component[component]) {
        for (int row = 0; row < row_blocks; ++row)
          issue_term(builder, instruction, sums[row], a, b, term, row, col);
      }
      for (int row = 0; terms.summed_apart && row < row_blocks; ++row) {
        for (std::size_t index = 0; index < totals[row].size(); ++index)
          builder.add_to(totals[row][index], sums[row][index]);
      }
    }
  }
}

}  // namespace kiln
