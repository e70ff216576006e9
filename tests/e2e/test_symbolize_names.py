"""Which name an address gets."""

import re

import pytest

from harness import MACHINE
from symbols import (SOURCES, build_c, build_cpp, build_rust, functions, marked_lines, names, sample_code, sections,
                     span, symbolize)

LINKERS = ["-fuse-ld=bfd", "-fuse-ld=gold", "-fuse-ld=lld"]


def outermost(stacks):
    return {stack[-1].function for stack in stacks}


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_clones_and_aliases_share_one_name(shop, debug):
    binary = build_c(shop, debug, "-freorder-blocks-and-partition")
    for symbol, name in [("hot_and_cold", "hot_and_cold"), ("hot_and_cold.cold", "hot_and_cold"),
                         ("__impl_triple", "triple")]:
        assert outermost(symbolize(shop, binary, span(shop, binary, symbol))) == {name}
    clone = next(symbol for symbol in functions(shop, binary) if symbol.name.startswith("cloned."))
    assert outermost(symbolize(shop, binary, [clone.address])) == {"cloned"}


def test_folded_function_keeps_its_name_where_it_is_inlined(shop):
    binary = shop.build("symbols/folded.c", "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all", compiler="clang")
    assert span(shop, binary, "_reserved") == span(shop, binary, "unrelated")
    assert names(symbolize(shop, binary, span(shop, binary, "main"))) == {"main", "_reserved"}


def test_cpp_without_linkage_names_is_qualified(shop):
    binary = build_cpp(shop)
    found = names(symbolize(shop, binary, sample_code(shop, binary, 10000)))
    assert found >= {
        "shop::serve",
        "shop::greet",
        "shop::(anonymous namespace)::Till::ring",
        f"shop::serve::{{lambda:{marked_lines('templates.cpp', 'CHARGE')[0]}}}::operator()",
        "std::vector<int, std::allocator<int> >::push_back",
    }


@pytest.mark.parametrize("debug", ["-g0", "-gline-tables-only"])
def test_cpp_with_little_dwarf_is_qualified(shop, debug):
    binary = build_cpp(shop, debug, compiler="clang++")
    serve = next(symbol for symbol in functions(shop, binary) if symbol.name.startswith("_ZN4shop5serve"))
    assert outermost(symbolize(shop, binary, [serve.address])) == {"shop::serve"}


@pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"]])
def test_rust_has_no_hashes(shop, flags):
    binary = build_rust(shop, *flags)
    count = next(symbol for symbol in functions(shop, binary) if "7Counter5count" in symbol.name)
    found = {name.replace("<words::tally::Counter>", "words::tally::Counter")
             for name in names(symbolize(shop, binary, span(shop, binary, count.name)))}
    assert found >= {"words::tally::Counter::count", "words::tally::Counter::bump"}


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize("compiler, version", [("gcc", "-gdwarf-4"), ("gcc", "-gdwarf-5"), ("clang", "-gdwarf-5")])
def test_discarded_code_names_nothing(shop, compiler, version, linker):
    binary = build_c(shop, version, linker, "-fPIE", "-pie", "-ffunction-sections", "-Wl,--gc-sections",
                     compiler=compiler)
    assert "discarded" not in [symbol.name for symbol in functions(shop, binary)]
    text = sections(shop, binary)[".text"]
    stacks = symbolize(shop, binary, range(text.address + text.size))
    assert {"checksum", "mix"} <= names(stacks)
    assert not {"discarded", "discarded_step"} & names(stacks)
    lines = {frame.line for stack in stacks for frame in stack if frame.file == str(SOURCES / "second.c")}
    assert lines and not lines & set(marked_lines("second.c", "DISCARDED"))


@pytest.mark.parametrize("flags", [[], ["-static-libgcc", "-fexceptions", "-fuse-ld=lld"]])
def test_stripped_function_is_named_by_its_start(shop, flags):
    library = build_c(shop, "-shared", "-fPIC", *flags, output="libfoo.so")
    hidden = next(symbol for symbol in functions(shop, library) if symbol.name.startswith("cloned"))
    shop.run("strip", library)
    stacks = symbolize(shop, library, range(hidden.address, hidden.address + hidden.size))
    assert names(stacks) == {f"libfoo.so+{hidden.address:#x}"}
    exported = next(symbol for symbol in functions(shop, library, "-D") if symbol.name == "outer")
    end = exported.address + exported.size
    last, beyond = symbolize(shop, library, [end - 1, end])
    assert last == [("outer", None, None)] and beyond[0].function != "outer"


def test_stripped_cpp_with_exception_tables(shop):
    binary = build_cpp(shop)
    main = span(shop, binary, "main")
    shop.run("strip", binary)
    assert names(symbolize(shop, binary, main)) == {f"templates+{main.start:#x}"}


PROTECTED_PLT = {"x86_64": "-fcf-protection -Wl,-z,ibtplt", "aarch64": "-no-pie -Wl,-z,force-bti,-z,pac-plt"}[MACHINE]


@pytest.mark.parametrize("flags", LINKERS + [PROTECTED_PLT, "-Wl,-z,now"])
def test_plt(shop, flags):
    binary = build_c(shop, "-s", *flags.split())
    listing = shop.run("objdump", "-d", binary).stdout
    entries = {int(address, 16): name for address, name in re.findall(r"^(\w+) <(\w+@plt)>:", listing, re.MULTILINE)}
    assert "malloc@plt" in entries.values()
    for offset in (0, 7):
        stacks = symbolize(shop, binary, [address + offset for address in entries])
        assert [stack[0].function for stack in stacks] == list(entries.values())


def test_mini_debug_info(shop):
    binary = build_c(shop)
    main = span(shop, binary, "main")
    shop.run("objcopy", "--only-keep-debug", binary, "mini")
    shop.run("objcopy", "--strip-debug", "mini")
    shop.run("xz", "mini")
    shop.run("objcopy", "--strip-all", "--add-section", ".gnu_debugdata=mini.xz", binary)
    assert names(symbolize(shop, binary, main)) == {"main"}
