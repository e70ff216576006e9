"""puffin's file and its stream."""

import time
from collections import Counter

import pytest

from feeds import NEWEST, made_up, serving, step
from instrumented import DROP_IN, INCLUDE, link_to
from puffin import read_file, scopes_of, watch
from tracy import Viewer


@pytest.fixture
def marked(shop):
    return shop.build("instrumented/marked.c", INCLUDE)


def export(shop, capture, *options):
    shop.limpet("export", "--format", "puffin", "-o", "out.puffin", *options, capture.path)
    return read_file(shop.folder / "out.puffin")


def times_of(frames):
    times = Counter()
    for scope in scopes_of(frames):
        times[scope.name] += scope.end - scope.start
    return times


def test_a_frame_for_each_of_the_programs(shop, marked):
    capture = shop.record(marked, "all")
    frames = export(shop, capture)
    assert [frame.index for frame in frames] == list(range(10)) and abs(frames[0].start / 1e9 - time.time()) < 600
    assert Counter(scope.name for scope in scopes_of(frames)) == capture.counts
    assert times_of(frames)["physics"] == capture.zones["physics"]["total_ns"]
    (((_, thread), (load, frame)),) = frames[0].rows.items()
    assert (thread, load.text, load.function, frame.children[0].text) == ("marked", "level \ufffd<1>", "all", "-5")
    assert load.file.endswith("marked.c") and load.line == capture.zones["load"]["line"]


def test_without_frames_there_are_slices_and_a_long_zone_is_split(shop):
    capture = shop.record(shop.build("game.c"), options=["--zone", "main", "--zone", "draw", "--zone", "simulate"])
    frames = export(shop, capture)
    assert len(frames) >= 4 and all(frame.end - frame.start <= 50e6 for frame in frames)
    assert times_of(frames) == {name: zone["total_ns"] for name, zone in capture.zones.items()}
    assert {name for frame in frames for _, name in frame.rows} == {"game", "physics"}
    part = export(shop, capture, "--from", "60ms", "--to", "130ms")
    figures = capture.figures("--from", "60ms", "--to", "130ms")
    assert times_of(part) == {zone["name"]: zone["total_ns"] for zone in figures["zones"]}


def test_a_fiber_has_a_row(shop):
    capture = shop.record(shop.build("instrumented/drop_in.c", *link_to(DROP_IN)), "fibers")
    frames = export(shop, capture)
    rows = {(name, scope.name) for frame in frames for (_, name), row in frame.rows.items() for scope in row}
    assert rows == {("job", "outer"), ("drop_in", "step")}


@pytest.mark.parametrize("seed", range(3))
def test_any_capture_gives_sound_frames(shop, seed):
    assert len(scopes_of(export(shop, made_up(shop, seed, events=20000)))) > 500


def test_each_viewer_gets_all_that_the_file_has(shop, marked):
    capture = shop.record(marked, "all")
    with serving(shop, *shop.limpet_command, "serve", "--puffin=0", capture.path) as server:
        for _ in range(2):
            assert watch(server.port, lambda frames: len(frames) == 10) == export(shop, capture)


def test_live_and_beside_tracy(shop, marked):
    with serving(shop, *shop.recorder("-q", "--tracy=0", "--puffin=0"), marked, "steps") as limpet:
        port = int(limpet.stderr.readline().rpartition(":")[2])
        viewer = Viewer(limpet.port, NEWEST)
        for _ in range(3):
            step(limpet, "")
        watch(port, lambda frames: sum(scope.name == "descend" for scope in scopes_of(frames)) >= 3)
        limpet.stdin.close()
        assert sum(zone.name == "descend" for zone in viewer.finish().zones) == 3
        assert limpet.wait() == 0


def test_what_cannot_be_exported_says_why_and_leaves_the_old_file(shop, marked):
    (shop.folder / "old").write_text("old")
    command = "export", "--format", "puffin", "-o", "old", shop.record("true").path
    assert "holds no zones" in shop.limpet(*command, status=1).stderr and (shop.folder / "old").read_text() == "old"
    assert "drop --metric" in shop.limpet(*command, "--metric", "cpu", status=2).stderr
    shop.record(marked, "all")
    assert "cannot write" in shop.limpet(*command, "-o", "/dev/full", status=1).stderr
