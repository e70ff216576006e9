"""--from and --to, and captures that are still being written."""

import json
import re

import pytest

from feeds import heap_of, replay
from steering import by_function, leading, play, recorded

SECOND = 10**9
PHASES = "hold 100", "churn 7", "drop 60", "mark a", "drop 10", "churn 20", "mark b", "hold 500", "mark a", "drop 530"


def time_of(capture, text):
    return next(mark["seconds"] for mark in capture.json["marks"] if mark["text"] == text)


def test_the_heap_of_a_range(shop):
    capture = play(shop, *PHASES)

    def figures(*options):
        return [by_function(capture, metric, *options) for metric in ("allocations", "peak-bytes", "unfreed-bytes")]

    between = [{"churn": 20}, {"hold": 4000}, {"hold": 3000}]
    assert figures("--from", "a", "--to", "b") == between
    assert figures("--from", f"{time_of(capture, 'a'):.9f}s", "--to", f"{time_of(capture, 'b'):.9f}s") == between
    assert figures("--to", "a") == [{"hold": 100, "churn": 7}, {"hold": 10000, "churn": 100}, {"hold": 4000}]
    assert figures("--from", "b") == [{"hold": 500}, {"hold": 53000}, {}]
    assert figures("--from", "a", "--to", "a") == [{"hold": 500, "churn": 20}, {"hold": 53000}, {"hold": 53000}]

    ranged = capture.figures("--from", "a", "--to", "b")
    assert ranged["range"] == {"from_seconds": time_of(capture, "a"), "to_seconds": time_of(capture, "b")}
    assert ranged["heap"]["by_peak_bytes"][0]["function"] == "hold" and capture.json["range"] is None
    assert re.search(r"^Range   .*s, from 'a' at .*s to the end$", capture.report("--from", "a"), re.M)
    assert capture.figures("--from", "0s", "--to", "1h")["heap"] == capture.json["heap"]


def test_zones_are_cut_at_both_ends(shop):
    orders = "churn 1", "visit", "mark a", "churn 3", "work 30", "mark b", "churn 1", "work 30", "leave"
    capture = play(shop, *orders, options=["--zone", "visit", "--zone", "churn"])
    zones = {zone["name"]: zone for zone in capture.figures("--from", "a", "--to", "b")["zones"]}
    assert {name: (zone["count"], zone["allocations"]) for name, zone in zones.items()} == {
        "visit": (1, 3),
        "churn": (1, 3),
    }
    assert zones["visit"]["total_ns"] == round((time_of(capture, "b") - time_of(capture, "a")) * SECOND)
    assert set(capture.stacks("zone-time", "--from", "a", "--to", "b")) == {("visit",), ("visit", "churn")}
    parts = [capture.under("work", "cpu", *options) for options in (["--to", "a"], ["--to", "b"], ["--from", "b"])]
    assert parts[0] == 0 and min(parts[1:]) > 0 and sum(parts) == capture.under("work", "cpu")


def test_a_wait_is_cut_too(shop):
    with leading(shop, *shop.recorder("-q"), "sh", "-c", f"echo $$; exec {shop.build('puppet.c')}") as lead:
        lead.do("h", "mark a", "mark b", "r")
    capture = shop.capture()
    lock = capture.figures("--from", "a", "--to", "b")["locks"][0]
    length = round((time_of(capture, "b") - time_of(capture, "a")) * SECOND)
    assert (lock["name"], lock["contentions"], lock["wait_ns"]) == ("puppet_lock", 1, length)
    assert lock["holders"][0]["wait_ns"] == length


def test_processes_outside_the_range_are_left_out(shop):
    with recorded(shop) as lead:
        lead.do("fork", "hold 900", "leave")
        lead.do("mark a", "hold 1", "mark b", "fork", "hold 800", "leave")
    figures = shop.capture().figures("--from", "a", "--to", "b")
    assert [process["pid"] for process in figures["processes"]] == [lead.pid]
    assert by_function(shop.capture(), "unfreed-bytes", "--from", "a", "--to", "b") == {"hold": 100}


def test_a_range_that_ends_before_the_scan_knows_no_leaks(shop):
    capture = play(shop, "lose 30", "mark a", options=["--leaks"])
    assert capture.json["heap"]["leaked_bytes"] == capture.figures("--from", "a")["heap"]["leaked_bytes"] > 0
    assert capture.figures("--to", "a")["heap"]["leaked_bytes"] is None
    assert "Leaks   unknown; they are found at exit" in capture.report("--to", "a")


def test_two_ranges_of_one_capture(shop):
    capture = play(shop, *PHASES)
    words = "diff", "--old-to", "a", "--new-from", "a", "--to", "b", capture.path
    diff = json.loads(shop.limpet(*words, "--json").stdout)
    assert [(row["function"], row["change"]) for row in diff["heap"]["allocations"]["by_function"]["grew"]] == [
        ("churn", 13)
    ]
    assert diff["heap"]["unfreed_bytes"]["change"] == -1000
    assert diff["old"]["range"]["to_seconds"] == diff["new"]["range"]["from_seconds"] == time_of(capture, "a")
    assert re.search(r"^The old range is .*, from the start to 'a' at ", shop.limpet(*words).stdout, re.M)
    assert "--old-to" in shop.limpet("diff", "--from", "a", capture.path, status=2).stderr


def test_a_viewer_gets_the_range_between_marks(shop):
    viewer = replay(shop, play(shop, *PHASES), "--from", "a", "--to", "b")
    assert len([block for block in heap_of(viewer) if block.size == 100]) == 40 + 20


def test_ranges_that_make_no_sense(shop):
    capture = play(shop, "mark 5s", "churn 1", "mark b")
    for status, options, complaint in [
        (2, ["--from", "2s", "--to", "1s"], "--to must be later than --from"),
        (2, ["--to", ""], "expected a mark, or a time"),
        (1, ["--from", "c"], "has no mark 'c'; 'limpet report --view marks' lists them"),
        (1, ["--to", "10"], "a time needs its unit"),
        (1, ["--from", "b", "--to", "mark:5s"], "has no mark '5s' after --from"),
        (1, ["--from", "b", "--to", "1ns"], "--to must be later than --from, which is at"),
        (1, ["--from", "1h"], "--from is after the end"),
    ]:
        assert complaint in shop.limpet("report", *options, capture.path, status=status).stderr
    assert by_function(capture, "allocations", "--from", "mark:5s") == {"churn": 1}


def test_a_capture_that_is_still_being_written(shop):
    with recorded(shop) as lead:
        lead.do("hold 5", "mark a", "hold 12", "mark b", "juggle 1")
        capture = shop.capture()
        assert not capture.json["complete"] and capture.warnings == ["still-recording"]
        assert "still going on" in capture.report()
        assert by_function(capture, "allocations", "--from", "a", "--to", "b") == {"hold": 12}
        lead.do("stop 1")


def test_a_range_around_the_time_of_the_peak_holds_the_peak(shop):
    program = shop.build("phases.c")
    capture = shop.record("sh", "-c", f"sleep 0.2; {program}", input="hold 20000\ndrop 20000\n")
    heap = capture.figures("--process", "phases")["heap"]
    shown = re.search(r"^Peak .* of heap at ([\d.]+) (m?s)", capture.report("--process", "phases"), re.M)
    seconds = float(shown[1]) / (1000 if shown[2] == "ms" else 1)
    assert seconds == pytest.approx(heap["peak_seconds"], rel=0.01) and seconds > 0.2
    around = "--from", f"{seconds * 0.99:.6f}s", "--to", f"{seconds * 1.01:.6f}s"
    assert capture.figures("--process", "phases", *around)["heap"]["peak_bytes"] == heap["peak_bytes"]


def test_the_run_is_shown_on_the_clock_of_its_peak(shop):
    capture = shop.record("sh", "-c", f"sleep 0.2; {shop.build('phases.c')}", input="hold 20000\ndrop 20000\n")
    time = r"([\d.]+) (m?s)"
    pattern = rf"^Run .* \(from {time} to {time}\).*^Peak .*? at {time}"
    shown = re.search(pattern, capture.report("--process", "phases"), re.M | re.S).groups()
    start, end, peak = (float(number) / (1000 if unit == "ms" else 1) for number, unit in zip(shown[::2], shown[1::2]))
    assert 0.2 <= start <= peak <= end
