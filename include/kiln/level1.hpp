// Vector routines. Results stay in device memory, where they can be the alpha or beta of a later call.
#pragma once

#include <concepts>

#include "kiln/matrix.hpp"
#include "kiln/queue.hpp"

namespace kiln {

/// Exchanges x and y.
template <class T>
Event swap(cl_command_queue queue, const Vector<T>& x, const Vector<T>& y, const Options& options = {}) {
  return submit(queue, {Operation::swap, {x.view(), y.view()}}, options);
}

/// x = alpha x. It really multiplies: an alpha of zero keeps NaN.
template <class T>
Event scal(cl_command_queue queue, FactorOf<T> alpha, const Vector<T>& x, const Options& options = {}) {
  return submit(queue, {Operation::scal, {x.view()}, alpha}, options);
}

/// y = x.
template <class T>
Event copy(cl_command_queue queue, const Vector<T>& x, const Vector<T>& y, const Options& options = {}) {
  return submit(queue, {Operation::copy, {x.view(), y.view()}}, options);
}

/// y = alpha x + beta y.
template <class T>
Event axpby(cl_command_queue queue, FactorOf<T> alpha, const Vector<T>& x, FactorOf<T> beta,
            const Vector<T>& y, const Options& options = {}) {
  return submit(queue, {Operation::axpby, {x.view(), y.view()}, alpha, beta}, options);
}

/// y += alpha x.
template <class T>
Event axpy(cl_command_queue queue, FactorOf<T> alpha, const Vector<T>& x, const Vector<T>& y,
           const Options& options = {}) {
  return axpby(queue, alpha, x, 1, y, options);
}

/// z = alpha x y + beta z, element by element.
template <class T>
Event had(cl_command_queue queue, FactorOf<T> alpha, const Vector<T>& x, const Vector<T>& y, FactorOf<T> beta,
          const Vector<T>& z, const Options& options = {}) {
  return submit(queue, {Operation::had, {x.view(), y.view(), z.view()}, alpha, beta}, options);
}

/// (x, y) = (c x + s y, c y - conj(s) x).
template <class T>
Event rot(cl_command_queue queue, const Vector<T>& x, const Vector<T>& y, FactorOf<T> c, FactorOf<T> s,
          const Options& options = {}) {
  return submit(queue, {Operation::rot, {x.view(), y.view()}, c, s}, options);
}

/// Applies the modified rotation in the five elements of `param`.
template <class T>
Event rotm(cl_command_queue queue, const Vector<T>& x, const Vector<T>& y, const Vector<T>& param,
           const Options& options = {}) {
  return submit(queue, {Operation::rotm, {x.view(), y.view(), param.view()}}, options);
}

/// Finds the c and s that rotate (a, b) to (r, 0), and overwrites a with r.
template <class T>
Event rotg(cl_command_queue queue, Element<T> a, Element<T> b, Element<Real<T>> c, Element<T> s,
           const Options& options = {}) {
  return submit(queue, {Operation::rotg, {a.view(), b.view(), c.view(), s.view()}}, options);
}

/// Finds the modified rotation that clears y1, and updates the weights d1 and d2, and x1.
template <class T>
Event rotmg(cl_command_queue queue, Element<T> d1, Element<T> d2, Element<T> x1, Element<T> y1,
            const Vector<T>& param, const Options& options = {}) {
  return submit(queue, {Operation::rotmg, {d1.view(), d2.view(), x1.view(), y1.view(), param.view()}},
                options);
}

// Reductions repeat bit for bit. A batch's results follow one another from `result`.

/// The sum of x y, with no conjugation.
template <class T, ProductOf<T> Result>
Event dot(cl_command_queue queue, const Vector<T>& x, const Vector<T>& y, Element<Result> result,
          const Options& options = {}) {
  const Index count = x.view().count == 1 ? y.view().count : x.view().count;
  return submit(queue, {Operation::dot, {x.view(), y.view(), result.view().batched(count, 1)}}, options);
}

/// The sum of conj(x) y.
template <class T, ProductOf<T> Result>
Event dotc(cl_command_queue queue, const Vector<T>& x, const Vector<T>& y, Element<Result> result,
           const Options& options = {}) {
  return dot(queue, conjugated(x), y, result, options);
}

inline Call reduction_call(Operation operation, const View& x, const View& result) {
  return {operation, {x, result.batched(x.count, 1)}};
}

/// The Euclidean norm, with no overflow or underflow that the result does not have.
template <class T, ProductOf<Real<T>> Result>
Event nrm2(cl_command_queue queue, const Vector<T>& x, Element<Result> result, const Options& options = {}) {
  return submit(queue, reduction_call(Operation::nrm2, x.view(), result.view()), options);
}

/// The sum of |re| + |im|.
template <class T, ProductOf<Real<T>> Result>
Event asum(cl_command_queue queue, const Vector<T>& x, Element<Result> result, const Options& options = {}) {
  return submit(queue, reduction_call(Operation::asum, x.view(), result.view()), options);
}

template <class T, ProductOf<T> Result>
Event sum(cl_command_queue queue, const Vector<T>& x, Element<Result> result, const Options& options = {}) {
  return submit(queue, reduction_call(Operation::sum, x.view(), result.view()), options);
}

template <class Result>
concept IndexResult = std::same_as<Result, std::uint32_t> || std::same_as<Result, std::int64_t>;

// Searches count from 0. They find the first NaN if there is one, and otherwise the first of the best.

/// The element with the largest |re| + |im|.
template <class T, IndexResult Result>
Event iamax(cl_command_queue queue, const Vector<T>& x, Element<Result> result, const Options& options = {}) {
  return submit(queue, reduction_call(Operation::amax, x.view(), result.view()), options);
}

/// The element with the smallest |re| + |im|.
template <class T, IndexResult Result>
Event iamin(cl_command_queue queue, const Vector<T>& x, Element<Result> result, const Options& options = {}) {
  return submit(queue, reduction_call(Operation::amin, x.view(), result.view()), options);
}

/// The largest element. For complex data it is iamax.
template <class T, IndexResult Result>
Event imax(cl_command_queue queue, const Vector<T>& x, Element<Result> result, const Options& options = {}) {
  return submit(queue, reduction_call(Operation::max, x.view(), result.view()), options);
}

/// The smallest element. For complex data it is iamin.
template <class T, IndexResult Result>
Event imin(cl_command_queue queue, const Vector<T>& x, Element<Result> result, const Options& options = {}) {
  return submit(queue, reduction_call(Operation::min, x.view(), result.view()), options);
}

}  // namespace kiln
