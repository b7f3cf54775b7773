// Windows. Text is widened as a path is.
#include "runtime/os/windows.hpp"

#include <fmt/core.h>
#include <shellapi.h>

#include <mutex>

#include "os/os.hpp"

namespace kiln::os {
namespace {

namespace fs = std::filesystem;

constexpr DWORD pipe_bytes = 1 << 16;
constexpr DWORD longest_path = 32768;

struct Close {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, Close>;

Handle checked(HANDLE handle) {
  if (handle == nullptr || handle == INVALID_HANDLE_VALUE) throw_error();
  return Handle(handle);
}

/// The line that the C runtime splits into exactly these words.
std::wstring command_line(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) {
    line += line.empty() ? "\"" : " \"";
    std::size_t backslashes = 0;  // They are special only before a quote.
    for (const char letter : word) {
      if (letter == '"') line.append(backslashes + 1, '\\');
      backslashes = letter == '\\' ? backslashes + 1 : 0;
      line += letter;
    }
    line.append(backslashes, '\\') += '"';
  }
  return fs::path(line).native();
}

}  // namespace

std::string library_name(std::string_view stem, int /*version*/) { return fmt::format("{}.dll", stem); }

void* load_library(const std::string& name) {
  if (HMODULE library = LoadLibraryW(fs::path(name).make_preferred().c_str())) return library;
  const auto error = static_cast<int>(GetLastError());
  throw std::system_error(error, std::system_category(), name);
}

void* find_symbol(void* library, const std::string& symbol) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), symbol.c_str()));
}

fs::path own_program() {
  std::wstring path(longest_path, L'\0');
  path.resize(GetModuleFileNameW(nullptr, path.data(), longest_path));
  return path;
}

// What `main` gets has lost every letter that the code page lacks.
std::vector<std::string> command_words(int count, char** /*words*/) {
  wchar_t** wide = CommandLineToArgvW(GetCommandLineW(), &count);
  std::vector<std::string> words;
  for (const wchar_t* word : std::span(wide, static_cast<std::size_t>(count)))
    words.push_back(fs::path(word).string());
  LocalFree(wide);
  return words;
}

void set_variable(const std::string& name, const std::string& value) {
  SetEnvironmentVariableW(fs::path(name).c_str(), fs::path(value).c_str());
}

File open_to_append_alone(const fs::path& path) {
  HANDLE file = CreateFileW(path.c_str(), FILE_APPEND_DATA, FILE_SHARE_READ | FILE_SHARE_DELETE, nullptr,
                            OPEN_ALWAYS, 0, nullptr);
  if (file == INVALID_HANDLE_VALUE && GetLastError() == ERROR_SHARING_VIOLATION) return nullptr;
  return adopt_file(file, "ab");
}

struct Process::Handles {
  Handle pipe;
  Handle job;  // Closing it, as the end of this process does, ends the other.
  Handle process;
};

Process::Process(std::vector<std::string> words)  // NOLINT(*-value-param): POSIX needs its own copy.
    : handles_(std::make_unique<Handles>()) {
  // No other process may start while this one's end of the pipe can be inherited.
  static std::mutex starting;
  const std::lock_guard lock(starting);
  static int started = 0;
  const fs::path name = fmt::format(R"(\\.\pipe\kiln-{}-{})", GetCurrentProcessId(), ++started);
  handles_->pipe = checked(CreateNamedPipeW(
      name.c_str(), PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
      PIPE_REJECT_REMOTE_CLIENTS, 1, pipe_bytes, pipe_bytes, 0, nullptr));
  SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
  const Handle far_end = checked(
      CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, 0, &inherited, OPEN_EXISTING, 0, nullptr));

  handles_->job = checked(CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags =
      JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
  SetInformationJobObject(handles_->job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);

  STARTUPINFOW startup{};
  startup.cb = sizeof startup;
  startup.dwFlags = STARTF_USESTDHANDLES;
  startup.hStdInput = far_end.get();
  startup.hStdOutput = startup.hStdError = GetStdHandle(STD_ERROR_HANDLE);
  PROCESS_INFORMATION created{};
  if (CreateProcessW(nullptr, command_line(words).data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr,
                     &startup, &created) == 0) {
    throw_error();
  }
  CloseHandle(created.hThread);
  handles_->process.reset(created.hProcess);
  AssignProcessToJobObject(handles_->job.get(), created.hProcess);
}

Process::~Process() { stop(); }

void Process::send(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    OVERLAPPED writing{};
    const auto size = static_cast<DWORD>(std::min<std::size_t>(bytes.size(), pipe_bytes));
    if (WriteFile(handles_->pipe.get(), bytes.data(), size, nullptr, &writing) == 0 &&
        GetLastError() != ERROR_IO_PENDING) {
      return;
    }
    DWORD sent = 0;
    if (GetOverlappedResult(handles_->pipe.get(), &writing, &sent, TRUE) == 0) return;
    bytes = bytes.subspan(sent);
  }
}

std::optional<std::size_t> Process::receive(std::span<char> into, int timeout_milliseconds) const {
  HANDLE pipe = handles_->pipe.get();
  const Handle arrived = checked(CreateEventW(nullptr, TRUE, FALSE, nullptr));
  OVERLAPPED reading{};
  reading.hEvent = arrived.get();
  if (ReadFile(pipe, into.data(), static_cast<DWORD>(into.size()), nullptr, &reading) == 0 &&
      GetLastError() != ERROR_IO_PENDING) {
    return 0;
  }
  if (WaitForSingleObject(arrived.get(), static_cast<DWORD>(timeout_milliseconds)) == WAIT_TIMEOUT)
    CancelIo(pipe);
  DWORD size = 0;
  if (GetOverlappedResult(pipe, &reading, &size, TRUE) != 0) return size;
  return GetLastError() == ERROR_OPERATION_ABORTED ? std::nullopt : std::optional<std::size_t>(0);
}

std::string Process::stop() {
  HANDLE process = handles_->process.get();
  TerminateProcess(process, EXIT_FAILURE);
  WaitForSingleObject(process, INFINITE);
  DWORD status = 0;
  GetExitCodeProcess(process, &status);
  return status < 256 ? fmt::format("exit status {}", status) : fmt::format("exception {:#x}", status);
}

void send_to_parent(std::span<const std::byte> bytes) {
  DWORD sent = 0;
  WriteFile(GetStdHandle(STD_INPUT_HANDLE), bytes.data(), static_cast<DWORD>(bytes.size()), &sent, nullptr);
}

// The parent's job object does it.
void end_with_parent() {}

}  // namespace kiln::os
