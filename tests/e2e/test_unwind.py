"""Stacks of every awkward kind, without frame pointers."""

import os

import pytest

from harness import BRANCH_PROTECTION, has_only_posix_timer

BUILDS = [("gcc", "-O2"), ("gcc", "-O0"), ("gcc", "-no-pie"), ("clang", "-O2"), ("clang", "-fuse-ld=lld")]
BUILDS += [("gcc", BRANCH_PROTECTION), ("gcc", "-fomit-frame-pointer"), ("clang", "-fomit-frame-pointer")]
NO_TABLES = ["-g0", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]


@pytest.mark.parametrize("compiler, flag", BUILDS)
def test_odd_frames(shop, compiler, flag):
    # On a busy machine, the POSIX timer can miss a dozen ticks in a row.
    longer = ["-DBURN_MS=300"] if has_only_posix_timer() else []
    capture = shop.record(shop.build("odd_stacks.c", flag, *longer, compiler=compiler))
    found = capture.from_main()
    in_handlers = {stack: found.pop(stack) for stack in list(found) if ";handler;" in stack}
    assert found == {
        "main;left;shared;leaf": 30,
        "main;right;shared;leaf": 30,
        "main;wide_caller;with_alloca;leaf": 30,
        "main;narrow_caller;with_alloca;leaf": 30,
        "main;realigned;leaf": 10,
        "main;huge_frame;leaf": 10,
        "main;by_other_register;leaf": 10,
        "main;" + "recurse;" * 1001 + "leaf": 10,
    }
    assert sum(in_handlers.values()) == 20 and all(stack.startswith("main;signalled;raise;") for stack in in_handlers)

    stacks = capture.stacks()
    assert [(len(stack), count) for stack, count in stacks.items() if "coroutine" in stack] == [(3, 10)]
    assert stacks[("[truncated]", *["recurse"] * 2047, "leaf")] == 10

    sampled = {stack for stack in capture.from_main("cpu") if stack.endswith(";leaf;burn")}
    for caller in "realigned", "huge_frame", "by_other_register", "handler":
        assert any(stack.endswith(f";{caller};leaf;burn") for stack in sampled), caller
    assert capture.under("coroutine", "cpu") > 0


def test_code_with_only_debug_frame(shop):
    program = shop.build("known_heap.c", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
    assert shop.record(program).from_main()["main;temporaries"] == 1000


def test_code_with_only_frame_pointers(shop):
    program = shop.build("known_heap.c", *NO_TABLES, "-fno-omit-frame-pointer")
    assert shop.record(program).from_main()["main;temporaries"] == 1000


def test_code_with_nothing_to_unwind_by_is_marked(shop):
    program = shop.build("known_heap.c", *NO_TABLES, "-fomit-frame-pointer")
    assert shop.record(program).stacks()[("[truncated]", "temporaries")] == 1000


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_libraries_that_follow_one_another_at_one_address(shop, build_id):
    def plugin(name, room):
        return shop.build(
            "plugins.c",
            f"-DPLUGIN={name}",
            f"-DROOM={room}",
            "-shared",
            "-fPIC",
            f"-Wl,--build-id={build_id}",
            output=f"{name}.so",
        )

    first, other = plugin("first", 200), plugin("other", 600)
    found = shop.record(shop.build("plugins.c"), first, other, first).from_main()
    assert (found["main;enter;first"], found["main;enter;other"]) == (20, 10)


def test_generated_code_is_named_by_its_perf_map(shop):
    program = shop.build("generated_code.c")
    capture = shop.record(program, "JS:*hot script.js:3")
    os.remove(f"/tmp/perf-{capture.json['processes'][0]['pid']}.map")
    assert capture.from_main()["main;JS:*hot script.js:3;callback"] == 1
    assert shop.record(program).from_main() == {"main;[generated code];callback": 1}


def test_a_capture_keeps_its_names_when_the_program_is_gone(shop):
    program = shop.build("known_heap.c")
    capture = shop.record(program)
    program.unlink()
    assert capture.from_main()["main;peak;inlined_part"] == 1


def test_debug_dir(shop):
    program = shop.build("known_heap.c")
    (shop.folder / "debug").mkdir()
    shop.run("objcopy", "--only-keep-debug", program, "debug/known_heap.debug")
    shop.run("strip", program)
    assert shop.record(program).json["heap"]["by_allocations"][0]["function"].startswith("known_heap+0x")
    assert shop.record(program, options=["--debug-dir", "debug"]).from_main()["main;temporaries"] == 1000
