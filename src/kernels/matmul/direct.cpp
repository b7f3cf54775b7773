// The pipelines with no local memory: each work-item loads its own factors, from buffers or from images.
#include "kernels/matmul/repair.hpp"

namespace kiln::matmul {
namespace {

/// Gives `count` runs of `run` rows from row `x`, for neighbouring values of K.
using Fetch = std::function<Numbers(const Value& x, int run)>;

std::vector<Line> lines_of(const Axis& axis, const Value& origin, int width, const Fetch& fetch) {
  const bool scalars = width == 0;
  std::vector<Line> lines;
  for (int index = 0; index < axis.count; index += axis.inner) {
    const Numbers runs = fetch(origin + axis.base + axis.offset(index), scalars ? axis.inner : width);
    lines.resize(runs.size());
    for (std::size_t k = 0; k < runs.size(); ++k) append(lines[k], 0, runs[k], scalars);
  }
  return lines;
}

Fetch from_image(Builder& builder, const Value& image, Type type, const Value& k) {
  return [&builder, image, type, k](const Value& x, int run) -> Numbers {
    const Value position = join({convert(x / run, Base::i32), convert(k, Base::i32)});
    const Value texel = builder.let(
        "texel", reinterpret(call("read_imageui", {image, position}, Base::u32, 4), arithmetic_base(type)));
    if (!is_complex(type)) return {{texel}};
    return {{lanes(texel, 0, run, 2), lanes(texel, 1, run, 2)}};
  };
}

Fetch by_blocks(const Operand& factor, const Value& k, int depth) {
  return [&factor, k, depth](const Value& x, int run) { return factor.load_block(x, k, run, depth, true); };
}

Fetch by_elements(const Operand& factor, const Value& k) {
  return [&factor, k](const Value& x, int run) -> Numbers {
    Numbers elements;
    for (int index = 0; index < run; ++index)
      elements.push_back(factor.read(x + index, k, x + index < factor.rows()));
    return {let(factor.builder(), "gathered", join(elements))};
  };
}

}  // namespace

void generate_direct(Builder& builder, const ProductSpec& spec, std::string_view activations) {
  const Strategy& strategy = spec.strategy;
  const Value number =
      builder.let("work", builder.group() * spec.tiles_per_group() + builder.item() / spec.workers());
  builder.return_if(number >= work_count(builder));
  const Work work(builder, spec, activations, number);
  builder.return_if(work.is_idle());
  const bool images = strategy.pipeline == Pipeline::image;
  const Placement place = work.placement(!images);
  const Tile tile(builder, "sum", spec.type,
                  interleaved_layout(builder, builder.item() % spec.workers(), strategy.tile_m,
                                     strategy.tile_n, strategy.item_m, strategy.item_n, strategy.vector));
  const auto multiply = [&](const Fetch& a, const Fetch& b) {
    const std::vector<Line> rows = lines_of(tile.layout().rows, place.row, strategy.vector, a);
    const std::vector<Line> cols = lines_of(tile.layout().cols, place.col, 0, b);
    multiply_add(builder, tile, rows, cols, work.terms(), strategy.multiply);
  };

  if (images) {
    const Value a = builder.image("a_image", view_a, false);
    const Value b = builder.image("b_image", view_b, false);
    builder.loop(
        "k", work.k.begin, work.k.end, 1,
        [&](const Value& k) {
          multiply(from_image(builder, a, spec.type, k), from_image(builder, b, spec.type, k));
        },
        strategy.tile_k);
    repair(work, tile, place, work.k, [&](ViewSlot factor, const Value& x, const Value& k) {
      const Number texel = from_image(builder, factor == view_a ? a : b, spec.type, k)(x, strategy.vector)[0];
      Number element = lanes(texel, 0, 1);
      for (int index = 1; index < strategy.vector; ++index)
        element = choose(equal(x % strategy.vector, index), lanes(texel, index, 1), element);
      return element;
    });
    return work.output.write(tile, place);
  }
  const Operand a = work.factor(view_a);
  const Operand b = work.factor(view_b);
  builder.loop(
      "k", work.k.begin, work.k.end, strategy.tile_k,
      [&](const Value& k) {
        builder.when(
            a.is_plain({place.row, k, place.rows, strategy.tile_k}) &&
                b.is_plain({place.col, k, place.cols, strategy.tile_k}),
            [&] { multiply(by_blocks(a, k, strategy.tile_k), by_blocks(b, k, strategy.tile_k)); },
            [&] {
              builder.loop(
                  "line", k, min(k + strategy.tile_k, work.k.end), 1,
                  [&](const Value& line) { multiply(by_elements(a, line), by_elements(b, line)); },
                  Builder::rolled);
            });
      },
      Builder::rolled);
  repair(work, tile, place, work.k);
  work.output.write(tile, place);
}

}  // namespace kiln::matmul
