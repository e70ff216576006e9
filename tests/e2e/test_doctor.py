import re
import shutil

import pytest

from harness import LIMPET
from symbols import SOURCES, build_rust, functions


def test_a_healthy_machine_and_program(shop):
    said = shop.limpet("doctor", shop.build("known_heap.c")).stdout
    assert "ok       A trial recording worked" in said and "has debug information" in said and "broken" not in said
    assert [path.name for path in shop.folder.iterdir()] == ["known_heap"]


@pytest.mark.parametrize(
    "source, flags, status, finding, cure",
    [
        ("known_heap.c", ["-static"], 1, "is statically linked", "link it dynamically"),
        ("known_heap.c", ["-s"], 0, "is stripped", "build with -g"),
        ("known_heap.c", ["-g0"], 0, "no lines", "build with -g"),
        ("known_heap.c", ["-fsanitize=address"], 0, "sanitizer", "profile a plain build"),
    ],
)
def test_each_finding_has_its_cure(shop, source, flags, status, finding, cure):
    lines = shop.limpet("doctor", shop.build(source, *flags), status=status).stdout.splitlines()
    assert any(finding in line and f"Cure: {cure}" in following for line, following in zip(lines, lines[1:]))


def share_with_lines(shop, binary):
    said = shop.limpet("doctor", binary).stdout
    verdict, share = re.search(r"^(\w+) .* lines.* (\d+)% of its code", said, re.M).groups()
    return verdict, int(share)


def test_how_much_of_the_code_has_lines(shop):
    assert share_with_lines(shop, shop.build("known_heap.c")) == ("ok", 100)
    part = shop.build("names/plugin.c", "-c", output="plugin.o")
    binary = shop.build("names/folded.c", part, "-g0", "-fno-ipa-icf")
    sizes = {symbol.name: symbol.size for symbol in functions(shop, binary) if symbol.name != "_start"}
    share = 100 * (sizes["entry"] + sizes["within"]) // sum(sizes.values())
    assert share_with_lines(shop, binary) == ("limited", share)


def test_rust_has_lines_only_if_it_is_built_with_them(shop):
    assert share_with_lines(shop, build_rust(shop))[0] == "ok"
    shop.run("rustc", "-O", SOURCES / "words.rs", "-o", "words")
    said = shop.limpet("doctor", "./words").stdout
    assert "has debug information" not in said and "Cure: build with -g" in said


def test_programs_that_cannot_run(shop):
    assert "not on the PATH" in shop.limpet("doctor", "no-such-program", status=1).stdout
    assert "chmod +x" in shop.limpet("doctor", "/etc/passwd", status=1).stdout
    assert "/no/sh is missing" in shop.limpet("doctor", shop.script("s", "#!/no/sh\n"), status=1).stdout


@pytest.mark.parametrize("penalty", ["fail", "kill"])
def test_forbidden_perf(shop, penalty):
    assert "perf is forbidden" in shop.run(shop.build("forbids_perf.c"), penalty, LIMPET, "doctor").stdout


def test_a_missing_agent(shop):
    assert "cannot find liblimpet.so" in shop.run(shutil.copy(LIMPET, shop.folder), "doctor", status=1).stdout
