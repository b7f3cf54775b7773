#include "kernels/substitute.hpp"

#include <cmath>

#include "kernels/chain.hpp"

namespace kiln {
namespace {

constexpr int warp = 32;

Value is_upper(const Operand& a) { return a.builder().let("is_upper", a.upper() > a.lower()); }

Number over_diagonal(Builder& builder, const Form& a, const Number& value, const Number& diagonal) {
  return a.diagonal == Diagonal::unit ? value : let(builder, "solved", divide(builder, value, diagonal));
}

/// c - a b, in an order that makes every operation a multiply-add.
Number minus_product(const Number& c, const Number& a, const Number& b) {
  if (!c.complex()) return c - a * b;
  return {c.re - a.re * b.re + a.im * b.im, c.im - a.im * b.re - a.re * b.im};
}

/// The value that lane `source` of the warp holds.
Value shuffle(Builder& builder, const Value& value, const Value& source) {
  const Value words = builder.let("words", reinterpret(value, Base::u32));
  Values received;
  for (int word = 0; word < words.width(); ++word) {
    received.push_back(builder.declare("received", Base::u32));
    builder.ptx({.text = "shfl.sync.idx.b32 %0, %1, %2, 31, -1;",
                 .written = {received.back()},
                 .read = {lane(words, word), source},
                 .touches_memory = false});
  }
  return builder.let("shuffled", reinterpret(join(received), value.base()));
}

/// Unknowns are numbered in the order of solving, so an upper triangle is a lower one read backwards.
class BlockSolve {
 public:
  BlockSolve(Builder& builder, const BlockSolveSpec& spec, const Value& item)
      : builder_(builder),
        spec_(spec),
        type_(arithmetic_type(spec.a.type)),
        size_(spec.block),
        a_(builder, "a", 0, spec.a, false, item),
        x_(builder, "x", 1, spec.x, true, item),
        backwards_(is_upper(a_)),
        band_(builder.let("band", max(a_.lower(), a_.upper()))),
        triangle_(Array::allocate(builder, "triangle", Space::local, type_, Index{size_} * (size_ + 1))),
        sums_(builder, type_, size_, spec.sharers),
        residuals_(Array::allocate(builder, "residuals", Space::local, type_, size_)) {
    if (spec.a.contiguous == Contiguous::cols) {
      std::tie(sharer_, row_) = split_number(builder, builder.item(), spec.sharers, "sharer", "row");
    } else {
      std::tie(row_, sharer_) = split_number(builder, builder.item(), size_, "row", "sharer");
    }
  }

  /// Leaves the block's triangle and right-hand side in local memory. Without a chain, this group has solved
  /// the earlier blocks itself.
  void gather(const Value& block, const Chain* chain) const {
    const Value first = builder_.let("first", block * size_);
    const Value row = builder_.let("unknown", first + row_);
    const Value inside = builder_.let("inside", row < a_.rows());
    builder_.loop(
        "col", sharer_, size_, spec_.sharers,
        [&](const Value& col) {
          triangle_.store(col * (size_ + 1) + row_,
                          a_.read(position(row), position(first + col), inside && col <= row_), true);
        },
        spec_.chained ? 4 : Builder::rolled);
    const Number sum = var(builder_, "sum", x_.read(position(row), 0, inside && equal(sharer_, 0)));
    const auto load_solved = [&](const Value& earlier, const Value& col) {
      const Value unknown = earlier * size_ + col;
      return x_.read(position(unknown), 0, row - unknown <= band_);
    };
    const Numbers nearest = chain == nullptr ? Numbers() : factors(row, block - 1, inside && block > 0);
    // Even in a narrow band a group waits for all but the last block, so that only one polls the mailbox.
    const Value reach = chain == nullptr ? band_ : max(band_, 2 * size_);
    builder_.loop(
        "earlier", max(first - reach, 0) / size_, chain == nullptr ? block : block - 1, 1,
        [&](const Value& earlier) {
          const Numbers loaded = factors(row, earlier, inside);
          if (chain != nullptr) chain->await(earlier);
          subtract(sum, loaded, [&](const Value& col) { return load_solved(earlier, col); });
        },
        Builder::rolled);
    builder_.when(chain == nullptr ? Value::truth(false) : block > 0, [&] {
      const Value own = builder_.item();
      builder_.when(own < size_, [&] { residuals_.store(own, chain->receive(own), true); });
      builder_.barrier();
      subtract(sum, nearest, [&](const Value& col) {
        return choose(row_ + size_ - col <= band_, residuals_.load(col, 1, true), filled(type_, 0));
      });
    });
    sums_.put(row_, sharer_, sum);
    sums_.collect([&](const Value& index, const Number& total) { residuals_.store(index, total, true); });
    builder_.barrier();
  }

  /// One barrier for each unknown.
  void solve_with_barriers(const Value& block) const {
    const Value first = builder_.let("first", block * size_);
    const Value row = builder_.let("own", builder_.item());
    builder_.loop(
        "col", 0, min(size_, a_.rows() - first), 1,
        [&](const Value& col) {
          builder_.when(row >= col && row < size_ && row - col <= band_, [&] {
            const Number solved =
                over_diagonal(builder_, spec_.a, residuals_.load(col, 1, true), entry(col, col));
            builder_.when(
                equal(row, col), [&] { x_.store(position(first + col), 0, solved); },
                [&] {
                  residuals_.store(row, residuals_.load(row, 1, true) - entry(row, col) * solved, true);
                });
          });
          builder_.barrier(true);
        },
        Builder::rolled);
  }

  /// Prepares the divisions of the first warp's unknowns. It depends on no other block.
  void invert_diagonal(const Value& block) {
    for (int first = 0; first < size_; first += warp) {
      const Value unknown = block * size_ + first + builder_.item();
      const Value at = position(unknown);
      quotients_.push_back(quick_quotient(a_.read(at, at, builder_.item() < warp && unknown < a_.rows())));
    }
  }

  /// The calling warp holds every 32nd unknown in each lane.
  void solve_with_shuffles(const Chain& chain) const {
    const Value lane = builder_.let("lane", builder_.item());
    Numbers residuals;
    for (int first = 0; first < size_; first += warp) {
      residuals.push_back(var(builder_, "residual", residuals_.load(lane + first, 1, true)));
    }
    for (int own = 0; own < std::ssize(residuals); ++own) {
      const auto eliminate = [&](const Value& source) {
        const Value col = source + own * warp;
        const Number solved = quotients_[own](residuals[own]).map([&](const Value& part) {
          return shuffle(builder_, part, source);
        });
        for (int later = own; later < std::ssize(residuals); ++later) {
          const Value row = lane + later * warp;
          const Number updated = minus_product(residuals[later], entry(row, col), solved);
          const Value reached = (later > own ? Value::truth(true) : row > col) && row - col <= band_;
          assign(builder_, residuals[later], choose(reached, updated, residuals[later]));
        }
      };
      builder_.loop("source", 0, warp, 1, eliminate, Builder::unrolled);
      chain.post(lane + own * warp, quotients_[own](residuals[own]));
    }
    for (int own = 0; own < std::ssize(residuals); ++own) {
      const Value row = lane + own * warp;
      const Value unknown = chain.link() * size_ + row;
      // A true division gives a real result exactly where there is an exact one.
      const Number solved = is_complex(type_)
                                ? quotients_[own](residuals[own])
                                : over_diagonal(builder_, spec_.a, residuals[own], entry(row, row));
      builder_.when(unknown < a_.rows(), [&] { x_.store(position(unknown), 0, solved); });
    }
  }

 private:
  using Quotient = std::function<Number(const Number&)>;

  /// This work-item's share of `row` in the columns of block `earlier`, with zeros beyond the band.
  [[nodiscard]] Numbers factors(const Value& row, const Value& earlier, const Value& wanted) const {
    Numbers loaded;
    for (int offset = 0; offset < size_; offset += spec_.sharers) {
      const Value col = builder_.let("col", earlier * size_ + sharer_ + offset);
      const Number factor =
          a_.array().load_if(wanted && row - col <= band_, a_.index(position(row), position(col)));
      loaded.push_back(spec_.a.conjugate ? conj(factor) : factor);
    }
    return loaded;
  }

  /// `solved` gives the unknown of a column within the block.
  void subtract(const Number& sum, const Numbers& loaded,
                const std::function<Number(const Value&)>& solved) const {
    Numbers unknowns;
    for (int offset = 0; offset < size_; offset += spec_.sharers)
      unknowns.push_back(solved(sharer_ + offset));
    for (std::size_t index = 0; index < loaded.size(); ++index) {
      assign(builder_, sum, minus_product(sum, loaded[index], unknowns[index]));
    }
  }

  [[nodiscard]] Value position(const Value& unknown) const {
    return choose(backwards_, a_.rows() - 1 - unknown, unknown);
  }

  [[nodiscard]] Number entry(const Value& row, const Value& col) const {
    return triangle_.load(col * (size_ + 1) + row, 1, true);
  }

  /// Division by `diagonal` with nothing slow between a residual and its quotient. A power of two keeps the
  /// reciprocal of a huge or tiny diagonal in range.
  [[nodiscard]] Quotient quick_quotient(const Number& diagonal) const {
    if (spec_.a.diagonal == Diagonal::unit) return [](const Number& value) { return value; };
    const Base base = diagonal.re.base();
    const auto power = [&](int exponent) { return Value::real(std::ldexp(1.0, exponent), base); };
    const int limit = base == Base::f64 ? 1000 : 100;
    const Value size = largest_part(diagonal);
    const Number scale{builder_.let(
        "scale", choose(size < power(-limit), power(60), choose(size > power(limit), power(-60), power(0))))};
    const Number reciprocal =
        let(builder_, "reciprocal",
            divide(builder_, filled(type_, 1), let(builder_, "scaled", scale * diagonal)));
    if (!reciprocal.complex()) return [=](const Number& value) { return value * reciprocal * scale; };
    // The terms of a complex product can be larger than both parts of their sum.
    const Number share{builder_.let("share", choose(largest_part(reciprocal) > 1, power(-1), power(0)))};
    const Number first = let(builder_, "first_factor", reciprocal * share);
    const Number second{builder_.let("second_factor", scale.re / share.re)};
    return [=](const Number& value) { return value * first * second; };
  }

  Builder& builder_;
  const BlockSolveSpec& spec_;
  Type type_;
  int size_;
  Operand a_;
  Operand x_;
  Value backwards_;
  Value band_;
  Array triangle_;
  GroupSums sums_;
  Array residuals_;
  std::vector<Quotient> quotients_;
  Value row_;
  Value sharer_;
};

void solve_chained(Builder& builder, const BlockSolveSpec& spec, const Value& blocks) {
  const Pointer counters = Operand(builder, "counters", 2, {.type = Type::u32}, true).array().pointer();
  const Chain chain(builder, counters, blocks, arithmetic_type(spec.a.type), spec.block);
  BlockSolve solve(builder, spec, chain.item());
  solve.invert_diagonal(chain.link());
  solve.gather(chain.link(), &chain);
  builder.return_if(builder.item() >= warp);
  solve.solve_with_shuffles(chain);
  chain.finish();
}

}  // namespace

void generate(Builder& builder, const SerialTriangleSpec& spec) {
  builder.start(spec.solves ? "solve_serial" : "multiply_serial", 1);
  if (spec.run > 1) builder.target_cpu(Builder::Lanes::any_order);
  const Value item = builder.let("item", builder.group());
  const Operand a(builder, "a", 0, spec.a, false, item);
  const Operand x(builder, "x", 1, spec.x, true, item);
  const Value upper = is_upper(a);
  const Value n = a.rows();
  const Value band = builder.let("band", max(a.lower(), a.upper()));
  // Both forms go down a column of `lines`, on the stored side of the diagonal.
  const Operand lines = spec.by_columns ? a : a.transposed();
  const Value descends = spec.solves ? upper : !upper;
  builder.loop("count", 0, n, 1, [&](const Value& count) {
    const Value k = builder.let("k", choose(descends, n - 1 - count, count));
    const Value before = spec.by_columns ? upper : !upper;
    const Value begin = builder.let("begin", choose(before, max(k - band, 0), k + 1));
    const Value end = builder.let("end", choose(before, k, min(k + 1 + band, n)));
    const Walk walk{.run = spec.run};
    // The lines are too short for the hardware to fetch ahead.
    const Value soon = k + choose(descends, -8, 8);
    const auto load_line = [&](const Value& at, int run) {
      if (run > 1) lines.prefetch(at, soon, run);
      return lines.load(at, k, run);
    };
    const Number diagonal = a.read(k, k);
    const Number own = x.load(k, 0);
    if (spec.by_columns) {
      const Number result =
          spec.solves ? over_diagonal(builder, spec.a, own, diagonal) : scaled(diagonal, own);
      x.store(k, 0, result);
      return walk_vector(builder, walk, begin, end, [&](const Values& at, int run) {
        const Number rest = x.load(at[0], 0, run);
        const Number column = load_line(at[0], run);
        x.store(at[0], 0, spec.solves ? rest - column * result : rest + column * own);
      });
    }
    const Number sum = var(builder, "sum", filled(spec.a.type, 0));
    const Number wide = var(builder, "wide_sum", filled(spec.a.type, 0, spec.run));
    walk_vector(builder, walk, begin, end, [&](const Values& at, int run) {
      const Number known = x.load(at[0], 0, run);
      add_to(builder, run == 1 ? sum : wide, load_line(at[0], run) * known);
    });
    if (spec.run > 1) add_to(builder, sum, sum_lanes(builder, wide));
    x.store(k, 0,
            spec.solves ? over_diagonal(builder, spec.a, let(builder, "residual", own - sum), diagonal)
                        : scaled(diagonal, own) + sum);
  });
}

void generate(Builder& builder, const BlockSolveSpec& spec) {
  builder.start(spec.chained ? "solve_chained" : "solve_blocks", spec.block * spec.sharers);
  const Value blocks = builder.integer("blocks", 0);
  if (spec.chained) return solve_chained(builder, spec, blocks);
  const BlockSolve solve(builder, spec, builder.let("item", builder.group()));
  builder.loop(
      "block", 0, blocks, 1,
      [&](const Value& block) {
        solve.gather(block, nullptr);
        solve.solve_with_barriers(block);
      },
      Builder::rolled);
}

Index local_bytes(const BlockSolveSpec& spec) {
  return Index{spec.block} * (spec.block + 2) * bytes_of(arithmetic_type(spec.a.type)) +
         GroupSums::local_bytes(spec.a.type, spec.block, spec.sharers) + 64;
}

}  // namespace kiln
