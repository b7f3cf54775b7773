// The map family: kernels in which every output element depends on a few inputs.
#pragma once

#include <span>

#include "kernels/walk.hpp"

namespace kiln {

/// swap, scal, copy, axpby, had, rot or rotm. The views are the operation's operands and the scalars alpha
/// and beta. The integers are the groups for each item and the elements for each group.
struct VectorMapSpec {
  Walk walk;
  Operation operation = Operation::copy;
  std::array<Form, 3> forms{};
  ScalarSource alpha = ScalarSource::value;
  ScalarSource beta = ScalarSource::value;
  // The host knows that the scalar is zero, so what it multiplies is not even loaded.
  bool without_alpha = false;
  bool without_beta = false;
};
void generate(Builder& builder, const VectorMapSpec& spec);

/// rank1, rank2 or matcopy. The views are the output matrix, then x and y or the source; the scalar is alpha.
/// The integers are the tiles down and across, and the columns of a tile.
struct MatrixMapSpec {
  Walk walk;
  Operation operation = Operation::rank1;
  Form target;
  std::array<Form, 2> inputs{};
  ScalarSource alpha = ScalarSource::value;
  bool hermitian = false;
};
void generate(Builder& builder, const MatrixMapSpec& spec);

/// matcopy from a source whose rows are contiguous, with the arguments of MatrixMapSpec.
struct TransposeSpec {
  Walk walk;
  Form target;
  Form source;
  ScalarSource alpha = ScalarSource::value;
  std::uint8_t unused = 0;
};
void generate(Builder& builder, const TransposeSpec& spec);

/// rotg or rotmg, with one group of one work-item for each item. The views are the operation's operands.
struct RotationSpec {
  Operation operation = Operation::rotg;
  std::array<Form, 5> forms{};
};
void generate(Builder& builder, const RotationSpec& spec);

/// The operation's operands under their own names, at batch item `item`.
std::vector<Operand> operands_of(Builder& builder, Operation operation, std::span<const Form> forms,
                                 const Value& item);

/// factor * term, but zero for a factor of zero, whatever the term holds.
Number weighted(const Number& factor, const Number& term);

}  // namespace kiln
