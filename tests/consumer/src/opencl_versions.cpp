// A program that includes Kiln first still gets OpenCL 1.2, 2 and 3, with no warning.
#include <kiln/kiln.hpp>

// clang-format off: the order is what is tested.
#include <CL/opencl.h>
// clang-format on

static_assert(std::is_function_v<decltype(clCreateCommandQueue)>);
static_assert(std::is_function_v<decltype(clCreateCommandQueueWithProperties)>);
static_assert(std::is_function_v<decltype(clSVMAlloc)>);
static_assert(std::is_function_v<decltype(clCreateBufferWithProperties)>);
