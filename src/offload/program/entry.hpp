// What the generated entry points are made of. A call that Kiln does not compute leaves by a jump, so its
// arguments and its result pass through untouched, whatever conventions the program's BLAS has.
#pragma once

#include <atomic>
#include <functional>

#include "offload/program/host.hpp"
#include "offload/signature.hpp"

namespace kiln::offload {

using Pointer = const void*;
__extension__ using FloatComplex = float _Complex;
__extension__ using DoubleComplex = double _Complex;

/// The exported function is the first. Each of the others leads to a BLAS that was opened privately.
inline constexpr std::size_t door_count = 4;

/// One exported function.
struct Entry {
  const char* symbol;
  Function function;
  std::array<Host, door_count> hosts{};
  Host system{};  // For a program that has no other BLAS.
};

/// One call, as it arrived.
struct Arrival {
  Entry& entry;
  Host& host;
  const void* caller;
  const void* const* addresses;  // Of the arguments.
  void* result;
  /// Calls the given function with the same arguments. Empty for a function that returns a value.
  std::function<void(void* function)> replay;
};

/// Returns the function that the call must jump to, or null if it is done and `result` holds its value.
void* serve(const Arrival& arrival);

/// Level-3 calls with fewer multiplications than this are over before a device would have their operands.
inline constexpr std::uint64_t fewest_multiplications = 128 * 128 * 128;

// Either width of integer has these bits.
inline std::uint64_t size_of(Word value) { return static_cast<std::uint32_t>(value); }
inline std::uint64_t size_of(Pointer value) { return *static_cast<const std::uint32_t*>(value); }

template <class T>
const void* address_of(const T& argument) {
  if constexpr (std::is_pointer_v<T>) return argument;
  return &argument;
}

template <class Result>
struct Outcome {
  void* next;
  std::conditional_t<std::is_void_v<Result>, char, Result> result;
};

template <class Result, class... Parameters>
[[gnu::noinline]] Outcome<Result> serve_with(Entry& entry, Host& host, const void* caller,
                                             Parameters... arguments) {
  const std::array addresses{address_of(arguments)...};
  Outcome<Result> outcome{};
  Arrival arrival{entry, host, caller, addresses.data(), &outcome.result, {}};
  const auto replay = [&](void* function) {
    reinterpret_cast<void (*)(Parameters...)>(function)(arguments...);
  };
  if constexpr (std::is_void_v<Result>) arrival.replay = std::cref(replay);
  outcome.next = serve(arrival);
  return outcome;
}

template <Entry& entry, auto is_small, class Result, class... Parameters>
struct Doors {
  using Way = Result (*)(Parameters...);

  template <std::size_t door>
  static Result long_way(Parameters... arguments) {
    Host& host = entry.hosts[door];
    const Outcome outcome = serve_with<Result>(entry, host, __builtin_return_address(0), arguments...);
    if (void* shortcut = host.shortcut) ways<door>[1] = reinterpret_cast<Way>(shortcut);
    if (outcome.next == nullptr) return static_cast<Result>(outcome.result);
    [[clang::musttail]] return reinterpret_cast<Way>(outcome.next)(arguments...);
  }

  /// For a large call and for a small one.
  template <std::size_t door>
  static inline constinit std::atomic<Way> ways[2]{long_way<door>, long_way<door>};

  template <std::size_t door>
  [[gnu::always_inline]] static Way way(Parameters... arguments) {
    return ways<door>[is_small(arguments...)].load(std::memory_order_relaxed);
  }

  /// With no branch in it, this compiles to one jump that leaves the arguments where they are.
  template <std::size_t door>
  static Result enter(Parameters... arguments) {
    [[clang::musttail]] return way<door>(arguments...)(arguments...);
  }

  /// With every door taken, the callers of a further BLAS go straight to it.
  template <std::size_t door = 1>
  static void* door_to(void* function) {
    if constexpr (door == door_count) {
      return function;
    } else {
      return entry.hosts[door].becomes(function) ? reinterpret_cast<void*>(enter<door>)
                                                 : door_to<door + 1>(function);
    }
  }
};

}  // namespace kiln::offload
