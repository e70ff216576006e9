"""What grew and shrank between two captures, and all that must not look like a change."""

import json
import re

import pytest

from harness import PROGRAMS

SOURCE = (PROGRAMS / "changing.c").read_text()


def line_of(comment):
    return SOURCE[: SOURCE.index(f"// {comment}\n")].count("\n") + 1


def rebuild(shop, *flags, output="changing"):
    """The program as it is built in another folder, with every line seven further down."""
    (shop.folder / "elsewhere").mkdir()
    source = shop.folder / "elsewhere" / "changing.c"
    source.write_text("\n" * 7 + SOURCE)
    return shop.build(source, "-falign-functions=256", *flags, output=f"elsewhere/{output}")


def record(shop, name, program, jobs, options="--cpu off"):
    shop.limpet("run", "-q", "-o", name, *options.split(), "--", program, *jobs.split())


def record_both(shop, old_jobs, new_jobs, options="--cpu off", new_options=None, new_program=None):
    program = shop.build("changing.c")
    record(shop, "old", program, old_jobs, options)
    record(shop, "new", new_program or program, new_jobs, new_options or options)


def figures(shop, *options):
    return json.loads(shop.limpet("diff", "--json", *options, "old", "new").stdout)


def text(shop, *options):
    """With one space between columns."""
    return re.sub(" +", " ", shop.limpet("diff", *options, "old", "new").stdout)


def rows(changes, *keys):
    keys = keys or ("function", "status", "old", "new", "change")
    return [tuple(row[key] for key in keys) for row in changes["grew"] + changes["shrank"]]


def total(measure):
    return tuple(measure[key] for key in ("old", "new", "change", "percent"))


def heap_rows(diff):
    measures = filter(None, diff["heap"].values())
    return [row for measure in measures for by in ("by_function", "by_site") for row in rows(measure[by])]


def test_heap_changes_are_exact_and_signed(shop):
    record_both(shop, "churn 100 hoard 8 sites 1", "churn 250 hoard 2 sites 1")
    diff = figures(shop)
    heap = diff["heap"]
    assert diff["schema"] == 1
    assert total(heap["allocations"]) == (109, 253, 144, pytest.approx(132.11))
    assert total(heap["allocated_bytes"])[:3] == (18010, 27010, 9000)
    assert total(heap["peak_bytes"])[:3] == (8010, 2010, -6000)
    assert total(heap["unfreed_bytes"]) == (8000, 2000, -6000, -75)
    assert rows(heap["allocations"]["by_function"]) == [
        ("churn", "changed", 100, 250, 150),
        ("hoard", "changed", 8, 2, -6),
    ]
    assert rows(heap["peak_bytes"]["by_site"]) == [("hoard", "changed", 8000, 2000, -6000)]
    shown = text(shop)
    assert shown.index("Allocations 109 253 +144 +132.1%\n") < shown.index("Allocations by function")
    assert f"100 250 +150 +150.0% churn changing.c:{line_of('churn')}\n" in shown
    assert "7.81 KiB 1.95 KiB -5.86 KiB -75.0% hoard changing.c\n" in shown


def test_what_is_new_or_gone_is_marked(shop):
    record_both(shop, "churn 5", "hoard 3")
    heap = figures(shop)["heap"]
    assert rows(heap["allocations"]["by_function"]) == [("hoard", "new", 0, 3, 3), ("churn", "gone", 5, 0, -5)]
    assert total(heap["unfreed_bytes"]) == (0, 3000, 3000, None)
    assert "0 3 +3 new hoard" in text(shop) and "5 0 -5 gone churn" in text(shop)


@pytest.mark.parametrize("name", ["changing", "renamed"])
def test_a_rebuild_with_moved_lines_is_no_change(shop, name):
    jobs = "churn 9 hoard 4 sites 7"
    record_both(shop, jobs, jobs, new_program=rebuild(shop, output=name))
    assert heap_rows(figures(shop)) == []
    assert "No function, site, zone or lock grew or shrank" in text(shop)


def test_a_site_that_moved_and_grew_is_one_row(shop):
    record_both(shop, "sites 7", "sites 15", new_program=rebuild(shop))
    line = line_of("third")
    sites = figures(shop)["heap"]["allocated_bytes"]["by_site"]
    assert rows(sites, "old_line", "line", "change") == [(line, line + 7, 8)]
    assert f"changing.c:{line + 7} (was {line})" in text(shop)


def test_an_added_site_leaves_the_others_paired(shop):
    record_both(shop, "sites 7", "sites 7", new_program=rebuild(shop, "-DADDED_SITE"))
    sites = figures(shop)["heap"]["allocated_bytes"]["by_site"]
    assert rows(sites, "status", "line", "change") == [("new", line_of("added") + 7, 7)]


def test_sites_of_the_same_build_are_paired_by_line(shop):
    record_both(shop, "sites 3", "sites 6")
    sites = figures(shop)["heap"]["allocated_bytes"]["by_site"]
    assert rows(sites, "status", "line", "change") == [("new", line_of("third"), 30), ("gone", line_of("first"), -10)]


def test_stripped_code_goes_by_address_only_within_a_build(shop):
    program = shop.build("changing.c", "-s")
    record(shop, "old", program, "churn 9 hoard 4")
    record(shop, "new", program, "churn 10 hoard 4")
    ((name, change),) = rows(figures(shop)["heap"]["allocations"]["by_function"], "function", "change")
    assert name.startswith("changing+0x") and change == 1
    assert "by function" in text(shop) and "by call site" not in text(shop)
    record(shop, "new", rebuild(shop, "-s"), "churn 10 hoard 4")
    assert rows(figures(shop)["heap"]["allocations"]["by_function"]) == [("[unnamed]", "changed", 13, 14, 1)]


def test_cpu_changes_are_those_of_the_reports(shop):
    record_both(shop, "spin 20", "spin 400", "--heap off")
    cpu = figures(shop)["cpu"]
    for measure, ranking, function in ("self_ns", "by_self", "burn"), ("total_ns", "by_total", "descend"):
        (row,) = [row for row in cpu[measure]["by_function"]["grew"] if row["function"] == function]
        for side in "old", "new":
            report = json.loads(shop.limpet("report", "--json", "--top", "99", side).stdout)["cpu"]
            seconds = sum(entry["seconds"] for entry in report[ranking] if entry["function"] == function)
            assert (row[side], cpu[measure][side]) == (round(seconds * 1e9), round(report["seconds"] * 1e9))
        assert not cpu[measure]["is_noise"]


def test_a_difference_of_a_few_samples_is_noise(shop):
    record_both(shop, "spin 200", "spin 300", "--cpu 20")
    measure = figures(shop)["cpu"]["self_ns"]
    assert measure["change"] != 0 and measure["is_noise"]
    assert rows(measure["by_function"]) == [] and measure["by_function"]["within_noise"] > 0
    assert re.search(r"^CPU .* within sampling noise$", text(shop), re.M)


def test_zones_are_compared_where_both_captures_hooked_them(shop):
    options = "--cpu off --zone churn --zone sites"
    record_both(shop, "churn 1 hoard 1", "churn 1 churn 1 churn 1 sites 1 hoard 1", options)
    zones = figures(shop)["zones"]
    assert total(zones["count"]) == (1, 4, 3, 300)
    assert rows(zones["count"]["by_function"], "function", "old", "new") == [("churn", 1, 3), ("sites", 0, 1)]
    assert ("sites", 0) in rows(zones["total_ns"]["by_function"], "function", "old")

    record(shop, "new", shop.folder / "changing", "churn 1 hoard 1", options + " --zone hoard")
    zones = figures(shop)["zones"]
    assert total(zones["count"]) == (1, 2, None, None) and rows(zones["count"]["by_function"]) == []
    assert [(zone["function"], zone["hooked_in"]) for zone in zones["not_comparable"]] == [("hoard", "new")]
    assert re.search(r"Zones that are not comparable\n.*\nnew only 1 .* hoard", text(shop))


def test_locks_are_matched_without_their_addresses_and_lines(shop):
    record_both(shop, "contend 2", "contend 5", new_program=rebuild(shop))
    locks = figures(shop)["locks"]
    assert total(locks["contentions"]) == (6, 15, 9, 150)
    names = ["[unnamed]", "allocated in contend", "queue_lock"]
    assert rows(locks["contentions"]["by_lock"], "name", "old", "new") == [(name, 2, 5) for name in names]
    assert rows(locks["contentions"]["by_function"]) == [("wait_in_vain", "changed", 6, 15, 9)]
    assert sorted(rows(locks["wait_ns"]["by_lock"], "name", "status")) == [(name, "changed") for name in names]


@pytest.mark.parametrize(
    "section, title, new_options",
    [
        ("heap", "Heap", "--zone churn --heap off"),
        ("cpu", "CPU", "--zone churn --cpu off"),
        ("locks", "Locks", "--zone churn --locks off"),
        ("zones", "Zones", "--heap all"),
    ],
)
def test_a_section_of_one_capture_is_not_comparable(shop, section, title, new_options):
    record_both(shop, "churn 5", "churn 5", "--zone churn", new_options)
    diff = figures(shop)
    assert [name for name in ("heap", "cpu", "locks", "zones") if diff[name] is None] == [section]
    assert set(diff["old"]["recorded"]) - set(diff["new"]["recorded"]) == {section}
    assert f"{title}: not comparable; recorded only in the old capture" in text(shop)


def test_top_applies_to_each_direction(shop):
    record_both(shop, "churn 1 hoard 9", "churn 9 hoard 1 sites 7")
    changes = figures(shop, "--top", "1")["heap"]["allocations"]["by_function"]
    assert rows(changes, "function", "change") == [("churn", 8), ("hoard", -8)] and changes["left_out"] == 1
    assert "and 1 more" in text(shop, "--top=1")


def test_the_selection_applies_to_both_captures(shop):
    shop.build("changing.c")
    rebuild(shop, output="other")
    script = shop.script("both", '#!/bin/sh\n./changing churn "$1"\nelsewhere/other churn "$2"\n')
    record(shop, "old", script, "1 100")
    record(shop, "new", script, "3 500")
    assert total(figures(shop, "--process", "changing")["heap"]["allocations"]) == (1, 3, 2, 200)
    for options, changes in ((), [400, 2]), (("--exclude-process", "other"), [2]):
        functions = figures(shop, *options)["heap"]["allocations"]["by_function"]
        assert [change for name, change in rows(functions, "function", "change") if name == "churn"] == changes


def test_a_capture_that_was_cut_short_is_said_to_be(shop):
    record_both(shop, "churn 5", "churn 5")
    (shop.folder / "new").write_bytes((shop.folder / "new").read_bytes()[:-5])
    diff = figures(shop)
    assert diff["old"]["complete"] and not diff["new"]["complete"]
    (warning,) = diff["new"]["warnings"]
    assert f"warning: new capture: {warning['message']}" in text(shop)


def test_names_stay_text(shop):
    name = "a\x1b[31m\udcff"
    record(shop, "old", shop.build("changing.c", "-s", output=name), "churn 1")
    record(shop, name + ".limpet", shop.folder / name, "churn 2")
    shown, document = (shop.limpet("diff", *form, "old", name + ".limpet").stdout for form in ([], ["--json"]))
    assert "a\\x1b[31m\\xff+0x" in shown and not re.search("[\x1b\udcff]", shown + document)
    assert json.loads(document)["new"]["path"] == "a\x1b[31m\ufffd.limpet"


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        ("old", 2, "two captures, not 1"),
        ("old old old", 2, "two captures, not 3"),
        ("--top 0 old old", 2, "from 1"),
        ("--jsno old old", 2, "did you mean --json"),
        ("old missing", 1, "cannot read missing"),
        ("changing old", 1, "not a limpet capture"),
        ("--process nobody old old", 1, "no process in old"),
    ],
)
def test_bad_input_gets_one_line(shop, arguments, status, words):
    record(shop, "old", shop.build("changing.c"), "")
    done = shop.limpet("diff", *arguments.split(), status=status)
    assert words in done.stderr and done.stderr.count("\n") == 1 and done.stdout == ""


def test_help_is_given_once_with_examples(shop):
    shown = shop.limpet("diff", "--help").stdout
    assert shown.count("Usage: limpet diff") == 1 and "Examples:\n  limpet diff " in shown


def test_leaked_bytes_are_compared_if_both_were_scanned(shop):
    record_both(shop, "hoard 2 churn 1", "hoard 5 churn 1", "--cpu off --leaks")
    leaked = figures(shop)["heap"]["leaked_bytes"]
    assert total(leaked) == (2000, 5000, 3000, 150)
    assert rows(leaked["by_function"]) == rows(leaked["by_site"]) == [("hoard", "changed", 2000, 5000, 3000)]
    assert "Leaked bytes 1.95 KiB 4.88 KiB +2.93 KiB +150.0%\n" in text(shop)

    for options, command, why in (
        (["--cpu", "off"], ["./changing"], "recorded without --leaks"),
        (["--leaks"], ["sh", "-c", "./changing hoard 1; kill -9 $$"], "not scanned in full"),
    ):
        shop.limpet("run", "-q", "-o", "new", *options, "--", *command, status=None)
        assert figures(shop)["heap"]["leaked_bytes"] is None
        shown = text(shop)
        assert f"Leaks: not comparable; the new capture was {why}\n" in shown and "Leaked bytes" not in shown
