"""The collector's death, and a capture that is taken away, are reported, and nothing is left behind."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness import Capture, process_state, wait_until
from stepping import child_named, preloaded, read_line, stepping, stepping_under


def record_a_step(shop, program):
    program.step(1000)
    shop.limpet("ctl", str(program.pid), "mark", "written")


def socket_of(pid):
    name = re.search(r"memfd:limpet-([0-9a-f]{16})", Path(f"/proc/{pid}/maps").read_text())[1]
    path = Path(f"/tmp/limpet-{name}")
    assert path.is_socket()
    return path


def bare_collector(pid):
    """The one that has the same shared memory."""
    name = socket_of(pid).name
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if (folder / "comm").read_text() == "limpet-collect\n" and name in (folder / "maps").read_text():
                return int(folder.name)
        except OSError:
            pass


def checker(shop):
    return [*shop.limpet_command, "check", "--max-peak", "1G", "-o", shop.capture().path, "--"]


@pytest.mark.plain_only
@pytest.mark.parametrize("command, status", [(["run"], 7), (["run", "-q"], 7), (["check", "--max-peak", "1G"], 2)])
def test_a_collector_that_runs_out_of_memory(shop, command, status):
    limpet = [*shop.limpet_command, *command, "-o", "test.limpet", "--", shop.build("many_stacks.c"), "22"]
    run = shop.run("sh", "-c", 'ulimit -v 150000; exec "$@"', "sh", *limpet, status=status)
    assert "the collector ran out of memory, so test.limpet ends early" in run.stderr
    assert not shop.capture().json["complete"] and "cut-short" in shop.capture().warnings


def test_a_large_collector_is_the_first_to_go_when_memory_runs_out(shop):
    script = f"{shop.build('many_stacks.c')} 20; echo; read _"
    with subprocess.Popen([*shop.recorder("-q"), "sh", "-c", script], stdin=-1, stdout=-1) as limpet:
        limpet.stdout.readline()
        collector = child_named(limpet.pid, "limpet-collect")
        wait_until(lambda: Path(f"/proc/{collector}/oom_score_adj").read_text() == "1000\n")
        assert Path(f"/proc/{limpet.pid}/oom_score_adj").read_text() == Path("/proc/self/oom_score_adj").read_text()
        os.kill(collector, signal.SIGKILL)


def test_a_killed_collector_is_reported_at_once_and_its_capture_summarized(shop):
    with stepping(shop) as program:
        record_a_step(shop, program)
        socket = socket_of(program.pid)
        os.kill(program.collector, signal.SIGKILL)
        assert "the collector was killed (Killed)" in program.next_warning()
        wait_until(lambda: not socket.exists())
        assert shop.capture().warnings == ["cut-short"]
        assert re.search(r"1,000 .* step", program.finish())


def test_under_a_bare_preload_too(shop):
    with stepping_under(shop, *preloaded("-o", "test.limpet")) as program:
        record_a_step(shop, program)
        socket = socket_of(program.pid)
        os.kill(bare_collector(program.pid), signal.SIGKILL)
        assert "the collector was killed" in program.next_warning()
        wait_until(lambda: not socket.exists())
        program.step(1000000)
        program.finish()


@pytest.mark.parametrize("fault, cause", [("_exit(0)", "exited early, with status 0"), ("abort()", "(Aborted)")])
def test_an_older_capture_does_not_stand_in_for_a_collector_that_ended_early(shop, acts, fault, cause):
    shop.run(*checker(shop), acts)
    source = shop.folder / "fault.c"
    source.write_text(f"#include <stdlib.h>\n#include <unistd.h>\npid_t setsid(void) {{ {fault}; }}\n")
    options = os.environ["ASAN_OPTIONS"] + ":verify_asan_link_order=0"
    faulty = {**os.environ, "LD_PRELOAD": shop.build(source, "-shared", "-fPIC"), "ASAN_OPTIONS": options}
    assert cause in shop.run(*checker(shop), acts, env=faulty, status=2).stderr
    shop.limpet("check", "--max-peak", "1G", shop.capture().path, status=2)
    assert cause in shop.record("sh", "-c", "exit 3", env=faulty, status=3).run.stderr


def test_no_socket_stays_when_the_job_and_the_collector_are_killed(shop):
    with stepping(shop) as program:
        socket, collector = socket_of(program.pid), program.collector
        os.kill(collector, signal.SIGSTOP)
        wait_until(lambda: process_state(collector) == "T")
        os.killpg(program.limpet.pid, signal.SIGKILL)
        os.kill(collector, signal.SIGKILL)
    wait_until(lambda: not socket.exists())


def test_no_socket_stays_when_an_attach_is_killed(shop):
    with stepping_under(shop) as program:
        command = [*shop.limpet_command, "attach", "-o", shop.capture().path, str(program.pid)]
        with subprocess.Popen(command, stderr=subprocess.PIPE) as limpet:
            assert "recording" in read_line(limpet.stderr)
            socket = socket_of(limpet.pid)
            limpet.kill()
        wait_until(lambda: not socket.exists())
        program.finish()


def replace(path):
    path.with_name("new").write_text("mine")
    path.with_name("new").rename(path)


def overwrite(path):
    path.write_text("mine")


def scribble(path, offset=0):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"mine")


@pytest.mark.parametrize(
    "act, name",
    [(Path.unlink, "test.limpet"), (replace, "test.recovered.limpet"), (overwrite, "test.recovered.limpet")],
    ids=["deleted", "replaced", "overwritten"],
)
def test_a_capture_that_is_taken_away_is_recovered(shop, act, name):
    path = shop.capture().path
    with stepping(shop) as program:
        record_a_step(shop, program)
        act(path)
        assert "test.limpet was deleted or replaced" in program.next_warning()
        program.step(234)
        said = program.finish()
    capture = Capture(shop, shop.folder / name)
    assert (capture.json["complete"], capture.under("step")) == (True, 1234) and said.endswith(f"{name}\n")
    assert capture.path.stat().st_mode & 0o777 == 0o600
    assert capture.path == path or path.read_text() == "mine"


@pytest.mark.parametrize(
    "script, name",
    [
        ("rm out/c", "out/c"),
        ("mv out/c moved", "moved"),
        ("rm -r out", "c.recovered.limpet"),
        ("rm out/c; touch out/c out/c.recovered.limpet", "out/c.recovered-2.limpet"),
    ],
)
def test_the_program_takes_it_away(shop, script, name):
    (shop.folder / "out").mkdir()
    run = shop.limpet("run", "-q", "-o", "out/c", "sh", "-c", script, env={**os.environ, "TMPDIR": shop.folder})
    assert "during the run" in run.stderr and name in run.stderr and Capture(shop, shop.folder / name).json["complete"]


def test_the_launcher_recovers_it_for_a_dead_collector(shop):
    with stepping(shop, "-q") as program:
        record_a_step(shop, program)
        os.kill(program.collector, signal.SIGKILL)
        shop.capture().path.unlink()
        assert "written again" in program.finish()
    assert shop.capture().under("step") == 1000


@pytest.mark.parametrize("act, name", [(Path.unlink, "test.limpet"), (replace, "test.recovered.limpet")])
def test_and_summarizes_what_it_has_recovered(shop, act, name):
    with stepping(shop) as program:
        record_a_step(shop, program)
        os.kill(program.collector, signal.SIGKILL)
        act(shop.capture().path)
        assert re.search(r"1,000 .* step", program.finish())
    assert Capture(shop, shop.folder / name).under("step") == 1000


def test_the_launcher_notices_an_overwrite_for_a_dead_collector(shop):
    with stepping(shop, "-q") as program:
        record_a_step(shop, program)
        os.kill(program.collector, signal.SIGKILL)
        scribble(shop.capture().path)
        assert "the capture is lost" in program.finish()


@pytest.mark.parametrize("offset", [0, 500])
def test_an_overwrite_that_keeps_the_size_is_noticed(shop, offset):
    with stepping(shop, "-q") as program:
        record_a_step(shop, program)
        assert shop.capture().path.stat().st_size > offset + 4
        scribble(shop.capture().path, offset)
        assert "the capture is in" in program.finish()
    capture = Capture(shop, shop.folder / "test.recovered.limpet")
    assert (capture.json["complete"], capture.under("step")) == (True, 1000)


def test_a_gate_judges_the_run_and_not_its_replacement(shop, acts):
    shop.limpet("run", "-o", "small.limpet", acts)
    script = f"{shop.build('busy_server.c')} 10000 log; mv small.limpet test.limpet"
    gate = ["check", "--max-allocations", "5000", "--json", "-o", "test.limpet", "--", "sh", "-c", script]
    assert "busy_server" in shop.limpet(*gate, status=1).stdout


@pytest.mark.parametrize("act", [overwrite, scribble])
def test_a_large_capture_that_is_overwritten_is_reported_lost(shop, act):
    path = shop.capture().path
    with stepping_under(shop, *checker(shop)) as program:
        while path.stat().st_size < 5 << 20:
            program.step(1000000)
        record_a_step(shop, program)
        act(path)
        left = path.read_bytes()
        program.step(1)
        assert "the capture is lost" in program.next_warning()
        program.finish(status=2)
    assert path.read_bytes() == left
