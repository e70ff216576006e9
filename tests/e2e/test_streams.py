"""limpet keeps nothing open that the program has closed, and keeps the stderr on which it is still to be heard."""

import fcntl
import json
import os
import signal
import socket
import subprocess
from contextlib import contextmanager

import pytest

from harness import TIMEOUT, wait_until
from stepping import child_named, preloaded, read_line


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


@pytest.mark.parametrize("wrapper", ["run", "preload"], indirect=True)
@pytest.mark.parametrize("script", ["exec >&- 2>&-", "exec >/dev/null 2>&1", "exec >&- 2</etc/passwd"])
def test_a_pipe_that_is_stdout_and_stderr_ends(shop, wrapper, script):
    streams = dict(stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    with waiting_after(shop, wrapper, f"echo last; {script}", **streams) as process:
        assert [read_line(process.stdout), read_line(process.stdout)] == ["last\n", ""]


@pytest.mark.parametrize("wrapper", ["run", "preload"], indirect=True)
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


def heard(shop, *command):
    """What a caller without a terminal gets, which reads stderr to its end and then closes it."""
    options = dict(cwd=shop.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, start_new_session=True)
    with subprocess.Popen(command, text=True, **options) as process:
        return process.stderr.read()


# Each pause is well over the time after which limpet would let go.
@pytest.mark.parametrize(
    "script",
    [
        "exec > >(cat >log) 2>&1; sleep .4",
        "exec >log 2>&1; sleep .4",
        "exec 2> >(exec cat >log 2>&1); sleep .4",
    ],
)
def test_the_summary_follows_a_program_that_redirects_stderr(shop, script):
    assert "\nHeap " in heard(shop, *shop.recorder(), "bash", "-c", script + "; :")


@pytest.mark.parametrize("start", ["{} &", "({} &);"], ids=["child", "orphan"])
def test_stderr_is_kept_while_a_descendant_has_it(shop, start):
    os.mkfifo(shop.folder / "end")
    script = start.format("(sleep .4; echo >end; exec sleep .2)") + " exec 2>/dev/null; read _ <end"
    ours, theirs = socket.socketpair()  # which could not be opened again
    with ours, ours.makefile() as text:
        with theirs:
            subprocess.run([*shop.recorder(), "bash", "-c", script], cwd=shop.folder, stderr=theirs, timeout=TIMEOUT)
        assert "\nHeap " in text.read()


def test_two_recordings_do_not_keep_a_pipe_for_each_other(shop):
    nested = ["bash", "-c", '"$@" -o a bash -c "exec 2>&-; read _" <&0 & exec "$@" -o b bash -c "exec 2>&-; read _"']
    pipes = dict(stdin=subprocess.PIPE, stderr=subprocess.PIPE, cwd=shop.folder)
    with subprocess.Popen([*nested, "bash", *shop.limpet_command, "run", "-q"], **pipes) as process:
        assert read_line(process.stderr) == ""


@pytest.mark.parametrize("script", ["exec 2>&1", "exec 2>&-"])
def test_a_verdict_always_arrives(shop, script):
    gate = [*shop.limpet_command, "check", "--max-peak", "1", "--process", "*", "--"]
    assert "peak" in heard(shop, *gate, "bash", "-c", f"{script}; sleep .4; :")


def test_the_capture_tells_of_a_death_that_nobody_was_left_to_hear_of(shop):
    options = dict(stderr=subprocess.PIPE, start_new_session=True)
    with waiting_after(shop, shop.recorder(), "exec 2>/dev/null", **options) as process:
        assert read_line(process.stderr) == ""
        process.stderr.close()
        shop.limpet("ctl", str(child_named(process.pid, "bash")), "mark", "written")
        os.kill(child_named(process.pid, "limpet-collect"), signal.SIGKILL)
    assert shop.capture().warnings == ["cut-short"]


def test_a_gate_keeps_what_it_will_write_to(shop):
    script = '"$@" --junit /dev/fd/3 -- bash -c "exec >&- 3>&-" 3>junit.xml'
    gate = [*shop.limpet_command, "check", "--max-peak", "1G", "--process", "*", "--json"]
    assert json.loads(shop.run("sh", "-c", script, "sh", *gate).stdout)["tests"]
    assert "<testsuite" in (shop.folder / "junit.xml").read_text()
