"""Builds the C programs of this folder, and runs programs under `kiln run`."""

import atexit
import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
BUILD = Path(os.environ.get("BUILD", HERE.parent.parent / "build")).resolve()
REFERENCE = Path(os.environ.get("REFERENCE_BLAS") or next(Path("/usr/lib").glob("*/blas/libblas.so.3")))
FOLDER = Path(tempfile.mkdtemp())
atexit.register(shutil.rmtree, FOLDER)

ALL = {"KILN_OFFLOAD": "all", "KILN_LOG": "details"}


def run(*command, **variables):
    environment = {**os.environ, **variables}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120, check=False)


def kiln_run(*command, kiln=BUILD / "bin/kiln", **variables):
    return run(kiln, "run", *command, **variables)


def succeeded(ended):
    """Returns the log."""
    assert ended.returncode == 0, ended.stderr
    return ended.stderr


@functools.cache
def compiled(source, *options):
    """Other options give another file, with another name."""
    output = Path(tempfile.mkstemp(prefix=source, dir=FOLDER)[1] + ".out")
    subprocess.run(["cc", "-O2", "-fPIC", HERE / f"{source}.c", "-o", output, *options], check=True)
    return str(output)


def library(source, *options):
    return compiled(source, "-shared", *options)


def linked(source, blas=REFERENCE):
    return compiled(source, blas, f"-Wl,-rpath,{blas.parent}", "-lm", "-pthread")


def device_calls(log, routine="dgemm"):
    return sum(line.startswith(f"{routine} ") for line in log.splitlines())


def failing_driver(how, good_reads=0):
    return {"LD_PRELOAD": library("failing_driver"), "FAILURE": how, "GOOD_READS": str(good_reads)}
