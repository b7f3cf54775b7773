#include "tile/operand.hpp"

namespace kiln {
namespace {

using Source = Binding::Source;

Array item_array(Builder& builder, const std::string& name, int slot, const Form& form, bool writable,
                 const Value& item) {
  const auto wide = [&](Source source, const char* suffix) {
    return builder.parameter({source, slot, Base::i64, 1, name + suffix});
  };
  const Pointer buffer =
      builder.buffer({Source::buffer, slot, storage_base(form.type), 1, name + "_buffer"}, writable);
  Value offset = wide(Source::offset, "_offset");
  if (form.listed) {
    const Pointer lists = builder.buffer({Source::constants, 0, Base::i64, 1, "offset_lists"}, false);
    offset = offset + lists[wide(Source::offset_list, "_offset_list") + item];
  } else if (!item.is(0)) {
    offset = offset + item * wide(Source::batch_stride, "_batch_stride");
  }
  return Array(builder, buffer, form.type).advanced(name, offset);
}

/// The offset of line `line` when its stride grows from one line to the next.
Value line_offset(const Value& line, const Value& stride, int growth) {
  if (growth == 0) return line * stride;
  const Value triangle = line * (line - 1) / 2;
  return growth > 0 ? line * stride + triangle : line * stride - triangle;
}

}  // namespace

Operand::Operand(Builder& builder, std::string name, int slot, const Form& form, bool writable,
                 const Value& item)
    : builder_(&builder),
      name_(std::move(name)),
      slot_(slot),
      form_(form),
      array_(item_array(builder, name_, slot, form, writable, item)) {}

Operand Operand::transposed() const {
  Operand other = *this;
  other.transposed_ = !transposed_;
  std::swap(other.form_.row_growth, other.form_.col_growth);
  if (form_.contiguous != Contiguous::neither) {
    other.form_.contiguous = form_.contiguous == Contiguous::rows ? Contiguous::cols : Contiguous::rows;
  }
  return other;
}

Operand Operand::or_if(const Value& condition, const Operand& other) const {
  if (condition.constant()) return condition.is(0) ? *this : other;
  Operand either = *this;
  either.array_ = {*builder_, builder_->either(name_, condition, other.array_.pointer(), array_.pointer()),
                   form_.type};
  either.substitute_ = {condition, other.name_, other.slot_};
  return either;
}

Value Operand::field(Source source, Source if_transposed) const {
  constexpr std::array suffixes{"", "",       "_rows", "_cols", "_row_stride", "_col_stride",
                                "", "_lower", "_upper"};
  const Source bound = transposed_ ? if_transposed : source;
  const auto of = [&](int slot, const std::string& name) {
    return builder_->parameter(
        {bound, slot, builder_->index_base(), 1, name + suffixes.at(static_cast<std::size_t>(bound))});
  };
  const Value own = of(slot_, name_);
  const bool differs = substitute_ && (bound == Source::row_stride || bound == Source::col_stride);
  return differs ? choose(substitute_->condition, of(substitute_->slot, substitute_->name), own) : own;
}

Value Operand::rows() const { return field(Source::rows, Source::cols); }
Value Operand::cols() const { return field(Source::cols, Source::rows); }
Value Operand::lower() const { return field(Source::lower, Source::upper); }
Value Operand::upper() const { return field(Source::upper, Source::lower); }

Value Operand::row_stride() const {
  return form_.contiguous == Contiguous::rows ? 1 : field(Source::row_stride, Source::col_stride);
}

Value Operand::col_stride() const {
  return form_.contiguous == Contiguous::cols ? 1 : field(Source::col_stride, Source::row_stride);
}

Value Operand::index(const Value& row, const Value& col) const {
  const Value down = row.is(0) ? 0 : line_offset(row, row_stride(), form_.row_growth);
  return col.is(0) ? down : down + line_offset(col, col_stride(), form_.col_growth);
}

Value Operand::contains(const Value& row, const Value& col) const { return row < rows() && col < cols(); }

Value Operand::stores(const Value& row, const Value& col) const {
  return form_.banded ? row - col <= lower() && col - row <= upper() : Value::truth(true);
}

Value Operand::is_plain(const Region& region) const {
  const Value last_row = region.row + (region.rows - 1);
  const Value last_col = region.col + (region.cols - 1);
  Value plain = contains(last_row, last_col);
  if (form_.banded) plain = plain && last_row - region.col <= lower() && last_col - region.row <= upper();
  if (form_.diagonal != Diagonal::stored) plain = plain && (last_row < region.col || last_col < region.row);
  return plain;
}

Value Operand::is_outside(const Region& region) const {
  if (!form_.banded) return Value::truth(false);
  return region.row - (region.col + (region.cols - 1)) > lower() ||
         region.col - (region.row + (region.rows - 1)) > upper();
}

Number Operand::read(const Value& row, const Value& col, const Value& wanted) const {
  Builder& builder = *builder_;
  const Value i = builder.let("i", row);
  const Value j = builder.let("j", col);
  const Value stored = builder.let("stored", stores(i, j));
  const bool mirrored = form_.outside != Outside::zero;
  Value touched = wanted && (mirrored ? stored || stores(j, i) : stored);
  if (form_.diagonal == Diagonal::unit) touched = touched && unequal(i, j);

  Number value = array_.load_if(touched, mirrored ? choose(stored, index(i, j), index(j, i)) : index(i, j),
                                form_.whole_elements);
  if (form_.outside == Outside::conjugate_mirror) value = choose(stored, value, conj(value));
  if (form_.diagonal == Diagonal::unit) value = choose(wanted && equal(i, j), filled(form_.type, 1), value);
  if (form_.diagonal == Diagonal::real) value = choose(equal(i, j), Number{value.re}, value);
  return let(builder, name_ + "_element", form_.conjugate ? conj(value) : value);
}

bool Operand::is_aligned(int run, bool on_multiple) const {
  if (run == 1) return form_.whole_elements;
  return on_multiple && form_.whole_elements && form_.aligned >= std::min(run, widest_run(form_.type));
}

Number Operand::load(const Value& row, const Value& col, int run, bool on_multiple) const {
  Number value;
  if (run == 1 || form_.contiguous == Contiguous::rows) {
    value = array_.load(index(row, col), run, is_aligned(run, on_multiple));
  } else {
    Numbers elements;
    for (int step = 0; step < run; ++step)
      elements.push_back(
          array_.load(index(row + array_.element_in(step, run), col), 1, form_.whole_elements));
    value = let(*builder_, "gathered", join(elements));
  }
  return form_.conjugate ? conj(value) : value;
}

Number Operand::load_if(const Value& wanted, const Value& row, const Value& col, int run) const {
  const Number value = array_.load_if(wanted, index(row, col), is_aligned(run, true), run);
  return form_.conjugate ? conj(value) : value;
}

Numbers Operand::load_block(const Value& row, const Value& col, int run, int count, bool on_multiple) const {
  if (form_.contiguous == Contiguous::cols && count > 1) {
    return transpose(*builder_, transposed().load_block(col, row, count, run, on_multiple));
  }
  Numbers lines;
  for (int line = 0; line < count; ++line) lines.push_back(load(row, col + line, run, on_multiple));
  return lines;
}

void Operand::prefetch(const Value& row, const Value& col, int run) const {
  const int line = 64 / bytes_of(form_.type);
  for (int first = 0; first < run; first += line)
    builder_->prefetch(array_.pointer().at(index(row + first, col) * components(form_.type)));
}

void Operand::store(const Value& row, const Value& col, const Number& value, bool on_multiple) const {
  const Number stored = form_.conjugate ? conj(value) : value;
  const int run = value.width();
  if (run == 1 || form_.contiguous == Contiguous::rows) {
    return array_.store(index(row, col), stored, is_aligned(run, on_multiple));
  }
  const Number whole = let(*builder_, "scattered", stored);
  for (int step = 0; step < run; ++step) {
    array_.store(index(row + array_.element_in(step, run), col), lanes(whole, step, 1), form_.whole_elements);
  }
}

Numbers transpose(Builder& builder, const Numbers& lines) {
  const int count = static_cast<int>(lines.size());
  const int width = lines.front().width();
  if (count == width && count > 4) {
    // Rounds of even and odd lanes are what SIMD units shuffle in one instruction.
    Numbers current = lines;
    for (int round = 1; round < count; round *= 2) {
      Numbers next;
      for (int parity = 0; parity < 2; ++parity) {
        const auto every_other = [&](const Value& part) { return lanes(part, parity, width / 2, 2); };
        const auto turn = [&](const Value& a, const Value& b) {
          return builder.shuffle(parity == 0 ? "even" : "odd", a, b,
                                 [&](int each) { return 2 * each + parity; });
        };
        for (int line = 0; line < count; line += 2) {
          const Number& a = current[line];
          const Number& b = current[line + 1];
          next.push_back(builder.targets_cpu()
                             ? Number{turn(a.re, b.re), a.complex() ? turn(a.im, b.im) : Value()}
                             : let(builder, "turned", join({a.map(every_other), b.map(every_other)})));
        }
      }
      current = next;
    }
    return current;
  }
  Numbers turned;
  for (int index = 0; index < width; ++index) {
    Numbers elements;
    for (const Number& line : lines) elements.push_back(lanes(line, index, 1));
    turned.push_back(let(builder, "turned", join(elements)));
  }
  return turned;
}

}  // namespace kiln
