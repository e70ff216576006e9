"""Programs whose every allocation is known."""

import os

import pytest

ALLOCATORS = ["libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so.2"]


@pytest.fixture
def known(shop):
    return shop.record(shop.build("known_heap.c"))


def test_counts_and_stacks_are_exact(known):
    assert known.from_main() == {
        "main;temporaries": 1000,
        "main;each_function": 9,
        "main;growing": 3,
        "main;failures": 1,
        "main;peak": 1,
        "main;peak;inlined_part": 1,
        "main;unfreed": 10,
    }


def test_sizes_are_those_asked_for(known):
    assert known.from_main("allocated-bytes") == {
        "main;temporaries": 64000,
        "main;each_function": 362,
        "main;growing": 600,
        "main;failures": 7,
        "main;peak": 3000000,
        "main;peak;inlined_part": 1000000,
        "main;unfreed": 1000,
    }


def test_the_peak_is_shared_out_by_what_was_live_then(known):
    assert known.from_main("peak-bytes") == {
        "main;peak": 3000000,
        "main;peak;inlined_part": 1000000,
        "main;failures": 7,
    }


def test_a_block_outlives_a_failed_realloc(known):
    assert known.from_main("unfreed-bytes") == {"main;failures": 7, "main;unfreed": 1000}


def test_totals(known):
    heap = known.json["heap"]
    assert (heap["allocations"], heap["allocated_bytes"], heap["peak_bytes"]) == (1025, 4065969, 4000007)
    assert (heap["unfreed_allocations"], heap["unfreed_bytes"], heap["leaked_bytes"]) == (11, 1007, None)
    # The loop's, the last of each_function's, all of growing's, and the second of peak's.
    assert heap["temporary_allocations"] == 1000 + 1 + 3 + 1
    sizes = {entry["up_to_bytes"]: entry["allocations"] for entry in heap["sizes"]}
    assert sizes == {1: 1, 8: 1, 16: 1, 32: 2, 64: 1003, 128: 13, 256: 1, 512: 1, 1 << 20: 1, 1 << 22: 1}
    assert (known.json["complete"], known.json["lost_events"], known.warnings) == (True, 0, [])


def test_sites_have_their_file_and_line(known):
    site = known.json["heap"]["by_allocations"][0]
    with open(site["file"]) as source:
        line = source.readlines()[site["line"] - 1]
    assert (site["function"], line.strip()) == ("temporaries", "free(keep(malloc(64)));")


def test_no_inline_gives_only_real_frames(shop, known):
    assert known.from_main("allocations", "--no-inline")["main;peak"] == 2
    assert shop.record(shop.folder / "known_heap", options=["--no-inline"]).from_main()["main;peak"] == 2


def test_blocks_freed_by_other_threads_all_match(shop):
    capture = shop.record(shop.build("handoff.c"))
    assert capture.under("trade") == 3 * 2 * 100000
    assert capture.under("trade", "allocated-bytes") == 3 * 5000 * 100000
    assert capture.under("trade", "unfreed-bytes") == 0
    assert capture.under("trade", "peak-bytes") <= 8 * 2000 + 3 * 3000
    threads = capture.json["processes"][0]["threads"]
    assert sorted(thread["name"] for thread in threads if thread["allocations"] == 200000) == [
        "given",
        "iso",
        "self-named",
    ]


def check_operators(capture):
    for function, count, size, unfreed in (
        ("every_operator", 8, 799, 0),
        ("after_throwing", 1, 77, 77),
        ("in_plugin", 1, 500, 0),
    ):
        found = [capture.under(function, metric) for metric in ("allocations", "allocated-bytes", "unfreed-bytes")]
        assert found == [count, size, unfreed], function


@pytest.mark.parametrize("allocator", [None, *ALLOCATORS])
@pytest.mark.parametrize("binding", ["lazy", "now"])
def test_new_and_delete_count_once(shop, allocator, binding):
    plugin = shop.build("operators.cpp", "-DPLUGIN", "-shared", "-fPIC", output="plugin.so")
    program = shop.build("operators.cpp", f"-Wl,-z,{binding}", *([f"-l:{allocator}"] if allocator else []))
    # Debian's mimalloc aborts where the others throw.
    check_operators(shop.record(program, plugin, *([] if allocator == "libmimalloc.so.2" else ["throw"])))


@pytest.mark.plain_only
@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_a_preloaded_allocator_is_kept_and_recorded(shop, allocator):
    environment = {**os.environ, "LD_PRELOAD": allocator}
    assert allocator.split(".")[0] in shop.record("cat", "/proc/self/maps", env=environment).run.stdout
    plugin = shop.build("operators.cpp", "-DPLUGIN", "-shared", "-fPIC", output="plugin.so")
    check_operators(shop.record(shop.build("operators.cpp"), plugin, env=environment))
    capture = shop.record(shop.build("handoff.c"), env=environment)
    assert (capture.under("trade", "allocated-bytes"), capture.under("trade", "unfreed-bytes")) == (
        3 * 5000 * 100000,
        0,
    )


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_sites_are_seen_through_wrappers(shop, optimisation):
    sites = shop.record(shop.build("wrappers.cpp", optimisation)).json["heap"]["by_allocations"][:4]
    assert [(site["function"], site["allocations"], os.path.basename(site["file"])) for site in sites] == [
        ("by_wrapper", 400, "wrappers.cpp"),
        ("by_vector", 300, "wrappers.cpp"),
        ("by_libc", 200, "wrappers.cpp"),
        ("alloc_node", 100, "wrappers.cpp"),
    ]


def test_heap_off(shop):
    report = shop.record(shop.build("known_heap.c"), options=["--heap", "off"]).json
    assert report["heap"] is None and report["processes"][0]["heap"] is None and report["cpu"] is not None
