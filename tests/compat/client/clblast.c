#include <clblast_c.h>
#include <clblast_half.h>

#include "square.h"

int main(void) {
  Square s = start_square();
  return check_square(
      s, CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, 2, 2, 2,
                      HalfToFloat(FloatToHalf(1)), s.a, 0, 2, s.a, 0, 2, 0, s.c, 0, 2, &s.queue, NULL));
}
