"""No gate passes because the calls that would fail it were inlined."""

import pytest

from gates import Verdict, line_of
from harness import PROGRAMS

BUILDS = {
    "gcc": ("gcc",),
    "lto": ("gcc", "-flto"),
    "dwarf-4": ("gcc", "-gdwarf-4"),
    "split": ("gcc", "-gsplit-dwarf"),
    "g1": ("gcc", "-g1"),
    "clang": ("clang",),
}
NONE_IN, TIME = "--no-allocations-in", "--max-zone-time"


def build(shop, *flags, compiler="gcc"):
    return shop.build("partly_inlined.c", *flags, compiler=compiler)


@pytest.mark.parametrize("way", BUILDS)
def test_inlined_calls_are_judged_or_unknown(shop, way):
    program = build(shop, *BUILDS[way][1:], compiler=BUILDS[way][0])
    gates = NONE_IN, "mix", NONE_IN, "vanished", NONE_IN, "split"
    verdict = Verdict(shop, *gates, "--", program, "8", status=1)
    offences = {each["zone"]: each for each in verdict.tests["partly_inlined 8"]["offences"]}
    assert {zone: each["amount"] for zone, each in offences.items()} == {"mix": 1000, "vanished": 1, "split": 32}
    assert offences["mix"]["places"][0]["line"] == line_of(PROGRAMS / "partly_inlined.c", "scratch = malloc")
    assert "only inlined calls" in Verdict(shop, *gates, "--", program, status=0).text

    assert "draw is inlined into main" in Verdict(shop, TIME, "draw=1h", "--", program, status=2).unknown
    Verdict(shop, TIME, "whole=1h", "--", program, status=0)


@pytest.mark.parametrize("way", ["gcc", "g1", "clang"])
def test_a_tail_call_from_an_inlined_copy_hides_nothing(shop, way):
    compiler, *flags = BUILDS[way]
    command = NONE_IN, "hand_on", "--", build(shop, *flags, compiler=compiler), "8"
    assert "inlined into callback, and ends there by a tail call" in Verdict(shop, *command, status=2).unknown
    build(shop, *flags, "-fno-optimize-sibling-calls", compiler=compiler)
    assert Verdict(shop, *command, status=1).offences == {"partly_inlined 8": [("no-allocations-in", 1)]}


TAILS = """
#include <stdlib.h>
#define INLINED static inline __attribute__((always_inline))
#define APART __attribute__((noinline))
volatile int level;
void *(*volatile hook)(size_t) = malloc;
APART void bump(int n) { level += n; }
APART void bump_twice(int n) { bump(n); bump(n + 1); }
APART void *fetch(size_t n) { return malloc(n); }
APART void *relay(size_t n) { level++; return fetch(n); }
INLINED void to_free(void *p) { level++; free(p); }
INLINED void to_arithmetic(int n) { level++; bump_twice(n); }
INLINED void by_switch(int n) {
    switch (n) { case 0: level += 3; break; case 1: level *= 5; break; case 2: level ^= 9; break;
                 case 3: level -= 7; break; case 4: level <<= 2; break; case 5: level = 0; break; }
}
INLINED void *to_malloc(size_t n) { level++; return malloc(n); }
INLINED void *to_pointer(size_t n) { level++; return hook(n); }
INLINED void *to_chain(size_t n) { level++; return relay(n); }
void a(void *p) { to_free(p); }
void b(int n) { to_arithmetic(n); }
void c(int n) { by_switch(n); }
void *d(size_t n) { return to_malloc(n); }
void *e(size_t n) { return to_pointer(n); }
void *f(size_t n) { return to_chain(n); }
int main(void) {}
"""


@pytest.mark.parametrize("compiler, flags", [("gcc", []), ("gcc", ["-fno-pie", "-no-pie"]), ("clang", [])])
def test_only_a_tail_call_that_may_allocate_is_a_gap(shop, compiler, flags):
    (shop.folder / "tails.c").write_text(TAILS)
    program = shop.build(shop.folder / "tails.c", *flags, compiler=compiler)
    verdict = Verdict(shop, NONE_IN, "to_*", NONE_IN, "by_switch", "--", program, status=2)
    assert sorted(why.split()[2] for why in verdict.json["unknown"]) == ["to_chain", "to_malloc", "to_pointer"]


def test_a_call_inlined_into_another_of_the_gate_is_part_of_that(shop):
    Verdict(shop, TIME, "*a*=1h", "--", build(shop), status=0)


def test_a_zone_says_that_it_is_partial(shop):
    capture = shop.record(build(shop), options=["--zone", "mix", "--zone", "whole"])
    assert {name: zone["is_partial"] for name, zone in capture.zones.items()} == {"mix": True, "whole": False}
    assert capture.warnings == ["inlined"] and "mix is inlined at some call sites" in capture.run.stderr
    assert "mix (partial)" in capture.report("--view", "zones")
    assert shop.record(build(shop, "-fno-inline"), options=["--zone", "mix"]).warnings == []


def test_a_pool_says_that_it_is_partial(shop):
    capture = shop.record(build(shop), options=["--allocator", "pool: mix(int size)"])
    assert capture.warnings == ["inlined"] and "its pool misses those calls" in capture.run.stderr


def test_a_zone_that_is_a_test_escapes_no_limit(shop):
    command = "--zone", "mix", "--", build(shop), "8"
    assert "cannot be a test of its own" in Verdict(shop, "--max-allocations", "5", *command, status=2).unknown
    assert "mix is inlined into main" in Verdict(shop, "--no-leaks", *command, status=0).text


def test_stored_captures_are_judged_alike(shop):
    program = build(shop)
    shop.limpet("run", "-o", "a.limpet", "--zone", "mix", "--zone", "draw", "--", program, "8")
    shop.limpet("run", "-o", "b.limpet", "--zone", "mix", "--zone", "draw", "--no-inline", "--", program, "8")
    Verdict(shop, NONE_IN, "mix", "--no-inline", "a.limpet", status=1)
    Verdict(shop, NONE_IN, "mix", "--no-inline", "--", program, "8", status=1)
    assert "without --no-inline" in Verdict(shop, NONE_IN, "mix", "b.limpet", status=2).unknown
    assert "draw is inlined" in Verdict(shop, TIME, "draw=1h", "a.limpet", "b.limpet", status=2).unknown


def test_without_dwarf_a_gate_can_fail_but_not_pass(shop):
    program = build(shop, "-g0")
    for gate in (NONE_IN, "mix"), (TIME, "draw=1h"):
        assert "build it with -g" in Verdict(shop, *gate, "--", program, "8", status=2).unknown
    Verdict(shop, NONE_IN, "grow", "--", program, "8", status=1)
    assert shop.record(program, options=["--zone", "mix"]).warnings == []


def test_allow_inlined_makes_that_a_note(shop):
    program = build(shop, "-g0")
    for gate in (NONE_IN, "mix"), (TIME, "draw=1h"):
        assert "--allow-inlined" in Verdict(shop, *gate, "--", program, "8", status=2).unknown
        verdict = Verdict(shop, "--allow-inlined", *gate, "--", program, "8", status=0)
        assert "lacks debug information" in verdict.json["notes"][0]
    Verdict(shop, "--allow-inlined", NONE_IN, "grow", "--", program, "8", status=1)
    Verdict(shop, "--allow-inlined", TIME, "absent=1h", "--", program, status=2)

    program = build(shop)
    assert "draw is inlined" in Verdict(shop, "--allow-inlined", TIME, "draw=1h", "--", program, status=0).text
    Verdict(shop, "--allow-inlined", NONE_IN, "mix", "--", program, "8", status=1)


def test_lost_dwarf_is_no_proof_either(shop):
    program = build(shop, "-gsplit-dwarf")
    next(shop.folder.glob("*.dwo")).unlink()
    assert "lacks debug information" in Verdict(shop, TIME, "draw=1h", "--", program, status=2).unknown


def test_an_export_of_a_library_needs_no_dwarf(shop):
    Verdict(shop, TIME, "jq_init=1h", "--", "jq", "-n", "1", status=0)


LIBRARY = """
#include <stdlib.h>
void *volatile kept;
LINKAGE void mix(int size) { if (size) free(kept = malloc(size)); }
void (*volatile pointer)(int) = mix;
extern "C" void play(int size) { pointer(0); mix(size); kept = 0; }
"""


@pytest.mark.parametrize("compiler, linkage, status", [("g++", "", 1), ("g++", "inline", 2), ("clang++", "", 2)])
def test_but_an_export_that_its_library_may_inline_does(shop, compiler, linkage, status):
    (shop.folder / "mixer.cpp").write_text(LIBRARY)
    (shop.folder / "main.c").write_text("void play(int);\nint main(void) { play(8); }")
    shop.run(compiler, "-O2", "-shared", "-fPIC", f"-DLINKAGE={linkage}", "mixer.cpp", "-o", "libmixer.so")
    shop.run("gcc", "main.c", "./libmixer.so", "-o", "main")
    Verdict(shop, NONE_IN, "mix", "--", "./main", status=status)


SPELLINGS = """
#include <cstdlib>
void *volatile kept;
#define INLINED inline __attribute__((always_inline))
template <typename Size> static INLINED void mix(Size size) { if (size) free(kept = malloc(size)); }
namespace audio { extern "C" INLINED void stir(unsigned long size) { if (size) free(kept = malloc(size)); } }
void (*volatile pointers[])(unsigned long) = {mix<unsigned long>, audio::stir};
int main(int argc, char **) {
    pointers[0](0), pointers[1](argc);
    mix<unsigned long>(argc), audio::stir(argc);
}
"""


def test_a_function_that_dwarf_spells_unlike_its_symbol(shop):
    """DWARF has mix<long unsigned int> and audio::stir."""
    (shop.folder / "mixer.cpp").write_text(SPELLINGS)
    program = shop.build(shop.folder / "mixer.cpp", compiler="g++")
    for name, count in ("mix<unsigned long>", 1), ("stir", 2):
        (offence,) = Verdict(shop, NONE_IN, name, "-o", "a.limpet", "--", program, status=1).tests["mixer"]["offences"]
        assert (offence["zone"], offence["amount"]) == (name, count)
        Verdict(shop, NONE_IN, name, "-o", "b.limpet", "--", program, status=1)
        assert Verdict(shop, NONE_IN, name, "a.limpet", "b.limpet", status=1).offences == {
            test: [("no-allocations-in", count)] for test in ("mixer", "mixer #2")
        }
        assert f"{name} is inlined into main" in Verdict(shop, TIME, f"{name}=1h", "--", program, status=2).unknown
    zones = shop.record(program, options=["--zone", "*"]).zones
    assert zones["mix<unsigned long>"]["is_partial"] and zones["stir"]["is_partial"]


CPP = """
#include <cstdlib>
void *volatile kept;
namespace audio { namespace {
template <typename Sample> void mix(int count) { if (count) free(kept = malloc(count * sizeof(Sample))); }
void stir(int count) { if (count) free(kept = malloc(count)); }
} }
void (*volatile pointers[])(int) = {audio::mix<float>, audio::stir};
int main(int argc, char **) {
    pointers[0](0), pointers[1](0);
    audio::mix<float>(argc), audio::stir(argc);
}
"""


@pytest.mark.parametrize("compiler, little", [("g++", "-g1"), ("clang++", "-gline-tables-only")])
def test_cpp(shop, compiler, little):
    (shop.folder / "mixer.cpp").write_text(CPP)
    program = shop.build(shop.folder / "mixer.cpp", compiler=compiler)
    for glob in "audio::*::mix<*>", "audio::*::stir":
        Verdict(shop, NONE_IN, glob, "--", program, status=1)
    shop.run(compiler, "-O2", little, "mixer.cpp", "-o", program)
    assert "stacks do not name it" in Verdict(shop, NONE_IN, "audio::*::stir", "--", program, status=2).unknown


RUST = """
static mut POINTER: fn(usize) -> usize = mix;
fn mix(size: usize) -> usize { unsafe { std::ptr::read_volatile(&Vec::<u8>::with_capacity(size).as_ptr()) as usize } }
#[inline(never)]
fn grow(list: &mut Vec<u8>) { list.reserve(100) }
#[inline(always)]
fn hand_on(list: &mut Vec<u8>) { list.clear(); grow(list) }
#[inline(never)]
fn callback(list: &mut Vec<u8>) { hand_on(list) }
fn main() {
    callback(&mut std::env::args().next().unwrap().into_bytes());
    unsafe { std::ptr::read_volatile(std::ptr::addr_of!(POINTER))(0) };
    mix(std::env::args().count());
}
"""


def test_rust(shop):
    (shop.folder / "mixer.rs").write_text(RUST)
    shop.run("rustc", "-O", "-g", "mixer.rs")
    assert Verdict(shop, NONE_IN, "mixer::mix", "--", "./mixer", status=1).offences == {
        "mixer": [("no-allocations-in", 1)]
    }
    assert "is inlined" in Verdict(shop, TIME, "mixer::mix=1h", "--", "./mixer", status=2).unknown
    assert "tail call" in Verdict(shop, NONE_IN, "mixer::hand_on", "--", "./mixer", status=2).unknown
