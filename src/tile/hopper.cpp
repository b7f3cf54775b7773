#include "tile/hopper.hpp"

#include <fmt/core.h>

namespace kiln {
namespace {

constexpr int line_bytes = 2 * LocalLayout::strip;

std::string marked(std::string_view instruction) { return fmt::format("{}{}\n", hopper_mark, instruction); }

void ptx_for_hopper(Builder& builder, const Builder::Ptx& statement) {
  builder.require(feature_hopper);
  builder.ptx(statement);
}

/// The matrix descriptor of the PTX manual: an address, two strides and the swizzle, all in 16-byte units.
Value descriptor(const WarpgroupChain::Shared& factor) {
  const LocalLayout& layout = factor.tile.layout;
  const Index strip_stride = layout.k_contiguous ? 1 : layout.planes * layout.depth * line_bytes / 16;
  constexpr Index eight_lines = 8 * line_bytes / 16;
  constexpr Index swizzle_128_bytes = Index{1} << 62;
  const Value start = (factor.tile.array.address(layout.index(0, factor.x, 0)) & 0x3ffff) >> 4;
  const Value within = layout.index(factor.plane, 0, factor.k) / 8;
  return convert(start + within + (strip_stride << 16), Base::u64) |
         (swizzle_128_bytes + (eight_lines << 32));
}

std::size_t position(const Values& values, const Value& value) {
  return static_cast<std::size_t>(
      std::find_if(values.begin(), values.end(),
                   [&](const Value& other) { return other.text() == value.text(); }) -
      values.begin());
}

}  // namespace

void MemoryBarrier::initialise(int arrivals) const {
  builder.ptx({.text = fmt::format("mbarrier.init.shared.b64 [%0], {};", arrivals), .read = {address}});
}

void MemoryBarrier::arrive() const {
  builder.ptx({.text = "mbarrier.arrive.shared.b64 _, [%0];", .read = {address}});
}

void MemoryBarrier::expect(int bytes) const {
  builder.ptx(
      {.text = fmt::format("mbarrier.arrive.expect_tx.shared.b64 _, [%0], {};", bytes), .read = {address}});
}

void MemoryBarrier::wait(const Value& parity) const {
  builder.ptx({.text = "{ .reg .pred done;\n"
                       "again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1;\n"
                       "@!done bra again; }",
               .read = {address, parity}});
}

void fence_for_asynchronous(Builder& builder) { builder.ptx({"fence.proxy.async.shared::cta;"}); }

void set_registers(Builder& builder, int count, bool more) {
  ptx_for_hopper(builder,
                 {marked(fmt::format("setmaxnreg.{}.sync.aligned.u32 {};", more ? "inc" : "dec", count))});
}

void write_tensor_map(const Pointer& map, const Pointer& draft, const Operand& source,
                      const LocalLayout& layout, const Value& items, const Value& item_stride) {
  Builder& builder = source.builder();
  const Operand lines = layout.k_contiguous ? source.transposed() : source;
  const auto set = [&](std::string_view field, std::string_view ordinal, const Value& value) {
    const bool wide = value.base() == Base::u64;
    const std::string operand = value.constant() ? value.text() : "%1";
    ptx_for_hopper(builder,
                   {.text = marked(fmt::format("tensormap.replace.tile.{}.shared::cta.b1024.b{} [%0], {}{};",
                                               field, wide ? 64 : 32, ordinal, operand)),
                    .read = {draft.address(0), value}});
  };
  // The dimensions are: along a line, lines, planes and items.
  const Value line_stride = max(lines.col_stride(), 8);
  const Values sizes{lines.rows(), lines.cols(), layout.planes, items};
  const Values strides{line_stride, line_stride / layout.planes, max(item_stride, 8)};
  const Values box{LocalLayout::strip, layout.k_contiguous ? layout.extent : layout.depth, layout.planes, 1};
  constexpr int unsigned_16_bit = 1;
  constexpr int swizzle_128_bytes = 3;
  const Array drafted(builder, draft, Type::u32);
  for (int word = 0; word < tensor_map_bytes / 4; word += 4)
    drafted.store_bits(word, zero(Base::u32, 4), true);
  set("global_address", "", source.array().address(0));
  set("rank", "", std::ssize(sizes) - 1);
  set("elemtype", "", unsigned_16_bit);
  set("swizzle_mode", "", swizzle_128_bytes);
  for (std::size_t dimension = 0; dimension < sizes.size(); ++dimension) {
    const std::string ordinal = fmt::format("{}, ", dimension);
    set("box_dim", ordinal, box[dimension]);
    set("global_dim", ordinal, convert(sizes[dimension], Base::i32));
    set("element_stride", ordinal, 1);
    if (dimension < strides.size()) set("global_stride", ordinal, convert(strides[dimension], Base::u64) * 2);
  }
  for (int word = 0; word < tensor_map_bytes / 4; word += 4)
    Array(builder, map, Type::u32).store(word, drafted.load(word, 4, true), true);
}

void release_tensor_maps(Builder& builder) { builder.ptx({"fence.proxy.tensormap::generic.release.gpu;"}); }

void acquire_tensor_map(Builder& builder, const Value& address) {
  builder.ptx({.text = fmt::format("fence.proxy.tensormap::generic.acquire.gpu [%0], {};", tensor_map_bytes),
               .read = {address}});
}

void copy_tile(const LocalTile& tile, const Value& map, const Value& x, const Value& k, const Value& item,
               const MemoryBarrier& arrival) {
  const LocalLayout& layout = tile.layout;
  const int box_extent = layout.k_contiguous ? layout.extent : LocalLayout::strip;
  for (int first = 0; first < layout.extent; first += box_extent) {
    const Value& along = layout.k_contiguous ? k : x + first;
    arrival.builder.ptx({.text =
                             "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes "
                             "[%0], [%1, {%3, %4, %5, %6}], [%2];",
                         .read = {tile.array.address(layout.index(0, first, 0)), map, arrival.address,
                                  convert(along, Base::i32), convert(layout.k_contiguous ? x : k, Base::i32),
                                  0, convert(item, Base::i32)}});
  }
}

void WarpgroupChain::add(const Values& sums, const Shared& rows, const Shared& cols, bool negate,
                         bool overwrite) {
  if (position(written_, sums.front()) == written_.size() &&
      position(updated_, sums.front()) == updated_.size()) {
    Values& list = overwrite ? written_ : updated_;
    list.insert(list.end(), sums.begin(), sums.end());
  }
  const auto transposed = [](const Shared& factor) { return factor.tile.layout.k_contiguous ? 0 : 1; };
  instructions_.push_back({sums, descriptor(cols), descriptor(rows),
                           fmt::format("{}, {}, 1, {}, {}", overwrite ? 0 : 1, negate ? -1 : 1,
                                       transposed(cols), transposed(rows))});
}

void WarpgroupChain::issue(int pending) {
  Builder::Ptx statement{marked("wgmma.fence.sync.aligned;"), written_, updated_};
  Values sums = written_;
  sums.insert(sums.end(), updated_.begin(), updated_.end());
  const auto operand = [&](const Value& value) {
    const std::size_t found = position(statement.read, value);
    if (found == statement.read.size()) statement.read.push_back(value);
    return sums.size() + found;
  };
  for (const Instruction& instruction : instructions_) {
    const std::size_t cols = operand(instruction.cols);
    const std::size_t rows = operand(instruction.rows);
    statement.text +=
        marked(fmt::format("wgmma.mma_async.sync.aligned.m64n{0}k16.f32.{1}.{1} {2}, %{3}, %{4}, {5};",
                           2 * instruction.sums.size(), name_of(type_),
                           ptx_operands(position(sums, instruction.sums.front()), instruction.sums.size()),
                           cols, rows, instruction.flags));
  }
  statement.text += marked("wgmma.commit_group.sync.aligned;");

  statement.text += marked(fmt::format("wgmma.wait_group.sync.aligned {};", pending));
  ptx_for_hopper(builder_, statement);
}

void await_chains(Builder& builder, const Values& sums) {
  ptx_for_hopper(builder, {.text = marked("wgmma.wait_group.sync.aligned 0;"), .updated = sums});
}

}  // namespace kiln
