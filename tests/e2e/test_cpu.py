"""The sampler. The programs measure their work by the CPU clock, so a busy machine does not change the shares."""

import re

import pytest

from harness import perf_is_allowed

TIMERS = [
    pytest.param("perf", marks=pytest.mark.skipif(not perf_is_allowed(), reason="perf is forbidden here")),
    "posix",
]


@pytest.mark.parametrize("timer", TIMERS)
@pytest.mark.parametrize("work", ["split", "threads"])
def test_a_known_split_is_found_without_privileges(unprivileged_shop, timer, work):
    shop = unprivileged_shop
    capture = shop.record(shop.build("cpu_work.c"), work, options=["--timer", timer])
    cpu = capture.json["cpu"]
    assert cpu["timer"] == timer
    # Time that a busy machine takes from the sampler shows as unsampled, so the shares are of the time that was seen.
    large, small = capture.under("three_quarters", "cpu"), capture.under("one_quarter", "cpu")
    assert large / (large + small) == pytest.approx(0.75, abs=0.03)
    assert large + small > 0.8e9 * cpu["seconds"]
    assert cpu["achieved_hz"] == round(cpu["samples"] / cpu["seconds"])


@pytest.mark.parametrize("timer", TIMERS)
def test_system_time_is_counted_as_the_kernels(shop, timer):
    capture = shop.record(shop.build("cpu_work.c"), "kernel", options=["--timer", timer])
    cpu = capture.json["cpu"]
    assert cpu["seconds"] == pytest.approx(int(capture.run.stdout) / 1e6, rel=0.05)
    assert capture.under("[kernel]", "cpu") == round(cpu["kernel_seconds"] * 1e9) > 0.8e9 * cpu["seconds"]
    assert capture.under("after_the_call", "cpu") < 0.1e9 * cpu["seconds"]


@pytest.mark.skipif(not perf_is_allowed(), reason="perf is forbidden here")
@pytest.mark.parametrize("rate", [100, 5000])
def test_the_rate_follows_the_option(shop, rate):
    cpu = shop.record(shop.build("cpu_work.c"), "threads", options=["--cpu", str(rate)]).json["cpu"]
    assert cpu["requested_hz"] == rate and rate / 2 < cpu["achieved_hz"] < rate * 2


def test_gprof_counts_none_of_the_samples(shop):
    command = ["sh", "-c", f"trap '' VTALRM; {shop.build('cpu_work.c', '-pg')} split"]
    seconds = shop.record(*command).json["cpu"]["seconds"]
    rows = shop.run("gprof", "--brief", "--flat-profile", "cpu_work").stdout.splitlines()
    assert 0 < max(float(row.split()[1]) for row in rows if re.match(r" *\d+\.\d+ +\d", row)) < 2 * seconds


def test_the_vdso_is_unwound_and_named(shop):
    capture = shop.record(shop.build("cpu_work.c"), "clock")
    functions = capture.figures("--top", "99")["cpu"]["by_self"]
    names = {function["function"] for function in functions if function["module"] == "[vdso]"}
    assert {stack[0] for stack in capture.stacks("cpu") if names & set(stack)} == {"_start"}


def test_limpets_own_time_is_kept_apart(shop):
    capture = shop.record(shop.build("handoff.c"))
    cpu, stacks = capture.json["cpu"], capture.stacks("cpu")
    assert cpu["limpet_seconds"] > 0
    assert sum(stacks.values()) == round(cpu["seconds"] * 1e9)
    assert not [name for stack in stacks for name in stack if name.startswith("lp_") or "limpet" in name]


def test_cpu_off(shop):
    report = shop.record(shop.build("known_heap.c"), options=["--cpu", "off"]).json
    assert report["cpu"] is None and report["heap"]["allocations"] == 1025


@pytest.mark.parametrize("as_child", [False, True])
def test_system_time_is_kept_when_the_program_is_killed(shop, as_child):
    program = shop.build("cpu_work.c")
    capture = shop.record(*(["sh", "-c", f"{program} killed; true"] if as_child else [program, "killed"]), status=None)
    assert capture.json["cpu"]["kernel_seconds"] > (0.4 if as_child else 0.75)


def test_no_thread_is_given_anothers_time(shop):
    report = shop.record(shop.build("cpu_work.c"), "kernel-thread").json
    assert report["processes"][0]["threads"][0]["cpu_seconds"] < 0.1 < 0.75 < report["cpu"]["seconds"]
