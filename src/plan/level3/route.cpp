#include "plan/level3/route.hpp"

#include "tile/copy.hpp"
#include "tile/hopper.hpp"

namespace kiln {
namespace {

using matmul::ViewSlot;
using Need = Supply::Packing;

/// Below this many multiplications, a second launch costs more than resolving structure while fetching.
constexpr double worth_packing = 1e6;
/// A CPU resolves structure or widens a 16-bit element at each read, and this many cost it a launch.
constexpr double awkward_reads_worth_packing = 5000;
/// Narrow copies slow a GPU by a tenth or more, which outweighs packing once each element is used this often.
constexpr Index uses_worth_aligning = 1500;
/// A mirrored factor streams at about half speed, which beats packing while it is used no more than this.
constexpr Index uses_worth_streaming = 64;
/// 16-bit elements at odd addresses reach tensor cores one by one, which beats packing up to either of these.
constexpr Index uses_of_odd_elements = 80;
constexpr double odd_multiplications = 2.2e8;
constexpr Index bookkeeping_bytes = 2048;  // The guard, and the alignment of each piece.

Form factor_form(const Device& device, const Strategy& strategy, const View& view) {
  if (device.cpu) return form_of(view);
  // Except by tensor copies, a run is fetched whole or not at all, so none may straddle the factor's edge.
  const auto in_runs = [&](int run) {
    Form form = form_of(view, run);
    if (strategy.pipeline != Pipeline::hopper &&
        (form.contiguous == Contiguous::rows ? view.rows : view.cols) % run != 0)
      form.aligned = 1;
    return form;
  };
  const Form widest = in_runs(widest_run(view.type));
  // Pairs of 16-bit elements are the least that cp.async moves.
  const bool pairs =
      strategy.pipeline == Pipeline::staged && strategy.multiply == Multiply::tensor && is_16_bit(view.type);
  return widest.aligned == 1 && pairs ? in_runs(2) : widest;
}

bool lies_on_sectors(const View& view) {
  const Index stride = std::max(std::abs(view.row_stride), std::abs(view.col_stride));
  return (view.offset | stride) % (32 / bytes_of(view.type)) == 0;
}

Index uses_of(const Product& product, ViewSlot factor) {
  return factor == matmul::view_a ? product.n() : product.m();
}

bool is_worth_aligning(const Product& product, ViewSlot factor) {
  return uses_of(product, factor) >= uses_worth_aligning && product.k() >= smallest_part;
}

bool suits_tensor_copies(const View& view, const Form& form) {
  constexpr Index largest = (Index{1} << 31) - 1;
  return form.aligned > 1 && form.general() && !form.listed &&
         std::min({view.row_stride, view.col_stride, view.batch_stride}) >= 0 &&
         (view.rows == 1 || view.row_stride > 0) && (view.cols == 1 || view.col_stride > 0) &&
         std::max({view.rows, view.cols, view.row_stride, view.col_stride}) <= largest &&
         view.batch_stride <= largest * 64;
}

bool suits_tensor_cores(const View& view, const Form& form) {
  return form.contiguous != Contiguous::neither && !is_packed(view) && form.whole_elements;
}

Need need_to_pack(const Product& product, const Strategy& strategy, ViewSlot factor, const Form& form) {
  const View& view = factor == matmul::view_a ? product.a : product.b;
  if (strategy.bf16x3 || strategy.pipeline == Pipeline::image) return Need::required;
  if (strategy.multiply == Multiply::tensor && view.type != product.factor_type()) return Need::required;
  if (strategy.pipeline == Pipeline::hopper) {
    if (!suits_tensor_copies(view, form)) return Need::required;
    return !lies_on_sectors(view) && is_worth_aligning(product, factor) ? Need::helps : Need::none;
  }
  if (strategy.multiply == Multiply::tensor && !suits_tensor_cores(view, form)) {
    return Need::required;
  }
  const double multiplications =
      static_cast<double>(product.m()) * static_cast<double>(product.n()) * static_cast<double>(product.k());
  if (product.guard != matmul::Guard::none) return Need::none;
  if (strategy.pipeline != Pipeline::panels) {
    if (multiplications < worth_packing) return Need::none;
    if (strategy.multiply == Multiply::tensor && !streams(form))
      return uses_of(product, factor) > uses_of_odd_elements && multiplications > odd_multiplications
                 ? Need::helps
                 : Need::none;
    // Double complex elements are never narrow, but tensor cores outrun lines that straddle sectors.
    const bool straddles =
        view.type == Type::c64 && strategy.multiply == Multiply::tensor && !lies_on_sectors(view);
    const bool misaligned =
        (form.aligned < widest_run(view.type) || straddles) && is_worth_aligning(product, factor);
    const bool streams_mirror = strategy.multiply == Multiply::tensor && !is_16_bit(view.type) &&
                                uses_of(product, factor) <= uses_worth_streaming;
    const bool mirrored = form.outside != Outside::zero && !streams_mirror;
    return mirrored || (misaligned && strategy.pipeline == Pipeline::staged) ? Need::helps : Need::none;
  }
  // A CPU thread packs a itself, and sweeps over b once for each block of rows.
  if (factor == matmul::view_a) return Need::none;
  const bool awkward = !form.general() || is_16_bit(view.type);
  const double reads = multiplications / static_cast<double>(std::min<Index>(product.m(), strategy.item_m));
  const bool pays = awkward ? reads >= awkward_reads_worth_packing
                            : multiplications >= worth_packing && form.contiguous != Contiguous::cols &&
                                  product.m() > 2 * strategy.item_m;
  return pays ? Need::helps : Need::none;
}

Form packed_form(const Product& product, const Strategy& strategy, const Form& source) {
  if (strategy.pipeline == Pipeline::panels) return {.type = product.type(), .contiguous = Contiguous::cols};
  const Type type = strategy.bf16x3                        ? Type::bf16
                    : strategy.pipeline == Pipeline::image ? product.type()
                                                           : product.factor_type();
  // Tensor cores take a factor either way round, and it is quicker to copy as it lies.
  const bool as_it_lies =
      strategy.multiply == Multiply::tensor && !strategy.bf16x3 && source.contiguous == Contiguous::cols;
  return {.type = type,
          .contiguous = as_it_lies ? Contiguous::cols : Contiguous::rows,
          .aligned = static_cast<std::uint8_t>(widest_run(type))};
}

bool same_elements(const View& a, const View& b) {
  return a.buffer == b.buffer && a.home == b.home && a.offset == b.offset && a.rows == b.rows &&
         a.row_stride == b.row_stride && a.col_stride == b.col_stride && a.count == b.count &&
         a.batch_stride == b.batch_stride && a.offset_list == b.offset_list && is_general(a) &&
         is_general(b) && !is_packed(a) && !is_packed(b);
}

}  // namespace

Supply::Supply(const Device& device, const Product& product, const Strategy& strategy, ViewSlot factor)
    : form(factor_form(device, strategy, factor == matmul::view_a ? product.a : product.b)),
      on_sectors(lies_on_sectors(factor == matmul::view_a ? product.a : product.b)),
      packing(need_to_pack(product, strategy, factor, form)) {}

bool folds(const Product& product, const Strategy& strategy) {
  return strategy.pipeline != Pipeline::panels && strategy.tile_m == strategy.tile_n &&
         product.m() == product.n() && std::min(product.c.lower, product.c.upper) == 0 &&
         std::max(product.c.lower, product.c.upper) >= product.m() - 1 && !has_zeros(product.a) &&
         !has_zeros(product.b);
}

bool has_equal_tiles(const Product& product, const Strategy& strategy) {
  return !has_zeros(product.a) && !has_zeros(product.b) &&
         (!is_banded(product.c) || folds(product, strategy));
}

matmul::OutputSpec output_spec(const Product& product, int run) {
  const auto plain = [run](const View& view) {
    Form form = form_of(view, std::min(run, widest_run(view.type)));
    if (form.contiguous == Contiguous::cols) form.contiguous = Contiguous::neither;
    if (form.contiguous != Contiguous::rows) form.aligned = 1;
    return form;
  };
  const Epilogue& epilogue = product.epilogue;
  matmul::OutputSpec spec{
      .c = plain(product.c),
      .biases = static_cast<std::uint8_t>(has_bias(epilogue) ? 1 + epilogue.more_biases.size() : 0),
      .positional = has_expression(epilogue),
      .transposed = product.transposed && has_expression(epilogue),
      .alpha = source_of(product.alpha),
      .beta = source_of(product.beta),
      .guard = product.guard};
  // The diagonals are arguments, so one kernel serves whole matrices and triangles.
  spec.c.banded = true;
  if (spec.biases > 0) spec.bias = plain(epilogue.bias);
  return spec;
}

Route::Route(const Planner& planner, const Product& product, const Strategy& strategy) {
  const bool tensor = strategy.multiply == Multiply::tensor;
  const Supply a(planner.device(), product, strategy, matmul::view_a);
  const Supply b(planner.device(), product, strategy, matmul::view_b);
  spec = {.strategy = strategy,
          .a = a.form,
          .b = b.form,
          .output = output_spec(product, output_run(planner.device(), strategy, product.type())),
          .type = product.type(),
          .narrow_f64 = tensor && has_narrow_f64(planner.device())};
  spec.strategy.split_k = 0;
  spec.both_ways = product.both_ways;
  // The guard keeps Inf and NaN away from bf16x3.
  spec.repairs = (has_zeros(product.a) || has_zeros(product.b)) && !strategy.bf16x3;
  if (spec.both_ways) spec.a.aligned = spec.b.aligned = std::min(spec.a.aligned, spec.b.aligned);
  if (strategy.pipeline == Pipeline::hopper) {
    // A group with one tile has too little work to pay for its own, and bf16x3 has a launch to write them in.
    spec.writes_maps = has_equal_tiles(product, strategy) && !strategy.bf16x3;
    map_pairs = spec.writes_maps ? planner.device().compute_units : 1;
  }
  if (strategy.pipeline == Pipeline::panels) {
    spec.strategy.tile_n = strategy.item_n;  // Only the planner uses it.
    needs_partials = !product.can_accumulate() && product.k() > strategy.tile_k;
  }

  const matmul::ProductSpec unpacked = spec;
  for (const Need least : {Need::helps, Need::required}) {
    pack_a = a.packing >= least;
    pack_b = b.packing >= least;
    pack_once =
        pack_a && pack_b && strategy.pipeline != Pipeline::image && same_elements(product.a, product.b);
    spec.a = pack_a ? packed_form(product, strategy, unpacked.a) : unpacked.a;
    spec.b = pack_b ? packed_form(product, strategy, unpacked.b) : unpacked.b;
    if (pack_once) spec.b.conjugate = product.a.conjugate != product.b.conjugate;
    if ((a.packing != Need::helps && b.packing != Need::helps) || can_fit(planner, product)) break;
  }
}

int output_run(const Device& device, const Strategy& strategy, Type type) {
  if (device.cpu) return 1;
  if (strategy.multiply == Multiply::tensor) return widest_run(type);
  return std::max<int>(strategy.vector, strategy.pipeline == Pipeline::staged ? widest_run(type) : 1);
}

Index packed_line(const Strategy& strategy, Index length) {
  // On a CPU, the extra run keeps neighbouring lines out of each other's cache sets.
  return strategy.pipeline == Pipeline::panels ? round_up(length, padded_run) + padded_run
                                               : round_up(length, smallest_part);
}

Index partial_bytes(Type type, Index m, Index n) { return round_up(m, padded_run) * n * bytes_of(type); }

Index image_width(const Strategy& strategy, Index extent, ViewSlot factor) {
  return round_up(extent, factor == matmul::view_a ? strategy.tile_m : strategy.tile_n) / strategy.vector;
}

Index Route::scratch_bytes(Index m, Index n, Index k, Index a_items, Index b_items, Index items) const {
  const Strategy& strategy = spec.strategy;
  if (!pack_a && !pack_b && !needs_partials && strategy.pipeline != Pipeline::hopper) return 0;
  const auto packed = [&](Index extent, ViewSlot factor, const Form& form) {
    if (strategy.pipeline == Pipeline::image) return image_width(strategy, extent, factor) * k * 16;
    if (form.contiguous == Contiguous::cols) return packed_line(strategy, k) * extent * bytes_of(form.type);
    return packed_line(strategy, extent) * k * bytes_of(form.type) *
           (strategy.bf16x3 ? bf16_planes * components(spec.type) : 1);
  };
  return bookkeeping_bytes + map_pairs * 2 * tensor_map_bytes +
         (pack_a ? packed(m, matmul::view_a, spec.a) * a_items : 0) +
         (pack_b && !pack_once ? packed(n, matmul::view_b, spec.b) * b_items : 0) +
         (needs_partials ? partial_bytes(spec.type, m, n) * items : 0);
}

Index Route::scratch_bytes(const Product& product) const {
  return scratch_bytes(product.m(), product.n(), product.k(), product.a.count, product.b.count,
                       product.batch());
}

bool Route::fits(const Planner& planner, const Product& product) const {
  const Device& device = planner.device();
  const Strategy& strategy = spec.strategy;
  if (strategy.pipeline == Pipeline::image &&
      (product.batch() > 1 || product.k() > device.image_height ||
       image_width(strategy, product.m(), matmul::view_a) > device.image_width ||
       image_width(strategy, product.n(), matmul::view_b) > device.image_width)) {
    return false;
  }
  return scratch_bytes(product) <= planner.scratch_left();
}

bool Route::can_fit(const Planner& planner, const Product& product) const {
  if (fits(planner, product)) return true;
  // Cutting through a mirror or a special diagonal cuts K as well.
  if ((has_diagonal_rule(product.a) || has_diagonal_rule(product.b)) && !product.can_accumulate())
    return false;
  Product smallest = product;
  smallest.c.rows = std::min(product.m(), smallest_part);
  smallest.c.cols = std::min(product.n(), smallest_part);
  if (product.can_accumulate()) smallest.a.cols = std::min(product.k(), smallest_part);
  smallest.a.count = smallest.b.count = smallest.c.count = 1;
  Route apart = *this;
  apart.pack_once = false;
  apart.pack_a |= spec.strategy.multiply == Multiply::tensor;
  apart.pack_b |= spec.strategy.multiply == Multiply::tensor;
  return apart.fits(planner, smallest);
}

}  // namespace kiln
