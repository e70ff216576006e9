"""A test finds its own entry in the baseline: by its harness's name for it, and through arguments that vary."""

import json
import shutil
import sys

import pytest

from gates import Verdict

SAVE, CHECK = ("--save-baseline", "base.json"), ("--baseline", "base.json", "--max-allocations", "+0")
AMBIGUOUS = "cannot be told apart"


def compared(verdict):
    return sorted((each["baseline"], each["amount"]) for test in verdict.tests.values() for each in test["offences"])


def script(*tests):
    """Each test is its allocations, and its arguments. One that never changes keeps the baseline in use."""
    return "--", "sh", "-c", "; ".join(["./acts steady", *(f"ACTS=churn={n} ./acts {words}" for n, words in tests)])


def saved(shop):
    return json.loads((shop.folder / "base.json").read_text())["tests"]


@pytest.mark.parametrize(
    "before, after",
    [
        ("--port 41234", "--port 5001"),
        ("--seed=7 fast", "--seed=1234567 fast"),
        ("3117", "28004"),
        ("work.k3J9aQ/out", "work.Zx81bb/out"),
        ("--token=a --port 41234", "--token=b --port 5001"),
    ],
)
def test_an_argument_that_varies_hides_no_regression(shop, acts, before, after):
    Verdict(shop, *SAVE, *script((10, before)), status=0)
    verdict = Verdict(shop, *CHECK, *script((10, after)), status=0)
    assert "New" not in verdict.text and "Missing" not in verdict.text
    verdict = Verdict(shop, *CHECK, *script((10000, after)), status=1)
    assert compared(verdict) == [(10, 10000)] and "is compared with the baseline's acts " in verdict.text
    Verdict(shop, "--as-wrapper", *CHECK, "--", acts, *after.split(), status=1, acts="churn=10000")


@pytest.mark.parametrize("before, after", [("-s 12", "-s 57"), ("a-Zk_3x", "aQ9-x_1"), ("-s 12 41234", "-s -7 5001")])
def test_an_argument_that_could_vary_hides_none_either(shop, acts, before, after):
    Verdict(shop, *SAVE, *script((10, before)), status=0)
    Verdict(shop, *CHECK, *script((10, after)), status=0)
    unknown = Verdict(shop, *CHECK, *script((10000, after)), status=2).unknown
    assert f"acts {before}" in unknown and "LIMPET_TEST" in unknown
    Verdict(shop, "--as-wrapper", *CHECK, "--", acts, *after.split(), status=2, acts="churn=10000")
    Verdict(shop, "--baseline", "base.json", "--max-allocations", "10", *script((11, after)), status=1)


def test_an_entry_that_another_test_can_spare_is_not_overlooked(shop, acts):
    Verdict(shop, *SAVE, *script((10, "k3J9aQ"), (20, "Zx81bb")), status=0)
    Verdict(shop, *CHECK, *script((10, "p7Xq2c"), (20, "Q9-x_1")), status=0)
    Verdict(shop, *CHECK, *script((10, "p7Xq2c"), (20000, "Q9-x_1")), status=2)


def test_a_new_case_is_still_new(shop, acts):
    old = (10, "--size 1000"), (10, "4121"), (10, "-n 11"), (10, "-n 12")
    Verdict(shop, *SAVE, *script(*old, (10, "parse-json")), status=0)
    new = ["--size 2000", "-n 13", "4123", "read_input"]
    verdict = Verdict(shop, *CHECK, *script(*old, *((99, words) for words in new)), status=0)
    assert [name for name, test in verdict.tests.items() if test["new"]] == [f"acts {words}" for words in new]
    for words in "--size 2000", "-n 13", "read_input":
        Verdict(shop, "--as-wrapper", *CHECK, "--", acts, *words.split(), status=0, acts="churn=99")


def test_the_nearest_entry_comes_first(shop, acts):
    Verdict(shop, *SAVE, *script((10, "case_117 --port 41234"), (1000, "case_118 --port 41235")), status=0)
    verdict = Verdict(shop, *CHECK, *script((1000, "case_117 --port 5001"), (9999, "case_119 --port 5002")), status=1)
    assert verdict.tests["acts case_117 --port 5001"]["offences"][0]["baseline"] == 10


def test_a_known_test_without_its_figures_does_not_pass(shop, acts):
    Verdict(shop, "--zone", "mix", *SAVE, "--", "sh", "-c", "./acts a; ACTS=mix=1 ./acts b", status=0)
    assert "has no figures" in Verdict(shop, *CHECK, "--", "sh", "-c", "./acts a; ./acts b", status=2).unknown
    gate = "--as-wrapper", "--baseline", "base.json", "--max-zone-time", "nap=+5%"
    assert "no such time" in Verdict(shop, *gate, "--", acts, "a", status=2, acts="nap=0").unknown
    Verdict(shop, *gate, "--", acts, "new", status=0, acts="nap=0")


def test_zones_follow_a_test_whose_arguments_vary(shop, acts):
    Verdict(shop, "--zone", "churn", *SAVE, *script((10, "--port 41234")), status=0)
    assert compared(Verdict(shop, "--zone", "churn", *CHECK, *script((11, "--port 5001")), status=1)) == [(10, 11)]


@pytest.mark.parametrize("before, after", [(["", ""], ["", ""]), (["4121", "4123"], ["5077", "5079"])])
def test_tests_with_one_command_are_ranked_only_if_all_ran(shop, acts, before, after):
    Verdict(shop, *SAVE, *script(*zip((10, 1000), before)), status=0)
    Verdict(shop, *CHECK, *script(*zip((1000, 10), after)), status=0)
    assert compared(Verdict(shop, *CHECK, *script(*zip((11, 1000), after)), status=1)) == [(10, 11)]

    Verdict(shop, *CHECK, *script((10, after[0])), status=0)
    assert AMBIGUOUS in Verdict(shop, *CHECK, *script((500, after[0])), status=2).unknown
    assert compared(Verdict(shop, *CHECK, *script((1001, after[0])), status=1)) == [(1000, 1001)]
    command = "--", acts, *after[0].split()
    assert AMBIGUOUS in Verdict(shop, "--as-wrapper", *CHECK, *command, status=2, acts="churn=500").unknown
    assert "2 entries fit" in Verdict(shop, *SAVE, "--", acts, status=None, acts="churn=500").unknown or before[0]


def test_a_test_keeps_its_entry_when_its_name_gains_or_loses_folders(shop, acts):
    one, two = (10, "/srv/one/input"), (1000, "/srv/two/input")
    Verdict(shop, *SAVE, *script(one, two), status=0)
    assert compared(Verdict(shop, *CHECK, *script((11, one[1])), status=1)) == [(10, 11)]
    Verdict(shop, *SAVE, *script(two), status=0)
    assert compared(Verdict(shop, *CHECK, *script(one, (1001, two[1])), status=1)) == [(1000, 1001)]


def test_saving_one_test_replaces_only_what_is_surely_its_own(shop, acts):
    for arguments in "--port 41234", "--port 5001", "4121", "4123", "--seed 1", "--seed 2":
        Verdict(shop, *SAVE, "--", acts, *arguments.split(), status=0)
    assert list(saved(shop)) == ["acts --port 5001", "acts --seed 1", "acts --seed 2", "acts 4121", "acts 4123"]


@pytest.mark.parametrize("pattern", ["4123{}", "-p 812{}", "1f79aa0d-4ec8-4a5c-aa83-5e8dc2f3657{}"])
def test_saving_one_test_again_and_again_does_not_fill_the_baseline(shop, acts, pattern):
    def save(number, count):
        words = pattern.format(number).split()
        Verdict(shop, "--as-wrapper", *SAVE, "--", acts, *words, status=0, acts=f"churn={count}")
        return sorted(entry["allocations"] for entry in saved(shop).values())

    assert [save(0, 10), save(1, 10), save(2, 20)] == [[10], [10], [10, 20]]
    assert [save(number, number * 10) for number in range(3, 10)][-1] == [10, 20, 30, 40, 50, 60, 70, 90]


def test_a_variable_names_the_tests_of_a_wrapper(shop, acts):
    for name, count in ("light", 10), ("heavy", 1000):
        Verdict(shop, "--as-wrapper", *SAVE, "--", acts, status=0, acts=f"churn={count}", LIMPET_TEST=name)
    command = "--as-wrapper", *CHECK, "--", acts
    assert compared(Verdict(shop, *command, status=1, acts="churn=500", LIMPET_TEST="light")) == [(10, 500)]
    Verdict(shop, *command, status=0, acts="churn=500", LIMPET_TEST="heavy")
    assert Verdict(shop, *command, status=0, acts="churn=5000", LIMPET_TEST="third").tests["acts"]["new"]


def test_a_name_serves_whatever_the_arguments_and_holds_no_secret(shop, acts):
    def suite(count, word):
        return "--", "sh", "-c", f"LIMPET_TEST='login --password=Hunter2' ACTS=churn={count} ./acts {word}"

    Verdict(shop, *SAVE, "-o", "kept.limpet", *suite(10, "apple"), status=0)
    assert saved(shop)["acts apple"]["harness_name"] == "login --password=***"
    assert Verdict(shop, "kept.limpet", status=0).tests["acts apple"]["harness_name"] == "login --password=***"
    assert compared(Verdict(shop, *CHECK, *suite(11, "pear tree"), status=1)) == [(10, 11)]


@pytest.mark.parametrize("secret", ["Hunt2", "Hunter2Hunter2"])
def test_a_secret_of_a_command_is_masked_in_the_name_too(shop, acts, secret):
    """pytest names a test by its parameters. The first process has the name, but not the argument."""
    tests = 'export PYTEST_CURRENT_TEST="t.py::login[me-$KEY-Hunt25]"; ./acts; ./acts --password $KEY'
    verdict = Verdict(shop, *SAVE, "-o", "kept.limpet", "--", "sh", "-c", tests, status=0, KEY=secret)
    for each in verdict, Verdict(shop, "kept.limpet", status=0):
        assert [test["harness_name"] for test in each.tests.values()] == ["t.py::login[me-***-Hunt25]"] * 2


def test_the_harness_around_limpet_names_no_test(shop, acts):
    verdict = Verdict(shop, "--", acts, status=0, PYTEST_CURRENT_TEST="outer.py::test (call)")
    assert verdict.tests["acts"]["harness_name"] is None


def test_renamed_tests_are_matched_by_their_commands(shop, acts):
    Verdict(shop, *SAVE, "--", "sh", "-c", "LIMPET_TEST=a ./acts one", status=0)
    verdict = Verdict(shop, *CHECK, "--", "sh", "-c", "LIMPET_TEST=suite:a ./acts one", status=1, acts="churn=1")
    assert compared(verdict) == [(0, 1)]


# Each harness runs ./acts twice, as "light" and "heavy", and gives the commands for both and for the first alone.
RUN = '#!/bin/sh\nACTS=churn=$(cat "$(dirname "$0")/$CASE") exec "$(dirname "$0")/acts"\n'


def meson(shop):
    (shop.folder / "meson.build").write_text(
        "project('cases')\nforeach name : ['light', 'heavy']\n"
        "  test(name, find_program('run'), env: {'CASE': name})\nendforeach\n"
    )
    shop.run("meson", "setup", "out")
    command = ["meson", "test", "--no-rebuild", "-C", "out", "--num-processes", "2"]
    return command, [*command, "light"]


def ctest(shop, *properties):
    (shop.folder / "out").mkdir()
    (shop.folder / "out" / "CTestTestfile.cmake").write_text(
        "".join(
            f'add_test({name} "{shop.folder}/run")\nset_tests_properties({name} PROPERTIES ENVIRONMENT CASE={name} '
            f'{" ".join(properties).format(name)})\n'
            for name in ("light", "heavy")
        )
    )
    return ["ctest", "--test-dir", "out"], ["ctest", "--test-dir", "out", "-R", "light"]


def ctest_in_parallel(shop):
    for name in "light", "heavy":
        (shop.folder / f"in-{name}").mkdir()
    return [[*command, "-j2"] for command in ctest(shop, "WORKING_DIRECTORY", f"{shop.folder}/in-{{}}")]


def automake(shop):
    """With the options that automake's rules pass."""
    shop.script("test-driver", '#!/bin/sh\nexport CASE="$2"\nshift 7\n"$@"; exit\n')
    (shop.folder / "Makefile").write_text(
        "check: light.log heavy.log\n%.log:\n"
        "\t/bin/sh ./test-driver --test-name $* --log-file $*.log --trs-file $*.trs -- ./run\n"
    )
    return ["make", "-j2", "check"], ["make", "light.log"]


def python(shop):
    (shop.folder / "test_cases.py").write_text(
        "import pytest, subprocess\n@pytest.mark.parametrize('name', ['light', 'heavy'])\n"
        "def test(name): subprocess.run(['env', f'CASE={name}', './run'], check=True)\n"
    )
    command = ["env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", sys.executable, "-m", "pytest", "-q"]
    return command, [*command, "-k", "light"]


def bats(shop):
    if not shutil.which("bats"):
        pytest.skip("bats is not installed")
    cases = (f"@test {name} {{\n  CASE={name} ./run\n}}\n" for name in ("light", "heavy"))
    (shop.folder / "cases.bats").write_text("".join(cases))
    return ["bats", "cases.bats"], ["bats", "-f", "light", "cases.bats"]


@pytest.mark.parametrize("harness", [meson, ctest, ctest_in_parallel, automake, python, bats])
def test_a_harness_tells_tests_with_one_command_apart(shop, acts, harness):
    def set_counts(light, heavy):
        (shop.folder / "light").write_text(str(light))
        (shop.folder / "heavy").write_text(str(heavy))

    shop.script("run", RUN)
    both, light = harness(shop)
    set_counts(10, 1000)
    Verdict(shop, *SAVE, "--", *both, status=0)
    assert "heavy" in saved(shop)["acts"]["harness_name"] and "light" in saved(shop)["acts #2"]["harness_name"]
    set_counts(1000, 10)
    for command in both, light:
        assert compared(Verdict(shop, *CHECK, "--", *command, status=1)) == [(10, 1000)]


def test_a_name_that_is_no_string_is_a_mistake(shop):
    (shop.folder / "base.json").write_text('{"limpet_baseline": 1, "tests": {"a": {"harness_name": 1}}}')
    assert '"harness_name" should be a string' in shop.limpet("check", *CHECK, "--", "true", status=2).stderr
