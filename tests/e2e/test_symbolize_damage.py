"""Damaged ELF or DWARF costs names, and nothing more. LIMPET_DAMAGE_ROUNDS asks for a longer run."""

import os
import random

import pytest

from symbols import ask, as_lines, build_c, build_cpp, names, sample_code, sections, span

ROUNDS = int(os.environ.get("LIMPET_DAMAGE_ROUNDS", 100))
ELF_HEADER_SIZE = 64


def regions(shop, path):
    """The parts of a file that the symbolizer reads, as ranges of offsets."""
    found = sections(shop, path)
    parts = [range(section.offset, section.offset + section.size) for name, section in found.items()
             if section.size and name.startswith((".debug", ".sym", ".str", ".shstr", ".eh_frame", ".plt", ".rela",
                                                  ".dyns", ".note", ".gnu"))]
    return parts + [range(ELF_HEADER_SIZE), range(max(part.stop for part in parts), path.stat().st_size)]


def damage(contents, region, dice):
    if dice.random() < 0.05:
        return contents[:dice.choice(region)]
    damaged = bytearray(contents)
    # Headers come first, and are where one byte does the most harm.
    region = region[:dice.choice([48, len(region)])]
    for _ in range(dice.choice([1, 4, 32])):
        damaged[dice.choice(region)] = dice.choice([0, 0x7f, 0x80, 0xff, dice.randrange(256)])
    return damaged


def build_package(shop):
    shop.build("symbols/templates.cpp", "-c", "-gsplit-dwarf", compiler="clang++", output="templates.o")
    shop.run("clang++", "templates.o", "-o", "templates")
    shop.run("llvm-dwp", "-o", "templates.dwp", "templates.dwo")
    (shop.folder / "templates.dwo").unlink()
    return shop.folder / "templates"


@pytest.mark.parametrize("build, suffix", [
    pytest.param(build_cpp, "", id="gcc"),
    pytest.param(lambda shop: build_c(shop, "-gdwarf-4", compiler="clang"), "", id="clang"),
    pytest.param(lambda shop: build_c(shop, "-gz"), "", id="compressed"),
    pytest.param(build_package, ".dwp", id="package"),
])
def test_random_damage(shop, build, suffix):
    binary = build(shop)
    victim = binary.with_suffix(suffix)
    addresses = sample_code(shop, binary, 200) + [sections(shop, binary)[".plt"].address + 16]
    contents, parts = victim.read_bytes(), [part for part in regions(shop, victim) if part]
    for seed in range(ROUNDS):
        dice = random.Random(seed)
        victim.write_bytes(damage(contents, dice.choice(parts), dice))
        done = shop.limpet("symbolize", binary, input=as_lines(addresses), status=None)
        assert done.returncode in (0, 1), f"seed {seed}: {done.stderr}"
        assert all(line.startswith("limpet: ") for line in done.stderr.splitlines()), f"seed {seed}: {done.stderr}"
        if done.returncode == 0:
            assert sum(line.startswith("0x") for line in done.stdout.split("\n")) == len(addresses), f"seed {seed}"


@pytest.mark.parametrize("flags, section, offset", [
    ([], ".debug_info", 4),  # the version
    ([], ".debug_line", 4),
    (["-gz"], ".debug_info", 12),  # a size of terabytes
    (["-gz"], ".debug_info", 100),
])
def test_damaged_dwarf_is_reported_and_symbols_remain(shop, flags, section, offset):
    binary = build_c(shop, *flags)
    main = span(shop, binary, "main")
    with open(binary, "r+b") as file:
        file.seek(sections(shop, binary)[section].offset + offset)
        file.write(b"\x63\x63")
    stacks, warnings = ask(shop, binary, main)
    assert "damaged" in warnings
    assert {stack[-1][:2] for stack in stacks} == {("main", None)}


def test_truncated_binary_is_reported(shop):
    binary = build_c(shop)
    main = span(shop, binary, "main")
    os.truncate(binary, binary.stat().st_size // 2)
    stacks, warnings = ask(shop, binary, main)
    assert "damaged" in warnings
    assert all(name.startswith("plain+0x") for name in names(stacks))
