"""limpet keeps nothing open that the program has closed."""

import fcntl
import json
import os
import socket
import subprocess
from contextlib import contextmanager

import pytest

from harness import TIMEOUT, wait_until
from stepping import preloaded, read_line


@pytest.fixture(params=["run", "check", "preload"])
def wrapper(request, shop):
    return {
        "run": shop.recorder(),
        "check": [*shop.limpet_command, "check", "--max-peak", "1G", "--process", "*", "--"],
        "preload": preloaded("-o", shop.capture().path),
    }[request.param]


@contextmanager
def waiting_after(shop, wrapper, script, **options):
    """Runs the script, which then waits until the block ends."""
    os.mkfifo(shop.folder / "go")
    go = os.open(shop.folder / "go", os.O_RDWR)
    command = [*wrapper, "bash", "-c", f"{script}; read _ <go"]
    with subprocess.Popen(command, cwd=shop.folder, **{"stdin": subprocess.DEVNULL, **options}) as process:
        try:
            yield process
            assert process.poll() is None
        finally:
            os.write(go, b"\n")
            process.wait(TIMEOUT)
            os.close(go)
    assert process.returncode == 0


def succeeds(action, *arguments):
    try:
        action(*arguments)
    except OSError:
        return False
    return True


def test_a_pipe_that_is_stdout_and_stderr_ends(shop, wrapper):
    streams = dict(stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    with waiting_after(shop, wrapper, "echo last; exec >&- 2>&-", **streams) as process:
        assert [read_line(process.stdout), read_line(process.stdout)] == ["last\n", ""]


def test_a_socket_that_is_stderr_ends(shop, wrapper):
    ours, theirs = socket.socketpair()
    with ours, waiting_after(shop, wrapper, "exec 2>&-", stderr=theirs, start_new_session=True):
        theirs.close()
        assert read_line(ours) == ""


def test_stdin_a_lock_a_listener_and_a_pipe_are_let_go(shop, wrapper):
    lock, listener = open(shop.folder / "lock", "w"), socket.create_server(("127.0.0.1", 0))
    fcntl.flock(lock, fcntl.LOCK_EX)
    address, (ready, to_ready) = listener.getsockname(), os.pipe()
    numbers = [lock.fileno(), listener.fileno(), to_ready]
    script = "exec <&- " + " ".join(f"{number}>&-" for number in numbers)
    with waiting_after(shop, wrapper, script, stdin=subprocess.PIPE, pass_fds=numbers) as process:
        lock.close()
        listener.close()
        os.close(to_ready)
        with open(ready) as pipe, open(shop.folder / "lock") as lock:
            assert read_line(pipe) == ""
            wait_until(lambda: succeeds(fcntl.flock, lock, fcntl.LOCK_EX | fcntl.LOCK_NB))
        wait_until(lambda: succeeds(lambda: socket.create_server(address).close()))
        wait_until(lambda: not succeeds(os.write, process.stdin.fileno(), b"x"))


def test_the_summary_reaches_a_reader_that_has_stayed(shop):
    reader, writer = os.pipe()
    with open(reader) as pipe:
        with waiting_after(shop, shop.recorder(), "exec 2>&-", stderr=writer):
            os.close(writer)
            assert read_line(pipe) == ""
        assert "\nHeap " in pipe.read()


def test_the_summary_follows_a_program_that_closes_stderr_as_it_exits(shop):
    assert "\nHeap " in shop.record("bash", "-c", "exec 2>&-").run.stderr


def test_a_gate_keeps_what_it_will_write_to(shop):
    script = '"$@" --junit /dev/fd/3 -- bash -c "exec >&- 3>&-" 3>junit.xml'
    gate = [*shop.limpet_command, "check", "--max-peak", "1G", "--process", "*", "--json"]
    assert json.loads(shop.run("sh", "-c", script, "sh", *gate).stdout)["tests"]
    assert "<testsuite" in (shop.folder / "junit.xml").read_text()
