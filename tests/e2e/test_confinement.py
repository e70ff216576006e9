"""Places where the agent cannot follow, or not with all that it has."""

import os
import shutil

import pytest

from harness import LIBRARIES, LIMPET, LOADER, needs_32_bits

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


def test_the_posix_timer_of_an_old_kernel_is_used_only_by_choice(shop):
    old_kernel = ["setarch", "--uname-2.6", shop.build("forbids_perf.c"), "fail"]
    work = [shop.build("cpu_work.c"), "clock"]
    capture = shop.capture(shop.run(*old_kernel, *shop.recorder(), *work))
    assert (capture.warnings, capture.json["cpu"]["samples"]) == (["no-timer"], 0)
    assert "can end system calls" in shop.run(*old_kernel, LIMPET, "doctor").stdout
    assert shop.capture(shop.run(*old_kernel, *shop.recorder("--timer", "posix"), *work)).json["cpu"]["samples"] > 0


def test_a_scan_for_leaks_makes_no_call_that_an_inherited_filter_kills_for(shop):
    words = [shop.build("forbids_listing.c"), shop.build("known_heap.c")]
    assert shop.record(*words).under("temporaries") == 1000
    assert "seccomp" in shop.record(*words, options=["--leaks"]).report()


@pytest.mark.parametrize("way", ["fork", "raw-fork", "clone", "vfork"])
def test_without_wiping_on_fork_each_process_is_recorded_apart(shop, way):
    capture = shop.capture(shop.run(shop.build("forbids_wiping.c"), *shop.recorder(), shop.build("family.c"), way))
    parent, child = capture.json["processes"][0], capture.json["processes"][-1]
    assert (parent["heap"]["allocations"], child["heap"]["allocations"], capture.warnings) == (11, 7, [])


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
    for file in "/bin/true", LOADER, LIBRARIES / "libc.so.6":
        os.makedirs(shop.folder / f"root{os.path.dirname(file)}", exist_ok=True)
        shutil.copy(file, shop.folder / f"root{file}")
    capture = shop.record("chroot", "root", "/bin/true", options=["-q"])
    assert (capture.run.stderr, capture.warnings) == ("", ["agent-out-of-reach"])


@pytest.mark.parametrize("start", ["./program", "env PATH=. program", "./script"])
@pytest.mark.parametrize("kind", [pytest.param("32-bit", marks=needs_32_bits), "musl"])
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


def test_more_processes_than_the_collector_has_descriptors(shop):
    shop.run("prlimit", "--nofile=64", *shop.recorder(), shop.build("many.c"), "live-processes", "200")
    assert shop.capture().under("churn") == 100 * 200


def test_a_child_with_no_memory_to_spare_runs_unrecorded(shop):
    capture = shop.record("sh", "-c", "ulimit -d 600; exec /bin/true", options=["-q"])
    assert (capture.run.stderr, capture.warnings) == ("", ["no-room"])


@pytest.mark.parametrize("way, status, warning", [("crash", -11, "crash-without-stack"), ("ignore", 0, "unsampled")])
def test_what_passes_the_handlers_is_reported(shop, way, status, warning):
    assert shop.record(shop.build("out_of_sight.c"), way, status=status).warnings == [warning]


@needs_root
def test_the_first_process_of_a_namespace_dies_by_a_trap(shop):
    command = ["unshare", "--pid", "--fork", shop.build("out_of_sight.c"), "trap"]
    native = shop.run(*command, status=None).returncode
    assert shop.record(*command, status=None).run.returncode == native != 0
