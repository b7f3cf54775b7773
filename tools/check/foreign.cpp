#include "check/foreign.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "os/os.hpp"

namespace kiln {
namespace {

template <ffi_type* part>
ffi_type* pair_of() {
  static std::array<ffi_type*, 3> members{part, part, nullptr};
  static ffi_type pair{0, 0, FFI_TYPE_STRUCT, members.data()};
  return &pair;
}

ffi_type* ffi_type_of(Type type) {
  switch (type) {
    case Type::f32: return &ffi_type_float;
    case Type::f64: return &ffi_type_double;
    case Type::c32: return pair_of<&ffi_type_float>();
    case Type::c64: return pair_of<&ffi_type_double>();
    default: return &ffi_type_uint16;
  }
}

}  // namespace

Library::Library(const std::vector<std::string>& names) {
  std::string reason;
  for (const std::string& name : names) {
    try {
      handle_ = os::load_library(name);
      return;
    } catch (const std::runtime_error& error) {
      if (reason.empty()) reason = error.what();
    }
  }
  throw std::runtime_error(reason);
}

void* Library::find(const std::string& symbol) const { return os::find_symbol(handle_, symbol); }

void* Library::require(const std::string& symbol) const {
  if (void* function = find(symbol)) return function;
  throw std::runtime_error(fmt::format("the library has no {}", symbol));
}

void* ForeignCall::add_slot(ffi_type* type) {
  types_.push_back(type);
  values_.push_back(slots_.emplace_back().bytes.data());
  return values_.back();
}

void ForeignCall::add_value(Type type, std::complex<double> value) {
  encode(type, value, add_slot(ffi_type_of(type)));
}

void ForeignCall::add_value_at(Type type, void* element) {
  types_.push_back(ffi_type_of(type));
  values_.push_back(element);
}

void ForeignCall::add_pointer_to_value(Type type, std::complex<double> value) {
  void* element = slots_.emplace_back().bytes.data();
  encode(type, value, element);
  add_pointer(element);
}

const void* ForeignCall::operator()() {
  if (!interface_ &&
      ffi_prep_cif(&interface_.emplace(), FFI_DEFAULT_ABI, static_cast<unsigned>(types_.size()), result_type_,
                   types_.data()) != FFI_OK) {
    throw std::runtime_error("libffi cannot make this call");
  }
  ffi_call(&*interface_, FFI_FN(function_), result_.bytes.data(), values_.data());
  return result_.bytes.data();
}

bool has_result(const RoutineInfo& routine) {
  return routine.operation >= Operation::dot && routine.operation <= Operation::min;
}

void pass_arguments(const Arguments& arguments, const Dialect& dialect) {
  const RoutineInfo& routine = info(arguments.routine);
  const auto flag = [&](Parameter which, auto value) {
    if (routine.takes(which)) dialect.flag(which, static_cast<int>(value));
  };
  const auto transposition = [&](Transposition how) {
    if (is_complex(arguments.type)) return how;
    return transposes(how) ? Transposition::transpose : Transposition::none;
  };
  const auto size = [&](Parameter which, Index value) {
    if (routine.takes(which)) dialect.size(value);
  };
  const auto scalar = [&](Parameter which, Parameter real, const Scalar& value) {
    if (routine.takes(which))
      dialect.scalar(routine.takes(real) ? real_type(arguments.type) : arguments.type, value.value);
  };
  flag(takes_layout, arguments.layout);
  flag(takes_side, arguments.side);
  flag(takes_triangle, arguments.triangle);
  flag(takes_trans_a, transposition(arguments.trans_a));
  flag(takes_trans_b, transposition(arguments.trans_b));
  flag(takes_diagonal, arguments.diagonal);
  size(takes_m, arguments.m);
  size(takes_n, arguments.n);
  size(takes_k, arguments.k);
  size(takes_kl_ku, arguments.kl);
  size(takes_kl_ku, arguments.ku);

  std::size_t count = routine.operand_count();
  if (dialect.result_first && has_result(routine)) dialect.operand(--count);
  const bool scalars_last = arguments.routine == Routine::rot;
  for (std::size_t operand = 0; operand <= count; ++operand) {
    if (operand == (scalars_last ? count : 0)) scalar(takes_alpha, real_alpha, arguments.alpha);
    if (operand == (scalars_last ? count : count - 1)) scalar(takes_beta, real_beta, arguments.beta);
    if (operand < count) dialect.operand(operand);
  }
}

int cblas_flag(Parameter flag, int value) {
  switch (flag) {
    case takes_layout: return 102 - value;
    case takes_side: return 141 + value;
    case takes_triangle: return 122 - value;
    case takes_diagonal: return 131 + value;
    default: return 111 + value;
  }
}

}  // namespace kiln
