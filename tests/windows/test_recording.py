"""Allocations, samples, locks and crashes of programs for Windows."""

import re

import pytest

from harness import PROGRAMS
from wine import LUA_EXE, below_main, functions_of

# Allocations, their bytes, and the bytes that stay.
HEAPS = {
    "by_malloc": (1000, 24000, 0),
    "by_resizing": (10, 550, 100),
    "aligned": (2, 300, 0),
    "by_ucrt": (301, 3007, 7),
    "by_system": (401, 8005, 0),
    "in_own_heap": (50, 800, 0),
    "keeps_last_error": (100000, 100000, 0),
    "with_large_frame": (1, 3, 0),
    "in_thread": (20000, 40000, 0),
    "in_fiber": (1, 9, 0),
}


@pytest.mark.parametrize("with_pdb", [False, True], ids=["gcc", "clang"])
def test_each_block_of_each_heap_counts_once(shop, with_pdb):
    capture = shop.record(shop.build("heaps.c", with_pdb=with_pdb))
    assert (capture.run.stdout, capture.warnings, capture.json["complete"]) == ("done\n", [], True)
    metrics = [capture.stacks(metric) for metric in ("allocations", "allocated-bytes", "unfreed-bytes")]
    found = {name: tuple(sum(n for stack, n in each.items() if name in stack) for each in metrics) for name in HEAPS}
    assert found == HEAPS
    stacks = below_main(metrics[0])
    assert stacks["main;by_malloc;make_node" if with_pdb else "main;by_malloc"] == 1000
    assert stacks["main;with_large_frame"] == 1


def test_a_runtime_is_known_by_its_file(shop):
    capture = shop.record(shop.build("heaps.c", output="node.exe"))
    assert capture.warnings == ["unseen-memory"] and "it runs V8" in capture.report()


def test_a_sampled_heap_estimates_the_whole(shop):
    capture = shop.record(shop.build("heaps.c"), options=["--heap", "256", "--heap-seed", "1"])
    estimate = capture.under("keeps_last_error", "allocated-bytes")
    assert estimate == pytest.approx(100000, rel=0.25) and estimate != 100000
    assert capture.under("keeps_last_error", "unfreed-bytes") == 0


def test_threads_that_get_the_same_id_count_apart(shop):
    capture = shop.record(shop.build("threads.c"), "return")
    assert "1 process, 601 threads\n" in capture.run.stderr and capture.under("work") == 600


def test_terminated_threads_hand_their_memory_on(shop):
    capture = shop.record(shop.build("threads.c"), "terminate")
    assert 0 < int(capture.run.stdout) < 25 and capture.under("work") == 50


def test_the_program_is_told_only_of_its_own_threads(shop):
    program = shop.build("threads.c")
    assert shop.record(program, "one").run.stdout == shop.native(program, "one").stdout == "1\n"


def test_a_pdb_gives_lines_and_inline_frames(shop):
    capture = shop.record(shop.build("heaps.c", with_pdb=True))
    (site,) = [site for site in capture.json["heap"]["by_allocations"] if site["allocations"] == 1000]
    lines = (PROGRAMS / "windows" / "heaps.c").read_text().splitlines()
    assert site["function"] == "make_node" and site["file"].endswith("windows/heaps.c")
    assert "malloc(24)" in lines[site["line"] - 1]
    (crash,) = shop.record(shop.build("acts.c", with_pdb=True), "die", "fault", status=5).json["crashes"]
    lines = (PROGRAMS / "windows" / "acts.c").read_text().splitlines()
    assert [(each["function"], each["inlined"], lines[each["line"] - 1].strip()) for each in crash["stack"][:3]] == [
        ("store", True, "*place = 1;"),
        ("faults", False, "store(nowhere);"),
        ("die", False, "faults();"),
    ]


def test_dlls_that_come_and_go_keep_their_own_names(shop, acts):
    flags = "-shared", "-Wl,--image-base=0x300000000"  # so that each takes the other's place
    plugins = [shop.build("plugin.c", *flags, f"-DINNER={name}", output=f"{name}.dll") for name in ("one", "two")]
    capture = shop.record(acts, "plugins", *plugins, plugins[0], options=["--zone", "*.dll:plugin_work"])
    stacks = below_main(capture.stacks())
    assert [stacks[f"main;use_plugin;plugin_work;{name}"] for name in ("one", "two")] == [10, 5]
    assert sum(zone["count"] for zone in capture.json["zones"]) == 3


def test_the_cpu_time_is_split_as_it_was_spent(shop, acts):
    capture = shop.record(acts, "split")
    cpu, hot, warm = capture.json["cpu"], capture.under("hot", "cpu"), capture.under("warm", "cpu")
    in_hot, in_warm = map(int, capture.run.stdout.split())
    assert hot / (hot + warm) == pytest.approx(in_hot / (in_hot + in_warm), abs=0.08)
    assert (cpu["seconds"] - cpu["kernel_seconds"]) * 1000 == pytest.approx(in_hot + in_warm, rel=0.15)
    assert (hot + warm) / 1e6 == pytest.approx(in_hot + in_warm, rel=0.25)
    assert cpu["timer"] == "thread" and cpu["achieved_hz"] == pytest.approx(cpu["samples"] / cpu["seconds"], rel=0.3)
    assert "main;split;hot" in below_main(capture.stacks("cpu")) and not capture.under("doze", "cpu")


def test_the_sampler_is_not_in_the_count_of_suspensions(shop, acts):
    assert shop.record(acts, "suspend").under("spin", "cpu") > 0


@pytest.mark.parametrize(
    "way, name, kind",
    [("section", "queue_lock", "mutex"), ("write", "table_lock", "rwlock"), ("read", "table_lock", "rwlock")],
)
def test_the_wait_is_what_the_program_measures_and_the_holder_is_named(shop, way, name, kind):
    capture = shop.record(shop.build("locks.c"), way)
    lock = capture.json["locks"][0]
    assert (lock["name"], lock["kind"]) == (name, kind) and 1 <= lock["contentions"] <= 5
    waiter, holder = lock["waiters"][0], lock["holders"][0]
    assert waiter["wait_ns"] == pytest.approx(int(capture.run.stdout), rel=0.1)
    assert functions_of(waiter)[:3] == ["take", "victim", "main"]
    assert (holder["thread_name"], functions_of(holder)[0]) == ("hog", "take")


@pytest.mark.parametrize("way, name", [("section", "queue_lock"), ("write", "table_lock")])
def test_each_acquisition_counts_once(shop, way, name):
    capture = shop.record(shop.build("locks.c"), way, options=["--locks", "all"])
    assert {lock["name"]: lock["acquisitions"] for lock in capture.json["locks"]}[name] == 12


def test_a_deadlock_of_a_section_and_a_slim_lock(shop):
    (deadlock,) = shop.record(shop.build("locks.c"), "deadlock", status=9).json["deadlocks"]
    first, second = deadlock["cycle"]
    assert {first["lock"]["name"], second["lock"]["name"]} == {"queue_lock", "table_lock"}
    assert (first["holder"]["tid"], second["holder"]["tid"]) == (second["tid"], first["tid"])
    assert first["function"] == first["holder"]["function"] == "cross"


ACCESS_VIOLATION = 0xC0000005


@pytest.mark.parametrize(
    "way, status, frames",
    [
        ("terminate", 9, None),
        ("nt-others-first", 9, None),
        ("nt-raise", 9, None),
        ("last-thread", 7, None),
        ("handled", 0, None),
        ("fault", ACCESS_VIOLATION, "faults die main"),
        ("thread", ACCESS_VIOLATION, "faults fault_in_thread"),
        ("null-call", ACCESS_VIOLATION, "die main"),
        ("abort", 3, "die main"),
        ("raise", 0xE0001234, "die main"),
    ],
)
def test_no_way_to_end_loses_anything(shop, acts, way, status, frames):
    shop.native(acts, "die", way, status=status % 256)
    capture = shop.record(acts, "die", way, status=status % 256)
    assert (capture.under("allocate"), capture.json["complete"], capture.warnings) == (100000, True, [])
    assert capture.json["processes"][0]["exit_status"] == status
    crashes = [[f["function"] for f in each["stack"] if f["module"].endswith(acts)] for each in capture.json["crashes"]]
    assert [" ".join(own)[: len(frames)] for own in crashes] == ([frames] if frames else [])


def test_a_stack_overflow_leaves_its_usual_status(shop, acts):
    status = shop.native(acts, "die", "overflow", status=None).returncode
    assert status != 0 and shop.record(acts, "die", "overflow", status=status).under("allocate") == 100000


@pytest.mark.parametrize("way, status", [("nt-terminate", 9), ("fault", 5)])
def test_a_thread_that_ends_its_process_is_not_left_suspended(shop, acts, way, status):
    """It is a race, which one run in forty lost."""
    for _ in range(15):
        shop.record(acts, "die", way, status=status, options=["-q", "--cpu", "10000"])


def test_the_summary_shows_the_crash(shop, acts):
    summary = shop.record(acts, "die", "thread", status=5).run.stderr
    assert re.search(r"Crash +access violation at address 0x10 in thread \d+ \(doomed\).*\n +0  faults", summary)


def test_the_summary_names_an_abort_and_a_nameless_thread(shop, acts):
    summary = shop.record(acts, "die", "abort", status=3).run.stderr
    assert re.search(r"Crash +abort in thread \d+ \(acts.exe\)", summary)


def test_lua_gives_its_native_output_and_a_sensible_profile(shop):
    script = shop.script(
        "trees.lua",
        "local function tree(d) return d == 0 and {} or {tree(d - 1), tree(d - 1)} end\n"
        "local function size(t) return t[1] and 1 + size(t[1]) + size(t[2]) or 1 end\n"
        "local n = 0 for i = 1, 30 do n = n + size(tree(14)) end\n"
        "print(n, pcall(error, 'caught'))\n",
    )
    capture = shop.record(LUA_EXE, script, options=["--zone", "luaB_pcall", "--zone", "luaB_error"])
    assert capture.run.stdout == shop.native(LUA_EXE, script).stdout == "983010\tfalse\tcaught\n"
    assert 983010 <= capture.under("luaH_new") <= 983010 + 100
    assert capture.counts == {"luaB_pcall": 1, "luaB_error": 1} and capture.warnings == []
    cpu = capture.stacks("cpu")
    in_stacks = sum(value for stack, value in cpu.items() if len(stack) > 1)
    assert sum(value for stack, value in below_main(cpu).items()) > 0.95 * in_stacks
    assert capture.under("luaV_execute", "cpu") > 0.8 * in_stacks
