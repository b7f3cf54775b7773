#include "kernels/spec.hpp"

#include "emit/builder.hpp"

namespace kiln {

Kernel KernelSpec::kernel() const {
  Builder builder(wide_indices);
  generate_(builder, *this);
  return builder.finish();
}

std::size_t KernelSpec::hash() const { return std::hash<std::string_view>{}({bytes_.data(), bytes_.size()}); }

}  // namespace kiln
