"""The baseline that `limpet check` reads and writes, and the verdict's forms."""

import json
import os
import re
import subprocess
from xml.etree import ElementTree

import pytest

from gates import Verdict, line_of
from harness import LIMPET, PROGRAMS

SAVE, COMPARE = ["--save-baseline", "base.json"], ["--baseline", "base.json"]

# As the first release writes it.
BASELINE = """{
  "limpet_baseline": 1,
  "tests": {
    "acts é": {
      "allocations": 1001,
      "allocations_by_function": {
        "churn": [1000],
        "hold": [1]
      },
      "peak_bytes": 2000,
      "peak_bytes_by_function": {
        "hold": [2000]
      }
    }
  }
}
"""


def saved(shop):
    return json.loads((shop.folder / "base.json").read_text())["tests"]


def test_the_format_of_a_baseline(shop, acts):
    Verdict(shop, *SAVE, "--", acts, "é", status=0, acts="churn=1000 hold=2000")
    assert (shop.folder / "base.json").read_text() == BASELINE


@pytest.mark.parametrize(
    "gate, limit, passing, failing",
    [
        ("--max-allocations", "+5%", "churn=1051", "churn=1052"),
        ("--max-allocations", "+0.1 %", "churn=1002", "churn=1003"),
        ("--max-allocations", "+0", "churn=1001", "churn=1002"),
        ("--max-peak", "+1k", "hold=3024", "hold=3025"),
        ("--max-peak", "+10%", "hold=2200", "hold=2201"),
    ],
)
def test_a_limit_above_the_baseline(shop, acts, gate, limit, passing, failing):
    (shop.folder / "base.json").write_text(BASELINE)
    Verdict(shop, *COMPARE, gate, limit, "--", acts, "é", status=0, acts=passing)
    Verdict(shop, *COMPARE, gate, limit, "--", acts, "é", status=1, acts=failing)


def test_the_line_that_grew_is_blamed_and_not_the_heaviest(shop, acts):
    Verdict(shop, *SAVE, "--", acts, status=0, acts="churn=2000 twice=10")
    verdict = Verdict(shop, *COMPARE, "--max-allocations", "+1%", "--", acts, status=1, acts="churn=2000 twice=90")
    assert [(place["line"], place["amount"]) for place in verdict.places("acts")] == [
        (line_of(PROGRAMS / "acts.c", "malloc(9)"), 90)
    ]
    assert "3,090 allocations, over the limit of 3,040 (baseline 3,010 +1%)" in verdict.text


def test_a_time_above_the_baseline(shop, acts):
    gate = ["--max-zone-time", "nap=+50%"]
    Verdict(shop, *SAVE, "--", acts, status=0, acts="nap=1")
    assert "save it with this option" in Verdict(shop, *COMPARE, *gate, "--", acts, status=2, acts="nap=1").unknown
    Verdict(shop, *SAVE, *gate, "--", acts, status=0, acts="nap=1")
    assert saved(shop)["acts"]["longest_call_ns"]["nap"] >= 1_000_000
    for time, status in (10**13, 0), (1000, 1):
        tests = {"acts": {"longest_call_ns": {"nap": time}}}
        (shop.folder / "base.json").write_text(json.dumps({"limpet_baseline": 1, "tests": tests}))
        Verdict(shop, *COMPARE, *gate, "--", acts, status=status, acts="nap=1")


def test_new_and_missing_tests_are_reported(shop, acts):
    Verdict(shop, *SAVE, "--", "sh", "-c", "./acts old; ./acts kept", status=0)
    gate = [*COMPARE, "--max-allocations", "+0"]
    verdict = Verdict(shop, *gate, "--", "sh", "-c", "ACTS=churn=9 ./acts young; ./acts kept", status=0)
    assert "New      acts young\nMissing  acts old\n" in verdict.text
    assert (verdict.tests["acts young"]["new"], verdict.json["missing_tests"]) == (True, ["acts old"])
    assert "none of the tests that ran is in the baseline" in Verdict(shop, *gate, "--", acts, status=2).unknown
    assert Verdict(shop, "--as-wrapper", *gate, "--", acts, status=0).json["missing_tests"] == []
    assert "New      acts\n" in Verdict(shop, "-q", "--as-wrapper", *gate, "--", acts, status=0).text


def test_a_suite_replaces_the_baseline_and_one_test_only_its_own_part(shop, acts):
    Verdict(shop, *SAVE, "--", "sh", "-c", "./acts old", status=0)
    Verdict(shop, *SAVE, "--zone", "mix", "--", "sh", "-c", "./acts a; ./acts b", status=0, acts="mix=1")
    assert list(saved(shop)) == ["acts a", "acts a: mix", "acts b", "acts b: mix"]
    Verdict(shop, *SAVE, "--", acts, "a", status=0)
    assert list(saved(shop)) == ["acts a", "acts b", "acts b: mix"]


def test_wrappers_save_one_baseline_side_by_side(shop, acts):
    (shop.folder / "real.json").touch(0o640)
    (shop.folder / "base.json").symlink_to("real.json")
    command = [LIMPET, "check", "-q", "--as-wrapper", *SAVE, "--", "sh", "-c"]
    runs = [subprocess.Popen([*command, f"./acts {i:02}; true"], cwd=shop.folder) for i in range(16)]
    assert [run.wait() for run in runs] == [0] * 16
    assert list(saved(shop)) == [f"acts {i:02}" for i in range(16)]
    assert (shop.folder / "base.json").is_symlink() and (shop.folder / "real.json").stat().st_mode & 0o777 == 0o640
    assert sorted(os.listdir(shop.folder)) == ["acts", "base.json", "real.json"]


@pytest.mark.parametrize(
    "options, scene, status",
    [([], "exit=1", 1), (["--heap", "off"], "", 2), ([*COMPARE, "--max-allocations", "+0"], "churn=2000", 1)],
)
def test_a_bad_run_leaves_the_baseline_as_it_was(shop, acts, options, scene, status):
    (shop.folder / "base.json").write_text(BASELINE)
    assert "is not saved" in Verdict(shop, *SAVE, *options, "--", acts, "é", status=status, acts=scene).text
    assert (shop.folder / "base.json").read_text() == BASELINE


@pytest.mark.parametrize(
    "content",
    [
        BASELINE.replace("\n", "\r\n").encode("utf-8-sig"),
        BASELINE.replace("\n", "\r\n").encode("utf-16"),
        ("\ufeff" + BASELINE).encode("utf-16-be"),
        ("\n\n" + BASELINE.replace("\n", " \t\n\n").replace("  ", "\t")).encode(),
        json.dumps(json.loads(BASELINE)).encode(),
        ("// why\n" + BASELINE.replace("1001,", "1001, /* raised */").replace("[1]", "[1],") + "// end").encode(),
    ],
    ids=["bom", "utf-16", "utf-16-be", "spaces", "one-line", "comments"],
)
def test_a_baseline_as_people_save_it(shop, acts, content):
    (shop.folder / "base.json").write_bytes(content)
    verdict = Verdict(shop, *COMPARE, "--max-allocations", "+0", "--", acts, "é", status=1, acts="churn=1002")
    assert verdict.tests["acts é"]["offences"][0]["baseline"] == 1001


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("1001,", '"1001",', 'line 5: "allocations" should be a whole number'),
        ("1001,", "-1,", 'line 5: "allocations" should be a whole number'),
        ("2000,", "2e3,", 'line 10: "peak_bytes" should be a whole number'),
        ("1001,", "1001", "line 6: this is not JSON"),
        ('"peak_bytes":', '"peek_bytes":', 'line 10: "peek_bytes" is no figure of a test'),
        ("[2000]", "null", 'line 12: "hold" should be a list'),
        ('      "peak_bytes":', '<<<<<<< HEAD\n"peak_bytes":', "line 10: a merge has left a conflict"),
        ('e": 1', 'e": null', 'line 2: "limpet_baseline" should be a whole number'),
        ('e": 1', 'e": 2', 'line 2: "limpet_baseline" is that of a later limpet'),
        ("  }\n}\n", "", "line 14: the file ends before its JSON does"),
        ("  }\n}\n", "  }\n}\n{}", "line 17: this is not JSON (more follows its end)"),
        (BASELINE, "[]", "this is no baseline"),
        (BASELINE, "", "the file is empty"),
    ],
)
def test_a_mistake_in_a_baseline_is_named_with_its_line(shop, old, new, message):
    (shop.folder / "base.json").write_text(BASELINE.replace(old, new))
    assert message in shop.limpet("check", *COMPARE, "--", "touch", "ran", status=2).stderr
    assert not (shop.folder / "ran").exists()


ODD = "<b>&amp;|\"'`` ]]> \x1b[31m\n\t\uffff\udcff"
SHOWN = "acts <b>&amp;|\"'`` ]]> \\x1b[31m\\x0a\\x09\uffff\ufffd"


def test_odd_names_stay_text(shop, acts):
    forms = ["--junit", "out.xml", "--markdown", "out.md"]
    verdict = Verdict(shop, *SAVE, "--no-leaks", *forms, "--", acts, ODD, status=1, acts="leak=5")
    assert list(verdict.tests) == list(saved(shop)) == ["acts " + ODD.replace("\udcff", "\ufffd")]
    assert SHOWN in verdict.text and "\x1b" not in verdict.text
    case = ElementTree.parse(shop.folder / "out.xml").find("testsuite/testcase")
    assert case.get("name") == SHOWN.replace("\uffff", "\ufffd")
    html = shop.run("cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "out.md").stdout
    items = ElementTree.fromstring(f"<body>{html.replace(chr(0xFFFF), '')}</body>").findall("ul/li")
    assert [code.text for code in items[0].iter("code")][:2] == [SHOWN.replace("\uffff", ""), "leak"]
    assert not Verdict(shop, *COMPARE, "--max-peak", "+0", "--", acts, ODD, status=0).json["missing_tests"]


def test_junit_counts_failures_and_what_could_not_be_judged(shop, acts):
    tests = "./acts a; ACTS=leak=7 ./acts b; ACTS='leak=1 die=9' ./acts c; exit 4"
    gates = ["--no-leaks", "--max-peak", "5", "--no-allocations-in", "mix"]
    Verdict(shop, *gates, "--junit", "%n.xml", "--", "sh", "-c", tests, status=1)
    suite = ElementTree.parse(shop.folder / "sh.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["5", "2", "2"]
    assert {case.get("name"): [each.tag for each in case] for case in suite.iter("testcase")} == {
        "acts a": [],
        "acts b": ["failure"],
        "acts c": ["error"],
        "(the program)": ["failure"],
        "(the recording)": ["error"],
    }
    failure = suite.find("testcase/failure")
    assert failure.get("message") == "leaks 7 B in 1 block; 7 B at the peak, over the limit of 5 B"
    assert re.search(r"at leak  .*acts\.c:\d+\n +by main", failure.text)


def test_json_on_stdout_stands_alone(shop, acts):
    done = shop.limpet("check", "--json", "--max-peak", "1", shop.record(acts, env={"ACTS": "hold=2"}).path, status=1)
    assert json.loads(done.stdout)["result"] == "failed"
    assert "limpet check failed" in done.stderr


def test_the_summary_of_a_github_step_is_added_to(shop, acts):
    summary = shop.folder / "summary.md"
    for variables, start in ({"GITHUB_STEP_SUMMARY": str(summary)}, "earlier\n#"), ({}, "#"):
        summary.write_text("earlier\n")
        Verdict(shop, "--markdown", summary, "--", acts, status=0, **variables)
        assert summary.read_text().startswith(start)
