// One operand, whether it is a pyopencl array or anything that NumPy takes.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "kiln/queue.hpp"
#include "model/overlap.hpp"

namespace kiln::python {

namespace nb = nanobind;

/// Sizes or strides, with no allocation.
class Axes {
 public:
  static constexpr std::size_t capacity = 32;

  void push_back(Index value) { values_.at(size_++) = value; }
  [[nodiscard]] std::size_t size() const { return size_; }
  Index& operator[](std::size_t axis) { return values_[axis]; }
  Index operator[](std::size_t axis) const { return values_[axis]; }
  /// Axis 0 is the last. Beyond the first axis, `missing`.
  [[nodiscard]] Index from_end(std::size_t axis, Index missing) const {
    return axis < size_ ? values_[size_ - 1 - axis] : missing;
  }
  [[nodiscard]] nb::tuple tuple() const;

 private:
  std::array<Index, capacity> values_;
  std::size_t size_ = 0;
};

struct Array {
  std::string_view name;
  nb::object object;  // Null if the caller left this output out.
  bool on_host = false;
  bool fresh = false;  // Made for this call.
  Type type = Type::f32;
  Axes shape;
  // The rest say where it lies on the device, in elements.
  Axes strides;
  Memory buffer = nullptr;
  Index offset = 0;
  MemoryHandle copy;  // Holds a host array.
  nb::object staged;  // A host array's contiguous stand-in.
};

/// An attribute name, interned once.
template <std::size_t size>
struct Literal {
  consteval Literal(const char (&given)[size]) { std::copy_n(given, size, text.begin()); }
  std::array<char, size> text{};
};
template <Literal name>
nb::object attribute(nb::handle owner) {
  static const nb::handle interned = PyUnicode_InternFromString(name.text.data());
  return nb::getattr(owner, interned);
}

/// The OpenCL handle inside a pyopencl object.
template <class Raw>
Raw handle_of(nb::handle object) {
  void* raw = PyLong_AsVoidPtr(attribute<"int_ptr">(object).ptr());
  if (raw == nullptr && PyErr_Occurred() != nullptr) throw nb::python_error();
  return static_cast<Raw>(raw);
}

nb::handle numpy();
nb::handle pyopencl();
/// Never imports pyopencl: a program that has not imported it has no such arrays.
bool is_device_array(nb::handle object);

std::string text_of(nb::handle object);
std::optional<Type> type_of_dtype(nb::handle dtype);
std::string_view dtype_name(Type type);

/// Throws if `object` is a masked array that hides an element, or is a sequence that holds one.
void refuse_masked(std::string_view name, nb::handle object);

/// Wraps what the caller passed, and reads its shape.
void adopt(Array& array, nb::handle object);
/// Fills in where the array lies on the device. A host array is converted to its `type` and copied there.
void place(Array& array, cl_command_queue queue, bool with_contents);
/// Waits for the queue, and copies a host output back.
void fetch(const Array& array, cl_command_queue queue);

/// Where a NumPy array's elements lie in the host's memory.
Grid host_bytes(const Array& array);

}  // namespace kiln::python
