"""Whatever a capture holds, nothing that limpet sends can stop or spoil Tracy's."""

import os
import shutil
from collections import Counter

import pytest

from feeds import NEWEST, heap_of, made_up, replay, replaying
from harness import WORKLOADS
from tracy import PROTOCOLS, Viewer

HOUR = 3600 * 10**9


@pytest.mark.parametrize("seed", range(6))
def test_random_events_on_every_version(shop, seed):
    capture = made_up(shop, seed, events=12000)
    assert capture.json["complete"]
    filters = [[], ["--min-lifetime", "2ms", "--min-size", "100"], ["--from", "300ms", "--to", "20s"]][seed // 2]
    with replaying(shop, capture, *filters) as server:
        viewers = [Viewer(server.port, protocol).finish() for protocol in PROTOCOLS]
    assert filters or Counter(zone.function for zone in viewers[0].zones if zone.function) == capture.counts
    for viewer in viewers:
        assert viewer.zones and viewer.allocations and viewer.samples and viewer.locks and viewer.switches
        assert not any(lock.overlaps for lock in viewer.locks)
        # Odd seeds have GPU zones. The oldest versions get none, so they number threads and code in another order.
        alike = viewers[-1 if viewer.gpu_zones else 0]
        for part in "zones", "gpu_zones", "allocations", "samples", "switches", "plots", "frames", "frame_images":
            assert getattr(viewer, part) == getattr(alike, part), part
    assert viewers[-1].messages and bool(viewers[-1].gpu_zones) == seed % 2


@pytest.mark.parametrize("protocol", [PROTOCOLS[0], NEWEST])
def test_more_zones_than_tracy_has_source_locations(shop, protocol):
    viewer = replay(shop, made_up(shop, zones=70000), protocol=protocol)
    assert [zone.name for zone in viewer.zones] == [f"zone{i}" for i in range(70000)]


def test_more_threads_and_fibers_than_tracy_can_number(shop):
    viewer = replay(shop, made_up(shop, threads=50000, fibers=20000))
    assert 48000 <= len(viewer.zones) < 48010 and sum("after the first" in note for note in viewer.app_info) == 2


def test_a_recording_longer_than_tracys_39_hours(shop):
    capture = made_up(shop, events=100, start=50 * HOUR)
    assert any("--from" in note for note in replay(shop, capture).app_info)
    later = replay(shop, capture, "--from", f"{49 * 60}min")
    assert later.zones and all(HOUR - 10**10 < block.time < 2 * HOUR for block in later.allocations)


def test_a_capture_that_is_cut_or_damaged_is_replayed_up_to_there(shop):
    capture = shop.record(shop.build("many.c"), "allocations", "150000", options=["--zone", "churn"])
    whole = capture.path.read_bytes()
    middle = len(whole) * 2 // 3
    for spoilt, said in (whole[:middle], "cut short"), (whole[:middle] + b"xxxx" + whole[middle + 4:], "damaged block"):
        capture.path.write_bytes(spoilt)
        viewer = replay(shop, capture)
        assert 0 < len(heap_of(viewer)) == capture.figures()["heap"]["allocations"] < 150000
        assert len(viewer.zones) == 1 and any(said in note for note in viewer.app_info)


@pytest.mark.plain_only
@pytest.mark.parametrize("subject", ["sqlite", "game", "odd"])
def test_a_real_tracy_capture_finds_no_fault(shop, subject):
    if not shutil.which("tracy-capture"):
        pytest.skip("tracy-capture is not on the PATH")
    if subject == "sqlite":
        shop.run(WORKLOADS / "sqlite.sh", *shop.recorder("--zone", "libsqlite3:sqlite3_step"))
    elif subject == "game":
        shop.record(shop.build("game.c"), options=["--zone", "draw(string, int)", "--locks", "all", "--switches"])
    else:
        made_up(shop, events=20000)
    with replaying(shop, shop.capture(), "--wait-viewer") as server:
        said = shop.run("tracy-capture", "-o", "saved.tracy", "-a", "127.0.0.1", "-p", str(server.port)).stdout
        assert server.wait() == 0 and "has everything" in server.stderr.read()
    assert "failure" not in said and os.path.getsize(shop.folder / "saved.tracy") > 0
    assert f"Zones: {sum(shop.capture().counts.values()):,}" in said or subject == "odd"
