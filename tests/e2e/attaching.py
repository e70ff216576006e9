"""What the tests of `limpet attach` share."""

import os
import re
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import MACHINE, TIMEOUT, process_state, wait_until

CALL_NUMBERS = {
    "x86_64": {"tgkill": 234, "perf": 298, "restart": 219},
    "aarch64": {"tgkill": 131, "perf": 241, "restart": 128},
}[MACHINE]

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


class Target:
    """A program that answers each line of its input, and must end well once that ends."""

    def __init__(self, shop, *command, status=0, **options):
        self.shop, self.status = shop, status
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=shop.folder, **options
        )
        self.pid = self.process.pid

    def __enter__(self):
        self.tell("")
        return self

    def __exit__(self, failure, *_):
        if failure or self.status == -signal.SIGKILL:
            self.process.kill()
        self.end(checks=not failure)

    def end(self, checks=True):
        if self.process.returncode is None:
            self.process.communicate(timeout=TIMEOUT)
        assert not checks or self.process.returncode == self.status

    def tell(self, *lines):
        for line in lines:
            print(line, file=self.process.stdin, flush=True)
            answer = self.process.stdout.readline()
            assert answer, f"it has ended, with {self.process.wait()}"
        return answer

    def children(self, pid=None):
        pid = pid or self.pid
        return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]

    def attach(self, *options, pid=None, status=0):
        """A whole, brief recording."""
        output = ["-o", self.shop.capture().path]
        return self.shop.capture(self.shop.limpet("attach", *output, *options, str(pid or self.pid), status=status))

    @contextmanager
    def recorded(self, *options, pid=None, ending=signal.SIGINT):
        """The capture is whole once the block is left."""
        capture = self.shop.capture()
        command = [*self.shop.limpet_command, "attach", "-o", capture.path, *options, str(pid or self.pid)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=self.shop.folder) as limpet:
            try:
                assert "Ctrl-C detaches" in (said := limpet.stderr.readline()), said
                yield capture
            finally:
                if ending:
                    limpet.send_signal(ending)
                capture.summary = limpet.stderr.read()
        assert limpet.returncode == (-ending if ending == signal.SIGKILL else 0), capture.summary


def await_sleep(pid, thread_count=1):
    """Until it has at least so many threads, and none of them runs."""

    def is_asleep():
        states = [process_state(thread) for thread in os.listdir(f"/proc/{pid}/task")]
        return len(states) >= thread_count and set(states) <= {"S", "Z"}

    wait_until(is_asleep)


def system_call_of(pid):
    """The number of the one in which it sleeps, or None."""
    first = Path(f"/proc/{pid}/syscall").read_text().split()[0]
    return int(first) if first.isdigit() else None


def is_traced(pid):
    return "TracerPid:\t0" not in Path(f"/proc/{pid}/status").read_text()


def mappings(pid):
    return [line.split() for line in Path(f"/proc/{pid}/maps").read_text().splitlines()]


def has_agent(pid):
    return "liblimpet" in Path(f"/proc/{pid}/maps").read_text()


def sealed_bytes(pid):
    """The code and the read-only data of its modules, which has the imports of those that are bound at once."""
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return {
            (path[0], offset): os.pread(memory.fileno(), end - start, start)
            for place, rights, offset, _, _, *path in mappings(pid)
            for start, end in [[int(address, 16) for address in place.split("-")]]
            if rights in ("r--p", "r-xp") and path and re.match("/(?!.*(liblimpet|ld-linux))", path[0])
        }


def marks_of_limpet(pid):
    """What an attach changes, and a detach must change back."""
    status = Path(f"/proc/{pid}/status").read_text()
    timers = Path(f"/proc/{pid}/timers")
    return {
        "signals": re.findall(r"^(?:SigCgt|SigIgn|SigBlk|SigPnd|TracerPid):.*", status, re.M),
        "descriptors": sorted(os.listdir(f"/proc/{pid}/fd")),
        "timers": timers.read_text() if timers.exists() else None,
        "shared": [line for line in mappings(pid) if line[1].endswith("s")],
        "bytes": {place: hash(content) for place, content in sealed_bytes(pid).items()},
    }


@contextmanager
def waiting_server(shop):
    with subprocess.Popen([shop.build("waits.c")], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdout.readline()
        yield server
