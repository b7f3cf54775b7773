"""Whole programs under `kiln run`. They need a NumPy and SciPy that use the system's BLAS, as Debian's do."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
BUILD = Path(os.environ.get("BUILD", HERE.parent.parent / "build"))

# Small whole numbers, whose products are exact however they are summed. einsum does not call BLAS.
PRELUDE = """
import numpy as np
def matrix(rows, cols):
    return np.asfortranarray(np.random.default_rng(rows).integers(-3, 4, (rows, cols)).astype(float))
def multiply(n):
    a, b = matrix(n, n + 1), matrix(n + 1, n)
    assert np.array_equal((a @ b)[::7], np.einsum("ik,kj", a[::7], b))
"""


def kiln_run(*command, kiln=BUILD / "bin/kiln", **variables):
    environment = {**os.environ, **variables}
    return subprocess.run([kiln, "run", *command], env=environment, capture_output=True, text=True, timeout=120)


def log_of(program, **variables):
    ended = kiln_run(sys.executable, "-c", PRELUDE + program, KILN_LOG="details", **variables)
    assert ended.returncode == 0, ended.stderr
    return ended.stderr


def compiled(source, folder):
    library = folder / f"{source}.so"
    subprocess.run(["cc", "-shared", "-fPIC", HERE / f"{source}.c", "-o", library], check=True)
    return str(library)


def device_products(log):
    return sum(line.startswith("dgemm ") for line in log.splitlines())


def test_small_calls_stay_on_the_host_and_start_no_driver():
    assert log_of("multiply(20); multiply(200)") == ""


def test_large_calls_leave_reference_blas():
    reference = next(Path("/usr/lib").glob("*/blas/libblas.so.3")).parent
    assert device_products(log_of("multiply(1500)", LD_LIBRARY_PATH=str(reference))) == 1


@pytest.mark.parametrize(("mode", "products"), [("all", 1), ("off", 0)])
def test_modes(mode, products):
    assert device_products(log_of("multiply(20)", KILN_OFFLOAD=mode)) == products


def test_threads_share_the_device():
    program = """
from concurrent.futures import ThreadPoolExecutor
list(ThreadPoolExecutor(4).map(multiply, [20] * 40))
"""
    assert device_products(log_of(program, KILN_OFFLOAD="all")) == 40


@pytest.mark.parametrize(
    ("before", "on_device"),
    [
        ("", 2),
        ("import numpy", 1),  # It calls sdot.
        ("import ctypes; ctypes.CDLL('libOpenCL.so.1').clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_int()))", 1),
    ],
)
def test_a_forked_child_keeps_working_and_avoids_an_inherited_driver(before, on_device):
    fork = "import os, signal\nchild = os.fork()\nsignal.alarm(100)\n"
    program = f"{before}\n{fork}{PRELUDE}\nmultiply(20)\nassert child == 0 or os.wait()[1] == 0"
    ended = kiln_run(sys.executable, "-c", program, KILN_LOG="calls", KILN_OFFLOAD="all")
    assert ended.returncode == 0, ended.stderr
    assert device_products(ended.stderr) == on_device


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
def test_the_host_finishes_what_a_failing_device_began(tmp_path, check, good_reads):
    program = f"from scipy.linalg import blas\na, b = matrix(192, 192), matrix(192, 256)\n{check}"
    variables = {"KILN_OFFLOAD": "all", "KILN_OFFLOAD_MB": "1", "GOOD_READS": str(good_reads)}
    assert "mm_ goes to the host" in log_of(program, LD_PRELOAD=compiled("failing_driver", tmp_path), **variables)


def run_on_tiny_blas(folder, program):
    prelude = f"""
import ctypes, signal
signal.alarm(100)
def load():
    return ctypes.CDLL({compiled("tiny_blas", folder)!r}, ctypes.RTLD_GLOBAL)
def multiply(n):
    a, c, one = (ctypes.c_double * n**2)(), (ctypes.c_double * n**2)(), ctypes.c_double(1)
    ctypes.CDLL(None).cblas_dgemm(102, 111, 111, n, n, n, one, a, n, a, n, one, c, n)
    return c[0]  # 1 from that BLAS, and 0 from the device.
"""
    ended = kiln_run(sys.executable, "-c", prelude + program)
    assert ended.returncode == 0, ended.stderr


def test_a_fortran_blas_built_on_cblas_can_be_timed(tmp_path):
    run_on_tiny_blas(tmp_path, "load(); assert multiply(600) == 1")


def test_a_blas_in_use_is_not_unloaded(tmp_path):
    program = "import _ctypes; blas = load(); multiply(2); _ctypes.dlclose(blas._handle); assert multiply(2) == 1"
    run_on_tiny_blas(tmp_path, program)


def test_a_blas_that_is_loaded_late_is_found(tmp_path):
    run_on_tiny_blas(tmp_path, "assert multiply(2) == multiply(2) == 0; load(); assert multiply(2) == 1")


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
    ],
)
def test_refusals(command, variables, status, cause):
    ended = kiln_run(*command, **variables)
    assert ended.returncode == status
    assert cause in ended.stderr


def test_a_folder_with_a_space_in_its_name(tmp_path):
    for file in ("bin/kiln", "lib/libkiln_offload.so"):
        (tmp_path / "my kiln" / file).parent.mkdir(parents=True)
        shutil.copy(BUILD / file, tmp_path / "my kiln" / file)
    ended = kiln_run("cat", "/proc/self/maps", kiln=tmp_path / "my kiln/bin/kiln")
    assert "my kiln/lib/libkiln_offload.so" in ended.stdout
