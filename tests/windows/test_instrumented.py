"""limpet.h, Tracy's drop-in, the zone socket and puffin."""

import shutil
import signal
import subprocess

from feeds import NEWEST, replay, serving, step
from harness import TIMEOUT
from instrumented import INCLUDE, TRACY_FUNCTIONS, assert_all_calls, assert_all_marks, free_port, running
from puffin import read_file, watch
from test_zone_socket import JAVA_FRAME, begin, end, send
from tracy import Viewer
from wine import ANYONE, LIMPET_EXE, MINGW, WINE, attached

DROP_IN = LIMPET_EXE.with_name("TracyClient.dll")


def test_the_header(shop):
    program = shop.build("../instrumented/marked.c", INCLUDE)
    capture = shop.record(program, "all")
    assert capture.run.stdout == shop.native(program, "all").stdout == "10\n"
    assert_all_marks(capture)
    shop.limpet("export", "--format", "puffin", "-o", "out", capture.path)
    with serving(shop, *shop.limpet_command, "serve", "--puffin=0", ANYONE, capture.path) as server:
        assert watch(server.port, lambda frames: len(frames) == 10) == read_file(shop.folder / "out")


def test_the_header_with_clang_and_in_cpp(shop):
    program = shop.build("../instrumented/marked.c", INCLUDE, with_pdb=True)
    assert shop.record(program, "totals").run.stdout.count("\n") == 7
    assert shop.record(shop.build("../instrumented/marked.cpp", INCLUDE)).counts["recover"] == 1


def test_attaching_lights_it_up(shop):
    command = [WINE, shop.build("../instrumented/marked.c", INCLUDE), "steps"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=shop.folder, text=True, **pipes) as process:
        print("pid", file=process.stdin, flush=True)
        process.windows_pid = process.stdout.readline().strip()
        process.stdout.readline()
        with attached(shop, process):
            for _ in range(3):
                step(process, "")
        step(process, "")
        process.stdin.close()
        assert process.wait(TIMEOUT) == 0
    assert shop.capture().counts["descend"] == 3


def test_the_drop_in_under_limpet(shop):
    exports = shop.run(f"{MINGW}-objdump", "-p", DROP_IN).stdout.split()
    assert set(TRACY_FUNCTIONS) <= set(exports)
    shutil.copy(DROP_IN, shop.folder)
    assert_all_calls(replay(shop, shop.record(shop.build("../instrumented/drop_in.c", DROP_IN), "all"), ANYONE))


def test_the_drop_in_by_itself(shop):
    program, port = shop.build("../instrumented/drop_in.c", DROP_IN), free_port()
    shutil.copy(DROP_IN, shop.folder)
    assert "needs limpet.dll" in shop.native(program, "all").stderr
    for file in LIMPET_EXE, LIMPET_EXE.with_suffix(".dll"):
        shutil.copy(file, shop.folder)
    with running(shop, WINE, program, "await", TRACY_PORT=str(port), LIMPET_OPTIONS=ANYONE) as process:
        assert process.stdout.readline() == "0\n"
        assert_all_calls(Viewer(port, NEWEST).finish())


def test_the_zone_socket(shop):
    with serving(shop, *shop.recorder("--zone-socket=0", ANYONE)) as limpet:
        assert "Ctrl-C" in limpet.stderr.readline()
        send(limpet.port, begin("größe") + end() + JAVA_FRAME)
        limpet.send_signal(signal.SIGINT)
        assert limpet.wait(TIMEOUT) == 0
    assert (shop.capture().counts, shop.capture().json["frames"]["count"]) == ({"größe": 1}, 1)
