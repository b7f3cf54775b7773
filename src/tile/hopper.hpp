// Hopper's asynchronous instructions: memory barriers, tensor copies and warpgroup products.
#pragma once

#include "tile/mma.hpp"
#include "tile/operand.hpp"

namespace kiln {

inline constexpr int warpgroup_size = 128;
inline constexpr int warpgroup_cols = 64;  // Every wgmma has this M.
inline constexpr int wgmma_depth = 16;
inline constexpr int tensor_map_bytes = 128;

/// An mbarrier, by its address in local memory.
struct MemoryBarrier {
  Builder& builder;
  Value address;

  void initialise(int arrivals) const;
  void arrive() const;
  /// Arrives, and makes the phase wait for `bytes` of tensor copies too.
  void expect(int bytes) const;
  /// Returns once the phase with this parity has completed.
  void wait(const Value& parity) const;
};

/// Makes a work-item's writes to local memory visible to the asynchronous instructions.
void fence_for_asynchronous(Builder& builder);

/// Gives each work-item of this warpgroup `count` registers, which may be `more` or fewer than it has.
void set_registers(Builder& builder, int count, bool more);

/// Writes the tensor `map` through which tiles of `layout` are copied from `source`, a batch of `items` that
/// lie `item_stride` elements apart. Its fields are set one by one in `draft`, in local memory.
void write_tensor_map(const Pointer& map, const Pointer& draft, const Operand& source,
                      const LocalLayout& layout, const Value& items, const Value& item_stride);
/// Must follow the writing of maps.
void release_tensor_maps(Builder& builder);
/// Must come before a group's first copy through a map.
void acquire_tensor_map(Builder& builder, const Value& address);
/// Copies the tile from (`x`, `k`) of batch item `item`. What lies past the edges arrives as zero.
void copy_tile(const LocalTile& tile, const Value& map, const Value& x, const Value& k, const Value& item,
               const MemoryBarrier& arrival);

/// A run of wgmma instructions, written as one statement so that the compiler leaves their registers alone.
class WarpgroupChain {
 public:
  WarpgroupChain(Builder& builder, Type type) : builder_(builder), type_(type) {}

  /// A factor in local memory, from line `x` and `k` of a plane.
  struct Shared {
    const LocalTile& tile;
    int plane;
    Value x;
    int k;
  };
  /// sums += rows * cols, or sums = rows * cols if `overwrite`. There are two sums for every 4 rows.
  void add(const Values& sums, const Shared& rows, const Shared& cols, bool negate, bool overwrite);
  /// Issues the chain, and waits until at most `pending` chains are unfinished.
  void issue(int pending);

 private:
  struct Instruction {
    Values sums;
    Value cols;
    Value rows;
    std::string flags;
  };

  Builder& builder_;
  Type type_;
  Values written_;
  Values updated_;
  std::vector<Instruction> instructions_;
};

/// Waits for every chain, after which `sums` may be read.
void await_chains(Builder& builder, const Values& sums);

}  // namespace kiln
