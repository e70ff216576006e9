"""Places where the agent cannot follow, or not with all that it has."""

import os
import shutil

import pytest

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


@pytest.mark.parametrize("penalty", ["fail", "kill"])
@pytest.mark.parametrize("inside", [True, False], ids=["on the program", "on limpet too"])
def test_without_perf_the_posix_timer_takes_over(shop, penalty, inside):
    confine = [shop.build("forbids_perf.c"), penalty]
    words = [*shop.recorder(), *confine] if inside else [*confine, *shop.recorder()]
    capture = shop.capture(shop.run(*words, shop.build("cpu_work.c"), "split"))
    assert "posix" in capture.json["cpu"]["timer"] and capture.warnings == []
    assert capture.under("three_quarters", "cpu") > 0.6e9


def test_a_forced_perf_timer_that_cannot_be_had_is_reported(shop):
    words = [shop.build("forbids_perf.c"), "fail", *shop.recorder("--timer", "perf")]
    capture = shop.capture(shop.run(*words, shop.build("cpu_work.c"), "clock"))
    assert (capture.warnings, capture.json["cpu"]["samples"]) == (["no-timer"], 0)


@needs_root
def test_a_child_that_drops_privileges_is_recorded(unprivileged_shop):
    shop = unprivileged_shop
    shop.limpet_command = [shop.folder / "limpet"]
    assert shop.record(*AS_NOBODY, shop.build("known_heap.c")).under("temporaries") == 1000


@needs_root
def test_a_user_who_cannot_read_the_agent_hears_nothing_of_it(unprivileged_shop):
    shop = unprivileged_shop
    shop.limpet_command = [shop.folder / "limpet"]
    (shop.folder / "liblimpet.so").chmod(0o700)
    capture = shop.record(*AS_NOBODY, "env", options=["-q"])
    assert (capture.run.stderr, capture.warnings) == ("", ["agent-out-of-reach"])
    assert "liblimpet" not in capture.run.stdout


@needs_root
def test_a_program_in_another_root_hears_nothing_of_it(shop):
    for file in "/bin/true", "/lib64/ld-linux-x86-64.so.2", "/lib/x86_64-linux-gnu/libc.so.6":
        os.makedirs(shop.folder / f"root{os.path.dirname(file)}", exist_ok=True)
        shutil.copy(file, shop.folder / f"root{file}")
    capture = shop.record("chroot", "root", "/bin/true", options=["-q"])
    assert (capture.run.stderr, capture.warnings) == ("", ["agent-out-of-reach"])


@pytest.mark.parametrize("start", ["./program", "env PATH=. program", "./script"])
@pytest.mark.parametrize("kind", ["32-bit", "musl"])
def test_a_child_with_another_loader_runs_as_it_would(shop, kind, start):
    if kind == "musl":
        shop.build("stress/reset_signals.c", compiler="musl-gcc", output="program")
    else:
        shop.build("nothing.c", "-m32", "-nostdlib", "-fPIE", "-pie", output="program")
    shop.script("script", "#!./program\n")
    command = ["sh", "-c", f"{start}; echo $?"]
    native, capture = shop.run(*command), shop.record(*command, options=["-q"])
    assert (capture.run.stdout, capture.run.stderr) == (native.stdout, native.stderr)
    assert native.stdout == "126\n" or set(capture.warnings) in ({"foreign-program"}, {"32-bit-program"})
