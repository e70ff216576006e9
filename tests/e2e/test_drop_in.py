"""Tracy's C API: the drop-in libraries, and the agent in place of Tracy's own client."""

import os
import re
import sys
from collections import Counter

import pytest

from feeds import NEWEST, fields, replay
from harness import BUILD, Capture
from instrumented import (
    DROP_IN,
    OLD_DROP_IN,
    OLDER_FUNCTIONS,
    TRACY_FUNCTIONS,
    assert_all_calls,
    free_port,
    link_to,
    plotted,
    pool_of,
    repairs,
    running,
)
from real_client import UNSHARE, build_with_client, survey
from tracy import PROTOCOLS, Viewer


@pytest.fixture
def program(shop):
    return shop.build("instrumented/drop_in.c", *link_to(DROP_IN))


def mock_client(shop, version):
    aliases = [f"-Wl,--defsym={name}=called" for name in TRACY_FUNCTIONS]
    name = f"libTracyClient.so.{version}"
    return shop.build("instrumented/mock_client.c", "-shared", "-fPIC", f"-Wl,-soname,{name}", *aliases, output=name)


@pytest.mark.parametrize("library", [DROP_IN, OLD_DROP_IN])
def test_each_has_the_whole_api_and_nothing_else(shop, library):
    assert len(TRACY_FUNCTIONS) == 84
    exports = shop.run("nm", "-Dj", "--defined-only", library).stdout.split()
    assert sorted(exports) == sorted(TRACY_FUNCTIONS + OLDER_FUNCTIONS)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_all_reaches_the_viewer(shop, program, protocol):
    assert_all_calls(replay(shop, shop.record(program, "all"), protocol=protocol))


@pytest.mark.parametrize("flag, library", [("-DOLD", OLD_DROP_IN), ("-DWIDE", DROP_IN)])
def test_the_other_forms_of_the_api(shop, flag, library):
    assert_all_calls(replay(shop, shop.record(shop.build("instrumented/drop_in.c", flag, *link_to(library)), "all")))


def test_the_report(shop, program):
    capture = shop.record(program, "all")
    slowest = capture.zones["step"]["slowest"][0]
    assert slowest["name"] == "renamed" and slowest["value"] > 2**63 and capture.json["frames"]["images"] == 3
    assert (pool_of(capture, "unnamed")["unfreed_bytes"], capture.warnings) == (5, [])
    assert "4.00 KiB  memory" in capture.report("--view", "plots") and "renamed(" in capture.report("--view", "zones")
    assert "all" in [frame["function"] for frame in capture.json["messages"]["latest"][0]["stack"]]


def test_a_fiber_goes_from_thread_to_thread(shop, program):
    capture = shop.record(program, "fibers")
    assert set(capture.stacks("zone-time")) == {("outer",), ("outer", "inner"), ("step",)} and capture.warnings == []
    viewer = replay(shop, capture)
    places = {item.text or item.name: viewer.threads[item.thread] for item in viewer.zones + viewer.messages}
    assert places == {"outer": "job", "inner": "job", "hi": "job", "step": "drop_in"}


@pytest.mark.parametrize("locks", ["contended", "off"])
def test_an_announced_lock_counts_its_wait_once(shop, program, locks):
    capture = shop.record(program, "locks", options=["--locks", locks])
    world, table = capture.json["locks"]
    assert (world["name"], world["contentions"], world["acquisitions"]) == ("the world", 1, 5)
    assert 0.1e9 <= world["wait_ns"] == capture.under("contend", "lock-wait")
    assert world["wait_ns"] == sum(capture.stacks("lock-wait").values())
    assert world["holders"][0]["function"] == "take" and world["hold_ns"] >= 0.1e9
    assert (table["name"], table["kind"], table["contentions"], table["acquisitions"]) == ("outer", "rwlock", 0, 1)
    seen = replay(shop, capture).locks
    rows = [(lock.name, lock.is_shared, len(lock.events)) for lock in seen]
    assert rows == [("the world", False, 15), ("outer", True, 3)]
    assert seen[0].events[1].mark.function == "a_function"


def test_gpu_zones(shop, program):
    capture = shop.record(program, "gpu")
    zones = {zone["name"]: zone for zone in capture.json["gpu_zones"]}
    assert {name: (zone["count"], zone["total_ns"], zone["self_ns"]) for name, zone in zones.items()} == {
        "outer": (100, 60000, 40000),
        "inner": (100, 20000, 20000),
        "calibrated": (1, 400, 400),
        "wrapped": (1, 150, 150),
        "synchronised": (1, 10, 10),
    }
    assert zones["synchronised"]["slowest"][0]["start_ns"] < 1e9 * capture.json["seconds"] + 1000
    assert zones["outer"]["context_name"] == "graphics" and capture.warnings == []
    assert "Times on the GPU" in capture.report("--view", "zones")
    for protocol in PROTOCOLS[2], NEWEST:
        viewer = replay(shop, capture, protocol=protocol)
        seen = Counter((zone.name, zone.depth, zone.end - zone.start) for zone in viewer.gpu_zones)
        assert seen["outer", 0, 600] == seen["inner", 1, 200] == 100 and seen.total() == 203
        assert (viewer.gpu_contexts[0].name, viewer.gpu_contexts[0].api) == ("graphics", 2)
    assert any("GPU zones are left out" in note for note in replay(shop, capture, protocol=PROTOCOLS[0]).app_info)


def test_faults_are_repaired_and_counted(shop, program):
    capture = shop.record(program, "faults")
    assert repairs(capture) == {
        "stray-zone-detail": 1,
        "overlapping-zones": 1,
        "stray-zone-end": 1,
        "bad-frame-image": 1,
        "unmatched-frame": 1,
        "stray-gpu-event": 2,
        "unfinished-gpu-zone": 3,
    }
    viewer = replay(shop, capture)
    assert [(zone.name, zone.end - zone.start) for zone in viewer.gpu_zones] == [("inner", 10), ("step", 5)]
    assert list(viewer.frame_images) == [0] and [len(viewer.frames[name]) for name in ("both", "both (2)")] == [1, 2]
    assert plotted(viewer, "RSS, by the program") == ([-1], 0)


def test_manual_lifetime(shop, program):
    capture = shop.record(program, "lifetime")
    assert (capture.run.stdout, capture.counts) == ("01010", {"outer": 2})


def test_sources_past_the_limit_are_one_zone(shop, program):
    counts = shop.record(program, "many").counts
    assert (len(counts), counts["(other zones)"]) == (65537, 70000 - 65536)


def test_by_itself_it_listens_for_tracy_and_leaves_no_file(shop, program):
    port, before = free_port(), set(shop.folder.iterdir())
    with running(shop, program, "await", TRACY_PORT=str(port)) as process:
        assert process.stdout.readline() == "0\n"
        viewer = Viewer(port, NEWEST).finish()
    assert_all_calls(viewer)
    assert [block.size for block in viewer.allocations if block.pool is None] == [5]
    assert set(shop.folder.iterdir()) == before


def test_loaded_by_dlopen_in_a_running_program(shop):
    script = f"""if True:
        import ctypes, threading, time
        threading.Thread(target=time.sleep, args=(60,), daemon=True).start()
        tracy = ctypes.CDLL({str(DROP_IN)!r})
        frames = lambda: [tracy.___tracy_emit_frame_mark(None) for _ in range(25)]
        threads = [threading.Thread(target=frames) for _ in range(4)]
        [thread.start() for thread in threads], [thread.join() for thread in threads]"""
    port = free_port()
    with running(shop, sys.executable, "-c", script, TRACY_PORT=str(port), TRACY_NO_EXIT="1", LIMPET_OPTIONS="-o kept"):
        pass
    assert len(Viewer(port, NEWEST).finish().frames["Frame"]) == 100
    figures = Capture(shop, shop.folder / "kept").json
    assert (figures["frames"]["count"], figures["heap"], figures["processes"][0]["exit_status"]) == (100, None, 0)


def test_an_installed_drop_in_is_found_by_tracys_soname(shop):
    shop.run("meson", "install", "--no-rebuild", "-C", BUILD, "--destdir", shop.folder / "staging")
    (link,) = shop.folder.glob("staging/**/libTracyClient.so.0.12.2")
    assert list(shop.folder.glob("staging/**/include/limpet.h"))
    installed = link.parent.parent.relative_to(shop.folder / "staging")
    searched = re.search(r"runpath: \[(.*)]", shop.run("readelf", "-d", link).stdout)[1].split(":")
    assert f"/{installed}" in searched  # for a copy or a link in another folder
    program = shop.build("instrumented/drop_in.c", "-DOLD", mock_client(shop, "0.12.2"))
    with running(shop, program, "all", LD_LIBRARY_PATH=str(link.parent), LIMPET_OPTIONS="--tracy=0 -o kept"):
        pass
    assert pool_of(Capture(shop, shop.folder / "kept"), "arena")["allocations"] == 4


@pytest.mark.parametrize("version, flags", [("0.11.1", "-DOLD"), ("0.13.1", "-DOLD -Wl,-z,now"), ("0.14.0", "-no-pie")])
def test_a_linked_client_is_replaced_by_its_version_in_any_child(shop, version, flags):
    program = shop.build("instrumented/drop_in.c", *flags.split(), *link_to(mock_client(shop, version)))
    capture = shop.record("env", "-i", program, "all")
    assert (capture.run.stdout, capture.warnings) == ("", [])
    viewer = replay(shop, capture)
    viewer.messages = [message for message in viewer.messages if not message.text.startswith("exec")]
    assert_all_calls(viewer)


@pytest.mark.parametrize("version, options", [("0.14.0", ["--keep-tracy-client"]), ("0.15.0", []), ("0.10.0", [])])
def test_a_client_is_kept_on_request_or_if_its_version_is_unknown(shop, version, options):
    program = shop.build("instrumented/drop_in.c", *link_to(mock_client(shop, version)))
    capture = shop.record(program, "fibers", options=options)
    assert capture.run.stdout == shop.run(program, "fibers").stdout and capture.json["zones"] is None


def test_the_cpp_api_keeps_its_client_or_wakes_it(shop):
    client = mock_client(shop, "0.14.0")
    user = shop.build("instrumented/mock_client.c", "-DUSER", "-shared", "-fPIC", *link_to(client), output="user.so")
    program = shop.build("instrumented/drop_in.c", "-Wl,--no-as-needed", user, *link_to(client))
    capture = shop.record(program, "fibers")
    assert capture.run.stdout == shop.run(program, "fibers").stdout and capture.warnings == ["own-tracy-client"]

    script = f"import ctypes; ctypes.CDLL({str(client)!r}).___tracy_emit_frame_mark(None); ctypes.CDLL({str(user)!r})"
    capture = shop.record(sys.executable, "-c", script)
    assert (capture.run.stdout, capture.json["frames"]["count"]) == ("started\nC++\n", 1)
    assert "own-tracy-client" in capture.warnings


def essence(seen):
    zones = fields(seen.zones, "name function file line depth text values color")
    return {
        "zones": Counter(repr(zone) for zone in zones),
        "colours": {zone.location.name or zone.function: zone.location.color for zone in seen.zones},
        # Tracy's client sends the threads' zones in any order.
        "stacks": Counter((zone.name, zone.line) for zone in seen.zones if zone.stack),
        "thread": {seen.threads[zone.thread] for zone in seen.zones if zone.name == "step"},
        "frames": {name: len(marks) for name, marks in seen.frames.items()},
        "images": {frame: image[:2] for frame, image in seen.frame_images.items()},
        "plots": {name: plotted(seen, name) for name in ("half", "float", "bytes")},
        "messages": [(message.text, message.color, bool(message.stack)) for message in seen.messages],
        "blocks": [(block.size, block.freed is None) for block in seen.allocations if block.pool == "arena"],
        "locks": [(lock.name, [event.kind for event in lock.events]) for lock in seen.locks],
        "gpu": [(zone.name, zone.end - zone.start) for zone in seen.gpu_zones],
        "about": "about" in seen.app_info,
    }


def test_the_same_as_through_tracys_own_client(shop):
    program = build_with_client(shop, "instrumented/tracy_header.c")
    capture = shop.capture(shop.run(*UNSHARE, *shop.recorder("--locks", "off"), program))
    ours = replay(shop, capture, protocol=76)
    assert essence(ours) == essence(survey(shop, program)) and len(ours.zones) == 77
    assert len(capture.json["processes"][0]["threads"]) == 2


def test_a_program_with_tracy_hpp_still_runs(shop):
    program = build_with_client(shop, "tracy_client.cpp", "-std=c++17")
    settings = {**os.environ, "TRACY_NO_SYS_TRACE": "1", "TRACY_NO_INVARIANT_CHECK": "1"}
    capture = shop.capture(shop.run(*UNSHARE, *shop.recorder(), program, env=settings))
    assert "own-tracy-client" in capture.warnings and capture.json["zones"] is None
