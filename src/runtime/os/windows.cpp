// Windows. Paths and variables cross as UTF-16, so the program's code page does not matter.
#include "runtime/os/windows.hpp"

#include <aclapi.h>
#include <io.h>
#include <sddl.h>

#include <array>
#include <mutex>
#include <set>
#include <system_error>

// Kiln holds paths in std::string, which only this standard library reads and writes as UTF-8 on Windows.
#ifndef __GLIBCXX__
#error "On Windows, Kiln needs MinGW-w64 with libstdc++"
#endif

namespace kiln::os {
namespace {

namespace fs = std::filesystem;

constexpr DWORD share_everything = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
/// How long to wait for other readers, such as a virus scanner, to let go of a file that is being replaced.
constexpr ULONGLONG patience_milliseconds = 2000;

struct FreeLocal {
  void operator()(void* memory) const { LocalFree(memory); }
};
using LocalMemory = std::unique_ptr<void, FreeLocal>;

/// Kernels and scratch memory are never released at unloading, so a library that is loaded again must find
/// them. Elsewhere the linker sees to that.
[[gnu::constructor]] void stay_loaded() {
  HMODULE library = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                     reinterpret_cast<LPCWSTR>(&stay_loaded), &library);
}

std::wstring wide_variable(const char* name) {
  const fs::path wide_name(name);
  std::wstring value(GetEnvironmentVariableW(wide_name.c_str(), nullptr, 0), L'\0');
  value.resize(GetEnvironmentVariableW(wide_name.c_str(), value.data(), static_cast<DWORD>(value.size())));
  return value;
}

std::wstring text_of(PSID identifier) {
  wchar_t* text = nullptr;
  if (ConvertSidToStringSidW(identifier, &text) == 0) throw_error();
  const LocalMemory held(text);
  return text;
}

std::wstring own_user() {
  HANDLE token = nullptr;
  if (OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) == 0) throw_error();
  const std::unique_ptr<void, decltype(&CloseHandle)> held(token, CloseHandle);
  alignas(TOKEN_USER) std::array<char, sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE> user{};
  DWORD size = 0;
  if (GetTokenInformation(token, TokenUser, user.data(), user.size(), &size) == 0) throw_error();
  return text_of(reinterpret_cast<TOKEN_USER*>(user.data())->User.Sid);
}

/// Makes the user the owner and the only one with access, whatever the folder would hand down.
LocalMemory owner_only_descriptor() {
  const std::wstring user = own_user();
  const std::wstring text = L"O:" + user + L"D:P(A;OICI;FA;;;" + user + L")";
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  if (ConvertStringSecurityDescriptorToSecurityDescriptorW(text.c_str(), SDDL_REVISION_1, &descriptor,
                                                           nullptr) == 0) {
    throw_error();
  }
  return LocalMemory(descriptor);
}

File create_file(const fs::path& path, PSECURITY_DESCRIPTOR descriptor) {
  SECURITY_ATTRIBUTES security{sizeof security, descriptor, FALSE};
  return adopt_file(
      CreateFileW(path.c_str(), GENERIC_WRITE, share_everything, &security, CREATE_NEW, 0, nullptr), "wb");
}

}  // namespace

void throw_error(DWORD error) { throw std::system_error(static_cast<int>(error), std::system_category()); }

File adopt_file(HANDLE handle, const char* mode) {
  if (handle == INVALID_HANDLE_VALUE) throw_error();
  File file(_fdopen(_open_osfhandle(reinterpret_cast<std::intptr_t>(handle), 0), mode));
  if (!file) throw std::system_error(errno, std::generic_category());
  return file;
}

std::string_view variable(const char* name) {
  struct Values {
    std::mutex mutex;
    std::set<std::string> seen;
  };
  // Never destroyed: a program may call Kiln from its own static destructors.
  static Values& values = *new Values;
  const std::wstring wide = wide_variable(name);
  const auto convert = [&](char* into, int size) {
    return WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(wide.size()), into, size, nullptr,
                               nullptr);
  };
  std::string text(static_cast<std::size_t>(convert(nullptr, 0)), '\0');
  convert(text.data(), static_cast<int>(text.size()));
  const std::lock_guard lock(values.mutex);
  return *values.seen.insert(std::move(text)).first;
}

std::int64_t process_id() { return GetCurrentProcessId(); }

fs::path cache_home() { return variable("LOCALAPPDATA"); }
fs::path settings_home() { return variable("APPDATA"); }

File open_to_read(const fs::path& path) {
  return adopt_file(
      CreateFileW(path.c_str(), GENERIC_READ, share_everything, nullptr, OPEN_EXISTING, 0, nullptr), "rb");
}

File open_own_file(const fs::path& path) {
  HANDLE handle = CreateFileW(path.c_str(), GENERIC_READ, share_everything, nullptr, OPEN_EXISTING,
                              FILE_FLAG_OPEN_REPARSE_POINT, nullptr);
  File file = adopt_file(handle, "rb");
  PSID owner = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  const DWORD error = GetSecurityInfo(handle, SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION, &owner, nullptr,
                                      nullptr, nullptr, &descriptor);
  if (error != ERROR_SUCCESS) throw_error(error);
  const LocalMemory held(descriptor);
  // Only its owner can have widened the access that create_own_file gave it.
  return owner != nullptr && text_of(owner) == own_user() ? std::move(file) : nullptr;
}

File create_own_file(const fs::path& path) { return create_file(path, owner_only_descriptor().get()); }

// Permissions come from the folder.
File create_successor(const fs::path& path, const fs::path& /*old*/) { return create_file(path, nullptr); }

void replace(const fs::path& from, const fs::path& to) {
  // Windows refuses while anyone has the file open.
  const ULONGLONG deadline = GetTickCount64() + patience_milliseconds;
  while (MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING) == 0) {
    const DWORD error = GetLastError();
    if ((error != ERROR_ACCESS_DENIED && error != ERROR_SHARING_VIOLATION) || GetTickCount64() > deadline)
      throw_error(error);
    Sleep(1);
  }
}

bool make_own_folder(const fs::path& path) {
  const LocalMemory descriptor = owner_only_descriptor();
  SECURITY_ATTRIBUTES security{sizeof security, descriptor.get(), FALSE};
  CreateDirectoryW(path.c_str(), &security);
  HANDLE folder = CreateFileW(path.c_str(), FILE_ADD_FILE, share_everything, nullptr, OPEN_EXISTING,
                              FILE_FLAG_BACKUP_SEMANTICS, nullptr);
  return folder != INVALID_HANDLE_VALUE && CloseHandle(folder) != 0 && fs::is_directory(path);
}

}  // namespace kiln::os
