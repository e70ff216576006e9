"""Any name that a report prints chooses its function in --zone and in the gates."""

import fcntl
import json
import os
import pty
import random
import re
import struct
import subprocess
import termios
from collections import Counter

import pytest

from gates import Verdict
from harness import LIMPET, PROGRAMS
from symbols import symbolize


def build(shop, compiler, *flags):
    if compiler == "rustc":
        shop.run("rustc", "-O", *flags, PROGRAMS / "names/spellings.rs", "-o", "spellings")
    elif compiler == "gfortran":
        shop.run("gfortran", "-O2", "-fopenmp", *flags, PROGRAMS / "names/heat.f90", "-o", "spellings")
    else:
        shop.build("names/spellings.cpp" if "++" in compiler else "names/spellings.c", *flags, compiler=compiler)
    return shop.folder / "spellings"


def hookable(shop, binary, pattern="*"):
    listed = json.loads(shop.limpet("functions", "--json", binary, pattern).stdout)["functions"]
    return {int(each["address"], 16): each["name"] for each in listed if each["hookable"]}


def record(shop, binary, names):
    (shop.folder / "names").write_text("".join(f"{name}\n" for name in names))
    return shop.record(binary, options=["--cpu", "off", "--zone", "@names"])


def complaints(capture):
    return [warning["message"] for warning in capture.json["warnings"] if warning["code"] == "no-match"]


def calls_by_place(capture, binary):
    calls = Counter()
    for zone in capture.json["zones"]:
        calls[zone["file"], zone["line"]] += zone["count"] if zone["module"] == str(binary) else 0
    return +calls


def cut(name, choices):
    """As a table that is too narrow shows it."""
    room = choices.randrange(12, 60)
    tail = (room - 1) // 2
    return name if len(name) <= room else f"{name[:room - 1 - tail]}…{name[-tail:]}".strip()


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("g++", "-g"),
        ("g++", "-g0"),
        ("g++", "-g -O0"),
        ("clang++", "-g -ffunction-sections -fuse-ld=lld -Wl,--icf=all"),
        ("gcc", "-g"),
        ("gfortran", "-g"),
        ("gfortran", "-g -O0"),
        ("gfortran", "-g0"),
        ("rustc", "-g"),
        ("rustc", "-Csymbol-mangling-version=v0"),
    ],
)
def test_the_name_of_every_function(shop, compiler, flags):
    binary = build(shop, compiler, *flags.split())
    listed = hookable(shop, binary)
    printed = dict(zip(listed, (stack[-1].function for stack in symbolize(shop, binary, listed))))
    everything = record(shop, binary, ["*"])
    calls, called = calls_by_place(everything, binary), set(everything.zones)
    assert len(called) >= 4

    choices = random.Random(1)
    for names in printed.values(), listed.values(), [cut(name, choices) for name in printed.values()]:
        capture = record(shop, binary, names)
        assert complaints(capture) == []
        assert calls_by_place(capture, binary) == calls

    (shop.folder / "names").write_text("".join(f"{printed[at]}\n" for at in listed if listed[at] in called))
    verdict = Verdict(shop, "--max-zone-time", "@names=1min", "--", binary, status=None)
    assert not re.search("never ran|no such zone|matches no", verdict.unknown), verdict.unknown


def in_terminal(shop, columns, *arguments):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 50, columns, 0, 0))
    with subprocess.Popen([LIMPET, *arguments], stdout=theirs, env={**os.environ, "NO_COLOR": "1"}), open(ours) as text:
        os.close(theirs)
        lines = []
        try:
            lines.extend(text)
        except OSError:  # how a terminal ends
            return lines


@pytest.mark.parametrize("columns", [80, 100, 140])
def test_names_as_a_narrow_terminal_shows_them(shop, columns):
    binary = build(shop, "g++", "-O1")
    everything = record(shop, binary, ["*"])
    calls = calls_by_place(everything, binary)
    lines = in_terminal(shop, columns, "report", "--view", "zones", "--top", "1000", everything.path)
    start = next(number for number, line in enumerate(lines) if line.endswith("Zone\n"))
    names = [line[lines[start].index("Zone"):-1] for line in lines[start + 1:lines.index("\n", start)]]
    assert any("…" in name for name in names)
    capture = record(shop, binary, names)
    assert complaints(capture) == [] and calls_by_place(capture, binary) == calls


def test_a_name_chooses_no_more_than_its_function(shop):
    binary = build(shop, "g++")
    assert list(hookable(shop, binary, "shop::only<char const*>").values()) == ["shop::only<char const*>"]
    assert len(hookable(shop, binary, "shop::only<*>")) == len(hookable(shop, binary, "shop::only<…>")) == 2
    assert len(hookable(shop, binary, "shop::Vec::operator*")) > 10
    assert list(hookable(shop, binary, "shop::Vec::operator\\*").values()) == ["shop::Vec::operator*"]


def test_names_in_the_runtimes(shop):
    names = "std::__cxx11::basic_string<…>::_M_create", "std::_Rb_tree_in…nd_rebalance", "free@plt"
    counts = record(shop, build(shop, "g++", "-O0"), names).counts
    assert counts["std::_Rb_tree_insert_and_rebalance"] == 3
    assert all(name in ("free", "std::_Rb_tree_insert_and_rebalance") or "::_M_create" in name for name in counts)
    assert len(counts) == 3


def test_stripped_functions_go_by_address_and_their_cold_parts_are_refused(shop):
    binary = build(shop, "g++", "-freorder-blocks-and-partition")
    parts = re.findall(r"^(\w+) [tT] (main\S*)", shop.run("nm", binary).stdout, re.M)
    names = {".cold" in symbol: f"spellings+{int(address, 16):#x}" for address, symbol in parts}
    shop.run("strip", binary)
    capture = record(shop, binary, names.values())
    assert capture.counts == {names[False]: 1}
    assert [(each["name"], each["reason"]) for each in capture.json["hooks"]["refused"]] == [
        (names[True], "is not entered by a call")
    ]


@pytest.mark.parametrize(
    "name, reason",
    [
        ("std::vector<…>::end", "was inlined everywhere"),
        ("_IO_acquire_lock_fct", "was inlined everywhere"),
        ("[kernel]", "is no function"),
        ("[generated code]", "made at run time"),
        ("__vdso_clock_gettime", "vDSO"),
        ("_dl_relocate_object", "dynamic loader"),
        ("call_init", "matches no function that can be hooked"),
        ("_start", "is not entered by a call"),
    ],
)
def test_a_name_that_cannot_be_hooked_gets_the_reason(shop, name, reason):
    assert reason in record(shop, build(shop, "g++" if "std" in name else "gcc"), [name]).run.stderr


def test_a_function_whose_symbol_was_discarded_is_offered_by_address(shop):
    binary = build(shop, "gcc", "-Wl,--discard-all")
    address = re.search(r"so choose it as (\S+0x\w+)", record(shop, binary, ["cloned"]).run.stderr)[1]
    assert record(shop, binary, [address]).counts == {address: 1}
