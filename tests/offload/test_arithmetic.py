"""Floating-point modes and flags, and aliased arguments, are as the program's BLAS has them."""

import os
import platform
import signal

import pytest
from support import (
    ALL,
    BUILD,
    REFERENCE,
    device_calls,
    failing_driver,
    kiln_run,
    linked,
    run,
    succeeded,
)

needs_traps = pytest.mark.skipif(platform.machine() != "x86_64", reason="most other processors have no traps")


def play(scenario, **variables):
    return kiln_run(linked("arithmetic"), scenario, **{**ALL, **variables})


def play_alone(scenario, system_blas, **variables):
    """The program is linked to Kiln and no other BLAS."""
    program = linked("arithmetic", BUILD / "lib/libkiln_offload.so")
    path = f"{system_blas}:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":")
    return run(program, scenario, LD_LIBRARY_PATH=path, **{"KILN_LOG": "details", **variables})


@pytest.fixture
def no_blas(tmp_path):
    (tmp_path / "libblas.so.3").write_text("not a library")
    return tmp_path


@pytest.mark.parametrize("scenario", ["rounding", "flush_to_zero", pytest.param("trap_on_inexact", marks=needs_traps)])
def test_other_arithmetic_stays_on_the_host(scenario):
    log = succeeded(play(scenario))
    assert device_calls(log) == 0
    assert "rounds another way, flushes to zero or traps" in log


@needs_traps
def test_an_overflow_traps():
    assert play("trap_on_overflow").returncode == -signal.SIGFPE


@pytest.mark.parametrize(("mode", "products"), [("all", 2), ("auto", 0)])
def test_kiln_raises_and_clears_no_flag_of_its_own(mode, products):
    assert device_calls(succeeded(play("flags_stay", KILN_OFFLOAD=mode))) == products


SPECIAL_RESULTS = ["overflow", "invalid", "quiet_nan", "quiet_infinity", "overflow_in_the_last_piece"]


@pytest.mark.parametrize("scenario", [*SPECIAL_RESULTS, "zero_pivot"])
def test_a_result_that_is_not_finite_has_the_hosts_flags(scenario):
    assert "the result is not finite" in succeeded(play(scenario, KILN_OFFLOAD_MB="1"))


def test_finishing_on_the_host_raises_no_flag_of_its_own():
    log = succeeded(play("large_first_piece", KILN_OFFLOAD_MB="1", **failing_driver("refuse", 7)))
    assert "downloading a result" in log


@pytest.mark.parametrize("scenario", ["axpy_of_nothing_onto_itself", "print_aliased_results"])
def test_aliased_arguments_give_what_the_host_gives(scenario):
    ended = play(scenario)
    assert "an output overlaps another argument" in succeeded(ended)
    assert ended.stdout == run(linked("arithmetic"), scenario).stdout


def test_blocks_of_one_matrix_are_no_aliases():
    assert device_calls(succeeded(play("interleaved_blocks"))) == 1


@pytest.mark.parametrize("scenario", [*SPECIAL_RESULTS, "axpy_of_nothing_onto_itself", "product_onto_its_factor"])
def test_with_no_other_blas_the_device_does_it(scenario, no_blas):
    log = succeeded(play_alone(scenario, no_blas, KILN_OFFLOAD_MB="1"))
    assert device_calls(log) + device_calls(log, "daxpy") > 0


@pytest.mark.parametrize(
    ("scenario", "variables"),
    [("rounding", {}), ("interleaved_blocks", {"KILN_DEVICE": "no such"}), ("overflow", {"KILN_OFFLOAD": "off"})],
)
def test_the_systems_blas_stands_in_for_the_programs(scenario, variables):
    assert device_calls(succeeded(play_alone(scenario, REFERENCE.parent, **variables))) == 0


def test_with_no_blas_and_no_device_the_program_stops(no_blas):
    ended = play_alone("interleaved_blocks", no_blas, KILN_DEVICE="no such")
    assert ended.returncode == -signal.SIGABRT
    assert "dgemm_ failed, and there is no other BLAS to run it" in ended.stderr
