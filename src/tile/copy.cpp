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
        "across", 0, count, 1,
        [&](const Value& j) {
          Numbers elements;
          for (int i = 0; i < run; ++i)
            elements.push_back(source.read(row + i, col + j, source.contains(row + i, col + j)));
          sink(0, j, let(builder, "gathered", join(elements)));
        },
        Builder::rolled);
  };
  // A CPU fills the block by vectors, and then visits only the elements that exist.
  const auto zeros_then_elements = [&](const Value& empty) {
    zeros();
    const Value height = builder.let("height", min(source.rows() - row, run));
    builder.loop(
        "across", 0, builder.let("width", choose(empty, 0, min(source.cols() - col, count))), 1,
        [&](const Value& j) {
          builder.loop(
              "down", 0, height, 1, [&](const Value& i) { sink(i, j, source.read(row + i, col + j)); },
              Builder::rolled);
        },
        Builder::rolled);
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
              if (builder.targets_cpu()) return zeros_then_elements(empty);
              builder.when(empty, zeros, by_elements);
            });
      });
}

GroupCopy::GroupCopy(const Operand& source, const LocalLayout& layout, const Value& row, bool asynchronous)
    : GroupCopy(source, layout, row, asynchronous, source.form().aligned) {
  // The image lies across the tile's lines, so it comes an element at a time.
  if (asynchronous && source.form().outside != Outside::zero && !is_16_bit(layout.type))
    mirror_.reset(new GroupCopy(source.transposed(), layout, row, true, 1));
}

GroupCopy::GroupCopy(Operand source, const LocalLayout& layout, Value row, bool asynchronous, int most)
    : source_(std::move(source)),
      layout_(layout),
      row_(std::move(row)),
      asynchronous_(asynchronous),
      along_k_(source_.form().contiguous == Contiguous::cols) {
  Builder& builder = source_.builder();
  const int items = builder.group_size();
  const int length = along_k_ ? layout.depth : layout.extent;
  const int lines = along_k_ ? layout.extent : layout.depth;
  run_ = std::gcd(most, length);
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
        if (!asynchronous) in_flight_.push_back(var(builder, "in_flight", zeros()));
      }
    }
  }
}

Number GroupCopy::zeros() const {
  return takes_bits() ? Number{Value("0u", Base::u32)} : filled(layout_.type, 0, run_);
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

void GroupCopy::fetch_runs(const Value& k, bool ragged) const {
  Builder& builder = source_.builder();
  const bool linear = source_.form().row_growth == 0 && source_.form().col_growth == 0;
  const Array first = source_.array().advanced("first", linear ? source_.index(row_ + x_, k + k_) : 0);
  for (std::size_t index = 0; index < pieces_.size(); ++index) {
    const Piece& piece = pieces_[index];
    const Value row = row_ + x_ + piece.x;
    const Value col = k + k_ + piece.k;
    const Value from =
        plane_offset(piece.plane) + (linear ? source_.index(piece.x, piece.k) : source_.index(row, col));
    if (ragged) assign(builder, in_flight_[index], zeros());
    builder.when(piece.wanted && (ragged ? source_.contains(row, col) : Value::truth(true)), [&] {
      assign(builder, in_flight_[index],
             takes_bits() ? Number{first.pointer()[from]}
                          : first.load(from, run_, source_.form().whole_elements));
    });
  }
}

// Each run's address and mask are worked out inside its PTX. Given the chance, the compiler computes them all
// before the loop, and then has no registers left for the product.
void GroupCopy::stream_runs(const Value& wanted, const Value& k, const Array& target, int share,
                            int shares) const {
  Builder& builder = source_.builder();
  const bool general = source_.form().general();
  const Operand lines = along_k_ ? source_.transposed() : source_;
  const Value along = builder.let("along", along_k_ ? k + k_ : row_ + x_);
  const Value line = builder.let("line", along_k_ ? row_ + x_ : k + k_);
  const Value first = builder.let("first", source_.array().address(lines.index(along, line)));
  const Value stride = builder.let("stride", lines.col_stride() / layout_.planes);
  const Value lines_left = builder.let("lines_left", convert(min(lines.cols() - line, 4096), Base::i32));
  const int size = bytes_of(layout_.type);
  for (std::size_t index = pieces_.size() * share / shares; index < pieces_.size() * (share + 1) / shares;
       ++index) {
    const Piece& piece = pieces_[index];
    const int more_along = along_k_ ? piece.k : piece.x;
    const int more_lines = along_k_ ? piece.x : piece.k;
    // Runs past a general matrix's edge become zeros without being read. Other matrices skip awkward steps.
    const Value issued = piece.wanted && (general ? Value::truth(true) : wanted);
    const Value limit =
        general ? choose(wanted && along + more_along < lines.rows(), lines_left, 0) : Value(4096);
    builder.ptx(
        {.text = fmt::format("{{ .reg .pred issued, outside; .reg .b64 from; mad.{} from, %2, {}, %1;\n"
                             "setp.ne.b32 issued, %3, 0; setp.le.s32 outside, %4, {};\n"
                             "@issued cp.async.{}.shared.global [%0], [from + {}], {}, outside; }}",
                             stride.base() == Base::i64 ? "lo.s64" : "wide.s32",
                             (more_lines * layout_.planes + piece.plane) * size, more_lines,
                             run_ * size == 16 ? "cg" : "ca", more_along * size, run_ * size),
         .read = {LocalTile{target, layout_}.address(layout_.place(piece.plane, x_, k_, piece.x, piece.k)),
                  first, stride, convert(issued, Base::i32), limit}});
  }
}

void GroupCopy::start(const Value& wanted, const Value& k, const Array& target, int share, int shares) const {
  Builder& builder = source_.builder();
  const bool general = source_.form().general();
  if (!asynchronous_ && share > 0) return;
  if (asynchronous_ && general) return stream_runs(wanted, k, target, share, shares);
  const Value plain = builder.let("plain", wanted && is_plain(k));
  if (asynchronous_) {
    const Value mirrored =
        builder.let("mirrored", mirror_ ? wanted && mirror_->is_plain(k) : Value::truth(false));
    if (share == 0) builder.when(wanted && !plain && !mirrored, [&] { copy_by_elements(k, target); });
    return builder.when(
        mirrored, [&] { mirror_->stream_runs(Value::truth(true), k, target, share, shares); },
        [&] { stream_runs(plain, k, target, share, shares); });
  }
  builder.when(
      plain, [&] { fetch_runs(k, false); },
      [&] { builder.when(wanted && Value::truth(general), [&] { fetch_runs(k, true); }); });
}

void GroupCopy::settle(const Value& wanted, const Value& k, const Array& target) const {
  if (!mirror_ || source_.form().outside != Outside::conjugate_mirror) return;
  Builder& builder = source_.builder();
  builder.when(wanted && mirror_->is_plain(k), [&] {
    for (const Piece& piece : mirror_->pieces_) {
      const auto [base, offset] = layout_.place(0, mirror_->x_, mirror_->k_, piece.x, piece.k);
      const Value imaginary = target.pointer()[(base + offset) * 2 + 1];
      builder.when(piece.wanted, [&] { builder.assign(imaginary, -imaginary); });
    }
  });
}

void GroupCopy::finish(const Value& wanted, const Value& k, const Array& target) const {
  if (asynchronous_) return;
  Builder& builder = source_.builder();
  const auto from_registers = [&] {
    // A run along K is scattered over the lines of the tile.
    const int together = along_k_ ? 1 : run_;
    for (std::size_t index = 0; index < pieces_.size(); ++index) {
      const Piece& piece = pieces_[index];
      builder.when(piece.wanted, [&] {
        for (int element = 0; element < run_; element += together) {
          const auto [base, offset] = layout_.place(piece.plane, x_, k_, piece.x, piece.k + element);
          const Array place = target.advanced("place", base);
          if (takes_bits()) return place.store_bits(offset, convert(in_flight_[index].re, Base::u16), true);
          place.store(offset, lanes(in_flight_[index], element, together), true);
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
