"""Ranges of a recording whose brief calls were only tallied."""

import re

import pytest

from harness import ROOT, Capture
from steering import play


def zones_between(capture, start, end):
    figures = capture.figures("--from", f"{start}ns", "--to", f"{end}ns")
    return {zone["name"]: zone for zone in figures["zones"]}, [warning["code"] for warning in figures["warnings"]]


@pytest.fixture
def frames(shop):
    options = "--cpu", "off", "--zone", "brief", "--frame", "present", "--min-zone", "10s"
    return shop.record(shop.build("brief_frames.c"), options=options)


def test_a_slow_frame_has_its_own_calls_and_no_others(frames):
    assert frames.counts == {"brief": 199 * 2000 + 40000}
    counts = []
    for frame in frames.json["frames"]["slowest"]:
        zones, warnings = zones_between(frames, frame["start_ns"], frame["start_ns"] + frame["ns"])
        assert zones["brief"]["total_ns"] < frame["ns"] and warnings == []
        counts.append(zones["brief"]["count"])
    assert sorted(counts) == [2000] * 4 + [40000]


def test_a_range_within_a_frame_says_what_it_cannot_know(frames):
    frame = frames.json["frames"]["slowest"][0]
    time = zones_between(frames, frame["start_ns"], frame["start_ns"] + frame["ns"])[0]["brief"]["total_ns"]
    ranges = [(frame["start_ns"] + at, frame["start_ns"] + at + 10000) for at in range(0, time, time // 100)]
    start, end = next(each for each in ranges if zones_between(frames, *each)[1] == ["brief-calls"])
    brief = zones_between(frames, start, end)[0]["brief"]
    assert brief["total_ns"] <= end - start and brief["uncertain_count"] > 0
    options = "--from", f"{start}ns", "--to", f"{end}ns"
    assert re.search(r"^ *≥ \d+ +≥ .* brief$", frames.report("--view", "zones", *options), re.M)
    assert "lower bounds" in frames.shop.limpet("export", "--format", "csv", *options, frames.path).stderr


def test_calls_between_marks_are_exact(shop):
    orders = [*["churn 0"] * 3, "mark a", *["churn 0"] * 5, "mark b", *["churn 0"] * 7]
    capture = play(shop, *orders, options=["--cpu", "off", "--zone", "churn", "--min-zone", "10s"])
    for options, count in (["--to", "a"], 3), (["--from", "a", "--to", "b"], 5), (["--from", "b"], 7):
        figures = capture.figures(*options)
        assert ([zone["count"] for zone in figures["zones"]], figures["warnings"]) == ([count], [])


def test_a_capture_of_the_first_release_claims_no_calls_that_it_cannot_place(shop):
    capture = Capture(shop, ROOT / "tests/releases/1.0.0/every_event.limpet")
    end, whole = round(capture.json["seconds"] * 1e9) + 1, capture.zones["wait3"]
    least = most = uncertain = 0
    for start in range(0, end, end // 40):
        zone = zones_between(capture, start, start + end // 40)[0].get("wait3")
        if zone:
            least, most = least + zone["total_ns"], most + zone["total_ns"] + zone["uncertain_total_ns"]
            uncertain += zone["uncertain_count"]
    assert least <= whole["total_ns"] <= most and uncertain > 0
