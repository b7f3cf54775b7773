#include "plan/level3/steps.hpp"

#include <bit>

#include "kernels/matmul/expression.hpp"
#include "plan/level3/ranking.hpp"
#include "tile/hopper.hpp"

namespace kiln {
namespace {

using namespace matmul;

/// The factors as the kernel reads them. The product's own views still say where they are zero.
struct Factors {
  View a;
  View b;
  View maps{};
};

struct Pack {
  View source;
  View copy;
  PackSpec spec;

  [[nodiscard]] Index groups() const {
    return ceil_div(copy.rows, spec.tile_rows()) * ceil_div(copy.cols, spec.tile_cols()) * copy.count;
  }
};

Pack pack_of(const Device& device, const View& source, const View& copy, Packing packing) {
  PackSpec spec{form_of(source, device.cpu ? 1 : widest_run(source.type)), copy.type, packing};
  const int group = std::min(256, static_cast<int>(std::bit_floor(static_cast<unsigned>(device.max_group))));
  if (packing == Packing::image) {
    spec.run = static_cast<std::uint8_t>(widest_run(copy.type));
    spec.count = 1;
    spec.down = static_cast<std::uint8_t>(std::min(group, 8));
    spec.across = static_cast<std::uint8_t>(std::min(group, 64) / spec.down);
  } else if (device.cpu) {
    spec.run = spec.count =
        static_cast<std::uint8_t>(std::max(device.vector_bytes / bytes_of(arithmetic_type(source.type)), 8));
    spec.passes = 16;
  } else {
    // Each work-item writes 16 bytes at a time, and reads as many whichever way the source lies.
    spec.run = static_cast<std::uint8_t>(widest_run(copy.type));
    const bool turns = spec.source.contiguous == Contiguous::cols || spec.source.outside != Outside::zero;
    spec.count = static_cast<std::uint8_t>(
        std::clamp(widest_run(source.type), 2, turns || !is_16_bit(source.type) ? 8 : 2));
    spec.down =
        static_cast<std::uint8_t>(std::min(group, spec.source.contiguous == Contiguous::cols ? 8 : 32));
    spec.across = static_cast<std::uint8_t>(group / spec.down);
  }
  return {source, copy, spec};
}

void launch_pack(Planner& planner, const Pack& pack, const View& guard_words = {}) {
  planner.launch(KernelSpec(pack.spec), pack.groups(), {pack.source, {}, pack.copy, {}, guard_words});
}

/// Zeros pad a packed factor's lines, and the kernel may rely on them.
View packed_factor(Planner& planner, const ProductSpec& spec, const View& source, ViewSlot factor) {
  const Form& form = factor == view_a ? spec.a : spec.b;
  if (spec.strategy.pipeline == Pipeline::image) {
    const Index width = image_width(spec.strategy, source.rows, factor);
    View image = planner.image(factor, {width, source.cols});
    image.type = form.type;
    image.rows = width * spec.strategy.vector;
    image.cols = source.cols;
    return image;
  }
  const Index planes = spec.strategy.bf16x3 ? bf16_planes * components(spec.type) : 1;
  const bool along_k = form.contiguous == Contiguous::cols;
  const View lines = along_k ? source.transposed() : source;
  const Index run = spec.strategy.pipeline == Pipeline::panels ? padded_run : 8;
  const View copy = planner.scratch(form.type, round_up(lines.rows, run), lines.cols, lines.count,
                                    packed_line(spec.strategy, lines.rows) * planes);
  return along_k ? copy.transposed() : copy;
}

void fill_factors(Planner& planner, const Product& product, const Route& route, const Factors& factors) {
  const Strategy& strategy = route.spec.strategy;
  const Packing packing = strategy.bf16x3                        ? Packing::planes
                          : strategy.pipeline == Pipeline::image ? Packing::image
                                                                 : Packing::dense;
  const auto pack = [&](const View& source, const View& copy, const Form& form) {
    return form.contiguous == Contiguous::cols
               ? pack_of(planner.device(), source.transposed(), copy.transposed(), packing)
               : pack_of(planner.device(), source, copy, packing);
  };
  const bool pack_b = route.pack_b && !route.pack_once;
  if (route.pack_a && pack_b && packing != Packing::image) {
    const Pack a = pack(product.a, factors.a, route.spec.a);
    const Pack b = pack(product.b, factors.b, route.spec.b);
    return planner.launch(KernelSpec(PackBothSpec{a.spec, b.spec}), a.groups() + b.groups(),
                          {a.source, b.source, a.copy, b.copy, product.guard_words}, {}, {a.groups()});
  }
  // bf16x3 packs a whenever it packs b, so b's part of the guard is written above or not at all.
  if (route.pack_a) launch_pack(planner, pack(product.a, factors.a, route.spec.a), product.guard_words);
  if (pack_b) launch_pack(planner, pack(product.b, factors.b, route.spec.b));
}

std::vector<Index> integers_of(const Product& product, Index works, Index splits) {
  std::vector<Index> integers(integer_slots);
  integers[integer_works] = works;
  integers[integer_splits] = splits;
  integers[integer_row_origin] = product.row_origin;
  integers[integer_col_origin] = product.col_origin;
  integers[integer_b_guard] = product.b_guard;
  return integers;
}

/// Launches a kernel that ends in the product's output stage.
template <class Spec>
void launch_with_output(Planner& planner, const Product& product, const Spec& spec, Index groups,
                        const Factors& inputs, std::vector<Index> integers) {
  const Epilogue& epilogue = product.epilogue;
  std::vector<View> views{inputs.a, inputs.b, product.c, epilogue.bias, product.guard_words, inputs.maps};
  views.insert(views.end(), epilogue.more_biases.begin(), epilogue.more_biases.end());
  planner.launch(KernelSpec(spec, activations_text(epilogue, product.type())), groups, std::move(views),
                 {product.alpha, product.beta}, std::move(integers));
}

void launch_finish(Planner& planner, const Product& product, const View& partials, Index splits) {
  const Device& device = planner.device();
  const int vector =
      device.cpu ? std::max(1, device.vector_bytes / bytes_of(product.type())) : widest_run(product.type());
  FinishSpec spec{output_spec(product, device.cpu ? 1 : vector), static_cast<std::uint8_t>(vector)};
  const Index works = ceil_div(product.m(), vector) * product.n() * product.batch();
  if (device.cpu) {
    spec.passes = 128;
  } else if (splits >= 16 && device.max_group >= 128) {
    spec.sharers = 8;
    spec.runs = 16;
  } else {
    spec.runs = static_cast<std::uint8_t>(std::min(128, device.max_group));
  }
  launch_with_output(planner, product, spec, ceil_div(works, spec.runs * spec.passes), {partials, {}},
                     integers_of(product, works, splits));
}

void launch_prepare(Planner& planner, const Product& product, ProductSpec spec, const Factors& factors,
                    bool clears_guard) {
  spec.output = {};
  spec.repairs = false;
  planner.launch(KernelSpec(PrepareSpec{spec, clears_guard}), 1,
                 {factors.a, factors.b, {}, {}, product.guard_words, factors.maps}, {}, {product.batch()});
}

void launch_tiles(Planner& planner, const Product& product, const Strategy& strategy, const ProductSpec& spec,
                  const Factors& factors, Index splits) {
  const Device& device = planner.device();
  const auto [tile_rows, tile_cols] = tile_size(device, product, strategy, splits);
  const Index down = ceil_div(product.m(), tile_rows);
  const bool folded = folds(product, strategy);
  const Index works =
      (folded ? down * (down + 1) / 2 : down * ceil_div(product.n(), tile_cols)) * product.c.count;
  std::vector<Index> integers = integers_of(product, works, splits);
  if (folded) integers[integer_order] = order_folded | (product.c.upper == 0 ? 0 : order_by_cols);
  integers[integer_tile_rows] = tile_rows;
  integers[integer_tile_cols] = tile_cols;
  const auto set_band = [&](const View& factor, IntegerSlot lower, IntegerSlot upper) {
    const Band band = nonzero_band(factor);
    integers[lower] = std::clamp(band.lower, -factor.rows - factor.cols, factor.rows);
    integers[upper] = std::clamp(band.upper, -factor.rows - factor.cols, factor.cols);
  };
  set_band(product.a, integer_a_lower, integer_a_upper);
  set_band(product.b, integer_b_lower, integer_b_upper);
  const View& uneven = has_zeros(product.b) ? product.b : product.a;
  if (has_zeros(product.b)) integers[integer_order] |= order_by_cols;
  if (has_zeros(uneven) && uneven.upper < uneven.lower) integers[integer_order] |= order_backwards;

  Index groups = ceil_div(works, spec.tiles_per_group());
  View helper = factors.maps;
  if (strategy.pipeline == Pipeline::panels) {
    // Drivers hand a thread several groups at a time, so there are more groups than threads.
    groups = works == 1 ? 1 : Index{8} * device.compute_units;
    if (groups > 1) helper = planner.counters(1);
  } else if (strategy.pipeline == Pipeline::hopper && has_equal_tiles(product, strategy)) {
    groups = std::min<Index>(works, device.compute_units);
  }
  launch_with_output(planner, product, spec, groups, {factors.a, factors.b, helper}, std::move(integers));
}

void multiply(Planner& planner, const Product& product, const Strategy& strategy, const Route& route,
              const Factors& factors, Index splits) {
  const int run = output_run(planner.device(), strategy, product.type());
  const Index each = partial_bytes(product.type(), product.m(), product.n()) * product.batch();
  splits = std::clamp<Index>(planner.scratch_left() / each, 1, splits);
  ProductSpec spec = route.spec;
  if (splits == 1 && !route.needs_partials) {
    spec.output = output_spec(product, run);
    spec.output.prefetches = planner.device().has(feature_ptx);
    return launch_tiles(planner, product, strategy, spec, factors, 1);
  }
  const Planner::ScratchScope scope(planner);
  Product partial = product;
  partial.c = planner.scratch(product.type(), product.m(), product.n(), product.batch() * splits,
                              round_up(product.m(), padded_run));
  partial.c.lower = product.c.lower;
  partial.c.upper = product.c.upper;
  partial.alpha = 1;
  partial.beta = 0;
  partial.epilogue = {};
  spec.output = output_spec(partial, run);
  launch_tiles(planner, partial, strategy, spec, factors, splits);
  launch_finish(planner, product, partial.c, splits);
}

}  // namespace

void launch_product(Planner& planner, const Product& product, const Strategy& strategy) {
  const Planner::ScratchScope scope(planner);
  const Route route(planner, product, strategy);
  const bool shared_maps = strategy.pipeline == Pipeline::hopper && !route.spec.writes_maps;
  Product own = product;
  Factors factors{product.a, product.b};
  if (strategy.bf16x3) {
    own.guard = Guard::if_safe;
    own.guard_words = planner.scratch(Type::u32, 2 * guard_words_per_factor);
    if (route.pack_once) own.b_guard = 0;
  }
  {
    const Planner::ScratchScope packed(planner);
    if (route.map_pairs > 0)
      factors.maps = planner.scratch(Type::u32, 2 * tensor_map_bytes / 4, 1, route.map_pairs);
    if (route.pack_a) factors.a = packed_factor(planner, route.spec, product.a, view_a);
    if (route.pack_b)
      factors.b = route.pack_once ? factors.a : packed_factor(planner, route.spec, product.b, view_b);
    if (shared_maps || strategy.bf16x3) launch_prepare(planner, own, route.spec, factors, strategy.bf16x3);
    fill_factors(planner, own, route, factors);

    const Division division = divide_work(planner, product, strategy);
    if (division.tail_cols == 0) {
      multiply(planner, own, strategy, route, factors, division.splits);
    } else {
      const Index first = product.n() - division.tail_cols;
      multiply(planner, own.part(0, product.m(), 0, first, 0, product.k()), strategy, route, factors, 1);
      factors.b = factors.b.block(first, 0, factors.b.rows - first, factors.b.cols);
      if (shared_maps) launch_prepare(planner, own, route.spec, factors, false);
      multiply(planner, own.part(0, product.m(), first, division.tail_cols, 0, product.k()), strategy, route,
               factors, division.splits);
    }
  }
  if (!strategy.bf16x3) return;
  own.guard = Guard::if_unsafe;
  plan_product(planner, own);
}

void launch_scaling(Planner& planner, const Product& product) {
  Product scaling = product;
  scaling.alpha = 0;
  launch_finish(planner, scaling, {.type = product.type()}, 0);
}

Index copy_bytes(const View& source) {
  const View lines = form_of(source).contiguous == Contiguous::cols ? source.transposed() : source;
  return round_up(lines.rows, padded_run) * lines.cols * lines.count * bytes_of(lines.type);
}

View copy_to_scratch(Planner& planner, const View& source) {
  if (form_of(source).contiguous == Contiguous::cols)
    return copy_to_scratch(planner, source.transposed()).transposed();
  const View copy =
      planner.scratch(source.type, round_up(source.rows, padded_run), source.cols, source.count);
  launch_pack(planner, pack_of(planner.device(), source, copy, Packing::dense));
  return copy.block(0, 0, source.rows, source.cols);
}

}  // namespace kiln
