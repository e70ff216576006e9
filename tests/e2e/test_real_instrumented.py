"""Instrumented programs on real runtimes: .NET, Java and OpenGL."""

import json
import os

import pytest

from feeds import NEWEST, replay
from harness import PROGRAMS, ROOT
from instrumented import DROP_IN, TRACY_FUNCTIONS, free_port, link_to, running
from tracy import Viewer

pytestmark = pytest.mark.soak
DOTNET = ROOT / "build-dotnet" / "lib" / "dotnet"
SOURCES = PROGRAMS / "instrumented"


@pytest.fixture
def dotnet_frames(shop):
    """The command. It is compiled without MSBuild, which would look for packages on the network."""
    if not DOTNET.exists():
        pytest.skip(".NET is not installed: scripts/soak installs it if micromamba is on the PATH")
    (compiler,), (runtime,) = DOTNET.glob("sdk/*/Roslyn/bincore/csc.dll"), DOTNET.glob("shared/Microsoft.NETCore.App/*")
    names = "Private.CoreLib", "Runtime", "Console", "Runtime.InteropServices"
    references = [f"-r:{runtime}/System.{name}.dll" for name in names]
    environment = {**os.environ, "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    shop.run(DOTNET / "dotnet", compiler, *references, SOURCES / "Frames.cs", "-out:Frames.dll", env=environment)
    options = {"framework": {"name": runtime.parent.name, "version": runtime.name}}
    options["configProperties"] = {"System.Globalization.Invariant": True}
    (shop.folder / "Frames.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": options}))
    (shop.folder / DROP_IN.name).symlink_to(DROP_IN)
    return "env", f"LD_LIBRARY_PATH={DROP_IN.parent}", DOTNET / "dotnet", "Frames.dll", *TRACY_FUNCTIONS


def assert_100_frames(viewer):
    assert [zone.values for zone in viewer.zones if zone.name == "Update"] == [[i] for i in range(100)]
    assert len(viewer.frames["Frame"]) == len(viewer.plots["objects"].points) == 100


def test_dotnet_by_itself(shop, dotnet_frames):
    port = free_port()
    with running(shop, *dotnet_frames, TRACY_PORT=str(port), TRACY_NO_EXIT="1") as process:
        assert_100_frames(Viewer(port, NEWEST).finish())
        assert process.stdout.read() == "84\n"


def test_dotnet_under_limpet(shop, dotnet_frames):
    capture = shop.record(*dotnet_frames)
    assert capture.run.stdout == "84\n" and capture.json["heap"]["allocations"] > 1000
    assert_100_frames(replay(shop, capture))


def test_java_sends_zones_from_several_threads(shop):
    port = str(free_port())
    capture = shop.record("java", SOURCES / "ZoneSender.java", port, options=[f"--zone-socket={port}"])
    assert (capture.counts, capture.json["frames"]["count"]) == ({"tick": 1000, "größe 🐚": 1000}, 4)
    assert set(capture.stacks("zone-time")) == {("tick",), ("tick", "größe 🐚")}
    (clients,) = (process for process in capture.json["processes"] if process["command"] == ["zone-socket"])
    assert len(clients["threads"]) == 4


def test_real_timestamp_queries_give_a_gpu_zone_a_frame(shop):
    program = shop.build("instrumented/gpu_queries.c", *link_to(DROP_IN), "-lEGL", "-lOpenGL")
    capture = shop.record("env", "LIBGL_ALWAYS_SOFTWARE=1", program)
    viewer = replay(shop, capture)
    assert len(viewer.gpu_zones) == len(viewer.frames["Frame"]) == 30
    assert not {"stray-gpu-event", "unfinished-gpu-zone"} & set(capture.warnings)
    for zone in viewer.gpu_zones:
        assert zone.cpu_start - 20e6 < zone.start < zone.end < zone.cpu_end + 1e9
