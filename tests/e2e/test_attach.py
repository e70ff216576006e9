"""What `limpet attach` records, and that it leaves the process as it was."""

import os
import random
import re
import shutil
import signal
import subprocess
import time
from itertools import accumulate
from pathlib import Path

import pytest

from attaching import CALL_NUMBERS, Target, has_agent, is_traced, mappings, marks_of_limpet, needs_root
from harness import PROGRAMS, process_state, wait_until
from test_heap import ALLOCATORS

SEALED = "-Wl,-z,now,-z,relro"


@pytest.fixture
def servant(shop):
    return shop.build("servant.c", SEALED)


def contentions(capture):
    return sum(lock["contentions"] for lock in capture.json["locks"])


@pytest.mark.parametrize(
    "flags", [["-Wl,-z,lazy"], [SEALED], [SEALED, "-fno-plt"], ["-fno-pie", "-no-pie"]], ids=" ".join
)
def test_all_that_happens_during_the_attach_is_recorded(shop, flags):
    plugin_flags = [] if "-no-pie" in flags else flags
    shop.build("servant.c", "-DLIBRARY", "-shared", "-fPIC", *plugin_flags, output="plugin.so")
    with Target(shop, shop.build("servant.c", *flags)) as target:
        for _ in range(2):
            target.tell("churn 7", "hold 500")
            with target.recorded("--zone", "churn", "--zone", "plugin.so:in_plugin") as capture:
                target.tell("drop 500", "churn 1000", "hold 3", "contend", "plugin 40")
            target.tell("churn 7", "drop 3")
            stacks = capture.from_main()
            assert (stacks["main;churn"], stacks["main;hold"]) == (1000, 3)
            assert stacks["main;use_plugin;in_plugin;churn"] == 40
            assert capture.from_main("unfreed-bytes")["main;hold"] == 300
            assert (capture.counts["in_plugin"], contentions(capture)) == (1, 2)
            assert (capture.json["complete"], capture.json["attached"], capture.warnings) == (True, True, [])


@pytest.mark.plain_only
@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_another_allocator(shop, servant, allocator):
    with Target(shop, servant, env={**os.environ, "LD_PRELOAD": allocator}) as target:
        with target.recorded() as capture:
            target.tell("churn 1000", "hold 3")
        assert (capture.json["heap"]["allocations"], capture.json["heap"]["unfreed_bytes"]) == (1003, 300)


def test_an_allocator_in_the_program(shop):
    program = shop.build("servant.c", "-l:libjemalloc_pic.a", "-lm")
    with Target(shop, program) as target, target.recorded() as capture:
        target.tell("churn 1000", "hold 3")
    assert (capture.json["heap"]["allocations"], capture.json["heap"]["unfreed_bytes"]) == (1003, 300)


def test_a_zone_on_malloc_itself(shop, servant):
    with Target(shop, servant) as target, target.recorded("--zone", "libc:malloc") as capture:
        target.tell("churn 1000", "hold 3")
    assert (capture.counts["malloc"], capture.json["heap"]["allocations"]) == (1003, 1003)


def test_a_sample_counts_a_block_once_where_libc_calls_itself(shop, servant):
    with Target(shop, servant) as target, target.recorded("--heap", "4k", "--heap-seed", "1") as capture:
        target.tell("resize 400000")
    assert capture.json["heap"]["allocations"] == pytest.approx(400000, rel=0.1)


def test_threads_that_were_there_are_sampled_and_earlier_time_is_left_out(shop, servant):
    with Target(shop, servant) as target:
        target.tell("spin 600", "blocked")
        with target.recorded() as capture:
            target.tell("join")
    assert 0.1e9 < capture.under("await_order", "cpu") < 0.25e9
    assert 0.15 < capture.json["cpu"]["seconds"] < 0.4


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda ending: ending.name)
def test_a_detach_takes_everything_back(shop, servant, ending):
    with Target(shop, servant) as target:
        target.tell("blocked")
        (helper,) = set(map(int, os.listdir(f"/proc/{target.pid}/task"))) - {target.pid}
        before = [marks_of_limpet(thread) for thread in (target.pid, helper)]
        with target.recorded("--zone", "*", "--waits", ending=ending) as capture:
            target.tell("spin 20", "own-stack")
            assert marks_of_limpet(target.pid) != before[0] and has_agent(target.pid)
        assert [marks_of_limpet(thread) for thread in (target.pid, helper)] == before
        target.tell("own-stack", "join")
    assert capture.json["complete"] and re.search(r"^Run +attached for ", capture.summary, re.M)


def test_a_runtime_keeps_the_signal_stack_that_it_has_found(shop, servant):
    with Target(shop, servant) as target:
        for has_asked in (0, 1):
            with target.recorded():
                target.tell(f"rely-on-stack {has_asked}")
            target.tell("rely-on-stack 1")


def test_the_recording_ends_by_itself(shop, servant):
    with Target(shop, servant) as target:
        before = marks_of_limpet(target.pid)
        said = target.attach("--for", "600ms").run.stderr
        assert marks_of_limpet(target.pid) == before
        assert re.search(r"It hardly ran.*\n +\d+ +main +\S*servant.c:\d+", said, re.S)
        with target.recorded("--max-size", "64k", ending=None) as capture:
            target.tell("churn 5000000")
        assert marks_of_limpet(target.pid) == before and "max-size" in capture.warnings
        with target.recorded(ending=None) as capture:
            target.end()
    assert capture.json["processes"][0]["exit_status"] == 0


@pytest.mark.parametrize("is_in_handler", [0, 1])
def test_a_thread_may_stand_where_a_patch_goes(shop, servant, is_in_handler):
    with Target(shop, servant) as target:
        target.tell(f"tight {is_in_handler}")
        for _ in range(3):
            assert "1 hooked, 0 refused" in target.attach("--for", "10ms", "--zone", "tight").run.stderr
        with target.recorded("--zone", "tight"):
            target.tell("join")


def footprint(pid):
    """The size of its usable mappings, and the number of its descriptors."""
    spans = [[int(address, 16) for address in line[0].split("-")] for line in mappings(pid) if line[1] != "---p"]
    return sum(end - start for start, end in spans), len(os.listdir(f"/proc/{pid}/fd"))


@pytest.mark.plain_only
def test_two_hundred_times(shop):
    zones = [word for name in ("handle_request", "scale", "count", "digest") for word in ("--zone", name)]
    with Target(shop, shop.build("attached.c")) as target:
        sizes, calls = [], 0
        for cycle in range(200):
            capture = target.attach("-q", "--for", "5ms", *zones, *(["--waits"] if cycle % 4 == 3 else []))
            assert capture.run.stderr == "", cycle
            sizes.append(footprint(target.pid))
            if cycle % 20 == 0:
                assert (capture.json["complete"], capture.json["lost_events"], capture.warnings) == (True, 0, [])
                calls += capture.counts.get("handle_request", 0)
        rounds = int(target.tell(""))
        wait_until(lambda: int(target.tell("")) > rounds)
    assert calls > 0 and {descriptors for _, descriptors in sizes} == {4}
    # A brief thread can find the last one's memory still in use: once, but in any cycle.
    highs = set(accumulate((size for size, _ in sizes[20:]), max))
    assert len(highs) <= 2 and max(highs) - min(highs) < 20 << 20


def test_the_hooks_pass_calls_on_once_limpet_is_killed(shop, servant):
    with Target(shop, servant) as target:
        before = marks_of_limpet(target.pid)
        with target.recorded("--zone", "*", ending=signal.SIGKILL):
            target.tell("churn 1000")
        target.tell("churn 3000000", "contend", "spin 20", "fork 10", "start 10")
        with target.recorded("--zone", "churn") as capture:
            target.tell("churn 1000")
        assert (capture.counts, capture.json["heap"]["allocations"]) == ({"churn": 1}, 1000)
        after = marks_of_limpet(target.pid)
        assert {**after, "signals": 0} == {**before, "signals": 0}  # libc has a handler now that there was a thread


@pytest.mark.plain_only
def test_limpet_may_be_killed_while_it_holds_the_process(shop, servant):
    delays = random.Random(1)
    for _ in range(25):
        with Target(shop, servant) as target:
            command = [*shop.limpet_command, "attach", "-q", "--for", "1ms", "--zone", "*", str(target.pid)]
            with subprocess.Popen(command, cwd=shop.folder) as limpet:
                while not is_traced(target.pid) and limpet.poll() is None:
                    continue
                time.sleep(delays.random() * 0.003)
                limpet.kill()
            target.tell("churn 1000", "contend", "spin 5")


def test_a_stopped_process_stays_stopped(shop, servant):
    with Target(shop, servant) as target:
        target.tell("blocked")
        wait_until(lambda: process_state(target.pid) == "S")
        os.kill(target.pid, signal.SIGSTOP)
        os.waitpid(target.pid, os.WUNTRACED)
        for _ in range(2):
            target.attach("--for", "10ms", "--zone", "churn")
            wait_until(lambda: process_state(target.pid) == "T")
        with target.recorded() as capture:
            os.kill(target.pid, signal.SIGCONT)
            target.tell("churn 10")
            os.kill(target.pid, signal.SIGSTOP)
            os.waitpid(target.pid, os.WUNTRACED)
        wait_until(lambda: process_state(target.pid) == "T")
        os.kill(target.pid, signal.SIGCONT)
        target.tell("join")
    assert (capture.json["heap"]["allocations"], capture.warnings) == (10, [])


def test_a_deadlocked_process_shows_where_its_threads_stand(shop, servant):
    with Target(shop, servant) as target:
        target.tell("deadlock")
        threads = sorted(map(int, os.listdir(f"/proc/{target.pid}/task")))
        wait_until(lambda: all(process_state(thread) == "S" for thread in threads))
        capture = target.attach(status=1)
        assert "it is deadlocked" in capture.run.stderr and not has_agent(target.pid) and not capture.path.exists()
        first, second, main = capture.run.stdout.split("\n\n")
        assert re.search(rf"{threads[1]} .*deadlocked.* {threads[2]} holds.* lock_forwards ", first, re.S)
        assert re.search(rf"{threads[2]} .*deadlocked.* {threads[1]} holds.* lock_backwards ", second, re.S)
        assert re.search(r" main +\S*servant.c:\d+", main)
        assert target.attach("--stacks").run.stdout == capture.run.stdout
        with target.recorded("--force") as capture:
            target.tell("churn 10")
        assert capture.json["heap"]["allocations"] == 10


def test_nothing_is_loaded_without_a_safe_point(shop, servant):
    with Target(shop, servant) as target:
        target.tell("in-libc")
        run = target.attach(status=1).run
        assert "no safe point came" in run.stderr and "compare_slowly" in run.stdout and not has_agent(target.pid)
        target.tell("")


def test_blocks_from_before_are_no_leak(shop, servant):
    with Target(shop, servant) as target:
        target.tell("hold 20", "leak 999")
        with target.recorded("--leaks", ending=None) as capture:
            target.tell("hang 20", "leak 77", "churn 100")
            target.end()
    assert (capture.json["heap"]["leaked_bytes"], capture.json["heap"]["unfreed_bytes"]) == (77, 77 + 20 * 50)
    assert "of an attach" in shop.limpet("check", "--max-allocations", "1000", capture.path, status=2).stdout


def test_a_stack_that_shares_its_mapping_with_another_is_a_root(shop):
    with Target(shop, shop.build("adjoining_stacks.c")) as target, target.recorded("--leaks", ending=None) as capture:
        target.tell("", "", "")
        target.end()
    assert (capture.json["heap"]["leaked_bytes"], capture.json["heap"]["unfreed_bytes"]) == (0, 300)


def test_a_crash_is_recorded(shop, servant):
    with Target(shop, servant, status=-signal.SIGSEGV) as target, target.recorded(ending=None) as capture:
        print("crash 8", file=target.process.stdin, flush=True)
    assert re.search(r"SIGSEGV at address 0x8.*\n +0 +crash ", capture.summary)


def test_it_can_be_steered(shop, servant):
    with Target(shop, servant) as target, target.recorded("--paused") as capture:
        target.tell("churn 1000")
        shop.limpet("ctl", str(target.pid), "resume")
        target.tell("churn 10")
    assert capture.json["heap"]["allocations"] == 10


def allocations_by_process(capture):
    return [capture.under("churn", "allocations", "--pid", str(pid)) for pid in
            dict.fromkeys(process["pid"] for process in capture.json["processes"])]


def test_new_children_are_followed(shop, servant):
    with Target(shop, servant, stderr=subprocess.DEVNULL) as target:
        with target.recorded() as capture:
            target.tell("churn 1", "fork 20", "start 300")
        assert [count for count in allocations_by_process(capture) if count] == [1, 20, 300]
        with target.recorded("--no-children") as capture:
            target.tell("churn 1", "fork 20", "start 300")
        assert allocations_by_process(capture) == [1]


@pytest.mark.parametrize("execs", [0, 1])
def test_a_new_child_is_let_go_too_and_the_tree_takes_it_again(shop, servant, execs):
    with Target(shop, servant) as target:
        with target.recorded("--zone", "churn"):
            target.tell(f"hand-over {execs}", "spin 20")
        (child,) = target.children()
        marks = marks_of_limpet(child)
        assert (marks["shared"], marks["timers"] or "") == ([], "")
        target.tell("hand-over 1")
        with target.recorded("--tree", "--zone", "churn") as capture:
            target.tell("churn 50")
        assert marks_of_limpet(child) == marks
    assert [process["parent_id"] for process in capture.json["processes"]] == [None, 1, 2]
    assert (allocations_by_process(capture), capture.counts, capture.warnings) == ([0, 0, 50], {"churn": 1}, [])


def test_the_tree_names_a_child_that_it_cannot_take(shop, servant):
    static = shop.build("servant.c", "-static", output="static")
    with Target(shop, "sh", "-c", f"{static}; exit") as target:
        capture = target.attach("--tree", "--for", "10ms")
    assert capture.warnings == ["not-attached"] and "statically linked" in capture.run.stderr


CONTAINER = """
mount -t tmpfs root box && mkdir box/tmp box/proc box/old box/usr box/app && mount --rbind /usr box/usr
cp -a /lib* /bin box; mv servant box/app && mount -t proc proc box/proc
cd box && pivot_root . old && umount -l /old && exec /app/servant
"""


@needs_root
def test_a_process_in_a_container(shop, servant):
    unshare = ["unshare", "--mount", "--net", "--pid", "--ipc", "--kill-child"]
    if shop.run(*unshare, "true", status=None).returncode != 0 or not Path("/lib").is_symlink():
        pytest.skip("needs namespaces, and a merged /usr")
    (shop.folder / "box").mkdir()
    with Target(shop, *unshare, "sh", "-ec", CONTAINER, stderr=subprocess.DEVNULL) as target:
        (inner,) = target.children()
        for _ in range(2):
            with target.recorded("--zone", "churn", pid=inner) as capture:
                target.tell("churn 1", "spin 50", "fork 20", "start 300")
            assert [count for count in allocations_by_process(capture) if count] == [1, 20, 300]
            assert capture.counts == {"churn": 3} and capture.under("spin", "cpu") > 0
            assert f"{PROGRAMS}/servant.c:" in capture.report("--view", "heap") and capture.warnings == []
            assert os.listdir(f"/proc/{inner}/root/tmp") == []


@needs_root
def test_root_records_a_user_who_cannot_read_the_agent(shop, unprivileged_shop):
    private = shop.folder / "private"
    private.mkdir(0o700)
    for name in "limpet", "liblimpet.so":
        shutil.copy(unprivileged_shop.folder / name, private)
    shop.limpet_command = [private / "limpet"]
    with Target(shop, *unprivileged_shop.limpet_command[:-1], unprivileged_shop.build("servant.c")) as target:
        with target.recorded() as capture:
            target.tell("churn 10")
    assert capture.from_main() == {"main;churn": 10}


def test_code_that_was_generated_and_named_before_the_attach(shop):
    with Target(shop, shop.build("generated_code.c"), "hot", "serve") as target:
        time.sleep(0.1)  # the map is then plainly older than the recording
        with target.recorded() as capture:
            target.tell("")
        os.remove(f"/tmp/perf-{target.pid}.map")
    assert capture.from_main() == {"main;hot;callback": 1}


def test_without_privileges_and_with_files_that_are_gone(unprivileged_shop):
    shop = unprivileged_shop
    program = shop.build("servant.c")
    libc = shutil.copy(shop.run("gcc", "-print-file-name=libc.so.6").stdout.strip(), shop.folder)
    with Target(shop, *shop.limpet_command[:-1], "env", f"LD_LIBRARY_PATH={shop.folder}", program) as target:
        os.unlink(libc)
        os.unlink(program)
        with target.recorded() as capture:
            target.tell("churn 10")
    assert capture.from_main() == {"main;churn": 10}


@needs_root
@pytest.mark.parametrize("order", [f"forbid {CALL_NUMBERS['perf']}", "no-new-code"], ids=["no-perf", "no-new-code"])
def test_under_a_filter_that_leaves_enough(shop, servant, order):
    with Target(shop, servant) as target:
        target.tell(order)
        with target.recorded("--force") as capture:
            target.tell("churn 10", "hold 2", "drop 1", "spin 100")
    assert capture.from_main() == {"main;churn": 10, "main;hold": 2} and capture.under("spin", "cpu") > 0
    assert (capture.json["heap"]["unfreed_bytes"], capture.warnings) == (100, [])
