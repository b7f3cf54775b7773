#include "child.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <system_error>
#include <utility>

namespace kiln {
namespace {

void send_all(int socket, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) bytes = bytes.subspan(static_cast<std::size_t>(sent));
  }
}

}  // namespace

void send_line(int socket, const std::string& text) {
  const std::string line = text + '\n';
  send_all(socket, std::as_bytes(std::span(line)));
}

Child::Child(std::vector<std::string> words) {
  const std::string doing = "starting " + words.at(0);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::system_error(errno, std::generic_category(), doing);
  std::vector<char*> pointers(words.size() + 1);
  std::transform(words.begin(), words.end(), pointers.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  const int error = posix_spawnp(&process_, words[0].c_str(), &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  socket_ = ends[0];
  if (error == 0) return;
  close(socket_);
  throw std::system_error(error, std::generic_category(), doing);
}

void Child::send(std::span<const std::byte> bytes) const { send_all(socket_, bytes); }

std::string Child::receive_line(double timeout_seconds) {
  while (received_.find('\n') == std::string::npos) receive_more(timeout_seconds);
  std::string line = received_.substr(0, received_.find('\n'));
  received_.erase(0, line.size() + 1);
  return line;
}

void Child::receive(std::span<std::byte> into, double timeout_seconds) {
  while (received_.size() < into.size()) receive_more(timeout_seconds);
  std::memcpy(into.data(), received_.data(), into.size());
  received_.erase(0, into.size());
}

void Child::receive_more(double timeout_seconds) {
  if (process_ == 0) throw std::runtime_error("crashed earlier");
  pollfd readable{socket_, POLLIN, 0};
  const int ready = poll(&readable, 1, static_cast<int>(1000 * std::clamp(timeout_seconds, 0.0, 1e6)));
  if (ready == 0) throw std::runtime_error(fmt::format("no answer in {:.3g} s", timeout_seconds));
  if (ready < 0) return;
  std::array<char, 4096> part{};
  const ssize_t size = read(socket_, part.data(), part.size());
  if (size <= 0) throw std::runtime_error(fmt::format("crashed ({})", stop()));
  received_.append(part.data(), static_cast<std::size_t>(size));
}

std::string Child::stop() {
  if (process_ == 0) return {};
  int status = 0;
  kill(process_, SIGKILL);
  waitpid(std::exchange(process_, 0), &status, 0);
  close(std::exchange(socket_, -1));
  return WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                             : fmt::format("exit status {}", WEXITSTATUS(status));
}

}  // namespace kiln
