"""Each gate of `limpet check`, what it judges, and when it cannot."""

import os
import re
import shutil
import signal
import sys

import pytest

from gates import Verdict, line_of
from harness import PROGRAMS


def test_a_clean_program_passes_and_keeps_its_streams(shop, acts):
    temporary = shop.folder / "temporary"
    temporary.mkdir()
    command = ["--no-leaks", "--", "sh", "-c", f"{acts}; cat; echo err >&2"]
    done = shop.limpet("check", "-q", *command, input="in", env={**os.environ, "TMPDIR": temporary})
    assert (done.stdout, done.stderr) == ("in", "err\n")
    assert shop.limpet("check", *command).stderr == (
        "err\nJudged   acts\nLeft out cat, sh\nlimpet check passed: 1 test within the gates\n"
    )
    assert sorted(path.name for path in shop.folder.rglob("*")) == ["acts", "temporary"]


def test_a_script_with_the_name_of_its_program_is_one_test(shop, acts):
    (shop.folder / "wrappers").mkdir()
    verdict = Verdict(shop, "--no-leaks", "--", shop.script("wrappers/acts", f"#!/bin/sh\nexec {acts}\n"), status=0)
    assert (list(verdict.tests), verdict.json["other_programs"]) == (["acts"], [])


@pytest.mark.parametrize(
    "gate, limit, passing, failing, amount",
    [
        ("max-allocations", "100", "churn=100", "churn=101", 101),
        ("max-peak", "1k", "hold=1024 hold=1024", "hold=1025", 1025),
        ("no-allocations-in", "mix", "mix=0 churn=5", "churn=5 mix=3 mix=4", 7),
    ],
)
def test_a_limit_is_the_most_that_passes(shop, acts, gate, limit, passing, failing, amount):
    Verdict(shop, f"--{gate}", limit, "--", acts, status=0, acts=passing)
    verdict = Verdict(shop, f"--{gate}", limit, "--", acts, status=1, acts=failing)
    assert verdict.offences == {"acts": [(gate, amount)]}
    assert verdict.places("acts")[0]["function"] == ("hold" if gate == "max-peak" else "churn")


def test_figures_that_would_round_alike_are_given_in_full(shop, acts):
    verdict = Verdict(shop, "--max-peak", "1M", "--", acts, status=1, acts="hold=1048577")
    assert "1,048,577 B at the peak, over the limit of 1,048,576 B" in verdict.text


def test_the_longest_call_is_limited(shop, acts):
    Verdict(shop, "--max-zone-time", "nap=1h", "--", acts, status=0, acts="nap=20")
    verdict = Verdict(shop, "--max-zone-time", "na?=10ms", "--", acts, status=1, acts="nap=0 nap=20 nap=0")
    ((gate, time),) = verdict.offences["acts"]
    assert gate == "max-zone-time" and time >= 20_000_000
    assert verdict.places("acts")[0]["function"] == "nap"
    assert re.search(rf"by main  \S+/acts.c:{line_of(PROGRAMS / 'acts.c', 'acts[i].act(')}\n", verdict.text)


def test_a_zone_is_blamed_only_for_its_own_thread_and_coroutine(shop, acts):
    gates = ["--no-allocations-in", "suspend", "--no-allocations-in", "nap"]
    Verdict(shop, *gates, "--", acts, status=0, acts="interleave=5 nap=0 delegate=5")


def test_a_zone_as_a_test_has_what_its_worker_does(shop, acts):
    gates = ["--zone", "delegate", "--max-allocations", "40"]
    verdict = Verdict(shop, *gates, "--", acts, status=1, acts="churn=99 delegate=50")
    assert list(verdict.offences) == ["acts: delegate"]
    assert 50 <= verdict.tests["acts: delegate"]["allocations"] < 55


def test_a_zone_that_a_gate_names_leaves_its_process_a_test(shop, acts):
    gates = ["--zone", "mix", "--no-allocations-in", "mix", "--max-allocations", "10"]
    verdict = Verdict(shop, *gates, "--", acts, status=1, acts="mix=0 churn=11")
    assert verdict.offences == {"acts": [("max-allocations", 11)]}


def test_a_test_is_a_process_with_its_descendants(shop, acts):
    helper = shutil.copy(acts, shop.folder / "helper")
    command = ["--no-leaks", "--", acts, "sh", "-c", f"{helper}; true"]
    scene = {"acts": "churn=10 hold=5000 spawn=0", "CHILD_ACTS": "churn=1000 hold=7000 leak=30"}
    (test,) = Verdict(shop, *command, status=1, **scene).tests.values()
    assert (test["name"], test["peak_bytes"], test["leaked_bytes"]) == ("acts sh -c helper; true", 7000, 30)
    assert 1013 <= test["allocations"] < 1025
    assert Verdict(shop, "--exclude-process", "helper", *command, status=0, **scene).json["judged_programs"] == ["acts"]
    assert list(Verdict(shop, "--process", "help*", *command, status=1, **scene).tests) == ["helper"]
    assert list(Verdict(shop, "--exclude-process", "acts", *command, status=1, **scene).tests) == ["helper"]


def test_a_leak_before_a_fork_counts_once(shop, acts):
    verdict = Verdict(shop, "--no-leaks", "--", acts, status=1, acts="leak=100 churn=1 fork=1 leak=11")
    assert verdict.offences == {"acts": [("no-leaks", 111)]}


def test_a_chosen_shell_script_stands_for_what_it_runs(shop, acts):
    shop.script("test_both.sh", f"#!/bin/bash\n{acts} a\n{acts} b\n")
    verdict = Verdict(shop, "--process", "test_*", "--", "./test_both.sh", status=0, acts="churn=10")
    assert {name: test["allocations"] for name, test in verdict.tests.items()} == {"bash test_both.sh": 20}


def test_a_script_that_env_starts_is_judged_like_any_other(shop, acts):
    shop.script("test.sh", f"#!/usr/bin/env bash\n{acts}\n")
    verdict = Verdict(shop, "--process", "test.*", "--", "./test.sh", status=0, acts="churn=10")
    assert [test["allocations"] for test in verdict.tests.values()] == [10]
    shop.script("test.pl", "#!/usr/bin/env perl\nmy @names = map { qq(name $_) } 1..5000;\n")
    Verdict(shop, "--process", "test.*", "--max-allocations", "5000", "--", "./test.pl", status=1)


@pytest.mark.parametrize("folder", ["var/lib/jenkins/tests", "build/bin"])
def test_a_test_may_have_the_name_of_a_tool(shop, acts, folder):
    (shop.folder / folder).mkdir(parents=True)
    shutil.copy(acts, shop.folder / folder / "node")
    assert list(Verdict(shop, "--", "sh", "-c", f"./acts; {folder}/node", status=0).tests) == ["acts", "node"]


def test_a_tool_that_is_left_running_gets_a_note(shop, acts):
    reading, writing = os.pipe()
    with open(reading, "rb") as stdin, open(writing, "wb"):
        script = "mkfifo begun; exec 3<&0; (echo >begun; read line <&3; ./acts) >/dev/null 2>&1 & cat begun; ./acts"
        said = shop.limpet("check", "--no-leaks", "--", "sh", "-c", script, stdin=stdin).stderr
    assert "sh was still running at the end, so a test may have been missed" in said


def test_a_program_of_the_system_is_judged_if_it_is_all_that_ran(shop):
    assert list(Verdict(shop, "--no-leaks", "--", "env", "jq", "-n", "1", status=0).tests) == ["jq -n 1"]
    for command in ["sh", "-c", "jq -n 1"], ["timeout", "-k1", "99", "jq", "-n", "1"], ["xargs", "-r", "./test"]:
        assert "choose what to judge with --process" in Verdict(shop, "--no-leaks", "--", *command, status=2).unknown
    assert "no process was chosen" in Verdict(shop, "--process", "qj", "--", "jq", "-n", "1", status=2).unknown


@pytest.mark.parametrize(
    "arguments, name",
    [
        (["--data={}/in put/a.txt", "../b/", "c/d"], "acts --data=a.txt b c/d"),
        (["--output=xml:{}/x.xml", "--filter=A/B.C/0:D"], "acts --output=xml:x.xml --filter=A/B.C/0:D"),
        (["{}", "-I{}/include", ""], "acts DIR -Iinclude ''"),
        (["/tmp/x7Gh2", "/var/folders/tmp.Ab3dEf6hIj", "http://a/b"], "acts TMP TMP http://a/b"),
    ],
)
def test_a_name_has_no_folder_in_it(shop, acts, arguments, name):
    assert list(Verdict(shop, "--", acts, *(each.format(shop.folder) for each in arguments), status=0).tests) == [name]


def test_namesakes_are_numbered_by_their_allocations(shop, acts):
    for first, second in (5, 9), (9, 5):
        verdict = Verdict(shop, "--", "sh", "-c", f"ACTS=churn={first} ./acts; ACTS=churn={second} ./acts", status=0)
        assert {name: test["allocations"] for name, test in verdict.tests.items()} == {"acts": 9, "acts #2": 5}


def test_namesakes_get_the_folders_that_tell_them_apart(shop, acts):
    script = f"for case in a/in b/in; do ./acts {shop.folder}/$case/data; ./acts copy /tmp/x$$/${{case%/*}}; done"
    names = ["acts a/in/data", "acts b/in/data", "acts copy a", "acts copy b"]
    assert list(Verdict(shop, "--", "sh", "-c", script, status=0).tests) == names
    script = "./acts /tmp/tmp.Ab3dEf6hIj/data; ./acts /tmp/Xyz/data"
    assert list(Verdict(shop, "--", "sh", "-c", script, status=0).tests) == ["acts data", "acts data #2"]


def test_long_names_stay_apart(shop, acts):
    tests = Verdict(shop, "--", "sh", "-c", 'for m in a b; do ./acts "$0$m$0"; done', "x" * 5000, status=0).tests
    assert [len(name) < 250 and "#" not in name for name in tests] == [True, True]


def test_a_program_that_fails_fails_the_check(shop, acts):
    assert "the program exited with status 77" in Verdict(shop, "--no-leaks", "--", acts, status=1, acts="exit=77").text
    assert Verdict(shop, "--no-leaks", "--", acts, status=1, acts="die=9").json["signal"] == 9
    Verdict(shop, "--no-leaks", "--", "sh", "-c", "exit 3", status=1)


def test_a_wrapper_passes_on_how_its_test_ended(shop, acts):
    for scene, status in ("exit=77", 77), ("die=15", -signal.SIGTERM), ("leak=8", 1), ("", 0):
        Verdict(shop, "--as-wrapper", "--no-leaks", "--", acts, status=status, acts=scene)


def test_a_wrapper_passes_a_test_that_runs_only_tools(shop):
    verdict = Verdict(shop, "--as-wrapper", "--no-leaks", "--", "sh", "-c", "cat /dev/null", status=0)
    assert verdict.tests == {} and "only a harness, shells" in verdict.json["notes"][0]


def test_suppressions_excuse_leaks_and_the_unused_are_listed(shop, acts):
    (shop.folder / "known").write_text("# known\nleak:^leak$\nleak:libnothing\n")
    verdict = Verdict(shop, "--no-leaks", "--suppressions", "known", "--", acts, status=0, acts="leak=40")
    assert [each["bytes"] for each in verdict.json["suppressions"]] == [40, 0]
    assert "Unused   leak:libnothing (known:3)\n" in verdict.text and "^leak$" not in verdict.text


def test_a_capture_is_judged_like_its_program(shop, acts):
    gates = ["--no-leaks", "--no-allocations-in", "mix", "--max-peak", "10"]
    live = Verdict(shop, *gates, "-o", "kept.limpet", "--", acts, status=1, acts="leak=40 mix=2")
    stored = Verdict(shop, "kept.limpet", *gates, status=1)
    assert stored.json == live.json and len(live.offences["acts"]) == 3
    assert (stored.run.stdout, stored.run.stderr) == (live.run.stderr, "")


@pytest.mark.parametrize(
    "recording, gates, reason",
    [
        ([], ["--no-leaks"], "record it with --leaks"),
        (["--heap", "off"], ["--max-peak", "1G"], "the heap was not recorded"),
        ([], ["--no-allocations-in", "mix"], "--no-allocations-in 'mix': the capture has no such zone"),
        (["--zone", "hold"], ["--max-zone-time", "hold=1s"], "the zone never ran"),
        (["--zone", "mix", "--min-zone", "1h"], ["--max-zone-time", "mix=1min"], "below the capture's --min-zone"),
        (["--tracy=0", "--on-demand"], ["--max-allocations", "5"], "only the time when a viewer was connected"),
    ],
)
def test_a_capture_that_lacks_what_a_gate_needs(shop, acts, recording, gates, reason):
    capture = shop.record(acts, options=recording, env={"ACTS": "mix=0"})
    verdict = Verdict(shop, *gates, capture.path, status=2)
    assert reason in verdict.unknown and reason in verdict.text


def test_no_cut_of_a_capture_passes(shop, acts):
    whole = shop.record(acts, options=["--leaks"], env={"ACTS": "churn=9"}).path.read_bytes()
    for size in [*range(0, len(whole), len(whole) // 12), len(whole) - 1]:
        (shop.folder / "cut").write_bytes(whole[:size])
        assert Verdict(shop, "--max-allocations", "99", "cut", status=2).unknown


@pytest.mark.parametrize(
    "options, scene, reason",
    [
        (["--no-allocations-in", "mixx"], "", "the nearest names are mix"),
        (["--zone", "mix"], "", "--zone 'mix': the zone never ran"),
        (["--no-allocations-in", "libc:_setjmp"], "", "cannot be hooked"),
        (["--no-leaks"], "hold=1 fork=1 leak=5 die=9", "not scanned for leaks"),
        (["--max-peak", "1G"], "fork=0 churn=1 nap=3000", "still running"),
        (["--max-peak", "1G", "--max-size", "64k"], "churn=3000000", "--max-size"),
    ],
)
def test_a_run_that_cannot_be_judged(shop, acts, options, scene, reason):
    command = ["sh", "-c", f"{acts} >/dev/null 2>&1; sleep {0.5 if 'fork=0' in scene else 0}"]
    assert reason in Verdict(shop, *options, "--", *command, status=2, acts=scene).unknown


def test_a_test_whose_functions_could_not_be_hooked_never_passes(shop, acts):
    # PR_SET_MDWE: no memory may become executable.
    harden = "import ctypes, os; assert ctypes.CDLL(None).prctl(65, 1, 0, 0, 0) == 0; os.execl('hardened', 'hardened')"
    shutil.copy(acts, shop.folder / "hardened")
    if shop.run(sys.executable, "-c", harden, status=None).returncode:
        pytest.skip("the kernel is older than Linux 6.3")
    command = "sh", "-c", './acts; ACTS=mix=1 "$0" -c "$1"', sys.executable, harden
    verdict = Verdict(shop, "--no-allocations-in", "mix", "--", *command, status=2, acts="mix=0")
    assert "its functions were not hooked" in verdict.tests["hardened"]["unknown"][0]


def test_a_killed_process_can_be_excused(shop, acts):
    verdict = Verdict(shop, "--no-leaks", "--allow-unscanned", "--", acts, status=0, acts="fork=1 leak=5 die=9")
    assert "not scanned" in verdict.json["notes"][0] and verdict.tests["acts"]["leaked_bytes"] is None


def test_a_test_that_went_unrecorded_never_passes(shop, acts):
    static = shop.build("acts.c", "-static", output="static")
    for command in [static], ["sh", "-c", f"{acts}; {static}"], [acts, static]:
        scene = "spawn=0" if command[0] == acts else ""
        assert "statically linked" in Verdict(shop, "--no-leaks", "--", *command, status=2, acts=scene).unknown
    Verdict(shop, "--no-leaks", "--exclude-process", "static", "--", "sh", "-c", f"{acts}; {static}", status=0)
    sanitized = shop.build("acts.c", "-fsanitize=address", output="sanitized")
    assert "sanitizer" in Verdict(shop, "--max-peak", "1G", "--", sanitized, status=2).unknown


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "nothing to check"),
        (["meson", "test"], "to run meson, put -- before it"),
        (["./acts"], "to run ./acts, put -- before it"),
        (["--", "./missing"], "./missing"),
        (["--max-peak", "5%", "--", "./acts"], "expected a size such as 64MiB, or +512k or +5% over the baseline"),
        (["--max-allocations", "-5", "--", "./acts"], "expected a count"),
        (["--max-allocations", "+1e3%", "--", "./acts"], "expected a count"),
        (["--max-allocations", "+5%", "--", "./acts"], "the limit +5% needs a baseline"),
        (["--max-zone-time", "mix", "--", "./acts"], "expected GLOB=LIMIT"),
        (["--max-zone-time", "mix=5", "--", "./acts"], "expected a time"),
        (["--no-leaks", "--heap", "off", "--", "./acts"], "--heap off"),
        (["--junit", "no/such/out.xml", "--", "touch", "ran"], "cannot write no/such/out.xml"),
        (["--junit", "acts", "acts"], "acts is an input"),
        (["--junit", "x", "--markdown", "x", "--", "touch", "ran"], "two outputs"),
        (["--junit", "/dev/full", "--", "./acts"], "No space left"),
    ],
)
def test_a_wrong_call_is_named_and_gives_2(shop, acts, arguments, message):
    done = shop.limpet("check", *arguments, status=2)
    assert message in done.stdout + done.stderr
    assert not (shop.folder / "ran").exists()


def test_names_outlast_a_program_that_is_deleted(shop, acts):
    (shop.folder / "known").write_text("leak:__libc_start\n")
    command = ["--", "sh", "-c", "cp acts brief; ./brief; rm brief"]
    verdict = Verdict(shop, "--no-leaks", *command, status=1, acts="leak=9")
    stack = [frame["function"] for frame in verdict.places("brief")[0]["stack"]]
    assert stack[:2] == ["leak", "main"] and any(name.startswith("__libc_start") for name in stack)
    Verdict(shop, "--no-leaks", "--suppressions", "known", *command, status=0, acts="leak=9")


MAPPER = """
#include <sys/mman.h>
int main(void) {
    for (int i = 0; i < 3; i++) {
        char *pages = mmap(0, 30 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        munmap(pages, 10 << 20);
        munmap(pages + (10 << 20), 20 << 20);
    }
}
"""


def test_mappings_that_would_be_over_the_limit_get_a_note(shop):
    (shop.folder / "mapper.c").write_text(MAPPER)
    program = shop.build(shop.folder / "mapper.c")
    forms = "junit", "markdown", "sarif"
    verdict = Verdict(shop, "-q", "--max-peak", "20M", *(f"--{form}={form}" for form in forms), "--", program, status=0)
    for text in verdict.text, *verdict.json["notes"], *((shop.folder / form).read_text() for form in forms):
        assert "30.0 MiB with its mappings" in " ".join(text.split())
    assert Verdict(shop, "-q", "--max-peak", "31M", "--", program, status=0).text == ""
