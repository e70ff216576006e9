"""How leaks are shown, and how suppressions excuse them."""

import re

import pytest

from harness import PROGRAMS, Workshop

LOST = {"lose_in_library": 1, "cache::fill": 30, "fill_twice": 200, "make_leaf": 4000, "make_tree": 50000,
        "parse": 600000}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    shop = Workshop(tmp_path_factory.mktemp("leaks"))
    library = shop.build("known_leaks.cpp", "-Wno-unused-function", "-DLIBRARY", "-shared", "-fPIC", output="libodd.so")
    return shop.record(shop.build("known_leaks.cpp", "-Wno-unused-function", library), options=["--leaks"])


@pytest.fixture
def known(shop, recorded):
    shop.capture().path.write_bytes(recorded.path.read_bytes())
    return shop.capture(recorded.run)


def squeezed(text):
    return re.sub(" +", " ", text)


def lost_by_function(heap):
    return {site["function"]: site["leaked_bytes"] for site in heap["by_leaked_bytes"]}


def suppress(capture, content):
    (capture.shop.folder / "known.supp").write_bytes(content)
    return "--suppressions", "known.supp"


def excused(capture, content):
    return set(LOST) - set(lost_by_function(capture.figures(*suppress(capture, content))["heap"]))


def test_the_view_and_the_summary_name_each_site(known):
    line = (PROGRAMS / "known_leaks.cpp").read_text().partition("// fill")[0].count("\n") + 1
    view, total = squeezed(known.report("--view", "leaks")), "Leaks 639 KiB in 8 blocks, of which 3.91 KiB indirectly\n"
    assert total in view and total in squeezed(known.run.stderr)
    assert re.search(rf" 30 B 0 B 3 cache::fill \S*known_leaks.cpp:{line}\n", view)
    assert " 3.91 KiB 3.91 KiB 1 make_leaf " in view
    assert sorted(LOST, key=view.index) == [*sorted(set(LOST) - {"make_leaf"}, key=LOST.get)[::-1], "make_leaf"]


def test_the_json_and_the_folded_stacks_have_each_site(known):
    heap = known.json["heap"]
    assert lost_by_function(heap) == LOST
    for figures in heap, known.json["processes"][0]["heap"]:
        assert (figures["leaked_allocations"], figures["leaked_bytes"]) == (8, sum(LOST.values()))
        assert figures["indirectly_leaked_bytes"] == LOST["make_leaf"]
    assert heap["unscanned_processes"] == 0
    assert known.from_main("leaked-bytes") == {f"main;work;{name}": size for name, size in LOST.items()}
    assert known.under("work", "leaked-bytes", *suppress(known, b"leak:parse\nleak:make_")) == 231


def test_a_clean_program_is_told_from_one_that_was_not_looked_at(shop):
    clean = shop.record("true", options=["-q", "--leaks"])
    assert "Leaks none\n" in squeezed(clean.report("--view", "leaks"))
    assert (clean.json["heap"]["leaked_bytes"], clean.stacks("leaked-bytes")) == (0, {})

    plain = shop.record("true")
    assert "Leaks not looked for; record it again with --leaks" in squeezed(plain.report("--view", "leaks"))
    assert [plain.json["heap"][key] for key in ("leaked_bytes", "by_leaked_bytes", "unscanned_processes")] == [None] * 3
    refusal = shop.limpet("export", "--format", "folded", "--metric", "leaked-bytes", plain.path, status=1)
    assert "record it again with --leaks" in refusal.stderr
    assert "--heap off" in shop.run(*shop.recorder("--leaks", "--heap", "off"), "true", status=125).stderr


def test_a_capture_that_is_cut_is_never_clean(shop, known):
    whole, starts = known.path.read_bytes(), [12]
    while starts[-1] < len(whole):
        starts.append(starts[-1] + 20 + int.from_bytes(whole[starts[-1] + 4:starts[-1] + 8], "little"))
    assert len(starts) > 3
    for end in starts[1:-1]:
        known.path.write_bytes(whole[:end])
        report = known.figures()
        heaps = [report["heap"], *(process["heap"] for process in report["processes"])]
        assert {heap["leaked_bytes"] for heap in heaps if heap} <= {None, sum(LOST.values())}, end
        assert not re.search(r"Leaks +none", known.report("--view", "leaks")), end


def test_a_pattern_matches_a_function_a_file_or_a_module(known):
    for pattern, functions in {
        "fill": {"cache::fill", "fill_twice"},
        "^fill": {"fill_twice"},
        "fill$": {"cache::fill"},
        "^fill$": set(),
        "^c*e::*l$": {"cache::fill"},
        "f?ll": set(),
        "cache::fill(int, char const*)": {"cache::fill"},
        "generated/parser.y": {"parse"},
        "libodd.so": {"lose_in_library"},
        "^work$": set(LOST),
        "make_tree": {"make_tree", "make_leaf"},  # with what only the excused block leads to
        "make_leaf": {"make_leaf"},
    }.items():
        assert excused(known, f"leak:{pattern}\n".encode()) == functions, pattern


def test_each_suppression_is_listed_with_what_it_excused(known):
    options = suppress(known, b"leak:cache::\n# none\nleak:no_such_function\nleak:^main$\n")
    report = known.figures(*options)
    assert [tuple(entry.values()) for entry in report["suppressions"]] == [
        ("cache::", "known.supp:1", 3, 30),
        ("no_such_function", "known.supp:3", 0, 0),
        ("^main$", "known.supp:4", 5, sum(LOST.values()) - 30),
    ]
    assert report["heap"]["leaked_bytes"] == 0
    view = squeezed(known.report("--view", "leaks", *options))
    assert "Leaks none\n" in view and " 30 B 3 cache:: known.supp:1\n" in view
    assert " unused no_such_function known.supp:3\n" in view


def test_suppressions_work_as_people_save_them(known):
    text = "# Known leaks: caf\u00e9\n\n  leak:fill_twice \t\n \n\t# more\nleak : ^parse$"
    windows = text.replace("\n", "\r\n") + "\r\n"
    marked = [("\ufeff" + windows).encode(encoding) for encoding in ("utf-8", "utf-16-le", "utf-16-be")]
    for content in text.encode(), text.encode("latin-1"), windows.encode(), *marked:
        assert excused(known, content) == {"fill_twice", "parse"}, content
        assert known.figures(*suppress(known, content))["suppressions"][1]["place"] == "known.supp:6"
    assert excused(known, b"") == set()


def test_a_mistake_is_named_with_its_line(shop, known):
    for mistake in "fill", "leak:", "leaks:fill", "race:fill", "{":
        options = suppress(known, f"# first\r\n\r\nleak:parse\r\n{mistake}\r\n".encode())
        said = shop.limpet("report", *options, known.path, status=2).stderr
        assert "known.supp" in said and "line 4: expected leak:PATTERN" in said and f"'{mistake}'" in said
    assert "not text" in shop.limpet("report", *suppress(known, b"\x7fELF\0\0"), known.path, status=2).stderr
    assert "missing.supp" in shop.limpet("report", "--suppressions", "missing.supp", known.path, status=2).stderr
