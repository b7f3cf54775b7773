#include "tile/copy.hpp"

#include <fmt/core.h>

#include <numeric>

namespace kiln {

void read_block(const Operand& source, const Value& row, const Value& col, int run, int count,
                const BlockSink& sink) {
  Builder& builder = source.builder();
  const Form& form = source.form();
  const Region region{row, col, run, count};
  const bool mirrored = form.outside != Outside::zero;
  const auto whole = [&](const Operand& from, bool conjugate) {
    const Numbers lines = from.load_block(row, col, run, count, true);
    for (int line = 0; line < count; ++line) sink(0, line, conjugate ? conj(lines[line]) : lines[line]);
  };
  const auto zeros = [&] {
    builder.loop(
        "j", 0, count, 1, [&](const Value& j) { sink(0, j, filled(form.type, 0, run)); }, Builder::rolled);
  };
  const auto by_elements = [&] {
    builder.loop(
        "element", 0, run * count, 1,
        [&](const Value& element) {
          const Value i = builder.let("down", element % run);
          const Value j = builder.let("across", element / run);
          sink(i, j, source.read(row + i, col + j, source.contains(row + i, col + j)));
        },
        builder.group_size() == 1 ? Builder::rolled : 4);
  };
  builder.when(
      source.is_plain(region), [&] { whole(source, false); },
      [&] {
        builder.when(
            mirrored ? source.transposed().is_plain(region) : Value::truth(false),
            [&] { whole(source.transposed(), form.outside == Outside::conjugate_mirror); },
            [&] {
              const Value empty =
                  !source.contains(row, col) || (mirrored ? Value::truth(false) : source.is_outside(region));
              builder.when(empty, zeros, by_elements);
            });
      });
}

GroupCopy::GroupCopy(Operand source, const LocalLayout& layout, Value row, bool asynchronous)
    : source_(std::move(source)),
      layout_(layout),
      row_(std::move(row)),
      asynchronous_(asynchronous),
      along_k_(source_.form().contiguous == Contiguous::cols) {
  Builder& builder = source_.builder();
  const int items = builder.group_size();
  const int length = along_k_ ? layout.depth : layout.extent;
  const int lines = along_k_ ? layout.extent : layout.depth;
  run_ = std::gcd(source_.form().aligned, length);
  // Work-items form a grid that steps over the tile.
  const int grid_length = std::gcd(length / run_, items);
  const int grid_lines = items / grid_length;
  const Value along = builder.let("copy_along", builder.item() % grid_length * run_);
  const Value line = builder.let("copy_line", builder.item() / grid_length);
  x_ = along_k_ ? line : along;
  k_ = along_k_ ? along : line;
  for (int plane = 0; plane < layout.planes; ++plane) {
    for (int first_line = 0; first_line < lines; first_line += grid_lines) {
      const Value wanted = first_line + grid_lines <= lines ? Value::truth(true) : line < lines - first_line;
      for (int first = 0; first < length; first += grid_length * run_) {
        pieces_.push_back({plane, along_k_ ? first_line : first, along_k_ ? first : first_line, wanted});
        if (!asynchronous) in_flight_.push_back(var(builder, "in_flight", filled(layout.type, 0, run_)));
      }
    }
  }
}

Value GroupCopy::is_plain(const Value& k) const {
  return source_.is_plain({row_, k, layout_.extent, layout_.depth});
}

Value GroupCopy::plane_offset(int plane) const {
  return plane == 0 ? 0 : source_.col_stride() / layout_.planes * plane;
}

void GroupCopy::copy_by_elements(const Value& k, const Array& target) const {
  Builder& builder = source_.builder();
  const int elements = layout_.extent * layout_.depth;
  const int passes = ceil_div(elements, builder.group_size());
  builder.loop(
      "pass", 0, passes, 1,
      [&](const Value& pass) {
        const Value element = builder.let("element", builder.item() + pass * builder.group_size());
        builder.when(elements % builder.group_size() == 0 ? Value::truth(true) : element < elements, [&] {
          const Value x = builder.let("x", along_k_ ? element / layout_.depth : element % layout_.extent);
          const Value step =
              builder.let("step", along_k_ ? element % layout_.depth : element / layout_.extent);
          target.store(layout_.index(0, x, step),
                       source_.read(row_ + x, k + step, source_.contains(row_ + x, k + step)), true);
        });
      },
      std::gcd(passes, 8));
}

void GroupCopy::copy_runs(const Value& wanted, const Value& k, const Array& target, std::size_t begin,
                          std::size_t end, bool ragged) const {
  Builder& builder = source_.builder();
  const bool linear = source_.form().row_growth == 0 && source_.form().col_growth == 0;
  const Array first = source_.array().advanced("first", linear ? source_.index(row_ + x_, k + k_) : 0);
  for (std::size_t index = begin; index < end; ++index) {
    const Piece& piece = pieces_[index];
    const Value row = row_ + x_ + piece.x;
    const Value col = k + k_ + piece.k;
    const Value from =
        plane_offset(piece.plane) + (linear ? source_.index(piece.x, piece.k) : source_.index(row, col));
    const Value inside = ragged ? builder.let("inside", source_.contains(row, col)) : Value::truth(true);
    if (!asynchronous_) {
      if (ragged) assign(builder, in_flight_[index], filled(layout_.type, 0, run_));
      builder.when(piece.wanted && inside, [&] {
        assign(builder, in_flight_[index], first.load(from, run_, source_.form().whole_elements));
      });
      continue;
    }
    // A predicate, unlike a branch, lets the compiler mix these with the multiplications. Only 16-byte copies
    // may bypass the L1 cache. A source size of zero reads nothing and writes zeros.
    const int bytes = run_ * bytes_of(layout_.type);
    builder.ptx(
        {.text = fmt::format("{{ .reg .pred wanted; setp.ne.b32 wanted, %2, 0; @wanted "
                             "cp.async.{}.shared.global [%0], [%1], {}{}; }}",
                             bytes == 16 ? "cg" : "ca", bytes, ragged ? ", %3" : ""),
         .read = {LocalTile{target, layout_}.address(layout_.place(piece.plane, x_, k_, piece.x, piece.k)),
                  choose(inside, first.address(from), source_.array().address(0)),
                  convert(wanted && piece.wanted, Base::i32), choose(inside, bytes, 0)}});
  }
}

void GroupCopy::start(const Value& wanted, const Value& k, const Array& target, int share, int shares) const {
  Builder& builder = source_.builder();
  const Value plain = builder.let("plain", wanted && is_plain(k));
  const auto awkward = [&] {
    builder.when(wanted, [&] {
      if (source_.form().general()) {
        copy_runs(Value::truth(true), k, target, 0, pieces_.size(), true);
      } else if (asynchronous_) {
        copy_by_elements(k, target);
      }
    });
  };
  const auto plain_runs = [&] {
    copy_runs(plain, k, target, pieces_.size() * share / shares, pieces_.size() * (share + 1) / shares,
              false);
  };
  if (!asynchronous_)
    return builder.when(plain, plain_runs, source_.form().general() ? awkward : Builder::Body());
  if (share == 0) builder.when(!plain, awkward);
  plain_runs();
}

void GroupCopy::finish(const Value& wanted, const Value& k, const Array& target) const {
  if (asynchronous_) return;
  Builder& builder = source_.builder();
  const auto from_registers = [&] {
    const Array first = target.advanced("first", layout_.index(0, x_, k_));
    // A run along K is scattered over the lines of the tile.
    const int together = along_k_ ? 1 : run_;
    for (std::size_t index = 0; index < pieces_.size(); ++index) {
      const Piece& piece = pieces_[index];
      builder.when(piece.wanted, [&] {
        for (int element = 0; element < run_; element += together) {
          first.store(layout_.index(piece.plane, piece.x, piece.k + element),
                      lanes(in_flight_[index], element, together), true);
        }
      });
    }
  };
  builder.when(wanted, [&] {
    builder.when(source_.form().general() ? Value::truth(true) : is_plain(k), from_registers,
                 [&] { copy_by_elements(k, target); });
  });
}

}  // namespace kiln
