// Calls into other BLAS libraries. Their signatures all follow from the routine table, so none is declared.
#pragma once

#include <ffi.h>

#include <cstring>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "blas/routines.hpp"

namespace kiln {

/// A shared library, which stays loaded.
class Library {
 public:
  /// Takes the first of `names` that loads, and throws if none does.
  explicit Library(const std::vector<std::string>& names);

  /// Null if the library has no such function.
  [[nodiscard]] void* find(const std::string& symbol) const;
  /// Throws if it has none.
  template <class Function>
  [[nodiscard]] Function* get(const std::string& symbol) const {
    return reinterpret_cast<Function*>(require(symbol));
  }

 private:
  [[nodiscard]] void* require(const std::string& symbol) const;

  void* handle_ = nullptr;
};

/// A C function with its arguments, which can be called many times.
class ForeignCall {
 public:
  ForeignCall(void* function, ffi_type* result) : function_(function), result_type_(result) {}
  ForeignCall(const ForeignCall&) = delete;
  ForeignCall& operator=(const ForeignCall&) = delete;

  void add_int(Index value) { add(&ffi_type_sint, static_cast<int>(value)); }
  void add_size(Index value) { add(&ffi_type_sint64, value); }
  void add_pointer(const void* value) { add(&ffi_type_pointer, value); }
  /// One element of `type` by value; a complex one is a struct of two reals.
  void add_value(Type type, std::complex<double> value);
  /// The same for whatever lies at `element` when the call is made.
  void add_value_at(Type type, void* element);
  void add_pointer_to_value(Type type, std::complex<double> value);

  /// Returns the address of the result.
  const void* operator()();

 private:
  struct alignas(16) Slot {
    std::array<std::byte, 16> bytes{};
  };

  template <class T>
  void add(ffi_type* type, T value) {
    std::memcpy(add_slot(type), &value, sizeof value);  // NOLINT(*-sizeof-*)
  }
  void* add_slot(ffi_type* type);

  void* function_;
  ffi_type* result_type_;
  std::deque<Slot> slots_;
  std::vector<ffi_type*> types_;
  std::vector<void*> values_;
  std::optional<ffi_cif> interface_;
  Slot result_;
};

/// How one library passes each kind of argument.
struct Dialect {
  std::function<void(Parameter flag, int value)> flag;  // `value` is that of Kiln's enumerator.
  std::function<void(Index size)> size;
  std::function<void(Type type, std::complex<double> value)> scalar;
  std::function<void(std::size_t operand)> operand;
  bool result_first = false;  // A reduction's result comes before its vectors.
};

/// Hands a call's arguments to `dialect` in the order of the BLAS signature.
void pass_arguments(const Arguments& arguments, const Dialect& dialect);

/// Whether the routine's last operand is a reduction's result.
bool has_result(const RoutineInfo& routine);

/// The value that CBLAS and CLBlast give a flag.
int cblas_flag(Parameter flag, int value);

}  // namespace kiln
