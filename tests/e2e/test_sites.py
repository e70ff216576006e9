"""The line that an allocation is blamed on, and the split by caller."""

import json
import re
from pathlib import Path

import pytest

from gates import Verdict
from harness import PROGRAMS

USERS = {"uses_lists", "uses_maps", "uses_strings"}
FORWARDERS = {"uses_checked", "uses_never_empty", "uses_zeroed", "uses_resized", "uses_nested"}


def sites_of(shop, program):
    return shop.record(program, options=["--cpu", "off"]).figures("--top", "1000")["heap"]["by_allocations"]


def check_sites(shop, program, expected):
    """The sites are those functions, and each allocation that is made below one of them is theirs."""
    sites = sites_of(shop, program)
    assert expected <= {site["function"] for site in sites}
    below = sum(count for stack, count in shop.capture().stacks().items() if expected & set(stack))
    assert sum(site["allocations"] for site in sites if site["function"] in expected) == below, sites


def flags_of(shop, *packages):
    return shop.run("pkg-config", "--cflags", "--libs", *packages).stdout.split()


def without_dwarf(shop, program):
    shop.run("strip", "--strip-debug", program)
    return program


@pytest.mark.parametrize(
    "source, packages, own",
    [
        ("qt.cpp", ["Qt5Core"], {"QStringCache::fill"}),
        ("qt.cpp", ["Qt6Core"], {"QStringCache::fill"}),
        ("boost.cpp", [], set()),
        ("abseil.cpp", ["absl_flat_hash_map", "absl_btree", "absl_cord", "absl_str_format"], set()),
    ],
    ids=["qt5", "qt6", "boost", "abseil"],
)
def test_containers_are_looked_through(shop, source, packages, own):
    flags = flags_of(shop, *packages) if packages else []
    program = shop.build(f"sites/{source}", "-Og", "-fPIC", "-w", *flags)
    check_sites(shop, program, USERS | own | {"Item::Item"})
    check_sites(shop, without_dwarf(shop, program), USERS | own | {"Item::Item"})


def test_glib_is_looked_through(shop):
    program = shop.build("sites/glib.c", *flags_of(shop, "glib-2.0"))
    expected = {"uses_hash_table", "uses_arrays", "uses_strings", "uses_list", "g_list_of_users_visit"}
    check_sites(shop, program, expected)
    check_sites(shop, without_dwarf(shop, program), expected)


def test_the_standard_library_is_looked_through_at_any_path(shop):
    moved = [f"-fdebug-prefix-map={path}=/opt/stl" for path in Path("/usr/include/c++").iterdir()]
    program = shop.build("sites/standard.cpp", "-O0", *moved)
    assert "/opt/stl" in shop.run("readelf", "--debug-dump=rawline", program).stdout
    check_sites(shop, program, USERS | {"Item::Item", "core::Engine::start"})
    check_sites(shop, without_dwarf(shop, program), USERS | {"Item::Item", "core::Engine::start"})


@pytest.mark.parametrize("mangling", [[], ["-Csymbol-mangling-version=v0"]], ids=["legacy", "v0"])
def test_rust_is_looked_through_without_dwarf(shop, mangling):
    shop.run("rustc", *mangling, "-Cstrip=debuginfo", "--crate-name=app", PROGRAMS / "sites/standard.rs")
    methods = {"<alloc::string::String as app::Shout>::shout", "<app::Item as core::ops::drop::Drop>::drop"}
    check_sites(shop, shop.folder / "app", {f"app::{name}" for name in USERS} | methods)


@pytest.mark.parametrize(
    "compiler, flags",
    [("gcc", "-O2"), ("gcc", "-O0"), ("gcc", "-Os"), ("gcc", "-O2 -fstack-protector-all"), ("clang", "-O2")],
)
def test_a_stripped_function_is_looked_through_if_it_only_forwards(shop, compiler, flags):
    program = shop.build("sites/forwarders.c", *flags.split(), "-s", "-rdynamic", compiler=compiler)
    sites = sites_of(shop, program)
    assert {site["function"] for site in sites if "+0x" not in site["function"]} == FORWARDERS
    assert sum(site["allocations"] for site in sites) == 12


def test_a_function_with_a_name_is_a_site_even_if_it_only_forwards(shop):
    sites = {site["function"] for site in sites_of(shop, shop.build("sites/forwarders.c"))}
    assert {"checked", "zeroed", "resized"} <= sites and not sites & FORWARDERS


def test_the_allocation_wrappers_of_git_are_looked_through(shop):
    shop.run("git", "init", "-q")
    capture = shop.record("git", "status", options=["--cpu", "off"])
    heap = capture.figures("--top", "1000")["heap"]
    innermost = {stack[-1] for stack in capture.stacks()}
    heaviest = max(innermost, key=lambda name: capture.under(name) * name.startswith("git+"))
    assert heaviest not in {site["function"] for site in heap["by_allocations"]}
    assert sum(site["allocations"] for site in heap["by_allocations"]) == heap["allocations"]


def test_every_output_agrees_on_a_site(shop):
    program = shop.build("sites/forwarders.c", "-s", "-rdynamic")
    (shop.folder / "none").write_bytes(shop.record("true").path.read_bytes())
    capture = shop.record(program)
    program.unlink()
    difference = json.loads(shop.limpet("diff", "--json", "--top", "99", "none", capture.path).stdout)
    verdict = Verdict(shop, "--max-allocations", "0", capture.path, status=1)
    texts = capture.report("--view", "heap", "--top", "99"), json.dumps(difference["heap"]["allocations"]["by_site"])
    for names in [
        re.findall(r"^ *[\d.]+% .*B +(uses_\w+)", texts[0], re.M),
        re.findall(r"uses_\w+", texts[1]),
        [place["function"] for place in verdict.places("forwarders") if "+0x" not in place["function"]],
    ]:
        assert set(names) == FORWARDERS


def test_a_helper_is_split_by_caller(shop):
    capture = shop.record(shop.build("sites/shared_helper.c"), options=["--leaks"])
    (site,) = capture.json["heap"]["by_peak_bytes"]
    split = [(caller["function"], caller["peak_bytes"]) for caller in site["callers"]]
    assert (site["function"], site["peak_bytes"]) == ("new_buffer", 1000)
    assert split == [("batch", 500), ("remember", 400), ("third", 50), ("fourth", 30), ("fifth", 12), ("sixth", 8)]
    for view in "peak", "leaks":
        rows = re.findall(r"([\d.]+%) +(\S+ B) .*from (\w+)", capture.report("--view", view))
        assert rows == [
            ("50.0%", "500 B", "batch"),
            ("40.0%", "400 B", "remember"),
            ("5.0%", "50 B", "third"),
            ("3.0%", "30 B", "fourth"),
            ("2.0%", "20 B", "2"),
        ]
