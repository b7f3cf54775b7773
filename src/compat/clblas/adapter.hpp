// What the generated entry points of libclBLAS call.
#pragma once

#include "common/status.hpp"
#include "common/translate.hpp"

#include "clBLAS.h"

namespace kiln::compat::clblas {

inline Layout to_layout(clblasOrder flag) {
  return meaning_of(flag, 0, {Layout::row_major, Layout::column_major});
}
inline Side to_side(clblasSide flag) { return meaning_of(flag, 0, {Side::left, Side::right}); }
inline Triangle to_triangle(clblasUplo flag) {
  return meaning_of(flag, 0, {Triangle::upper, Triangle::lower});
}
inline Diagonal to_diagonal(clblasDiag flag) {
  return meaning_of(flag, 0, {Diagonal::unit, Diagonal::stored});
}
inline Transposition to_transposition(clblasTranspose flag) {
  return meaning_of(flag, 0,
                    {Transposition::none, Transposition::transpose, Transposition::conjugate_transpose});
}

/// The last five parameters of every routine.
struct Queues {
  cl_uint count;
  const cl_command_queue* queues;
  cl_uint wait_count;
  const cl_event* wait_list;
  cl_event* events;
};

int run(Arguments arguments, const Queues& queues) noexcept;

/// As `guarded`, for work that has no BLAS operands.
template <class Work>
clblasStatus attempt(const Work& work) noexcept {
  const auto translate = [](const Error& error) { return status_of(error, {}, clblasInvalidDevice); };
  return static_cast<clblasStatus>(guarded(work, translate, clblasInvalidOperation));
}

}  // namespace kiln::compat::clblas
