// What the generated entry points are made of.
#pragma once

#include <atomic>
#include <functional>

#include "offload/signature.hpp"

namespace kiln::offload {

using Pointer = const void*;
__extension__ using FloatComplex = float _Complex;
__extension__ using DoubleComplex = double _Complex;

/// One exported function.
struct Entry {
  const char* symbol;
  Routine routine;
  Type type;
  Interface interface;
  bool in_double = false;  // dsdot and sdsdot: the operands are floats, and the sum is a double.
  /// The program's own function, once it is found.
  std::atomic<void*> host = nullptr;
  /// The same, if small calls may go straight to it.
  std::atomic<void*> shortcut = nullptr;
  /// The load_count at the last search for it.
  std::atomic<std::uint64_t> searched_at = 0;
};

/// Calls the given function with the program's own arguments.
using Replay = std::function<void(void* function)>;

/// Runs one call on the device or through `replay`. A value computed on the device goes in `result`.
void serve(Entry& entry, const void* const* addresses, void* result, const Replay& replay);

/// Level-3 calls with fewer multiplications than this are over before a device would have their operands.
inline constexpr float fewest_multiplications = 128 * 128 * 128;

inline float size_of(Word value) { return static_cast<float>(static_cast<int>(value)); }
inline float size_of(Pointer value) { return static_cast<float>(*static_cast<const int*>(value)); }

template <class T>
const void* address_of(const T& argument) {
  if constexpr (std::is_pointer_v<T>) return argument;
  return &argument;
}

template <class Result, class... Parameters>
[[gnu::noinline]] Result serve_with(Entry& entry, Parameters... arguments) {
  const std::array addresses{address_of(arguments)...};
  std::conditional_t<std::is_void_v<Result>, char, Result> result{};
  const auto replay = [&](void* function) {
    const auto typed = reinterpret_cast<Result (*)(Parameters...)>(function);
    if constexpr (std::is_void_v<Result>) {
      typed(arguments...);
    } else {
      result = typed(arguments...);
    }
  };
  serve(entry, addresses.data(), &result, std::cref(replay));
  return static_cast<Result>(result);
}

template <Entry& entry, class Result, class... Parameters>
struct Door {
  static Result long_way(Parameters... arguments) {
    if (void* host = entry.shortcut) ways[1] = reinterpret_cast<Result (*)(Parameters...)>(host);
    return serve_with<Result>(entry, arguments...);
  }

  /// For a large call and for a small one.
  static inline constinit std::atomic<Result (*)(Parameters...)> ways[2]{long_way, long_way};
};

/// With no branch in it, this compiles to one jump that leaves the arguments where they are.
template <Entry& entry, class Result, class... Parameters>
[[gnu::always_inline]] inline Result enter(bool small, Parameters... arguments) {
  return Door<entry, Result, Parameters...>::ways[small].load(std::memory_order_relaxed)(arguments...);
}

}  // namespace kiln::offload
