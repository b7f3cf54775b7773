// Device memory that plans borrow. Memory in flight is lent again only to work that is ordered after it.
#pragma once

#include <list>
#include <mutex>
#include <span>

#include "plan/plan.hpp"
#include "runtime/opencl.hpp"

namespace kiln {

/// How far a plan may go for memory that it cannot borrow.
enum class Claim : std::uint8_t {
  ordinary,   // Up to the cap, less the reserve.
  reserve,    // Up to the cap: for small plans, while work that they cannot wait for holds the rest.
  unlimited,  // Past it: for the little that a plan cannot do without.
};

/// What orders a call after earlier ones.
struct Borrower {
  const QueueInfo& queue;
  std::span<const cl_event> wait{};
};

class ScratchPool {
  struct Block {
    Home home = Home::scratch;
    Index bytes = 0;
    ImageSize image{};
    MemoryHandle memory{};
    bool lent = false;
    Event last_use{};  // Empty once it is known to have ended.
    QueueHandle queue{};
    bool gated = false;  // The last use had a wait list, which may hold an event that never completes.
    bool pinned = false;
    /// It stays with its in-order queue, so no event need mark its uses. An event costs half a launch.
    bool resident = false;
  };
  using Blocks = std::list<Block>;

 public:
  ScratchPool(cl_context context, Index cap) : context_(context), cap_(cap) {}

  /// What one plan may use. Sizes double, so a queue's outgrown blocks still in flight fit in the other half.
  [[nodiscard]] Index plan_limit() const { return (cap_ - reserve()) / 2; }
  [[nodiscard]] Index reserve() const { return cap_ / 16; }
  /// The bytes that the pool holds.
  [[nodiscard]] Index held() const;
  /// Frees all that is not in use, and lets go of the blocks that stay with a queue.
  void shrink();

  /// Adds an image that plans borrow before any other. It is outside the cap, and stays until it is unpinned.
  cl_mem pin_image(ImageSize size);
  void unpin_image(cl_mem image);

  /// A plan's memory while its steps are being enqueued. Unless it is returned, it is dropped from the pool,
  /// and the driver frees it when the steps that were enqueued end.
  class Lease {
   public:
    explicit Lease(ScratchPool& pool) : pool_(pool) {}
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    /// False if more is in flight than the claim allows for.
    bool take(const Plan& plan, const Borrower& borrower, Claim claim);
    /// Whether `give_back` needs the event of the plan's last step.
    [[nodiscard]] bool needs_event() const;
    [[nodiscard]] cl_mem memory(Home home, Index image) const;
    /// Earlier uses that the plan's first step must wait for.
    [[nodiscard]] const std::vector<cl_event>& after() const { return after_; }
    void give_back(const Event& last_use, const Borrower& borrower);

   private:
    bool take_resident(const Block& wanted, const QueueInfo& queue);
    bool take_one(const Block& wanted, const Borrower& borrower, Claim claim);

    ScratchPool& pool_;
    std::vector<Blocks::iterator> blocks_;
    std::vector<cl_event> after_;
    bool started_ = false;
  };

 private:
  [[nodiscard]] Index held_locked() const;
  [[nodiscard]] Index unused_reserve() const;
  [[nodiscard]] Index size_class(Index bytes) const;
  void evict_idle(Index down_to);
  [[nodiscard]] MemoryHandle allocate(const Block& block) const;

  cl_context context_;
  Index cap_;
  mutable std::mutex mutex_;
  Blocks blocks_;
};

}  // namespace kiln
