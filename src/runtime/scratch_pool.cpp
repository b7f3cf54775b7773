#include "runtime/scratch_pool.hpp"

namespace kiln {
namespace {

constexpr Index smallest_block = 4096;
// Small blocks stay with the first few in-order queues, and together take at most half of the reserve.
constexpr int most_resident_blocks = 8;
constexpr Index resident_share = 256;

template <class Block>
bool is_idle(Block& block) {
  if (block.lent || block.resident) return false;
  if (block.last_use != nullptr && has_ended(block.last_use)) {
    block.last_use = {};
    block.queue = {};
  }
  return block.last_use == nullptr;
}

}  // namespace

Index ScratchPool::held() const {
  const std::lock_guard lock(mutex_);
  return held_locked();
}

void ScratchPool::shrink() {
  const std::lock_guard lock(mutex_);
  blocks_.remove_if([](const Block& block) { return block.resident && !block.lent; });
  evict_idle(0);
}

Index ScratchPool::held_locked() const {
  Index bytes = 0;
  for (const Block& block : blocks_) bytes += block.pinned ? 0 : block.bytes;
  return bytes;
}

Index ScratchPool::unused_reserve() const {
  Index bytes = reserve();
  for (const Block& block : blocks_) bytes -= block.resident ? block.bytes : 0;
  return std::max<Index>(bytes, 0);
}

Index ScratchPool::size_class(Index bytes) const {
  Index size = std::max(plan_limit(), bytes);
  while (size / 2 >= std::max(bytes, smallest_block)) size /= 2;
  return size;
}

void ScratchPool::evict_idle(Index down_to) {
  for (auto block = blocks_.begin(); block != blocks_.end() && held_locked() > down_to;) {
    block = !block->pinned && is_idle(*block) ? blocks_.erase(block) : std::next(block);
  }
}

MemoryHandle ScratchPool::allocate(const Block& block) const {
  if (block.home == Home::scratch) return create_buffer(context_, block.bytes);
  if (block.home == Home::counters) {
    return create_buffer(context_, block.bytes,
                         std::vector<std::byte>(static_cast<std::size_t>(block.bytes)).data());
  }
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT32};
  cl_image_desc shape{};
  shape.image_type = CL_MEM_OBJECT_IMAGE2D;
  shape.image_width = static_cast<std::size_t>(block.image.width);
  shape.image_height = static_cast<std::size_t>(block.image.height);
  return create<MemoryHandle>("allocating an image", clCreateImage, context_, CL_MEM_READ_WRITE, &format,
                              &shape, nullptr);
}

cl_mem ScratchPool::pin_image(ImageSize size) {
  Block block{.home = Home::image, .bytes = size.width * size.height * 16, .image = size, .pinned = true};
  block.memory = allocate(block);
  const std::lock_guard lock(mutex_);
  return blocks_.insert(blocks_.begin(), std::move(block))->memory;
}

void ScratchPool::unpin_image(cl_mem image) {
  const std::lock_guard lock(mutex_);
  const auto found = std::find_if(blocks_.begin(), blocks_.end(),
                                  [&](const Block& block) { return block.pinned && block.memory == image; });
  if (found == blocks_.end()) return;
  found->pinned = false;
  if (!found->lent) blocks_.erase(found);
}

bool ScratchPool::Lease::take_resident(const Block& wanted, const QueueInfo& queue) {
  const Index bytes = wanted.home == Home::counters ? smallest_block : pool_.cap_ / resident_share;
  if (!queue.in_order || wanted.home == Home::image || wanted.bytes > bytes) return false;
  Blocks& blocks = pool_.blocks_;
  auto found = std::find_if(blocks.begin(), blocks.end(), [&](const Block& block) {
    return block.resident && !block.lent && block.home == wanted.home && block.queue == queue.queue;
  });
  if (found == blocks.end()) {
    const auto resident = [](const Block& block) { return block.resident; };
    if (std::count_if(blocks.begin(), blocks.end(), resident) >= most_resident_blocks ||
        pool_.held_locked() + bytes > pool_.cap_) {
      return false;
    }
    Block fresh{
        .home = wanted.home, .bytes = bytes, .queue = QueueHandle::share(queue.queue), .resident = true};
    fresh.memory = pool_.allocate(fresh);
    found = blocks.insert(blocks.end(), std::move(fresh));
  }
  found->lent = true;
  blocks_.push_back(found);
  return true;
}

bool ScratchPool::Lease::take_one(const Block& wanted, const Borrower& borrower, Claim claim) {
  if (claim == Claim::ordinary && take_resident(wanted, borrower.queue)) return true;
  Blocks& blocks = pool_.blocks_;
  const auto borrow = [&](auto usable) {
    const auto found = std::find_if(blocks.begin(), blocks.end(), [&](Block& block) {
      return !block.lent && !block.resident && block.home == wanted.home && block.bytes >= wanted.bytes &&
             block.image.width >= wanted.image.width && block.image.height >= wanted.image.height &&
             usable(block);
    });
    if (found == blocks.end()) return false;
    found->lent = true;
    blocks_.push_back(found);
    return true;
  };
  const auto same_queue = [&](const Block& block) { return block.queue == borrower.queue.queue; };
  const auto comes_first = [&](const Block& block) {
    return (borrower.queue.in_order && same_queue(block)) ||
           std::find(borrower.wait.begin(), borrower.wait.end(), block.last_use.get()) != borrower.wait.end();
  };
  if (borrow([&](Block& block) { return comes_first(block) || is_idle(block); })) return true;

  Block fresh = wanted;
  if (fresh.home == Home::scratch && claim == Claim::ordinary) fresh.bytes = pool_.size_class(fresh.bytes);
  if (fresh.home == Home::counters) fresh.bytes = round_up(fresh.bytes, smallest_block);
  // Counters are tiny, and go with scratch that may have filled the ordinary part exactly.
  const bool ordinary = claim == Claim::ordinary && fresh.home != Home::counters;
  const Index room = pool_.cap_ - (ordinary ? pool_.unused_reserve() : 0) - fresh.bytes;
  pool_.evict_idle(room);
  if (pool_.held_locked() > room) {
    // Waiting for another queue's work, or for gated work, could deadlock a program that is correct.
    if (borrow([&](const Block& block) { return same_queue(block) && !block.gated; })) {
      after_.push_back(blocks_.back()->last_use);
      return true;
    }
    if (claim != Claim::unlimited) return false;
  }
  fresh.memory = pool_.allocate(fresh);
  fresh.lent = true;
  blocks_.push_back(blocks.insert(blocks.end(), std::move(fresh)));
  return true;
}

bool ScratchPool::Lease::take(const Plan& plan, const Borrower& borrower, Claim claim) {
  if (plan.images.empty() && plan.scratch_bytes == 0 && plan.counters == 0) return true;
  const std::lock_guard lock(pool_.mutex_);
  pool_.evict_idle(pool_.cap_);
  for (const ImageSize& image : plan.images) {
    if (!take_one({Home::image, image.width * image.height * 16, image}, borrower, claim)) return false;
  }
  if (plan.scratch_bytes > 0 && !take_one({Home::scratch, plan.scratch_bytes}, borrower, claim)) return false;
  if (plan.counters > 0 && !take_one({Home::counters, plan.counters * 4}, borrower, claim)) return false;
  started_ = true;
  return true;
}

bool ScratchPool::Lease::needs_event() const {
  return std::any_of(blocks_.begin(), blocks_.end(), [](auto block) { return !block->resident; });
}

cl_mem ScratchPool::Lease::memory(Home home, Index image) const {
  if (home == Home::image) return blocks_.at(static_cast<std::size_t>(image))->memory;
  const auto found =
      std::find_if(blocks_.begin(), blocks_.end(), [&](auto block) { return block->home == home; });
  return found == blocks_.end() ? nullptr : (*found)->memory.get();
}

void ScratchPool::Lease::give_back(const Event& last_use, const Borrower& borrower) {
  if (blocks_.empty()) return;
  const std::lock_guard lock(pool_.mutex_);
  for (const auto block : blocks_) {
    block->lent = false;
    if (block->resident) continue;
    block->last_use = last_use;
    if (block->queue != borrower.queue.queue) block->queue = QueueHandle::share(borrower.queue.queue);
    block->gated = !borrower.wait.empty();
  }
  blocks_.clear();
}

ScratchPool::Lease::~Lease() {
  if (blocks_.empty()) return;
  const std::lock_guard lock(pool_.mutex_);
  for (const auto block : blocks_) {
    block->lent = false;
    if (started_) pool_.blocks_.erase(block);
  }
}

}  // namespace kiln
