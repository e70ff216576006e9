"""The agent as a library: what it needs, a bare LD_PRELOAD, and an installed tree that has been moved."""

import os
import re

import pytest

from harness import AGENT, BUILD, Capture, Workshop


def test_the_agent_needs_only_libc(shop):
    dynamic = shop.run("readelf", "-d", AGENT).stdout
    assert set(re.findall(r"NEEDED.*\[(lib.*)\]", dynamic)) == {"libc.so.6"} and "BIND_NOW" in dynamic


def preloaded(agent=AGENT, **variables):
    return {**os.environ, "LD_PRELOAD": str(agent), **variables}


def test_a_bare_preload_starts_its_own_collector(shop):
    run = shop.run(shop.build("family.c"), "system", env=preloaded(LIMPET_OPTIONS="-o 'my %n.limpet' --cpu off"))
    capture = Capture(shop, shop.folder / "my family.limpet")
    assert (run.stderr, capture.json["complete"], capture.json["cpu"]) == ("", True, None)
    assert (capture.under("in_parent"), capture.under("in_child")) == (11, 7)
    assert len(list(shop.folder.glob("*.limpet"))) == 1


def test_the_program_cannot_notice_its_collector(shop):
    program = shop.build("stress/count_self.c")
    assert shop.run(program, env=preloaded()).stdout == shop.run(program).stdout
    (path,) = shop.folder.glob("count_self.*.limpet")
    assert Capture(shop, path).under("main") >= 10000


@pytest.mark.parametrize(
    "options, words", [("--haep off", "--heap"), ("-o missing/x", "cannot write"), ("-o 'x", "quote")]
)
def test_wrong_options_are_named_once_and_the_program_runs(shop, options, words):
    run = shop.run("sh", "-c", "/bin/echo ran; /bin/true", env=preloaded(LIMPET_OPTIONS=options))
    assert run.stdout == "ran\n" and words in run.stderr and run.stderr.count("\n") == 1


@pytest.mark.parametrize("name", ["moved", "a space: and a colon"])
def test_an_installed_tree_can_be_moved(shop, name):
    shop.run("meson", "install", "--no-rebuild", "-C", BUILD, "--destdir", shop.folder / "staging")
    (program,) = (shop.folder / "staging").glob("**/bin/limpet")
    prefix = program.parents[1].rename(shop.folder / name)
    known = shop.build("known_heap.c")
    capture = Workshop(shop.folder, [prefix / "bin" / "limpet"]).record("env", "-i", known)
    assert capture.under("temporaries") == 1000

    (agent,) = prefix.glob("**/liblimpet.so")
    if name == "moved":
        shop.run(known, env=preloaded("liblimpet.so", LD_LIBRARY_PATH=str(agent.parent), LIMPET_OPTIONS="-o bare"))
        assert Capture(shop, shop.folder / "bare").under("temporaries") == 1000
    agent.unlink()
    assert "cannot find liblimpet.so" in shop.run(prefix / "bin" / "limpet", "run", "true", status=125).stderr
