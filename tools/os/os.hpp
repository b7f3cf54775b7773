// What the command and the tests ask of the operating system, beyond what the library does. posix.cpp and
// windows.cpp answer.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/os/os.hpp"

namespace kiln::os {

#ifdef _WIN32
inline constexpr bool is_windows = true;
#else
inline constexpr bool is_windows = false;
#endif

/// As in libclblast.so.1, libclblast.1.dylib or clblast.dll.
std::string library_name(std::string_view stem, int version);
/// The library stays loaded. Throws if it does not load.
void* load_library(const std::string& name);
/// Null if there is none.
void* find_symbol(void* library, const std::string& symbol);

std::filesystem::path own_program();
/// The words of the command line, from what `main` was given.
std::vector<std::string> command_words(int count, char** words);
/// For this process and those that it starts.
void set_variable(const std::string& name, const std::string& value);

/// Creates the file if need be. Null while another process has it open in this way.
File open_to_append_alone(const std::filesystem::path& path);

/// A process whose standard input is a two-way link to this one, and whose output goes to stderr.
class Process {
 public:
  /// The program is looked for in PATH.
  explicit Process(std::vector<std::string> words);
  ~Process();

  /// That the other end has died shows when its reply is due.
  void send(std::span<const std::byte> bytes) const;
  /// The bytes received: zero if the process has ended, and empty if the time has.
  [[nodiscard]] std::optional<std::size_t> receive(std::span<char> into, int timeout_milliseconds) const;
  /// Ends the process if it has not ended, and says how it did.
  std::string stop();

 private:
  struct Handles;
  std::unique_ptr<Handles> handles_;
};

/// For the other end of a Process.
void send_to_parent(std::span<const std::byte> bytes);
void end_with_parent();

}  // namespace kiln::os
