// Arrays of any type, for the tests that build their own views.
#pragma once

#include "kiln/buffer.hpp"
#include "model/view.hpp"
#include "support/harness.hpp"

namespace kiln::test {

inline HostArray poisoned(Type type, Index size) {
  return {type, size, std::vector(static_cast<std::size_t>(size * bytes_of(type)), poison)};
}

inline MemoryHandle to_device(const HostArray& array) {
  return allocate(queue(), array.size, array.type, array.bytes.data());
}

/// What `buffer` holds, which has the type and size of `like`.
inline HostArray to_host(cl_mem buffer, HostArray like) {
  download(queue(), buffer, like.bytes.size(), like.bytes.data());
  return like;
}

/// 1 or -1, or for a complex type also i or -i. Small products and solves with these are exact.
inline std::complex<double> random_unit(Type type, Random& random) {
  const double sign = between(random, 0, 1) == 0 ? 1 : -1;
  return is_complex(type) && between(random, 0, 1) == 0 ? std::complex(0.0, sign) : sign;
}

/// Of the first item.
inline void for_each_stored(const View& view, const std::function<void(Index row, Index col)>& visit) {
  for (Index col = 0; col < view.cols; ++col) {
    for (Index row = 0; row < view.rows; ++row) {
      if (is_stored(view, row, col) && (row != col || view.diagonal != Diagonal::unit)) visit(row, col);
    }
  }
}

inline std::vector<Index> stored_addresses(const View& view) {
  std::vector<Index> addresses;
  for (Index item = 0; item < view.count; ++item) {
    for_each_stored(view, [&](Index row, Index col) {
      addresses.push_back(address(view, row, col) + item * view.batch_stride);
    });
  }
  return addresses;
}

}  // namespace kiln::test
