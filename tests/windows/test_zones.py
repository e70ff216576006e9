"""Hooked functions under the Windows calling convention."""

import pytest

from wine import below_main

MS = 1000000
CALLS = dict(many=10, mixed=10, both=10, thrower=10, passer=10, catcher=10, first=10, last=10, jumper=1, descend=101)


def hooking(*names):
    return [word for name in names for word in ("--zone", name)]


def test_arguments_results_exceptions_and_jumps_pass_through(shop):
    """Without samples, only the unwinding can tell when a call that is skipped has ended."""
    capture = shop.record(shop.build("zones.cpp"), options=["--cpu", "off", *hooking(*CALLS)])
    assert (capture.run.stdout, capture.counts, capture.warnings) == ("done\n", CALLS, [])
    totals = {name: zone["total_ns"] for name, zone in capture.zones.items()}
    assert totals["thrower"] <= totals["passer"] <= totals["catcher"] - 190 * MS
    assert totals["last"] <= totals["first"] and totals["jumper"] <= capture.json["seconds"] * 1000 * MS - 300 * MS
    assert totals["jumper"] >= 20 * MS
    stacks = below_main(capture.stacks())
    assert [stacks[f"main;{name}"] for name in ("many", "mixed", "last")] == [10, 10, 10]


def test_structured_exceptions_pass_through(shop):
    options = ["--cpu", "off", *hooking("raises", "finishes", "handles")]
    capture = shop.record(shop.build("structured.c", with_pdb=True), options=options)
    assert capture.zones["raises"]["total_ns"] >= 20 * MS
    assert capture.counts == {"raises": 10, "finishes": 10, "handles": 10} and capture.json["crashes"] == []
    assert capture.zones["finishes"]["total_ns"] <= capture.zones["handles"]["total_ns"] - 190 * MS


def test_a_recursion_that_fits_its_stack_still_fits(shop):
    capture = shop.record(shop.build("zones.cpp"), "30000", options=hooking("descend"))
    assert capture.run.stdout == "done\n" and "from deep in a stack" in capture.run.stderr


def test_values_of_arguments(shop):
    capture = shop.record(shop.build("game.c"), options=hooking("draw(_, string, _, _, int) -> int"))
    calls = capture.zones["draw"]["slowest"]
    assert [(call["text"], call["value"] - call["result"]) for call in calls] == [("sky", ord("s"))] * 5
    assert len({call["value"] for call in calls} & set(range(20))) == 5


def test_a_pool_of_the_programs_own(shop):
    pool = "SPRITES: pool_get(_, _, _, _, size), pool_put(_, ptr)"
    capture = shop.record(shop.build("game.c"), options=["--allocator", pool])
    metrics = "allocations", "allocated-bytes", "unfreed-bytes"
    found = [below_main(capture.stacks(metric, "--pool", "SPRITES")) for metric in metrics]
    assert (found, capture.warnings) == ([{"main;draw": 20}, {"main;draw": 20 * 64}, {"main;draw": 64}], [])


def test_frames(shop):
    frames = shop.record(shop.build("game.c"), options=["--frame", "present"]).json["frames"]
    assert frames["count"] == 20 and 2 * MS <= frames["min_ns"] <= frames["p50_ns"] < 200 * MS


def test_blocking_calls(shop):
    capture = shop.record(shop.build("zones.cpp"), options=["--zone", "many(int) -> int", "--waits"])
    assert capture.counts["many"] == 10 and capture.counts["Sleep"] == 11
    assert capture.zones["Sleep"]["total_ns"] >= 290 * MS


REFUSALS = {
    "msvcrt:malloc": "own hooks",
    "ntdll:NtClose": "system call",
    "ntdll:RtlCaptureContext": "looks at its caller",
    "ntdll:RtlUnwindEx": "unwinding",
    "kernelbase:SwitchToFiber": "return twice",
}


@pytest.mark.parametrize("name", REFUSALS)
def test_what_cannot_be_hooked_is_named(shop, acts, name):
    capture = shop.record(acts, "allocate", "5", options=hooking(name))
    assert REFUSALS[name] in capture.run.stderr and capture.under("allocate") == 5
