#include "offload/helper/pipeline.hpp"

#include <deque>
#include <list>

#include "model/operation.hpp"
#include "model/view.hpp"
#include "offload/helper/pieces.hpp"

namespace kiln::offload {
namespace {

constexpr std::size_t uploads_in_flight = 5;
// What stays allocated between calls.
constexpr Index spare_device_bytes = Index{2} << 30;
constexpr Index spare_pinned_bytes = Index{512} << 20;

/// Only level 3 meets an operand again. Elsewhere the number keeps two operands at one address apart.
using TileKey = std::pair<Identity, std::size_t>;

/// An operand's copy on the device.
struct Tile {
  TileKey key;
  Packing packing;
  Block block;
  Event last_use{};
  bool output = false;  // It stays until it is delivered.
};
using Tiles = std::list<Tile>;

struct Transfer {
  Block block;
  Event done;
  Tiles::iterator tile{};  // Of a download.
};

bool needs_contents(const Call& call, std::size_t index) {
  const bool product = call.operation == Operation::gemm || call.operation == Operation::rank2k;
  if (info(call.operation).roles.at(index).access == Access::read) return !call.alpha.is(0);
  return !product || !call.beta.is(0);
}

class Pipeline {
 public:
  Pipeline(Link& link, Index device_bytes, Mailbox& mailbox)
      : link_(link), device_bytes_(device_bytes), mailbox_(mailbox) {}
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  /// After a failure, transfers may still be using the staging memory.
  ~Pipeline() {
    if (tiles_.empty()) return;
    for (cl_command_queue queue : {link_.uploads.get(), link_.compute.get(), link_.downloads.get()})
      clFinish(queue);
  }

  /// The device works on this piece while the host delivers the one before.
  void add(const Piece& piece) {
    std::vector<Tiles::iterator> outputs;
    for (const Call& step : piece) enqueue(step, outputs);
    const std::size_t earlier = downloads_.size();
    for (const Tiles::iterator tile : outputs) download(tile);
    deliver(earlier);
  }

  void finish() {
    deliver(downloads_.size());
    while (!uploads_.empty()) retire_upload();
    while (!tiles_.empty()) evict(tiles_.begin());
    link_.on_device.trim(spare_device_bytes);
    link_.pinned.trim(spare_pinned_bytes);
  }

 private:
  void ask(const Report& request) {
    mailbox_.post(request);
    if (!std::holds_alternative<Proceed>(mailbox_.await_order()))
      throw std::runtime_error("the program abandoned the call");
  }

  void enqueue(Call step, std::vector<Tiles::iterator>& outputs) {
    const OperationInfo& operation = info(step.operation);
    Options options;
    std::vector<Tiles::iterator> used;
    for (std::size_t index = 0; index < operation.operand_count(); ++index) {
      View& view = step.operands.at(index);
      if (is_empty(view)) {
        view.buffer = nullptr;
        continue;
      }
      const Packing packing(view);
      const TileKey key(packing.identity(), step.operation < Operation::gemm ? index : 0);
      auto known = by_key_.find(key);
      if (known == by_key_.end()) {
        known = by_key_.emplace(key, allocate(key, packing, used)).first;
        if (needs_contents(step, index)) options.wait.push_back(upload(*known->second));
      }
      const Tiles::iterator tile = used.emplace_back(known->second);
      tiles_.splice(tiles_.end(), tiles_, tile);
      view = packing.on_device(tile->block.buffer);
      if (operation.roles.at(index).access != Access::read && !std::exchange(tile->output, true))
        outputs.push_back(tile);
    }
    const Event done = submit(link_.compute, step, options);
    check(clFlush(link_.compute), "starting a kernel");
    for (const Tiles::iterator tile : used) tile->last_use = done;
  }

  Tiles::iterator allocate(const TileKey& key, const Packing& packing,
                           const std::vector<Tiles::iterator>& in_use) {
    const Index bytes = BlockPool::block_bytes(packing.bytes());
    for (auto oldest = tiles_.begin(); tile_bytes_ + bytes > device_bytes_;) {
      if (oldest == tiles_.end()) throw Error(Fault::buffer_size, "the operands do not fit on the device");
      const auto tile = oldest++;
      if (!tile->output && std::find(in_use.begin(), in_use.end(), tile) == in_use.end()) evict(tile);
    }
    tile_bytes_ += bytes;
    return tiles_.insert(tiles_.end(),
                         {key, packing, link_.on_device.take(bytes, device_bytes_ - tile_bytes_)});
  }

  void evict(Tiles::iterator tile) {
    tile->last_use.wait();
    tile_bytes_ -= tile->block.bytes;
    link_.on_device.give_back(std::move(tile->block));
    by_key_.erase(tile->key);
    tiles_.erase(tile);
  }

  void retire_upload() {
    uploads_.front().done.wait();
    link_.pinned.give_back(std::move(uploads_.front().block));
    uploads_.pop_front();
  }

  cl_event upload(Tile& tile) {
    while (!uploads_.empty() && (uploads_.size() == uploads_in_flight || has_ended(uploads_.front().done)))
      retire_upload();
    const Index bytes = tile.packing.bytes();
    Transfer& transfer =
        uploads_.emplace_back(Transfer{link_.pinned.take(bytes, spare_pinned_bytes), Event()});
    ask(Fetch{{tile.packing, transfer.block.staging->place()}});
    cl_event done = nullptr;
    check(clEnqueueWriteBuffer(link_.uploads, tile.block.buffer, CL_FALSE, 0, static_cast<std::size_t>(bytes),
                               transfer.block.staging->data(), 0, nullptr, &done),
          "uploading an operand");
    tile.last_use = transfer.done = Event(done);
    check(clFlush(link_.uploads), "starting an upload");
    return done;
  }

  void download(Tiles::iterator tile) {
    const Index bytes = tile->packing.bytes();
    Transfer& transfer =
        downloads_.emplace_back(Transfer{link_.pinned.take(bytes, spare_pinned_bytes), Event(), tile});
    cl_event computed = tile->last_use;
    cl_event done = nullptr;
    check(
        clEnqueueReadBuffer(link_.downloads, tile->block.buffer, CL_FALSE, 0, static_cast<std::size_t>(bytes),
                            transfer.block.staging->data(), 1, &computed, &done),
        "downloading a result");
    transfer.done = Event(done);
    check(clFlush(link_.downloads), "starting a download");
  }

  /// The first `count` downloads are one piece, which reaches the program whole or not at all.
  void deliver(std::size_t count) {
    const auto end = downloads_.begin() + static_cast<std::ptrdiff_t>(count);
    for (auto transfer = downloads_.begin(); transfer != end; ++transfer) {
      transfer->tile->last_use.wait();
      transfer->done.wait();
    }
    for (auto transfer = downloads_.begin(); transfer != end; ++transfer)
      ask(Deliver{{transfer->tile->packing, transfer->block.staging->place()}, transfer + 1 == end});
    for (; count > 0; --count, downloads_.pop_front()) {
      evict(downloads_.front().tile);
      link_.pinned.give_back(std::move(downloads_.front().block));
    }
  }

  Link& link_;
  Index device_bytes_;
  Mailbox& mailbox_;
  Tiles tiles_;  // The least recently used first.
  std::map<TileKey, Tiles::iterator> by_key_;
  Index tile_bytes_ = 0;
  std::deque<Transfer> uploads_;
  std::deque<Transfer> downloads_;
};

}  // namespace

void run_pipeline(Link& link, const Call& call, Index device_bytes, Mailbox& mailbox) {
  Pipeline pipeline(link, device_bytes, mailbox);
  for_each_piece(call, device_bytes, [&](const Piece& piece) { pipeline.add(piece); });
  pipeline.finish();
}

}  // namespace kiln::offload
