"""Tests whose names are masked find their entries in a baseline, by their secrets, their order or their rank."""

import json
import shutil
from itertools import permutations
from pathlib import Path

import pytest

from gates import Verdict

DATA = Path(__file__).parent / "data"
SECRET = "Hunter2"
GATE = "--max-allocations", "+0"
OLD = "--baseline", DATA / "secret_suite.json", *GATE
OLD_SUITE = "--", "sh", DATA / "secret_suite.sh"
SAVE, CHECK = ("--save-baseline", "base.json"), ("--baseline", "base.json", *GATE)
UNPAIRED = "cannot be told apart"


def compared(verdict):
    return sorted((each["baseline"], each["amount"]) for test in verdict.tests.values() for each in test["offences"])


def suite(*counts, option="--token="):
    return "--", "sh", "-c", "; ".join(f"ACTS=churn={n} ./acts {option}{c}" for n, c in zip(counts, "abc"))


def write_baseline(shop, tests):
    (shop.folder / "base.json").write_text(json.dumps({"limpet_baseline": 1, "tests": tests}))


def saved(shop):
    return json.loads((shop.folder / "base.json").read_text())["tests"]


@pytest.mark.parametrize("option", ["--token=", "--pass ", f"{'x' * 150} --token=x {'y' * 150} --token="])
def test_tests_that_swap_their_figures_fail(shop, acts, option):
    Verdict(shop, *SAVE, *suite(100, 1000, option=option), status=0)
    Verdict(shop, *CHECK, *suite(100, 1000, option=option), status=0)
    assert compared(Verdict(shop, *CHECK, *suite(1000, 100, option=option), status=1)) == [(100, 1000)]


def test_zones_are_paired_as_their_processes_are(shop, acts):
    Verdict(shop, "--zone", "churn", *SAVE, *suite(10, 20), status=0)
    assert compared(Verdict(shop, "--zone", "churn", *CHECK, *suite(20, 10), status=1)) == [(10, 20)]


def test_an_old_baseline_has_no_order_and_is_compared_by_rank(shop, acts):
    write_baseline(shop, {"acts --token=a": {"allocations": 100}, "acts --token=b": {"allocations": 1000}})
    for counts in (100, 1000), (1000, 100), (100, 100):
        Verdict(shop, *CHECK, *suite(*counts), status=0)
    assert compared(Verdict(shop, *CHECK, *suite(1000, 101), status=1)) == [(100, 101)]
    assert compared(Verdict(shop, *CHECK, *suite(100, 1001), status=1)) == [(1000, 1001)]


def test_an_old_capture_is_paired_by_its_secrets(shop):
    capture = DATA / "secret_suite.capture"
    assert Verdict(shop, *OLD, capture, status=0).json["missing_tests"] == []
    tests = json.loads((DATA / "secret_suite.json").read_text())["tests"]
    a, b = f"acts --token={SECRET}-a", f"acts --token={SECRET}-b"
    write_baseline(shop, tests | {a: tests[b], b: tests[a]})
    assert compared(Verdict(shop, *CHECK, capture, status=1)) == [(200, 300)]


def test_the_order_is_not_trusted_once_a_test_is_added_or_removed(shop, acts):
    Verdict(shop, *SAVE, *suite(1000, 100), status=0)
    for counts in [1000], [1000, 100, 100]:
        assert UNPAIRED in Verdict(shop, *CHECK, *suite(*counts), status=2).unknown


def test_tests_that_overlap_are_compared_by_rank(shop, acts):
    # Each waits for a byte from the other.
    (shop.folder / "wait.c").write_text(
        "#include <stdlib.h>\n#include <unistd.h>\nvoid *volatile kept;\nint main(void) {\n"
        '    for (int n = atoi(getenv("N")); n > 0; n--) free(kept = malloc(1));\n'
        "    char byte = 0;\n    return write(1, &byte, 1) != 1 || read(0, &byte, 1) != 1;\n}\n"
    )
    program = shop.build(shop.folder / "wait.c")
    shop.run("mkfifo", "fifo")
    together = "--", "sh", "-c", f"N=10 {program} --token=a <fifo | N=20 {program} --token=b >fifo"
    for counts in (10, 20), (20, 10):
        script = "exec </dev/zero >/dev/null; N={1} {0} --token=a; N={2} {0} --token=b".format(program, *counts)
        for first, second in permutations([together, ("--", "sh", "-c", script)]):
            Verdict(shop, *SAVE, *first, status=0)
            Verdict(shop, *CHECK, *second, status=0)


def test_a_secret_with_spaces_hides_no_entry(shop, acts):
    write_baseline(shop, {"acts --token=a b": {"allocations": 100}, "acts --token=c": {"allocations": 1000}})
    assert compared(Verdict(shop, *CHECK, *suite(1000, 1000), status=1)) == [(100, 1000)]


@pytest.mark.parametrize("secret", [SECRET, "Changed3"])
def test_an_old_baseline_still_matches(shop, acts, secret):
    expected = [(count, count + 1) for count in range(100, 1200, 100)]
    Verdict(shop, *OLD, *OLD_SUITE, status=0, SECRET=secret)
    verdict = Verdict(shop, *OLD, *OLD_SUITE, status=1, SECRET=secret, MORE="1")
    assert compared(verdict) == expected and verdict.json["missing_tests"] == []
    assert "holds a secret" in verdict.text and "2 tests are named acts --token=*** once" in verdict.text

    Verdict(shop, *SAVE, *OLD_SUITE, status=0, SECRET=SECRET)
    verdict = Verdict(shop, *CHECK, *OLD_SUITE, status=1, SECRET=secret, MORE="1")
    assert compared(verdict) == expected and "holds a secret" not in verdict.text
    assert SECRET not in (shop.folder / "base.json").read_text()


def test_missing_tests_of_an_old_baseline_are_masked(shop, acts):
    missing = Verdict(shop, *OLD, "--", acts, "--token=a", "fast", "--verbose", status=2).json["missing_tests"]
    # A name does not show that the spaces are within the password.
    assert len(missing) == 11 and [name for name in missing if SECRET in name and "--password" not in name] == []


def test_a_wrapper_tells_old_namesakes_apart_only_by_their_secrets(shop, acts):
    options = "--as-wrapper", *OLD, "--", acts
    assert compared(Verdict(shop, *options, f"--token={SECRET}-a", acts="churn=299", status=1)) == [(200, 299)]
    assert UNPAIRED in Verdict(shop, *options, "--token=changed", acts="churn=299", status=2).unknown


def test_saving_one_test_leaves_the_others_matching(shop, acts):
    shutil.copy(DATA / "secret_suite.json", shop.folder / "base.json")
    Verdict(shop, *SAVE, "--", acts, f"--token={SECRET}-a", "slow", acts="churn=401", status=0)
    assert len(saved(shop)) == 11 and saved(shop)["acts --token=*** slow"]["allocations"] == 401
    verdict = Verdict(shop, *CHECK, *OLD_SUITE, status=None, SECRET=SECRET)
    assert verdict.json["missing_tests"] == [] and not any(test["new"] for test in verdict.tests.values())
    Verdict(shop, *CHECK, DATA / "secret_suite.capture", status=0)


def test_saving_one_test_never_raises_the_limit_of_another(shop, acts):
    Verdict(shop, *SAVE, "--", acts, "--token=a", acts="churn=100", status=0)
    assert "remove" in Verdict(shop, *SAVE, "--", acts, "--token=b", acts="churn=1000", status=2).unknown
    Verdict(shop, *CHECK, "--", acts, "--token=a", acts="churn=1000", status=1)
    assert "share one entry" in Verdict(shop, "-q", *SAVE, "--", acts, "--token=c", acts="churn=5", status=0).text
    assert [test["allocations"] for test in saved(shop).values()] == [5]


def test_old_namesakes_that_are_saved_one_at_a_time_keep_their_entries(shop, acts):
    write_baseline(shop, {"acts --token=a": {"allocations": 1}, "acts --token=b": {"allocations": 2}})
    for secret, count in ("a", 10), ("b", 20):
        Verdict(shop, *SAVE, "--", acts, f"--token={secret}", acts=f"churn={count}", status=0)
    Verdict(shop, *SAVE, "--", acts, "--token=a", acts="churn=5", status=2)
    assert sorted(test["allocations"] for test in saved(shop).values()) == [10, 20]


def test_zones_follow_their_test_when_its_name_is_masked(shop, acts):
    tests = {}
    for secret, count in ("a", 10), ("b", 20):
        tests |= {f"acts --token={secret}": {}, f"acts --token={secret}: churn": {"allocations": count}}
    write_baseline(shop, tests)
    verdict = Verdict(shop, "--zone", "churn", *CHECK, *suite(11, 21), status=2)
    assert compared(verdict) == [(20, 21)] and UNPAIRED in verdict.unknown and verdict.json["missing_tests"] == []
