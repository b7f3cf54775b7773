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
#include <system_error>
#include <thread>

#include "call_options.hpp"
#include "check/cblas.hpp"
#include "json.hpp"
#include "plan_text.hpp"
#include "runtime/devices.hpp"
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
      queue_ = Queue(std::to_string(post.device));
      contestant_ = is_kiln_            ? kiln_contestant(queue_)
                    : name == "clblast" ? clblast_contestant(post.peer, queue_)
                                        : clblas_contestant(post.peer, queue_);
    }
  }

  Measurement run(const Task& task) {
    if (task.call.empty()) return {};
    const Request request = CallOptions::parse(task.call).at(0);
    if (task.build_only) {
      const QueueInfo info = inspect(queue_);
      const std::shared_ptr<Workspace> workspace = Workspace::of(info.context, info.device);
      for (const Step& step : plan_request(queue_, request).plan.steps)
        workspace->build(workspace->find(step.spec));
      return {};
    }
    Measurement result = measure(contestant_, request, task.effort, is_kiln_);
    if (!is_kiln_) return result;
    const Plan plan = plan_request(queue_, request).plan;
    result.strategies = chosen_strategies(plan);
    if (result.message.empty()) result.message = refusals(plan);
    return result;
  }

 private:
  bool is_kiln_;
  QueueHandle queue_;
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

void build_in_parallel(const Post& post, std::span<const Request> requests, int jobs,
                       double timeout_seconds) {
  const Stopwatch watch;
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> threads;
  for (int job = 0; job < std::min<Index>(jobs, std::ssize(requests)); ++job) {
    threads.emplace_back([&] {
      Worker worker(post);
      // A failure shows when the request is measured.
      for (std::size_t at = next++; at < requests.size() && watch.seconds() < timeout_seconds; at = next++)
        worker.run({.call = to_string(requests[at]), .build_only = true}, timeout_seconds - watch.seconds());
    });
  }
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
