"""Whole programs under `kiln run`. They need a NumPy and SciPy that use the system's BLAS, as Debian's do."""

import shutil
import sys

import pytest
from support import (
    ALL,
    BUILD,
    REFERENCE,
    device_calls,
    failing_driver,
    kiln_run,
    library,
    linked,
    succeeded,
)

# Small whole numbers, whose products are exact however they are summed. einsum does not call BLAS.
PRELUDE = """
import numpy as np
def matrix(rows, cols):
    return np.asfortranarray(np.random.default_rng(rows).integers(-3, 4, (rows, cols)).astype(float))
def multiply(n):
    a, b = matrix(n, n + 1), matrix(n + 1, n)
    assert np.array_equal((a @ b)[::7], np.einsum("ik,kj", a[::7], b))
"""


def log_of(program, **variables):
    return succeeded(kiln_run(sys.executable, "-c", PRELUDE + program, KILN_LOG="details", **variables))


def test_small_calls_stay_on_the_host_and_start_no_driver():
    assert log_of("multiply(20); multiply(200)") == ""


def test_large_calls_leave_reference_blas():
    assert device_calls(log_of("multiply(1500)", LD_LIBRARY_PATH=str(REFERENCE.parent))) == 1


@pytest.mark.parametrize(("mode", "products"), [("all", 1), ("off", 0)])
def test_modes(mode, products):
    assert device_calls(log_of("multiply(20)", KILN_OFFLOAD=mode)) == products


def test_threads_share_the_device():
    program = """
from concurrent.futures import ThreadPoolExecutor
list(ThreadPoolExecutor(4).map(multiply, [20] * 40))
"""
    assert device_calls(log_of(program, KILN_OFFLOAD="all")) == 40


def test_a_forked_child_offloads_even_if_its_parent_uses_opencl():
    program = """
import ctypes, os
ctypes.CDLL("libOpenCL.so.1").clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_int()))
child = os.fork()
multiply(20)
assert child == 0 or os.wait()[1] == 0
"""
    assert device_calls(log_of(program, KILN_OFFLOAD="all")) == 2


def test_numpy_hears_of_overflow_and_invalid_results():
    program = """
for left, right, message in (1e200, 1e200, "overflow"), (np.inf, 0.0, "invalid"):
    try:
        with np.errstate(all="raise"):
            np.full((20, 21), left) @ np.full((21, 20), right)
    except FloatingPointError as error:
        assert message in str(error)
    else:
        raise SystemExit(1)
"""
    assert "the result is not finite" in log_of(program, KILN_OFFLOAD="all", LD_LIBRARY_PATH=str(REFERENCE.parent))


def test_without_a_device_the_host_takes_everything():
    assert "no OpenCL device matches" in log_of("multiply(20)", KILN_OFFLOAD="all", KILN_DEVICE="no such device")


@pytest.mark.parametrize("good_reads", [0, 7])
@pytest.mark.parametrize(
    "check",
    [
        "assert np.array_equal(blas.dgemm(1, a, b, 2, b), np.einsum('ik,kj', a, b) + 2 * b)",
        "assert np.array_equal(blas.dtrmm(1, a, b), np.einsum('ik,kj', np.triu(a), b))",
    ],
)
def test_the_host_finishes_what_a_failing_device_began(check, good_reads):
    program = f"from scipy.linalg import blas\na, b = matrix(192, 192), matrix(192, 256)\n{check}"
    variables = {"KILN_OFFLOAD": "all", "KILN_OFFLOAD_MB": "1", **failing_driver("refuse", good_reads)}
    assert "mm_ goes to the host" in log_of(program, **variables)


def run_on_tiny_blas(program):
    prelude = f"""
import ctypes, signal
signal.alarm(100)
def load():
    return ctypes.CDLL({library("tiny_blas")!r}, ctypes.RTLD_GLOBAL)
def multiply(n):
    a, c, one = (ctypes.c_double * n**2)(), (ctypes.c_double * n**2)(), ctypes.c_double(1)
    ctypes.CDLL(None).cblas_dgemm(102, 111, 111, n, n, n, one, a, n, a, n, one, c, n)
    return c[0]  # 1 from that BLAS, and 0 from the device.
"""
    succeeded(kiln_run(sys.executable, "-c", prelude + program))


def test_a_fortran_blas_built_on_cblas_can_be_timed():
    run_on_tiny_blas("load(); assert multiply(600) == 1")


def test_a_blas_in_use_is_not_unloaded():
    program = "import _ctypes; blas = load(); multiply(2); _ctypes.dlclose(blas._handle); assert multiply(2) == 1"
    run_on_tiny_blas(program)


def test_a_blas_that_is_loaded_late_is_found():
    run_on_tiny_blas("assert multiply(2) == multiply(2) == 0; load(); assert multiply(2) == 1")


def test_the_programs_own_error_handler_still_hears():
    program = """
import numpy.linalg.lapack_lite as lapack
a = np.ones(1)
try:
    lapack.dorgqr(1, 1, 1, a, 0, a, a, 0, 0)
except ValueError as error:
    assert "DORGQR parameter number 5" in str(error)
else:
    raise SystemExit(1)
"""
    assert log_of(program) == ""


@pytest.mark.parametrize(("rank", "device"), [(0, 0), (1, 1), (2, 0)])
def test_each_local_rank_takes_its_own_device(rank, device):
    variables = {"POCL_DEVICES": "pthread pthread", "OCL_ICD_VENDORS": "pocl.icd", "KILN_DEVICE": ""}
    log = log_of("np.ones(2) @ np.ones(2)", KILN_OFFLOAD="all", OMPI_COMM_WORLD_LOCAL_RANK=str(rank), **variables)
    assert f"offload device {device}:" in log


def test_arguments_and_status_pass_through_unchanged():
    words = ["--help", "--", "[a,b]", "", "$HOME 'x'"]
    ended = kiln_run("sh", "-c", 'printf "%s\\n" "$@"; exit 7', "sh", *words)
    assert (ended.returncode, ended.stdout.splitlines()) == (7, words)


@pytest.mark.parametrize(
    ("command", "variables", "status", "cause"),
    [
        ([], {}, 2, "Usage"),
        (["no-such-program"], {}, 127, "cannot run no-such-program"),
        (["true"], {"KILN_OFFLOAD": "yes"}, 2, "KILN_OFFLOAD is 'yes'"),
        (["true"], {"KILN_OFFLOAD_MB": "-1"}, 2, "KILN_OFFLOAD_MB is '-1'"),
        (["true"], {"KILN_OFFLOAD_TIMEOUT": "0"}, 2, "KILN_OFFLOAD_TIMEOUT is '0'"),
    ],
)
def test_refusals(command, variables, status, cause):
    ended = kiln_run(*command, **variables)
    assert ended.returncode == status
    assert cause in ended.stderr


def test_a_folder_with_a_space_in_its_name(tmp_path):
    for file in ("bin/kiln", "lib/libkiln_offload.so", "lib/kiln/kiln-offload-helper"):
        (tmp_path / "my kiln" / file).parent.mkdir(parents=True)
        shutil.copy(BUILD / file, tmp_path / "my kiln" / file)
    ended = kiln_run(linked("process"), "list_libraries", kiln=tmp_path / "my kiln/bin/kiln", **ALL)
    assert "my kiln/lib/libkiln_offload.so" in ended.stdout
    assert device_calls(ended.stderr) == 1
