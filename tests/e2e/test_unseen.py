"""Memory that passes the hooks is named before any figure and fails the gates, and no other memory is."""

import json
import os
import re
import resource
import signal

import pytest

from attaching import Target
from gates import Verdict
from harness import EMULATOR, Workshop, wait_until
from steering import play

MIB = 1 << 20
RAW = "an allocator or a runtime that makes raw system calls"

needs_amounts = pytest.mark.skipif(bool(EMULATOR), reason="qemu-user has a thread, memory and signals of its own")
needs_tools = pytest.mark.skipif(bool(EMULATOR), reason="it takes programs that are here only for this machine")


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    return Workshop(tmp_path_factory.mktemp("unseen")).build("memory/unseen.c")


@pytest.fixture(scope="module")
def ordinary(tmp_path_factory):
    return Workshop(tmp_path_factory.mktemp("ordinary")).build("memory/ordinary.c")


def findings(capture):
    """What was found in each process that has unseen memory. The warning must be there exactly if there is any."""
    found = [process["unseen_memory"] for process in capture.json["processes"] if process["unseen_memory"]]
    assert ("unseen-memory" in capture.warnings) == bool(found)
    return found


def assert_recognised(shop, name, *command, **options):
    capture = shop.record(*command, options=["--cpu", "off"], **options)
    assert name in findings(capture)[0]["cause"]
    assert re.search(f"^warning: .* has unseen memory: .*{name}.*\n\nCommand", capture.run.stderr, re.M)
    assert name in Verdict(shop, "--max-peak", "1T", "--process", "*", capture.path, status=2).unknown
    return capture


@needs_amounts
@pytest.mark.parametrize(
    "steps, cause",
    [("sbrk", "sbrk"), *((steps, RAW) for steps in ("raw", "raw unmap", "heap raw", "fork raw", "raw exec /bin/true"))],
)
def test_the_amount_and_the_likely_cause_are_given(shop, unseen, steps, cause):
    [found] = findings(shop.record(unseen, *steps.split()))
    assert 72 * MIB < found["bytes"] <= 96 * MIB <= found["anonymous_bytes"] + MIB and cause in found["cause"]


@needs_amounts
@pytest.mark.parametrize("steps", ["little", "heap heap heap heap heap raw"])
def test_a_little_is_not_worth_a_warning(shop, unseen, steps):
    assert findings(shop.record(unseen, *steps.split())) == []


@needs_amounts
def test_every_output_has_it_and_the_summary_leads_with_it(shop, unseen):
    capture = shop.record(unseen, "raw")
    [warning] = [each["message"] for each in capture.json["warnings"]]
    assert re.match(r"unseen has unseen memory: .* at least [789]\d\.\d MiB of its 9\d\.\d MiB", warning)
    for text in capture.run.stderr, *(capture.report("--view", view) for view in ("summary", "heap", "peak", "leaks")):
        assert text.lstrip().startswith(f"warning: {warning}\n\nCommand") and text.count(warning) == 1
    assert re.search(r"^Peak .* of recorded heap", capture.report(), re.M)
    assert warning in capture.report("--view", "processes")
    assert warning in shop.limpet("export", "--format", "folded", capture.path).stderr
    unseen_path = capture.path.rename(shop.folder / "unseen.limpet")
    plain = shop.record(unseen, "heap").path
    assert f"warning: new capture: {warning}" in shop.limpet("diff", plain, unseen_path).stdout
    diff = json.loads(shop.limpet("diff", "--json", plain, unseen_path).stdout)
    assert [[each["code"] for each in diff[side]["warnings"]] for side in ("old", "new")] == [[], ["unseen-memory"]]
    assert shop.limpet("report", plain, unseen_path).stdout.startswith(f"warning: {warning}")


@needs_amounts
def test_heap_gates_cannot_pass_and_others_can(shop, unseen):
    for gate in ["--max-peak", "1G"], ["--max-allocations", "1000"], ["--no-leaks"], ["--no-allocations-in", "raw"]:
        assert "has unseen memory" in Verdict(shop, *gate, "--", unseen, "raw", status=2).unknown
    Verdict(shop, "--max-zone-time", "main=1h", "--", unseen, "raw", status=0)
    Verdict(shop, "--max-peak", "1G", "--no-leaks", "--", unseen, "little", status=0)


@needs_amounts
def test_it_is_said_once_for_a_program_and_only_of_the_chosen_processes(shop, unseen, ordinary):
    script = f"{unseen} raw; {unseen} raw fork exec {ordinary} bss"
    capture = shop.record("sh", "-c", script)
    assert len(findings(capture)) == 2 and capture.warnings == ["unseen-memory"]
    assert capture.report().count("has unseen memory") == 1
    assert "unseen memory" not in capture.report("--process", "ordinary")
    Verdict(shop, "--max-peak", "1G", "--process", "ordinary", capture.path, status=0)


def await_amount(shop, least):
    def amount():
        done = shop.limpet("report", "--json", shop.capture().path, status=None)
        report = json.loads(done.stdout) if done.returncode == 0 else {"processes": []}
        found = [process["unseen_memory"]["bytes"] or 0 for process in report["processes"] if process["unseen_memory"]]
        return found and found[0] > least and report

    return [warning["code"] for warning in wait_until(amount)["warnings"]]


@needs_amounts
def test_untouched_memory_hides_nothing_and_a_running_or_killed_process_is_judged(shop, unseen):
    with Target(shop, *shop.recorder("-q"), unseen, "untouched", "raw", "wait", "wait", "wait") as target:
        # With huge pages by default, 2 MiB are allowed for each thread.
        assert set(await_amount(shop, 56 * MIB)) == {"still-recording", "unseen-memory"}
        os.kill(shop.capture().json["processes"][0]["pid"], signal.SIGKILL)
        target.status = -signal.SIGKILL
        target.process.wait()
    [found] = findings(shop.capture())
    assert found["bytes"] <= 96 * MIB


@needs_amounts
def test_after_an_attach_only_new_memory_counts(shop, unseen):
    with Target(shop, unseen, "heap", "raw", "wait", "wait", "heap", "wait", "wait", "raw", "wait", "wait") as target:
        with target.recorded() as capture:
            target.tell("")
            wait_until(lambda: shop.limpet("report", capture.path, status=None).returncode == 0)
        assert findings(capture) == []
        with target.recorded() as capture:
            wait_until(lambda: shop.capture().json["seconds"] > 0.4)
            target.tell("", "")
            await_amount(shop, 72 * MIB)
        assert findings(capture)[0]["bytes"] <= 96 * MIB


def with_large_stack():
    resource.setrlimit(resource.RLIMIT_STACK, (80 * MIB, resource.getrlimit(resource.RLIMIT_STACK)[1]))


def assert_quiet(shop, *command, options=(), **run_options):
    capture = shop.record(*command, options=["-q", *options], **run_options)
    assert findings(capture) == []
    return capture


@pytest.mark.parametrize(
    "way",
    """bss thread_stacks fragmented arenas tiny_blocks freed_blocks growing_block mapping reservation private_file
    unmapped_file system_v forked daemonized timer_stack""".split(),
)
def test_ordinary_memory_is_explained(shop, ordinary, way):
    capture = assert_quiet(shop, ordinary, way, options=["--wait-children"] if way == "daemonized" else [])
    assert max(process["peak_rss_bytes"] or 0 for process in capture.json["processes"]) > 40 * MIB


@needs_amounts
def test_so_is_what_the_loader_and_the_kernel_map(shop, ordinary):
    assert_quiet(shop, ordinary, "main_stack", preexec_fn=with_large_stack)
    assert_quiet(shop, shop.build("memory/ordinary.c", "-DLARGE_TLS"), "tls")
    library = shop.build("memory/relocated.c", "-shared", "-fPIC", output="librelocated.so")
    assert_quiet(shop, shop.build("memory/ordinary.c", "-Wl,--no-as-needed", library), "sparse_blocks")


@needs_amounts
@pytest.mark.parametrize(
    "variables",
    [
        {"LD_PRELOAD": "libjemalloc.so.2", "MALLOC_CONF": "thp:always,metadata_thp:always"},
        {"LD_PRELOAD": "libtcmalloc_minimal.so.4"},
        {"LD_PRELOAD": "libmimalloc.so.2"},
        {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=4000000:glibc.malloc.arena_max=16"},
    ],
    ids=["jemalloc", "tcmalloc", "mimalloc", "huge pages"],
)
@pytest.mark.plain_only
def test_an_allocators_free_memory_is_explained(shop, ordinary, variables):
    for way in "arenas", "freed_blocks", "sparse_blocks":
        assert_quiet(shop, ordinary, way, env={**os.environ, **variables})


@needs_amounts
@pytest.mark.parametrize("options", ["--heap 512k", "--heap 64M", "--heap off", "--paused", "--leaks"])
def test_what_is_left_out_on_purpose_is_not_unseen(shop, ordinary, options):
    for way in "tiny_blocks", "freed_blocks":
        assert_quiet(shop, ordinary, way, options=options.split())


@needs_amounts
def test_nor_are_the_blocks_of_a_pause(shop):
    assert findings(play(shop, "hold 10", "pause", "hold 600000", "resume", "churn 10")) == []


@needs_amounts
def test_a_sampled_heap_is_checked_too(shop, unseen):
    assert findings(shop.record(unseen, "raw", options=["--heap", "64k"]))[0]["bytes"] > 64 * MIB


def test_a_reservation_counts_once_it_is_usable_and_the_peak_names_the_mappings(shop, ordinary):
    capture = shop.record(ordinary, "reservation")
    [pool] = capture.json["pools"]
    figures = [pool[figure] for figure in ("allocations", "allocated_bytes", "peak_bytes", "unfreed_bytes")]
    assert figures == [65, 65 * MIB, 64 * MIB, 2 * MIB]
    assert capture.under("reservation", "allocations", "--pool", "mmap") == 65
    assert re.search(r"^(Peak)? +64\.0 MiB of mappings at .*--pool mmap", capture.run.stderr, re.M)
    assert "of mappings" not in shop.record(ordinary, "growing_block").run.stderr


@needs_tools
def test_an_allocator_that_is_not_used_is_not_blamed(shop):
    (shop.folder / "text.c").write_text('const char text[] = "<jemalloc>: mimalloc: warning: ";')
    assert_quiet(shop, shop.build("memory/ordinary.c", shop.folder / "text.c"), "bss")
    assert_quiet(shop, shop.build("memory/ordinary.c", "-Wl,--no-as-needed", "-lgc"), "mapping")


@needs_tools
def test_node_is_recognised_and_its_heap_is_measured(shop):
    script = "const a = Array.from({length: 2e6}, (_, i) => ({i})); setTimeout(() => a.length, 200)"
    [found] = findings(assert_recognised(shop, "V8", "node", "-e", script))
    assert found["bytes"] > 32 * MIB


@needs_tools
def test_go_is_recognised_though_it_is_stripped(shop):
    assert_recognised(shop, "Go", "go", "version")


@pytest.mark.soak
def test_the_jvm_is_recognised(shop):
    assert_recognised(shop, "the JVM", "java", "-XX:-UsePerfData", "-version")


@pytest.mark.soak
@pytest.mark.parametrize(
    "command",
    [
        ["perl", "-e", "$h{$_} = $_ x 9 for 1..500000"],
        ["lua5.4", "-e", "t = {} for i = 1, 1e6 do t[i] = {i} end"],
        ["sqlite3", ":memory:", "create table t as select randomblob(900) from generate_series(1, 80000)"],
    ],
    ids=lambda command: command[0],
)
def test_the_peak_of_a_real_program_is_heaptracks(shop, command):
    peak = assert_quiet(shop, *command).json["heap"]["peak_bytes"]
    shop.run("heaptrack", "-o", "peer", *command)
    printed = shop.run("heaptrack_print", next(shop.folder.glob("peer.*"))).stdout
    megabytes = float(re.search(r"peak heap memory consumption: ([\d.]+)M", printed)[1])
    assert peak == pytest.approx(megabytes * 1e6, rel=0.02)
