"""A viewer is shown what the report says."""

import os
import shutil
import signal
import time
from collections import Counter

import pytest

from feeds import NEWEST, assert_same_heap, heap_of, recording, replay, replaying, stacks_of
from harness import PROGRAMS, perf_is_allowed
from tracy import PROTOCOLS, Viewer

MS = 1000000
GAME = ["--zone", "draw(string, int) -> int", "--zone-stacks", "--frame", "present"]


def assert_shows_the_game(viewer, capture):
    report = capture.json
    (process,), (lock,), (seen_lock,) = report["processes"], report["locks"], viewer.locks
    assert (viewer.welcome.pid, viewer.welcome.program_name) == (process["pid"], "game")
    assert sorted(viewer.threads.values()) == ["game", "physics"]
    assert_same_heap(viewer, capture)
    assert ("main", "draw", "new_sprite") in {stack[-3:] for stack in stacks_of(viewer, heap_of(viewer))}
    assert [(block.pool, block.size) for block in viewer.allocations if block.pool] == [("mmap", 8192)]

    zones = viewer.zones
    assert [(zone.text, zone.values) for zone in zones] == [(f"sky\nreturned {i - 5}", [i]) for i in range(10)]
    assert {(zone.name, zone.file, viewer.names(zone.stack)[-1]) for zone in zones} == {
        ("draw", str(PROGRAMS / "game.c"), "main")
    }
    assert sum(zone.end - zone.start for zone in zones) == capture.zones["draw"]["total_ns"]
    assert len(viewer.frames["Frame"]) == report["frames"]["count"] == 10

    assert len(viewer.samples) == report["cpu"]["samples"] > 0
    assert stacks_of(viewer, viewer.samples).keys() <= capture.stacks("cpu").keys()
    waits = [wait for wait in seen_lock.waits if wait.end > wait.start]
    assert (seen_lock.name, len(waits), seen_lock.overlaps) == ("world_lock", lock["contentions"], 0)
    assert sum(wait.end - wait.start for wait in waits) == lock["wait_ns"]
    assert {viewer.threads[wait.holder] for wait in waits} == {"physics"}
    assert max(value for _, value in viewer.plots["RSS"].points) == pytest.approx(process["peak_rss_bytes"], rel=0.2)
    assert all(0 < value < 150 for _, value in viewer.plots["CPU use"].points)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_each_version_live_and_replayed(shop, protocol):
    with recording(shop, shop.build("game.c"), options=[*GAME, "--wait-viewer"]) as limpet:
        live = Viewer(limpet.port, protocol).finish()
        assert limpet.wait() == 0
    assert_shows_the_game(live, shop.capture())
    assert_shows_the_game(replay(shop, shop.capture(), protocol=protocol), shop.capture())


@pytest.mark.parametrize("way", ["mutex", "timed", "read", "write", "spin", "semaphore", "barrier"])
@pytest.mark.parametrize("which", ["contended", "all"])
def test_waits_for_each_kind_of_lock(shop, way, which):
    capture = shop.record(shop.build("locks.c"), way, options=["--locks", which])
    lock = capture.json["locks"][0]
    (seen,) = [each for each in replay(shop, capture).locks if each.name == lock["name"]]
    waits = [wait for wait in seen.waits if wait.holder and wait.end > wait.start]
    assert sum(wait.end - wait.start for wait in waits) == pytest.approx(lock["wait_ns"], rel=0.1)
    assert seen.is_shared == (way in ("read", "write")) and seen.overlaps == 0
    if which == "all" and way not in ("semaphore", "barrier"):
        assert sum(event.kind.endswith("obtain") for event in seen.events) == lock["acquisitions"]


def test_many_threads_at_one_lock_and_samples_that_stand_for_much(shop):
    capture = shop.record(shop.build("many.c"), "threads", "150")
    viewer = replay(shop, capture)
    rows = [lock for lock in viewer.locks if lock.name == "all_started"]
    assert len(rows) == 3 and sum(wait.end - wait.start for row in rows for wait in row.waits) == pytest.approx(
        capture.json["locks"][0]["wait_ns"], rel=0.05
    )
    sampled = capture.under("in_thread", "cpu")
    assert len(viewer.samples) * viewer.welcome.sampling_period == pytest.approx(sampled, rel=0.15)


def test_the_posix_timers_samples_have_the_period_that_they_really_had(shop):
    capture = shop.record(shop.build("cpu_work.c"), "split", options=["--timer", "posix"])
    viewer = replay(shop, capture)
    period = viewer.welcome.sampling_period
    # On a busy machine signals are missed, and the feed makes up only for those beyond the first 32.
    assert len(viewer.samples) == pytest.approx(capture.under("main", "cpu") / period, rel=0.1, abs=40)


@pytest.mark.parametrize("way", ["fibers", "jumps", "signals", "threads"])
def test_zones_however_they_are_left(shop, way):
    capture = shop.record(shop.build("zones.c"), way, options=["--zone", "zone_*", "--min-zone", "1us"])
    whole = replay(shop, capture)
    assert whole.zones and any("less than 1" in note for note in whole.app_info)
    capture = shop.record("./zones", way, options=["--zone", "zone_*"])
    assert Counter(zone.name for zone in replay(shop, capture).zones) == capture.counts


def test_a_crash(shop):
    viewer = replay(shop, shop.record(shop.build("dies.c"), "thread", status=-signal.SIGSEGV), "--min-size", "1M")
    assert viewer.crash.text.startswith("SIGSEGV at address 0x") and viewer.crash.thread != viewer.welcome.pid
    assert list(viewer.names(viewer.crash.stack))[-3:] == ["in_thread", "faults", "store"]


def test_addresses_that_are_used_again_after_dlclose(shop):
    flags = ["-DROOM=16", "-shared", "-fPIC"]
    plugins = [shop.build("plugins.c", f"-DPLUGIN={name}", *flags, output=name) for name in "ab"]
    capture = shop.record(shop.build("plugins.c"), *plugins)
    viewer = replay(shop, capture)
    assert_same_heap(viewer, capture)
    assert {"a", "b"} <= {stack[-1] for stack in stacks_of(viewer, heap_of(viewer))}


def test_a_process_goes_on_through_exec(shop):
    capture = shop.record("setarch", "-R", "env", "env", shop.build("known_heap.c"))
    viewer = replay(shop, capture)
    assert stacks_of(viewer, heap_of(viewer)) == capture.stacks()
    unfreed = sum(block.size for block in heap_of(viewer) if block.freed is None)
    assert unfreed == capture.json["processes"][-1]["heap"]["unfreed_bytes"]
    assert [message.text for message in viewer.messages] == ["exec env", "exec env", "exec known_heap"]
    assert viewer.welcome.program_name == viewer.threads[viewer.welcome.pid] == "known_heap"


def test_the_program_is_chosen_and_not_the_script_around_it(shop):
    shop.build("game.c")
    with recording(shop, "sh", "-c", "dirname . && ./game && ls", options=["--wait-viewer"]) as limpet:
        assert Viewer(limpet.port, NEWEST).finish().welcome.program_name == "game"
        assert limpet.wait() == 0
    capture = shop.capture()
    assert replay(shop, capture).welcome.program_name == "game"
    (pid,) = {str(process["pid"]) for process in capture.json["processes"] if process["command"] == ["ls"]}
    assert replay(shop, capture, "--pid", pid).welcome.pid == int(pid)
    assert_same_heap(replay(shop, capture, "--process", "ls"), capture, "--process", "ls")


def test_filters(shop):
    # At this rate the run is too short for the feed to repeat samples, which it would do differently in a part.
    capture = shop.record(shop.build("game.c"), options=[*GAME, "--cpu", "100"])
    whole = replay(shop, capture)
    blocks = heap_of(whole)
    assert heap_of(replay(shop, capture, "--min-size", "5000")) == [block for block in blocks if block.size >= 5000]
    limit = sorted(block.freed - block.time for block in blocks if block.freed)[5]
    lasting = [block for block in blocks if not block.freed or block.freed - block.time >= limit]
    assert heap_of(replay(shop, capture, "--min-lifetime", f"{limit}ns")) == lasting != blocks

    start, end = ((whole.zones[i].start + whole.zones[i].end) // 2 for i in (3, 6))
    part = replay(shop, capture, "--from", f"{start}ns", "--to", f"{end}ns")
    assert [(zone.start, zone.end) for zone in part.zones] == [(z.start, min(z.end, end)) for z in whole.zones[3:7]]
    assert [block.time for block in heap_of(part)] == [
        block.time for block in blocks if block.time <= end and (not block.freed or block.freed >= start)
    ]
    assert [sample.time for sample in part.samples] == [s.time for s in whole.samples if start <= s.time <= end]
    assert 0 < len(part.samples) < len(whole.samples)


@pytest.mark.skipif(not perf_is_allowed(), reason="perf events are forbidden here")
@pytest.mark.parametrize("protocol", [PROTOCOLS[0], NEWEST])
def test_threads_are_on_a_cpu_while_they_work_and_off_while_they_sleep(unprivileged_shop, protocol):
    shop = unprivileged_shop
    capture = shop.record(shop.build("game.c"), options=["--switches"])
    viewer = replay(shop, capture, "--allow-user", str(os.geteuid()), protocol=protocol)
    running = {viewer.threads[tid]: sum(run.end - run.start for run in runs) for tid, runs in viewer.switches.items()}
    assert running["game"] > 145 * MS and 0 < running["physics"] < running["game"]
    lock_waits = [wait for wait in viewer.locks[0].waits if wait.end - wait.start > 5 * MS]
    assert all(any(wait.start < run.end < wait.end for run in viewer.switches[wait.thread]) for wait in lock_waits)
    assert capture.warnings == []


def test_without_perf_events_the_switches_are_missed_and_nothing_else(shop):
    shop.run(shop.build("forbids_perf.c"), "fail", *shop.recorder("--switches"), shop.build("game.c"))
    assert shop.capture().warnings == ["no-switches"] and not replay(shop, shop.capture()).switches


@pytest.fixture
def own_game(shop):
    """A capture of the game, built from a copy of its source."""
    source = shutil.copy(PROGRAMS / "game.c", shop.folder)
    return shop.record(shop.build(source), options=GAME), source


def test_source_and_machine_code(shop, own_game):
    capture, source = own_game
    (shop.folder / "secret").write_text("secret")
    os.utime(shop.folder / "secret", (0, 0))
    with replaying(shop, capture) as server, Viewer(server.port, NEWEST) as viewer:
        viewer.read_until(lambda _: not viewer.unfinished())
        assert viewer.sources[source] == (PROGRAMS / "game.c").read_bytes()
        ((address, draw),) = [each for each in viewer.symbols.items() if each[1].name == "draw"]
        assert viewer.code[address] in (shop.folder / "game").read_bytes() and len(viewer.code[address]) == draw.size
        assert "int draw(" in viewer.sources[source].decode().splitlines()[draw.line - 1]
        assert [entry.function for entry in viewer.ask_frame(address + 1)] == ["draw"]
        inlined = [at for at, symbol in viewer.symbols.items() if symbol.name == "new_sprite"]
        assert any(address < at < address + draw.size for at in inlined)

        assert viewer.ask_source(str(shop.folder / "secret")) is viewer.ask_source("/etc/passwd") is None
        assert viewer.ask_code(address + 1, 4) is viewer.ask_code(address, draw.size + 4096) is None
        assert [entry.function for entry in viewer.ask_frame(1 << 50)] == ["[unknown]"]


def test_no_source_withholds_both(shop, own_game):
    capture, source = own_game
    with replaying(shop, capture, "--no-source") as server, Viewer(server.port, PROTOCOLS[0]) as viewer:
        viewer.read_until(lambda _: not viewer.unfinished())
        ((address, draw),) = [each for each in viewer.symbols.items() if each[1].name == "draw"]
        assert viewer.ask_source(source) is viewer.ask_code(address, draw.size) is None
        assert not any(viewer.code.values()) and not any(viewer.sources.values())


def test_after_a_rebuild_the_names_stay_and_the_new_files_are_not_sent(shop, own_game):
    capture, source = own_game
    before = replay(shop, capture)
    shop.build(source, "-O1")
    os.utime(source, (time.time() + 5,) * 2)
    after = replay(shop, capture)
    assert_same_heap(after, capture)
    ((address, draw),) = [each for each in after.symbols.items() if each[1].name == "draw"]
    assert draw.size == before.symbols[address].size and not after.code.get(address) and not after.sources.get(source)
