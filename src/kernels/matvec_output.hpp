// The last stage of every matrix-vector product: y = alpha sums + beta y.
#pragma once

#include "kernels/matvec.hpp"

namespace kiln {

/// Column `part` of the step's y. Indices past its end are ignored.
class ProductOutput {
 public:
  ProductOutput(Builder& builder, const MatvecOutput& output, const Value& item, Value part);

  [[nodiscard]] Value size() const { return y_.rows(); }
  void write(const Value& index, const Number& sum) const {
    write(index, sum, fetch(index, Value::truth(true)));
  }
  /// A whole run, which must lie inside y.
  void write_run(const Value& index, const Number& sums) const;

  /// Starts loading the old values of the outputs that `sums` will hand to this work-item, so that they
  /// arrive while it sums. Returns the statements that collect and write them.
  [[nodiscard]] Builder::Body prepare(const GroupSums& sums, const Value& first) const;

 private:
  [[nodiscard]] Number fetch(const Value& index, const Value& wanted) const;
  void write(const Value& index, const Number& sum, const Number& old) const;

  Operand y_;
  Value part_;
  Number alpha_;
  Number beta_;
};

}  // namespace kiln
