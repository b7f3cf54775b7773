// Every strategy that passes here gives the right result; the tuner and tuning files rely on it.
#include <bit>

#include "plan/level3/route.hpp"
#include "tile/hopper.hpp"

namespace kiln {
namespace {

/// With fewer products than this to round, plain arithmetic is more accurate than bfloat16 planes.
constexpr Index shortest_bf16x3 = 256;

std::string_view tensor_objection(const Device& device, const Product& product, const Strategy& s) {
  const Type sums_type = sum_type(s, product.factor_type());
  const bool doubles = is_double(sums_type);
  if (s.stages < 2) return "tensor cores need at least two stages";
  if (s.item_m % 16 != 0 || s.item_n % 16 != 0 || s.tile_k % (doubles ? 8 : 16) != 0)
    return "the sizes are not multiples of the instruction's";
  if (s.pipeline == Pipeline::staged) {
    if (!device.has(doubles ? feature_mma_f64 : feature_mma_16)) return "the device has no such tensor cores";
    return sum_registers(s, sums_type, warp_size) > 128 ? "the sums do not fit in registers" : "";
  }
  if (s.pipeline != Pipeline::hopper) return "only staged and hopper use tensor cores";
  if (!device.has(feature_hopper) || doubles) return "the device has no wgmma for this type";
  if (s.item_m % LocalLayout::strip != 0 || s.item_n % warpgroup_cols != 0 ||
      std::max(s.tile_m, s.tile_n) > 256) {
    return "hopper's sizes are multiples of 64, up to 256";
  }
  if (s.bf16x3 ? s.tile_k > 64 : s.tile_k != LocalLayout::strip) return "hopper has no such step";
  const int warpgroups = s.tile_m / s.item_m * (s.tile_n / s.item_n);
  const int sums = sum_registers(s, product.type(), warpgroup_size);
  const int most = s.bf16x3 ? 128 : 192;
  return warpgroups > 2 || sums > most ? "the sums do not fit in registers" : "";
}

std::string_view arithmetic_objection(const Device& device, const Product& product, const Strategy& s) {
  const Type type = product.type();
  if (s.pipeline == Pipeline::hopper) return "hopper needs multiply=tensor";
  if (!std::has_single_bit(s.vector) || s.vector > 16 || s.item_m % s.vector != 0)
    return "vector must be a power of two that divides the item's rows";
  if (s.bf16x3 && s.pipeline != Pipeline::staged) return "only staged and hopper take bf16x3";
  if ((s.multiply == Multiply::dot || s.bf16x3) && s.pipeline == Pipeline::staged && s.tile_k % 4 != 0)
    return "the step must be a multiple of 4";
  if (s.pipeline == Pipeline::panels) {
    if (s.tile_k % s.vector != 0 || s.stages != 1)
      return "panels need one stage, and a step that is a multiple of the vector";
    return sum_registers(s, type, s.vector) > 128 ? "the sums do not fit in registers" : "";
  }
  if (sum_registers(s, type, 1) > 128) return "the sums do not fit in registers";
  if (s.pipeline == Pipeline::staged)
    return s.stages > 2 || s.tile_k > 64 ? "staged takes one or two stages, and steps up to 64" : "";
  if (s.pipeline == Pipeline::direct) {
    return !std::has_single_bit(s.tile_k) || s.tile_k > (s.multiply == Multiply::dot ? 4 : 8)
               ? "direct takes steps of 1, 2, 4 or 8"
               : "";
  }
  if (device.image_width == 0) return "the device has no images";
  return s.vector != widest_run(type) || s.item_n % s.vector != 0 || s.tile_k > 16
             ? "the vector must be one texel and divide the item"
             : "";
}

}  // namespace

std::string_view matmul_objection(const Planner& planner, const Product& product, const Strategy& s) {
  const Device& device = planner.device();
  if (std::min({s.tile_m, s.tile_n, s.tile_k, s.item_m, s.item_n, s.vector, s.stages}) == 0 ||
      s.tile_m % s.item_m != 0 || s.tile_n % s.item_n != 0) {
    return "the item must divide the tile";
  }
  if (std::max(s.item_m, s.item_n) > 512 ||
      (s.pipeline != Pipeline::panels && std::max({s.tile_m, s.tile_n, s.tile_k}) > 512))
    return "the tile is too large";
  const bool tensor = s.multiply == Multiply::tensor;
  const bool singles = real_type(product.factor_type()) == Type::f32;
  if (s.bf16x3 && !singles) return "bf16x3 is for single precision";
  if (singles && (tensor || s.bf16x3) &&
      (planner.policy().math == Math::plain || product.guard != matmul::Guard::none))
    return "plain arithmetic is required";
  if (s.bf16x3 && product.k() < shortest_bf16x3)
    return "bf16x3 is less accurate than plain arithmetic for so short a K";
  const std::string_view reason =
      tensor ? tensor_objection(device, product, s) : arithmetic_objection(device, product, s);
  if (!reason.empty()) return reason;
  if (product.guard != matmul::Guard::none && s.pipeline == Pipeline::image)
    return "images cannot stand in for bf16x3";

  const Route route(planner, product, s);
  if (s.pipeline != Pipeline::panels &&
      (route.spec.workers() > 1024 || route.spec.group_size() > device.max_group)) {
    return "the group is larger than the device allows";
  }
  if (route.spec.local_bytes() > (tensor ? device.large_local_bytes : device.local_bytes))
    return "the tiles do not fit in local memory";
  return route.can_fit(planner, product) ? "" : "it needs more scratch memory than is allowed";
}

}  // namespace kiln
