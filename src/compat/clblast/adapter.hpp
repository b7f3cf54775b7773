// What the generated entry points of libclblast call. The C and the C++ interface number their flags alike.
#pragma once

#include "common/status.hpp"
#include "common/translate.hpp"

#include "clblast.h"
#include "clblast_c.h"

namespace kiln::compat::blast {

Layout to_layout(auto flag) {
  return meaning_of(flag, CLBlastLayoutRowMajor, {Layout::row_major, Layout::column_major});
}
Side to_side(auto flag) { return meaning_of(flag, CLBlastSideLeft, {Side::left, Side::right}); }
Triangle to_triangle(auto flag) {
  return meaning_of(flag, CLBlastTriangleUpper, {Triangle::upper, Triangle::lower});
}
Diagonal to_diagonal(auto flag) {
  return meaning_of(flag, CLBlastDiagonalNonUnit, {Diagonal::stored, Diagonal::unit});
}
Transposition to_transposition(auto flag) {
  return meaning_of(flag, CLBlastTransposeNo,
                    {Transposition::none, Transposition::transpose, Transposition::conjugate_transpose});
}

enum class KernelMode : std::uint8_t { cross_correlation, convolution };
KernelMode to_kernel_mode(auto flag) {
  return meaning_of(flag, CLBlastKernelModeCrossCorrelation,
                    {KernelMode::cross_correlation, KernelMode::convolution});
}

/// The last two parameters of every routine.
struct Destination {
  const cl_command_queue* queue;
  cl_event* event;
};

/// The arrays of a batched routine. The scalars have the type of the elements.
struct HostLists {
  std::array<const std::size_t*, 3> offsets;
  const void* alphas;
  const void* betas;
};

/// The arguments of im2col, col2im and convgemm.
struct Convolved {
  Operation operation;
  Type type;
  std::array<Placement, 3> operands;
  KernelMode mode;
  Index channels;
  Index height, width;
  Index kernel_h, kernel_w;
  Index pad_h, pad_w;
  Index stride_h, stride_w;
  Index dilation_h, dilation_w;
  Index kernels = 1;
  Index batch = 1;
};

int run(const Arguments& arguments, const Destination& destination) noexcept;
int run(Arguments arguments, const HostLists& lists, const Destination& destination) noexcept;
int run(const Convolved& arguments, const Destination& destination) noexcept;

int temp_size(const cl_command_queue* queue, std::size_t* bytes) noexcept;

int status_of(const Error& error);

/// Runs `work`, and returns what it throws as a status.
template <class Work>
int attempt(const Work& work) noexcept {
  return guarded(work, [](const Error& error) { return status_of(error); }, CLBlastUnexpectedError);
}

inline cl_command_queue queue_at(const cl_command_queue* queue) {
  return queue != nullptr ? *queue : nullptr;
}

}  // namespace kiln::compat::blast
