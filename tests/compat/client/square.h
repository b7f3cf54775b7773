/* What the clients share: each squares a 2 x 2 matrix, in the oldest language that its header supports. */
#if __STDC_HOSTED__
#include <stdio.h>
#endif

typedef struct {
  cl_command_queue queue;
  cl_mem a;
  cl_mem c;
} Square;

static Square start_square(void) {
  float a[4] = {1, 2, 3, 4};
  cl_platform_id platform;
  cl_device_id device;
  cl_context context;
  Square square;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  square.queue = clCreateCommandQueue(context, device, 0, NULL);
  square.a = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof a, a, NULL);
  square.c = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof a, NULL, NULL);
  return square;
}

/* Returns the exit status. */
static int check_square(Square square, int status) {
  float c[4] = {0, 0, 0, 0};
  clEnqueueReadBuffer(square.queue, square.c, CL_TRUE, 0, sizeof c, c, 0, NULL, NULL);
#if __STDC_HOSTED__
  printf("status %d, result %g %g %g %g\n", status, c[0], c[1], c[2], c[3]);
#endif
  return !(status == 0 && c[0] == 7 && c[1] == 10 && c[2] == 15 && c[3] == 22);
}
