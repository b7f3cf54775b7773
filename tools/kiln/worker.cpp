#include "worker.hpp"

#include <atomic>
#include <future>
#include <iostream>
#include <set>
#include <thread>

#include "call_options.hpp"
#include "check/cblas.hpp"
#include "json.hpp"
#include "plan_text.hpp"
#include "runtime/devices.hpp"
#include "runtime/program.hpp"
#include "runtime/workspace.hpp"

namespace kiln {
namespace {

class Server {
 public:
  explicit Server(const Post& post) : is_kiln_(post.peer.name == "kiln") {
    const std::string& name = post.peer.name;
    if (name == "cublas") {
      contestant_ = cublas_contestant(post.peer, post.device_name);
    } else if (name == "openblas") {
      contestant_ = openblas_contestant(post.peer);
    } else if (name == "python") {
      contestant_ = python_contestant(post.peer, post.device, post.device_name);
    } else {
      queue_ = std::make_unique<Queue>(std::to_string(post.device));
      cl_command_queue queue = *queue_;
      contestant_ = is_kiln_            ? kiln_contestant(queue)
                    : name == "clblast" ? clblast_contestant(post.peer, queue)
                                        : clblas_contestant(post.peer, queue);
    }
  }

  Measurement run(const Task& task) {
    if (task.call.empty()) return {};
    Request request = CallOptions::parse(task.call).at(0);
    if (!is_kiln_) return measure(contestant_, request, task.effort, false);

    const QueueInfo info = inspect(*queue_);
    const std::shared_ptr<Workspace> workspace = Workspace::of(info.context, info.device);
    require_room(request.arguments, workspace->device());
    if (!task.tuning.empty()) {
      auto tuning = std::make_shared<Tuning>(workspace->device());
      tuning->add(parse_tuning(task.tuning).rows);
      if (task.shipped_tuning) tuning->add_shipped();
      request.tuning = tuning;
    }
    Measurement result =
        task.duty == Duty::build ? Measurement() : measure(contestant_, request, task.effort, true);
    const Plan plan = plan_request(*queue_, request).plan;
    result.strategies = chosen_strategies(plan);
    if (result.message.empty()) result.message = refusals(plan);
    if (task.duty != Duty::measure) build(*workspace, plan, task.duty == Duty::keep);
    return result;
  }

 private:
  static void build(Workspace& workspace, const Plan& plan, bool keep) {
    std::set<const CompiledKernel*> seen;
    for (const Step& step : plan.steps) {
      CompiledKernel& kernel = workspace.find(step.spec);
      if (!seen.insert(&kernel).second) continue;
      workspace.build(kernel);
      // Building may have tried this already, but keeps quiet about a failure.
      if (keep)
        keep_program(query<cl_program>(clGetKernelInfo, kernel.handle.get(), CL_KERNEL_PROGRAM),
                     workspace.device_id(), kernel.generated);
    }
  }

  bool is_kiln_;
  std::unique_ptr<Queue> queue_;
  Contestant contestant_;
};

}  // namespace

std::pair<Post, Device> select_post(const std::string& wanted) {
  cl_device_id id = select_device(wanted);
  const std::vector<cl_device_id> all = all_devices();
  const Device device = describe_device(id);
  return {{static_cast<std::size_t>(std::find(all.begin(), all.end(), id) - all.begin()), device.name},
          device};
}

double usual_seconds(const Device& device) { return device.cpu ? 0.3 : 0.045; }

int usual_jobs(const Device& device) {
  return device.cpu ? 1 : static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, 8U));
}

Worker::Worker(Post post) : post_(std::move(post)) { start(); }

Child& Worker::start() {
  Child& process = process_.emplace(std::vector<std::string>{os::own_program().string(), "worker"});
  process.send_line(to_json(post_));
  return process;
}

Measurement Worker::run(const Task& task, double timeout_seconds) {
  Child& process = process_ ? *process_ : start();
  process.send_line(to_json(task));
  Measurement result;
  try {
    result = from_json<Measurement>(process.receive_line(timeout_seconds));
  } catch (const std::exception& error) {
    result = {Outcome::failed, error.what()};
  }
  if (result.outcome == Outcome::failed) process_.reset();
  return result;
}

Builders::Builders(const Post& post, int jobs) {
  for (int job = 0; jobs > 1 && job < jobs; ++job) workers_.emplace_back(post);
}

void Builders::build(std::vector<Task> tasks, double timeout_seconds) {
  for (Task& task : tasks) task.duty = Duty::build;
  const Stopwatch watch;
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> threads;
  for (Worker& worker : workers_) {
    threads.push_back(std::async(std::launch::async, [&] {
      for (std::size_t at = next++; at < tasks.size() && watch.seconds() < timeout_seconds; at = next++)
        worker.run(tasks[at], timeout_seconds - watch.seconds());
    }));
  }
  for (std::future<void>& thread : threads) thread.get();
}

void build_ahead(const Post& post, std::span<const Request> requests, int jobs, double timeout_seconds) {
  std::vector<Task> tasks;
  for (const Request& request : requests) tasks.push_back({to_string(request)});
  Builders(post, std::min(jobs, static_cast<int>(tasks.size()))).build(tasks, timeout_seconds);
}

void serve() {
  os::end_with_parent();
  std::string line;
  std::getline(std::cin, line);
  std::optional<Server> server;
  Measurement unloaded{Outcome::failed};
  try {
    server.emplace(from_json<Post>(line));
  } catch (const std::exception& error) {
    unloaded.message = error.what();
  }
  while (std::getline(std::cin, line)) {
    Measurement result = unloaded;
    try {
      if (server) result = server->run(from_json<Task>(line));
    } catch (const Refusal& refusal) {
      result = {Outcome::absent, refusal.what()};
    } catch (const std::exception& error) {
      result.message = error.what();
    }
    send_line_to_parent(to_json(result));
  }
}

}  // namespace kiln
