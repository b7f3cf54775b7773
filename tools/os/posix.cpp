// Linux, Android and macOS.
#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
extern char** environ;
#else
#include <sys/prctl.h>
#endif

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <cstring>
#include <mutex>
#include <system_error>
#include <utility>

#include "os/os.hpp"

namespace kiln::os {
namespace {

void send_all(int socket, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) bytes = bytes.subspan(static_cast<std::size_t>(sent));
  }
}

}  // namespace

#ifdef __APPLE__
std::string library_name(std::string_view stem, int version) {
  return fmt::format("lib{}.{}.dylib", stem, version);
}

std::filesystem::path own_program() {
  std::array<char, PATH_MAX> path{};
  std::uint32_t size = path.size();
  _NSGetExecutablePath(path.data(), &size);
  return std::filesystem::canonical(path.data());
}

// macOS has no such request. A worker there ends when it next reads an order.
void end_with_parent() {}
#else
std::string library_name(std::string_view stem, int version) {
  return fmt::format("lib{}.so.{}", stem, version);
}

std::filesystem::path own_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

void end_with_parent() { prctl(PR_SET_PDEATHSIG, SIGKILL); }
#endif

void* load_library(const std::string& name) {
  if (void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) return library;
  throw std::runtime_error(dlerror());
}

void* find_symbol(void* library, const std::string& symbol) { return dlsym(library, symbol.c_str()); }

std::vector<std::string> command_words(int count, char** words) { return {words, words + count}; }

void set_variable(const std::string& name, const std::string& value) {
  setenv(name.c_str(), value.c_str(), 1);
}

File open_to_append_alone(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  File file(descriptor < 0 ? nullptr : fdopen(descriptor, "ab"));
  if (!file) throw std::system_error(errno, std::generic_category());
  return flock(descriptor, LOCK_EX | LOCK_NB) == 0 ? std::move(file) : nullptr;
}

struct Process::Handles {
  pid_t process = 0;
  int socket = -1;
};

Process::Process(std::vector<std::string> words) : handles_(std::make_unique<Handles>()) {
  // macOS has no SOCK_CLOEXEC, so no other process may start before the ends are marked.
  static std::mutex starting;
  const std::lock_guard lock(starting);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0)
    throw std::system_error(errno, std::generic_category());
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  std::vector<char*> pointers(words.size() + 1);
  std::transform(words.begin(), words.end(), pointers.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  const int error =
      posix_spawnp(&handles_->process, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  handles_->socket = ends[0];
  if (error == 0) return;
  close(handles_->socket);
  throw std::system_error(error, std::generic_category());
}

Process::~Process() {
  stop();
  close(handles_->socket);
}

void Process::send(std::span<const std::byte> bytes) const { send_all(handles_->socket, bytes); }

std::optional<std::size_t> Process::receive(std::span<char> into, int timeout_milliseconds) const {
  pollfd readable{handles_->socket, POLLIN, 0};
  int ready = -1;
  while (ready < 0) ready = poll(&readable, 1, timeout_milliseconds);
  if (ready == 0) return std::nullopt;
  return std::max<ssize_t>(read(handles_->socket, into.data(), into.size()), 0);
}

std::string Process::stop() {
  if (handles_->process == 0) return "earlier";
  int status = 0;
  kill(handles_->process, SIGKILL);
  waitpid(std::exchange(handles_->process, 0), &status, 0);
  return WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                             : fmt::format("exit status {}", WEXITSTATUS(status));
}

void send_to_parent(std::span<const std::byte> bytes) { send_all(STDIN_FILENO, bytes); }

}  // namespace kiln::os
