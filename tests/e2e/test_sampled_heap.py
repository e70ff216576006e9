"""--heap SIZE: estimates that have no bias, keep to their stated error, and are never shown as exact."""

import json
import math
import re
import signal
import statistics
import subprocess
from collections import Counter

import pytest

from feeds import replay
from harness import wait_until
from steering import by_function, leading, play

SITES = "tiny", "even", "odd", "around_the_interval", "large", "resized", "objects", "kept"
FIGURES = "allocations", "allocated_bytes", "unfreed_allocations", "unfreed_bytes"


def sites_of(shop, *command, options=(), **run_options):
    capture = shop.record(*command, options=["-q", "--cpu", "off", *options], **run_options)
    assert capture.run.stderr == ""
    sites = {site["function"]: site for site in capture.figures("--top", "99")["heap"]["by_allocations"]}
    return {name: sites[name] for name in SITES}


def sampled(seed):
    return ["--heap", "4k", "--heap-seed", str(seed)]


def deviations(estimates, truth):
    """How far off each figure is, in units of its stated error. One without an error must be exact."""
    found = {}
    for name, site in estimates.items():
        for figure in FIGURES:
            if truth[name][figure] and name != "large":
                found[name, figure] = (site[figure] - truth[name][figure]) / site["errors"][figure]
            else:
                assert site[figure] == truth[name][figure], (name, figure)
    return found


def test_estimates_have_no_bias_and_keep_to_their_error(shop):
    program = shop.build("sampled_sites.cpp")
    truth = sites_of(shop, program)
    runs = [deviations(sites_of(shop, program, options=sampled(seed)), truth) for seed in range(25)]
    everything = [abs(value) for run in runs for value in run.values()]
    assert sum(value <= 1 for value in everything) >= 0.92 * len(everything) and max(everything) < 2
    assert statistics.mean(everything) > 0.25  # nor is the error much overstated: 0.4 is to be expected
    for key in runs[0]:
        assert abs(statistics.mean(run[key] for run in runs)) < 0.33, key  # a mean of 25 has a deviation of 0.1
    assert runs[0] != runs[1] and runs[0] == deviations(sites_of(shop, program, options=sampled(0)), truth)


@pytest.mark.parametrize("flags, arguments", [([], ["threads"]), (["-ljemalloc"], []), (["-l:libjemalloc.a"], [])])
def test_threads_and_other_allocators(shop, flags, arguments):
    command = shop.build("sampled_sites.cpp", *flags), *arguments
    found = deviations(sites_of(shop, *command, options=sampled(1)), sites_of(shop, *command))
    assert max(map(abs, found.values())) < 3


@pytest.mark.parametrize("arguments", [[], ["steady"]])
def test_errors_cover_blocks_that_got_no_sample_and_the_highest_of_many_estimates(shop, arguments):
    command = shop.build("mixed_sizes.c"), *arguments
    exact = shop.record(*command, options=["--cpu", "off"]).path.rename(shop.folder / "exact.limpet")
    truth = json.loads(shop.limpet("report", "--json", exact).stdout)["heap"]
    misses = Counter()
    for seed in range(20):
        capture = shop.record(*command, options=["--cpu", "off", "--heap", "512k", "--heap-seed", str(seed)])
        heap = capture.json["heap"]
        diff = json.loads(shop.limpet("diff", "--json", exact, capture.path).stdout)["heap"]
        for figure in "allocations", "allocated_bytes", "peak_bytes":
            for where, each in ("total", heap), ("site", heap["by_allocations"][0]):
                misses[where, figure] += abs(each[figure] - truth[figure]) > each["errors"][figure]
            misses["diff", figure] += not diff[figure]["is_noise"]
        count, error = heap["allocations"], heap["errors"]["allocations"]
        shown = f"(up to {count + error:,})" if error > count else f"±{math.ceil(100 * error / count)}%"
        assert f"Heap    ~{count:,} {shown} allocations" in capture.run.stderr
    assert max(misses.values()) <= 2, misses


def test_more_live_samples_than_the_agent_has_places_for(shop):
    capture = play(shop, "hold 600000", "drop 599990", options=["--heap", "16"])
    assert by_function(capture, "unfreed-bytes") == {"hold": 1000}


def test_with_pauses_ranges_and_zones(shop):
    orders = "hold 50000", "mark a", "pause", "hold 50000", "drop 70000", "resume", "churn 40000"
    capture = play(shop, *orders, options=[*sampled(1), "--zone", "churn"])
    assert by_function(capture, "allocations") == pytest.approx({"hold": 50000, "churn": 40000}, rel=0.1)
    assert by_function(capture, "unfreed-bytes", "--from", "a") == pytest.approx({"hold": 30000 * 100}, rel=0.1)
    assert capture.zones["churn"]["allocations"] == by_function(capture, "allocations")["churn"]
    assert capture.json["processes"][0]["threads"][0]["allocations"] == capture.json["heap"]["allocations"]


def test_estimates_are_marked_everywhere(shop):
    program = shop.build("sampled_sites.cpp")
    exact = shop.record(program).path.rename(shop.folder / "exact.limpet")
    capture = shop.record(program, options=[*sampled(1), "--zone", "kept"])
    caution = "heap figures are estimates, from a sample per 4.00 KiB: 19 times in 20, 400 KiB is within 20%"
    heap = capture.json["heap"]
    assert (heap["sample_bytes"], heap["temporary_allocations"], capture.warnings) == (4096, None, ["sampled-heap"])
    errors = next(site["errors"] for site in heap["by_allocations"] if site["function"] == "tiny")
    assert (errors["unfreed_bytes"], errors["unfreed_allocations"]) == (3 * 4096, None)
    assert re.search(r"^Heap    ~[\d,]+ ±\d+% allocations, ~.*iB ±\d+%; ~.*iB ±\d+% unfreed$", capture.run.stderr, re.M)
    for view in "summary", "heap", "peak", "processes", "zones":
        text = capture.report("--view", view)
        assert caution in text and "emporary" not in text
        assert all("~" in line for line in text.splitlines() if re.search(r"iB.*(kept|resized|exit 0)", line))
    assert caution in shop.limpet("export", "--format", "folded", capture.path).stderr
    assert sum(capture.stacks("allocated-bytes").values()) == heap["allocated_bytes"]

    viewer = replay(shop, capture)
    assert any(caution in note for note in viewer.app_info)
    blocks = [block for block in viewer.allocations if block.pool == "heap (estimated)"]
    assert sum(block.size for block in blocks) == heap["allocated_bytes"]

    text = shop.limpet("diff", exact, capture.path).stdout
    assert caution in text and re.search(r"^Allocations +[\d,]+ +~[\d,]+ +~.*within sampling noise$", text, re.M)
    diff = json.loads(shop.limpet("diff", "--json", exact, capture.path).stdout)
    assert (diff["old"]["heap_sample_bytes"], diff["new"]["heap_sample_bytes"]) == (None, 4096)
    for figure in "allocations", "allocated_bytes":
        rows = diff["heap"][figure]["by_function"]
        assert not {row["function"] for row in rows["grew"] + rows["shrank"]} & set(SITES) and rows["within_noise"]


def test_a_true_change_stands_out_from_the_noise(shop):
    capture = play(shop, "churn 20000", "mark a", "churn 40000", options=sampled(1))
    diff = json.loads(shop.limpet("diff", "--json", "--old-to", "a", "--new-from", "a", capture.path).stdout)
    for figure in "allocations", "allocated_bytes":
        assert [row["function"] for row in diff["heap"][figure]["by_function"]["grew"]] == ["churn"]


def test_gates_do_not_judge_estimates(shop):
    program = shop.build("sampled_sites.cpp")
    for gate in ["--max-allocations", "1"], ["--max-peak", "1G"], ["--no-allocations-in", "kept"]:
        said = shop.limpet("check", "--heap", "4k", *gate, "--", program, status=2).stderr
        assert "the heap was sampled" in said and "over the limit" not in said
    shop.limpet("check", "--heap", "4k", "--max-zone-time", "kept=1h", "--", program)
    assert "sampled heap" in shop.limpet("check", "--heap", "4k", "--no-leaks", "--", program, status=2).stderr


@pytest.mark.parametrize(
    "options, complaint",
    [
        ("--heap 4k --leaks", "leaks cannot be found in a sampled heap"),
        ("--heap 0", "a size from 16 to 64M"),
        ("--heap 1G", "a size from 16 to 64M"),
        ("--heap-seed 1", "add --heap SIZE"),
        ("--heap 4k --heap-seed x", "expected a whole number"),
    ],
)
def test_wrong_calls(shop, options, complaint):
    assert complaint in shop.limpet("run", *options.split(), "true", status=125).stderr


def test_each_attach_samples_afresh(shop):
    def attached(lead, *options):
        command = *shop.limpet_command, "attach", "-q", "-o", shop.capture().path, "--paused", *options, str(lead.pid)
        with subprocess.Popen(command) as limpet:
            try:
                wait_until(lambda: shop.limpet("ctl", str(lead.pid), "mark", "in", status=None).returncode == 0)
                shop.limpet("ctl", str(limpet.pid), "resume")
                lead.do("drop 100", "churn 40000")
            finally:
                limpet.send_signal(signal.SIGINT)
        return by_function(shop.capture(), "allocations")

    with leading(shop, shop.build("phases.c")) as lead:
        lead.do("hold 300")
        attached(lead, "--heap", "64M", "--heap-seed", "1")
        assert attached(lead, *sampled(1)) == pytest.approx({"churn": 40000}, rel=0.1)
        assert attached(lead) == {"churn": 40000}
