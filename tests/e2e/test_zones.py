"""Hooked functions are counted and timed, however they are left, and the program cannot tell."""

import re
import signal

import pytest

from harness import BRANCH_PROTECTION

MS = 1000000


def record(shop, way, *options, zone="zone_*", **run_options):
    return shop.record(shop.build("zones.c"), way, options=["--zone", zone, *options], **run_options)


@pytest.mark.parametrize(
    "compiler, flags",
    [("gcc", []), ("gcc", ["-O0"]), ("gcc", ["-no-pie", "-fno-pie"]), ("gcc", [BRANCH_PROTECTION]), ("clang", [])],
)
def test_counts_times_and_what_happens_inside(shop, compiler, flags):
    capture = shop.record(shop.build("zones.c", *flags, compiler=compiler), "plain", options=["--zone", "zone_*"])
    outer, leaf, recursive = (capture.zones[f"zone_{name}"] for name in ("outer", "leaf", "recursive"))
    assert capture.counts == {"zone_outer": 50, "zone_leaf": 151, "zone_recursive": 100}
    assert (outer["allocations"], outer["allocated_bytes"], recursive["allocations"]) == (150, 15000, 1)
    assert outer["total_ns"] > outer["self_ns"] > 50 * MS and outer["cpu_ns"] > 25 * MS
    assert outer["min_ns"] <= outer["p50_ns"] <= outer["p99_ns"] <= outer["max_ns"] == outer["slowest"][0]["ns"]
    assert recursive["total_ns"] == recursive["max_ns"] >= recursive["min_ns"] >= 20 * MS
    assert outer["self_ns"] + leaf["self_ns"] + recursive["self_ns"] == outer["total_ns"] + recursive["total_ns"]
    assert capture.from_main()["main;plain;zone_outer;zone_leaf"] == 150
    assert capture.stacks("zone-time")[("zone_outer",)] == outer["self_ns"]


def test_an_endless_cycle_of_tail_calls(shop):
    capture = record(shop, "tail")
    assert (capture.counts, capture.warnings) == ({"zone_ping": 1000001, "zone_pong": 1000000}, [])
    assert max(map(len, capture.stacks("zone-time"))) == 2


def test_longjmp_ends_the_zones_that_it_skips(shop):
    capture = record(shop, "jumps")
    assert capture.counts == {"zone_catcher": 10, "zone_jumper": 50}
    assert capture.zones["zone_catcher"]["self_ns"] >= 100 * MS


def test_coroutines_have_zones_of_their_own(shop):
    capture = record(shop, "fibers")
    assert capture.counts == {"zone_scheduler": 1, "zone_fiber": 3, "zone_leaf": 30, "zone_yield": 30}
    assert (capture.zones["zone_fiber"]["allocations"], capture.zones["zone_scheduler"]["allocations"]) == (30, 1)
    assert capture.zones["zone_fiber"]["min_ns"] >= 30 * MS and capture.zones["zone_yield"]["min_ns"] >= 3 * MS
    inner = {("zone_fiber", "zone_leaf"), ("zone_fiber", "zone_yield")}
    assert set(capture.stacks("zone-time")) == {("zone_scheduler",), ("zone_fiber",), *inner}


def test_a_handler_that_interrupts_a_hook_is_counted_too(shop):
    capture = record(shop, "signals")
    ticks, calls = map(int, capture.run.stdout.split())
    assert capture.counts == {"zone_handler": ticks, "zone_tick": ticks, "zone_brief": calls}
    assert capture.json["lost_events"] == 0


def test_a_child_returns_from_the_zone_that_forked_it(shop):
    capture = record(shop, "fork")
    assert capture.counts == {"zone_forker": 1, "zone_outer": 200, "zone_leaf": 600}
    for process in capture.json["processes"]:
        sampled = capture.stacks("cpu", "--pid", str(process["pid"]))
        assert {stack[0] for stack in sampled if "zone_outer" in stack} == {"_start"}


def test_zones_end_with_a_thread_that_is_cancelled_or_exits(shop):
    capture = record(shop, "threads")
    assert capture.counts == {"zone_thread": 2, "zone_last": 2}
    assert capture.zones["zone_thread"]["max_ns"] < capture.json["seconds"] * 1000 * MS - 900 * MS


@pytest.mark.parametrize(
    "flags",
    [[], ["-O0"], [BRANCH_PROTECTION], ["-static-libgcc", "-static-libstdc++"], ["-Wl,--no-as-needed", "-lunwind"]],
)
def test_exceptions_pass_through(shop, flags):
    program = shop.build("zones.cpp", *flags, output="throws")
    capture = shop.record(program, options=["--zone", "shop::*a*", "--zone", "shop::Till<int>::add"])
    assert capture.run.stdout == shop.run(program).stdout == "385 20\n"
    assert {name: count for name, count in capture.counts.items() if "Guard" not in name} == {
        "shop::guarded": 20,
        "shop::total": 20,
        "shop::Till<int>::add": 20,
    }
    assert capture.zones["shop::guarded"]["self_ns"] >= 200 * MS


@pytest.mark.parametrize("flags", [[], [BRANCH_PROTECTION]])
def test_the_program_can_unwind_out_of_moved_instructions(shop, flags):
    program = shop.build("unwinders.cpp", "-fnon-call-exceptions", *flags)
    capture = shop.record(program, options=["--zone", "zone_*"])
    assert capture.run.stdout == shop.run(program).stdout and capture.run.stdout.endswith("300 destroyed\n")
    assert capture.counts.keys() == {"zone_load", "zone_call", "zone_thrower"}


def test_dlopen_sees_its_true_caller_after_a_jump_through_a_pointer(shop):
    (shop.folder / "plugins").mkdir()
    shop.build("nothing.c", "-shared", "-fPIC", output="plugins/libplugin.so")
    program = shop.build("plugin_table.c", "-Wl,--enable-new-dtags,-rpath,$ORIGIN/plugins")
    assert shop.record(program, options=["--zone", "zone_open"]).counts == {"zone_open": 1}


def test_backtrace_gives_what_it_gives_natively(shop):
    capture = record(shop, "backtrace")
    assert capture.counts == {"zone_traced": 1, "zone_tracer": 1}
    assert capture.run.stdout == shop.run("./zones", "backtrace").stdout


def test_gdb_sees_the_true_callers(shop):
    steps = ["set startup-with-shell off", "set breakpoint pending on", "break printf", "run", "backtrace"]
    gdb = ["gdb", "-nx", "-batch", *(word for step in steps for word in ("-ex", step)), "--args"]
    said = shop.record(*gdb, shop.build("zones.c"), "backtrace", options=["--zone", "zones:zone_*"], status=None).run
    if "ptrace" in said.stderr:
        pytest.skip("ptrace is forbidden here")
    frames = [
        line.split(" in ")[1].split()[0] for line in said.stdout.splitlines() if line[:1] == "#" and " in " in line
    ]
    assert frames[-5:] == ["zone_tracer", "lp_stubs", "zone_traced", "lp_stubs", "main"], said.stdout


def test_a_crash_in_a_moved_instruction_has_its_true_place(shop):
    capture = record(shop, "crash", status=-signal.SIGSEGV)
    (crash,) = capture.json["crashes"]
    assert [frame["function"] for frame in crash["stack"][:3]] == ["zone_crasher", "crash", "main"]
    assert capture.counts == {"zone_crasher": 1}


def test_every_register_and_errno_survive(shop):
    options = ["--zone", "zone_probe", "--zone", "zone_text(string, long) -> long", "--allocator", "P: pool_get(size)"]
    capture = shop.record(shop.build("registers.c"), options=options)
    assert capture.run.stdout == "all survived\n"
    assert capture.counts == {"zone_probe": 9000, "zone_text": 9000}
    assert capture.json["pools"][1]["allocations"] == 9000


@pytest.mark.parametrize("arguments, values", [("int", [-200000, -100000, -1]), ("_, long", [1 << 40, 6, 5])])
def test_arguments_and_results(shop, arguments, values):
    capture = record(shop, "arguments", zone=f"zone_lookup(string, {arguments}) -> int")
    calls = capture.zones["zone_lookup"]["slowest"]
    assert [call["text"] for call in calls] == ["slow\033[31m", None, "quick"]
    assert [call["value"] for call in calls] == values
    assert [call["result"] for call in calls] == [-400000, -200000, -2]
    assert f'zone_lookup("slow\\x1b[31m", {values[0]}) = -400000' in capture.report("--view", "zones")


def test_min_zone_keeps_the_slow_calls_and_every_figure(shop):
    whole_size = record(shop, "brief").path.stat().st_size
    capture = record(shop, "brief", "--min-zone", "100ms")
    slow, brief = capture.zones["zone_sometimes_slow"], capture.zones["zone_brief"]
    assert capture.counts == {"zone_sometimes_slow": 1000000, "zone_brief": 1000000, "zone_outer": 1, "zone_leaf": 3}
    assert [call["ns"] >= 200 * MS for call in slow["slowest"][:2]] == [True, True]
    assert slow["total_ns"] == slow["self_ns"] + brief["total_ns"] and slow["p50_ns"] < MS
    assert capture.zones["zone_outer"]["allocations"] == 3
    assert capture.path.stat().st_size < whole_size / 20


def test_frames(shop):
    capture = shop.record(shop.build("zones.c"), "frames", options=["--frame", "zone_tick"])
    frames = capture.json["frames"]
    assert (frames["count"], capture.json["zones"]) == (30, None)
    assert 2 * MS <= frames["min_ns"] <= frames["p50_ns"] < 200 * MS <= frames["max_ns"]
    assert "Frames  30 at " in capture.run.stderr and "Slowest frames" in capture.report("--view", "frames")


def test_a_slow_frame_comes_with_its_range(shop):
    capture = shop.record(shop.build("zones.c"), "frames", options=["--frame", "zone_tick", "--zone", "usleep"])
    its_range = re.search(r"--from \S+ --to \S+", capture.report("--view", "frames"))[0].split()
    within = capture.figures(*its_range)
    (sleep,) = within["zones"]
    assert sleep["count"] == 1 and 200 * MS <= sleep["total_ns"] <= capture.json["frames"]["max_ns"]


def test_blocking_calls_are_zones_with_stacks(shop):
    capture = shop.record(shop.build("blocking.c"), options=["--waits"])
    names = "read write usleep waitpid fsync poll select epoll_wait connect accept".split()
    assert capture.counts == dict.fromkeys(names, 1)
    assert capture.zones["usleep"]["total_ns"] >= 100 * MS and capture.zones["poll"]["total_ns"] >= 30 * MS
    assert capture.from_main("wait-time")["main;idle;select"] == capture.zones["select"]["total_ns"]
    assert {wait["name"]: wait["function"] for wait in capture.json["waits"]}["read"] == "await_child"


def test_a_capture_that_is_cut_inside_zones_opens(shop):
    capture = record(shop, "tail")
    whole = capture.path.read_bytes()
    capture.path.write_bytes(whole[: len(whole) // 2])
    assert not capture.json["complete"] and 0 < capture.counts["zone_ping"] < 1000001


def test_generated_code_keeps_its_return_address(shop):
    capture = shop.record(shop.build("generated_code.c"), options=["--zone", "callback"])
    assert (capture.counts, capture.warnings) == ({"callback": 1}, ["untimed"])
