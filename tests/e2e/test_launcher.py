"""The program keeps its streams, its terminal, its signals and its exit status."""

import os
import pty
import re
import select
import signal
import subprocess
from contextlib import contextmanager

import pytest

from harness import TIMEOUT, process_state, wait_until


@pytest.mark.parametrize("status", [0, 1, 125, 255])
def test_exit_status(shop, status):
    capture = shop.record("sh", "-c", f"exit {status}", status=status)
    assert capture.json["processes"][0]["exit_status"] == status


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL, signal.SIGSEGV, signal.SIGINT])
def test_death_by_a_signal(shop, number):
    capture = shop.record("sh", "-c", f"kill -{number.value} $$", status=-number)
    process = capture.json["processes"][0]
    assert (process["exit_status"], process["signal"], capture.json["complete"]) == (None, number, True)
    assert number.name in capture.run.stderr


def test_streams(shop):
    run = shop.record("sh", "-c", "cat; echo oops >&2", input="text\n", options=["-q"]).run
    assert (run.stdout, run.stderr) == ("text\n", "oops\n")


@pytest.mark.parametrize("redirections", ["", "<&- 2>&-", "7</dev/null"])
def test_the_program_has_the_descriptors_that_limpet_was_given(shop, redirections):
    def descriptors(*wrapper):
        return shop.run("sh", "-c", f'exec "$@" {redirections}', "sh", *wrapper, "ls", "/proc/self/fd").stdout

    assert descriptors(*shop.recorder()) == descriptors()
    assert shop.capture().json["complete"]


def test_masks_and_ignored_signals_are_inherited(shop):
    def prepare():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGVTALRM])
        for number in signal.SIGCHLD, signal.SIGHUP, signal.SIGVTALRM, signal.SIGPROF:
            signal.signal(number, signal.SIG_IGN)

    command = ["env", "env", "--list-signal-handling", "true"]
    assert (
        shop.record(*command, options=["-q"], preexec_fn=prepare).run.stderr
        == shop.run(*command, preexec_fn=prepare).stderr
    )


def test_a_pipe_ends_when_the_program_closes_it(shop):
    command = [*shop.recorder("-q"), "sh", "-c", "echo last; exec >&-; read _"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as limpet:
        assert limpet.stdout.read() == b"last\n"
        limpet.stdin.write(b"\n")
    assert limpet.returncode == 0


@contextmanager
def counting_signals(shop):
    command = [*shop.recorder("-q"), shop.build("counts_signals.c")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=os.setpgrp) as limpet:
        try:
            yield limpet, int(limpet.stdout.readline())
        finally:
            limpet.kill()


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to limpet", "to the group"])
def test_each_signal_arrives_once(shop, send):
    with counting_signals(shop) as (limpet, _):
        for number in [signal.SIGTERM, signal.SIGRTMIN, signal.SIGINT, signal.SIGRTMIN, signal.SIGHUP] * 5:
            send(limpet.pid, number)
            assert int(limpet.stdout.readline()) == number
            # Limpet deals with signals in turn, so a copy of the last would come before this.
            os.kill(limpet.pid, signal.SIGRTMIN)
            assert int(limpet.stdout.readline()) == signal.SIGRTMIN
        limpet.send_signal(signal.SIGUSR2)
        assert (limpet.stdout.read(), limpet.wait()) == ("", 0)


def test_limpet_stops_and_continues_with_the_program(shop):
    with counting_signals(shop) as (limpet, pid):
        os.kill(pid, signal.SIGSTOP)
        wait_until(lambda: process_state(limpet.pid) == "T")
        os.kill(pid, signal.SIGCONT)
        os.kill(pid, signal.SIGUSR2)
        assert limpet.wait(TIMEOUT) == 0


def test_killing_limpet_kills_the_program(shop):
    with counting_signals(shop) as (limpet, pid):
        limpet.kill()
        wait_until(lambda: process_state(pid) in (None, "Z"))
    wait_until(lambda: shop.capture().report("--json").count('"complete": true'))


class Terminal:
    """An interactive bash."""

    def __init__(self, folder):
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            os.chdir(folder)
            os.execvpe(
                "bash", ["bash", "--norc", "-i"], {**os.environ, "PS1": "ready> ", "TERM": "xterm", "HISTFILE": ""}
            )

    def type(self, keys, until):
        os.write(self.fd, keys.encode())
        seen = ""
        while not re.search(until, seen, re.DOTALL):
            assert select.select([self.fd], [], [], TIMEOUT)[0], seen
            seen += os.read(self.fd, 4096).decode(errors="replace")
        return seen

    def close(self):
        os.close(self.fd)
        os.waitpid(self.pid, 0)


def test_job_control_on_a_terminal(shop):
    terminal = Terminal(shop.folder)
    try:
        shop.script("echoes", '#!/bin/sh\ntest -t 0 && echo on-a-terminal\nwhile read line; do echo "<$line>"; done\n')
        terminal.type(" ".join(map(str, shop.recorder())) + " ./echoes\n", until="on-a-terminal")
        terminal.type("\x1a", until="Stopped.*ready> ")
        terminal.type("fg\n", until="echoes")
        terminal.type("again\n", until="<again>")
        summary = terminal.type("\x03", until="SIGINT.*ready> ")
        assert "\x1b[1mHeap" in summary
        terminal.type("echo status=$?\n", until="status=130")
    finally:
        terminal.close()
    assert shop.capture().json["complete"]
