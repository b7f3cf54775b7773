// Element types and the options that BLAS routines share.
#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#if !defined(_WIN32)
#define KILN_API __attribute__((visibility("default")))
#elif defined(KILN_EXPORTING)
#define KILN_API __declspec(dllexport)
#else
#define KILN_API  // Without dllimport, the same declarations serve the DLL and the static library.
#endif

struct _cl_mem;

namespace kiln {

using Index = std::int64_t;
using Memory = _cl_mem*;  // The same type as cl_mem.

enum class Type : std::uint8_t { f32, f64, c32, c64, f16, bf16, u32, i64 };

enum class Layout : std::uint8_t { column_major, row_major };
enum class Triangle : std::uint8_t { lower, upper };
enum class Side : std::uint8_t { left, right };
enum class Diagonal : std::uint8_t { stored, unit, real };

/// Storage for an IEEE binary16 value. Arithmetic happens in float.
struct KILN_API Half {
  std::uint16_t bits = 0;
  Half() = default;
  explicit Half(float value);
  operator float() const;
};

/// Storage for a bfloat16 value. Arithmetic happens in float.
struct KILN_API BFloat16 {
  std::uint16_t bits = 0;
  BFloat16() = default;
  explicit BFloat16(float value);
  operator float() const;
};

template <class T>
consteval Type type_of() {
  if constexpr (std::is_same_v<T, float>) return Type::f32;
  if constexpr (std::is_same_v<T, double>) return Type::f64;
  if constexpr (std::is_same_v<T, std::complex<float>>) return Type::c32;
  if constexpr (std::is_same_v<T, std::complex<double>>) return Type::c64;
  if constexpr (std::is_same_v<T, Half>) return Type::f16;
  if constexpr (std::is_same_v<T, BFloat16>) return Type::bf16;
  if constexpr (std::is_same_v<T, std::uint32_t>) return Type::u32;
  if constexpr (std::is_same_v<T, std::int64_t>) return Type::i64;
}

/// The type that arithmetic on T uses, and that its scalars have.
template <class T>
using Arithmetic = std::conditional_t<sizeof(T) == 2, float, T>;

/// T's real counterpart.
template <class T>
using Real = std::conditional_t<std::is_same_v<T, std::complex<float>>, float,
                                std::conditional_t<std::is_same_v<T, std::complex<double>>, double, T>>;

}  // namespace kiln
