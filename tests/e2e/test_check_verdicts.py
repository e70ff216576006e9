"""What `limpet check` tells a pull request: the causes, the leaks that are new, and SARIF."""

import json
import os
import re
from xml.etree import ElementTree

import pytest

from gates import Verdict, line_of
from harness import PROGRAMS, Workshop

SOURCE = PROGRAMS / "pull_request.c"
SAVE, COMPARE = ["--no-new-leaks", "--save-baseline", "base.json"], ["--no-new-leaks", "--baseline", "base.json"]
FIRST, SECOND, THIRD = (line_of(SOURCE, f"the {nth} line") for nth in ("first", "second", "third"))


def build_in_repository(shop, *flags, name="lib.c", moved_by=0, output="app"):
    """Builds src/NAME by a path that leads through tests/, as a test that includes its library does."""
    for folder in ".git", "src", "tests":
        (shop.folder / folder).mkdir(exist_ok=True)
    (shop.folder / "src" / name).write_text("\n" * moved_by + SOURCE.read_text())
    return shop.build(shop.folder / "tests" / ".." / "src" / name, *flags, output=output)


def sarif_of(shop, *arguments, status, acts=""):
    Verdict(shop, "--sarif", "%n.sarif", *arguments, status=status, acts=acts)
    (path,) = shop.folder.glob("*.sarif")
    document = json.loads(path.read_text())
    assert path.stat().st_mode & 0o777 == 0o600 and document["version"] == "2.1.0"
    path.unlink()
    (run,) = document["runs"]
    assert {result["ruleId"] for result in run["results"]} <= {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    return run


def location_of(result):
    physical = result["locations"][0]["physicalLocation"]
    return physical["artifactLocation"]["uri"], physical["region"]["startLine"]


def test_findings_are_grouped_by_cause(shop):
    build_in_repository(shop, output="one")
    shop.build(shop.folder / "src" / "lib.c", output="other")
    suite = ["--", "sh", "-c", 'for i in 1 2 3; do ./one $i; ./other $i; done; ACTS="$LEAK" ./one leaky']
    Verdict(shop, *SAVE, *suite, status=0)
    gates = [*COMPARE, "--max-allocations", "+5", "--markdown", "out.md", "--junit", "out.xml"]
    verdict = Verdict(shop, *gates, *suite, status=1, acts="copy=11", LEAK="parse=2 print=1")
    calls = {name: line_of(SOURCE, text) for name, text in [("copy", "  copy();"), ("print", "  print();")]}
    assert verdict.text.startswith(
        f"Failed   6 tests, at copy  src/lib.c:{THIRD}\n"
        + "".join(f"         one {i}: 11 allocations, over the limit of 6 (baseline 1 +5)\n" for i in (1, 2, 3))
        + "         also other 1, other 2, other 3\n"
        "         66 allocations here in all; this function is up by 60\n"
        f"           by main  src/lib.c:{calls['copy']}\n\n"
        f"Failed   one leaky, at new_node  src/lib.c:{FIRST}\n"
        "         leaks 120 B in 3 blocks, not in the baseline\n"
    )
    assert re.findall(r"(\d+ B) by (\w+)", verdict.text) == [("80 B", "parse"), ("40 B", "print")]
    causes = [(each["repository_path"], each["line"], len(each["findings"])) for each in verdict.json["causes"]]
    assert causes == [("src/lib.c", THIRD, 6), ("src/lib.c", FIRST, 1)]
    assert verdict.places("one 1")[0]["file"] == f"{shop.folder}/tests/../src/lib.c"
    markdown, junit = ((shop.folder / name).read_text() for name in ("out.md", "out.xml"))
    assert markdown.count("**Failed**") == 2 and f"6 tests, at `copy` in `src/lib.c:{THIRD}`" in markdown
    assert junit.count(f"at copy  src/lib.c:{THIRD}") == 6
    assert str(shop.folder) not in verdict.text + markdown + junit


def test_one_line_that_fails_several_gates_is_one_cause(shop):
    gates = ["--no-leaks", "--max-peak", "100", "--max-allocations", "5", "--max-allocations", "6"]
    verdict = Verdict(shop, *gates, "--", build_in_repository(shop), status=1, acts="parse=9")
    (cause,) = verdict.json["causes"]
    findings = [(finding["gate"], finding["amount"]) for finding in cause["findings"]]
    assert findings == [("no-leaks", 360), ("max-allocations", 9), ("max-peak", 360)]
    assert verdict.text.count("Failed") == 1


@pytest.mark.parametrize("case", ["subfolder", "outside", "link", "prefix-map", "no-git", "ci-variable"])
def test_a_path_is_relative_to_the_repository(shop, tmp_path_factory, case):
    program = build_in_repository(shop, *[f"-ffile-prefix-map={shop.folder}=.."] * (case == "prefix-map"))
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    if case == "link":
        (elsewhere / "link").symlink_to(shop.folder)
        program = shop.build(elsewhere / "link" / "src" / "lib.c")
    if case in ("no-git", "ci-variable"):
        (shop.folder / ".git").rmdir()
    folder = {"outside": elsewhere, "no-git": shop.folder}.get(case, shop.folder / "tests")
    variables = {"CI_PROJECT_DIR": str(shop.folder)} if case == "ci-variable" else {}
    verdict = Verdict(Workshop(folder), "--no-leaks", "--", program, status=1, acts="parse=1", **variables)
    assert f"at new_node  src/lib.c:{FIRST}\n" in verdict.text


def test_a_junit_failure_has_the_name_that_the_harness_gives_its_test(shop, acts):
    command = "--no-leaks", "--junit", "out.xml", "--", acts
    Verdict(shop, *command, status=1, acts="leak=40", LIMPET_TEST="login <slow>")
    assert ">acts (login &lt;slow&gt;)\nleaks 40 B" in (shop.folder / "out.xml").read_text()


def test_each_junit_failure_has_its_reason_in_its_text(shop, acts):
    tests = "ACTS=leak=7 ./acts b; ACTS='leak=1 die=9' ./acts c; exit 4"
    gates = ["--no-leaks", "--max-peak", "5", "--no-allocations-in", "mix"]
    Verdict(shop, *gates, "--junit", "out.xml", "--", "sh", "-c", tests, status=1)
    problems = ElementTree.parse(shop.folder / "out.xml").findall("testsuite/testcase/*")
    assert len(problems) == 4
    for problem in problems:
        assert all(reason in (problem.text or "") for reason in problem.get("message").split("; "))


@pytest.mark.parametrize(
    "scene, new",
    [
        ("parse=2", None),
        ("parse=1", None),
        ("parse=2 depth=5", None),
        ("parse=3", (FIRST, "leaks 120 B in 3 blocks, up from 80 B in 2")),
        ("parse=3 size=1", (FIRST, "leaks 3 B in 3 blocks, up from 80 B in 2")),
        ("parse=2 size=41", (FIRST, "leaks 82 B in 2 blocks, up from 80 B in 2")),
        ("parse=2 extra=1", (SECOND, "leaks 16 B in 2 blocks, not in the baseline")),
        ("parse=1 print=1", (FIRST, "leaks 40 B in 1 block, not in the baseline")),
    ],
)
def test_only_a_leak_that_the_baseline_lacks_fails(shop, scene, new):
    Verdict(shop, *SAVE, "--", build_in_repository(shop), status=0, acts="parse=2")
    leaks = json.loads((shop.folder / "base.json").read_text())["tests"]["app"]["leaks"]
    assert leaks == {"new_node < parse < main": [{"blocks": 2, "bytes": 80}]}
    program = build_in_repository(shop, "-O0", name="renamed.c", moved_by=100)
    verdict = Verdict(shop, *COMPARE, "--", program, status=int(bool(new)), acts=scene)
    if new:
        assert [place["line"] - 100 for place in verdict.places("app")] == [new[0]]
        assert verdict.tests["app"]["offences"][0]["message"] == new[1]
    else:
        assert "the leaks of 1 test are already in the baseline" in verdict.text
        assert ("leaks of 1 test are fixed" in verdict.text) == (scene == "parse=1")


def test_a_known_leak_does_not_excuse_another_test_or_no_leaks(shop):
    program = build_in_repository(shop)
    Verdict(shop, *SAVE, "--", program, status=0, acts="parse=1")
    Verdict(shop, *COMPARE, "--", program, "new", status=1, acts="parse=1")
    for gates in ["--no-leaks", *COMPARE], [*COMPARE, "--no-leaks"]:
        assert Verdict(shop, *gates, "--", program, status=1, acts="parse=1").offences == {"app": [("no-leaks", 40)]}


def test_a_suppressed_leak_is_not_saved(shop):
    program = build_in_repository(shop)
    (shop.folder / "known.supp").write_text("leak:new_node\n")
    Verdict(shop, *SAVE, "--suppressions", "known.supp", "--", program, status=0, acts="parse=1")
    Verdict(shop, *COMPARE, "--", program, status=1, acts="parse=1")


def test_no_new_leaks_never_passes_on_missing_data(shop):
    program = build_in_repository(shop)
    assert "needs a baseline" in shop.limpet("check", "--no-new-leaks", "--", program, status=2).stderr
    Verdict(shop, "--save-baseline", "base.json", "--", program, status=0, acts="parse=1")
    assert "saved without leaks" in Verdict(shop, *COMPARE, "--", program, status=2, acts="parse=1").unknown
    Verdict(shop, *COMPARE, "--", program, status=0)
    Verdict(shop, *SAVE, "--", program, status=0)
    assert "no scan for leaks" in Verdict(shop, *COMPARE, shop.record(program).path, status=2).unknown


@pytest.mark.parametrize("leaks", ["[]", '{"f": [1, 40]}', '{"f": [{"blocks": 1}]}', '{"f": {"bytes": 1}}'])
def test_a_mistake_in_the_leaks_of_a_baseline_is_named(shop, leaks):
    (shop.folder / "base.json").write_text(f'{{"limpet_baseline": 1, "tests": {{"app": {{\n"leaks": {leaks}}}}}}}')
    assert re.search('line 2: "(f|leaks)" should be', shop.limpet("check", *COMPARE, "--", "true", status=2).stderr)


def test_a_line_has_not_grown_because_an_older_baseline_had_another_site(shop):
    program = shop.build("wrappers.cpp", output="app")
    entry = {"allocations": 1000, "allocations_by_function": {"xmalloc": [400], "by_vector": [300]}}
    (shop.folder / "base.json").write_text(json.dumps({"limpet_baseline": 1, "tests": {"app": entry}}))
    verdict = Verdict(shop, "--baseline", "base.json", "--max-allocations", "+0", "--", program, status=1)
    assert "at by_wrapper" in verdict.text and "is up by" not in verdict.text


def test_sarif_has_a_result_for_each_cause(shop):
    gates = ["--no-leaks", "--max-allocations", "50", "--"]
    program = build_in_repository(shop, name="a é#1.c")
    run = sarif_of(shop, *gates, program, "--token=hunter2", "[x](1){0}", status=1, acts="parse=1 print=1 copy=99")
    leak, excess = run["results"]
    assert run["invocations"][0]["executionSuccessful"]
    assert (leak["ruleId"], location_of(leak)) == ("no-leaks", ("src/a%20%C3%A9%231.c", FIRST))
    assert (excess["ruleId"], location_of(excess)[1]) == ("max-allocations", THIRD)
    assert "app --token=*** \\[x\\](1){{0}}: leaks 80 B in 2 blocks" in leak["message"]["text"]
    flows = [flow["threadFlows"][0]["locations"] for flow in leak["codeFlows"]]
    names = {tuple(step["location"]["message"]["text"] for step in flow) for flow in flows}
    assert names == {("main", "parse", "new_node"), ("main", "print", "new_node")}
    assert str(shop.folder) not in json.dumps(run)

    program = build_in_repository(shop, name="a é#1.c", moved_by=7)
    later = sarif_of(shop, *gates, program, status=1, acts="parse=5 copy=60")["results"]
    assert [location_of(result)[1] for result in later] == [FIRST + 7, THIRD + 7]
    for before, after in zip(run["results"], later):
        assert before["partialFingerprints"] == after["partialFingerprints"]
    assert leak["partialFingerprints"] != excess["partialFingerprints"]


def test_sarif_gives_a_location_to_a_program_without_lines(shop):
    program = shop.build("pull_request.c", "-s")
    (result,) = sarif_of(shop, "--no-leaks", "--", program, status=1, acts="parse=1")["results"]
    assert location_of(result) == ("pull_request", 1)


@pytest.mark.parametrize(
    "arguments, scene, status, rules",
    [
        (["--no-leaks", "--", "./app"], "", 0, []),
        (["--no-leaks", "--", "./app"], "exit=3", 1, ["program-failed"]),
        (["--no-allocations-in", "absent", "--", "./app"], "", 2, ["missing-data"]),
        (["--no-leaks", "--", "./absent"], "", 2, ["missing-data"]),
        (["--no-leaks", os.devnull], "", 2, ["missing-data"]),
    ],
)
def test_sarif_is_clean_only_if_the_check_passes(shop, arguments, scene, status, rules):
    build_in_repository(shop)
    run = sarif_of(shop, *arguments, status=status, acts=scene)
    assert [result["ruleId"] for result in run["results"]] == rules
    (invocation,) = run["invocations"]
    has_error = any(each["level"] == "error" for each in invocation["toolExecutionNotifications"])
    assert invocation["executionSuccessful"] == (status != 2) != has_error


def test_a_failed_test_has_the_name_that_its_harness_gives_it(shop):
    build_in_repository(shop)
    script = "LIMPET_TEST=parsing ACTS=parse=1 ./app; true"
    assert Verdict(shop, "--no-leaks", "--", "sh", "-c", script, status=1).text.startswith("Failed   app (parsing), at")


def test_a_leak_that_only_one_fitting_entry_has_is_unknown(shop):
    build_in_repository(shop)
    Verdict(shop, *SAVE, "--", "sh", "-c", "ACTS=parse=2 ./app; ./app", status=0)
    for scene, status in ("", 0), ("parse=1", 2), ("print=1", 1):
        Verdict(shop, *COMPARE, "--", "./app", status=status, acts=scene)


def test_saving_one_test_adds_no_leak_to_an_entry_that_may_be_another(shop):
    entry = {"allocations": 99, "peak_bytes": 999, "leaks": {}}
    (shop.folder / "base.json").write_text(json.dumps({"limpet_baseline": 1, "tests": {"app --token=***": entry}}))
    verdict = Verdict(shop, *SAVE, "--", build_in_repository(shop), "--token=other", status=2, acts="parse=1")
    assert "has lower figures" in verdict.unknown


def test_many_causes_keep_the_verdict_short_and_name_every_test(shop):
    lines = "".join(f"    if (n == {i} || n < 0) kept = malloc(1);\n" for i in range(30))
    source = "#include <stdlib.h>\nvoid *volatile kept;\nint main(int c, char **v) {\n    int n = atoi(v[c - 1]);\n"
    program = shop.build(shop.script("many.c", f"{source}{lines}    kept = 0;\n}}\n"), "-O0")
    text = Verdict(shop, "--no-leaks", "--", program, "-1", status=1).text
    assert text.count("Failed") == 20 and "and 10 more places in the same tests" in text
    text = Verdict(shop, "--no-leaks", "--", "sh", "-c", "for i in $(seq 0 29); do ./many $i; done", status=1).text
    assert len(set(re.findall(r"Failed +many (\d+)", text))) == 30
