"""Makes the calls of `kiln bench --through python`. python_contestant.cpp starts this and gives it orders.

An order is a line of words: a method of Bench, and its arguments. `read` and `run` are answered with the line "ok",
and so is the start. After an error the answer is its message, and the process ends.
"""

import sys

if "" in sys.path:
    sys.path.remove("")  # `python -c` would otherwise import from the current folder.

import ctypes
import importlib
import os
import signal
from typing import Any

PR_SET_PDEATHSIG = 1

orders = sys.stdin.buffer
answers = os.fdopen(0, "wb", closefd=False)  # The link goes both ways.


def answer(line: str, data: bytes = b"") -> None:
    answers.write(" ".join(line.split()).encode(errors="replace") + b"\n" + data)
    answers.flush()


class Bench:
    def __init__(self, device_number: str, device_name: str) -> None:
        self.package = importlib.import_module("kilnblas")
        self.cl = importlib.import_module("pyopencl")
        self.array_type = importlib.import_module("pyopencl.array").Array
        devices = [device for platform in self.cl.get_platforms() for device in platform.get_devices()]
        # pyopencl may come with a loader of its own, which orders the devices differently.
        likeliest_first = devices[int(device_number) :] + devices
        device = next((each for each in likeliest_first if each.name.strip() == device_name.strip()), None)
        if device is None:
            raise LookupError(f"pyopencl has no device called {device_name}")
        self.queue = self.cl.CommandQueue(self.cl.Context([device]))
        self.clear()

    def clear(self) -> None:
        self.buffers: list[Any] = []
        self.arrays: list[Any] = []
        self.named: dict[str, object] = {}

    def routine(self, name: str) -> None:
        self.function = getattr(self.package, name)

    def array(self, dtype: str, size: str, offset: str, *axes: str) -> None:
        """Each axis is LENGTH:STRIDE. Everything but a length counts bytes."""
        shape, strides = (tuple(int(axis.split(":")[part]) for axis in axes) for part in (0, 1))
        buffer = self.cl.Buffer(self.queue.context, self.cl.mem_flags.READ_WRITE, int(size))
        self.buffers.append(buffer)
        self.arrays.append(self.array_type(self.queue, shape, dtype, data=buffer, offset=int(offset), strides=strides))

    def flag(self, name: str, value: str) -> None:
        self.named[name] = value

    def integer(self, name: str, value: str) -> None:
        self.named[name] = int(value)

    def scalar(self, name: str, real: str, imaginary: str) -> None:
        self.named[name] = complex(float(real), float(imaginary)) if float(imaginary) else float(real)

    def write(self, array: str, size: str) -> None:
        self.cl.enqueue_copy(self.queue, self.buffers[int(array)], orders.read(int(size)))

    def repeat(self, array: str, offset: str, size: str) -> None:
        buffer = self.buffers[int(array)]
        self.cl.enqueue_copy(self.queue, buffer, buffer, dst_offset=int(offset), byte_count=int(size))

    def read(self, array: str, offset: str, size: str) -> None:
        data = bytearray(int(size))
        self.cl.enqueue_copy(self.queue, data, self.buffers[int(array)], src_offset=int(offset))
        answer("ok", bytes(data))

    def run(self, calls: str) -> None:
        function, arrays, named = self.function, self.arrays, self.named
        for _ in range(int(calls)):
            function(*arrays, **named)
        self.queue.finish()
        answer("ok")


def has_bfloat16() -> bool:
    try:
        importlib.import_module("ml_dtypes")
    except ImportError:
        return False
    return True


def main() -> None:
    if sys.platform == "linux":  # A call that hangs ends with its worker.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(signal.SIGKILL))
    try:
        bench = Bench(*sys.argv[1:])
        answer("ok", b"bfloat16\n" if has_bfloat16() else b"\n")
        for line in orders:
            method, *words = line.decode().split()
            getattr(bench, method)(*words)
    except ImportError as error:
        answer(f"{sys.executable} must be able to import kilnblas and pyopencl: {error}")
    except Exception as error:  # noqa: BLE001 - The command reports it.
        answer(f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    main()
