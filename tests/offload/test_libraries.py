"""Each caller reaches its own BLAS, with that library's conventions."""

import json
import sys
from pathlib import Path

import pytest
from support import BUILD, device_calls, kiln_run, library, run, succeeded

# ctypes would bind every symbol at once.
PRELUDE = """
import ctypes, _ctypes, json, os
def load(path, mode=os.RTLD_LOCAL | os.RTLD_NOW):
    dlopen = ctypes.CDLL(None).dlopen
    dlopen.restype = ctypes.c_void_p
    return ctypes.CDLL(path, handle=dlopen(path.encode(), mode))
def show(*functions):
    for function in functions:
        function.restype = ctypes.c_double
        print(function())
"""


def blas(mark, *dialect):
    return library("dialect_blas", f"-DMARK={mark}", *dialect)


def module(mark, *dialect, options=()):
    return library("dialect_module", *dialect, *options, blas(mark, *dialect))


def shown(program, mode="auto"):
    """Returns the values, and the log."""
    ended = kiln_run(sys.executable, "-S", "-c", PRELUDE + program, KILN_OFFLOAD=mode, KILN_LOG="calls")
    log = succeeded(ended)
    return [json.loads(line) for line in ended.stdout.splitlines()], log


@pytest.mark.parametrize("mode", ["auto", "all", "off"])
@pytest.mark.parametrize("first", ["narrow", "wide"])
def test_two_private_modules_with_different_integers(mode, first):
    program = f"""
narrow, wide = load({module(0)!r}), load({module(0, "-DWIDE")!r})
show({first}.by_call, narrow.by_call, wide.by_call, narrow.by_jump, wide.by_jump, wide.of_negative_length)
"""
    values, log = shown(program, mode)
    assert values == [14] * 5 + [0]
    assert device_calls(log, "ddot") == (6 if mode == "all" else 0)


@pytest.mark.parametrize("way", ["by_call", "by_jump", "by_copied_pointer"])
@pytest.mark.parametrize(
    ("binding", "options"),
    [("RTLD_NOW", ("-Wl,-z,now,-z,relro",)), ("RTLD_LAZY", ("-Wl,-z,lazy",)), ("RTLD_LAZY", ("-fno-plt",))],
)
def test_any_number_of_libraries_called_in_any_way(way, binding, options):
    marks = [100, 200, 300, 400, 500]
    program = f"""
modules = [load(path, os.{binding}) for path in {[module(mark, options=options) for mark in marks]}]
show(*(modules[index].{way} for index in (2, 0, 4, 1, 3) * 2))
"""
    assert shown(program)[0] == [314, 114, 514, 214, 414] * 2


def test_a_global_blas_takes_only_the_modules_that_come_after_it():
    program = f"""
before = load({module(100)!r})
load({blas(200)!r}, os.RTLD_GLOBAL | os.RTLD_NOW)
after = load({module(300)!r})
show(after.by_jump, before.by_jump, after.by_call, before.by_call)
"""
    assert shown(program)[0] == [214, 114, 214, 114]


def test_a_module_uses_the_blas_of_the_library_that_brought_it():
    parent = library("opener", "-Wl,--no-as-needed", blas(200), module(100))
    assert shown(f"show(load({parent!r}).by_jump)")[0] == [214]


def test_a_module_can_be_unloaded_and_another_take_its_place():
    program = f"""
for path in {[module(100), module(200), module(100)]}:
    one = load(path)
    show(one.by_jump)
    _ctypes.dlclose(one._handle)
    assert path not in open("/proc/self/maps").read()
"""
    assert shown(program)[0] == [114, 214, 114]


def test_a_module_that_is_linked_to_kiln_and_then_to_its_blas():
    options = ("-Wl,--no-as-needed", BUILD / "lib/libkiln_offload.so", f"-Wl,-rpath,{BUILD}/lib")
    program = f"show(load({module(100, options=options)!r}).by_jump)"
    assert shown(program)[0] == [114]
    assert run(sys.executable, "-S", "-c", PRELUDE + program).stdout == "114.0\n"


def test_each_module_reaches_its_own_error_handler():
    program = f"""
first, second = load({module(100)!r}), load({module(200)!r})
second.complain(2), first.complain(1)
for one in first, second:
    print(ctypes.c_int.in_dll(one, "last_error").value)
"""
    assert shown(program)[0] == [1, 2]


def test_dlopen_still_searches_its_callers_path_and_reports_errors():
    wanted = Path(blas(100))
    opener = library("opener", f"-Wl,-rpath,{wanted.parent}")
    program = f"""
load({module(200)!r})
opener = load({opener!r})
print(opener.opens({wanted.name.encode()}), opener.opens(b"no such library"), sep="\\n")
"""
    assert shown(program)[0] == [1, 0]


@pytest.mark.parametrize("scope", ["RTLD_LOCAL", "RTLD_GLOBAL"])
@pytest.mark.parametrize(
    ("dialect", "mode", "on_device"), [((), "all", 4), (("-DF2C",), "all", 0), (("-DF2C",), "auto", 0)]
)
def test_other_ways_to_return_a_value(scope, dialect, mode, on_device):
    program = f"""
one = load({module(0, *dialect)!r}, os.{scope} | os.RTLD_NOW)
show(*(one.in_floats, one.from_first_term, one.in_complex_floats, one.in_complex_doubles) * 2)
"""
    values, log = shown(program, mode)
    assert values == [14] * 8
    assert sum(device_calls(log, routine) for routine in ("sdot", "ddot", "cdotu", "zdotc")) == 2 * on_device
