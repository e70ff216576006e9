"""What only arm64 has, and its captures on another machine."""

import pytest

from feeds import NEWEST, assert_same_heap, replaying
from harness import BRANCH_PROTECTION, EMULATOR, LIMPET, ROOT, Workshop
from tracy import Viewer

needs_emulator = pytest.mark.skipif(not EMULATOR, reason="only an emulator can be another machine")


def test_code_that_bti_guards_is_hooked_and_stays_guarded(shop):
    flags = ["-DLIBRARY", "-shared", "-fPIC", "-nostartfiles", "-fno-semantic-interposition", BRANCH_PROTECTION]
    program = shop.build("guarded.c", shop.build("guarded.c", *flags, output="libguarded.so"))
    if shop.run(program).stdout != "guarded\n":
        pytest.skip("this processor has no BTI")
    capture = shop.record(program, options=["--zone", "zone_*"])
    assert (capture.run.stdout, capture.counts) == ("guarded\n", {"zone_signing": 10, "zone_leaf": 10})


@pytest.mark.parametrize("tagging", [0, 3], ids=["by the program", "by glibc, and checked"])
def test_a_pointer_with_a_tag_keeps_its_block(shop, tagging):
    command = ["env", f"GLIBC_TUNABLES=glibc.mem.tagging={tagging}", shop.build("tags.c", "-Wno-unused-function")]
    assert shop.record(*command, options=["--leaks"]).json["processes"][-1]["heap"]["leaked_bytes"] == 77


@needs_emulator
def test_a_call_in_streaming_mode_is_left_alone_and_counted_as_lost(shop):
    program = shop.build("streaming.c")
    assert shop.record(program, options=["--zone", "zone_kernel(string)"], status=3).json["lost_events"] == 1


@pytest.mark.parametrize(
    "compiler, flag, setting",
    [("gcc", "-O2", "LD_BIND_NOT="), ("gcc", "-O2", "LD_BIND_NOT=1")]
    + [("clang", flag, "LD_BIND_NOT=") for flag in ("-O2", "-fomit-frame-pointer", BRANCH_PROTECTION)],
)
def test_a_sample_at_any_instruction_has_its_true_callers(shop, compiler, flag, setting):
    program = shop.build("thin_frames.c", flag, compiler=compiler)
    # Otherwise qemu delivers signals only at the start of a block.
    stacks = shop.record("env", "QEMU_SINGLESTEP=1", setting, program).stacks("cpu")
    chain = ("main", "outer", "middle", "inner")
    ours = [stack for stack in stacks if set(stack) & set(chain[1:])]
    assert ours and {stack[0] for stack in ours} == {"_start"}
    for stack in ours:
        names = tuple(name for name in stack if name in chain)
        assert names == chain[:len(names)], stack


@needs_emulator
@pytest.mark.parametrize("processor", ["cortex-a53", "max,sve-default-vector-length=256"], ids=["no SVE", "long SVE"])
def test_every_register_survives(shop, monkeypatch, processor):
    monkeypatch.setenv("QEMU_CPU", processor)
    capture = shop.record(shop.build("registers.c"), options=["--zone", "zone_text(string)"])
    assert (capture.run.stdout, capture.counts) == ("all survived\n", {"zone_text": 9000})


@needs_emulator
@pytest.mark.parametrize("page_size", [16384, 65536])
def test_larger_pages(shop, monkeypatch, page_size):
    """Without --leaks, since the page table in /proc is still that of this machine's pages."""
    monkeypatch.setenv("QEMU_PAGESIZE", str(page_size))
    monkeypatch.setenv("QEMU_CPU", "cortex-a72")
    capture = shop.record(shop.build("game.c"), options=["--zone", "draw"])
    assert (capture.counts, capture.warnings) == ({"draw": 10}, [])
    assert capture.json["pools"][0]["allocated_bytes"] == page_size


@needs_emulator
def test_the_capture_is_the_same_on_x86_64_and_tracy_is_told_its_processor(shop):
    capture = shop.record(shop.build("game.c"), options=["--zone", "draw", "--leaks"])
    host = Workshop(shop.folder, [ROOT / "build" / "limpet"])
    for command in ["report", "--json"], ["report", "--view", "cpu"], ["export", "--format", "folded"]:
        assert shop.run(LIMPET, *command, capture.path).stdout == host.limpet(*command, capture.path).stdout != ""
    with replaying(host, capture) as server:
        viewer = Viewer(server.port, NEWEST).finish()
    assert viewer.welcome.cpu_arch == 4  # CpuArchArm64
    assert_same_heap(viewer, capture)
