"""Allocators by their own names, shared or linked into any module. Each block counts once, and no leak is false."""

import os
import re

import pytest

from allocators import flags_of, installed
from attaching import Target, marks_of_limpet
from harness import LIBRARIES, PROGRAMS
from real import run_apart
from steering import by_function, leading
from test_leaks import LEAKS, lost, lost_for_valgrind

SOURCES = PROGRAMS / "allocators"
JEMALLOC = ["-DGET(size)=mallocx(size, 0)", "-DPUT(block, size)=sdallocx(block, size, 0)"]
TCMALLOC = ["-DGET=tc_malloc", "-DPUT(block, size)=tc_free(block)"]
MIMALLOC = ["-DGET=mi_malloc", "-DPUT(block, size)=mi_free(block)"]
ONETBB = ["-DGET=scalable_malloc", "-DPUT(block, size)=scalable_free(block)"]
OWN_NAMES = {
    "jemalloc": JEMALLOC,
    "jemalloc-static": JEMALLOC,
    "jemalloc-new": ["-DGET=malloc", "-DPUT=free_sized"],
    "tcmalloc": TCMALLOC,
    "tcmalloc-static": TCMALLOC,
    "mimalloc": MIMALLOC,
    "mimalloc-3": [*MIMALLOC, "-DOWN_ONLY"],
    "tbb": [*ONETBB, "-DOWN_ONLY"],
    "tbb-proxy": ONETBB,
    "glib": ["-DGET=g_slice_alloc", "-DPUT(block, size)=g_slice_free1(size, block)", "-DOWN_ONLY"],
}


def build_own_names(shop, allocator):
    return shop.build(SOURCES / "own_names.c", *OWN_NAMES[allocator], *flags_of(shop, allocator))


def by_site(capture, metric, pattern):
    """The metric for each function of main's that matches."""
    sums = {}
    for stack, value in capture.stacks(metric).items():
        for name in [name for name in stack if re.fullmatch(pattern, name)][-1:]:
            sums[name] = sums.get(name, 0) + value
    return sums


@pytest.mark.parametrize("allocator", OWN_NAMES)
def test_each_block_counts_once_and_only_true_leaks_are_found(shop, allocator):
    acts = ["get", "put", "hold", "copy", "trade", "lose"]
    capture = shop.record(build_own_names(shop, allocator), *acts, options=LEAKS)
    figures = {
        metric: by_site(capture, metric, "|".join(acts)) for metric in ("allocations", "unfreed-bytes", "leaked-bytes")
    }
    assert figures == {
        "allocations": {"get": 1000, "put": 1000, "hold": 101, "copy": 100, "trade": 150003, "lose": 201},
        "unfreed-bytes": {"hold": 7200, "copy": 1000, "lose": 4800},
        "leaked-bytes": {"copy": 1000, "lose": 4800},
    }
    assert capture.under("get", "allocated-bytes") == 1000 << 20 and lost(capture.json["heap"]) == [5800, 0]
    assert capture.warnings == [] and capture.json["pools"][0]["allocations"] == 0


@pytest.mark.parametrize("allocator", ["jemalloc-static", "mimalloc", "glib"])
def test_a_sampled_heap(shop, allocator):
    capture = shop.record(build_own_names(shop, allocator), "trade", options=["--heap", "4k", "--heap-seed", "1"])
    assert capture.under("trade") == pytest.approx(150003, rel=0.1) and capture.under("trade", "unfreed-bytes") == 0


@pytest.mark.parametrize("allocator", ["jemalloc-static", "glib"])
def test_a_forked_child(shop, allocator):
    capture = shop.record(build_own_names(shop, allocator), "hold", "fork", "put", "lose", options=LEAKS)
    assert (capture.under("put"), capture.under("put", "unfreed-bytes")) == (1000, 0)
    assert (lost(capture.json["heap"]), capture.warnings) == ([4800, 0], [])


def test_samples_in_a_hook_have_whole_stacks(shop):
    stacks = shop.record(build_own_names(shop, "jemalloc"), "spin", options=["--cpu", "10000"]).stacks("cpu")
    inside = [stack for stack in stacks if {"mallocx", "sdallocx"} & set(stack)]
    assert inside and all(stack[0] == "_start" and "spin" in stack for stack in inside)


def test_a_zone_and_a_pool_on_the_same_functions(shop):
    program = build_own_names(shop, "jemalloc")
    capture = shop.record(program, "get", options=["--zone", "mallocx"])
    assert (capture.zones["mallocx"]["count"], capture.zones["mallocx"]["allocations"]) == (1000, 1000)
    assert capture.under("get") == 1000 and capture.under("get", "unfreed-bytes") == 0
    capture = shop.record(program, "get", options=["--allocator", "heap: mallocx(size), sdallocx(ptr)"])
    assert capture.under("get") == 1000 and capture.under("get", "unfreed-bytes") == 0


@pytest.mark.parametrize("options", [[], ["--zone", "scalable_*"]])
def test_every_register_and_errno_survive(shop, options):
    names = "--redefine-sym=zone_probe=scalable_free", "--redefine-sym=pool_get=scalable_malloc"
    shop.run("objcopy", *names, program := shop.build("registers.c"))
    capture = shop.record(program, options=options)
    assert capture.run.stdout == "all survived\n" and capture.under("call_filled") == 9000


RENAMED = ["-Dmalloc=scalable_malloc", "-Dfree=scalable_free", "-Drealloc=scalable_realloc", "-ltbbmalloc"]


def test_pauses(shop):
    with leading(shop, *shop.recorder("-q"), shop.build("phases.c", *RENAMED)) as lead:
        lead.do("hold 1000", "pause", "drop 300", "churn 500", "hold 50", "resume", "drop 52", "churn 20")
    assert by_function(shop.capture(), "allocations") == {"hold": 1000, "churn": 20}
    assert by_function(shop.capture(), "unfreed-bytes") == {"hold": 698 * 100}


def test_attaching_twice_leaves_no_mark(shop):
    with Target(shop, shop.build("servant.c", *RENAMED)) as target:
        target.tell("churn 1")
        before = marks_of_limpet(target.pid)
        for _ in range(2):
            with target.recorded() as capture:
                target.tell("churn 1000", "hold 3")
            assert (capture.under("churn"), capture.under("hold", "unfreed-bytes")) == (1000, 300)
            assert marks_of_limpet(target.pid) == before


@pytest.mark.parametrize("setting", [None, "always-malloc"])
def test_glibs_slices_are_blocks_as_for_valgrind(shop, setting, monkeypatch):
    if setting:
        monkeypatch.setenv("G_SLICE", setting)
    program = shop.build(SOURCES / "slices.c", *flags_of(shop, "glib"))
    # The second process finds its libraries known.
    capture = shop.record("sh", "-c", f"{program}; {program}", options=LEAKS)
    assert by_site(capture, "allocations", "churn_lists|take_large") == {"churn_lists": 200000, "take_large": 2}
    assert capture.json["heap"]["leaked_allocations"] == 60 and capture.under("churn_lists", "unfreed-bytes") == 0
    assert capture.json["heap"]["by_allocations"][0]["function"] == "churn_lists"
    for pattern in "^g_slice_alloc$", "libglib-2.0.so":
        (shop.folder / "glib.supp").write_text(f"leak:{pattern}\n")
        assert capture.figures("--suppressions", "glib.supp")["heap"]["leaked_bytes"] == 0, pattern
    if not setting:
        assert capture.json["heap"]["leaked_bytes"] == 2 * lost_for_valgrind(shop, program)


def build_rust(shop, *flags):
    names = "malloc calloc realloc free posix_memalign aligned_alloc memalign valloc malloc_usable_size sdallocx"
    renames = shop.script("renames", "".join(f"{name} _rjem_{name}\n" for name in names.split()))
    shop.run("objcopy", f"--redefine-syms={renames}", LIBRARIES / "libjemalloc_pic.a", "libprefixed.a")
    shop.run("rustc", "-O", "-g", SOURCES / "prefixed.rs", "-L.", "-lstatic=prefixed", "-o", "prefixed", *flags)
    return shop.folder / "prefixed"


def assert_rows_are_recorded(capture):
    assert (capture.under("prefixed::rows"), capture.under("prefixed::rows", "allocated-bytes")) == (1001, 10024000)
    assert (capture.warnings, capture.json["heap"]["leaked_bytes"]) == ([], 0)


def test_a_prefixed_jemalloc_in_a_rust_program(shop):
    assert_rows_are_recorded(shop.record(program := build_rust(shop), options=LEAKS))
    shop.run("strip", program)
    [warning] = shop.record(program).json["warnings"]
    assert warning["code"] == "unseen-memory" and "prefixed has a copy of jemalloc" in warning["message"]
    shop.limpet("check", "--max-allocations", "2000", "--", program, status=2)


def test_a_prefixed_jemalloc_in_a_rust_library(shop, monkeypatch):
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=8192")  # for jemalloc's, after dlopen
    library = build_rust(shop, "--crate-type=cdylib")
    for flags in [], ["-Wl,--no-as-needed", library]:
        assert_rows_are_recorded(shop.record(shop.build(SOURCES / "host.c", *flags), library, options=LEAKS))


def test_a_jemalloc_with_any_prefix_beside_glibcs_malloc(shop):
    listed = shop.run("nm", "-Dj", "--defined-only", LIBRARIES / "libjemalloc.so.2").stdout.split()
    renames = shop.script("renames", "".join(f"{name} odd_{name}\n" for name in listed if name[0] != "_"))
    shop.run("objcopy", f"--redefine-syms={renames}", LIBRARIES / "libjemalloc_pic.a", "libodd.a")
    names = "-Dmallocx=odd_mallocx", "-Dsdallocx=odd_sdallocx", "-DOWN_ONLY"
    program = shop.build(SOURCES / "own_names.c", *JEMALLOC, *names, "libodd.a", "-lm")
    capture = shop.record(program, "put", "hold", "lose", options=LEAKS)
    assert (capture.under("put"), capture.under("hold"), lost(capture.json["heap"])) == (1000, 101, [4800, 0])


def test_an_allocator_that_a_plugin_hides_and_that_is_loaded_again(shop):
    plugin = shop.build(SOURCES / "hidden.c", "-shared", "-fPIC", "-fvisibility=hidden", output="plugin.so")
    host = shop.build(SOURCES / "host.c")
    capture = shop.record(host, plugin, options=LEAKS)
    assert (capture.from_main()["main;work"], lost(capture.json["heap"]), capture.warnings) == (12, [7, 0], [])
    assert shop.record(host, plugin, "-", plugin, "-", plugin).from_main()["main;work"] == 36


def test_a_resized_block_keeps_its_pointers_when_the_loader_allocates_meanwhile(shop, monkeypatch):
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=0")  # arm64 would allocate nothing
    plugin = shop.build(SOURCES / "first_call.c", "-shared", "-fPIC", output="plugin.so")
    host = shop.build(SOURCES / "host.c", "-Wl,--undefined=malloc", *flags_of(shop, "jemalloc-static"))
    capture = shop.record(host, plugin, options=LEAKS)
    assert capture.under("grow") == 2  # the block, and the loader's
    assert (lost(capture.json["heap"]), capture.warnings) == ([0, 0], [])


def test_deep_binding_earns_a_warning_only_if_it_passes_the_hooks(shop):
    source, library = SOURCES / "deep_binding.c", ("-DLIBRARY", "-shared", "-fPIC")
    host = shop.build(source)
    capture = shop.record(host, shop.build(source, *library, output="wrapper.so"))
    assert (capture.under("work", "allocated-bytes"), capture.warnings) == (75, [])
    assert shop.record(host, shop.build(source, *library, "-DOWN_MALLOC", output="own.so")).warnings == ["deep-binding"]


def assert_no_verdict(shop, *command):
    capture = shop.record(*command, options=LEAKS)
    assert set(capture.warnings) == {"not-scanned", "own-allocator"} and capture.json["heap"]["leaked_bytes"] is None
    shop.limpet("check", "--max-allocations", "1000", "--", *command, status=2)


@pytest.mark.parametrize("flags", [[], ["-DALLOCATES_INLINE"]])
def test_an_inlined_allocator_earns_a_warning_once_it_is_used(shop, flags):
    program = shop.build(SOURCES / "hidden.c", "-DHAS_MAIN", "-DINLINES", *flags)
    assert shop.record(program, options=LEAKS).warnings == []
    assert_no_verdict(shop, program, "use")


def test_a_function_that_is_newer_than_the_table_earns_a_warning(shop):
    library = shop.build(SOURCES / "mock.c", "-shared", "-fPIC", output="libmimalloc.so.9")
    program = shop.build(SOURCES / "newer.c", library)
    capture = shop.record(program, options=LEAKS)
    assert (capture.under("main"), lost(capture.json["heap"]), capture.warnings) == (1, [0, 0], [])
    assert_no_verdict(shop, program, "newer")


def test_an_unknown_malloc_has_its_sized_frees_recorded_and_no_false_leak(shop):
    library = shop.build(SOURCES / "stranger.c", "-DLIBRARY", "-shared", "-fPIC", output="libstranger.so")
    program = shop.build(SOURCES / "stranger.c", library, "-Wl,-z,lazy")
    capture = shop.record(program, options=LEAKS)
    assert (capture.under("main"), capture.under("main", "unfreed-bytes"), lost(capture.json["heap"])) == (3, 1, [0, 0])
    assert_no_verdict(shop, program, "own")


@pytest.mark.parametrize("binding", ["-Wl,-z,now", "-Wl,-z,lazy"])
def test_a_plugin_that_passes_the_hooks_of_an_unknown_malloc(shop, binding):
    library = shop.build(SOURCES / "stranger.c", "-DLIBRARY", "-shared", "-fPIC", output="libstranger.so")
    source = shop.script("plugin.c", "void stranger_free(void *), work(void);\nvoid work(void) { stranger_free(0); }\n")
    plugin = shop.build(source, "-shared", "-fPIC", binding, output="plugin.so")
    host = shop.build(SOURCES / "host.c", "-Wl,--no-as-needed", library)
    assert shop.record(host, plugin).warnings == ["own-allocator"]
    assert shop.record(host, plugin, "-").warnings == ["own-allocator"]


def build_past_the_hooks(shop, name, *flags):
    return shop.build(SOURCES / "past_the_hooks.c", *flags, "-shared", "-fPIC", output=name)


def figures_of_work(capture):
    return capture.under("work"), capture.under("work", "unfreed-bytes")


@pytest.mark.parametrize("is_linked", [False, True])
@pytest.mark.parametrize("way", ["-UNEXT", "-DNEXT"])
def test_a_library_that_calls_libcs_malloc_itself(shop, way, is_linked):
    plugin = build_past_the_hooks(shop, "plugin.so", way)
    host = shop.build(SOURCES / "host.c", *(["-Wl,--no-as-needed", plugin] if is_linked else []))
    capture = shop.record(host, plugin, options=LEAKS)
    assert (figures_of_work(capture), lost(capture.json["heap"]), capture.warnings) == ((3, 111), [0, 0], [])


@pytest.mark.parametrize("is_shared", [False, True])
@pytest.mark.parametrize("way", ["-UNEXT", "-DNEXT"])
def test_a_malloc_that_forwards_to_libcs_counts_each_block_once(shop, way, is_shared):
    wrapper = [SOURCES / "past_the_hooks.c", "-DWRAPPER", way]
    if is_shared:
        wrapper = ["-Wl,--no-as-needed", build_past_the_hooks(shop, "libwrapper.so", "-DWRAPPER", way)]
    capture = shop.record(shop.build(SOURCES / "host.c", *wrapper), build_past_the_hooks(shop, "plugin.so"))
    assert (figures_of_work(capture), capture.warnings) == ((3, 111), [])


def test_no_exit_over_an_unknown_malloc_waits_for_the_loader(shop):
    library = shop.build(SOURCES / "stranger.c", "-DLIBRARY", "-shared", "-fPIC", output="libstranger.so")
    capture = shop.record(shop.build(SOURCES / "locked_loader.c", "-Wl,--no-as-needed", library))
    assert len(capture.json["processes"]) == 2 and capture.warnings == []


MIMALLOC_KEEPS = {"kept_by_moving": 5000, "kept_by_deleting": 300, "kept_after_default": 20}
JEMALLOC_KEEPS = {"kept_in_other_arena": 300, "kept_after_refusal": 20, "kept_shrunk": 1 << 20, "kept_unmoved": 10}


@pytest.mark.parametrize(
    "allocator, source, count, kept",
    [
        ("mimalloc", "mimalloc_heaps.c", 314, MIMALLOC_KEEPS),
        ("mimalloc-3", "mimalloc_heaps.c", 314, MIMALLOC_KEEPS),
        ("jemalloc", "jemalloc_arenas.c", 106, JEMALLOC_KEEPS),
        ("tbb", "tbb_pools.cpp", 103, {"kept_in_pool": 300}),
    ],
)
def test_blocks_go_away_with_their_arena(shop, allocator, source, count, kept):
    capture = shop.record(shop.build(SOURCES / source, *flags_of(shop, allocator)), options=LEAKS)
    functions = "kept_.*|destroyed.*|reset_.*|recycled|as_default"
    assert by_site(capture, "unfreed-bytes", functions) == kept
    assert sum(by_site(capture, "allocations", functions).values()) == count
    assert (lost(capture.json["heap"]), capture.warnings) == ([0, 0], [])


@pytest.mark.plain_only
def test_what_an_allocator_keeps_for_itself_is_no_leak(shop):
    """tcmalloc gets its own objects from the other allocator."""
    environment = {**os.environ, "LD_PRELOAD": "libjemalloc.so.2"}
    capture = shop.record(build_own_names(shop, "tcmalloc"), "hold", options=LEAKS, env=environment)
    assert (capture.under("hold"), lost(capture.json["heap"])) == (101, [0, 0])


def test_memory_where_an_allocator_was_is_a_root(shop):
    library = shop.build(SOURCES / "mock.c", "-shared", "-fPIC", output="libmimalloc.so.9")
    capture = shop.record(shop.build(SOURCES / "in_its_place.c"), library, options=LEAKS)
    assert (capture.under("hold", "unfreed-bytes"), lost(capture.json["heap"])) == (100, [0, 0])


@pytest.mark.parametrize("allocator", ["tbb::cache_aligned_allocator", "tbb::scalable_allocator", "std::allocator"])
def test_onetbbs_containers_make_no_false_leak_and_are_no_site(shop, allocator):
    program = shop.build(SOURCES / "tbb_containers.cpp", f"-DALLOCATOR={allocator}", *flags_of(shop, "tbb"), "-ltbb")
    capture = shop.record(program, options=LEAKS)
    assert capture.under("keep_one", "unfreed-bytes") > 32000 and capture.under("keep_one", "leaked-bytes") == 0
    assert not [site for site in capture.json["heap"]["by_allocations"] if "tbb::" in site["function"]]
    capture = shop.record(program, "lose", options=LEAKS)
    assert capture.under("lose_one", "leaked-bytes") > 1000 * 24 + 1024 * 8


@pytest.mark.parametrize("allocator", [None, "jemalloc", "jemalloc-static", "tcmalloc"])
def test_a_block_has_its_usable_size_where_the_program_asks_for_that(shop, allocator):
    program = shop.build(SOURCES / "usable.c", *(flags_of(shop, allocator) if allocator else []))
    capture = shop.record(program, options=LEAKS)
    usable, sizes = int(capture.run.stdout), by_site(capture, "allocated-bytes", "asking|content")
    assert usable > 100 and sizes["content"] == 50000 * 100 and lost(capture.json["heap"]) == [0, 0]
    # Over glibc the figures stay valgrind's. The first block is corrected only if the collector has not read it yet.
    assert sizes["asking"] in ([50000 * usable, 49999 * usable + 100] if allocator else [50000 * 100])


@pytest.mark.parametrize("allocator", ["jemalloc", "tcmalloc", "tcmalloc-static"])
def test_a_handler_of_new_that_frees_and_an_exception(shop, allocator):
    capture = shop.record(shop.build(SOURCES / "new_handler.cpp", *flags_of(shop, allocator)), options=LEAKS)
    assert by_site(capture, "unfreed-bytes", "set_aside|afterwards") == {"afterwards": 77}
    assert lost(capture.json["heap"]) == [0, 0]


@pytest.mark.plain_only
@pytest.mark.parametrize("server", ["redis", "valkey", "debian"])
def test_the_peak_of_redis_is_its_used_memory(shop, server):
    """Redis 8 has jemalloc inlined, Valkey has it linked in, and Debian's Redis has it shared."""
    program = shop.folder / "redis-server"  # Debian's tools are the server under another name
    is_debians = server == "debian"
    program.symlink_to("/usr/bin/redis-check-rdb" if is_debians else installed(server) / "bin" / f"{server}-server")
    capture = shop.capture(run_apart(shop, SOURCES / "redis_memory.sh", program, *shop.recorder("-q")))
    heap = capture.json["heap"]
    assert heap["peak_bytes"] == pytest.approx(int(capture.run.stdout), rel=0.05) and capture.warnings == []
    assert heap["unfreed_bytes"] < heap["peak_bytes"] / 10
