// Typed views over device memory. They own nothing, and their sizes and offsets count elements.
#pragma once

#include "kiln/call.hpp"

namespace kiln {

template <class T>
class Vector {
 public:
  /// As in BLAS, a negative increment walks the same memory backwards.
  Vector(Memory buffer, Index size, Index increment = 1, Index offset = 0)
      : view_(View::vector(type_of<T>(), buffer, size, increment, offset)) {}
  explicit Vector(const View& view) : view_(view) {}

  [[nodiscard]] const View& view() const { return view_; }
  [[nodiscard]] Index size() const { return view_.rows; }
  [[nodiscard]] Vector slice(Index first, Index size) const { return Vector(view_.block(first, 0, size, 1)); }

 private:
  View view_;
};

template <class T>
class Matrix {
 public:
  Matrix(Memory buffer, Index rows, Index cols, Layout layout = Layout::column_major)
      : Matrix(buffer, rows, cols, layout, layout == Layout::column_major ? rows : cols) {}
  Matrix(Memory buffer, Index rows, Index cols, Layout layout, Index ld, Index offset = 0)
      : view_(View::dense(type_of<T>(), buffer, rows, cols, layout, ld, offset)) {}
  explicit Matrix(const View& view) : view_(view) {}

  /// BLAS band storage, with `lower` diagonals below the main one and `upper` above it.
  static Matrix banded(Memory buffer, Index rows, Index cols, Index lower, Index upper, Layout layout,
                       Index ld, Index offset = 0) {
    return Matrix(View::banded(type_of<T>(), buffer, rows, cols, lower, upper, layout, ld, offset));
  }
  /// BLAS packed storage of one triangle.
  static Matrix packed(Memory buffer, Index n, Triangle triangle, Layout layout = Layout::column_major,
                       Index offset = 0) {
    return Matrix(View::packed(type_of<T>(), buffer, n, triangle, layout, offset));
  }

  [[nodiscard]] const View& view() const { return view_; }
  [[nodiscard]] Index rows() const { return view_.rows; }
  [[nodiscard]] Index cols() const { return view_.cols; }
  [[nodiscard]] Matrix block(Index row, Index col, Index rows, Index cols) const {
    return Matrix(view_.block(row, col, rows, cols));
  }
  [[nodiscard]] Vector<T> column(Index col) const { return Vector<T>(view_.block(0, col, rows(), 1)); }
  [[nodiscard]] Vector<T> row(Index row) const {
    return Vector<T>(view_.block(row, 0, 1, cols()).transposed());
  }

 private:
  View view_;
};

template <class T>
Matrix<T> transposed(const Matrix<T>& a) {
  return Matrix<T>(a.view().transposed());
}

template <class MatrixOrVector>
MatrixOrVector conjugated(const MatrixOrVector& a) {
  return MatrixOrVector(a.view().conjugated());
}

template <class T>
Matrix<T> conjugate_transposed(const Matrix<T>& a) {
  return conjugated(transposed(a));
}

/// One triangle of `a`, with zeros beyond it. The other triangle is never touched.
template <class T>
Matrix<T> triangular(const Matrix<T>& a, Triangle stored, Diagonal diagonal = Diagonal::stored) {
  return Matrix<T>(a.view().triangle(stored, Outside::zero, diagonal));
}

template <class T>
Matrix<T> symmetric(const Matrix<T>& a, Triangle stored) {
  return Matrix<T>(a.view().triangle(stored, Outside::mirror, Diagonal::stored));
}

template <class T>
Matrix<T> hermitian(const Matrix<T>& a, Triangle stored) {
  return Matrix<T>(a.view().triangle(stored, Outside::conjugate_mirror, Diagonal::real));
}

/// `count` operands like `first`, each `stride` elements after the one before.
template <class MatrixOrVector>
MatrixOrVector batched(const MatrixOrVector& first, Index count, Index stride) {
  return MatrixOrVector(first.view().batched(count, stride));
}

/// One element of device memory: a result, or an alpha or beta that the host never sees.
template <class T>
struct Element {
  Memory buffer = nullptr;
  Index offset = 0;

  [[nodiscard]] View view() const { return View::vector(type_of<T>(), buffer, 1, 1, offset); }
};

/// An alpha or beta for operands of type T, given by value or in device memory.
template <class T>
struct Factor : Scalar {
  Factor(double real) : Scalar(real) {}
  template <class Part, class = std::enable_if_t<!std::is_same_v<T, Real<T>>, Part>>
  Factor(std::complex<Part> number) : Scalar(std::complex<double>(number)) {}
  Factor(Element<Arithmetic<T>> element) : Scalar(element.buffer, element.offset) {}
};

/// The type of a product of T: T itself, or float if T is Half or BFloat16.
template <class Result, class T>
concept ProductOf = std::is_same_v<Result, T> || std::is_same_v<Result, Arithmetic<T>>;

/// Keeps a scalar argument from deciding the precision, which comes from the operands.
template <class T>
using FactorOf = std::type_identity_t<Factor<T>>;

}  // namespace kiln
