"""Tools, language runtimes and sanitizers: each behaves as it does natively, and its profile makes sense."""

import os
import re
import signal

import pytest

from harness import MACHINE
from real import (
    REAL,
    assert_stacks_are_whole,
    assert_whole,
    programs,
    record_like_native,
    thread_names,
    truncated_share,
)


def without_numbers(text):
    """Takes out addresses and the ids of processes and threads."""
    return re.sub(r"0x[0-9a-f]+|\d+", "N", text)


def test_bash(shop):
    capture = record_like_native(shop, "bash", REAL / "shell.bash", status=3)
    assert "got USR1\ngot URG\n" in capture.run.stdout
    assert_whole(capture)
    assert_stacks_are_whole(capture)
    assert set(programs(capture)) == {"bash", "seq", "sort", "tail", "yes", "head", "cat", "ls"}
    ends = {(process["command"][0], process["exit_status"], process["signal"]) for process in capture.json["processes"]}
    assert {("bash", 3, None), ("bash", 5, None), ("bash", 127, None), ("yes", None, signal.SIGPIPE)} <= ends
    assert capture.under("assign_array_element") >= 30000
    assert capture.under("execute_command", "cpu") > 0


MAKEFILE = """\
program: one.o two.o three.o main.o
\tg++ $^ -o $@
main.o:
\techo 'int main() {}' | g++ -xc++ -c - -o $@
%.o: unit.cpp
\tg++ -O1 -DNAME=$* -c $< -o $@
"""
UNIT = """\
#include <map>
#include <string>
int NAME(std::map<std::string, int> &counts) { return ++counts[std::to_string(counts.size())]; }
"""


def test_make_with_two_jobs(shop):
    (shop.folder / "Makefile").write_text(MAKEFILE)
    (shop.folder / "unit.cpp").write_text(UNIT)
    make = ["make", "-j2", "--always-make", "--no-builtin-rules", "--silent"]
    shop.run(*make)
    native = (shop.folder / "program").read_bytes()
    (shop.folder / "program").unlink()
    capture = shop.record(*make, options=["-q"])
    assert (capture.run.stdout, capture.run.stderr) == ("", "")
    assert (shop.folder / "program").read_bytes() == native
    assert_whole(capture)
    assert_stacks_are_whole(capture)
    found = programs(capture)
    assert [found[name] for name in ("cc1plus", "as", "collect2", "ld")] == [4, 4, 1, 1]
    assert {process["exit_status"] for process in capture.json["processes"]} <= {0, None}
    assert capture.under("c_parse_file") > 10000
    assert capture.under("c_parse_file", "cpu") > 0


def test_git(shop):
    capture = record_like_native(shop, REAL / "history.sh", status=1)
    assert capture.run.stdout.count(" Step ") == 5
    assert_whole(capture)
    assert_stacks_are_whole(capture)
    gits = [process for process in capture.json["processes"] if os.path.basename(process["command"][0]) == "git"]
    assert {"commit", "pack-objects", "index-pack", "fsck"} <= {process["command"][1] for process in gits}
    assert [len(process["threads"]) for process in gits if process["command"][1] == "grep"] == [3]
    assert capture.under("deflateInit_") > 100
    assert capture.under("deflate", "cpu") > 0


def test_node(shop):
    capture = record_like_native(shop, "node", REAL / "service.js", status=3)
    assert capture.run.stdout.endswith("SIGUSR2\n")
    assert_whole(capture, ["unseen-memory"])
    assert set(programs(capture)) == {"node", "echo"}
    assert capture.under("node::worker::Worker::Run") > 100
    assert truncated_share(capture, "allocations") < 0.01 and truncated_share(capture, "cpu") < 0.1
    generated = [stack for stack in capture.stacks("cpu") if stack[-1] == "[generated code]"]
    assert any("node::Start" in stack for stack in generated)
    assert any("node::worker::Worker::Run" in stack for stack in generated)


def record_rust(shop, *arguments, status=0):
    shop.run("rustc", "-O", "-g", "--edition=2021", REAL / "words.rs")
    environment = {**os.environ, "RUST_BACKTRACE": "1"}
    capture = record_like_native(shop, "./words", *arguments, status=status, scrub=without_numbers, env=environment)
    assert_whole(capture)
    assert {"words", "left", "right"} <= thread_names(capture.json["processes"][0])
    assert capture.under("words::make_boxes") == 2 * 5001
    assert capture.under("words::scramble", "cpu") > 0
    return capture


def test_rust(shop):
    capture = record_rust(shop)
    assert_stacks_are_whole(capture)
    assert capture.json["heap"]["by_allocations"][0]["file"].endswith("words.rs")


def test_a_rust_panic_has_its_own_backtrace_and_is_no_crash(shop):
    capture = record_rust(shop, "panic", status=101)
    assert "caught: true" in capture.run.stdout and "words::main" in capture.run.stderr
    assert_stacks_are_whole(capture)
    assert capture.json["crashes"] == []


@pytest.mark.parametrize("way, thread", [("overflow", "words"), ("thread-overflow", "deep")])
def test_rust_still_tells_a_stack_overflow(shop, way, thread):
    capture = record_rust(shop, way, status=-signal.SIGABRT)
    assert "has overflowed its stack" in capture.run.stderr
    (crash,) = capture.json["crashes"]
    assert (crash["signal"], crash["thread_name"]) == (signal.SIGABRT, thread)
    assert "words::descend" in {frame["function"] for frame in crash["stack"]}


@pytest.fixture
def sanitizer_shop(shop, monkeypatch):
    """A workshop in which sanitizers report on stderr. Their symbolizers would be further processes."""
    for variable in ("ASAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"):
        monkeypatch.setenv(variable, "symbolize=0")
    return shop


def verdict(report):
    """A sanitizer's report without its stacks, which may show the agent's hooks, and what differs by chance."""
    varying = r"\s*#\d|(=>|  )0x|$|  As if synchronized"
    return [without_numbers(line) for line in report.splitlines() if not re.match(varying, line)]


@pytest.mark.plain_only
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    "sanitizer, mistake, status, finding",
    [
        ("address", "none", 0, ""),
        ("address", "overflow", 1, "heap-buffer-overflow"),
        ("address", "leak", 1, "77 byte(s) leaked in 1 allocation"),
        ("address", "segv", 1, "SEGV on unknown address"),
        pytest.param("thread", "none", 0, "", marks=pytest.mark.soak),
        pytest.param("thread", "race", 66, "data race", marks=pytest.mark.soak),
        pytest.param("undefined", "undefined", 0, "signed integer overflow", marks=pytest.mark.soak),
    ],
)
def test_a_sanitizer_finds_what_it_finds_natively(sanitizer_shop, compiler, sanitizer, mistake, status, finding):
    program = sanitizer_shop.build("real/sanitized.c", f"-fsanitize={sanitizer}", compiler=compiler)
    capture = record_like_native(sanitizer_shop, program, mistake, status=status, scrub=verdict)
    assert finding in capture.run.stderr
    has_allocator = sanitizer != "undefined"
    assert_whole(capture, ["sanitizer"] * has_allocator)
    parent, child = capture.json["processes"]
    assert (parent["exit_status"], child["exit_status"]) == (status, 3)
    assert "worker" in thread_names(parent)
    assert capture.under("spin", "cpu") > 0 and truncated_share(capture, "cpu") < 0.05
    assert capture.json["heap"] is None if has_allocator else capture.under("churn") == 1000


@pytest.mark.plain_only
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("source", ["own_options.c", "loads_library.c"])
def test_a_sound_program_passes_address_sanitizer(sanitizer_shop, compiler, source):
    program = sanitizer_shop.build(f"real/{source}", "-fsanitize=address", compiler=compiler)
    assert_whole(record_like_native(sanitizer_shop, program), ["sanitizer"])


@pytest.mark.soak
def test_an_emulator_is_recorded_and_its_guest_is_not(shop):
    capture = record_like_native(shop, f"qemu-{MACHINE}", shop.build("stress/no_eintr.c"))
    assert set(programs(capture)) == {f"qemu-{MACHINE}"} and "overwritten" not in capture.warnings


@pytest.fixture
def build_go(shop, tmp_path_factory):
    def build(source, *flags, cgo="1"):
        cache = tmp_path_factory.getbasetemp() / "go-cache"
        environment = {**os.environ, "GOCACHE": str(cache), "GOPROXY": "off", "CGO_ENABLED": cgo}
        shop.run("go", "build", *flags, "-o", source, REAL / f"{source}.go", env=environment)
        return shop.folder / source

    return build


@pytest.fixture
def go_program(build_go):
    return build_go("mixed")


@pytest.mark.parametrize(
    "flags, cgo",
    [
        (["-ldflags=-linkmode=external"], "1"),
        (["-ldflags=-linkmode=external -buildid="], "1"),
        pytest.param(["-buildmode=pie"], "0", marks=pytest.mark.soak),
    ],
    ids=["with cgo", "without Go's note", "without cgo"],
)
def test_go_gets_its_own_signals_and_no_others(shop, build_go, flags, cgo):
    capture = record_like_native(shop, build_go("signals", *flags, cgo=cgo))
    assert capture.run.stdout == "recovered: true\nother signals: 0\n"
    assert cgo == "0" or capture.json["cpu"]["samples"] > 0


@pytest.mark.soak
@pytest.mark.parametrize(
    "way, status, said",
    [("plain", 0, "called back"), ("preempt", 0, "preempted"), ("panic", 2, "on purpose"), ("nil", 2, "nil pointer")],
)
def test_go_with_cgo(shop, go_program, way, status, said):
    capture = record_like_native(shop, go_program, way, status=status, scrub=without_numbers)
    assert said in capture.run.stdout + capture.run.stderr
    assert_whole(capture, ["unseen-memory"])
    assert set(programs(capture)) == {"mixed", "echo"}
    assert capture.under("c_churn") == 4000
    assert capture.under("c_spin", "cpu") > 0 and capture.under("main.scramble", "cpu") > 0
    assert capture.json["crashes"] == []


@pytest.mark.soak
def test_go_functions_have_their_callers(shop, go_program):
    assert any(stack[-2:] == ("main.main.func1", "main.scramble") for stack in shop.record(go_program).stacks("cpu"))


@pytest.mark.soak
def test_c_that_go_calls_has_no_false_callers(shop, go_program):
    callers = {name for stack in shop.record(go_program).stacks() if "c_churn" in stack for name in stack}
    assert "c_churn" in callers and not callers & {"[generated code]", "runtime.park_m"}


@pytest.mark.soak
def test_java_with_null_pointers_in_hot_code(shop):
    shop.run("javac", "-d", ".", REAL / "Nulls.java")
    capture = record_like_native(shop, "java", "-XX:-UsePerfData", "-cp", ".", "Nulls", status=3)
    assert "2900 caught\noverflowed\n" in capture.run.stdout
    assert_whole(capture, ["unseen-memory"])
    assert set(programs(capture)) == {"java", "jspawnhelper", "echo"}
    assert {"thrower", "VM Thread", "C2 CompilerThre"} <= thread_names(capture.json["processes"][0])
    assert capture.json["crashes"] == []
    assert capture.under("Java_java_util_zip_Deflater_init") >= 100
    assert truncated_share(capture, "allocations") < 0.05
    # Compiled Java has neither tables nor a frame pointer, so only the virtual machine's own stacks must be whole.
    cpu = capture.stacks("cpu")
    assert any(stack[-1] == "[generated code]" for stack in cpu)
    assert {stack[0] == "[truncated]" for stack in cpu if "CompileBroker::compiler_thread_loop" in stack} == {False}


@pytest.mark.soak
@pytest.mark.parametrize(
    "zone, command", [("libc:*", ["bash", REAL / "shell.bash"]), ("*node*:*", ["node", REAL / "service.js"])]
)
def test_with_every_function_hooked(shop, zone, command):
    capture = shop.record(*command, options=["-q", "--zone", zone, "--min-zone", "1ms"], status=3)
    assert capture.run.stdout == shop.run(*command, status=3).stdout and len(capture.counts) > 200
