// What clBLAS's Write, Read, Copy and Fill helpers come down to.
#pragma once

#include "clblas/adapter.hpp"

namespace kiln::compat::clblas {

/// The size of what is transferred.
struct Region {
  clblasOrder layout;
  std::size_t rows;
  std::size_t cols;
  std::size_t element_size;
};

/// A matrix, and where in it the region starts.
struct Place {
  std::size_t offset;
  std::size_t ld;
  std::size_t rows;
  std::size_t cols;
  std::size_t row;
  std::size_t col;
};

struct Submission {
  cl_command_queue queue;
  cl_uint wait_count;
  const cl_event* wait_list;
  bool blocking;
  cl_event* event;
};

clblasStatus write_region(const Region& region, const void* host, const Place& from, cl_mem buffer,
                          const Place& to, const Submission& how) noexcept;
clblasStatus read_region(const Region& region, cl_mem buffer, const Place& from, void* host, const Place& to,
                         const Submission& how) noexcept;
clblasStatus copy_region(const Region& region, cl_mem source, const Place& from, cl_mem destination,
                         const Place& to, const Submission& how) noexcept;
clblasStatus fill_region(const Region& region, cl_mem buffer, const Place& to, const void* pattern,
                         const Submission& how) noexcept;

}  // namespace kiln::compat::clblas
