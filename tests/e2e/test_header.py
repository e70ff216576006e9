"""Programs that are instrumented with limpet.h."""

import re

import pytest

from attaching import Target
from feeds import fields, replay
from harness import ROOT
from instrumented import INCLUDE, assert_all_marks, pool_of, repairs
from tracy import PROTOCOLS

STRICT = "-Wpedantic", "-Wshadow", "-Wconversion", "-Wcast-qual", "-Wundef"


@pytest.fixture
def marked(shop):
    return shop.build("instrumented/marked.c", INCLUDE)


@pytest.fixture
def hazards(shop):
    return shop.build("instrumented/marked_hazards.c", INCLUDE)


def test_it_runs_without_limpet_and_lights_up_under_it(shop, marked):
    assert "limpet" not in shop.run("readelf", "--dyn-syms", "-d", marked).stdout
    capture = shop.record(marked, "all")
    assert capture.run.stdout == shop.run(marked, "all").stdout == "10\n"
    assert_all_marks(capture)
    totals = r"Zones +91 calls of 5 zones\nFrames +10 .*\nPlots +10 points.*\nLog +1 warning"
    assert re.search(totals, capture.run.stderr)
    assert re.search(r"warning +marked +no \\x1b\[31msound", capture.report("--view", "messages"))
    assert re.search(r"10 +0 +2.25 +4.5 +4.5 +height", capture.report("--view", "plots"))
    assert re.search(r"^ +5 .* ticks$", capture.report("--view", "frames"), re.M)
    assert capture.stacks("zone-time")["frame", "update", "physics", "descend", "descend"] > 0
    assert [message["text"] for message in capture.figures("--top", "1")["messages"]["latest"]] == ["done"]


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc", "-std=c99 -O0 -fno-pie -no-pie"),
        ("gcc", "-flto -ffunction-sections -fdata-sections -Wl,--gc-sections -s"),
        ("clang", "-std=c11 -flto -fuse-ld=lld -Wl,--gc-sections"),
        ("clang", "-flto=thin -fuse-ld=lld -fvisibility=hidden"),
    ],
)
def test_any_way_of_building(shop, compiler, flags):
    second = ROOT / "tests/programs/instrumented/marked_plugin.c"
    program = shop.build("instrumented/marked.c", second, INCLUDE, *STRICT, *flags.split(), compiler=compiler)
    # lld keeps each file's note after thin LTO, but all lead to the one link.
    assert shop.run("readelf", "-n", program).stdout.count("  limpet ") == 1 + ("thin" in flags)
    assert shop.record(program, "all").counts["descend"] == 40


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cpp(shop, compiler):
    flags = INCLUDE, *STRICT, "-std=c++11", "-Wold-style-cast", "-Wzero-as-null-pointer-constant"
    capture = shop.record(shop.build("instrumented/marked.cpp", *flags, compiler=compiler))
    assert capture.counts == {"early": 1, "attempt": 1, "thrower": 1, "recover": 1, "lambda": 1, "sized": 2}
    assert ("recover",) in capture.stacks("zone-time") and capture.warnings == []
    assert capture.json["messages"]["latest"][0]["text"] == capture.json["plots"][0]["name"] == "x" * 40


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_an_inline_function_in_two_files_of_a_library(shop, hazards, compiler):
    recipe = "instrumented/marked_inline.cpp", INCLUDE, *STRICT, "-fPIC"
    second = shop.build(*recipe, "-c", "-DSECOND", output="second.o", compiler=compiler)
    library = shop.build(*recipe, second, "-shared", compiler=compiler)
    assert "UNIQUE" not in shop.run("readelf", "--dyn-syms", library).stdout  # or it could never be unloaded
    assert shop.record(hazards, "plugins", library).counts == {"outer": 2, "inner": 2, "innermost": 2}


@pytest.mark.parametrize("source, compiler", [("marked.c", "gcc"), ("marked.cpp", "g++"), ("marked.cpp", "clang++")])
def test_it_can_be_compiled_away(shop, source, compiler):
    program = shop.build(f"instrumented/{source}", INCLUDE, *STRICT, "-DLIMPET_DISABLE", "-O0", "-s", compiler=compiler)
    assert not re.search(b"limpet|physics|recover", program.read_bytes())
    assert shop.record(program).json["zones"] is None


@pytest.mark.parametrize("protocol", [PROTOCOLS[0], PROTOCOLS[-1]])
def test_tracy_shows_it(shop, marked, protocol):
    viewer = replay(shop, shop.record(marked, "all"), protocol=protocol)
    updates = [zone for zone in viewer.zones if zone.name == "update"]
    assert fields(updates[4:6], "depth text values") == [(1, "-1", []), (1, None, [0])]
    assert {name: len(marks) for name, marks in viewer.frames.items()} == {"Frame": 10, "loading": 2, "ticks": 5}
    assert [value for _, value in viewer.plots["height"].points] == [i / 2 for i in range(10)]
    assert [message.text for message in viewer.messages] == ["no \033[31msound", "done"]
    assert sum(block.pool == "sprites" and block.freed is None for block in viewer.allocations) == 1


def test_a_range_keeps_what_was_declared_before_it(shop, marked):
    capture = shop.record(marked, "all")
    middle = capture.zones["load"]["slowest"][0]
    later = capture.figures("--from", f"{middle['start_ns'] + middle['ns']}ns")
    assert later["app_info"] == ["version 1.2"] and [each["text"] for each in later["messages"]["latest"]] == ["done"]


def test_the_totals_of_the_latest_frame(shop, marked):
    assert shop.run(marked, "totals").stdout == ""
    rows = [line.split() for line in shop.record(marked, "totals").run.stdout.splitlines()]
    calls = {"update": 1, "physics": 3, "descend": 4}
    expected = [[frame, name, str(calls[name] * times)] for frame, times in (("1", 1), ("2", 3)) for name in calls]
    assert [row[:3] for row in rows] == expected + [["3", "update", "4"]]
    assert int(rows[0][3]) > int(rows[1][3]) > int(rows[2][3]) > 0


def test_the_example(shop):
    program = shop.build(ROOT / "examples" / "overlay.c", INCLUDE)
    assert "not recording" in shop.run(program).stdout
    assert len(re.findall(r"collide +[\d.]+ ms in 4", shop.record(program).run.stdout)) == 3


def test_the_switch(shop, marked):
    capture = shop.record(marked, "switch")
    assert (capture.run.stdout, capture.counts, capture.warnings) == ("0\n", {"across": 1, "descend": 1}, [])
    pool, frames = pool_of(capture, "sprites"), capture.json["frames"]
    assert (pool["allocations"], pool["unfreed_bytes"], frames["count"], frames["max_ns"]) == (1, 0, 2, None)


def test_attaching_lights_it_up(shop, marked):
    with Target(shop, marked, "steps") as target:
        for steps in 3, 2:
            with target.recorded() as capture:
                target.tell(*[""] * steps)
            target.tell("")
            assert capture.counts["descend"] == steps and capture.warnings == []


def test_an_agent_that_comes_later_obeys_the_switch(shop, marked):
    with Target(shop, marked, "steps", "off") as target, target.recorded() as capture:
        target.tell("", "", "on", "")
    assert capture.counts["descend"] == 2


def test_a_pause(shop, marked):
    capture = shop.record(marked, "all", options=["--paused"])
    assert (capture.json["zones"], capture.json["plots"], capture.warnings) == (None, [], ["paused"])


def test_brief_zones_are_only_counted(shop, marked):
    capture = shop.record(marked, "all", options=["--min-zone", "10s", "--cpu", "off"])  # a sample would keep its zone
    assert capture.counts["descend"] == 40
    assert {zone.name for zone in replay(shop, capture).zones} == {"load", "frame", "update"}


def test_a_gate_can_name_a_zone(shop, marked):
    shop.limpet("check", "--no-allocations-in", "physics", "--max-zone-time", "up*=1min", "--", marked, "all")
    assert "update" in shop.limpet("check", "--no-allocations-in", "update", "--", marked, "all", status=1).stderr


def test_faults_are_repaired_and_counted(shop, hazards):
    capture = shop.record(hazards, "faults")
    assert repairs(capture) == {
        "overlapping-zones": 1,
        "stray-zone-end": 2,
        "zone-left-open": 1,
        "double-allocation": 1,
        "stray-free": 3,
        "bad-plot-value": 2,
        "unmatched-frame": 1,
    }
    assert set(capture.stacks("zone-time")) >= {("around", "skipped"), ("twice",), ("later",)}
    assert (pool_of(capture, "pool")["allocations"], pool_of(capture, "pool")["unfreed_bytes"]) == (2, 0)
    viewer = replay(shop, capture)
    assert len(viewer.zones) == 5 and [value for _, value in viewer.plots["plot"].points] == [3]


def test_an_open_zone_does_not_outlast_its_thread(shop, hazards):
    zones = shop.record(hazards, "outlive").zones
    assert zones["never ended"]["total_ns"] == 0 and zones["to the end"]["total_ns"] >= 20e6


def test_a_coroutine_has_its_own_zones(shop, hazards):
    capture = shop.record(hazards, "coroutines")
    assert {name: (zone["count"], zone["allocations"]) for name, zone in capture.zones.items()} == {
        "turn": (6, 12),
        "task": (5, 5),
    }
    assert set(capture.stacks("zone-time")) == {("turn",), ("task",)} and capture.warnings == []


def test_a_child_does_not_end_its_parents_zone(shop, hazards):
    capture = shop.record(hazards, "forks")
    assert (capture.counts, capture.warnings) == ({"before": 1, "after": 2}, [])


def test_a_handlers_zone_is_recorded_or_counted_as_lost(shop, hazards):
    capture = shop.record(hazards, "signals")
    assert capture.counts.get("handler", 0) + capture.json["lost_events"] >= 300 and capture.warnings == []


def test_they_nest_with_hooked_functions(shop, hazards):
    capture = shop.record(hazards, "hooks", options=["--zone", "*_hook"])
    assert ("outer_hook", "outer mark", "inner_hook", "inner mark") in capture.stacks("zone-time")
    assert (capture.counts["inner mark"], capture.json["hooks"]["hooked"], capture.warnings) == (2, 2, [])


@pytest.mark.parametrize("clock", ["auto", "system"])
def test_no_zone_of_many_threads_is_lost(shop, hazards, clock):
    capture = shop.record(hazards, "threads", options=["--clock", clock])
    assert capture.counts == {"outer": 400000, "inner": 400000} and capture.warnings == []
    assert capture.zones["inner"]["total_ns"] < capture.zones["outer"]["total_ns"] < 4e9 * capture.json["seconds"]


def test_pools_past_the_limit(shop, hazards):
    capture = shop.record(hazards, "pools")
    assert len(capture.json["pools"]) == 63 and repairs(capture) == {"too-many-pools": 8}


def test_names_outlive_their_library(shop, hazards):
    recipe = "instrumented/marked_plugin.c", INCLUDE, "-shared", "-fPIC"
    plugins = [shop.build(*recipe, f'-DNAME="{name}"', output=name) for name in ("one", "two")]
    capture = shop.record(hazards, "plugins", *plugins, plugins[0])
    assert capture.counts == {plot["name"]: plot["count"] for plot in capture.json["plots"]} == {"one": 2, "two": 1}
