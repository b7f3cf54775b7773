// Matrix-matrix routines. Transposition, structure and batches are properties of the views.
#pragma once

#include "kiln/matrix.hpp"
#include "kiln/queue.hpp"

namespace kiln {

inline bool is_left(Side side) {
  if (side > Side::right) throw Error(Fault::value, "the side is neither left nor right", "side");
  return side == Side::left;
}

/// What gemm does to each element of a real product before storing it. It adds all the biases, and then
/// applies the activations in the order given.
template <class T>
struct Fused {
  Epilogue epilogue{};

  /// Adds bias[i] to row i.
  Fused& row_bias(const Vector<T>& bias) { return add(repeated(bias)); }
  /// Adds bias[j] to column j.
  Fused& column_bias(const Vector<T>& bias) { return add(repeated(bias).transposed()); }
  Fused& relu() { return then(Activation::relu, {}); }
  Fused& gelu() { return then(Activation::gelu, {}); }
  /// An OpenCL C expression in `x`, `row` and `col`. The text must outlive the call to gemm.
  Fused& apply(std::string_view expression) { return then(Activation::custom, expression); }

 private:
  static View repeated(const Vector<T>& column) {
    View view = column.view();
    view.cols = View::unbounded;
    view.col_stride = 0;
    return view;
  }
  Fused& add(const View& bias) {
    (epilogue.bias == View() ? epilogue.bias : epilogue.more_biases.emplace_back()) = bias;
    return *this;
  }
  Fused& then(Activation activation, std::string_view expression) {
    if (epilogue.activation == Activation::none) {
      epilogue.activation = activation;
      epilogue.expression = expression;
    } else {
      epilogue.more_activations.push_back({activation, expression});
    }
    return *this;
  }
};

/// c = alpha a b + beta c. Either factor may be symmetric, Hermitian or triangular. If c is, only its stored
/// triangle is computed.
template <class T, ProductOf<T> Result>
Event gemm(cl_command_queue queue, FactorOf<T> alpha, const Matrix<T>& a, const Matrix<T>& b,
           FactorOf<T> beta, const Matrix<Result>& c, const Options& options = {}) {
  return submit(queue, {Operation::gemm, {a.view(), b.view(), c.view()}, alpha, beta}, options);
}

/// c = activation(alpha a b + beta c + bias).
template <class T, ProductOf<T> Result>
Event gemm_fused(cl_command_queue queue, FactorOf<T> alpha, const Matrix<T>& a, const Matrix<T>& b,
                 FactorOf<T> beta, const Matrix<Result>& c, const Fused<Result>& fused,
                 const Options& options = {}) {
  return submit(queue, {Operation::gemm, {a.view(), b.view(), c.view()}, alpha, beta, {}, fused.epilogue},
                options);
}

/// One product of a listed batch. The offsets are added to those of the views.
template <class T>
struct GemmItem {
  Index a_offset = 0;
  Index b_offset = 0;
  Index c_offset = 0;
  Arithmetic<T> alpha = 1;
  Arithmetic<T> beta = 0;
};

/// One product for each item, all of the same size. For evenly spaced items, give gemm `batched` views.
template <class T, ProductOf<T> Result>
Event gemm_batched(cl_command_queue queue, const Matrix<T>& a, const Matrix<T>& b, const Matrix<Result>& c,
                   std::type_identity_t<std::span<const GemmItem<T>>> items, const Options& options = {}) {
  std::array<std::vector<Index>, 3> offsets;
  std::vector<std::complex<double>> alphas;
  std::vector<std::complex<double>> betas;
  for (const GemmItem<T>& item : items) {
    offsets[0].push_back(item.a_offset);
    offsets[1].push_back(item.b_offset);
    offsets[2].push_back(item.c_offset);
    alphas.emplace_back(item.alpha);
    betas.emplace_back(item.beta);
  }
  Call call{Operation::gemm, {a.view(), b.view(), c.view().batched(std::ssize(items), 0)}};
  call.lists = {{offsets[0], offsets[1], offsets[2]}, alphas, betas};
  return submit(queue, call, options);
}

/// gemm with a symmetric a: c = alpha a b + beta c on the left, c = alpha b a + beta c on the right.
template <class T>
Event symm(cl_command_queue queue, Side side, Triangle stored, FactorOf<T> alpha, const Matrix<T>& a,
           const Matrix<T>& b, FactorOf<T> beta, const Matrix<T>& c, const Options& options = {}) {
  const Matrix<T> full = symmetric(a, stored);
  return gemm(queue, alpha, is_left(side) ? full : b, is_left(side) ? b : full, beta, c, options);
}

/// As symm, with a Hermitian a.
template <class T>
Event hemm(cl_command_queue queue, Side side, Triangle stored, FactorOf<T> alpha, const Matrix<T>& a,
           const Matrix<T>& b, FactorOf<T> beta, const Matrix<T>& c, const Options& options = {}) {
  const Matrix<T> full = hermitian(a, stored);
  return gemm(queue, alpha, is_left(side) ? full : b, is_left(side) ? b : full, beta, c, options);
}

/// One triangle of c = alpha a b + beta c.
template <class T>
Event gemmt(cl_command_queue queue, Triangle stored, FactorOf<T> alpha, const Matrix<T>& a,
            const Matrix<T>& b, FactorOf<T> beta, const Matrix<T>& c, const Options& options = {}) {
  return gemm(queue, alpha, a, b, beta, triangular(c, stored), options);
}

/// One triangle of c = alpha a transpose(a) + beta c.
template <class T>
Event syrk(cl_command_queue queue, Triangle stored, FactorOf<T> alpha, const Matrix<T>& a, FactorOf<T> beta,
           const Matrix<T>& c, const Options& options = {}) {
  return gemm(queue, alpha, a, transposed(a), beta, symmetric(c, stored), options);
}

/// One triangle of c = alpha a conjugate_transpose(a) + beta c.
template <class T>
Event herk(cl_command_queue queue, Triangle stored, Arithmetic<Real<T>> alpha, const Matrix<T>& a,
           Arithmetic<Real<T>> beta, const Matrix<T>& c, const Options& options = {}) {
  return gemm(queue, alpha, a, conjugate_transposed(a), beta, hermitian(c, stored), options);
}

/// One triangle of c = alpha a transpose(b) + alpha b transpose(a) + beta c.
template <class T>
Event syr2k(cl_command_queue queue, Triangle stored, FactorOf<T> alpha, const Matrix<T>& a,
            const Matrix<T>& b, FactorOf<T> beta, const Matrix<T>& c, const Options& options = {}) {
  return submit(
      queue, {Operation::rank2k, {a.view(), transposed(b).view(), symmetric(c, stored).view()}, alpha, beta},
      options);
}

/// One triangle of c = alpha a conjugate_transpose(b) + conj(alpha) b conjugate_transpose(a) + beta c.
template <class T>
Event her2k(cl_command_queue queue, Triangle stored, FactorOf<T> alpha, const Matrix<T>& a,
            const Matrix<T>& b, Arithmetic<Real<T>> beta, const Matrix<T>& c, const Options& options = {}) {
  return submit(queue,
                {Operation::rank2k,
                 {a.view(), conjugate_transposed(b).view(), hermitian(c, stored).view()},
                 alpha,
                 beta},
                options);
}

/// A triangular operation on the right is the same one on the left of the transposed operands.
inline Call triangular_call(Operation operation, Side side, const Scalar& alpha, const View& a,
                            const View& b) {
  if (is_left(side)) return {operation, {a, b}, alpha};
  return {operation, {a.transposed(), b.transposed()}, alpha};
}

/// b = alpha a b on the left, b = alpha b a on the right. `a` comes from triangular().
template <class T>
Event trmm(cl_command_queue queue, Side side, FactorOf<T> alpha, const Matrix<T>& a, const Matrix<T>& b,
           const Options& options = {}) {
  return submit(queue, triangular_call(Operation::trmm, side, alpha, a.view(), b.view()), options);
}

/// Overwrites b with the x of a x = alpha b on the left, x a = alpha b on the right. `a` comes from
/// triangular().
template <class T>
Event trsm(cl_command_queue queue, Side side, FactorOf<T> alpha, const Matrix<T>& a, const Matrix<T>& b,
           const Options& options = {}) {
  return submit(queue, triangular_call(Operation::trsm, side, alpha, a.view(), b.view()), options);
}

}  // namespace kiln
