"""limpet.exe as a command: its arguments, the programs that it starts, and what reads a capture."""

import os
import re
import shutil
import struct
import subprocess

import pytest

from feeds import assert_same_heap, recording, replay, replaying
from harness import ROOT, TIMEOUT, Capture, Workshop
from tracy import PROTOCOLS, Rejected, Viewer
from wine import ANYONE, LIMPET_EXE, WINE


def test_arguments_and_the_status_pass_through(shop, acts):
    words = ["two words", 'a "quote"', "back\\", "\\\\\"", "", "*", "%PATH%", "größe-大小"]
    capture = shop.record(acts, "echo", *words)
    assert capture.run.stdout.splitlines() == words
    assert capture.json["processes"][0]["command"] == [acts, "echo", *words]
    assert shop.record(acts, "exit", "42", status=42).json["processes"][0]["exit_status"] == 42


def test_paths_in_any_script(shop):
    folder = shop.folder / "größe 大小"
    folder.mkdir()
    for file in LIMPET_EXE, LIMPET_EXE.with_suffix(".dll"):
        shutil.copy(file, folder)
    program = shop.build("acts.c", output=f"{folder.name}/程序.exe", with_pdb=True)
    shop.run(WINE, folder / "limpet.exe", "run", "-o", f"{folder.name}/结果.limpet", program, "allocate", "7")
    assert Capture(shop, folder / "结果.limpet").under("allocate") == 7


@pytest.mark.parametrize("way", ["spawn", "spawn-suspended"])
def test_children_are_followed(shop, acts, way):
    capture = shop.record(acts, way, f'{acts} spawn "{acts} allocate 77"')
    parent, child, grandchild = capture.json["processes"]
    assert (child["parent_id"], grandchild["parent_id"]) == (parent["id"], child["id"])
    assert (capture.run.stdout, capture.under("allocate"), capture.warnings) == ("0\n0\n", 77, [])


def test_children_can_be_left_out(shop, acts):
    capture = shop.record(acts, "spawn", f"{acts} allocate 77", options=["--no-children"])
    assert (capture.run.stdout, len(capture.json["processes"])) == ("0\n", 1)


def test_a_capture_opens_on_either_system(shop, acts):
    linux = Workshop(shop.folder)
    for record in lambda: shop.record(acts, "die", "fault", status=5), lambda: linux.record("ls", "/"):
        path = record().path
        here, there = Capture(shop, path), Capture(linux, path)
        assert here.json == there.json and here.stacks() == there.stacks() != {}


def test_a_reader_that_has_had_enough_is_no_error_to_print(shop):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([WINE, LIMPET_EXE, "--help"], stdout=writer, stderr=subprocess.PIPE, timeout=TIMEOUT)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_check_and_diff(shop, acts):
    fewer, more = [acts, "allocate", "1000"], [acts, "allocate", "2000"]
    shop.limpet("check", "--save-baseline", "base.json", "-o", "before.limpet", "--", *fewer)
    shop.limpet("check", "--baseline", "base.json", "--max-allocations", "+1%", "--", *fewer)
    failed = shop.limpet("check", "--max-allocations", "1500", "-o", "after.limpet", "--", *more, status=1)
    assert re.search(r"2,0\d\d.*1,500", failed.stderr)
    assert re.search(r"\+1,000 .* main ", shop.limpet("diff", "before.limpet", "after.limpet").stdout)


def test_tracy_live_and_replayed(shop):
    with recording(shop, shop.build("zones.cpp"), options=["--zone", "catcher", "--wait-viewer", ANYONE]) as limpet:
        live = Viewer(limpet.port, PROTOCOLS[-1]).finish()
        assert limpet.wait() == 0
    for viewer in live, replay(shop, shop.capture(), ANYONE):
        assert_same_heap(viewer, shop.capture())
        assert [zone.name for zone in viewer.zones] == ["catcher"] * 10


def test_only_a_viewer_of_the_same_user_gets_in(shop, acts):
    with replaying(shop, shop.record(acts, "allocate", "1")) as server:
        with pytest.raises((Rejected, ConnectionError)):
            Viewer(server.port, PROTOCOLS[-1])
        assert "user cannot be told" in server.stderr.readline()
        assert shop.native(shop.build("greeter.c", "-lws2_32"), str(server.port)).stdout == "1\n"


@pytest.mark.parametrize("option", ["--leaks", "--switches", "--debuginfod", "--timer=perf"])
def test_an_option_that_windows_lacks_is_refused_by_name(shop, acts, option):
    refusal = shop.limpet("run", option, acts, "echo", "ran", status=125)
    assert f"{option.split('=')[0]} is not available on Windows" in refusal.stderr and refusal.stdout == ""


def test_the_examples_can_be_typed_at_a_command_prompt(shop):
    helps = [shop.limpet(command, "--help").stdout for command in "run attach check ctl functions symbolize".split()]
    examples = [text.partition("Examples:\n")[2] for text in helps]
    assert all(examples) and not re.findall(r"'|\$\(|\./|\.so\b|--stacks|leaks", "".join(examples))
    assert '  limpet run --tracy --zone "draw_*" --frame swap_buffers -- game.exe\n' in examples[0]


def test_programs_that_cannot_be_recorded(shop, acts):
    assert "absent.exe" in shop.limpet("run", "absent.exe", status=127).stderr
    image = bytearray((shop.folder / acts).read_bytes())
    struct.pack_into("<H", image, struct.unpack_from("<I", image, 0x3C)[0] + 4, 0x14C)
    (shop.folder / "old.exe").write_bytes(image)
    assert "32-bit" in shop.limpet("run", "old.exe", status=None).stderr
    assert list(shop.folder.glob("*.limpet")) == []


def test_a_missing_dll_is_named_as_the_cause(shop):
    plugin = shop.build("plugin.c", "-shared", "-DINNER=inner", output="gone.dll")
    program = shop.build("acts.c", "-Wl,--undefined=plugin_work", plugin)
    (shop.folder / plugin).unlink()
    assert "acts.exe ended for want of a DLL" in shop.record(program, "exit", "0", status=0x35).run.stderr


def test_the_agent_brings_nothing_along(shop):
    headers = shop.run("x86_64-w64-mingw32-objdump", "-p", LIMPET_EXE.with_suffix(".dll")).stdout
    assert {line.split()[-1].lower() for line in headers.splitlines() if "DLL Name" in line} == {
        "kernel32.dll",
        "ntdll.dll",
    }
    assert "AddressOfEntryPoint\t0000000000000000" in headers


def test_what_is_installed_runs_and_has_no_import_library(shop, acts):
    shop.run(ROOT / "scripts" / "cross", "windows", "installed")
    assert not (shop.folder / "installed" / "lib").exists()
    shop.native("installed/bin/limpet.exe", "run", "-o", "test.limpet", acts, "allocate", "7")
    assert shop.capture().under("allocate") == 7


def test_doctor(shop, acts):
    assert "Wine" in shop.limpet("doctor", acts).stdout


def test_the_binary_exports_are_the_same_as_on_linux(shop, acts):
    path, linux = shop.record(acts, "echo").path.name, Workshop(shop.folder)
    for form in "pprof", "perfetto":
        for name, each in ("ours", shop), ("theirs", linux):
            each.limpet("export", "--format", form, "-o", name, path)
        ours, theirs = ((shop.folder / name).read_bytes() for name in ("ours", "theirs"))
        assert ours == theirs and len(ours) > 100
    shop.limpet("export", "--format", "html", "-o", "page.html", path)
    assert (shop.folder / "page.html").read_text().endswith("</html>\n")


def test_an_export_is_as_private_as_its_capture_and_has_no_secret(shop, acts):
    capture = shop.record(acts, "echo", "--token", "Hunter2")
    assert "Hunter2" in capture.run.stdout and capture.json["processes"][0]["command"][2:] == ["--token", "***"]
    (shop.folder / "old.csv").write_text("old" * 10000)
    (shop.folder / "old.csv").chmod(0o666)
    for name in "new.csv", "old.csv":
        shop.limpet("export", "--format", "csv", "-o", name, capture.path.name)
    shop.limpet("check", "--save-baseline", "base.json", capture.path.name)
    # Wine keeps an access list as a mode, in which the group stands for the user too.
    assert [(shop.folder / name).stat().st_mode & 0o007 for name in ("new.csv", "old.csv", "base.json")] == [0] * 3
    assert (shop.folder / "old.csv").read_text() == (shop.folder / "new.csv").read_text()
