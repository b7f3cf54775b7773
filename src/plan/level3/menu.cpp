#include "plan/level3/menu.hpp"

#include <bit>
#include <map>

#include "model/form.hpp"

namespace kiln {
namespace {

using Strategies = std::vector<Strategy>;

void add(Strategies& list, std::initializer_list<std::string_view> lines) {
  for (const std::string_view line : lines) list.push_back(parse_strategy(line));
}

void add_tensor(Strategies& list, Type type) {
  const std::size_t first = list.size();
  if (type == Type::f32) {
    add(list, {"hopper tile=256x128x32 item=256x64 stages=3 bf16x3",
               "hopper tile=128x128x32 item=128x64 stages=4 bf16x3",
               "hopper tile=64x128x32 item=64x64 stages=6 bf16x3",
               "staged tile=128x128x16 item=64x32 stages=3 bf16x3",
               "staged tile=128x32x16 item=32x32 stages=4", "staged tile=64x64x16 item=32x32 stages=4",
               "staged tile=64x32x32 item=32x16 stages=3", "staged tile=32x32x32 item=16x16 stages=4",
               "staged tile=64x16x32 item=16x16 stages=4", "staged tile=16x64x32 item=16x16 stages=4"});
  } else if (type == Type::c32) {
    add(list, {"hopper tile=128x128x16 item=128x64 stages=4 bf16x3",
               "hopper tile=64x128x32 item=64x64 stages=3 bf16x3",
               "staged tile=64x128x16 item=32x32 stages=3 bf16x3", "staged tile=64x64x8 item=64x16 stages=4",
               "staged tile=64x32x16 item=32x16 stages=3", "staged tile=32x32x16 item=16x16 stages=3",
               "staged tile=32x16x32 item=16x16 stages=3", "staged tile=16x64x16 item=16x16 stages=4"});
  } else if (type == Type::f64) {
    add(list, {"staged tile=128x128x16 item=64x32 stages=4", "staged tile=128x64x16 item=64x32 stages=3",
               "staged tile=64x64x16 item=32x32 stages=4", "staged tile=128x32x16 item=32x32 stages=4",
               "staged tile=32x128x16 item=32x32 stages=4", "staged tile=64x32x16 item=32x16 stages=4",
               "staged tile=32x32x32 item=16x16 stages=3", "staged tile=32x32x16 item=16x16 stages=3",
               "staged tile=32x16x32 item=16x16 stages=4"});
  } else if (type == Type::c64) {
    add(list, {"staged tile=64x64x8 item=64x16 stages=4", "staged tile=64x32x8 item=32x16 stages=4",
               "staged tile=32x32x16 item=16x16 stages=3", "staged tile=32x32x8 item=16x16 stages=4",
               "staged tile=32x16x16 item=16x16 stages=4", "staged tile=16x64x16 item=16x16 stages=3"});
  } else {
    add(list, {"hopper tile=192x256x64 item=192x128 stages=4", "hopper tile=128x256x64 item=128x128 stages=4",
               "hopper tile=192x128x64 item=192x64 stages=5", "hopper tile=128x128x64 item=128x64 stages=6",
               "hopper tile=64x128x64 item=64x64 stages=8", "staged tile=128x128x32 item=64x64 stages=4",
               "staged tile=128x64x32 item=64x32 stages=4", "staged tile=64x64x64 item=32x32 stages=3",
               "staged tile=64x64x32 item=32x32 stages=4", "staged tile=64x32x64 item=32x16 stages=4",
               "staged tile=32x32x64 item=16x16 stages=4"});
  }
  for (std::size_t index = first; index < list.size(); ++index) list[index].multiply = Multiply::tensor;
}

void add_portable(Strategies& list, Type type) {
  if (type == Type::f32) {
    add(list, {"staged tile=128x64x16 item=8x8 vector=4 stages=2",
               "staged tile=64x64x16 item=8x4 vector=4 stages=2",
               "staged tile=128x32x16 item=8x4 vector=4 stages=2",
               "staged tile=32x128x16 item=4x8 vector=4 stages=2",
               "staged tile=64x32x16 item=4x4 vector=4 stages=2",
               "staged tile=32x32x16 item=4x4 vector=4 stages=2"});
  } else if (type == Type::c64) {
    add(list, {"staged tile=64x32x8 item=4x4 stages=2", "staged tile=32x32x8 item=2x2 stages=2"});
  } else {
    add(list,
        {"staged tile=128x64x8 item=16x4 vector=4 stages=2", "staged tile=64x64x8 item=8x4 vector=4 stages=2",
         "staged tile=64x32x16 item=4x4 vector=2 stages=2", "staged tile=32x32x16 item=4x2 vector=2 stages=2",
         "staged tile=32x16x16 item=2x2 vector=2 stages=2"});
  }
  const int texel = widest_run(type);
  list.push_back(sized_strategy(Family::matmul, Pipeline::staged, {64, 8, 16}, {4, 2}, texel, 2));
  list.push_back(sized_strategy(Family::matmul, Pipeline::staged, {8, 64, 16}, {4, 2}, texel, 2));
  add(list, {"staged tile=16x16x16 item=4x2 vector=2", "direct tile=8x8x4 item=2x2 vector=2 stages=8"});
  list.push_back(sized_strategy(Family::matmul, Pipeline::image, {32, 32, 4}, {4, 4}, texel, 1));
  add(list, {"direct tile=2x2x2 item=2x2"});
}

Strategies gpu_menu(Type type) {
  Strategies list;
  add_tensor(list, type);
  add_portable(list, arithmetic_type(type));
  return list;
}

/// Tiles whose sums fill three quarters of the vector registers, which leaves the rest for the factors.
Strategies cpu_menu(Type type, int vector_bytes, int vector_registers) {
  const int vector = vector_bytes / bytes_of(real_type(type));
  const int registers = vector_registers * 3 / 4 / components(type);
  Strategies list;
  // A block of a takes 384 KiB, or a sixteenth of that where local memory is scarce.
  for (const int shrink : {1, 4}) {
    for (int height = registers / 6; height >= 1; height /= 2) {
      const int cols = std::min(registers / height, height == 1 ? 12 : 8);
      const int rows = std::max(1024 / bytes_of(type) / shrink, height * vector);
      list.push_back(sized_strategy(Family::matmul, Pipeline::panels,
                                    {rows, 85 * 12 / cols * cols, 384 / shrink}, {height * vector, cols},
                                    vector, 1));
    }
  }
  add_portable(list, type);
  return list;
}

/// One type's menus.
struct Menus {
  Strategies gpu;
  std::map<std::pair<int, int>, Strategies> cpu;  // By the bytes in a vector register, and their number.

  explicit Menus(Type type) : gpu(gpu_menu(type)) {
    for (const int bytes : {16, 32, 64}) {
      for (const int registers : {16, 32})
        cpu[{bytes, registers}] = cpu_menu(arithmetic_type(type), bytes, registers);
    }
  }
};

}  // namespace

std::span<const Strategy> matmul_menu(const Device& device, Type type) {
  // Never destroyed: a program may call Kiln from its own static destructors.
  static const auto& all = *new std::array{Menus(Type::f32), Menus(Type::f64), Menus(Type::c32),
                                           Menus(Type::c64), Menus(Type::f16), Menus(Type::bf16)};
  const Menus& menus = all.at(static_cast<std::size_t>(type));
  if (!device.cpu) return menus.gpu;
  return menus.cpu.at({std::bit_floor(static_cast<unsigned>(device.vector_bytes)), device.vector_registers});
}

std::vector<Strategy> matmul_candidates(const Device& device, Type type) {
  const std::span<const Strategy> menu = matmul_menu(device, type);
  Strategies list(menu.begin(), menu.end());
  const auto offer = [&](Strategy strategy, auto change) {
    change(strategy);
    if (std::find(list.begin(), list.end(), strategy) == list.end()) list.push_back(strategy);
  };
  for (const Strategy& start : menu) {
    if (device.cpu && start.pipeline != Pipeline::panels) continue;
    for (const auto size :
         {&Strategy::tile_m, &Strategy::tile_n, &Strategy::tile_k, &Strategy::item_m, &Strategy::item_n}) {
      offer(start, [&](Strategy& strategy) { strategy.*size *= 2; });
      if (start.*size % 2 == 0) offer(start, [&](Strategy& strategy) { strategy.*size /= 2; });
    }
    offer(start, [](Strategy& strategy) { ++strategy.stages; });
    if (start.stages > 1) offer(start, [](Strategy& strategy) { --strategy.stages; });
    if (start.multiply == Multiply::tensor) continue;
    for (const Multiply multiply : {Multiply::fma, Multiply::mad, Multiply::dot}) {
      offer(start, [&](Strategy& strategy) { strategy.multiply = multiply; });
    }
  }
  return list;
}

}  // namespace kiln
