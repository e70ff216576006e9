"""Every way of starting a process."""

import json
import os
import shutil
import signal

import pytest

from harness import needs_32_bits, process_state, wait_until

WAYS = [
    "fork",
    "raw-fork",
    "clone",
    "vfork",
    "posix_spawn",
    "system",
    "popen",
    "execv",
    "execlp",
    "execle",
    "fexecve",
    "execveat",
]


def ancestry(processes, process):
    by_id = {entry["id"]: entry for entry in processes}
    while process["parent_id"]:
        process = by_id[process["parent_id"]]
        yield process


@pytest.mark.parametrize("clearing", [[], ["clear"]], ids=["inherited", "cleared"])
@pytest.mark.parametrize("way", WAYS)
def test_the_child_is_recorded_apart(shop, way, clearing):
    command = [shop.build("family.c"), way, *clearing]
    capture = shop.record(*command)
    processes = capture.json["processes"]
    root, child = processes[0], processes[-1]
    assert (root["parent_id"], root["exit_status"], child["exit_status"]) == (None, 0, 3)
    assert root["pid"] != child["pid"] and root in ancestry(processes, child)
    assert (child["heap"]["allocations"], child["heap"]["unfreed_bytes"]) == (7, 70)
    assert (capture.under("in_parent"), capture.under("in_child"), capture.warnings) == (11, 7, [])
    assert capture.under("in_child", "allocations", "--pid", str(root["pid"])) == 0

    seen, native = (set(run.stdout.splitlines()) for run in (capture.run, shop.run(*command)))
    is_chosen = clearing or way in ("execle", "fexecve", "execveat")
    assert {entry.split("=")[0] for entry in seen ^ native} == (
        set() if is_chosen else {"LD_PRELOAD", "LIMPET_COLLECTOR"}
    )


def test_a_childs_own_preload_is_left_as_it_was_given(shop):
    capture = shop.record("env", "-i", "LD_PRELOAD=libm.so.6", "A=1", shop.build("family.c"), "system")
    assert sorted(capture.run.stdout.split()) == ["A=1", "LD_PRELOAD=libm.so.6", f"PWD={shop.folder}"]
    assert capture.under("in_child") == 7


def test_scripts_and_each_exec(shop):
    program = shop.build("known_heap.c")
    script = shop.script("outer", f"#!/bin/sh\n{program}\nexec env {program}\n")
    processes = shop.record(script).json["processes"]
    found = [
        (
            os.path.basename(entry["command"][0]),
            entry["parent_id"],
            entry["pid"] == processes[0]["pid"],
            entry["exit_status"],
        )
        for entry in processes
    ]
    assert found == [
        ("sh", None, True, None),
        ("known_heap", 1, False, 0),
        ("env", 1, True, None),
        ("known_heap", 3, True, 0),
    ]


def test_the_trees_peak_is_the_highest_of_any_one_process(shop):
    program = shop.build("known_heap.c")
    capture = shop.record("sh", "-c", f"{program} & {program}; wait")
    heap = json.loads(capture.report("--json", "--process", "known_*"))["heap"]
    assert (heap["allocations"], heap["peak_bytes"]) == (2 * 1025, 4000007)
    others = json.loads(capture.report("--json", "--exclude-process", "known_heap"))
    assert others["heap"]["allocations"] == capture.json["heap"]["allocations"] - 2 * 1025


@pytest.mark.parametrize("way", ["fork", "vfork", "posix_spawn", "system", "execv"])
def test_no_children(shop, way):
    capture = shop.record("env", shop.build("family.c"), way, options=["--no-children"])
    assert len({process["pid"] for process in capture.json["processes"]}) == 1
    assert (capture.under("in_parent"), capture.under("in_child"), capture.warnings) == (11, 0, [])
    assert "LIMPET_COLLECTOR" not in capture.run.stdout and "liblimpet" not in capture.run.stdout


def test_wait_children(shop):
    late = f"(sleep 0.5; {shop.build('known_heap.c')}) >/dev/null 2>&1 &"
    capture = shop.record("sh", "-c", late, options=["--wait-children"])
    assert (capture.under("temporaries"), capture.warnings) == (1000, [])


def test_a_child_that_outlives_the_program_carries_on_and_is_reported(shop):
    os.mkfifo(shop.folder / "started")
    capture = shop.record("sh", "-c", "(echo >started; exec sleep 100) >/dev/null 2>&1 & echo $!; read _ <started")
    pid = int(capture.run.stdout)
    try:
        assert {"still-running", "unrecorded-program"} & set(capture.warnings)
        wait_until(lambda: process_state(pid) == "S")
    finally:
        os.kill(pid, signal.SIGKILL)


@pytest.mark.parametrize("as_child", [False, True])
def test_a_static_program_is_reported_and_its_children_are_recorded(shop, as_child):
    static = shop.build("stress/static_binary.c", "-static")
    capture = shop.record(
        *(["sh", "-c", f"{static}; true"] if as_child else [static]), options=["-q"], status=0 if as_child else 7
    )
    assert [warning for warning in capture.json["warnings"] if warning["code"] != "unwatched-children"] == [
        {"code": "static-program", "message": f"{static} is statically linked and was not recorded"}
    ]
    assert ("statically linked" in capture.run.stderr) != as_child
    assert len(capture.json["processes"]) > as_child


@needs_32_bits
def test_a_32_bit_program_runs_unrecorded(shop):
    program = shop.build("nothing.c", "-m32", "-nostdlib", "-fPIE", "-pie")
    try:
        shop.run(program, status=7)
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    capture = shop.record(program, status=7)
    assert (
        capture.warnings == ["32-bit-program"] and "32-bit" in capture.run.stderr and "ld.so" not in capture.run.stderr
    )


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_setuid_program_runs_unrecorded(shop):
    program = shutil.copy("/usr/bin/id", shop.folder)
    os.chown(program, 65534, 0)
    os.chmod(program, 0o4755)
    if shop.run(program, "-u").stdout != "65534\n":
        pytest.skip("setuid has no effect here")
    capture = shop.record(program, "-u")
    assert (capture.run.stdout, capture.warnings) == ("65534\n", ["setuid-program"])


def test_a_script_is_selected_by_its_own_name(shop):
    shop.script("job.sh", "#!/bin/sh\n/bin/true\n")
    assert len(json.loads(shop.record("./job.sh").report("--json", "--process", "job.*"))["processes"]) == 1


def test_an_allocator_that_a_script_preloads_first_does_not_hide_the_heap(shop):
    script = f"LD_PRELOAD=libjemalloc.so.2:$LD_PRELOAD {shop.build('handoff.c')}"
    assert shop.record("sh", "-c", script).under("trade") == 600000
