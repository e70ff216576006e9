"""The names of OpenMP regions, Fortran routines, folded functions and Rust functions, and how their calls count."""

import re

import pytest

from gates import Verdict, line_of
from harness import PROGRAMS
from symbols import functions, names, symbolize

SOURCES = PROGRAMS / "names"


def sites(capture):
    return {site["function"]: site["allocations"] for site in capture.figures("--top", "100")["heap"]["by_allocations"]}


def build_regions(shop, compiler, *flags):
    shop.run(compiler, *(["-xc++"] if "++" in compiler else []), "-O2", "-g", "-fopenmp", f"-I{PROGRAMS}", *flags,
             SOURCES / "regions.c", "-o", "regions")
    return shop.folder / "regions"


@pytest.mark.parametrize(
    "compiler, flags, host, region",
    [
        ("g++", [], "sim::integrate", r"sim::integrate::\{omp_region#0\}"),
        ("g++", ["-g0"], "sim::integrate", r"sim::integrate::\{omp_region#0\}"),
        ("gcc", [], "integrate", r"integrate::\{omp_region#0\}"),
        ("clang++", [], "sim::integrate", r"sim::integrate::\{omp_region(:LINE)?\}"),
        ("clang", [], "integrate", r"integrate::\{omp_region(:LINE)?\}"),
        ("clang", ["-g0"], "integrate", r"(integrate::)?\{omp_region\}"),
    ],
)
def test_a_region_has_its_own_name_and_is_no_call_of_its_function(shop, compiler, flags, host, region):
    binary = build_regions(shop, compiler, *flags)
    capture = shop.record(binary, options=["--zone", host])
    name = next(name for name, count in sites(capture).items() if count == 600)
    assert capture.counts == {host: 1}
    assert re.fullmatch(region.replace("LINE", str(line_of(SOURCES / "regions.c", "REGION"))), name)
    assert shop.record(binary, options=["--zone", name]).counts == {name: 2}


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_function_that_must_not_allocate_answers_for_its_regions(shop, compiler):
    verdict = Verdict(shop, "--no-allocations-in", "sim::elsewhere", "--", build_regions(shop, compiler), status=1)
    assert verdict.offences == {"regions": [("no-allocations-in", 1)]}


def build_heat(shop, *flags):
    shop.run("gfortran", "-fopenmp", *flags, SOURCES / "heat.f90", "-o", "heat")
    return shop.folder / "heat"


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_fortran(shop, optimisation):
    binary = build_heat(shop, optimisation, "-g")
    expected = {"solver::relax": 100, "solver::relax::inner": 1, "legacy::{omp_region#0}": 2, "heat": 1}
    assert expected.items() <= sites(shop.record(binary)).items()
    chosen = {"solver::relax": 1, "legacy": 1, "legacy::{omp_region#0}": 2, "heat": 1}
    capture = shop.record(binary, options=[word for name in chosen for word in ("--zone", name)])
    assert (capture.counts, capture.warnings) == (chosen, [])
    Verdict(shop, *[word for name in chosen for word in ("--max-zone-time", f"{name}=1min")], "--", binary, status=0)


def test_fortran_without_dwarf_and_by_its_symbols(shop):
    binary = build_heat(shop, "-O2")
    assert {"solver::relax", "legacy_::{omp_region#0}"} <= set(sites(shop.record(binary)))
    for choice, zone in [("solver::*x", "solver::relax"), ("legacy", "legacy"), ("legacy_", "legacy_"),
                         ("__solver_MOD_relax", "__solver_MOD_relax"), ("__solver_MOD_*", "__solver_MOD_relax")]:
        assert shop.record(binary, options=["--zone", choice]).counts == {zone: 1}


FOLDINGS = {
    "lld": ("clang", "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all"),
    "lld without DWARF": ("clang", "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all", "-g0"),
    "gold": ("gcc", "-fno-ipa-icf", "-ffunction-sections", "-fuse-ld=gold", "-Wl,--icf=all"),
    "gcc's alias": ("gcc", "-DLINKAGE=static __attribute__((noinline))"),
    "gcc's jump": ("gcc", "-DLINKAGE="),
}


@pytest.mark.parametrize("way", FOLDINGS)
def test_folded_functions_share_a_name(shop, way):
    binary = shop.build("names/folded.c", *FOLDINGS[way][1:], compiler=FOLDINGS[way][0])
    shared = "hot_path or rarely_used"
    for choice in "hot_path", "rarely_used", shared:
        capture = shop.record(binary, options=["--zone", choice])
        assert (capture.counts, sites(capture)) == ({shared: 1001}, {shared: 1001})
    verdict = Verdict(shop, "--no-allocations-in", "hot_path", "--", binary, status=1)
    assert verdict.offences == {"folded": [("no-allocations-in", 1001)]}


def test_of_many_folded_functions_the_chosen_one_is_named(shop):
    binary = shop.build("names/folded.c", *FOLDINGS["lld"][1:], compiler="clang")
    address = next(symbol.address for symbol in functions(shop, binary) if symbol.name == "third")
    assert names(symbolize(shop, binary, [address])) == {"fifth or first or 3 others"}
    assert shop.record(binary, options=["--zone", "third"]).counts == {"third or fifth or 3 others": 5}


def test_functions_that_are_not_folded_keep_their_names(shop):
    capture = shop.record(shop.build("names/folded.c", "-fno-ipa-icf", "-DLINKAGE="), options=["--zone", "*r*"])
    assert sites(capture) == {"hot_path": 1000, "rarely_used": 1} and capture.counts["rarely_used"] == 1


@pytest.mark.parametrize("flags", [[], ["-g"], ["-Csymbol-mangling-version=v0"]])
def test_rust_outside_ascii(shop, flags):
    shop.run("rustc", "-O", *flags, SOURCES / "spellings.rs", "-o", "spellings")
    capture = shop.record("./spellings", options=["--zone", "spellings::größe::berechne_ü", "--zone", "*Ñandú as *"])
    assert capture.counts == {"spellings::größe::berechne_ü": 1, "<spellings::Ñandú as core::fmt::Display>::fmt": 1}
    assert any(name.startswith("spellings::计算𠮷") for stack in capture.stacks() for name in stack)
