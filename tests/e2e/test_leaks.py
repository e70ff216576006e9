"""The scan finds the blocks that nothing points to, and no others."""

import re

import pytest

from harness import PROGRAMS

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
def test_the_lost_bytes_are_the_true_ones_and_valgrinds(shop, source):
    program, truth = build(shop, source), directive(source, "lost")
    for options in [], ["--cpu", "off", "--locks", "off"], ["--cpu", "10000", "--zone", "work", "--waits"]:
        assert lost(shop.record(program, options=[*LEAKS, *options]).json["heap"]) == truth, options
    assert [lost_for_valgrind(shop, program)] == (directive(source, "valgrind") or [sum(truth)])
