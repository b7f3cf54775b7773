"""Offload leaves a program's process as it would be without Kiln, whatever the driver does."""

import os
import platform
import shutil
import signal
import subprocess

import pytest
from support import (
    ALL,
    BUILD,
    device_calls,
    failing_driver,
    kiln_run,
    library,
    linked,
    run,
    succeeded,
)

POCL = {"OCL_ICD_VENDORS": "pocl.icd", "KILN_DEVICE": ""}


def play(scenario, **variables):
    return kiln_run(linked("process"), scenario, **{**ALL, **variables})


def cold_caches(folder):
    return {name: str(folder / name) for name in ("KILN_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH")}


@pytest.mark.parametrize(
    ("scenario", "products"),
    [
        ("handlers", 1),
        ("blocked_signal", 1),
        ("interruptions", 1),
        ("group_signal", 2),
        ("children", 2),
        ("children_of_a_reaper", 2),
        ("ignored_children", 1),
        ("closed_and_reused_descriptors", 2),
        ("end_of_a_pipe", 1),
        ("error_number", 1),
        ("last_thread_exits", 1),
    ],
)
def test_the_device_works_unseen(scenario, products):
    log = succeeded(play(scenario))
    assert device_calls(log) == products
    assert "goes to the host" not in log


def test_a_forked_child_leaves_its_parents_helper_alone():
    log = succeeded(play("forks"))
    assert (log.count("offload device"), device_calls(log)) == (2, 4)
    assert log.count("forked without its fork handlers") == 1


@pytest.mark.parametrize("scenario", ["children", "children_of_a_reaper", "error_number"])
def test_the_helper_dies_unseen(scenario):
    assert "the helper process has ended" in succeeded(play(scenario, **failing_driver("abort")))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 traps")
def test_dividing_by_zero_still_traps():
    ended = play("divide_by_zero")
    assert (ended.returncode, device_calls(ended.stderr)) == (-signal.SIGFPE, 1)


def test_no_driver_is_loaded_in_the_program():
    def files(ended):
        succeeded(ended)
        return {os.path.basename(line) for line in ended.stdout.splitlines() if ".so" in line}

    ended = play("list_libraries")
    assert device_calls(ended.stderr) == 1
    assert files(ended) - files(run(linked("process"), "list_libraries")) <= {"libkiln_offload.so", "libgcc_s.so.1"}


def test_the_program_shares_the_memory_that_a_driver_pins_for_itself():
    log = succeeded(play("one_product", KILN_OFFLOAD_MB="1", LD_PRELOAD=library("pinning_driver"), **POCL))
    assert device_calls(log) == 27
    assert "goes to the host" not in log


def test_a_relative_preload_outlasts_a_change_of_folder():
    preload = os.path.relpath(BUILD / "lib/libkiln_offload.so")
    assert device_calls(succeeded(run(linked("process"), "change_of_folder", LD_PRELOAD=preload, **ALL))) == 1


@pytest.mark.parametrize(
    ("how", "good_reads", "reason"),
    [
        ("abort at the start", 0, "has ended"),
        ("hang at the start", 0, "does not answer"),
        ("abort", 0, "has ended"),
        ("abort", 7, "has ended"),
        ("hang", 7, "does not answer"),
    ],
)
def test_the_host_finishes_when_the_driver_stops(how, good_reads, reason):
    timeout = "1" if "hang" in how else ""
    log = succeeded(
        play("one_product", KILN_OFFLOAD_MB="1", KILN_OFFLOAD_TIMEOUT=timeout, **failing_driver(how, good_reads))
    )
    assert reason in log


def test_a_failing_driver_says_nothing_unless_asked():
    assert succeeded(play("one_product", KILN_LOG="", **failing_driver("abort"))) == ""


def test_a_driver_without_its_linker(tmp_path):
    # PoCL's clang looks here first.
    (tmp_path / "ld").write_text("#!/no/such/interpreter\n")
    (tmp_path / "ld").chmod(0o755)
    log = succeeded(play("one_product", COMPILER_PATH=str(tmp_path), **POCL, **cold_caches(tmp_path)))
    assert "dgemm_ goes to the host" in log


def test_a_library_without_its_helper(tmp_path):
    preload = shutil.copy(BUILD / "lib/libkiln_offload.so", tmp_path)
    log = succeeded(run(linked("process"), "one_product", LD_PRELOAD=preload, **ALL))
    assert f"starting {tmp_path}/kiln/kiln-offload-helper: No such file" in log


def test_a_long_jump_out_of_a_call_blocks_no_later_one():
    log = succeeded(play("long_jump", KILN_OFFLOAD_TIMEOUT="1", **failing_driver("hang")))
    assert "another thread never finished its call" in log


def test_a_hung_helper_ends_with_its_program():
    assert play("killed", **failing_driver("hang")).returncode == -signal.SIGALRM


def test_the_helper_ends_when_its_program_becomes_another():
    command = [BUILD / "bin/kiln", "run", linked("process"), "becomes_cat"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env={**os.environ, **ALL}, text=True, **pipes) as cat:
        assert device_calls(cat.stderr.read()) == 1
        assert cat.poll() is None


@pytest.mark.parametrize("mode", ["auto", "all"])
def test_a_memory_limit(tmp_path, mode):
    limited = ["sh", "-c", 'ulimit -v 500000 && exec "$@"', "sh", linked("process"), "limited_memory"]
    succeeded(kiln_run(*limited, KILN_OFFLOAD=mode, **cold_caches(tmp_path)))
