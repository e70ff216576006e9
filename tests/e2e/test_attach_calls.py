"""An attach changes the result of no system call, and takes no signal from the process."""

import random
import select
import signal
import subprocess
import time
from pathlib import Path

import pytest

from attaching import CALL_NUMBERS, Target, await_sleep, is_traced, system_call_of
from harness import TIMEOUT, process_state, wait_until

WHOLE = 1 << 20
RESULTS = {
    **dict.fromkeys(["pipe-write", "pipe-registers", "pipe-writev", "pipe-vmsplice", "terminal-write"], WHOLE),
    **dict.fromkeys(["unix-write", "unix-timed-send", "unix-sendmmsg", "unix-splice"], WHOLE),
    **dict.fromkeys(["tcp-send", "tcp-timed-send", "tcp-sendmsg", "tcp-sendfile"], WHOLE),
    **dict.fromkeys(["terminal-read", "unix-recvmsg", "unix-low-water", "unix-end", "tcp-recv", "tcp-peek"], 12),
    **dict.fromkeys(["pipe-closed", "pipe-signal", "unix-closed", "tcp-reset"], True),  # short, as they must be
    "pipe-cancelled": True,
    "recvmmsg": 12,
    "io_getevents": 2,
}


def results_of(process):
    output = process.communicate(timeout=TIMEOUT)[0]
    return {name: int(value) for name, value in map(str.split, output.splitlines())}


def has_output(stream):
    return select.select([stream], [], [], 0)[0]


def leave_alone(target):
    target.tell("some")


def show_stacks(target):
    for order in "", "some", "":
        target.tell(order)
        await_sleep(target.pid)
        assert " make_call " in target.attach("--stacks").run.stdout


def attach_twice(target):
    with target.recorded("--zone", "libc:write", "--zone", "libc:send*") as capture:
        target.tell("some")
        await_sleep(target.pid)
    assert capture.warnings == target.attach("--for", "1ms").warnings == []


def attach_and_be_killed(target):
    with target.recorded(ending=signal.SIGKILL):
        target.tell("some")


def check_calls(shop, disturb, names, *flags):
    with Target(shop, shop.build("cut_calls.c", "-Wno-missing-field-initializers", *flags), *names) as target:
        await_sleep(target.pid)
        disturb(target)
        target.tell("rest")
        assert results_of(target.process) == {name: RESULTS[name] for name in names}


@pytest.mark.parametrize("disturb", [leave_alone, show_stacks, attach_twice, attach_and_be_killed])
def test_a_transfer_ends_as_it_would_have(shop, disturb):
    check_calls(shop, disturb, RESULTS)


def test_the_only_thread_may_be_in_a_transfer(shop):
    check_calls(shop, attach_twice, ["pipe-write"])


def test_the_stacks_of_a_static_program_cut_no_transfer_short(shop):
    check_calls(shop, show_stacks, ["pipe-write", "tcp-recv"], "-static")


def test_a_signal_that_comes_during_the_hold_ends_the_transfer(shop):
    with Target(shop, shop.build("cut_calls.c", "-Wno-missing-field-initializers"), "pipe-signal") as target:
        await_sleep(target.pid)
        command = [*shop.limpet_command, "attach", "-q", "--for", "1ms", str(target.pid)]
        with subprocess.Popen(command, cwd=shop.folder) as limpet:
            while process_state(target.pid) != "t" and limpet.poll() is None:
                continue
            target.process.send_signal(signal.SIGUSR1)
        assert results_of(target.process) == {"pipe-signal": True}


@pytest.mark.parametrize("mode", ["write", "send", "recv", "sendfile", "idle"])
def test_a_transfer_does_not_go_on_with_a_file_that_has_taken_its_descriptor(shop, mode):
    with Target(shop, shop.build("replaced_descriptor.c"), mode) as target:
        await_sleep(target.pid, thread_count=2)
        target.attach("--for", "1ms")
        await_sleep(target.pid, thread_count=2)
        print("replace", file=target.process.stdin, flush=True)
        wait_until(lambda: has_output(target.process.stdout))
        assert target.process.stdout.readline() == "0\n"


def test_a_transfer_that_began_during_the_recording(shop):
    script = "import os, sys\nfor line in sys.stdin: print(os.write(2, bytes(int(line.strip() or 0))), flush=True)"
    with Target(shop, "/usr/bin/python3", "-c", script, stderr=subprocess.PIPE) as target:
        with target.recorded():
            print(WHOLE, file=target.process.stdin, flush=True)
            wait_until(lambda: has_output(target.process.stderr))
        assert target.process.communicate(timeout=TIMEOUT) == (f"{WHOLE}\n", "\0" * WHOLE)


def check_undisturbed(shop, *arguments, options=()):
    with Target(shop, shop.build("undisturbed.c"), *arguments) as target:
        for _ in range(2):
            target.attach("--for", "10ms", *options)
            target.attach("--stacks")
        assert target.process.communicate(timeout=TIMEOUT)[0] == ""


def test_a_read_that_never_sleeps_fills_its_buffer(shop):
    check_undisturbed(shop, "random")


@pytest.mark.parametrize("arguments", [[], ["handled"]], ids=["default", "handled"])
def test_pending_signals_stay(shop, arguments):
    check_undisturbed(shop, "signals", *arguments)


def test_pending_signals_stay_without_the_sampler(shop):
    check_undisturbed(shop, "signals", options=["--cpu", "off"])


def test_the_message_of_dlerror_stays(shop):
    check_undisturbed(shop, "dlerror")


def test_a_thread_may_call_exec_while_the_others_are_being_stopped(shop):
    for _ in range(3):
        with Target(shop, shop.build("undisturbed.c"), "exec") as target:
            target.attach("--for", "1ms")
            target.tell("")


def start_timeouts(shop, *arguments):
    program = shop.build("timeouts.c", "-Wno-missing-field-initializers")
    process = subprocess.Popen([program, *arguments], stdout=subprocess.PIPE, text=True)
    await_sleep(process.pid, thread_count=1 if arguments[1:] else 12)
    return process


@pytest.mark.skipif(not Path("/proc/self/sched").exists(), reason="needs the scheduler's figures")
def test_a_timeout_does_not_start_anew(shop):
    """Each call that did would take over 3.5 s."""
    with start_timeouts(shop, "2000") as process:
        time.sleep(1.5)
        shop.limpet("attach", "-q", "--for", "1ms", str(process.pid), status=None)
        took = results_of(process)
    assert len(took) == 11 and {name: value for name, value in took.items() if not 1980 <= value < 3500} == {}


@pytest.mark.plain_only
@pytest.mark.parametrize("call", ["nanosleep", "poll"])
def test_a_sleep_goes_on_if_limpet_is_killed_while_it_holds_the_process(shop, call):
    delays = random.Random(1)
    with start_timeouts(shop, "1000000", call) as process:
        try:
            shop.limpet("attach", "-q", "--for", "1ms", str(process.pid))
            for _ in range(10):
                command = [*shop.limpet_command, "attach", "-q", "--for", "1ms", str(process.pid)]
                with subprocess.Popen(command, cwd=shop.folder) as limpet:
                    while not is_traced(process.pid) and limpet.poll() is None:
                        continue
                    time.sleep(delays.random() * 0.003)
                    limpet.kill()
                wait_until(lambda: process.poll() is not None or system_call_of(process.pid) == CALL_NUMBERS["restart"])
                assert process.poll() is None
        finally:
            process.kill()
