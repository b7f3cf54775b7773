"""Prints the time that kilnblas adds to a call on device arrays.

An empty batch is checked, planned and given an event like any other call, but launches no kernel. So its time
bounds the package's overhead from above.
"""

# The stub exists only once the package is built.
# mypy: disable-error-code="attr-defined"

import timeit
from collections.abc import Callable

import kilnblas
import numpy as np
import pyopencl as cl
import pyopencl.array


def main() -> None:
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    a, b, c = (cl.array.zeros(queue, (2, 8, 8), np.float32)[:0] for _ in range(3))
    x, y = a[:, 0], c[:, 0]
    calls: dict[str, Callable[[], object]] = {
        "axpy": lambda: kilnblas.axpy(x, y, alpha=2),
        "gemm": lambda: kilnblas.gemm(a, b, c, beta=1),
        "matmul": lambda: kilnblas.matmul(a, b, c),
    }
    for name, call in calls.items():
        seconds = min(timeit.repeat(call, setup=queue.finish, number=200, repeat=50)) / 200
        print(f"{name}: {seconds * 1e6:.2f} µs")


if __name__ == "__main__":
    main()
