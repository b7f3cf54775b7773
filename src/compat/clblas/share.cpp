#include "clblas/share.hpp"

#include "blas/validate.hpp"
#include "clblas/images.hpp"
#include "clblas/split.hpp"
#include "runtime/workspace.hpp"

namespace kiln::compat::clblas {
namespace {

/// For a piece of a call that has been checked as a whole.
Options after(cl_event event) { return {.wait = {event}, .check_access = false}; }

cl_mem whole_buffer(const View& view) {
  auto* parent = query<cl_mem>(clGetMemObjectInfo, view.buffer, CL_MEM_ASSOCIATED_MEMOBJECT);
  return parent != nullptr ? parent : view.buffer;
}

/// The queues that get work, beginning with the first.
std::vector<QueueInfo> workers_for(const Call& call, std::vector<QueueInfo> queues) {
  const std::size_t output = output_index(call);
  // Another device may not read a buffer while the first one writes it.
  const bool in_one_buffer = std::any_of(
      call.operands.begin(), call.operands.begin() + output,
      [&](const View& input) { return whole_buffer(input) == whole_buffer(call.operands[output]); });
  std::erase_if(queues, [&, home = queues[0].device](const QueueInfo& queue) {
    if (queue.device == home) return false;
    return in_one_buffer || (is_double(call.operands[0].type) &&
                             !Workspace::of(queue.context, queue.device)->device().doubles);
  });
  queues.resize(std::min(queues.size(), useful_workers(call)));
  return queues;
}

/// Each device's compute units, divided among its queues.
std::vector<double> weights_of(const std::vector<QueueInfo>& workers) {
  std::vector<double> weights;
  for (const QueueInfo& worker : workers) {
    const auto sharers = std::count_if(workers.begin(), workers.end(),
                                       [&](const QueueInfo& other) { return other.device == worker.device; });
    const int units = Workspace::of(worker.context, worker.device)->device().compute_units;
    weights.push_back(units / static_cast<double>(sharers));
  }
  return weights;
}

/// Copies the stored elements, whatever they stand for.
Event copy(cl_command_queue queue, const View& from, const View& to, cl_event previous) {
  Call call{.operation = Operation::matcopy, .operands = {from, to}};
  for (View& view : call.operands) {
    view.outside = Outside::zero;
    view.diagonal = Diagonal::stored;
  }
  return submit(queue, call, after(previous));
}

/// A piece on its way. If it runs on another device, its calls write `staged` in place of `block`.
struct Job {
  Piece piece;
  View block{};
  View staged{};
  MemoryHandle memory{};
  Event last{};

  void stage(const QueueInfo& home) {
    const Call& first = piece.calls.front();
    const std::size_t output = output_index(first);
    block = staged = first.operands.at(output);
    memory = create_buffer(home.context, block.rows * block.cols * bytes_of(block.type));
    const bool by_rows = block.cols > 1 && block.row_stride > block.col_stride;
    staged.buffer = memory;
    staged.offset = 0;
    staged.row_stride = by_rows ? block.cols : 1;
    staged.col_stride = by_rows ? 1 : block.rows;
    const bool in_place = first.operation == Operation::trmm || first.operation == Operation::trsm;
    if (in_place || !first.beta.is(0)) last = copy(home.queue, block, staged, last);
    for (Call& call : piece.calls) call.operands.at(output) = staged;
  }

  void compute(cl_command_queue queue) {
    for (const Call& call : piece.calls) last = submit_with_images(queue, call, after(last));
  }
};

/// Returns an event of the first worker. The work of other devices goes first, so that if one of them refuses
/// it the caller's output is as it was.
Event submit_pieces(const std::vector<QueueInfo>& workers, const Call& call,
                    const std::vector<cl_event>& wait) {
  const QueueInfo& home = workers[0];
  const Event start = enqueue_marker(home.queue, wait);
  std::vector<Job> away;
  std::vector<Job> at_home;
  for (Piece& piece : split(call, weights_of(workers))) {
    auto& jobs = workers[piece.worker].device == home.device ? at_home : away;
    jobs.push_back({.piece = std::move(piece), .last = start});
  }
  for (Job& job : away) job.stage(home);
  for (auto* jobs : {&away, &at_home}) {
    for (Job& job : *jobs) job.compute(workers[job.piece.worker].queue);
  }
  std::vector<cl_event> ends;
  ends.reserve(away.size() + at_home.size());
  for (Job& job : away) ends.push_back(job.last = copy(home.queue, job.staged, job.block, job.last));
  for (const Job& job : at_home) ends.push_back(job.last);
  return enqueue_marker(home.queue, ends);
}

Event submit_anywhere(const std::vector<QueueInfo>& queues, const Call& call, const Options& options) {
  const QueueInfo& home = queues[0];
  if (useful_workers(call) > 1) {
    // No piece may start if another would be refused.
    Call checked = check_shapes(call);
    check_resources(checked, options, home);
    check_precision(checked, Workspace::of(home.context, home.device)->device());
    const std::vector<QueueInfo> workers = workers_for(call, queues);
    // One piece could overwrite what another has yet to read.
    if (workers.size() > 1 && checked.overwritten == 0) return submit_pieces(workers, call, options.wait);
  }
  return submit_with_images(home.queue, call, options);
}

}  // namespace

std::vector<Event> submit_shared(std::span<const cl_command_queue> queues, const Call& call,
                                 Options options) {
  std::vector<QueueInfo> infos;
  for (cl_command_queue queue : queues) {
    infos.push_back(inspect(queue));
    if (infos.back().context != infos.front().context) {
      throw Error(Fault::queue, "the queues belong to different contexts", {}, CL_INVALID_CONTEXT);
    }
  }
  options.event = true;
  std::vector<Event> events{submit_anywhere(infos, call, options)};
  for (cl_command_queue queue : queues.subspan(1))
    events.push_back(enqueue_marker(queue, std::array{events.front().get()}));
  // The markers wait for the first queue, and its last command for the others.
  for (cl_command_queue queue : queues) check(clFlush(queue), "flushing a queue");
  return events;
}

}  // namespace kiln::compat::clblas
