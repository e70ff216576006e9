"""With --on-demand, nothing that happens between viewers is recorded, and nothing that was recorded is left open."""

from contextlib import contextmanager

import pytest

from feeds import NEWEST, recording, replay, replaying, step, steps_in
from tracy import Viewer

MS = 10**6


@contextmanager
def watched(shop, limpet):
    """Returns once the recording has paused again, which a second limpet sees without being one of its viewers."""
    with Viewer(limpet.port, NEWEST) as viewer:
        yield viewer
    with replaying(shop, shop.capture()) as server, Viewer(server.port, NEWEST) as onlooker:
        onlooker.read_until(lambda _: any("pauses" in message.text for message in onlooker.messages))


def play(shop, first, unwatched, second, *options):
    with recording(shop, shop.build("puppet.c"), options=["--on-demand", *options]) as limpet:
        with watched(shop, limpet):
            step(limpet, first)
        step(limpet, unwatched)
        viewer = Viewer(limpet.port, NEWEST)
        step(limpet, second)
        limpet.stdin.close()
        viewer.finish()
        assert limpet.wait() == 0
    return viewer, shop.capture()


def test_blocks_and_zones(shop):
    with recording(shop, shop.build("in_steps.c"), options=["--on-demand", "--zone", "step"]) as limpet:
        step(limpet, 5000)
        with watched(shop, limpet):
            step(limpet, 20)
        step(limpet, 7000)
        second = Viewer(limpet.port, NEWEST)
        step(limpet, 3)
        limpet.stdin.close()
        assert steps_in(second.finish()) == 23 and limpet.wait() == 0
    capture = shop.capture()
    assert (capture.counts, capture.warnings, capture.json["heap"]["unfreed_bytes"]) == ({"step": 2}, ["on-demand"], 0)


@pytest.mark.parametrize("which", ["contended", "all"])
def test_a_wait_that_ends_in_a_pause(shop, which):
    viewer, capture = play(shop, "h", "rk", "", "--locks", which)
    waited = sum(wait.end - wait.start for lock in viewer.locks for wait in lock.waits)
    assert waited == pytest.approx(capture.json["locks"][0]["wait_ns"], abs=100 * MS)


def test_a_pause_is_no_frame(shop):
    viewer, _ = play(shop, "fff", "f", "ffff", "--frame", "frame")
    assert {name: len(marks) for name, marks in viewer.frames.items()} == {"Frame": 3, "After a pause": 2 * 3}


def test_cpu_time_and_switches(shop):
    _, capture = play(shop, "", "kbb", "b", "--switches")
    assert 0.05 < capture.json["cpu"]["seconds"] < 0.2
    switches = replay(shop, capture).switches.values()
    assert sum(run.end - run.start for runs in switches for run in runs) < 400 * MS


def test_a_mapping_that_grows_in_a_pause(shop):
    viewer, _ = play(shop, "m", "g", "")
    assert [(block.size, bool(block.freed)) for block in viewer.allocations if block.pool] == [(1 << 20, True)]
