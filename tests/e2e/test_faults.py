"""Whatever goes wrong on limpet's side, the program carries on and what was recorded is kept."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from harness import TIMEOUT, process_state, wait_until
from stepping import stepping


def is_waiting_for_room(pid):
    return "futex" in Path(f"/proc/{pid}/wchan").read_text()


def resident_kibibytes(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0])


@pytest.mark.parametrize("while_waiting", [False, True])
def test_the_program_outlives_a_killed_collector(shop, while_waiting):
    with stepping(shop) as program:
        program.step(1000)
        wait_until(lambda: shop.capture().path.stat().st_size and shop.capture().under("step") == 1000)
        collector = program.collector
        os.kill(collector, signal.SIGSTOP if while_waiting else signal.SIGKILL)
        program.begin(1000000)
        if while_waiting:
            wait_until(lambda: is_waiting_for_room(program.pid))
            os.kill(collector, signal.SIGKILL)
        program.await_step()
        assert "the collector was killed" in program.finish()
    capture = shop.capture()
    assert (capture.json["complete"], capture.warnings, capture.under("step")) == (False, ["cut-short"], 1000)


def test_a_stopped_collector_loses_no_allocation_and_memory_stays_bounded(shop):
    with stepping(shop) as program:
        program.step(1)
        os.kill(program.collector, signal.SIGSTOP)
        program.begin(3000000)
        wait_until(lambda: is_waiting_for_room(program.pid))
        assert resident_kibibytes(program.pid) < 8 * 1024
        os.kill(program.collector, signal.SIGCONT)
        program.await_step()
        program.finish()
    assert (shop.capture().under("step"), shop.capture().json["lost_events"]) == (3000001, 0)


def test_samples_that_find_no_room_are_counted(shop):
    with stepping(shop, "--heap", "off", "--cpu", "20000") as program:
        program.step(1)
        os.kill(program.collector, signal.SIGSTOP)
        program.step(150000000)
        os.kill(program.collector, signal.SIGCONT)
        said = program.finish()
    report = shop.capture().json
    if report["cpu"]["timer"] != "perf":
        pytest.skip("the POSIX timer is too slow to fill the ring")
    assert report["lost_samples"] > 0 and report["complete"] and "\nLost " in said


def test_ctrl_z_and_a_kill_of_the_group_lose_nothing(shop):
    with stepping(shop) as program:
        program.step(500000)
        os.killpg(program.limpet.pid, signal.SIGTSTP)
        wait_until(lambda: process_state(program.pid) == process_state(program.limpet.pid) == "T")
        os.killpg(program.limpet.pid, signal.SIGCONT)
        program.step(12345)
        os.killpg(program.limpet.pid, signal.SIGKILL)
    wait_until(lambda: shop.capture().json["complete"])
    assert shop.capture().under("step") == 512345


@pytest.mark.parametrize("seed", range(4))
def test_garbage_in_the_rings_harms_neither_side(shop, seed):
    with stepping(shop) as program:
        for step in range(1, 12):
            program.step(-(100000 * step + step * 4 + 1 if step < 11 else 100000 + seed))
        said = program.finish()
    assert "the collector was killed" not in said and "overwritten" in shop.capture().warnings


def test_max_size_ends_the_capture_and_not_the_program(shop):
    with stepping(shop, "--max-size", "100k") as program:
        program.step(2000000)
        program.step(2000000)
        said = program.finish()
    capture = shop.capture()
    assert 90 * 1024 < capture.path.stat().st_size <= 100 * 1024
    assert (capture.json["complete"], capture.warnings) == (False, ["max-size"])
    # By the build that recorded: names are missing, and only it can find those of its processor's PLT entries.
    assert capture.under("step") > 0 and shop.run(*shop.limpet_command, "report", capture.path).stdout in said


def test_a_capture_cut_before_its_names_gets_them_from_this_machine(shop):
    with stepping(shop, "--cpu", "off") as program:  # a sample can fall into start-up code, which has no names
        program.step(1000)
        program.finish()
    whole = shop.capture().path.read_bytes()
    counts = []
    for size in range(len(whole) - 1, 0, -37):
        shop.capture().path.write_bytes(whole[:size])
        done = shop.limpet("report", shop.capture().path, status=None)
        assert "cut short" in (done.stderr if done.returncode == 1 else done.stdout)
        if done.returncode == 0 and "By count" in done.stdout:
            assert "in_steps+0x" not in done.stdout
            counts.append(shop.capture().from_main()["main;step"])
    assert counts[0] == 1000 and counts == sorted(counts, reverse=True)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_library_replaced_before_it_is_read_gets_no_wrong_names(shop, build_id):
    flags = ["-DROOM=200", "-shared", "-fPIC", f"-Wl,--build-id={build_id}"]
    shop.build("plugins.c", "-DPLUGIN=first", *flags, output="plugin.so")
    shop.build("plugins.c", "-DPLUGIN=other", *flags, output="other.so")
    # The executable's preinit runs before the agent can tell the collector of any library.
    program = shop.build("replaces_library.c", "./plugin.so")
    capture = shop.record(program)
    assert not (shop.folder / "other.so").exists()
    assert capture.under("enter") == 10 and capture.under("other") == 0


def test_ctrl_c_ends_the_wait_for_children(shop):
    command = [*shop.recorder("--wait-children"), "sh", "-c", "sleep 100 >/dev/null 2>&1 & echo $$ $!"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as limpet:
        root, child = map(int, limpet.stdout.readline().split())
        try:
            wait_until(
                lambda: process_state(root) is None and "sigtimedwait" in Path(f"/proc/{limpet.pid}/wchan").read_text()
            )
            assert shop.capture().warnings == ["still-recording"]
            limpet.send_signal(signal.SIGINT)
            assert "outlived the program" in limpet.communicate(timeout=TIMEOUT)[1]
        finally:
            os.kill(child, signal.SIGKILL)
    assert shop.capture().json["complete"]
