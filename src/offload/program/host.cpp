#include "offload/program/host.hpp"

#include <utility>

#include "offload/program/entry.hpp"
#include "offload/program/loader.hpp"

namespace kiln::offload {
namespace {

thread_local bool is_busy = false;

/// A dot product's length that is 1 in its low 32 bits, and negative in 64, which makes the sum 0.
std::optional<Width> probe_width(void* library, Interface interface) {
  if (std::endian::native != std::endian::little) return std::nullopt;
  constexpr std::int64_t length = 1 - (std::int64_t{1} << 32);
  constexpr std::int64_t step = 1;
  constexpr double one = 1;
  void* dot = find_in(library, interface == Interface::fortran ? "ddot_" : "cblas_ddot");
  if (dot == nullptr) return std::nullopt;
  using Fortran = double(Pointer, Pointer, Pointer, Pointer, Pointer);
  using C = double(Word, Pointer, Word, Pointer, Word);
  const double sum = interface == Interface::fortran
                         ? reinterpret_cast<Fortran*>(dot)(&length, &one, &step, &one, &step)
                         : reinterpret_cast<C*>(dot)(static_cast<Word>(length), &one, step, &one, step);
  return sum == 1 ? std::optional(Width::bits_32) : sum == 0 ? std::optional(Width::bits_64) : std::nullopt;
}

using Addresses = std::array<Pointer, 6>;

template <class Result>
Result call(void* function, const Addresses& addresses) {
  return std::apply(
      [&](auto... each) { return reinterpret_cast<Result (*)(decltype(each)...)>(function)(each...); },
      addresses);
}

/// MKL and f2c take the place for a complex result as a first argument. Either way, this call has no
/// elements.
bool stores_result(void* function) {
  std::array<std::int64_t, 2> length_or_result{-1, -1};
  constexpr std::int64_t zero = 0;
  call<void>(function, {length_or_result.data(), &zero, &zero, &zero, &zero, &zero});
  return length_or_result[0] != -1;
}

/// Whether a Fortran function of one element that is 1 returns 1 where Kiln would. f2c returns floats as
/// doubles.
bool returns_as_kiln_does(void* function, const Signature& list) {
  if (list.function.interface == Interface::cblas || !list.returns) return true;
  const Type returned = *list.returns;
  if (returned == Type::f64 || returned == Type::i64) return true;
  if (is_complex(returned) && stores_result(function)) return false;
  constexpr std::int64_t count = 1;
  constexpr float first_term = 0;
  std::complex<double> element;
  encode(list.function.type, 1, &element);
  Addresses addresses{};
  std::ranges::transform(list.slots, addresses.begin(), [&](const Slot& slot) -> Pointer {
    if (slot.meaning == Meaning::alpha) return &first_term;
    return slot.meaning == Meaning::operand ? Pointer{&element} : &count;
  });
  if (returned == Type::f32) return call<float>(function, addresses) == 1;
  return returned == Type::c32 ? call<FloatComplex>(function, addresses) == 1.0F
                               : call<DoubleComplex>(function, addresses) == 1.0;
}

}  // namespace

void* Host::library() {
  if (library_ == nullptr) library_ = keep_loaded(function_);
  return library_;
}

std::optional<Width> Host::width(const Signature& list) {
  if (!probed_) {
    if (returns_as_kiln_does(function_, list)) width_ = probe_width(library(), list.function.interface);
    probed_ = true;
  }
  return width_;
}

Busy::Busy() : nested_(std::exchange(is_busy, true)) {}

Busy::~Busy() { is_busy = nested_; }

}  // namespace kiln::offload
