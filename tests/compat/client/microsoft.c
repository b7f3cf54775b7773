/* For a compiler with Microsoft's conventions and no C runtime: passes each kind of scalar to both DLLs. */
#define CL_TARGET_OPENCL_VERSION 120
#include <clBLAS.h>
#include <clblast_c.h>

#include "square.h"

int _fltused; /* The compiler refers to this part of the runtime. */

/* Multiplies 1 + 2i by 3i and then by 2 + i. */
static int passes_double_complex(cl_command_queue queue) {
  static cl_double2 x = {{1, 2}};
  static const cl_double2 first = {{0, 3}};
  static const cl_double2 second = {{2, 1}};
  cl_context context;
  cl_mem buffer;
  clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
  buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof x, &x, NULL);
  clblasZscal(1, first, buffer, 0, 1, 1, &queue, 0, NULL, NULL);
  CLBlastZscal(1, second, buffer, 0, 1, &queue, NULL);
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof x, &x, 0, NULL, NULL);
  return x.s[0] == -15 && x.s[1] == 0;
}

int main(void) {
  Square s = start_square();
  int status = clblasSetup();
  /* The scalars multiply to one. */
  status |= clblasSgemm(clblasRowMajor, clblasNoTrans, clblasNoTrans, 2, 2, 2, 0.5F, s.a, 0, 2, s.a, 0, 2, 0,
                        s.c, 0, 2, 1, &s.queue, 0, NULL, NULL);
  status |= CLBlastSscal(4, 0.25F, s.c, 0, 1, &s.queue, NULL);
  status |= clblasCscal(2, floatComplex(0, 2), s.c, 0, 1, 1, &s.queue, 0, NULL, NULL);
  status |= CLBlastCscal(2, floatComplex(0, -4), s.c, 0, 1, &s.queue, NULL);
  return check_square(s, status) || !passes_double_complex(s.queue);
}
