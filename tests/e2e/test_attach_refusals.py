"""`limpet attach` names what is in its way, and leaves the process alone."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from attaching import CALL_NUMBERS, Target, has_agent, marks_of_limpet, needs_root
from harness import needs_32_bits, process_state, wait_until
from stepping import child_named


def assert_refused(target, message, *options, pid=None):
    before = marks_of_limpet(target.pid), has_agent(target.pid)
    capture = target.attach("--for", "10ms", *options, pid=pid, status=1)
    assert capture.run.stderr.startswith(f"limpet: cannot attach to {pid or target.pid}: ")
    assert message in capture.run.stderr and capture.run.stderr.count("\n") == 1
    assert (marks_of_limpet(target.pid), has_agent(target.pid)) == before and not capture.path.exists()


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("", "no process to attach to"),
        ("nginx", "'nginx' is no process id"),
        ("0", "'0' is no process id"),
        ("5 6", "give one process"),
        ("--for 10 5", "expected a time with its unit"),
        ("--tree --no-children 5", "drop one of them"),
        ("--switches 5", "use limpet run"),
    ],
)
def test_a_wrong_call(shop, arguments, message):
    assert message in shop.limpet("attach", *arguments.split(), status=2).stderr


def test_what_is_no_live_process(shop):
    with Target(shop, shop.build("servant.c")) as target, subprocess.Popen("true") as ended:
        target.tell("blocked")
        (thread,) = set(map(int, os.listdir(f"/proc/{target.pid}/task"))) - {target.pid}
        assert_refused(target, f"that is a thread; give its process, {target.pid}", pid=thread)
        assert_refused(target, "there is no such process", pid=int(Path("/proc/sys/kernel/pid_max").read_text()))
        wait_until(lambda: process_state(ended.pid) == "Z")
        assert_refused(target, "it has ended", pid=ended.pid)


def test_a_program_that_cannot_load_the_agent(shop):
    with Target(shop, shop.build("servant.c", "-static")) as target:
        assert_refused(target, "it is statically linked")
        assert " main " in target.attach("--stacks").run.stdout
    source = shop.script("echo.c", "int main(void) { for (char c; read(0, &c, 1) > 0;) write(1, &c, 1); }")
    shop.run("musl-gcc", "-include", "unistd.h", source, "-o", "musl")
    with Target(shop, "./musl") as target:
        assert_refused(target, "another C library than glibc")


@needs_32_bits
def test_a_32_bit_program(shop):
    source = shop.script("pause.s", ".globl _start\n_start: mov $29, %eax\nint $0x80\n")
    shop.run("gcc", "-m32", "-nostdlib", "-static", source, "-o", "pause")
    with subprocess.Popen("./pause", cwd=shop.folder) as process:
        run = shop.limpet("attach", str(process.pid), status=1)
        process.terminate()
    assert "it is a 32-bit program" in run.stderr and process.returncode == -signal.SIGTERM


def test_a_process_that_is_traced_or_recorded(shop):
    servant = shop.build("servant.c")
    with Target(shop, "strace", "-o", "/dev/null", servant) as target:
        assert_refused(target, f"it is already traced by strace (pid {target.pid})", pid=target.children()[0])
    with Target(shop, servant) as target, target.recorded() as capture:
        said = shop.limpet("attach", str(target.pid), status=1).stderr
        target.tell("churn 5")
    assert "limpet is already recording it" in said and capture.json["heap"]["allocations"] == 5
    with Target(shop, *shop.recorder("-q"), servant) as target:
        assert "already recording it" in shop.limpet("attach", str(child_named(target.pid, "servant")), status=1).stderr


@needs_root
def test_each_cause_of_no_permission_is_named(unprivileged_shop):
    shop = unprivileged_shop
    servant, (*as_nobody, limpet) = shop.build("servant.c"), shop.limpet_command
    with Target(shop, servant) as target:
        assert_refused(target, "it belongs to another user, root; run limpet as that user")
        shop.limpet_command = ["setpriv", "--bounding-set=-sys_ptrace", limpet]
        assert_refused(target, "it has capabilities that limpet lacks; limpet needs CAP_SYS_PTRACE")
    with Target(shop, *as_nobody, servant) as target:
        assert_refused(target, "another user, nobody; root needs the capability CAP_SYS_PTRACE")
        shop.limpet_command = [*as_nobody, limpet]
        target.tell("hide")
        assert_refused(target, "it has made itself undumpable")


DENY_PTRACE = """
mount -t tmpfs none /proc/sys/kernel && mkdir /proc/sys/kernel/yama && echo $0 >/proc/sys/kernel/yama/ptrace_scope
exec "$@"
"""


@needs_root
@pytest.mark.plain_only
@pytest.mark.parametrize("scope, message", [(1, "ptrace_scope is 1"), (3, "until the next boot"), (0, "by seccomp")])
def test_a_refusal_by_the_system_is_put_down_to_yama_if_that_is_on(unprivileged_shop, scope, message):
    """Yama's setting is the whole machine's, so this shows limpet another, and has the call fail."""
    shop = unprivileged_shop
    if shop.run("unshare", "-m", "true", status=None).returncode != 0:
        pytest.skip("needs a mount namespace")
    (*as_nobody, limpet), refuser = shop.limpet_command, shop.build("without_ptrace.c")
    shop.limpet_command = ["unshare", "-m", "sh", "-ec", DENY_PTRACE, str(scope), *as_nobody, refuser, limpet]
    with Target(shop, *as_nobody, shop.build("servant.c")) as target:
        assert_refused(target, message)


def test_a_filter_that_cannot_be_read_needs_force(unprivileged_shop):
    shop = unprivileged_shop
    with Target(shop, *shop.limpet_command[:-1], shop.build("servant.c")) as target:
        target.tell("forbid 999")
        assert_refused(target, "it has a seccomp filter, which may kill it")
        assert target.attach("--force", "--for", "10ms").warnings == []


@needs_root
def test_a_filter_that_would_kill_is_never_met(shop):
    with Target(shop, shop.build("servant.c")) as target:
        with target.recorded() as capture:
            target.tell(f"forbid {CALL_NUMBERS['tgkill']}")
        assert capture.warnings == ["not-detached"]
        capture.path.unlink()
        assert_refused(target, "seccomp filter")
        target.tell("churn 1000000")
