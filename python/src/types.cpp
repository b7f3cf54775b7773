#include <fmt/format.h>

#include "shapes.hpp"

namespace kiln::python {
namespace {

bool is_converted(const Request& request, std::size_t index) {
  const Array& array = request.arrays.at(index);
  return array.on_host && (!request.writes(index) || array.fresh);
}

/// That of an array which cannot be converted, or else what NumPy would promote the inputs to.
nb::object leading_dtype(Request& request) {
  nb::object promoted;
  for (std::size_t index = 0; index < request.operands().size(); ++index) {
    const Array& array = request.arrays[index];
    if (!array.object || request.routine.operands[index].content != Content::values) continue;
    nb::object dtype = attribute<"dtype">(array.object);
    if (!is_converted(request, index)) return dtype;
    promoted = numpy().attr("promote_types")(promoted ? promoted : dtype, dtype);
  }
  return promoted;
}

[[noreturn]] void refuse_dtype(const Request& request, nb::handle dtype) {
  std::vector<std::string_view> taken;
  for (std::size_t type = 0; type < type_names.size(); ++type) {
    if (request.routine.takes(static_cast<Type>(type))) taken.push_back(dtype_name(static_cast<Type>(type)));
  }
  request.refuse_type(
      fmt::format("the arrays hold {}, but must hold one of {}", text_of(dtype), fmt::join(taken, ", ")));
}

void check_scalar(const Request& request, const Scalar& scalar, Parameter real) {
  if (scalar.value.imag() == 0 || (is_complex(request.arguments.type) && !request.routine.takes(real)))
    return;
  request.refuse_type(
      fmt::format("the scalar {}{:+}j must be real", scalar.value.real(), scalar.value.imag()));
}

}  // namespace

void settle_types(Request& request) {
  const nb::object dtype = leading_dtype(request);
  const std::optional<Type> type = type_of_dtype(dtype);
  if (!type || !request.routine.takes(*type)) refuse_dtype(request, dtype);
  request.arguments.type = *type;
  check_scalar(request, request.arguments.alpha, real_alpha);
  check_scalar(request, request.arguments.beta, real_beta);

  for (std::size_t index = 0; index < request.operands().size(); ++index) {
    Array& array = request.arrays[index];
    const Content content = request.routine.operands[index].content;
    array.type = content == Content::index ? Type::i64 : content == Content::reals ? real_type(*type) : *type;
    if (array.object) {
      const nb::object own = attribute<"dtype">(array.object);
      const std::optional<Type> held = type_of_dtype(own);
      if (content == Content::index && held == Type::u32) array.type = Type::u32;
      if (content == Content::product && held == arithmetic_type(*type)) array.type = arithmetic_type(*type);
      if (held != array.type &&
          !(is_converted(request, index) && nb::cast<bool>(numpy().attr("can_cast")(own, dtype)))) {
        request.refuse_type(
            fmt::format("{} holds {}, but must hold {}", array.name, text_of(own), dtype_name(array.type)));
      }
    }
    if (content == Content::index || content == Content::product) request.arguments.result_type = array.type;
  }
}

}  // namespace kiln::python
