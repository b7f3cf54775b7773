#include <fmt/core.h>

#include <limits>

#include "blas/validate.hpp"
#include "kernels/convolution.hpp"
#include "kernels/reduce.hpp"
#include "plan/level12/walks.hpp"

namespace kiln {
namespace {

void require_vector(const Call& call, std::size_t index, Index size, Type type) {
  require_type(call, index, type);
  require_size(call, index, size, 1);
  const View& view = call.operands.at(index);
  if (!is_general(view) || view.row_growth != 0) refuse(call, index, Fault::value, "must be a plain vector");
}

/// The first `count` operands are vectors like the first.
void require_vectors(const Call& call, std::size_t count) {
  for (std::size_t index = 0; index < count; ++index) {
    require_vector(call, index, call.operands[0].rows, call.operands[0].type);
  }
}

void require_real(const Call& call) {
  if (is_complex(call.operands[0].type)) refuse(call, 0, Fault::value, "must be real");
}

void check_structure(const Call& call, std::size_t index) {
  const View& view = call.operands.at(index);
  if (has_diagonal_rule(view) && !is_triangle(view)) {
    refuse(call, index, Fault::value, "must store one triangle, with its diagonal");
  }
}

void check_rotation(const Call& call) {
  const Type type = call.operands[0].type;
  const bool modified = call.operation == Operation::rotmg;
  if (modified) require_real(call);
  for (std::size_t index = 0; index < 4; ++index)
    require_vector(call, index, 1, index == 2 ? real_type(type) : type);
  if (modified) require_vector(call, 4, 5, type);
}

void check_reduction(const Call& call) {
  const std::size_t result = info(call.operation).operand_count() - 1;
  require_vectors(call, result);
  const View& x = call.operands[0];
  const Type given = call.operands.at(result).type;
  if (!is_search(call.operation)) {
    const bool real = call.operation == Operation::nrm2 || call.operation == Operation::asum;
    const Type type = real ? real_type(x.type) : x.type;
    return require_vector(call, result, 1, given == arithmetic_type(type) ? given : type);
  }
  require_vector(call, result, 1, is_integer(given) ? given : Type::u32);
  if (call.index_base != 0 && call.index_base != 1) {
    throw Error(Fault::value, fmt::format("{}: the first index is {}, but must be 0 or 1",
                                          info(call.operation).name, call.index_base));
  }
  if (given == Type::u32 && x.rows - 1 + call.index_base > std::numeric_limits<std::uint32_t>::max()) {
    refuse(call, 0, Fault::dimension, "is too long for a 32-bit index");
  }
}

void check_gemv(const Call& call) {
  const View& a = call.operands[0];
  check_structure(call, 0);
  require_vector(call, 1, a.cols, a.type);
  require_vector(call, 2, a.rows, a.type);
}

void check_triangular(const Call& call) {
  const View& a = call.operands[0];
  require_triangular(call, a.rows);
  require_vector(call, 1, a.rows, a.type);
}

void check_rank_update(const Call& call) {
  const View& a = call.operands[2];
  check_structure(call, 2);
  require_vector(call, 0, a.rows, a.type);
  require_vector(call, 1, a.cols, a.type);
  if (a.diagonal == Diagonal::unit)
    refuse(call, 2, Fault::value, "is an output, so its diagonal must be stored");
  if (call.operation == Operation::rank2 && a.outside == Outside::zero) {
    refuse(call, 2, Fault::value, "must be symmetric or Hermitian");
  }
}

void check_matcopy(const Call& call) {
  const View& a = call.operands[0];
  require_type(call, 1, a.type);
  require_size(call, 1, a.rows, a.cols);
  // A triangle may be copied to another that lies the same way.
  const auto outline = [](const View& view) {
    return std::tuple(view.lower, view.upper, view.outside, view.diagonal, is_packed(view),
                      lies_by_rows(view));
  };
  if (is_triangle(a) && !has_diagonal_rule(a) && !is_packed(a) && outline(a) == outline(call.operands[1])) {
    return;
  }
  for (std::size_t index = 0; index < 2; ++index) {
    if (!is_general(call.operands.at(index))) refuse(call, index, Fault::value, "must be a general matrix");
  }
}

/// Saturates above any size that an operand can have.
Index product(std::initializer_list<Index> factors) {
  Index result = 1;
  for (const Index factor : factors)
    result = factor != 0 && result > max_extent / factor ? max_extent + 1 : result * factor;
  return result;
}

void check_geometry(const Call& call) {
  const Convolution& geometry = call.convolution;
  const auto check = [&](std::string_view name, Index value, Index least) {
    constexpr Index most = Index{1} << 30;
    if (value >= least && value <= most) return;
    throw Error(Fault::dimension,
                fmt::format("{}: {} is {}, but must be from {} to {}", info(call.operation).name, name, value,
                            least, most),
                std::string(name));
  };
  check("channels", geometry.channels, 1);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    check(axis == 0 ? "height" : "width", geometry.image.at(axis), 1);
    check("kernel", geometry.kernel.at(axis), 1);
    check("padding", geometry.padding.at(axis), 0);
    check("stride", geometry.stride.at(axis), 1);
    check("dilation", geometry.dilation.at(axis), 1);
  }
}

/// Any shape will do, so long as the elements follow one another in memory.
void require_dense(const Call& call, std::size_t index, Index elements) {
  const View& view = call.operands.at(index);
  require_type(call, index, call.operands[0].type);
  if (elements > max_extent || product({view.rows, view.cols}) != elements) {
    refuse(call, index, Fault::dimension, fmt::format("must hold {} elements for this geometry", elements));
  }
  const auto follows = [](const View& lines) {
    return (lines.rows <= 1 || lines.row_stride == 1) && (lines.cols <= 1 || lines.col_stride == lines.rows);
  };
  if (!is_general(view) || is_packed(view) || view.conjugate ||
      !(follows(view) || follows(view.transposed()))) {
    refuse(call, index, Fault::value, "must be dense, with no gaps and no conjugation");
  }
}

void check_convolution(const Call& call) {
  const auto [elements, pixels, depth] = patch_sizes(call);
  const std::size_t image = call.operation == Operation::col2im ? 1 : 0;
  require_dense(call, image, elements);
  if (call.operation != Operation::convgemm) return require_dense(call, 1 - image, product({pixels, depth}));
  const Index kernels = ceil_div(product({call.operands[1].rows, call.operands[1].cols}), depth);
  require_dense(call, 1, product({kernels, depth}));
  require_dense(call, 2, product({kernels, pixels}));
}

}  // namespace

PatchSizes patch_sizes(const Call& call) {
  check_geometry(call);
  const Convolution& geometry = call.convolution;
  return {product({geometry.channels, geometry.image[0], geometry.image[1]}),
          product({output_size(geometry, 0), output_size(geometry, 1)}),
          product({geometry.channels, geometry.kernel[0], geometry.kernel[1]})};
}

void check_level12(const Call& call) {
  switch (call.operation) {
    case Operation::swap:
    case Operation::scal:
    case Operation::copy:
    case Operation::axpby:
    case Operation::had:
    case Operation::rot: return require_vectors(call, info(call.operation).operand_count());
    case Operation::rotm:
      require_real(call);
      require_vectors(call, 2);
      return require_vector(call, 2, 5, call.operands[0].type);
    case Operation::rotg:
    case Operation::rotmg: return check_rotation(call);
    case Operation::gemv: return check_gemv(call);
    case Operation::trmv:
    case Operation::trsv: return check_triangular(call);
    case Operation::rank1:
    case Operation::rank2: return check_rank_update(call);
    case Operation::matcopy: return check_matcopy(call);
    case Operation::im2col:
    case Operation::col2im:
    case Operation::convgemm: return check_convolution(call);
    default: return check_reduction(call);
  }
}

}  // namespace kiln
