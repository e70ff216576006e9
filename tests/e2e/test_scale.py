"""Many allocations, threads and processes are all recorded. scripts/bench-scale measures what they cost."""

import pytest


def sizes(usual, large):
    return pytest.mark.parametrize("count", [usual, pytest.param(large, marks=pytest.mark.soak)])


@sizes(1000000, 100000000)
def test_allocations(shop, count):
    capture = shop.record(shop.build("many.c"), "allocations", str(count))
    assert (capture.json["heap"]["allocations"], capture.json["heap"]["unfreed_allocations"]) == (count, 1024)


@sizes(100, 1000)
def test_live_threads_without_privileges_or_locked_memory(unprivileged_shop, count):
    shop = unprivileged_shop
    shop.run("prlimit", "--memlock=65536", *shop.recorder(), shop.build("many.c"), "threads", str(count))
    capture = shop.capture()
    threads = capture.json["processes"][0]["threads"][1:]
    assert (capture.under("churn"), len(threads), capture.warnings) == (100 * count, count, [])
    assert capture.under("burn", "cpu") > 0.5 * count * 9e6


@sizes(200, 5000)
@pytest.mark.parametrize("kind", ["processes", "live-processes"])
def test_processes(shop, kind, count):
    capture = shop.record(shop.build("many.c"), kind, str(count))
    processes = capture.json["processes"]
    assert (capture.under("churn"), capture.warnings) == (100 * count, [])
    assert len(processes) == 1 + count + count // 2 and all(process["parent_id"] for process in processes[1:])
    assert sum(process["exit_status"] == 0 for process in processes) == count + 1


@pytest.mark.plain_only
def test_threads_beyond_the_slots_run_unrecorded_and_are_counted(shop):
    shop.run("prlimit", f"--fsize={30 << 20}", *shop.recorder(), shop.build("many.c"), "threads", "50")
    capture = shop.capture()
    recorded = capture.under("churn") // 100
    assert 0 < recorded < 50 and capture.json["warnings"][0]["message"].startswith(f"{50 - recorded} threads and 0 ")
