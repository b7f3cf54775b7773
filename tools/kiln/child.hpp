// A process that takes orders on its standard input, a socket, and replies the same way.
#pragma once

#include <sys/types.h>

#include <span>
#include <string>
#include <vector>

namespace kiln {

/// For either end. That the other has died shows when its reply is due.
void send_line(int socket, const std::string& text);

class Child {
 public:
  /// Starts the program, which is looked for in PATH, without waiting for it. What it prints goes to stderr.
  explicit Child(std::vector<std::string> words);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { stop(); }

  void send(std::span<const std::byte> bytes) const;
  void send_line(const std::string& text) const { kiln::send_line(socket_, text); }

  /// These throw if the process ends, or the time does, first.
  std::string receive_line(double timeout_seconds);
  void receive(std::span<std::byte> into, double timeout_seconds);

 private:
  void receive_more(double timeout_seconds);
  /// Returns how the process ended.
  std::string stop();

  pid_t process_ = 0;
  int socket_ = -1;
  std::string received_;
};

}  // namespace kiln
