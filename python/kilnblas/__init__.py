"""BLAS on OpenCL devices, for pyopencl and NumPy arrays."""

from kilnblas._core import *
