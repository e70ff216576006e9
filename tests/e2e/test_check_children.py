"""A program that starts behind the hooks, and without the agent, is noticed."""

import os
import shutil

import pytest

from gates import Verdict
from harness import MACHINE, PROGRAMS, ROOT, Workshop, has_only_posix_timer

pytestmark = pytest.mark.skipif(has_only_posix_timer(), reason="perf events are forbidden")

GATE = "--no-leaks", "--exclude-process", "r*"
HIDDEN = "hidden was started behind limpet's hooks"


@pytest.fixture(scope="module")
def runners(tmp_path_factory):
    shop = Workshop(tmp_path_factory.mktemp("runners"))
    environment = {**os.environ, "GOCACHE": str(shop.folder / "cache"), "HOME": str(shop.folder)}
    for name, flags in ("static", []), ("dynamic", ["-buildmode=pie"]):
        shop.run("go", "build", *flags, "-o", f"runner-{name}", PROGRAMS / "runner.go", env=environment)
    return shop.folder


@pytest.fixture
def hidden(shop, acts):
    return shutil.copy(acts, shop.folder / "hidden")


def build_raw_spawn(shop, *flags):
    return shop.build("raw_spawn.c", f"-I{ROOT}/platform/linux/{MACHINE}", *flags)


@pytest.mark.parametrize("linking", ["static", "dynamic"])
@pytest.mark.parametrize("launcher", [[], ["sh", "-c", '"$0" "$@"; true']], ids=["root", "child"])
def test_a_go_runner_hides_no_test(shop, acts, hidden, runners, linking, launcher):
    runner = *launcher, runners / f"runner-{linking}"
    verdict = Verdict(shop, *GATE, "--", *runner, acts, "--", hidden, status=2)
    assert HIDDEN in verdict.unknown and list(verdict.tests) == ["acts"]
    Verdict(shop, *GATE, "--exclude-process", "hidden", "--", *runner, acts, "--", hidden, status=0)
    # These raise no alarm: the tests inherit the agent, and the tool is not judged.
    assert len(Verdict(shop, *GATE, "--", *runner, acts, hidden, "--", "/bin/true", status=0).tests) == 2


@pytest.mark.parametrize("flags", [[], ["-static"]], ids=["dynamic", "static"])
def test_none_of_many_brief_children_is_missed(shop, hidden, flags):
    command = "sh", "-c", '"$0" 300 "$1"; true', build_raw_spawn(shop, *flags), hidden
    capture = shop.record(*command, options=["--leaks"])
    assert HIDDEN in capture.run.stderr and capture.warnings.count("unrecorded-program") == 1
    assert capture.json["heap"]["unscanned_processes"] == 300 + len(flags)


def test_a_program_that_turns_into_another(shop, acts, hidden):
    raw_spawn = build_raw_spawn(shop)
    assert HIDDEN in shop.record(raw_spawn, "0", hidden).run.stderr
    assert HIDDEN in Verdict(shop, *GATE, "--", "sh", "-c", f"{acts}; {raw_spawn} 0 {hidden}", status=2).unknown


def test_a_hidden_shell_hides_nothing_below_it(shop, acts, hidden):
    command = acts, build_raw_spawn(shop), "1", "/bin/sh", "-c", f"{hidden}; true"
    (test,) = Verdict(shop, *GATE, "--", *command, status=2, acts="spawn=0").tests.values()
    assert [HIDDEN in why for why in test["unknown"]] == [True]


def test_it_takes_no_privileges(unprivileged_shop):
    shop = unprivileged_shop
    hidden = shop.build("acts.c", output="hidden")
    assert HIDDEN in shop.record(build_raw_spawn(shop), "1", hidden).run.stderr


def test_ordinary_ways_to_start_a_program_raise_no_alarm(shop, acts):
    code = f"import os, subprocess as s; os.system('{acts}'); s.run('{acts}', env={{}}); os.popen('{acts}').close()"
    script = f'for i in 1 2 3 4 5 6 7 8; do env -i {acts} | env {acts} & done; wait; python3 -c "{code}"; exec {acts}'
    for prefix in [], [shop.build("forbids_perf.c"), "fail"]:
        done = shop.run(*prefix, *shop.recorder("--cpu", "off"), "sh", "-c", script)
        assert shop.capture(done).warnings == []


def test_children_that_are_not_to_be_followed_raise_none_either(shop, hidden):
    assert shop.record(build_raw_spawn(shop), "1", hidden, options=["--no-children"]).warnings == []


@pytest.mark.parametrize("linking", ["static", "dynamic"])
def test_without_perf_events_such_a_runner_cannot_pass(shop, acts, hidden, runners, linking):
    shop.limpet_command[:0] = shop.build("forbids_perf.c"), "kill"
    command = "--", runners / f"runner-{linking}", acts, "--", hidden
    assert "others may have gone unrecorded" in Verdict(shop, *GATE, *command, status=2).unknown
    Verdict(shop, *GATE, "--allow-unscanned", *command, status=0)
