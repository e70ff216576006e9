"""Loading the agent into a running process, and taking its hooks out again."""

import subprocess
from contextlib import contextmanager

from feeds import step
from harness import TIMEOUT
from wine import WINE, attached, below_main


@contextmanager
def servant(shop, *arguments):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([WINE, shop.build("servant.c"), *arguments], cwd=shop.folder, text=True, **pipes) as process:
        process.windows_pid = process.stdout.readline().strip()
        yield process
        process.stdin.close()
        assert process.wait(TIMEOUT) == 0


def test_only_what_happens_meanwhile_is_recorded(shop):
    with servant(shop) as process:
        for steps in 2, 3:
            step(process, "")
            with attached(shop, process, "--zone", "step") as limpet:
                for _ in range(steps):
                    step(process, "")
            step(process, "")
            capture = shop.capture()
            assert (limpet.returncode, capture.counts, capture.warnings) == (0, {"step": steps}, [])
            assert below_main(capture.stacks())["main;step"] == 100 * steps


def test_a_busy_process_survives_many_visits(shop):
    with servant(shop, "churning") as process:
        for visit in range(10):
            options = ["--zone", "churn"] if visit % 2 else []
            shop.limpet("attach", "-q", "--for", "200ms", "-o", "test.limpet", *options, process.windows_pid)
            assert shop.capture().under("churn") > 0 and shop.capture().under("churn", "unfreed-bytes") <= 3 * 80
            step(process, "")


def test_the_process_outlives_a_killed_limpet_and_takes_another(shop):
    with servant(shop, "churning") as process:
        with attached(shop, process) as limpet:
            assert "already recording" in shop.limpet("attach", "--for", "1s", process.windows_pid, status=1).stderr
            limpet.kill()
            limpet.wait()
        step(process, "")
        with attached(shop, process):
            step(process, "")
        assert shop.capture().under("step") == 100


def test_limpets_own_threads_are_not_counted(shop):
    with servant(shop) as process:
        assert "1 process, 1 thread\n" in shop.limpet("attach", "--for", "50ms", process.windows_pid).stderr


def test_a_tree(shop):
    with servant(shop, "parent") as process:
        pids = [int(process.windows_pid), int(process.stdout.readline())]
        with attached(shop, process, "--tree"):
            step(process, "")
        step(process, "")
    parent, child = shop.capture().json["processes"]
    assert ([parent["pid"], child["pid"]], child["parent_id"]) == (pids, parent["id"])
    assert (shop.capture().under("step"), shop.capture().warnings) == (100, [])


def test_a_process_that_denies_access_runs_on(shop):
    with servant(shop, "private") as process:
        assert "access is denied" in shop.limpet("attach", "--for", "50ms", process.windows_pid, status=1).stderr
        step(process, "")
    assert list(shop.folder.glob("*.limpet")) == []


def test_no_such_process(shop):
    assert "no such process" in shop.limpet("attach", "999996", status=1).stderr


def test_a_pause(shop):
    with servant(shop) as process:
        with attached(shop, process, "--paused"):
            for order in "resume", "pause":
                step(process, "")
                shop.limpet("ctl", process.windows_pid, order)
            step(process, "")
        assert shop.capture().under("step") == 100
