"""Who waited, for how long, and for whom."""

import signal

import pytest

from harness import x86_only

MS = 1000000


def record(shop, way, *options, **run_options):
    return shop.record(shop.build("locks.c"), way, options=options, **run_options)


def functions_of(party):
    return [frame["function"] for frame in party["stack"]]


@pytest.mark.parametrize(
    "way, name, kind",
    [
        ("mutex", "queue_lock", "mutex"),
        ("timed", "queue_lock", "mutex"),
        ("robust", "queue_lock", "mutex"),
        ("member", "state+8", "mutex"),
        ("heap", "allocated in make_account (locks.c:", "mutex"),
        ("c11", "c_lock", "mutex"),
        ("read", "table_lock", "rwlock"),
        ("write", "table_lock", "rwlock"),
        ("spin", "spin_lock", "spin"),
        ("semaphore", "tokens", "semaphore"),
        ("barrier", "meeting", "barrier"),
    ],
)
def test_the_wait_is_what_the_program_measures_and_the_holder_is_named(shop, way, name, kind):
    capture = record(shop, way, "--zone", "victim")
    (lock,) = capture.json["locks"]
    assert lock["name"].startswith(name) and lock["kind"] == kind and 1 <= lock["contentions"] <= 5
    waiter = lock["waiters"][0]
    assert waiter["wait_ns"] == pytest.approx(int(capture.run.stdout), rel=0.1)
    assert functions_of(waiter)[:2] == ["take", "victim"] and functions_of(waiter)[-1] == "_start"
    assert capture.zones["victim"]["lock_wait_ns"] == capture.under("victim", "lock-wait") == waiter["wait_ns"]
    holders = [(holder["thread_name"], functions_of(holder)) for holder in lock["holders"]]
    assert holders == ([] if kind in ("semaphore", "barrier") else [("hog", ["take", "hog"])])
    assert "Lock wait" in capture.run.stderr and name in capture.report("--view", "locks")


def test_all_acquisitions_or_none(shop):
    locks = {lock["name"]: lock for lock in record(shop, "mutex", "--locks", "all").json["locks"]}
    assert locks["queue_lock"]["acquisitions"] == 10 and locks["queue_lock"]["hold_ns"] >= 200 * MS
    assert record(shop, "mutex", "--locks", "off").json["locks"] is None


def test_to_wait_for_a_condition_is_no_contention(shop):
    assert record(shop, "condition").json["locks"] == []
    capture = record(shop, "condition", "--waits")
    locks = {lock["kind"]: lock for lock in capture.json["locks"]}
    assert (locks["condition"]["name"], locks["condition"]["contentions"]) == ("is_ready", 0)
    assert locks["condition"]["idle_ns"] >= 50 * MS and "Locks   no contention" in capture.report("--view", "locks")


def test_a_run_that_ends_in_a_deadlock_reports_the_cycle(shop):
    capture = record(shop, "deadlock", status=-signal.SIGALRM)
    (deadlock,) = capture.json["deadlocks"]
    first, second = deadlock["cycle"]
    assert {first["lock"]["name"], second["lock"]["name"]} == {"queue_lock", "state+8"}
    assert (first["holder"]["tid"], second["holder"]["tid"]) == (second["tid"], first["tid"])
    assert first["function"] == first["holder"]["function"] == "cross" and first["line"] > first["holder"]["line"]
    assert "Deadlock of 2 threads in locks" in capture.run.stderr


def test_a_join_can_be_part_of_a_deadlock(shop):
    (deadlock,) = record(shop, "join", status=-signal.SIGALRM).json["deadlocks"]
    assert {step["lock"]["kind"] for step in deadlock["cycle"]} == {"join", "mutex"}


def test_a_wait_that_never_ends_is_counted_but_is_no_deadlock(shop):
    report = record(shop, "stuck", status=-signal.SIGALRM).json
    assert report["deadlocks"] == [] and report["locks"][0]["wait_ns"] > 500 * MS


@x86_only("glibc has had one version on arm64")
def test_the_first_version_of_condition_variables_still_works(shop):
    source = shop.folder / "old.h"
    names = ["pthread_cond_timedwait", "pthread_cond_signal"]
    source.write_text("".join(f'__asm__(".symver {name},{name}@GLIBC_2.2.5");\n' for name in names))
    assert shop.record(shop.build("locks.c", "-include", source), "condition").json["locks"] == []


def holders_of(capture):
    return [holder for lock in capture.json["locks"] for holder in lock["holders"]]


def test_a_wait_behind_another_waiter_is_blamed_on_that(shop):
    capture = shop.record(shop.build("lock_orders.c"), "convoy")
    blamed = {holder["function"]: holder["wait_ns"] for holder in holders_of(capture)}
    assert blamed.keys() == {"convoy", "hold_for_long"} and blamed["hold_for_long"] >= 290 * MS
    assert sum(blamed.values()) == sum(lock["wait_ns"] for lock in capture.json["locks"])


def test_a_recursive_mutex_is_held_from_where_it_was_taken_first(shop):
    capture = shop.record(shop.build("lock_orders.c"), "recursive")
    assert [holder["function"] for holder in holders_of(capture)] == ["recursive"]


@pytest.mark.parametrize("compiler, level", [("g++", "-O0"), ("clang++", "-O0"), ("g++", "-O2")])
def test_a_holder_is_seen_through_the_standard_guards(shop, compiler, level):
    capture = shop.record(shop.build("guards.cpp", level, "-std=c++17", compiler=compiler))
    assert [holder["function"].partition("<")[0] for holder in holders_of(capture)] == ["hold"] * 3


@pytest.mark.parametrize(
    "way, cycles", [("readers", [{"first", "table"}]), ("condition", [{"first", "second"}]), ("handed_over", [])]
)
def test_less_plain_deadlocks_and_one_that_is_none(shop, way, cycles):
    report = shop.record(shop.build("lock_orders.c"), way, status=-signal.SIGALRM).json
    assert [{step["lock"]["name"] for step in deadlock["cycle"]} for deadlock in report["deadlocks"]] == cycles
