"""The example suite under real harnesses: a verdict for each test, with no change to the harness."""

import json
import shutil
import sys
from xml.etree import ElementTree

import pytest

from gates import Verdict, line_of
from harness import LIMPET, PROGRAMS, Workshop

GATES = ["--no-leaks", "--max-allocations", "+5%"]
TESTS = ["cached", "growing", "hidden", "leaky", "tidy"]
OFFENCES = {"growing": [("max-allocations", 1100)], "hidden": [("no-leaks", 69)], "leaky": [("no-leaks", 21)]}
GROWTH = "    for (int i = 0; i < 100; i++)\n        free(malloc(8));\n"


def copy_suite(shop, name):
    return shutil.copytree(PROGRAMS / "suite", shop.folder / name)


def grown_suite(shop):
    """In another folder, with moved lines, and with a tenth more allocations in one test."""
    folder = copy_suite(shop, "another checkout")
    for source in folder.glob("*.c"):
        source.write_text("\n\n\n" + source.read_text())
    growing = folder / "growing.c"
    growing.write_text(growing.read_text().replace("    words_free(", GROWTH + "    words_free("))
    return folder


def meson(shop, folder):
    shop.run("meson", "setup", folder / "out", folder, "-Dc_args=-fno-builtin")
    return ["meson", "test", "-C", folder / "out"]  # which also builds


def ctest(shop, folder):
    shop.run("cmake", "-S", folder, "-B", folder / "cmake-out", "-DCMAKE_C_FLAGS=-O2 -g -fno-builtin")
    shop.run("cmake", "--build", folder / "cmake-out")
    return ["ctest", "--test-dir", folder / "cmake-out", "-j2"]


def make(shop, folder):
    return ["make", "-C", folder, "CFLAGS=-O2 -g -fno-builtin", "check"]


def python(shop, folder):
    shop.run(*make(shop, folder)[:-1])
    return ["env", "-C", folder, sys.executable, "-m", "pytest", "-q"]


def script(shop, folder):
    shop.run(*make(shop, folder)[:-1])
    text = f"#!/bin/bash\ncd '{folder}'\nfor test in {' '.join(TESTS)}; do ./$test | cat; done\n"
    return [shop.script("run-tests", text)]


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    shop = Workshop(tmp_path_factory.mktemp("baseline"))
    shop.limpet("check", "--save-baseline", "base.json", "--", *make(shop, copy_suite(shop, "checkout")))
    return shop.folder / "base.json"


@pytest.mark.parametrize("harness", [meson, ctest, make, python, script])
def test_exactly_the_leaks_and_the_regression_fail(shop, baseline, harness):
    folder = grown_suite(shop)
    command = harness(shop, folder)
    verdict = Verdict(shop, *GATES, "--baseline", baseline, "--junit", "out.xml", "--", *command, status=1)
    assert list(verdict.tests) == verdict.json["judged_programs"] == TESTS
    assert verdict.offences == OFFENCES
    assert (verdict.json["exit_status"], verdict.json["missing_tests"], verdict.unknown) == (0, [], "")
    assert not any(test["new"] for test in verdict.tests.values())

    (grown,) = verdict.places("growing")
    assert (grown["line"], grown["amount"]) == (line_of(folder / "growing.c", "free(malloc"), 100)
    for name, call in ("leaky", '"lost"'), ("hidden", '"hidden"'):
        assert len(verdict.places(name)) == 1
        assert f"/{name}.c:{line_of(folder / f'{name}.c', call)}\n" in verdict.run.stderr
    cases = ElementTree.parse(shop.folder / "out.xml").iter("testcase")
    assert {case.get("name"): len(case) for case in cases} == {name: int(name in OFFENCES) for name in TESTS}


@pytest.mark.plain_only
@pytest.mark.parametrize("harness", [meson, ctest])
def test_the_verdict_is_the_same_twenty_times(shop, baseline, harness):
    command = harness(shop, grown_suite(shop))
    shop.run(*command)
    runs = [shop.limpet("check", *GATES, "--baseline", baseline, "--", *command, status=1) for _ in range(20)]
    assert len({run.stderr for run in runs}) == 1
    assert runs[0].stderr.endswith("limpet check failed: 3 of 5 tests failed a gate\n")


def test_another_folder_and_moved_lines_give_the_same_baseline(shop, baseline):
    folder = grown_suite(shop)
    (folder / "growing.c").write_text((folder / "growing.c").read_text().replace(GROWTH, ""))
    shop.limpet("check", "--save-baseline", "again.json", "--", *ctest(shop, folder))
    assert (shop.folder / "again.json").read_text() == baseline.read_text()
    tests = json.loads(baseline.read_text())["tests"]
    assert list(tests) == TESTS
    assert tests["growing"]["allocations_by_function"] == {"words_add": [500, 500]}


def test_as_the_wrapper_of_meson_test(shop, baseline):
    folder = grown_suite(shop)
    command = [*meson(shop, folder), "--num-processes", "5"]
    shop.run(*command, "--wrapper", f"{LIMPET} check {' '.join(GATES)} --baseline {baseline} --", status=None)
    log = next((folder / "out" / "meson-logs").glob("testlog*.json"))
    results = {result["name"]: result for result in map(json.loads, log.read_text().splitlines())}
    assert {name for name, result in results.items() if result["result"] != "OK"} == set(OFFENCES)
    assert "leaks 69 B in 6 blocks" in results["hidden"]["stderr"]
    assert results["tidy"]["stdout"] == "hello\n"
    assert "Missing" not in results["tidy"]["stderr"]

    shop.run(*command, "--wrapper", f"{LIMPET} check --save-baseline {shop.folder}/new.json --")
    assert list(json.loads((shop.folder / "new.json").read_text())["tests"]) == TESTS


def test_as_the_launcher_of_ctest(shop, baseline):
    folder = grown_suite(shop)
    launcher = ";".join(map(str, [LIMPET, "check", *GATES, "--baseline", baseline, "--"]))
    shop.run("cmake", "-S", folder, "-B", "out", "-DCMAKE_C_FLAGS=-g", "-DCMAKE_SYSTEM_NAME=Linux",
             f"-DCMAKE_CROSSCOMPILING_EMULATOR={launcher}")
    shop.run("cmake", "--build", "out")
    shop.run("ctest", "--test-dir", "out", "-j2", "--output-junit", shop.folder / "out.xml", status=8)
    cases = ElementTree.parse(shop.folder / "out.xml").iter("testcase")
    assert {case.get("name") for case in cases if case.get("status") == "fail"} == {"growing", "leaky"}


def test_each_case_of_googletest_is_a_test(shop):
    program = shop.build("googletest.cpp", "-lgtest_main", "-lgtest")
    zones = ["--zone", "*::TestBody"]
    shop.limpet("check", *zones, "--save-baseline", "base.json", "--", program)
    verdict = Verdict(shop, *zones, *GATES, "--baseline", "base.json", "--", program, status=1, GROWTH="1")
    assert verdict.offences == {
        "googletest: Words_Growing_Test::TestBody": [("max-allocations", 110)],
        "googletest: Words_LeakyInThread_Test::TestBody": [("no-leaks", 24)],
        "googletest: Words_Leaky_Test::TestBody": [("no-leaks", 40)],
    }
    assert verdict.tests["googletest: Words_Clean_Test::TestBody"]["allocations"] == 1
    # What the framework allocates counts against no limit.
    verdict = Verdict(shop, *zones, "--max-allocations", "100", "--", program, status=0)
    assert verdict.tests["googletest"]["allocations"] > 100
