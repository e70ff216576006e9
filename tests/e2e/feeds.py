"""Starts a limpet that serves viewers, and watches it with the strict one."""

import re
import subprocess
from collections import Counter
from contextlib import contextmanager

from harness import BUILD, TIMEOUT
from tracy import PROTOCOLS, Viewer

NEWEST = PROTOCOLS[-1]


def made_up(shop, seed=0, events=0, zones=0, threads=0, fibers=0, start=0):
    with shop.capture().path.open("wb") as file:
        numbers = map(str, (seed, events, zones, threads, fibers, start))
        subprocess.run([BUILD / "tests" / "odd_capture", *numbers], stdout=file, check=True)
    return shop.capture()


def fields(items, names):
    return [tuple(getattr(item, name) for name in names.split()) for item in items]


@contextmanager
def serving(shop, *command, **options):
    """The process, with its `port`. Whatever it has said after that is still in its stderr."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=shop.folder, text=True, **pipes, **options) as process:
        try:
            process.said = ""
            while not (found := re.search(r"127\.0\.0\.1:(\d+)", process.said)):
                line = process.stderr.readline()
                assert line, process.said
                process.said += line
            process.port = int(found[1])
            yield process
        finally:
            process.terminate()
            process.wait(TIMEOUT)


def replaying(shop, capture, *options):
    return serving(shop, *shop.limpet_command, "serve", "--tracy=0", *options, capture.path)


def recording(shop, *command, options=()):
    return serving(shop, *shop.recorder("-q", "--tracy=0", *options), *command)


def replay(shop, capture, *options, protocol=NEWEST):
    """The viewer, once it has everything."""
    with replaying(shop, capture, *options) as server:
        return Viewer(server.port, protocol).finish()


def heap_of(viewer):
    return [block for block in viewer.allocations if block.pool is None]


def stacks_of(viewer, items):
    stacks = Counter()
    for stack, count in Counter(item.stack for item in items).items():
        stacks[tuple(viewer.names(stack))] += count
    return stacks


def assert_same_heap(viewer, capture, *options):
    heap, figures = heap_of(viewer), capture.figures(*options)["heap"]
    assert stacks_of(viewer, heap) == capture.stacks("allocations", *options)
    assert sum(block.size for block in heap) == figures["allocated_bytes"]
    assert sum(block.size for block in heap if block.freed is None) == figures["unfreed_bytes"]


def step(limpet, order):
    """Has in_steps or puppet do one line's work."""
    print(order, file=limpet.stdin, flush=True)
    while limpet.stdout.readline() != "done\n":
        assert limpet.poll() is None


def steps_in(viewer):
    return sum(count for stack, count in stacks_of(viewer, heap_of(viewer)).items() if "step" in stack)
