"""Memory that does not come from a preloadable malloc."""

import pytest

PAGE = 4096
POOL = "POOL: pool_get(_, size), pool_put(_, ptr), pool_grow(_, ptr, size)"
FIGURES = ["allocations", "allocated_bytes", "peak_bytes", "unfreed_allocations", "unfreed_bytes"]


def pools_of(capture):
    return {pool["name"]: [pool[figure] for figure in FIGURES] for pool in capture.json["pools"]}


def test_a_pool_and_the_mappings_are_apart_and_nothing_is_counted_twice(shop):
    capture = shop.record(shop.build("pools.c"), options=["--allocator", POOL])
    assert pools_of(capture) == {"POOL": [102, 4400, 300, 1, 300], "mmap": [3, 31 * PAGE, 21 * PAGE, 1, 20 * PAGE]}
    assert (capture.json["heap"]["allocations"], capture.warnings) == (1, [])
    assert capture.from_main("allocations", "--pool", "POOL") == {"main;use_pool": 102}
    assert "Pool    POOL: 102 allocations" in capture.run.stderr
    assert "use_mappings" in capture.report("--view", "peak", "--pool", "mmap")
    assert "did you mean 'mmap'" in shop.limpet("report", "--view=heap", "--pool=map", capture.path, status=1).stderr


def test_without_its_description_a_pool_is_a_mapping(shop):
    assert pools_of(shop.record(shop.build("pools.c")))["mmap"][:2] == [4, 31 * PAGE + (1 << 20)]


def test_a_pool_can_be_recorded_without_the_heap(shop):
    capture = shop.record(shop.build("pools.c"), options=["--heap", "off", "--allocator", POOL])
    assert (list(pools_of(capture)), capture.json["heap"]) == (["POOL"], None)


@pytest.mark.parametrize("is_stripped", [False, True])
def test_a_malloc_in_the_executable_is_found_unasked(shop, is_stripped):
    capture = shop.record(shop.build("stress/own_malloc.c", *["-s"] * is_stripped))
    assert (capture.json["heap"]["allocations"], capture.warnings) == (5001, [])


@pytest.mark.parametrize("source", ["known_heap.c", "wrappers.cpp", "handoff.c"])
def test_a_linked_in_jemalloc_gives_the_figures_of_a_shared_one(shop, source):
    def heap(*flags):
        capture = shop.record(shop.build(source, "-Dpvalloc=valloc", *flags))  # which jemalloc lacks
        assert capture.warnings == [] and pools_of(capture)["mmap"][0] == 0
        figures = [capture.stacks(metric) for metric in ("allocations", "allocated-bytes", "unfreed-bytes")]
        # What the libraries allocate for themselves depends on which are loaded.
        theirs = {"allocate_dtv", "_dl_init", "call_init"}
        return [{stack: value for stack, value in each.items() if not theirs & set(stack)} for each in figures]

    linked = heap("-l:libjemalloc_pic.a", "-lm")
    assert linked == heap("-ljemalloc") and linked[0]


@pytest.mark.parametrize(
    "flag, function, size",
    [("-g", "local_get(_, size)", 30), ("-g", "narrow_get(size)", 24), ("-g0", "narrow_get(int size)", 24)],
)
def test_an_argument_is_read_where_it_is_and_as_wide_as_it_is(shop, flag, function, size):
    capture = shop.record(shop.build("parameters.c", flag, compiler="clang"), options=["--allocator", f"P: {function}"])
    assert capture.under("main", "allocated-bytes", "--pool", "P") == size
