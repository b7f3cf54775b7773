// A generated kernel: its source, and what the host must know to launch it.
#pragma once

#include <string>
#include <vector>

#include "emit/value.hpp"
#include "model/device.hpp"

namespace kiln {

/// Where a kernel parameter's value comes from. `slot` indexes the step's views, scalars or integers.
struct Binding {
  enum class Source : std::uint8_t {
    buffer,
    offset,
    rows,
    cols,
    row_stride,
    col_stride,
    batch_stride,
    lower,
    upper,
    offset_list,
    scalar,
    scalar_buffer,
    scalar_offset,
    integer,
    constants,
  };

  Source source = Source::integer;
  int slot = 0;
  Base base = Base::i32;
  int width = 1;
  std::string name{};
};

/// Lines of inline PTX that only sm_90a accepts start with this comment mark. The runtime removes it from
/// the compiler's PTX output, because the driver's OpenCL compiler cannot target sm_90a itself.
inline constexpr std::string_view hopper_mark = "//90a ";

/// Drivers spend time on each parameter at each launch, so integers travel together as the lanes of vectors.
struct KernelParameter {
  std::vector<Binding> lanes;
  std::size_t width = 1;  // Lanes past the bindings are zero.
};

struct Kernel {
  std::string name;
  std::string source;
  std::vector<KernelParameter> parameters;
  int group_size = 1;  // Launches are one-dimensional.
  Index local_bytes = 0;
  Features needs = 0;
  bool uses_images = false;
  int resident_groups = 0;  // See Builder::plan_registers_for.
};

}  // namespace kiln
