"""Places in which a process must be left alone, or put back with care."""

import re
import subprocess
import time

import pytest

from attaching import Target, await_sleep, has_agent


@pytest.fixture
def delicate(shop):
    return shop.build("delicate.c", "-Wno-missing-field-initializers", "-Wl,--no-as-needed", "-lstdc++")


@pytest.mark.parametrize("timer", ["auto", "perf", "posix"])
@pytest.mark.parametrize("way", ["poll", "socket"])
def test_no_sample_ends_a_sleep(shop, delicate, way, timer):
    with Target(shop, delicate, way) as target:
        for _ in range(4):
            await_sleep(target.pid)
            target.attach("--for", "1ms", "--cpu", "20000", "--timer", timer, "--zone", "libc:*")


@pytest.mark.parametrize("way, function", [("allocator", "free_twice"), ("modules", "stay_in_callback")])
def test_nothing_is_loaded_while_another_thread_keeps_a_lock_that_the_loader_needs(shop, delicate, way, function):
    with Target(shop, delicate, way, stderr=subprocess.DEVNULL) as target:
        await_sleep(target.pid)
        run = target.attach(status=1).run
        assert "no safe point came" in run.stderr and function in run.stdout and not has_agent(target.pid)


def test_a_detach_during_system_leaves_the_signals_as_they_were(shop, delicate):
    with Target(shop, delicate, "command") as target, target.recorded():
        target.tell("", "")


def test_the_stacks_of_a_tree(shop, delicate):
    with Target(shop, "sh", "-c", f"{delicate} poll; exit") as target:
        (child,) = target.children()
        await_sleep(child)
        assert "await_end" not in target.attach("--stacks").run.stdout
        shell, program = target.attach("--stacks", "--tree").run.stdout.split(f"Process {child} (delicate)")
        assert shell.startswith(f"Process {target.pid} ") and "await_end" in program
        assert "await_end" in target.attach("--tree", "--for", ".6s").run.stderr


def test_a_busy_child_keeps_a_tree_from_being_idle(shop):
    with Target(shop, "sh", "-c", f"{shop.build('servant.c')}; exit") as target:
        target.tell("tight 0")
        assert "hardly ran" not in target.attach("--tree", "--for", "600ms").run.stderr
        target.tell("join")


@pytest.mark.plain_only
@pytest.mark.parametrize("way", ["deliver", "stack", "action"])
def test_a_detach_amid_signal_calls_changes_no_result(shop, way):
    with Target(shop, shop.build("signal_loops.c"), way) as target:
        for _ in range(12):
            target.attach("-q", "--for", "10ms")


def calendar_start(capture):
    """Field 9 of a pprof profile, in nanoseconds since 1970."""
    capture.shop.limpet("export", "--format", "pprof", "-o", "profile.gz", capture.path)
    fields = capture.shop.run("sh", "-c", "gzip -dc profile.gz | protoc --decode_raw").stdout
    return int(re.search(r"^9: (\d+)$", fields, re.M)[1])


def test_time_counts_from_the_attach(shop):
    with Target(shop, shop.build("servant.c")) as target:
        target.tell("in-libc")
        command = [*shop.limpet_command, "attach", "-o", shop.capture().path, "--for", "10ms", str(target.pid)]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL):
            shop.run("sleep", "0.5")
            released_at = time.time_ns()
            target.tell("")
        assert shop.capture().figures("--to", "1ms")["processes"]
    assert released_at - 1e6 < calendar_start(shop.capture()) < time.time_ns()
