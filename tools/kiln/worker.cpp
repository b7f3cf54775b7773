#include "worker.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <iostream>
#include <set>
#include <system_error>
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

// Tasks arrive on the worker's standard input, a socket, and its replies go back the same way.
void send_line(int socket, const std::string& text) {
  const std::string line = text + '\n';
  send(socket, line.data(), line.size(), MSG_NOSIGNAL);  // A dead process shows when its reply is due.
}

enum class Arrival : std::uint8_t { line, end, timeout };

Arrival receive_line(int socket, std::string& line, double timeout_seconds) {
  for (const Stopwatch watch; !line.ends_with('\n');) {
    pollfd readable{socket, POLLIN, 0};
    const double left = std::clamp(timeout_seconds - watch.seconds(), 0.0, 1e6);
    const int ready = poll(&readable, 1, static_cast<int>(1000 * left));
    if (ready == 0) return Arrival::timeout;
    if (ready < 0) continue;
    std::array<char, 4096> part{};
    const ssize_t size = read(socket, part.data(), part.size());
    if (size <= 0) return Arrival::end;
    line.append(part.data(), static_cast<std::size_t>(size));
  }
  return Arrival::line;
}

class Server {
 public:
  explicit Server(const Post& post) : is_kiln_(post.peer.name == "kiln") {
    const std::string& name = post.peer.name;
    if (name == "cublas") {
      contestant_ = cublas_contestant(post.peer, post.device_name);
    } else if (name == "openblas") {
      contestant_ = openblas_contestant(post.peer);
    } else {
      cl_command_queue queue = queue_.emplace(std::to_string(post.device));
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
      if (keep && caches_for_itself(workspace.device_id()))
        keep_program(query<cl_program>(clGetKernelInfo, kernel.handle.get(), CL_KERNEL_PROGRAM),
                     workspace.device_id(), kernel.generated);
    }
  }

  bool is_kiln_;
  std::optional<Queue> queue_;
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

void Worker::start() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::system_error(errno, std::generic_category(), "starting a worker");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);  // Some libraries print.
  std::string program = std::filesystem::read_symlink("/proc/self/exe");
  std::string command = "worker";
  const std::array<char*, 3> words{program.data(), command.data(), nullptr};
  const int error = posix_spawn(&process_, program.c_str(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  socket_ = ends[0];
  if (error != 0) throw std::system_error(error, std::generic_category(), "starting a worker");
  send_line(socket_, to_json(post_));
}

std::string Worker::stop() {
  if (process_ == 0) return {};
  int status = 0;
  kill(process_, SIGKILL);
  waitpid(std::exchange(process_, 0), &status, 0);
  close(socket_);
  return WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                             : fmt::format("exit status {}", WEXITSTATUS(status));
}

Measurement Worker::run(const Task& task, double timeout_seconds) {
  if (process_ == 0) start();
  send_line(socket_, to_json(task));
  std::string reply;
  const Arrival arrival = receive_line(socket_, reply, timeout_seconds);
  if (arrival == Arrival::end) return {Outcome::failed, fmt::format("crashed ({})", stop())};
  Measurement result =
      arrival == Arrival::line
          ? from_json<Measurement>(reply)
          : Measurement{Outcome::failed, fmt::format("no answer in {:.3g} s", timeout_seconds)};
  if (result.outcome == Outcome::failed) stop();
  return result;
}

Builders::Builders(const Post& post, int jobs) {
  for (int job = 0; jobs > 1 && job < jobs; ++job) workers_.emplace_back(post);
}

void Builders::build(std::vector<Task> tasks, double timeout_seconds) {
  for (Task& task : tasks) task.duty = Duty::build;
  const Stopwatch watch;
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> threads;
  for (Worker& worker : workers_) {
    threads.emplace_back([&] {
      for (std::size_t at = next++; at < tasks.size() && watch.seconds() < timeout_seconds; at = next++)
        worker.run(tasks[at], timeout_seconds - watch.seconds());
    });
  }
}

void build_ahead(const Post& post, std::span<const Request> requests, int jobs, double timeout_seconds) {
  std::vector<Task> tasks;
  for (const Request& request : requests) tasks.push_back({to_string(request)});
  Builders(post, std::min(jobs, static_cast<int>(tasks.size()))).build(tasks, timeout_seconds);
}

void serve() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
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
    send_line(STDIN_FILENO, to_json(result));
  }
}

}  // namespace kiln
