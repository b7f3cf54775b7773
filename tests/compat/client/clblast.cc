#include <clblast.h>

#include "square.h"

int main() {
  using namespace clblast;
  Square s = start_square();
  const StatusCode status = Gemm(Layout::kRowMajor, Transpose::kNo, Transpose::kNo, 2, 2, 2, 1.0F, s.a, 0, 2, s.a,
                                 0, 2, 0.0F, s.c, 0, 2, &s.queue);
  return check_square(s, static_cast<int>(status));
}
