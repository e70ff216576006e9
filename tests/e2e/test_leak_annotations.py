"""What a program or its suppressions have said to LeakSanitizer means the same to limpet."""

import os
import re

import pytest

from harness import EMULATOR, Workshop

LEAKS = ["-q", "--leaks"]
MANY = 4080

WAYS = {"ignore": 256 + 512, "disable": 128 + 256, "regions": 32 + 64 + 128, "dlsym": 32, "fork": 128, "plugin": 32}

# The bytes that each excuses, of those that "many" loses.
PATTERNS = {
    "vendor_init": 16,
    "calloc": 32,
    "realloc": 64,
    "posix_memalign": 128,
    "operator new": 256,
    "operator new(unsigned long)": 256,
    "malloc$": 16 + 512 + 1024 + 2048,
    "Box<int>* make_box<int>(unsigned long)": 512,
    "^Box<Box<unsigned long> >* make_box<Box<unsigned long> >(unsigned long)$": 1024,
    "^Box<*>* make_box<": 512 + 1024,
    "Box<int>* make_box<int>": 512,
    "Box<int>* vendor_init": 0,
    "Filler::operator()(int) const": 2048,
    "<unknown module>": 0,
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    shop = Workshop(tmp_path_factory.mktemp("annotated"))
    shop.build("annotated_leaks.cpp", "-w", "-DLIBRARY", "-shared", "-fPIC", output="plugin.so")
    shop.build("annotated_leaks.cpp", "-w", output="plain")
    if not EMULATOR:
        shop.build("annotated_leaks.cpp", "-w", "-fsanitize=leak", "-gdwarf-4", output="sanitized", compiler="clang++")
    return shop


def lost(built, way, *options, **variables):
    capture = built.record("./plain", way, options=LEAKS, env={**os.environ, **variables})
    return capture.figures(*options)["heap"]["leaked_bytes"]


def lost_for_sanitizer(built, way, recorder=(), **variables):
    if EMULATOR:
        pytest.skip("LeakSanitizer needs ptrace")
    said = built.run(*recorder, "./sanitized", way, env={**os.environ, **variables}, status=None).stderr
    assert "fatal error" not in said
    return sum(int(size) for size in re.findall(r"SUMMARY: LeakSanitizer: (\d+) byte", said))


@pytest.mark.parametrize("way", WAYS)
def test_calls_excuse_what_they_do_under_the_sanitizer(built, way):
    assert lost(built, way) == WAYS[way]
    assert lost_for_sanitizer(built, way) == WAYS[way]


def test_a_sanitizer_still_gets_the_calls(built):
    for way in "ignore", "disable", "dlsym":
        assert lost_for_sanitizer(built, way, built.recorder(*LEAKS)) == WAYS[way], way


def test_the_functions_are_present_only_with_leaks(built):
    assert built.run("./plain", "probe").stdout == built.record("./plain", "probe").run.stdout == "000 -1\n"
    assert built.record("./plain", "probe", options=LEAKS).run.stdout == "111 0\n"


def test_patterns_match_as_the_sanitizers_do(built):
    capture = built.record("./plain", "many", options=LEAKS)
    for pattern, excused in PATTERNS.items():
        (built.folder / "known.supp").write_text(f"leak:{pattern}\n")
        assert MANY - capture.figures("--suppressions", "known.supp")["heap"]["leaked_bytes"] == excused, pattern


@pytest.mark.plain_only
def test_the_sanitizer_agrees_about_the_patterns(built):
    for pattern, excused in PATTERNS.items():
        assert MANY - lost_for_sanitizer(built, "many", DEFAULT_SUPPRESSIONS=f"leak:{pattern}\n") == excused, pattern


def test_an_unloaded_library_is_an_unknown_module(built):
    unknown = {"DEFAULT_SUPPRESSIONS": "leak:<unknown module>\n"}
    assert [lost(built, way, **unknown) for way in ("plugin", "unloaded-plugin")] == [32, 0]
    assert lost(built, "unloaded-plugin") == lost_for_sanitizer(built, "unloaded-plugin") == 32
    # That of clang 14 prints the name, but does not match it yet.
    for way, is_unknown in ("plugin", False), ("unloaded-plugin", True):
        assert ("<unknown module>" in built.run("./sanitized", way, status=None).stderr) == is_unknown


def test_a_programs_own_suppressions_hold_everywhere(built):
    assert "__lsan_default" not in built.run("nm", "-D", "plain").stdout
    text = "# Known\n" + "leak:no_such_function\n" * 1000 + "leak:vendor_init\nleak:calloc"
    capture = built.record("./plain", "many", options=["--leaks"], env={**os.environ, "DEFAULT_SUPPRESSIONS": text})
    assert capture.json["heap"]["leaked_bytes"] == MANY - 48
    assert re.search(r"Leaks +3.94 KiB in 6 blocks", capture.run.stderr)
    assert [tuple(entry.values()) for entry in capture.json["suppressions"]] == [
        ("vendor_init", "__lsan_default_suppressions:1002", 1, 16),
        ("calloc", "__lsan_default_suppressions:1003", 1, 32),
    ]
    for text, status in ("leak:lose_in_many_ways", 0), ("leak:vendor_init", 1):
        environment = {**os.environ, "DEFAULT_SUPPRESSIONS": text}
        built.limpet("check", "--no-leaks", "--", "./plain", "many", env=environment, status=status)


def test_they_excuse_only_their_own_process(built):
    script = "TURNED_OFF=1 ./plain many; DEFAULT_SUPPRESSIONS=leak:calloc ./plain many; ./plain many; true"
    capture = built.record("sh", "-c", script, options=LEAKS)
    (built.folder / "copy.limpet").write_bytes(capture.path.read_bytes())
    for captures in [], ["copy.limpet"]:
        report = capture.figures("--process", "plain", *captures)
        figures = [process["heap"]["leaked_bytes"] for process in report["processes"]]
        assert figures == [0, MANY - 32, MANY] * (1 + len(captures))
    assert lost_for_sanitizer(built, "many", TURNED_OFF="1") == 0


def test_a_pattern_that_matches_everything_is_refused(built):
    text = {"DEFAULT_SUPPRESSIONS": "leak:*\nleak:calloc"}
    assert lost(built, "many", **text) == MANY - 32
    assert "would excuse every leak" in built.capture().json["suppressions"][0]["place"]
    for pattern in "^", "*", "$", "^*", "*$", "^**$", "/", "^/*", "*/*":
        (built.folder / "all.supp").write_text(f"leak:calloc\nleak:{pattern}\n")
        for command in ["report", "test.limpet"], ["check", "--no-leaks", "--", "true"]:
            said = built.limpet(command[0], "--suppressions", "all.supp", *command[1:], status=2).stderr
            assert f"line 2: 'leak:{pattern}' would excuse every leak" in said
