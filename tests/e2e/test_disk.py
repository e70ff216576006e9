"""A capture leaves room on its disk for the program."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from disks import small_disk
from harness import TIMEOUT, Capture
from stepping import preloaded, read_line, stepping_under

SIZE = 2 << 20
HALF = "half of the free disk space"


@pytest.fixture
def disk(shop):
    with small_disk(shop.folder / "disk", SIZE) as folder:
        yield folder


@pytest.fixture
def server(shop, disk):
    return [shop.build("busy_server.c"), "1000000", disk / "log"]


def fill(disk, leaving):
    (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - leaving))


def assert_cut(shop, path, code="disk-space"):
    capture = Capture(shop, path)
    assert (capture.json["complete"], capture.warnings) == (False, [code])
    assert shop.limpet("check", "--max-peak", "1G", path, status=2)
    return capture


@pytest.mark.parametrize("free", [SIZE, SIZE // 2])
def test_a_capture_takes_under_half_of_what_was_free(shop, disk, server, free):
    fill(disk, leaving=free)
    run = shop.limpet("run", "-o", disk / "c", *server)
    assert 0.4 * free < (disk / "c").stat().st_blocks * 512 < free / 2
    assert HALF in run.stderr and "\nHeap " in run.stderr
    assert assert_cut(shop, disk / "c").under("main") > 10000


@pytest.mark.parametrize("has_launcher", [True, False], ids=["run", "preload"])
def test_the_warning_comes_at_once_and_once(shop, disk, has_launcher):
    wrapper = [*shop.limpet_command, "run", "-q", "-o", disk / "c"] if has_launcher else preloaded("-o", disk / "c")
    with stepping_under(shop, *wrapper) as program:
        program.step_until_readable(program.limpet.stderr)
        assert HALF in program.next_warning()
        program.step(1000)
        assert program.finish() == ""
    assert_cut(shop, disk / "c")


@pytest.mark.parametrize("kills_collector", [False, True])
def test_a_deleted_capture_with_no_room_for_a_copy_is_still_summarized(shop, disk, kills_collector):
    with stepping_under(shop, "env", f"TMPDIR={disk}", *shop.limpet_command, "run", "-o", disk / "c") as program:
        program.step_until_readable(program.limpet.stderr)
        if kills_collector:
            os.kill(program.collector, signal.SIGKILL)
        (disk / "c").unlink()
        fill(disk, leaving=SIZE // 8)
        said = program.finish()
    assert "no copy could be written" in said and "\nHeap " in said and "More: " not in said


def test_an_attach_ends_there(shop, disk):
    with stepping_under(shop) as program:
        command = [*shop.limpet_command, "attach", "-o", disk / "c", str(program.pid)]
        with subprocess.Popen(command, stderr=subprocess.PIPE) as limpet:
            assert "recording" in read_line(limpet.stderr)
            program.step_until_readable(limpet.stderr)
            assert HALF in limpet.communicate(timeout=TIMEOUT)[1].decode()
        program.finish()
    assert (disk / "c").stat().st_size < SIZE / 2


def test_a_gate_does_not_pass_on_a_temporary_capture_that_was_cut(shop, disk, server):
    run = shop.limpet("check", "--max-peak", "1G", "--", *server, env={**os.environ, "TMPDIR": disk}, status=2)
    assert HALF in run.stderr and "log:" not in run.stderr


def test_several_limpets_leave_room_together(shop, disk, server):
    commands = [[*shop.limpet_command, "run", "-q", "-o", disk / name, *server] for name in "abc"]
    assert [limpet.wait(TIMEOUT) for limpet in list(map(subprocess.Popen, commands))] == [0, 0, 0]
    for name in "abc":
        assert_cut(shop, disk / name)


def test_max_size_allows_more_than_half_but_not_the_reserve(shop, disk, server):
    run = shop.limpet("run", "-q", "--max-size", "1G", "-o", disk / "c", *server)
    assert 0.8 * SIZE < (disk / "c").stat().st_size <= 0.9 * SIZE and "of disk space is left" in run.stderr
    assert_cut(shop, disk / "c")


@pytest.mark.parametrize("leaving", [SIZE // 16, 0])
def test_the_capture_ends_when_something_else_fills_the_disk(shop, disk, leaving):
    with stepping_under(shop, *shop.limpet_command, "run", "-o", disk / "c") as program:
        program.step(1000)
        shop.limpet("ctl", str(program.pid), "mark", "written")
        with open(disk / "filler", "wb", buffering=0) as filler:
            filler.write(bytes(shutil.disk_usage(disk).free - leaving))  # a short write will do
        assert "of disk space is left" in program.next_warning()
        program.finish()
    assert assert_cut(shop, disk / "c").under("step") == 1000


def test_a_disk_that_is_nearly_full_from_the_start(shop, disk, server):
    fill(disk, leaving=SIZE // 16)
    assert "of disk space is left" in shop.limpet("run", "-o", disk / "c", *server).stderr
    assert_cut(shop, disk / "c")


def test_a_pipe_has_no_limit(shop, disk, server):
    os.mkfifo(disk / "pipe")
    with open(shop.capture().path, "wb") as copy, subprocess.Popen(["cat", disk / "pipe"], stdout=copy):
        shop.limpet("run", "-o", disk / "pipe", *server)
    assert shop.capture().path.stat().st_size > SIZE and shop.capture().json["complete"]


def with_mock(shop, *flags):
    mock = shop.build("disk_mock.c", "-shared", "-fPIC", *flags, output="mock.so")
    return {**os.environ, "LD_PRELOAD": mock, "ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}


def test_a_quota_counts_as_the_disk(shop, server):
    if "Seccomp:\t0" not in Path("/proc/self/status").read_text():
        pytest.skip("quotas are not asked for under a seccomp filter")
    capture = shop.record(*server, env=with_mock(shop, "-DQUOTA"))
    assert 400 << 10 < capture.path.stat().st_size < 512 << 10 and HALF in capture.run.stderr


def test_a_disk_without_sizes_gets_half_back_when_it_is_full(shop, disk):
    command = [shop.build("busy_server.c"), "1000000", shop.folder / "log"]
    run = shop.limpet("run", "-o", disk / "c", *command, env=with_mock(shop))
    assert "No space left on device" in run.stderr and shutil.disk_usage(disk).free > 0.49 * SIZE
    assert_cut(shop, disk / "c", "write-failed")


def test_the_symbol_cache_stays_off_a_small_disk(shop, disk):
    program = shop.build("busy_server.c")
    for cache in shop.folder / "cache", disk / "cache":
        shop.record(program, "10", "log", env={**os.environ, "LIMPET_CACHE": cache})
    assert list((shop.folder / "cache").iterdir()) and not list((disk / "cache").iterdir())
