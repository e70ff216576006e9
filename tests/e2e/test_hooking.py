"""Which functions a pattern finds, which can be patched, and what is said of the rest."""

import json
import re

import pytest

from harness import LIBRARIES, MACHINE, WORKLOADS


def functions(shop, *arguments):
    return json.loads(shop.limpet("functions", "--json", *arguments).stdout)["functions"]


def refusals(capture):
    return {hook["name"]: hook["reason"] for hook in capture.json["hooks"]["refused"]}


UNMOVABLE, CURIOUS = "begins with an instruction that cannot be moved", "reads its return address"
FITTING = {
    "x86_64": "compare call call_pointer branch loop long_loop late_loop return vector switch",
    "aarch64": "signing other_key page address word signed quad prefetch float double vector jump zero bit loop "
    "long_loop signed_loop busy_loop return scalable",
}[MACHINE].split()
UNFIT = {
    "x86_64": {"unfit_entered": "has a jump into its first bytes", "unfit_counter": UNMOVABLE},
    "aarch64": {"unfit_link": CURIOUS, "unfit_saved_link": CURIOUS, "unfit_kernel": UNMOVABLE},
}[MACHINE]


def test_odd_prologues(shop):
    capture = shop.record(shop.build("stress/odd_prologues.c"), options=["--zone", "hot_*"])
    once = dict.fromkeys(["hot_same", "hot_load", "hot_swap", "hot_half", "hot_total"], 10000)
    if MACHINE == "aarch64":
        once["hot_empty"] = 10000
    else:
        assert refusals(capture) == {"hot_empty": "is too short for a jump, and has no padding nearby"}
        assert "hot_empty in odd_prologues is not hooked: it is too short" in capture.run.stderr
    assert capture.counts == {**once, "hot_sum": 20000, "hot_tail": 20000}


@pytest.mark.parametrize("flags", [[], ["-no-pie", "-fno-pie"], ["-fno-plt"]])
def test_awkward_entries_are_moved_or_refused(shop, flags):
    program = shop.build("entries.c", *flags)
    capture = shop.record(program, options=["--zone", "*fit*"])
    assert capture.run.stdout == shop.run(program).stdout
    assert capture.counts == {"fits_landing": 200, **{f"fits_{name}": 100 for name in FITTING}}
    assert refusals(capture) == {
        **UNFIT,
        "unfit_unknown": UNMOVABLE,
        "unfit_curious": CURIOUS,
        "unfit_opener": "ends by a jump to a function that looks at its caller",
    }
    assert {entry["name"]: entry["reason"] for entry in functions(shop, program, "unfit_*")} == refusals(capture)


def test_what_libc_has_that_must_not_be_hooked(shop):
    names = ["_setjmp", "vfork", "dlopen", "dlsym", "pthread_mutex_lock", "gettimeofday"]
    capture = shop.record("true", options=[word for name in names for word in ("--zone", name)])
    assert (set(refusals(capture)), capture.json["hooks"]["hooked"]) == (set(names), 0)


def test_clones_are_their_function_and_a_cold_part_is_no_entry(shop):
    program = shop.build("clones.c", "-freorder-blocks-and-partition")
    symbols = shop.run("nm", program).stdout
    assert re.search(r"scaled\.(isra|constprop)", symbols) and "with_cold_part.cold" in symbols
    capture = shop.record(program, options=["--zone", "scaled", "--zone", "with_cold*"])
    assert (capture.counts, capture.warnings) == ({"scaled": 100, "with_cold_part": 100}, [])


@pytest.mark.parametrize("compiler, level", [("g++", "-O0"), ("g++", "-O2"), ("clang++", "-O2")])
def test_overloads_are_calls_of_their_own_and_a_destructors_variants_are_not(shop, compiler, level):
    options = ["--zone", "put", "--zone", "Shape::~Shape", "--zone", "name_of()"]
    capture = shop.record(shop.build("overloads.cpp", level, compiler=compiler), options=options)
    assert capture.counts == {"put": 20, "Shape::~Shape": 10, "name_of[abi:cxx11]": 10}


def test_a_quiet_run_says_when_all_that_was_chosen_is_refused(shop):
    said = shop.record(shop.build("entries.c"), options=["-q", "--zone", "unfit_curious"]).run.stderr
    assert "unfit_curious in entries is not hooked" in said


def test_an_indirect_function(shop):
    assert shop.record(shop.build("zones.c"), "picked", options=["--zone", "zone_picked"]).counts == {"zone_picked": 70}


def test_an_indirect_function_of_libc_that_the_agent_uses_too(shop):
    capture = shop.record(shop.build("zones.c"), "none", options=["--zone", "strcmp", "--zone", "libc:memcpy"])
    assert capture.counts == {"strcmp": 13}


def test_a_stripped_program_by_its_debug_file_or_by_address(shop):
    program = shop.build("zones.c")
    (address,) = [entry["address"] for entry in functions(shop, program, "zone_leaf")]
    shop.run("objcopy", "--only-keep-debug", program, "names")
    shop.run("strip", program)
    for zone in f"zones:{address}", f"zones+{address}":
        assert shop.record(program, "plain", options=["--zone", zone]).counts == {f"zones+{address}": 151}
    inside = shop.record(program, "plain", options=["--zone", f"zones:{int(address, 16) + 1:#x}"])
    assert list(refusals(inside).values()) == ["is not the start of a function"]
    assert "zones lacks symbols" in shop.record(program, "plain", options=["-q", "--zone", "zone_leaf"]).run.stderr
    shop.run("objcopy", "--add-gnu-debuglink=names", program)
    assert shop.record(program, "plain", options=["--zone", "zone_leaf"]).counts == {"zone_leaf": 151}


def test_a_library_that_is_loaded_again_and_again(shop):
    shop.build("plugins.c", "-DPLUGIN=first", "-DROOM=200", "-shared", "-fPIC", output="plugin.so")
    script = """
import ctypes, _ctypes
for _ in range(1500):
    library = ctypes.CDLL("./plugin.so")
    library.enter()
    _ctypes.dlclose(library._handle)
"""
    capture = shop.record("/usr/bin/python3", "-c", script, options=["--zone", "plugin:enter"])
    assert (capture.counts, capture.warnings) == ({"enter": 1500}, [])


def test_rust_names(shop):
    shop.run("rustc", "-O", "--edition=2021", WORKLOADS.parent / "programs" / "real" / "words.rs")
    capture = shop.record("./words", "panic", options=["--zone", "words::*"], status=101)
    assert "caught: true" in capture.run.stdout and capture.counts["words::make_boxes"] == 2


@pytest.mark.parametrize("encoding, newline", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_list_in_a_file(shop, encoding, newline):
    lines = ["zone_leaf\u00a0", "", "# the slow one", "\ufeff  zones:zone_outer\t"]
    (shop.folder / "list").write_bytes(newline.join(lines).encode(encoding))
    capture = shop.record(shop.build("zones.c"), "plain", options=["--zone", "@list"])
    assert (capture.counts, capture.warnings) == ({"zone_outer": 50, "zone_leaf": 151}, [])


@pytest.mark.parametrize(
    "zone, said",
    [
        ("scalde", "the nearest names are scaled"),
        ("with_clod*", "the nearest names are with_cold_part"),
        ("vanished", "vanished was inlined everywhere"),
        ("libnone:scaled", "no program or library named libnone was loaded"),
        ("strto*", "name it: 'libc.so.6:strto*'"),
    ],
)
def test_a_pattern_that_matches_nothing_says_why(shop, zone, said):
    capture = shop.record(shop.build("clones.c"), options=["-q", "--zone", zone])
    assert (capture.warnings, capture.json["zones"]) == (["no-match"], []) and said in capture.run.stderr


@pytest.mark.parametrize(
    "option, value, said",
    [
        ("--zone", "", "expected a function's name"),
        ("--zone", "libfoo:", "expected a function's name"),
        ("--zone", "f(float)", "expected each argument"),
        ("--zone", "f(_, _, _, _, _, _, int)", "first six"),
        ("--zone", "f(string", "expected a function's name"),
        ("--zone", "f -> float", "expected a function's name"),
        ("--frame", "@absent", "cannot read absent"),
        ("--allocator", "P: get, put(_, size)", "expected a function's name"),
        ("--allocator", "P: get(size), get(ptr)", "get is described twice"),
        ("--zone", "@absent", "cannot read absent"),
        ("--zone", "@/bin/true", "is not text"),
        ("--min-zone", "5", "with its unit"),
        ("--locks", "some", "expected off, contended or all"),
        ("--allocator", "pool_get(size)", "expected a name and functions"),
        ("--allocator", "P:", "expected a function and its arguments"),
        ("--allocator", ": get(size)", "expected a name for the pool"),
        ("--allocator", "P: get(_, size", "expected a function and its arguments"),
        ("--allocator", "P: get(bytes)", "in get(bytes), expected each argument"),
        ("--allocator", "P: get(size, size)", "once only"),
        ("--allocator", "P: get(_)", "needs a size"),
        ("--allocator", "P: (size)", "expected a function's name"),
        ("--allocator", "P: get(size) put(ptr)", "expected a comma"),
        ("--allocator", "P: put(ptr)", "no function allocates"),
    ],
)
def test_a_malformed_choice_is_refused_before_the_program_starts(shop, option, value, said):
    done = shop.limpet("run", option, value, "touch", "ran", status=125)
    assert said in done.stderr and done.stderr.count("\n") == 1 and not (shop.folder / "ran").exists()


def test_functions_lists_and_explains(shop):
    program = shop.build("entries.c")
    listed = shop.limpet("functions", program, "*fit*ur*").stdout
    assert "unfit_curious  cannot be hooked: it reads its return address\n" in listed
    assert listed.endswith("\n1 of 2 can be hooked\n")
    assert "the nearest names are fits_loop" in shop.limpet("functions", program, "fits_loo", status=1).stderr
    assert "not an ELF file" in shop.limpet("functions", __file__, status=1).stderr


@pytest.mark.plain_only
@pytest.mark.parametrize(
    "workload, module, binary",
    [("sqlite", "libsqlite3", LIBRARIES / "libsqlite3.so.0"), ("lua", "lua5.4", "lua5.4")],
)
def test_a_workload_with_every_function_hooked(shop, workload, module, binary):
    script = WORKLOADS / f"{workload}.sh"
    capture = shop.capture(shop.run(script, *shop.recorder("-q", "--zone", f"{module}:*", "--min-zone", "1ms")))
    native = shop.run(script)
    assert (capture.run.stdout, capture.run.stderr) == (native.stdout, native.stderr)
    exported = [entry for entry in functions(shop, binary) if entry["exported"]]
    assert capture.json["hooks"]["hooked"] >= 0.95 * len(exported) > 100
    assert sum(capture.counts.values()) > 1000000 and capture.json["lost_events"] == 0


def test_the_counts_are_uftraces(shop):
    script = "local t = {} for i = 1, 2000 do t[i] = string.rep('x', i % 9):upper() end table.sort(t)"
    shop.run("uftrace", "record", "--no-libcall", "--no-event", "-P", ".", "lua5.4", "-e", script)
    rows = [line.split() for line in shop.run("uftrace", "report", "-f", "call").stdout.splitlines()[2:]]
    theirs = {name: int(count) for count, name in rows}
    ours = shop.record("lua5.4", "-e", script, options=["--zone", "*"]).counts
    # The sort's pivots depend on the clock.
    steady = set(theirs) - {"lua_compare", "lua_geti", "lua_seti", "lua_settop", "lua_type", "lua_pushvalue"}
    assert len(steady) > 40 and {name: ours.get(name) for name in steady} == {name: theirs[name] for name in steady}
