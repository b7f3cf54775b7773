#!python
"""Starts the kiln command, which a wheel keeps in its package, beside the libraries that it needs."""

import importlib.util
import os
import signal
import sys
from pathlib import Path


def first_environment() -> dict[bytes, bytes]:
    """As it was before Python set a locale in it."""
    given = Path("/proc/self/environ")
    if not given.exists():
        return dict(os.environb)
    entries = (entry.partition(b"=") for entry in given.read_bytes().split(b"\0"))
    return {name: value for name, _, value in entries if name}


package = importlib.util.find_spec("kilnblas")  # Importing it would load NumPy.
if package is None or package.origin is None:
    sys.exit("kiln: this Python does not find the package kilnblas")
for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(ignored_by_python, signal.SIG_DFL)
os.execve(Path(package.origin).parent / "bin" / "kiln", sys.argv, first_environment())
