"""The command line of `limpet symbolize`."""

import json
import os
import subprocess

import pytest

from harness import LIMPET, TIMEOUT
from symbols import SOURCES, build_c, marked_lines, span, symbolize

CHAIN = ["innermost", "middle", "outer"]
SOURCE = str(SOURCES / "plain.c")


@pytest.fixture
def sample(shop):
    """A binary, and an address in it that lies two inlined calls deep."""
    binary = build_c(shop)
    addresses = span(shop, binary, "outer")
    return binary, next(a for a, stack in zip(addresses, symbolize(shop, binary, addresses)) if len(stack) == 3)


def line_of(function):
    return marked_lines("plain.c", function.upper())[0]


def test_text(shop, sample):
    binary, address = sample
    assert shop.limpet("symbolize", binary, f"{address:X}", "0x0").stdout.splitlines() == [
        f"{address:#x}",
        f"  innermost at {SOURCE}:{line_of('innermost')} (inlined)",
        f"  middle at {SOURCE}:{line_of('middle')} (inlined)",
        f"  outer at {SOURCE}:{line_of('outer')}",
        "0x0",
        "  plain+0x0",
    ]


def test_json(shop, sample):
    binary, address = sample
    assert json.loads(shop.limpet("symbolize", "--json", binary, hex(address), "f" * 16).stdout) == {
        "schema": 1,
        "binary": str(binary),
        "addresses": [
            {"address": hex(address), "frames": [
                {"function": name, "file": SOURCE, "line": line_of(name), "inlined": name != "outer"} for name in CHAIN
            ]},
            {"address": "0x" + "f" * 16, "frames": [
                {"function": "plain+0x" + "f" * 16, "file": None, "line": None, "inlined": False}
            ]},
        ],
    }


def test_no_inline_gives_the_line_of_the_outermost_call(shop, sample):
    binary, address = sample
    assert symbolize(shop, binary, [address], "--no-inline") == [[("outer", SOURCE, line_of("outer"))]]


def test_untidy_stdin(shop, sample):
    binary, address = sample
    untidy = f"\ufeff{address:x}\r\n\r\n \t\n  0X{address:016X}  \n{address:#x}"
    tidy = shop.limpet("symbolize", binary, hex(address)).stdout
    assert shop.limpet("symbolize", binary, input=untidy).stdout == 3 * tidy
    assert shop.limpet("symbolize", binary, input="").stdout == ""


def test_answers_before_stdin_ends(sample):
    binary, address = sample
    command = ["timeout", str(TIMEOUT), LIMPET, "symbolize", "--no-inline", binary]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        for _ in range(2):
            print(hex(address), file=child.stdin, flush=True)
            assert child.stdout.readline() == f"{address:#x}\n"
            assert child.stdout.readline().startswith("  outer at ")
    assert child.returncode == 0


def test_strange_bytes_are_made_safe(shop):
    binary = build_c(shop, "-s", output=os.fsdecode(b"a b\x1b[31m\xff"))
    assert shop.limpet("symbolize", binary, "0").stdout == "0x0\n  a b\\x1b[31m\\xff+0x0\n"
    assert symbolize(shop, binary, [0])[0][0].function == "a b\x1b[31m\ufffd+0x0"


def check_refusal(shop, arguments, status, words, **options):
    done = shop.limpet("symbolize", *arguments, status=status, **options)
    assert done.stdout == ""
    assert done.stderr.count("\n") == 1 and words in done.stderr


@pytest.mark.parametrize("arguments, words", [
    ([], "which binary"),
    ([LIMPET, "0x10", "main"], "'main' is not an address"),
    ([LIMPET, "0x"], "not an address"),
    ([LIMPET, ""], "not an address"),
    ([LIMPET, "1 2"], "not an address"),
    ([LIMPET, "--", "-1"], "not an address"),
    ([LIMPET, "1" + "0" * 16], "not an address"),
    (["--jsno", LIMPET], "did you mean --json"),
    (["--debug-dir", "nowhere", LIMPET], "No such file"),
    (["--debug-dir", LIMPET, LIMPET], "not a folder"),
])
def test_wrong_call(shop, arguments, words):
    check_refusal(shop, arguments, 2, words)


def test_unusable_binary(shop):
    (shop.folder / "empty").touch()
    os.mkfifo(shop.folder / "fifo")
    shop.build("symbols/second.c", "-c", output="second.o")
    check_refusal(shop, ["missing", "0"], 1, "cannot open missing")
    check_refusal(shop, ["second.o", "0"], 1, "object file")
    for path in ["empty", "fifo", ".", SOURCE]:
        check_refusal(shop, [path, "0"], 1, "not an ELF file")


def test_bad_stdin(shop):
    check_refusal(shop, ["--json", LIMPET], 1, "line 3 of stdin: 'oops' is not", input="0\n\noops\r\n0\n")
    check_refusal(shop, [LIMPET], 1, "not plain text", input="1\0" "0\0\n\0")


def test_help(shop):
    text = shop.limpet("symbolize", "--help").stdout
    assert all(word in text for word in ["--json", "--debug-dir DIR", "--no-inline", "--debuginfod", "Examples:"])
