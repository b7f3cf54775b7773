// A process that takes orders on its standard input, and replies the same way.
#pragma once

#include "os/os.hpp"

namespace kiln {

/// For the child's end.
void send_line_to_parent(const std::string& text);

class Child {
 public:
  /// Starts the program, which is looked for in PATH, without waiting for it. What it prints goes to stderr.
  explicit Child(const std::vector<std::string>& words);

  /// That the process has died shows when its reply is due.
  void send(std::span<const std::byte> bytes) const { process_.send(bytes); }
  void send_line(const std::string& text) const;

  /// These throw if the process ends, or the time does, first.
  std::string receive_line(double timeout_seconds);
  void receive(std::span<std::byte> into, double timeout_seconds);

 private:
  void receive_more(double timeout_seconds);

  os::Process process_;
  std::string received_;
};

}  // namespace kiln
