"""A program that allocates when a test tells it to."""

import os
import select
import subprocess
from contextlib import contextmanager
from pathlib import Path

from harness import AGENT, TIMEOUT, wait_until


def child_named(parent, name):
    children = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
    return next((int(pid) for pid in children if Path(f"/proc/{pid}/comm").read_text() == f"{name}\n"), None)


class Stepper:
    """tests/programs/in_steps.c under limpet, in a process group of their own."""

    def __init__(self, limpet):
        self.limpet = limpet
        self.pid = int(limpet.stdout.readline())

    @property
    def collector(self):
        return wait_until(lambda: child_named(self.limpet.pid, "limpet-collect"))

    def begin(self, count):
        print(count, file=self.limpet.stdin, flush=True)

    def await_step(self):
        assert self.limpet.stdout.readline() == "done\n"

    def step(self, count):
        self.begin(count)
        self.await_step()

    def step_until_readable(self, pipe):
        """How many bytes an allocation takes in a capture depends on its timing."""
        wait_until(lambda: self.step(200000) or select.select([pipe], [], [], 0)[0])

    def next_warning(self):
        """The next line on stderr, while the program still runs."""
        return read_line(self.limpet.stderr)

    def finish(self, status=0):
        _, said = self.limpet.communicate(timeout=TIMEOUT)
        assert self.limpet.returncode == status, said
        return said


def read_line(pipe):
    """It buffers nothing, and gives "" at the pipe's end."""
    line = b""
    while not line.endswith(b"\n"):
        assert select.select([pipe], [], [], TIMEOUT)[0], "waited in vain"
        if not (byte := os.read(pipe.fileno(), 1)):
            break
        line += byte
    return line.decode()


@contextmanager
def stepping_under(shop, *wrapper):
    command = [*wrapper, shop.build("in_steps.c")]
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=shop.folder)
    with subprocess.Popen(command, text=True, errors="replace", preexec_fn=os.setpgrp, **pipes) as limpet:
        try:
            yield Stepper(limpet)
        finally:
            limpet.kill()


def stepping(shop, *options):
    return stepping_under(shop, *shop.recorder(*options))


def preloaded(*options):
    """The words that record whatever command follows them without the launcher."""
    return ["env", f"LD_PRELOAD={AGENT}", f"LIMPET_OPTIONS={' '.join(map(str, options))}"]
