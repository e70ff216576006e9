"""Awkward but legitimate programs behave as they do natively, and are recorded all the same.

A program in tests/programs/stress may carry these lines:
    // build: FLAGS    more flags for the executable
    // plugin: yes     also build it with -DPLUGIN, as the shared library EXECUTABLE.so
    // status: N       its exit status, or minus the signal that it dies by (0)
    // records: N      at least so many allocations are recorded (1)
    // samples: no     it cannot be expected to give a sample
    // scanned: no     it, or a child, cannot be scanned for leaks
    // warns: CODE...  the warnings that it earns (none)
    // may-warn: CODE...  those that depend on timing or on the options
One that cannot do its thing here prints why, and exits with 77.
"""

import re

import pytest

from harness import EMULATOR, PROGRAMS, has_only_posix_timer

SOURCES = sorted(path for path in (PROGRAMS / "stress").iterdir() if path.suffix in (".c", ".cpp"))
OPTIONS = [[], ["--cpu", "10000", "--leaks"], ["--timer", "posix"], ["--zone", "*", "--waits", "--locks", "all"]]
if EMULATOR:  # it has no other timer
    OPTIONS.remove(["--timer", "posix"])


def directives_of(source):
    names = "build|plugin|status|records|samples|scanned|warns|may-warn"
    found = re.findall(rf"^// ({names}): (.*)$", source.read_text(), re.M)
    return {"build": "", "status": "0", "records": "1", "warns": "", "may-warn": "", **dict(found)}


def build(shop, source, directives):
    if "plugin" in directives:
        shop.build(source, "-DPLUGIN", "-shared", "-fPIC", output=f"{source.stem}.so")
    return shop.build(source, "-L.", *directives["build"].split())


def own_words(stderr):
    return re.sub(r"^(limpet|qemu): .*\n", "", stderr, flags=re.M)


@pytest.mark.plain_only
@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_stress(shop, source, tmp_path_factory):
    directives = directives_of(source)
    program = build(shop, source, directives)
    native = shop.run(program, status=None, cwd=tmp_path_factory.mktemp("native"))
    if native.returncode == 77:
        pytest.skip(native.stdout)
    assert native.returncode == int(directives["status"]), native.stdout

    for options in OPTIONS:
        folder = tmp_path_factory.mktemp("recorded")
        capture = shop.record(program, options=["-q", *options], status=native.returncode, cwd=folder)
        report = capture.json
        assert capture.run.stdout == native.stdout, options
        assert own_words(capture.run.stderr) == own_words(native.stderr), options
        assert (report["complete"], report["lost_events"]) == (True, 0), options
        # A child that has said its last word may not have ended yet.
        tolerated = {"still-running", "not-hooked", "inlined", *directives["may-warn"].split()}
        if EMULATOR:  # it has 32 timers, and never tells that a thread has ended
            tolerated.add("no-timer")
        if "scanned" in directives or "still-running" in capture.warnings:
            tolerated.add("not-scanned")
        assert sorted(set(capture.warnings) - tolerated) == directives["warns"].split(), options
        assert "--zone" not in options or report["zones"] or "no-match" in capture.warnings, options
        allocations = (report["heap"] or {"allocations": 0})["allocations"]
        assert allocations >= int(directives["records"]) or "shared-tls" in capture.warnings, options
        # The POSIX timer fires only on a tick, and short bursts of work can fall between them all.
        is_brief = max(process["cpu"]["seconds"] for process in report["processes"]) < 0.1
        may_miss = is_brief and ("posix" in options or has_only_posix_timer())
        assert report["cpu"]["samples"] > 0 or "samples" in directives or may_miss, options
