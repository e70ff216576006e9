"""Six real programs, against their native runs, heaptrack and libunwind."""

import os
import re
from collections import Counter

import pytest

from harness import BUILD, WORKLOADS

SINGLE_PROCESS = ["cc1plus", "jq", "lua", "python-json", "sqlite"]


def workload(name):
    return WORKLOADS / f"{name}.sh"


@pytest.mark.parametrize(
    "name", ["cc1plus", "perl-tree", *(pytest.param(name, marks=pytest.mark.plain_only) for name in SINGLE_PROCESS[1:])]
)
def test_the_output_is_native_and_samples_reach_the_entry_point(shop, name):
    capture = shop.capture(shop.run(workload(name), *shop.recorder()))
    assert capture.run.stdout == shop.run(workload(name)).stdout
    assert (capture.json["complete"], capture.json["lost_events"], capture.warnings) == (True, 0, [])
    assert len({process["pid"] for process in capture.json["processes"]}) == (17 if name == "perl-tree" else 1)
    assert {process["exit_status"] for process in capture.json["processes"]} <= {0, None}

    sampled = {
        stack: time for stack, time in capture.stacks("cpu").items() if stack not in (("[kernel]",), ("[unsampled]",))
    }
    whole = sum(time for stack, time in sampled.items() if stack[0] != "[truncated]")
    assert whole >= 0.99 * sum(sampled.values()) > 0


@pytest.mark.plain_only
@pytest.mark.parametrize("name", SINGLE_PROCESS)
def test_the_count_is_heaptracks(shop, name):
    said = shop.run(workload(name), "heaptrack", "-o", shop.folder / "peer").stderr
    theirs = int(re.search(r"^\s*allocations:\s*(\d+)", said, re.M).group(1))
    shop.run(workload(name), *shop.recorder())
    assert shop.capture().json["heap"]["allocations"] == pytest.approx(theirs, rel=0.001)


def tally(text):
    counts = Counter()
    for stack, count in map(str.split, text.splitlines()):
        counts[stack] += int(count)
    return counts


@pytest.mark.plain_only
@pytest.mark.parametrize("name", SINGLE_PROCESS)
def test_every_allocation_stack_is_libunwinds(shop, name):
    output = shop.folder / "oracle.txt"
    oracle = ["env", f"LD_PRELOAD={BUILD / 'tests' / 'libunwind_oracle.so'}", f"ORACLE_OUTPUT={output}"]
    shop.run(workload(name), *oracle, *shop.recorder("-q"), env=os.environ)
    with shop.capture().path.open("rb") as capture:
        ours = tally(shop.run(BUILD / "tests" / "stack_tally", stdin=capture).stdout)
    theirs = tally(output.read_text())
    assert sum(theirs.values()) > 500000
    assert theirs - ours == Counter()
    assert sum((ours - theirs).values()) == 1  # the oracle's own output file
