#include "array.hpp"

#include <fmt/core.h>

#include "kiln/buffer.hpp"

namespace kiln::python {
namespace {

constexpr std::array<std::string_view, 8> dtype_names{"float32", "float64",  "complex64", "complex128",
                                                      "float16", "bfloat16", "uint32",    "int64"};

void read_axes(const Array& array, nb::handle values, Axes& axes) {
  const auto tuple = nb::cast<nb::tuple>(values);
  if (tuple.size() > Axes::capacity) {
    throw nb::value_error(
        fmt::format("{} has {} dimensions, and the most is {}", array.name, tuple.size(), Axes::capacity)
            .c_str());
  }
  for (const nb::handle value : tuple) axes.push_back(nb::cast<Index>(value));
}

Index in_elements(const Array& array, Index bytes) {
  const int size = bytes_of(array.type);
  if ((bytes & (size - 1)) == 0) return bytes / size;
  throw nb::value_error(
      fmt::format("{} has an offset or stride of {} bytes, which is not whole elements", array.name, bytes)
          .c_str());
}

void read_strides(Array& array, nb::handle object) {
  read_axes(array, attribute<"strides">(object), array.strides);
  for (std::size_t axis = 0; axis < array.strides.size(); ++axis)
    array.strides[axis] = array.shape[axis] > 1 ? in_elements(array, array.strides[axis]) : 0;
}

void* data_of(nb::handle host) { return PyLong_AsVoidPtr(attribute<"data">(host.attr("ctypes")).ptr()); }

}  // namespace

nb::tuple Axes::tuple() const {
  nb::list list;
  for (std::size_t axis = 0; axis < size_; ++axis) list.append(values_[axis]);
  return nb::tuple(list);
}

// Neither is a guarded static: an import lets other threads run, and they would wait for it with the GIL.
nb::handle numpy() {
  static nb::handle module;
  if (!module) module = nb::module_::import_("numpy").release();
  return module;
}

nb::handle pyopencl() {
  static nb::handle module;
  if (!module) module = nb::module_::import_("pyopencl").release();
  return module;
}

bool is_device_array(nb::handle object) {
  static nb::handle type;
  if (!type) {
    const nb::handle module = PyDict_GetItemString(PyImport_GetModuleDict(), "pyopencl.array");
    if (!module || !nb::hasattr(module, "Array")) return false;
    type = attribute<"Array">(module).release();
  }
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr())) != 0;
}

std::string text_of(nb::handle object) {
  const nb::str text(object);
  const char* encoded = text.c_str();
  if (encoded == nullptr) throw nb::python_error();
  return encoded;
}

std::optional<Type> type_of_dtype(nb::handle dtype) {
  static std::array<nb::handle, dtype_names.size()> seen;  // NumPy shares one object for each plain type.
  for (std::size_t type = 0; type < seen.size(); ++type) {
    if (seen[type].is(dtype)) return static_cast<Type>(type);
  }
  const std::optional<Type> type = find_name<Type>(dtype_names, text_of(dtype));
  if (type && !seen.at(static_cast<std::size_t>(*type)))
    seen.at(static_cast<std::size_t>(*type)) = dtype.inc_ref();
  return type;
}

std::string_view dtype_name(Type type) { return dtype_names.at(static_cast<std::size_t>(type)); }

void refuse_masked(std::string_view name, nb::handle object) {
  if (PyFloat_Check(object.ptr()) || PyLong_Check(object.ptr())) return;
  if (PyList_Check(object.ptr()) || PyTuple_Check(object.ptr())) {
    for (const nb::handle element : object) refuse_masked(name, element);
    return;
  }
  const nb::handle module = PyDict_GetItemString(PyImport_GetModuleDict(), "numpy.ma");
  if (!module || !nb::cast<bool>(nb::bool_(attribute<"is_masked">(module)(object)))) return;
  throw nb::type_error(
      fmt::format("{} has masked elements, which BLAS cannot skip; use filled() or compressed()", name)
          .c_str());
}

void adopt(Array& array, nb::handle object) {
  array.on_host = !is_device_array(object);
  array.object = array.on_host ? numpy().attr("asanyarray")(object) : nb::borrow(object);
  if (array.on_host) refuse_masked(array.name, object);
  if (array.on_host && !array.object.is(object)) refuse_masked(array.name, array.object);
  array.fresh = !array.object.is(object);
  read_axes(array, attribute<"shape">(array.object), array.shape);
}

void place(Array& array, cl_command_queue queue, bool with_contents) {
  if (!array.on_host) {
    read_strides(array, array.object);
    array.offset = in_elements(array, nb::cast<Index>(attribute<"offset">(array.object)));
    const nb::object data = attribute<"base_data">(array.object);
    try {
      if (!data.is_none()) array.buffer = handle_of<Memory>(data);
    } catch (const nb::python_error&) {
      throw nb::type_error(
          fmt::format("{} must be in an OpenCL buffer, not in a {}", array.name, nb::inst_name(data).c_str())
              .c_str());
    }
    return;
  }
  array.staged = numpy().attr("asarray")(array.object, dtype_name(array.type).data());
  if (!nb::cast<bool>(array.staged.attr("flags").attr("forc"))) array.staged = array.staged.attr("copy")("K");
  read_strides(array, array.staged);
  const auto count = nb::cast<Index>(array.staged.attr("size"));
  const void* contents = with_contents ? data_of(array.staged) : nullptr;
  const nb::gil_scoped_release unlocked;
  if (count > 0) array.copy = allocate(queue, count, array.type, contents);
  array.buffer = array.copy;
}

void fetch(const Array& array, cl_command_queue queue) {
  const auto bytes = nb::cast<std::size_t>(array.staged.attr("nbytes"));
  void* data = data_of(array.staged);
  {
    const nb::gil_scoped_release unlocked;
    download(queue, array.buffer, bytes, data);
  }
  if (data != data_of(array.object)) numpy().attr("copyto")(array.object, array.staged);
}

Grid host_bytes(const Array& array) {
  Axes strides;
  read_axes(array, attribute<"strides">(array.object), strides);
  Grid grid{untagged_address(data_of(array.object)), nb::cast<Index>(attribute<"itemsize">(array.object))};
  for (std::size_t axis = 0; axis < strides.size(); ++axis)
    grid.axes.push_back({array.shape[axis], strides[axis]});
  return grid;
}

}  // namespace kiln::python
