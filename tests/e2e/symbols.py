"""What the symbolizer's tests share: building the samples, and asking limpet and binutils about them."""

import json
import os
import random
import re
from collections import namedtuple

from harness import PROGRAMS

SOURCES = PROGRAMS / "symbols"

Frame = namedtuple("Frame", "function file line")
Symbol = namedtuple("Symbol", "name address size")
Section = namedtuple("Section", "address offset size flags")


def build_c(shop, *flags, compiler="gcc", output="plain"):
    return shop.build("symbols/plain.c", SOURCES / "second.c", *flags, compiler=compiler, output=output)


def build_cpp(shop, *flags, compiler="g++", output="templates"):
    return shop.build("symbols/templates.cpp", *flags, compiler=compiler, output=output)


def build_rust(shop, *flags):
    shop.run("rustc", "-O", "-g", *flags, SOURCES / "words.rs", "-o", "words")
    return shop.folder / "words"


def detach_debug_file(shop, binary, debug_file, link=False):
    """Moves a binary's DWARF and symbols into `debug_file`."""
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    shop.run("objcopy", "--only-keep-debug", binary, debug_file)
    shop.run("objcopy", "--strip-all", *([f"--add-gnu-debuglink={debug_file}"] if link else []), binary)


def build_id(shop, binary):
    return re.search(r"Build ID: (\w+)", shop.run("readelf", "-n", binary).stdout)[1]


def build_id_path(shop, binary):
    digits = build_id(shop, binary)
    return f".build-id/{digits[:2]}/{digits[2:]}.debug"


def sections(shop, binary):
    rows = re.findall(r"\] (\.\S+) +\S+ +(\w{8,16}) (\w+) (\w+) \w\w +([A-Za-z]*)",
                      shop.run("readelf", "-SW", binary).stdout)
    return {name: Section(*(int(number, 16) for number in numbers), flags) for name, *numbers, flags in rows}


def functions(shop, binary, *flags):
    rows = re.findall(r"^(\w+) (\w+) [tTwWi] (.+)$", shop.run("nm", "-S", *flags, binary).stdout, re.MULTILINE)
    return [Symbol(name, int(address, 16), int(size, 16)) for address, size, name in rows]


def span(shop, binary, name):
    """Every address of the function whose symbol is `name`."""
    symbol = next(symbol for symbol in functions(shop, binary) if symbol.name == name)
    return range(symbol.address, symbol.address + symbol.size)


def sample_code(shop, binary, count=3000):
    """Seeded addresses in .text, in no order; all of them if there are fewer than `count`."""
    text = sections(shop, binary)[".text"]
    return random.Random(1).sample(range(text.address, text.address + text.size), min(count, text.size))


def marked_lines(source, mark):
    lines = (SOURCES / source).read_text().splitlines()
    return [number for number, line in enumerate(lines, 1) if re.search(rf"/[*/] {mark}\b", line)]


def as_lines(addresses):
    return "".join(f"{address:#x}\n" for address in addresses)


def offline():
    """An environment in which no tool asks a debuginfod server."""
    return {name: value for name, value in os.environ.items() if not name.startswith("DEBUGINFOD_")}


def ask(shop, binary, addresses, *options, env=None):
    """Returns limpet's frames for each address, and what it printed on stderr."""
    done = shop.limpet("symbolize", "--json", *options, binary, input=as_lines(addresses), env=env or offline())
    answers = json.loads(done.stdout)["addresses"]
    assert [int(answer["address"], 16) for answer in answers] == list(addresses)
    stacks = [[Frame(each["function"], each["file"], each["line"]) for each in answer["frames"]] for answer in answers]
    return stacks, done.stderr


def symbolize(shop, binary, addresses, *options, env=None):
    """Like ask(), where there must be no warning."""
    stacks, warnings = ask(shop, binary, addresses, *options, env=env)
    assert warnings == ""
    return stacks


def names(stacks):
    return {frame.function for stack in stacks for frame in stack}
