import os
import subprocess
import sys

import kilnblas
import numpy as np
import pyopencl as cl
import pytest

SQUARE, VECTOR = np.ones((3, 3), np.float32), np.ones(3, np.float32)
MASKED = np.ma.masked_equal([1.0, 2, -9999, 4], -9999)


@pytest.mark.parametrize(
    ("call", "kind", "cause"),
    [
        (lambda: kilnblas.matmul(SQUARE, SQUARE[:2]), ValueError, r"matmul: .* a is \(3, 3\), b is \(2, 3\)"),
        (lambda: kilnblas.matmul(SQUARE, 2.0), ValueError, "b must be at least"),
        (lambda: kilnblas.matmul(np.ones((2, 3, 3)), np.ones((4, 3, 3))), ValueError, "batches"),
        (lambda: kilnblas.matmul([[1]], [[2]]), TypeError, "int64"),
        (lambda: kilnblas.axpy(np.ones(3), VECTOR), TypeError, "x holds float64, but must hold float32"),
        (lambda: kilnblas.scal([1.0]), TypeError, "x is an output"),
        (lambda: kilnblas.scal(np.broadcast_to(VECTOR, (2, 3))), ValueError, "read-only"),
        (lambda: kilnblas.scal(VECTOR, alpha=1j), TypeError, "must be real"),
        (lambda: kilnblas.scal(VECTOR, alpha="2"), TypeError, "alpha must be a number"),
        (lambda: kilnblas.scal(VECTOR, 2), TypeError, "by name"),
        (lambda: kilnblas.scal(VECTOR, beta=2), TypeError, "no parameter 'beta'"),
        (lambda: kilnblas.scal(VECTOR, **{"\udc80": 2}), UnicodeEncodeError, "surrogates"),
        (lambda: kilnblas.gemv(SQUARE), TypeError, "x is missing"),
        (lambda: kilnblas.gemv(SQUARE, VECTOR, beta=1), ValueError, "y must be given"),
        (lambda: kilnblas.symv(SQUARE, VECTOR, uplo="middle"), ValueError, "'lower', 'upper'"),
        (lambda: kilnblas.gbmv(SQUARE, VECTOR, kl=3), ValueError, "diagonals"),
        (lambda: kilnblas.spmv(np.ones(5), VECTOR), ValueError, "packed a"),
        (lambda: kilnblas.sum(MASKED), TypeError, "x has masked elements"),
        (lambda: kilnblas.sum([MASKED, MASKED]), TypeError, "x has masked elements"),
        (lambda: kilnblas.copy(np.ones(4), MASKED), TypeError, "y has masked elements"),
        (lambda: kilnblas.nrm2(VECTOR, queue=1), TypeError, "CommandQueue"),
        (lambda: kilnblas.nrm2(VECTOR, wait_for=[1]), TypeError, "events"),
        (lambda: kilnblas.set_default_device("no such device"), kilnblas.DeviceError, "no OpenCL device matches"),
    ],
)
def test_errors_name_their_cause(call, kind, cause):
    with pytest.raises(kind, match=cause):
        call()


def test_device_arrays_need_a_queue_of_their_context(queue):
    array = cl.array.to_device(queue, VECTOR)
    with pytest.raises(ValueError, match="queue must be given"):
        kilnblas.scal(array.with_queue(None))
    with pytest.raises(ValueError, match="context"):
        kilnblas.scal(array, queue=cl.CommandQueue(cl.Context([queue.device])))


def test_pyopencl_is_optional_and_a_forked_child_is_told_why_it_fails():
    program = """
import os, sys
sys.modules["pyopencl"] = None
import kilnblas, numpy
print(kilnblas.nrm2(numpy.float32([3, 4])), flush=True)
if os.fork() == 0:
    kilnblas.nrm2(numpy.float32([3, 4]))
os.wait()
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120, check=True)
    assert ended.stdout == "5.0\n"
    assert "spawn" in ended.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it limits the address space")
@pytest.mark.parametrize("earlier", ["", "kilnblas.default_device()", "kilnblas.omatcopy(a)"])
def test_too_little_memory_raises_memory_error(tmp_path, earlier):
    program = f"""
import resource, kilnblas, numpy
a = numpy.ones((2500, 2500))
{earlier}
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
for mebibytes in range(10, 2000, 30):
    resource.setrlimit(resource.RLIMIT_AS, (used + (mebibytes << 20), resource.RLIM_INFINITY))
    try:
        print(kilnblas.omatcopy(a).sum(), mebibytes > 10)
        break
    except MemoryError:
        pass
"""
    cold = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "KILN_CACHE_DIR": str(tmp_path), "KILN_DEVICE": "cpu"}
    command = [sys.executable, "-c", program]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=120, env=cold, check=False)
    assert ended.stdout == "6250000.0 True\n", ended.stderr
