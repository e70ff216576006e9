"""The disk, the capture's file, the streams, and a failure of the collector."""

import subprocess

import pytest

from harness import TIMEOUT, Capture, wait_until
from stepping import read_line
from wine import LIMPET_EXE


@pytest.fixture
def upsets(shop):
    return shop.build("upsets.c")


@pytest.fixture
def disk(shop):
    """Of 1 MiB. It is mounted in the namespace that the tests share with Wine."""
    shop.run("mount", "--mkdir", "-t", "tmpfs", "-o", "size=1m", "none", "disk")
    yield shop.folder / "disk"
    shop.run("umount", "--lazy", "disk")


def test_a_capture_takes_under_half_of_the_free_space(shop, upsets, disk):
    run = shop.limpet("run", "-q", "-o", disk / "c", upsets, "churn", "500000", status=7)
    assert "half of the free disk space" in run.stderr and 400 << 10 < (disk / "c").stat().st_size < 512 << 10
    assert Capture(shop, disk / "c").warnings == ["disk-space"]


def test_a_capture_that_is_overwritten_is_recovered(shop, upsets):
    assert "replaced during the run" in shop.record(upsets, "overwrite", "test.limpet", status=7).run.stderr
    assert Capture(shop, shop.folder / "test.recovered.limpet").json["complete"]
    assert shop.capture().path.read_text() == "mine"


def test_a_capture_that_is_deleted_is_written_again(shop, upsets):
    path = shop.capture().path
    with subprocess.Popen([*shop.recorder("-q"), upsets, "wait"], cwd=shop.folder, stdin=subprocess.PIPE):
        wait_until(lambda: path.exists() and path.stat().st_size)
        path.unlink()  # as Windows 10 does; Wine's DeleteFile() has no effect until the file is closed
    assert shop.capture().json["complete"]


def test_a_pipe_ends_when_the_program_closes_it(shop, upsets):
    shop.native(upsets, "converse", f"Z:{LIMPET_EXE} run -q -o test.limpet {upsets} close", status=7)
    assert shop.capture().json["complete"]


@pytest.mark.parametrize("command, status", [(["run"], 7), (["check", "--max-peak", "1G"], 2)])
def test_the_program_outlasts_a_crash_of_the_collector(shop, upsets, command, status):
    words = [*shop.limpet_command, *command, "--", upsets, "crash"]
    with subprocess.Popen(words, cwd=shop.folder, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as limpet:
        assert "the collector crashed (access violation)" in read_line(limpet.stderr)
        limpet.stdin.close()
        assert limpet.wait(TIMEOUT) == status
