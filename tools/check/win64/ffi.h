// The part of libffi's interface that Kiln uses, for x86-64 Windows, for which Debian packages no libffi.
#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <tuple>

struct ffi_type {
  std::size_t size;
  unsigned short alignment;
  unsigned short type;
  ffi_type** elements;
};

inline constexpr unsigned short ffi_integer = 0;
inline constexpr unsigned short ffi_real = 1;
inline constexpr unsigned short FFI_TYPE_STRUCT = 2;
inline ffi_type ffi_type_void{0, 1, ffi_integer, nullptr};
inline ffi_type ffi_type_uint16{2, 2, ffi_integer, nullptr};
inline ffi_type ffi_type_sint{4, 4, ffi_integer, nullptr};
inline ffi_type ffi_type_uint32{4, 4, ffi_integer, nullptr};
inline ffi_type ffi_type_sint64{8, 8, ffi_integer, nullptr};
inline ffi_type ffi_type_pointer{8, 8, ffi_integer, nullptr};
inline ffi_type ffi_type_float{4, 4, ffi_real, nullptr};
inline ffi_type ffi_type_double{8, 8, ffi_real, nullptr};

struct ffi_cif {
  static constexpr unsigned most_arguments = 32;

  unsigned count;
  ffi_type* result;
  ffi_type** arguments;
};

enum ffi_abi { FFI_DEFAULT_ABI };
enum ffi_status { FFI_OK, FFI_BAD_TYPEDEF };
#define FFI_FN(function) (reinterpret_cast<void (*)()>(function))

inline ffi_status ffi_prep_cif(ffi_cif* call, ffi_abi, unsigned count, ffi_type* result,
                               ffi_type** arguments) {
  *call = {count, result, arguments};
  const bool starts_with_real = count > 0 && arguments[0]->type == ffi_real;
  const bool supported =
      count <= ffi_cif::most_arguments && result->type != FFI_TYPE_STRUCT && !starts_with_real;
  return supported ? FFI_OK : FFI_BAD_TYPEDEF;
}

/// Every argument takes one slot of 8 bytes, and a larger one travels as the address of a copy. A variadic
/// call puts its unnamed doubles in both kinds of register, so it suits any signature that starts with an
/// integer or a pointer.
inline void ffi_call(const ffi_cif* call, void (*function)(), void* result, void** values) {
  std::array<double, ffi_cif::most_arguments> slots{};
  alignas(16) std::array<std::array<double, 2>, ffi_cif::most_arguments> copies{};
  for (unsigned at = 0; at < call->count; ++at) {
    const ffi_type& type = *call->arguments[at];
    const std::size_t size = type.type == FFI_TYPE_STRUCT ? 2 * type.elements[0]->size : type.size;
    const void* copy = std::memcpy(&copies[at], values[at], size);
    std::memcpy(&slots[at], size > sizeof(double) ? &copy : copy, sizeof(double));
  }
  const auto returning = [&]<class Register>(Register value) {
    const auto pass = [&](double first, auto... others) {
      return reinterpret_cast<Register (*)(long long, ...)>(function)(std::bit_cast<long long>(first),
                                                                      others...);
    };
    value = std::apply(pass, slots);
    std::memcpy(result, &value, call->result->size);
  };
  call->result->type == ffi_real ? returning(0.0) : returning(0LL);
}
