#include <kiln/kiln.hpp>

int main() {
  const kiln::Queue queue;
  const kiln::Buffer<float> a(queue, {1, 2, 3, 4});
  const kiln::Buffer<float> c(queue, 4);
  kiln::gemm(queue, 1, a.matrix(2, 2), a.matrix(2, 2), 0, c.matrix(2, 2));
  if (c.read(queue) != std::vector<float>{7, 10, 15, 22}) return 1;
  // An exception must keep its type on the way out of the library.
  try {
    kiln::gemm(queue, 1, a.matrix(3, 3), a.matrix(3, 3), 0, c.matrix(3, 3));
  } catch (const kiln::Error& error) {
    return error.fault() == kiln::Fault::buffer_size ? 0 : 2;
  }
  return 3;
}
