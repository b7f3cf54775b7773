// Matrix-vector routines. Bands, packed storage, transposition and batches are properties of the views, so
// gemv is also gbmv, symv is also sbmv and spmv, and so on.
#pragma once

#include "kiln/matrix.hpp"
#include "kiln/queue.hpp"

namespace kiln {

/// An alpha that must be real. In device memory it is still an element of type T, with no imaginary part.
template <class T>
struct RealFactor : Scalar {
  RealFactor(double real) : Scalar(real) {}
  RealFactor(Element<Arithmetic<T>> element) : Scalar(element.buffer, element.offset) {}
};

/// y = alpha a x + beta y. `a` may be symmetric, Hermitian or triangular.
template <class T>
Event gemv(cl_command_queue queue, FactorOf<T> alpha, const Matrix<T>& a, const Vector<T>& x,
           FactorOf<T> beta, const Vector<T>& y, const Options& options = {}) {
  return submit(queue, {Operation::gemv, {a.view(), x.view(), y.view()}, alpha, beta}, options);
}

/// gemv with a symmetric a.
template <class T>
Event symv(cl_command_queue queue, Triangle stored, FactorOf<T> alpha, const Matrix<T>& a, const Vector<T>& x,
           FactorOf<T> beta, const Vector<T>& y, const Options& options = {}) {
  return gemv(queue, alpha, symmetric(a, stored), x, beta, y, options);
}

/// gemv with a Hermitian a.
template <class T>
Event hemv(cl_command_queue queue, Triangle stored, FactorOf<T> alpha, const Matrix<T>& a, const Vector<T>& x,
           FactorOf<T> beta, const Vector<T>& y, const Options& options = {}) {
  return gemv(queue, alpha, hermitian(a, stored), x, beta, y, options);
}

/// x = a x. `a` comes from triangular().
template <class T>
Event trmv(cl_command_queue queue, const Matrix<T>& a, const Vector<T>& x, const Options& options = {}) {
  return submit(queue, {Operation::trmv, {a.view(), x.view()}}, options);
}

/// x = inverse(a) x. `a` comes from triangular().
template <class T>
Event trsv(cl_command_queue queue, const Matrix<T>& a, const Vector<T>& x, const Options& options = {}) {
  return submit(queue, {Operation::trsv, {a.view(), x.view()}}, options);
}

/// a += alpha x transpose(y), over the stored diagonals of a.
template <class T>
Event ger(cl_command_queue queue, FactorOf<T> alpha, const Vector<T>& x, const Vector<T>& y,
          const Matrix<T>& a, const Options& options = {}) {
  return submit(queue, {Operation::rank1, {x.view(), y.view(), a.view()}, alpha}, options);
}

/// a += alpha x conjugate_transpose(y).
template <class T>
Event gerc(cl_command_queue queue, FactorOf<T> alpha, const Vector<T>& x, const Vector<T>& y,
           const Matrix<T>& a, const Options& options = {}) {
  return ger(queue, alpha, x, conjugated(y), a, options);
}

/// One triangle of a += alpha x transpose(x).
template <class T>
Event syr(cl_command_queue queue, Triangle stored, FactorOf<T> alpha, const Vector<T>& x, const Matrix<T>& a,
          const Options& options = {}) {
  return ger(queue, alpha, x, x, symmetric(a, stored), options);
}

/// One triangle of a += alpha x conjugate_transpose(x).
template <class T>
Event her(cl_command_queue queue, Triangle stored, std::type_identity_t<RealFactor<T>> alpha,
          const Vector<T>& x, const Matrix<T>& a, const Options& options = {}) {
  return submit(queue,
                {Operation::rank1, {x.view(), conjugated(x).view(), hermitian(a, stored).view()}, alpha},
                options);
}

/// One triangle of a += alpha x transpose(y) + alpha y transpose(x).
template <class T>
Event syr2(cl_command_queue queue, Triangle stored, FactorOf<T> alpha, const Vector<T>& x, const Vector<T>& y,
           const Matrix<T>& a, const Options& options = {}) {
  return submit(queue, {Operation::rank2, {x.view(), y.view(), symmetric(a, stored).view()}, alpha}, options);
}

/// One triangle of a += alpha x conjugate_transpose(y) + conj(alpha) y conjugate_transpose(x).
template <class T>
Event her2(cl_command_queue queue, Triangle stored, FactorOf<T> alpha, const Vector<T>& x, const Vector<T>& y,
           const Matrix<T>& a, const Options& options = {}) {
  return submit(queue,
                {Operation::rank2, {x.view(), conjugated(y).view(), hermitian(a, stored).view()}, alpha},
                options);
}

/// b = alpha a. With a transposed view, or another layout, it transposes.
template <class T>
Event matcopy(cl_command_queue queue, FactorOf<T> alpha, const Matrix<T>& a, const Matrix<T>& b,
              const Options& options = {}) {
  return submit(queue, {Operation::matcopy, {a.view(), b.view()}, alpha}, options);
}

}  // namespace kiln
