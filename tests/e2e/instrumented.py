"""What the tests of instrumented programs share."""

import os
import socket
import subprocess
from collections import Counter
from contextlib import contextmanager

from feeds import fields
from harness import BUILD, ROOT, TIMEOUT

INCLUDE = f"-I{ROOT}/include"
DROP_IN, OLD_DROP_IN = BUILD / "libTracyClient.so", BUILD / "libTracyClient-0.13.so"

_GPU = """new_context context_name zone_begin zone_begin_callstack zone_begin_alloc zone_begin_alloc_callstack zone_end
    time calibration time_sync""".split()
_LOCK = "announce terminate before_lock after_lock after_unlock after_try_lock mark custom_name".split()
_EMITTED = """zone_begin zone_begin_callstack zone_begin_alloc zone_begin_alloc_callstack zone_end zone_text
    zone_text_fmt zone_name zone_name_fmt zone_color zone_value memory_discard memory_discard_callstack logString
    logStringL message_appinfo frame_mark frame_mark_start frame_mark_end frame_image plot plot_float plot_int
    plot_config""".split()
_OTHERS = """set_thread_name connected get_time begin_sampling_profiling end_sampling_profiling startup_profiler
    shutdown_profiler profiler_started fiber_enter fiber_leave alloc_srcloc alloc_srcloc_name""".split()
_FORMS = "", "_callstack", "_named", "_callstack_named"

# All of Tracy 0.14's C API, and what earlier versions have besides.
TRACY_FUNCTIONS = [
    f"___tracy_{name}"
    for name in _OTHERS
    + [f"emit_{name}" for name in _EMITTED]
    + [f"emit_memory_{verb}{form}" for verb in ("alloc", "free") for form in _FORMS]
    + [f"emit_gpu_{name}{form}" for name in _GPU for form in ("", "_serial")]
    + [f"{name}{kind}_lockable_ctx" for name in _LOCK for kind in ("", "_shared")]
    + [f"{name}_shared_shared_lockable_ctx" for name in _LOCK[2:6]]
]
OLDER_FUNCTIONS = [f"___tracy_emit_message{form}" for form in ("", "L", "C", "LC")] + [
    f"___tracy_{verb}_sampling_profiler" for verb in ("begin", "end")
]


def link_to(library):
    return library, f"-Wl,-rpath,{library.parent}"


def repairs(capture):
    """The number in each warning, by its code."""
    return {
        warning["code"]: int(next(word for word in warning["message"].split() if word[0].isdigit()).replace(",", ""))
        for warning in capture.json["warnings"]
    }


def pool_of(capture, name):
    return next(pool for pool in capture.json["pools"] if pool["name"] == name)


def plotted(viewer, name):
    return [value for _, value in viewer.plots[name].points], viewer.plots[name].format


def assert_all_marks(capture):
    """For `marked all`."""
    assert capture.counts == {"load": 1, "frame": 10, "update": 10, "physics": 30, "descend": 40}
    update, figures = capture.zones["update"], capture.json
    assert (update["allocations"], update["is_instrumented"], update["module"]) == (10, True, None)
    assert update["file"].endswith("marked.c") and -5 <= update["slowest"][0]["value"] < 5
    assert capture.zones["load"]["slowest"][0]["text"] == "level \ufffd<1>"
    named = [(series["name"], series["has_gaps"], series["count"]) for series in figures["frames"]["named"]]
    assert (figures["frames"]["count"], named) == (10, [("loading", True, 1), ("ticks", False, 5)])
    (plot,) = figures["plots"]
    assert abs(plot.pop("mean") - 2.25) < 1e-9
    assert plot == {"name": "height", "unit": "number", "count": 10, "min": 0, "max": 4.5, "last": 4.5}
    messages = [(message["severity"], message["text"]) for message in figures["messages"]["latest"]]
    assert messages == [("warning", "no \033[31msound"), ("info", "done")] and figures["app_info"] == ["version 1.2"]
    pool = pool_of(capture, "sprites")
    assert (pool["allocations"], pool["peak_bytes"], pool["unfreed_bytes"]) == (11, 640, 64)
    assert Counter(stack[-1] for stack in capture.stacks("allocations", "--pool", "sprites")).keys() == {"spawn"}
    assert capture.warnings == []


def assert_all_calls(viewer):
    """For `drop_in all`."""
    steps = [zone for zone in viewer.zones if zone.location.name == "step"]
    assert fields(steps, "name function file line color text values") == [
        ("renamed", "take_steps", "steps.c", 12, 0xFF8000, f"first\n{i} of three at 0.5", [2**64 - 1 - i])
        for i in range(3)
    ]
    assert steps[0].location.color == 0x102030 and viewer.names(steps[0].stack)[-1] == "take_step"
    made = [zone for zone in viewer.zones if zone not in steps]
    assert fields(made, "name function file") == [(name, "Main", "x.cs") for name in ("made up", "xxxx up", "xxxx up")]
    assert viewer.threads[steps[0].thread] == "a name of more than 15 letters" and "about" in viewer.app_info
    assert {name: len(marks) for name, marks in viewer.frames.items()} == {"Frame": 3, "loading": 2}
    # The first colour of a DXT1 block, as 5, 6 and 5 bits.
    images = {frame: (width, data[0] | data[1] << 8) for frame, (width, _, data) in viewer.frame_images.items()}
    assert images == {1: (320, 0xF800), 2: (320, 0x07E0), 3: (320, 0x001F)}
    assert plotted(viewer, "memory") == ([1024, 2048, 4096], 1)
    arena = [block for block in viewer.allocations if block.pool == "arena"]
    assert [(block.size, block.freed is None) for block in arena] == [(16, False), (16, False), (16, True), (4, True)]
    assert viewer.names(arena[0].stack)[-1] == "take_step"
    assert fields(viewer.messages, "text color") == [("failed", 0x00FF00)] and viewer.messages[0].severity in (4, None)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(shop, *command, **variables):
    environment = {**os.environ, **variables}
    with subprocess.Popen(command, cwd=shop.folder, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
            assert process.wait(TIMEOUT) == 0
        finally:
            process.kill()
