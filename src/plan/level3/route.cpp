#include "plan/level3/route.hpp"

namespace kiln {
namespace {

using matmul::ViewSlot;

/// Below this many multiplications, a second launch costs more than resolving structure while fetching.
constexpr double worth_packing = 1e6;
/// A CPU resolves structure or widens a 16-bit element at each read, and this many cost it a launch.
constexpr double awkward_reads_worth_packing = 5000;
/// Narrow copies slow a GPU by a tenth or more, which outweighs packing once each element is used this often.
constexpr Index uses_worth_aligning = 1500;
constexpr Index bookkeeping_bytes = 2048;  // Tensor maps, the guard, and the alignment of each piece.

/// Except by tensor copies, a run is fetched whole or not at all, so none may straddle the factor's edge.
Form factor_form(const View& view, int run, bool whole_runs) {
  Form form = form_of(view, run);
  if (whole_runs && (form.contiguous == Contiguous::rows ? view.rows : view.cols) % run != 0)
    form.aligned = 1;
  return form;
}

bool suits_tensor_copies(const View& view, const Form& form) {
  constexpr Index largest = (Index{1} << 31) - 1;
  return form.aligned > 1 && form.general() && !form.listed &&
         std::min({view.row_stride, view.col_stride, view.batch_stride}) >= 0 &&
         (view.rows == 1 || view.row_stride > 0) && (view.cols == 1 || view.col_stride > 0) &&
         std::max({view.rows, view.cols, view.row_stride, view.col_stride}) <= largest &&
         view.batch_stride <= largest * 64;
}

/// cp.async moves at least four aligned bytes.
bool suits_streaming(const View& view, const Form& form) {
  return form.contiguous != Contiguous::neither && !is_packed(view) && form.whole_elements &&
         (form.aligned > 1 || !is_16_bit(view.type));
}

enum class Need : std::uint8_t { none, helps, required };

Need need_to_pack(const Product& product, const Strategy& strategy, ViewSlot factor, const Form& form) {
  const View& view = factor == matmul::view_a ? product.a : product.b;
  if (strategy.bf16x3 || strategy.pipeline == Pipeline::image) return Need::required;
  if (strategy.pipeline == Pipeline::hopper)
    return suits_tensor_copies(view, form) ? Need::none : Need::required;
  if (strategy.multiply == Multiply::tensor && !suits_streaming(view, form)) {
    return Need::required;
  }
  const double multiplications =
      static_cast<double>(product.m()) * static_cast<double>(product.n()) * static_cast<double>(product.k());
  if (product.guard != matmul::Guard::none) return Need::none;
  if (strategy.pipeline != Pipeline::panels) {
    if (multiplications < worth_packing) return Need::none;
    const Index uses = factor == matmul::view_a ? product.n() : product.m();
    const bool misaligned =
        form.aligned < widest_run(view.type) && uses >= uses_worth_aligning && product.k() >= smallest_part;
    return form.outside != Outside::zero || (misaligned && strategy.pipeline == Pipeline::staged)
               ? Need::helps
               : Need::none;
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

Form packed_form(const Product& product, const Strategy& strategy) {
  if (strategy.pipeline == Pipeline::panels) return {.type = product.type(), .contiguous = Contiguous::cols};
  const Type type = strategy.bf16x3                        ? Type::bf16
                    : strategy.pipeline == Pipeline::image ? product.type()
                                                           : product.a.type;
  return {.type = type, .aligned = static_cast<std::uint8_t>(widest_run(type))};
}

bool same_elements(const View& a, const View& b) {
  return a.buffer == b.buffer && a.home == b.home && a.offset == b.offset && a.rows == b.rows &&
         a.row_stride == b.row_stride && a.col_stride == b.col_stride && a.count == b.count &&
         a.batch_stride == b.batch_stride && a.offset_list == b.offset_list && is_general(a) &&
         is_general(b) && !is_packed(a) && !is_packed(b);
}

}  // namespace

matmul::OutputSpec output_spec(const Product& product, int run) {
  const auto plain = [run](const View& view) {
    Form form = form_of(view, std::min(run, widest_run(view.type)));
    if (form.contiguous == Contiguous::cols) form.contiguous = Contiguous::neither;
    if (form.contiguous != Contiguous::rows) form.aligned = 1;
    return form;
  };
  matmul::OutputSpec spec{
      .c = plain(product.c),
      .has_bias = !is_empty(product.epilogue.bias),
      .activation = product.epilogue.activation,
      .transposed = product.transposed && product.epilogue.activation == Activation::custom,
      .alpha = source_of(product.alpha),
      .beta = source_of(product.beta),
      .guard = product.guard};
  // The diagonals are arguments, so one kernel serves whole matrices and triangles.
  spec.c.banded = true;
  if (spec.has_bias) spec.bias = plain(product.epilogue.bias);
  return spec;
}

Route::Route(const Planner& planner, const Product& product, const Strategy& strategy) {
  const bool tensor = strategy.multiply == Multiply::tensor;
  const bool by_vectors = !planner.device().cpu;
  const int run = by_vectors ? widest_run(product.a.type) : 1;
  const bool whole_runs = strategy.pipeline != Pipeline::hopper;
  spec = {.strategy = strategy,
          .a = factor_form(product.a, run, whole_runs),
          .b = factor_form(product.b, run, whole_runs),
          .output = output_spec(product, output_run(planner.device(), strategy)),
          .type = product.type(),
          .narrow_f64 = tensor && planner.device().nvidia_architecture < 90};
  spec.strategy.split_k = 0;
  if (strategy.pipeline == Pipeline::panels) {
    spec.strategy.tile_n = strategy.item_n;  // Only the planner uses it.
    needs_partials = !product.can_accumulate() && product.k() > strategy.tile_k;
  }

  const Need a_need = need_to_pack(product, strategy, matmul::view_a, spec.a);
  const Need b_need = need_to_pack(product, strategy, matmul::view_b, spec.b);
  const matmul::ProductSpec unpacked = spec;
  for (const Need least : {Need::helps, Need::required}) {
    pack_a = a_need >= least;
    pack_b = b_need >= least;
    pack_once =
        pack_a && pack_b && strategy.pipeline != Pipeline::image && same_elements(product.a, product.b);
    spec.a = pack_a ? packed_form(product, strategy) : unpacked.a;
    spec.b = pack_b ? packed_form(product, strategy) : unpacked.b;
    if (pack_once) spec.b.conjugate = product.a.conjugate != product.b.conjugate;
    if ((a_need != Need::helps && b_need != Need::helps) || can_fit(planner, product)) break;
  }
}

int output_run(const Device& device, const Strategy& strategy) {
  return device.cpu ? 1 : std::max<int>(strategy.vector, strategy.multiply == Multiply::tensor ? 2 : 1);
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
    if (form.contiguous == Contiguous::cols)
      return (round_up(k, padded_run) + padded_run) * extent * bytes_of(form.type);
    return round_up(extent, smallest_part) * k * bytes_of(form.type) *
           (strategy.bf16x3 ? bf16_planes * components(spec.type) : 1);
  };
  return bookkeeping_bytes + (pack_a ? packed(m, matmul::view_a, spec.a) * a_items : 0) +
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
