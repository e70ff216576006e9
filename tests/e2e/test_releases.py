"""What was written for a release, or stored by one, works with this version. docs/maintaining.md has the rules."""

import json
import os
import re
import shlex

import pytest

from attaching import waiting_server
from harness import AGENT, BUILD, LIBRARIES, LIMPET, ROOT, x86_only
from help_text import read_program
from instrumented import INCLUDE, pool_of

RELEASES = ROOT / "tests" / "releases"


def each(name):
    return pytest.mark.parametrize("path", sorted(RELEASES.glob(f"*/{name}")), ids=lambda path: path.parent.name)


def lines_of(path):
    return [line for line in path.read_text().splitlines() if not line.startswith("#")]


def narrowed(new, old):
    """`new` without the fields that have been added since `old`. Sentences for people may be reworded."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: old[key] if key == "message" else narrowed(new[key], old[key]) for key in old if key in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(narrowed, new, old))
    return new


@each("outputs.txt")
def test_stored_captures_and_baselines_give_the_same_answers(shop, path):
    for name, status, *arguments in map(shlex.split, lines_of(path)):
        new = shop.run(LIMPET, *arguments, status=int(status), cwd=path.parent).stdout
        old = (path.parent / name).read_text()
        if name.endswith(".json"):
            assert narrowed(json.loads(new), json.loads(old)) == json.loads(old), name
        else:
            assert sorted(new.splitlines()) == sorted(old.splitlines()), name


@each("events.txt")
def test_every_field_of_every_stored_event_is_read_alike(shop, path):
    with (path.parent / "every_event.limpet").open("rb") as capture:
        tallies = shop.run(BUILD / "tests" / "event_tally", stdin=capture).stdout.splitlines()
    assert tallies[: len(lines_of(path))] == lines_of(path)
    stored = {line.split()[0] for file in RELEASES.glob("*/events.txt") for line in lines_of(file) if " 0 " not in line}
    assert stored == {line.split()[0] for line in tallies}


def test_every_field_of_a_baseline_is_pinned(shop, acts):
    def fields_of(path):
        return {field for entry in json.loads(path.read_text())["tests"].values() for field in entry}

    suite = "export ACTS='nap=0 leak=9'; LIMPET_TEST=first ./acts --token=a; ./acts --token=b"
    gates = "--no-new-leaks", "--max-zone-time", "nap=1h"
    shop.limpet("check", *gates, "--save-baseline", "new.json", "--", "sh", "-c", suite)
    assert fields_of(shop.folder / "new.json") == set().union(*map(fields_of, RELEASES.glob("*/baseline.json")))


def pinned_calls():
    for path in RELEASES.glob("*/command_lines.txt"):
        for commands, _, words in (line.partition(": ") for line in lines_of(path)):
            yield from ((path.parent, command, shlex.split(words)) for command in commands.split(","))


def test_every_released_option_is_accepted(shop):
    for folder, command, words in pinned_calls():
        assert shop.limpet(command, *words, "--help", cwd=folder).stdout.startswith(f"Usage: limpet {command} ")


@pytest.mark.plain_only
@each("calls.txt")
def test_each_call_ends_with_its_status(shop, path):
    shop.build("known_heap.c", output="app")
    with waiting_server(shop) as server:
        variables = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
        variables |= {"PATH": f"{BUILD}:{os.environ['PATH']}", "PID": str(server.pid), "AGENT": str(AGENT)}
        for status, _, command in (line.partition(" ") for line in lines_of(path)):
            shop.run("bash", "-o", "pipefail", "-c", command, status=int(status), env=variables)


def test_every_option_and_choice_is_pinned():
    pinned = set()
    for _, command, words in pinned_calls():
        pinned |= {(command, word.partition("=")[0]) for word in words}
        pinned |= {(command, *pair) for pair in zip(words, words[1:])}
    for command in read_program(str(LIMPET)).commands:
        for option in command.options:
            long = (command.name, f"--{option.name}")
            letters = {(command.name, f"-{letter}") for letter in option.letter}
            assert {long, *letters, *((*long, choice) for choice in option.choices)} - pinned == set()


@x86_only("arm64 has no symbols of glibc's first versions")
@pytest.mark.parametrize("library", ["liblimpet.so", "libTracyClient.so", "libTracyClient-0.13.so"])
def test_a_library_exports_what_is_pinned_and_no_more(shop, library):
    def exports_of(path):
        return set(shop.run("nm", "-Dj", "--defined-only", path).stdout.split())

    pins = sorted(RELEASES.glob(f"*/{library}.symbols"), key=lambda path: list(map(int, path.parent.name.split("."))))
    assert exports_of(BUILD / library) == set(lines_of(pins[-1]))
    # Only a hook can go, since programs find that function in libc.
    dropped = {symbol for path in pins for symbol in lines_of(path)} - set(lines_of(pins[-1]))
    assert dropped <= {symbol.partition("@")[0] for symbol in exports_of(LIBRARIES / "libc.so.6")}


@each("limpet.h")
@pytest.mark.parametrize("header", ["released", "current"])
@pytest.mark.parametrize("compiler", ["gcc", "g++"])
def test_a_program_for_a_released_header_is_recorded_alike(shop, path, header, compiler):
    source = path.with_name("every_macro.c")
    program = shop.build(source, INCLUDE if header == "current" else f"-I{path.parent}", compiler=compiler)
    capture = shop.record(program)
    assert (shop.run(program).stdout, capture.run.stdout, capture.warnings) == ("0 0 0\n", "0 1 1\n", [])
    assert capture.counts == {"load": 1, "draw": 6, "layer": 6, "text": 6}
    assert capture.zones["load"]["slowest"][0]["text"] == "level 1"
    assert {call["value"] for call in capture.zones["layer"]["slowest"]} < set(range(7))
    figures, arena = capture.json, pool_of(capture, "arena")
    assert (figures["frames"]["count"], [series["count"] for series in figures["frames"]["named"]]) == (6, [1, 6])
    assert (arena["allocations"], arena["peak_bytes"], arena["unfreed_bytes"]) == (3, 150, 7)
    assert (figures["plots"][0]["max"], figures["app_info"]) == (2.5, ["version 1"])
    severities = [message["severity"] for message in figures["messages"]["latest"]]
    assert severities == ["trace", "debug", "info", "warning", "error", "fatal"]


def test_every_public_name_of_the_header_is_pinned():
    def names_in(path):
        return set(re.findall(r"\bLIMPET_\w*[A-Z]\b", path.read_text()))

    used = set().union(*map(names_in, RELEASES.glob("*/every_macro.c")))
    assert names_in(ROOT / "include" / "limpet.h") - used == {"LIMPET_H", "LIMPET_DISABLE"}
