"""Libraries whose files are gone, and programs that are started through a symbolic link."""

import os
import re
import shutil
import signal

import pytest

from attaching import Target
from gates import Verdict


def build_plugin(shop, *flags, source="names/plugin.c", output="libplugin.so"):
    return shop.build(source, "-shared", "-fPIC", *flags, output=output)


def sites(capture):
    return {site["function"]: site for site in capture.json["heap"]["by_allocations"]}


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("way, name", [("file", "unpacked......"), ("memfd", "plugin"), ("fd", "plugin")])
def test_a_library_that_is_gone_as_soon_as_it_is_loaded(unprivileged_shop, way, name, build_id):
    shop = unprivileged_shop
    plugin, program = build_plugin(shop, f"-Wl,--build-id={build_id}"), shop.build("names/unpacks.c")
    for _ in range(3):
        capture = shop.record(program, way, plugin)
        within = sites(capture)["within"]
        assert within["line"] and re.fullmatch(name, os.path.basename(within["module"])) and capture.warnings == []
    assert shop.record(program, way, plugin, options=["--zone", "within"]).counts == {"within": 1}


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"], ["-fuse-ld=lld", "-Wl,--hash-style=sysv"]])
def test_attach_after_a_library_was_replaced(unprivileged_shop, flags):
    shop = unprivileged_shop
    plugin, program = build_plugin(shop, *flags), shop.build("names/unpacks.c")
    (shop.folder / "old").mkdir()
    shutil.copy(plugin, shop.folder / "old")
    with Target(shop, *shop.limpet_command[:-1], program, "stay", plugin) as target:
        build_plugin(shop, *flags, source="names/folded.c", output="new").rename(plugin)
        with target.recorded("--zone", "entry") as capture:
            target.tell("", "", "")
        assert capture.counts == {"entry": 3} and "only its exported functions have names" in capture.summary
        assert [re.sub("0x.*", "", name) for name in sorted(sites(capture))] == ["entry", "libplugin.so+"]
        if not flags:
            with target.recorded("--debug-dir", "old") as capture:
                target.tell("")
            assert set(sites(capture)) == {"entry", "within"} and capture.warnings == []


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_attach_as_root_after_all_files_were_deleted(shop):
    plugin, program = build_plugin(shop), shop.build("names/unpacks.c", "-Wl,--build-id=none")
    with Target(shop, program, "stay", plugin) as target:
        if not os.access(next(os.scandir(f"/proc/{target.pid}/map_files")).path, os.R_OK):
            pytest.skip("needs the right to open map_files")
        plugin.unlink()
        program.unlink()
        with target.recorded() as capture:
            target.tell("")
    assert sites(capture)["within"]["module"] == str(plugin) and capture.from_main()["main;entry;within"] == 1
    assert capture.warnings == []


def test_a_program_keeps_the_name_that_it_was_started_by(shop):
    (shop.folder / "bin").mkdir()
    program = shop.build("names/folded.c", "-fno-ipa-icf", "-s", output="bin/check-tool")
    for name in "server", "sentinel":
        (shop.folder / name).symlink_to(program)
    capture = shop.record("./server")
    texts = capture.report(), capture.report("--json"), shop.limpet("functions", "server", status=1).stderr
    assert all("server" in text and "check-tool" not in text for text in texts)

    site = next(name for name, site in sites(capture).items() if site["allocations"] == 1000)
    assert site.startswith("server+0x")
    for choice in site, site.replace("server", "check-tool"), site.replace("server+", f"{program}:"):
        assert shop.record("./server", options=["--zone", choice]).counts == {site: 1000}

    script = shop.script("script", f"#!{shop.folder}/sentinel\n")
    found = sites(shop.record("sh", "-c", f"./server; {script}; {program}"))
    assert {site.replace("server", name) for name in ("server", "sentinel", "check-tool")} <= set(found)


def test_both_names_of_a_program_serve_for_gates_suppressions_and_debug_files(shop):
    program = shop.build("leaks/cycle.c", output="check-tool")
    (shop.folder / "server").symlink_to(program)
    shop.run("objcopy", "--only-keep-debug", program, "check-tool.debug")
    shop.run("strip", program)
    assert Verdict(shop, "--no-leaks", "--", "./server", status=1).places("server")[0]["stack"][0]["line"]
    for name in "server", "check-tool":
        shop.script("excused", f"leak:/{name}$\n")
        gates = "--no-leaks", "--suppressions", "excused", "--max-zone-time", f"{name}:main=1min"
        Verdict(shop, *gates, "--", "./server", status=0)


def test_a_title_is_not_a_name(shop):
    command = "exec -a 'server unixsocket:/run/x.sock' sh -c 'kill -SEGV $$'"
    capture = shop.record("bash", "-c", command, status=-signal.SIGSEGV)
    assert "of sh, pid" in capture.report()
    assert re.search(r" 'server unixsocket:/run/x.sock' -c 'kill", capture.report("--view", "processes"))
