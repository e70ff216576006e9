"""Help, wrong calls and bad input."""

import json
import os
import re
import subprocess

import pytest

from harness import AGENT, Capture

COMMANDS = "run attach ctl report view check diff export serve functions symbolize doctor".split()


def fails(shop, *arguments, status):
    """The one line that the command fails with."""
    done = shop.limpet(*arguments, status=status)
    assert done.stdout == "" and done.stderr.startswith("limpet: ") and done.stderr.count("\n") == 1
    return done.stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(shop, command):
    assert re.search(
        rf"^Usage: limpet {command} .*Examples:\n  .*limpet {command} ", shop.limpet(command, "--help").stdout, re.S
    )
    assert f"\n  {command} " in shop.limpet("--help").stdout


def test_a_page_can_go_to_stdout(shop):
    page = shop.limpet("view", "-o", "-", shop.record("true").path).stdout
    assert page.rstrip().endswith("</html>") and os.listdir(shop.folder) == ["test.limpet"]


def test_version(shop):
    assert re.fullmatch(r"limpet \d+\.\d+\.\d+\n", shop.limpet("--version").stdout)


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        ("reprot", 2, "did you mean 'report'"),
        ("./app", 2, "limpet run -- ./app"),
        ("run", 125, "no program"),
        ("run --haep off touch ran", 125, "did you mean --heap"),
        ("run --heap some touch ran", 125, "expected all, off, or a size"),
        ("run --timer=psoix touch ran", 125, "did you mean 'posix'"),
        ("run --cpu 0 touch ran", 125, "from 1 to"),
        ("run --cpu 99999999999999999999 touch ran", 125, "from 1 to"),
        ("run --quiet=yes touch ran", 125, "takes no value"),
        ("run --cpu", 125, "needs a value"),
        ("run --debug-dir missing touch ran", 125, "missing"),
        ("run --no-children --wait-children touch ran", 125, "drop one"),
        ("run -o missing/x touch ran", 125, "cannot write missing/x: No such file or directory; choose"),
        ("run -o . touch ran", 125, "Is a directory"),
        ("run -o /dev/full touch ran", 125, "No space left"),
        ("run no-such-program", 127, "not on the PATH"),
        ("run ./no-such-program", 127, "no such file"),
        ("run /tmp", 126, "is a folder"),
        ("run /etc/passwd", 126, "chmod +x"),
        ("report", 2, "no capture"),
        ("serve --tracy a b", 2, "one capture"),
        ("report --view haep a", 2, "did you mean 'heap'"),
        ("report --top 0 a", 2, "from 1"),
        ("report missing", 1, "cannot read missing"),
        ("report /tmp", 1, "is a folder"),
        ("report /dev/null", 1, "is empty"),
        ("report /etc/passwd", 1, "not a limpet capture"),
        ("run --tracy 9000 touch ran", 125, "write --tracy=9000"),
        ("serve --tracy 9000 a", 2, "write --tracy=9000"),
        ("check --no-leaks --json out.json a", 2, "write --json=out.json"),
        ("check --no-leaks touch --no-create ran", 2, "to run touch, put -- before it"),
        ("check --leaks -- touch ran", 2, "use --no-leaks"),
        ("report --view leak a", 2, "did you mean 'leaks'"),
        ("run --wait touch ran", 125, "did you mean --waits"),
        ("report leaks a", 2, "--view leaks"),
        ("--leaks run", 2, "expected a command before"),
        ("collect", 2, "use 'limpet run'"),
        ("run --max-size 1k touch ran", 125, "at least"),
        ("run --zone-stacks touch ran", 125, "add --zone"),
        ("report --pid me a", 2, "process id"),
        ("report --pool mmap a", 2, "is for the views"),
        ("diff --html - a b", 2, "give --html a file"),
        ("functions", 2, "expected a binary"),
        ("doctor ./app --verbose", 2, "--verbose"),
        ("doctor ./app more", 2, "one program"),
        ("export --format perfetto --pool mmap a", 2, "drop --pool"),
        ("export --format puffin a b", 2, "name one capture"),
        ("export a", 2, "--format folded"),
        ("export --format folded --metric cup a", 2, "did you mean 'cpu'"),
    ],
)
def test_one_line_names_the_cause_and_nothing_runs(shop, arguments, status, words):
    assert words in fails(shop, *arguments.split(), status=status)
    assert list(shop.folder.iterdir()) == []


@pytest.mark.parametrize(
    "text, words", [("#!/no/such/sh\n", "interpreter /no/such/sh"), ("#!/bin/sh\r\n", "line endings")]
)
def test_a_failed_start_keeps_the_old_capture(shop, text, words):
    capture = shop.record("true")
    before = capture.path.read_bytes()
    assert words in fails(shop, "run", "-o", capture.path, shop.script("broken", text), status=127)
    assert capture.path.read_bytes() == before


def test_a_capture_never_replaces_another_kind_of_file(shop):
    source = shop.script("main.c", "int main;")
    assert "is no capture, and would be lost" in fails(shop, "run", "-o", source, "true", status=125)
    assert source.read_text() == "int main;"
    for name, text in ("empty", ""), ("spoilt.limpet", "garbage"):
        path = shop.script(name, text)
        shop.limpet("run", "-o", path, "true")
        shop.limpet("run", "-o", path, "true")


def test_a_capture_in_the_wrong_place_is_called_one(shop):
    path = shop.record("true").path
    assert "--save-baseline" in fails(shop, "check", "--baseline", path, path, status=2)
    assert "limpet report" in fails(shop, "run", path, status=126)


def test_a_program_in_this_folder_needs_its_path(shop):
    shop.script("here", "#!/bin/sh\n")
    assert "write ./here" in fails(shop, "run", "here", status=127)


@pytest.mark.parametrize("command", ["report", "report --json", "export --format csv", "view -o -"])
def test_output_that_cannot_be_written_is_a_failure(shop, command):
    line = f'"$0" {command} "$1" >/dev/full'
    said = shop.run("sh", "-c", line, *shop.limpet_command, shop.record("ls").path, status=1).stderr
    assert "cannot write" in said and said.count("\n") == 1


def test_several_captures_cannot_come_through_a_pipe(shop):
    line = 'cat "$1" | "$0" report "$1" /dev/stdin'
    said = shop.run("sh", "-c", line, *shop.limpet_command, shop.record("ls").path, status=1).stderr
    assert "save it as a file" in said


def test_a_bare_preload_takes_no_operands(shop):
    run = shop.run("/bin/echo", "ran", env={**os.environ, "LD_PRELOAD": str(AGENT), "LIMPET_OPTIONS": "x.limpet"})
    assert run.stdout == "ran\n" and "takes only the options" in run.stderr


def test_a_baseline_without_a_limit_never_passes(shop, acts):
    shop.limpet("check", "--save-baseline", "base.json", "--", acts)
    assert "--max-allocations +5%" in fails(shop, "check", "--baseline", "base.json", "--", acts, status=2)


@pytest.mark.plain_only
def test_a_program_under_another_limpet_is_said_to_be(shop, acts):
    inner = [*shop.limpet_command, "run", "-q", "-o", "inner.limpet", acts]
    assert "acts was started by another limpet" in shop.record("sh", "-c", '"$@"; true', "-", *inner).report()


def test_a_new_capture_replaces_a_longer_one(shop):
    shop.record(shop.build("handoff.c"))
    assert shop.record("true").json["complete"]


def test_two_runs_never_share_a_file(shop):
    with subprocess.Popen(
        [*shop.recorder("-q"), "sh", "-c", "echo; cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as first:
        first.stdout.readline()
        assert "another limpet" in fails(shop, "run", "-o", shop.capture().path, "true", status=125)
        assert shop.capture().warnings == ["still-recording"]
    assert shop.capture().json["complete"]


@pytest.mark.parametrize("options, pattern", [([], "sh.{}.limpet"), (["-o%n-%p-100%%"], "sh-{}-100%")])
def test_the_captures_name(shop, options, pattern):
    pid = shop.limpet("run", *options, "/bin/sh", "-c", "echo $$").stdout.strip()
    assert os.listdir(shop.folder) == [pattern.format(pid)]


def test_a_capture_can_go_through_pipes(shop):
    limpet = shop.limpet_command[0]
    pipeline = f"'{limpet}' run -q -o /dev/stdout {shop.build('known_heap.c')} | '{limpet}' report --json /dev/stdin"
    assert json.loads(shop.run("sh", "-c", pipeline).stdout)["heap"]["allocations"] == 1025


def test_odd_bytes_in_paths_and_arguments(shop):
    odd = os.fsdecode(b"a b:c\xff\x1b[31m\n;'")
    (shop.folder / odd).mkdir()
    program = shop.build("known_heap.c", "-s", output=f"{odd}/{odd}")
    path = shop.folder / odd / f"{odd}.limpet"
    run = shop.limpet("run", "-o", path, program, odd)
    capture = Capture(shop, path)
    assert capture.json["processes"][0]["command"][1] == odd.replace("\udcff", "\ufffd")
    assert sum(capture.stacks().values()) == 1025
    views = [capture.report("--view", view) for view in ("summary", "heap", "peak", "cpu", "processes")]
    for text in run.stderr, capture.report("--json"), *views:
        assert "\x1b" not in text and "\udcff" not in text
    assert r"a b:c\xff\x1b[31m\x0a" in run.stderr


def test_export_guards_the_capture_and_names_what_is_missing(shop):
    path = shop.record("true", options=["--cpu", "off"]).path
    assert "the capture itself" in fails(shop, "export", "--format", "folded", "-o", path, path, status=1)
    assert "--cpu off" in fails(shop, "export", "--format", "folded", "--metric", "cpu", path, status=1)
    assert "no process" in fails(shop, "report", "--process", "other", path, status=1)
    assert shop.capture().json["complete"]


def test_a_program_that_cannot_be_loaded_keeps_the_old_capture(shop):
    library = shop.build("plugins.c", "-DPLUGIN=any", "-DROOM=1", "-shared", "-fPIC", output="libgone.so")
    program = shop.build("known_heap.c", "-Wl,--no-as-needed", library)
    library.unlink()
    before = shop.record("true").path.read_bytes()
    assert shop.record(program, status=127).path.read_bytes() == before
