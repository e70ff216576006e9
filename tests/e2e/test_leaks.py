"""The scan finds the blocks that nothing points to, and no others.

A program in tests/programs/leaks has the first of these lines, and may have the others:
    // lost: N M           the bytes that it loses directly, and indirectly
    // valgrind: N, WHY    what valgrind finds, if that is not their sum
    // libraries: N        also build it with -DLIBRARY=1 and so on, as library1.so and so on
"""

import os
import re

import pytest

from harness import PROGRAMS
from test_heap import ALLOCATORS

SOURCES = sorted(path for path in (PROGRAMS / "leaks").iterdir() if path.suffix != ".h")
LEAKS = ["-q", "--leaks"]


def directive(source, name):
    found = re.search(rf"^// {name}: ([\d ]+)", source.read_text(), re.MULTILINE)
    return [int(word) for word in found[1].split()] if found else None


def build(shop, source, *flags):
    for number in range(1, (directive(source, "libraries") or [0])[0] + 1):
        shop.build(source, "-shared", "-fPIC", f"-DLIBRARY={number}", "-w", output=f"library{number}.so")
    return shop.build(source, "-Wno-unused-function", *flags)


def lost(heap):
    return [heap["leaked_bytes"] - heap["indirectly_leaked_bytes"], heap["indirectly_leaked_bytes"]]


def lost_for_valgrind(shop, *command):
    said = shop.run("valgrind", "--fair-sched=yes", *command).stderr
    assert "HEAP SUMMARY" in said
    return sum(int(size.replace(",", "")) for size in re.findall(r"(?:definitely|indirectly) lost: ([\d,]+)", said))


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_the_lost_bytes_are_the_true_ones(shop, source):
    program, truth = build(shop, source), directive(source, "lost")
    for options in [], ["--cpu", "off", "--locks", "off"], ["--cpu", "10000", "--zone", "work", "--waits"]:
        assert lost(shop.record(program, options=[*LEAKS, *options]).json["heap"]) == truth, options


@pytest.mark.plain_only
@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_valgrind_finds_the_same(shop, source):
    expected = directive(source, "valgrind") or [sum(directive(source, "lost"))]
    assert [lost_for_valgrind(shop, build(shop, source))] == expected


@pytest.mark.plain_only
@pytest.mark.parametrize(
    "command",
    [
        ["sort", "-n", "numbers"],
        ["perl", "-e", "my %seen = map { $_, 1 } 1..100"],
        ["sed", "s/1/one/", "numbers"],
        ["sqlite3", ":memory:", "create table t(a); insert into t values(1); select * from t"],
        ["xz", "-T2", "-0", "-kf", "numbers"],
        ["bash", "-c", "words=(a b c); echo ${words[1]}"],
    ],
    ids=lambda command: command[0],
)
def test_real_programs_lose_what_valgrind_says(shop, command):
    (shop.folder / "numbers").write_text("3\n1\n2\n")
    expected = lost_for_valgrind(shop, *command)
    assert shop.record(*command, options=LEAKS).json["heap"]["leaked_bytes"] == expected


FORM = """<ui version="4.0"><class>Form</class><widget class="QLabel" name="Form">
<property name="text"><string>Hello</string></property></widget></ui>"""
QT = "/usr/lib/qt5/bin/"


# Under valgrind, GLib adds a word to each object that has private data. `gio list` loses one such object.
@pytest.mark.soak
@pytest.mark.plain_only
@pytest.mark.parametrize(
    "command, leaks, padding",
    [
        (["update-desktop-database", "."], True, 0),
        (["gio", "list", "empty"], True, 8),
        (["gio", "info", "a.desktop"], False, 0),
        (["desktop-file-validate", "a.desktop"], False, 0),
        ([QT + "qtdiag"], True, 0),
        ([QT + "lupdate", "form.cpp", "-ts", "form.ts"], True, 0),
        ([QT + "uic", "form.ui"], False, 0),
    ],
    ids=lambda value: "-".join(value[:2]).removeprefix(QT) if isinstance(value, list) else "",
)
def test_programs_of_glib_and_qt_lose_what_valgrind_says(shop, monkeypatch, command, leaks, padding):
    (shop.folder / "a.desktop").write_text("[Desktop Entry]\nType=Application\nName=A\nExec=a\nMimeType=text/plain;\n")
    (shop.folder / "form.ui").write_text(FORM)
    (shop.folder / "form.cpp").write_text('void greet() { QObject::tr("Hello"); }\n')
    (shop.folder / "empty").mkdir()
    for name, value in {
        "QT_QPA_PLATFORM": "offscreen",
        "XDG_RUNTIME_DIR": str(shop.folder),
        "GIO_USE_VFS": "local",
        "DBUS_SESSION_BUS_ADDRESS": "disabled:",
    }.items():
        monkeypatch.setenv(name, value)
    expected = lost_for_valgrind(shop, *command)
    assert (expected > 0) == leaks
    (shop.folder / "form.ts").unlink(missing_ok=True)
    assert shop.record(*command, options=LEAKS).json["heap"]["leaked_bytes"] == expected - padding


@pytest.mark.plain_only
@pytest.mark.parametrize(
    "name",
    "busy_threads cached containers cycle dead_threads freed_holder in_mappings in_own_break in_tls interior "
    "large_blocks libc_caches on_other_stacks plain reallocated grown_over_freed stale_in_slack tagged".split(),
)
def test_other_allocators_lose_the_same(shop, name):
    (source,) = (source for source in SOURCES if source.stem == name)
    program = build(shop, source)
    for allocator in ALLOCATORS:
        capture = shop.record(program, options=LEAKS, env={**os.environ, "LD_PRELOAD": allocator})
        assert lost(capture.json["heap"]) == directive(source, "lost"), allocator


TUNABLES = (
    "hugetlb=1 hugetlb=2 mmap_threshold=0 mmap_max=0 tcache_count=0 tcache_max=24 mxfast=0 arena_max=1 top_pad=0 "
    "trim_threshold=0 perturb=165 check=3"
).split()


@pytest.mark.plain_only
@pytest.mark.parametrize(
    "name", "blocked_break cached freed_holder freed_holder_in_thread grown_over_freed large_blocks list".split()
)
def test_no_tunable_of_glibc_changes_what_is_lost(shop, name):
    source = PROGRAMS / "leaks" / f"{name}.c"
    program = build(shop, source)
    for tunable in TUNABLES:
        checker = {"LD_PRELOAD": "libc_malloc_debug.so.0"} if tunable.startswith("check") else {}
        environment = {**os.environ, "GLIBC_TUNABLES": f"glibc.malloc.{tunable}", **checker}
        capture = shop.record(program, options=LEAKS, env=environment)
        assert lost(capture.json["heap"]) == directive(source, "lost"), tunable


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("name", ["stale_in_text_buffer", "in_char_arrays"])
def test_arrays_of_char_are_found_in_unoptimised_frames_too(shop, name, compiler):
    source = PROGRAMS / "leaks" / f"{name}.c"
    for level in "-O0", "-O2":
        program = shop.build(source, "-w", level, compiler=compiler)
        assert lost(shop.record(program, options=LEAKS).json["heap"]) == directive(source, "lost"), level


@pytest.fixture
def leaky(shop):
    return shop.build("leaky.c", "-Wno-unused-function")


def lost_by_process(capture):
    return [process["heap"]["leaked_bytes"] for process in capture.json["processes"]]


def test_a_forked_child_is_blamed_only_for_its_own_blocks(shop, leaky):
    for way in "fork", "fork,_exit":
        capture = shop.record(leaky, way, options=LEAKS)
        assert (lost_by_process(capture), capture.warnings) == ([100, 37], []), way
        assert (capture.under("in_parent", "leaked-bytes"), capture.under("in_child", "leaked-bytes")) == (100, 37)


@pytest.mark.parametrize(
    "way, truth",
    {
        "free": [[500, 0]],
        "drop": [[0, 500]],
        "reuse": [[500, 0]],
        "grandchild": [[0, 0], [500, 0]],
        "later": [[500, 0]],
        "later,busy": [[500, 0]],
        "later,orphan": [[500, 0]],
        "threads": [[0, 0]] * 20,
        "bare": [[0, 0]],
    }.items(),
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_a_child_has_inherited_hides_no_leak_and_makes_none(shop, way, truth):
    program = shop.build("inherited_blocks.c", "-Wno-unused-function")
    capture = shop.record(program, way, options=[*LEAKS, "--wait-children"])
    assert [lost(process["heap"]) for process in capture.json["processes"]] == [[0, 0], *truth]


def test_the_stacks_that_a_child_has_inherited_are_roots(shop):
    program = shop.build("forks_from_thread.c", "-Wno-unused-function")
    assert lost_by_process(shop.record(program, options=LEAKS)) == [0, 0]


def test_children_that_borrow_the_memory_do_no_harm(shop, leaky):
    capture = shop.record(leaky, "borrow", options=LEAKS)
    assert (lost_by_process(capture), capture.warnings) == ([100, 0], [])


def test_what_exec_does_away_with_is_no_leak(shop, leaky):
    capture = shop.record(leaky, "exec", "true", options=LEAKS)
    assert (lost_by_process(capture), capture.json["heap"]["leaked_bytes"], capture.warnings) == ([None, 0], 0, [])


def test_a_vast_shared_mapping_is_scanned_but_not_filled_in(shop, leaky):
    for way in "share", "share,no-pread":
        with open(os.memfd_create("holes"), "wb") as holes:
            holes.truncate(1 << 30)
            assert lost_by_process(shop.record(leaky, way, options=LEAKS, stdin=holes)) == [100], way
            assert os.fstat(holes.fileno()).st_blocks * 512 <= 4 << 20, way


@pytest.mark.parametrize("way", ["syscall", "thread,chroot", "thread,no-descriptors", "thread,no-open"])
def test_a_process_is_scanned_however_it_is_confined_and_ends(shop, leaky, way):
    capture = shop.record(leaky, way, options=LEAKS, status=None)
    if capture.run.returncode == 77:
        pytest.skip("chroot needs root")
    assert (capture.run.returncode, lost_by_process(capture), capture.warnings) == (0, [100], [])


def test_the_parent_in_daemon_is_scanned(shop, leaky):
    capture = shop.record(leaky, "daemon", options=[*LEAKS, "--wait-children"])
    assert (lost_by_process(capture), capture.warnings) == ([100, 0], [])


def test_a_handler_that_has_interrupted_the_allocator_may_end_the_process(shop):
    program = shop.build("exit_in_allocator.c", "-Wno-unused-function")
    assert lost_by_process(shop.record(program, options=LEAKS)) == [128]
    assert lost_by_process(shop.record(program, "frees", options=LEAKS)) == [None]


def assert_not_scanned(capture, why, *selection):
    report, view = capture.figures(*selection), capture.report("--view", "leaks", *selection)
    assert [report["heap"][key] for key in ("leaked_bytes", "leaked_allocations", "by_leaked_bytes")] == [None] * 3
    assert report["heap"]["unscanned_processes"] == 1
    assert any(why in warning["message"] for warning in report["warnings"]), report["warnings"]
    assert re.search(r"Leaks +unknown; 1 process was not scanned", view) and why in " ".join(view.split())
    capture.shop.limpet("export", "--format=folded", "--metric=leaked-bytes", *selection, capture.path, status=1)


@pytest.mark.parametrize(
    "way, status, why",
    [
        ("kill", -9, "it died by a signal"),
        ("crash", -6, "it died by a signal"),
        ("raw-exit", 0, "it was not seen to call exit or _exit"),
        ("no-pread,no-futex", 0, "it could not read /proc"),
        ("no-mmap", 0, "it had no memory to spare"),
        ("unseen", 0, "some of its frees may not have been recorded"),
    ],
)
def test_a_process_that_was_not_scanned_is_never_clean(shop, leaky, way, status, why):
    capture = shop.record(leaky, way, options=["--leaks"], status=None)
    assert capture.run.returncode == status and "1 process was not scanned" in capture.run.stderr
    assert lost_by_process(capture) == [None] and "not-scanned" in capture.warnings
    assert_not_scanned(capture, f"leaky was not scanned for leaks: {why}")


def test_a_program_with_its_own_allocator_is_not_scanned(shop):
    assert_not_scanned(shop.record(shop.build("stress/own_malloc.c"), options=LEAKS), "an allocator of its own")


def test_a_program_that_was_not_recorded_is_not_scanned(shop):
    shop.build("nothing.c", "-static", "-nostdlib")
    capture = shop.record("env", "./nothing", options=LEAKS, status=7)
    assert_not_scanned(capture, "statically linked")
    assert capture.figures("--exclude-process", "nothing")["heap"]["leaked_bytes"] == 0


def test_a_child_that_still_runs_leaves_the_total_open(shop, leaky):
    reading, writing = os.pipe()
    with open(reading, "rb") as stdin, open(writing, "wb"):
        capture = shop.record(leaky, "outlive", options=LEAKS, stdin=stdin)
    heap = capture.json["heap"]
    assert (lost_by_process(capture), heap["leaked_bytes"], heap["unscanned_processes"]) == ([100, None], 100, 1)
    assert "100 B in 1 block, of which 0 B indirectly; 1 process was not scanned" in capture.report()
    assert_not_scanned(capture, "it was still running", "--pid", str(capture.json["processes"][1]["pid"]))
