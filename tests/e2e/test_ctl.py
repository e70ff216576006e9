"""limpet ctl and --paused: nothing from a pause is recorded, and what was recorded stays true."""

import json
import os
import re
import subprocess

import pytest

from feeds import NEWEST, recording, replay, step, steps_in
from harness import AGENT, LIMPET, Workshop
from steering import by_function, leading, play, recorded
from tracy import Viewer


def marks_of(capture):
    return [(mark["kind"], mark["text"]) for mark in capture.json["marks"]]


def test_only_what_begins_outside_a_pause_counts(shop):
    orders = "churn 500", "work 60", "resume", "churn 20", "pause", "pause", "churn 700", "resume", "resume", "churn 3"
    capture = play(shop, *orders, options=["--paused", "--zone", "churn"])
    assert (by_function(capture, "allocations"), capture.counts) == ({"churn": 23}, {"churn": 2})
    assert capture.under("work", "cpu") == 0 and capture.warnings == ["paused"]
    assert marks_of(capture) == [("pause", None), ("resume", None)] * 2
    times = [mark["seconds"] for mark in capture.json["marks"]]
    assert times[0] == 0 and capture.json["paused_seconds"] == pytest.approx(times[1] + times[3] - times[2])
    assert re.search(r"^Paused  for .*s, in 2 pauses$", capture.report(), re.M)


def test_frees_in_a_pause_are_seen_and_those_of_its_blocks_are_no_error(shop):
    # The churn makes the collector sift its filter anew between the drops.
    in_pause = "drop 30000", "churn 2000000", "resize 7", "drop 60000", "hold 50"
    capture = play(shop, "hold 100000", "pause", *in_pause, "resume", "drop 52")
    assert by_function(capture, "allocations") == {"hold": 100000}
    assert by_function(capture, "unfreed-bytes") == {"hold": (10000 - 7 - 2) * 100}


def test_pauses_among_busy_threads_leave_no_block_behind(shop):
    capture = play(shop, "juggle 3", *["laps 2000", "pause", "laps 2000", "resume"] * 15, "pause", "stop 3")
    assert by_function(capture, "allocations")["juggle"] > 15 * 2000
    assert by_function(capture, "unfreed-bytes") == {} and capture.json["lost_events"] == 0


def test_zones_stay_balanced(shop):
    orders = "visit", "pause", "visit", "resume", "churn 1", "leave", "pause", "leave", "resume", "churn 1"
    capture = play(shop, *orders, options=["--zone", "visit", "--zone", "churn"])
    assert set(capture.stacks("zone-time")) == {("visit",), ("visit", "churn"), ("churn",)}
    assert capture.counts == {"visit": 1, "churn": 2}


def test_marks_stay_text_everywhere(shop):
    odd = '-\x1b[2J"%s\n\udcff'
    capture = play(shop, "mark warm up", "pause", f"mark {odd}", "resume")
    assert marks_of(capture)[::2] == [("mark", "warm up"), ("mark", odd.replace("\udcff", "\ufffd"))]
    for text in capture.report(), capture.report("--view", "marks"):
        assert "warm up" in text and r'-\x1b[2J"%s\x0a\xff' in text
    messages = [message.text for message in replay(shop, capture).messages]
    assert messages[:2] + messages[3:] == ["warm up", "the recording pauses", "the recording resumes"]


def test_any_process_of_the_recording_leads_to_it(shop):
    with recorded(shop) as lead:
        child = lead.do("fork")[0]
        for name, pid in ("launcher", lead.process.pid), ("program", lead.pid), ("child", child):
            shop.limpet("ctl", str(pid), "mark", name, env={})
        lead.do("leave")
    assert [text for _, text in marks_of(shop.capture())] == ["launcher", "program", "child"]


def test_a_child_that_is_not_followed_does_not(shop):
    with recorded(shop, "--no-children") as lead:
        child = lead.do("fork")[0]
        assert f"process {child} is not being recorded" in shop.limpet("ctl", child, "pause", status=1).stderr
        lead.do("leave")
    assert marks_of(shop.capture()) == []


def test_under_a_bare_preload(shop):
    environment = {**os.environ, "LD_PRELOAD": str(AGENT), "LIMPET_OPTIONS": "-o test.limpet --paused"}
    with leading(shop, shop.build("phases.c"), env=environment) as lead:
        lead.do("churn 9", "resume", "churn 4")
    assert by_function(shop.capture(), "allocations") == {"churn": 4}


@pytest.mark.plain_only
def test_a_script_steers_its_own_recording(shop):
    capture = shop.record("sh", "-c", f"{LIMPET} ctl $$ mark within; true")
    assert marks_of(capture) == [("mark", "within")]


def test_a_recording_that_has_ended_early(shop):
    with recorded(shop, "--max-size", "4k") as lead:
        while shop.limpet("ctl", str(lead.pid), "mark", os.urandom(500).hex(), status=None).returncode == 0:
            pass
        assert "is not being recorded" in shop.limpet("ctl", str(lead.pid), "pause", status=1).stderr


def test_a_viewer_does_not_end_the_users_pause(shop):
    with recording(shop, shop.build("in_steps.c"), options=["--on-demand", "--paused"]) as limpet:
        assert "once a viewer connects" in shop.limpet("ctl", str(limpet.pid), "resume").stderr
        step(limpet, 500)
        shop.limpet("ctl", str(limpet.pid), "pause")
        viewer = Viewer(limpet.port, NEWEST)
        step(limpet, 60)
        assert shop.limpet("ctl", str(limpet.pid), "resume").stderr == ""
        step(limpet, 7)
        limpet.stdin.close()
        assert steps_in(viewer.finish()) == 7


def test_a_scan_neither_invents_a_leak_nor_vouches_for_a_pause(shop):
    capture = play(shop, "hold 40", "pause", "hand-over 40", "lose 5", "resume", options=["--leaks"])
    assert capture.json["heap"]["leaked_bytes"] is capture.json["processes"][0]["heap"]["leaked_bytes"] is None
    assert "Leaks   unknown; blocks from a pause are not known" in capture.report()
    for gate in ["--no-leaks"], ["--max-allocations", "1000"]:
        verdict = shop.limpet("check", *gate, "--json", capture.path, status=2)
        assert "was paused" in verdict.stderr and json.loads(verdict.stdout)["tests"][0]["allocations"] is None


def test_a_block_that_is_being_resized_as_a_pause_ends_keeps_its_pointers(shop):
    library = shop.build("slow_resize.c", "-shared", "-fPIC", "-DLIBRARY", output="libslow.so")
    with leading(shop, *shop.recorder("-q", "--leaks", "--paused"), shop.build("slow_resize.c", library)) as lead:
        lead.do("resume")
    assert shop.capture().json["heap"]["allocated_bytes"] == 800


def test_a_leak_outside_the_pause_is_found(shop):
    capture = play(shop, "hold 5", "resume", "lose 30", "pause", options=["--leaks", "--paused"])
    assert 2800 <= by_function(capture, "leaked-bytes")["lose"] <= 3000  # a stale pointer may be left in the heap


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")
def test_only_the_owner_and_root_are_heard(shop, unprivileged_shop):
    other = unprivileged_shop
    become, program = other.limpet_command[:-1], other.build("phases.c")
    readable_copy = Workshop(shop.folder, other.limpet_command[-1:])
    with leading(shop, *readable_copy.recorder("-q"), *become, program) as lead:
        assert "belongs to user 0" in other.limpet("ctl", str(lead.pid), "pause", status=1).stderr
        assert "no permission" in other.limpet("ctl", str(lead.process.pid), "pause", status=1).stderr
    assert marks_of(shop.capture()) == []
    with leading(other, *other.recorder("-q"), program) as lead:
        shop.limpet("ctl", str(lead.pid), "mark", "root")
        lead.do("mark owner")
    assert marks_of(other.capture()) == [("mark", "root"), ("mark", "owner")]


@pytest.mark.parametrize(
    "words, complaint",
    [
        ([], "needs a process and what to do"),
        (["pause", "99999999"], "'pause' is no process id"),
        (["99999999", "resme"], "resume"),
        (["99999999", "pause", "now"], "takes nothing more"),
        (["99999999", "mark"], "needs a text"),
        (["99999999", "mark", ""], "needs a text"),
        (["99999999", "mark", "two", "words"], "put quotes"),
        (["99999999", "mark", "x" * 1025], "at most 1024 bytes"),
    ],
)
def test_wrong_calls(shop, words, complaint):
    assert complaint in shop.limpet("ctl", *words, status=2).stderr


def test_processes_that_nothing_records(shop):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as cat:
        assert "is not being recorded" in shop.limpet("ctl", str(cat.pid), "pause", status=1).stderr
    assert f"there is no process {cat.pid}" in shop.limpet("ctl", str(cat.pid), "pause", status=1).stderr
