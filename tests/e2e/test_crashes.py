"""A program that dies keeps every allocation, and its crash is in the profile."""

import re
import resource
import signal
from pathlib import Path

import pytest

from harness import MACHINE

# How it dies, its status, and the innermost of the program's own frames at the crash.
ENDS = [
    ("kill", -signal.SIGKILL, None),
    ("exit", 3, None),
    ("abort-survived", 0, None),
    ("fault", -signal.SIGSEGV, "store faults die main"),
    ("fault-reraised", -signal.SIGSEGV, "store faults die main"),
    ("fault-once", -signal.SIGSEGV, "store faults die main"),
    ("abort", -signal.SIGABRT, "die main"),
    ("abort-handled", -signal.SIGABRT, "die main"),
    ("abort-cramped", -signal.SIGABRT, "die_on_full_stack die main"),
    ("raise-cramped", -signal.SIGBUS, "die_on_full_stack die main"),
    ("thread", -signal.SIGSEGV, "store faults in_thread"),
    ("overflow", -signal.SIGSEGV, "overflows overflows overflows"),
    ("null-call", -signal.SIGSEGV, "die main"),
    ("trap", -{"x86_64": signal.SIGILL, "aarch64": signal.SIGTRAP}[MACHINE], "die main"),
    ("sent", -signal.SIGBUS, "die main"),
]


def with_cores(size):
    return lambda: resource.setrlimit(resource.RLIMIT_CORE, (size, resource.getrlimit(resource.RLIMIT_CORE)[1]))


@pytest.mark.parametrize("options", [[], ["--cpu", "off"]], ids=["sampled", "unsampled"])
@pytest.mark.parametrize("way, status, frames", ENDS, ids=[end[0] for end in ENDS])
def test_every_way_to_die(shop, way, status, frames, options):
    program = shop.build("dies.c", "-Wl,-z,now")  # lazy binding needs more stack than a cramped handler has
    capture = shop.record(program, way, status=status, options=options, preexec_fn=with_cores(0))
    assert capture.run.stdout == shop.run(program, way, status=status, preexec_fn=with_cores(0)).stdout
    assert (capture.under("allocate"), capture.json["complete"], capture.warnings) == (100000, True, [])
    crashes = capture.json["crashes"]
    assert [crash["signal"] for crash in crashes] == ([-status] if frames else [])
    for crash in crashes:
        own = [frame["function"] for frame in crash["stack"] if frame["module"] == str(program)]
        assert " ".join(own).startswith(frames)


def test_the_summary_shows_the_signal_the_thread_and_inline_frames(shop):
    capture = shop.record(shop.build("dies.c"), "thread", status=-signal.SIGSEGV, preexec_fn=with_cores(0))
    (crash,) = capture.json["crashes"]
    assert (crash["address"], crash["thread_name"]) == ("0x10", "doomed")
    assert [frame["inlined"] for frame in crash["stack"][:2]] == [True, False]
    expected = (
        rf"Crash +SIGSEGV at address 0x10 in thread {crash['tid']} \(doomed\).*\n +0  store \(inlined\) +dies.c:\d+\n"
    )
    for text in capture.run.stderr, capture.report(), capture.report("--view", "processes"):
        assert re.search(expected, text)


def test_a_childs_crash_is_recorded_though_its_parent_hides_it(shop):
    capture = shop.record("sh", "-c", f"{shop.build('dies.c')} fault; true", preexec_fn=with_cores(0))
    child = capture.json["processes"][1]
    assert (child["signal"], capture.json["crashes"][0]["process_id"]) == (signal.SIGSEGV, child["id"])
    assert "Crash" not in capture.report("--process", "sh")


@pytest.mark.plain_only  # a sanitized launcher turns cores off
@pytest.mark.parametrize("way", ["fault", "trap"])
def test_the_core_has_the_crash_and_not_the_agent(shop, way):
    is_local = re.fullmatch(r"core[^/]*\n", Path("/proc/sys/kernel/core_pattern").read_text())
    if not is_local or resource.getrlimit(resource.RLIMIT_CORE)[1] != resource.RLIM_INFINITY:
        pytest.skip("cores are not written into the working folder here")
    program = shop.build("dies.c", "-no-pie")

    def crash_in_core(*wrapper):
        shop.run(*wrapper, program, way, status=None, preexec_fn=with_cores(resource.RLIM_INFINITY))
        (core,) = shop.folder.glob("core*")
        notes = shop.run("eu-readelf", "--notes", core).stdout
        core.unlink()
        return re.findall(r"rip: +\w+|si_signo: \d+, si_errno: \d+, si_code: \d+|fault address: \w+", notes)

    assert crash_in_core(*shop.recorder()) == crash_in_core() != []
