"""A second run takes its names from the cache, and never a name that a first run would not give."""

import os
import shutil
import subprocess

import pytest

from harness import LIMPET, Workshop
from symbols import as_lines, ask, build_c, detach_debug_file, names, offline, sample_code, sections, symbolize


@pytest.fixture
def cache(shop, monkeypatch):
    folder = shop.folder / "some" / "new" / "cache"
    monkeypatch.setenv("LIMPET_CACHE", str(folder))
    return folder


@pytest.fixture
def binary(shop):
    """One that is large enough to be worth an entry."""
    (shop.folder / "ballast.c").write_text("char ballast[300000] = {1};")
    return build_c(shop, "ballast.c")


def uncached(shop, *arguments):
    return symbolize(shop, *arguments, env={**offline(), "LIMPET_CACHE": "off"})


def blank_dwarf_unnoticed(shop, binary):
    status, info = binary.stat(), sections(shop, binary)[".debug_info"]
    with open(binary, "r+b") as file:
        file.seek(info.offset)
        file.write(b"\xff" * info.size)
    os.utime(binary, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_a_second_run_reads_no_dwarf(shop, cache, binary):
    addresses = sample_code(shop, binary)
    truth, outermost = uncached(shop, binary, addresses), uncached(shop, binary, addresses, "--no-inline")
    assert truth != outermost and not cache.exists()
    assert symbolize(shop, binary, addresses[::2], "--no-inline") == outermost[::2]
    assert symbolize(shop, binary, addresses) == truth
    assert cache.stat().st_mode & 0o777 == 0o700
    blank_dwarf_unnoticed(shop, binary)
    assert symbolize(shop, binary, addresses) == truth
    assert symbolize(shop, binary, addresses, "--no-inline") == outermost


def test_another_limpet_does_not_take_these_names(shop, cache, binary):
    addresses = sample_code(shop, binary)
    truth = symbolize(shop, binary, addresses)
    blank_dwarf_unnoticed(shop, binary)
    other = Workshop(shop.folder, [shutil.copy(LIMPET, shop.folder / "another")])
    assert ask(other, binary, addresses)[0] != truth == symbolize(shop, binary, addresses)


def test_the_same_build_with_other_files(shop, cache, binary):
    addresses = sample_code(shop, binary)
    whole = symbolize(shop, binary, addresses)
    detach_debug_file(shop, binary, shop.folder / "apart" / "plain.debug")
    for _ in range(2):
        assert symbolize(shop, binary, addresses) == uncached(shop, binary, addresses) != whole
        assert symbolize(shop, binary, addresses, "--debug-dir", "apart") == whole
    renamed = binary.rename(shop.folder / "renamed")
    assert not any(name.startswith("plain") for name in names(symbolize(shop, renamed, addresses)))


def test_a_debug_file_that_goes_away_between_two_answers(shop, cache, binary):
    first, *others = sample_code(shop, binary, 100)
    debug_file, away = shop.folder / "plain.debug", shop.folder / "away"
    truth = uncached(shop, binary, others)
    detach_debug_file(shop, binary, debug_file)
    symbolize(shop, binary, [first])
    command = [LIMPET, "symbolize", binary]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        print(hex(first), file=run.stdin, flush=True)
        run.stdout.readline()
        debug_file.rename(away)
        run.communicate(as_lines(others))
    away.rename(debug_file)
    assert symbolize(shop, binary, others) == truth


def test_split_units_from_a_folder_are_not_remembered_without_it(shop, cache, binary):
    binary = build_c(shop, "ballast.c", "-gsplit-dwarf")
    addresses = sample_code(shop, binary)
    (shop.folder / "apart").mkdir()
    for unit in shop.folder.glob("*.dwo"):
        unit.rename(shop.folder / "apart" / unit.name)
    without = ask(shop, binary, addresses)
    assert symbolize(shop, binary, addresses, "--debug-dir", "apart") != without[0]
    assert ask(shop, binary, addresses) == without


def test_trouble_is_told_each_time(shop, cache, binary):
    blank_dwarf_unnoticed(shop, binary)
    for _ in range(2):
        assert "damaged DWARF" in ask(shop, binary, sample_code(shop, binary))[1]


def test_a_damaged_entry_is_replaced(shop, cache, binary):
    addresses = sample_code(shop, binary)
    truth = symbolize(shop, binary, addresses)
    (entry,) = cache.iterdir()
    sound = entry.read_bytes()
    for content in b"", sound[:5], sound[:-1], sound.replace(b"main", b"mean"):
        entry.write_bytes(content)
        assert symbolize(shop, binary, addresses) == truth
        assert entry.read_bytes() == sound


def test_parallel_runs(shop, cache, binary):
    addresses = sample_code(shop, binary)
    shares = [as_lines(addresses[start::5]).split() for start in range(20)]
    runs = [subprocess.Popen([LIMPET, "symbolize", binary, *share], stdout=subprocess.PIPE) for share in shares]
    for run, share in zip(runs, shares):
        alone = shop.limpet("symbolize", binary, *share, env={"LIMPET_CACHE": "off"})
        assert run.communicate()[0].decode() == alone.stdout
    assert len(list(cache.iterdir())) == 1
    assert symbolize(shop, binary, addresses) == uncached(shop, binary, addresses)


@pytest.mark.parametrize("count, size, kept", [(600, 1, 511), (10, 30 << 20, 4)])
def test_what_was_used_longest_ago_makes_room(shop, cache, binary, count, size, kept):
    cache.mkdir(parents=True)
    old = [cache / "notes.txt", *(cache / f"{number}.limpet-cache" for number in range(count))]
    for second, path in enumerate(old):
        with open(path, "wb") as file:
            file.truncate(size)
        os.utime(path, (second, second))
    symbolize(shop, binary, sample_code(shop, binary))
    assert [path for path in old if path.exists()] == [old[0], *old[-kept:]]


def test_where_it_lies_and_where_it_cannot(shop, binary):
    addresses, home = sample_code(shop, binary), shop.folder / "home"
    truth = uncached(shop, binary, addresses)
    assert symbolize(shop, binary, addresses, env={"HOME": str(home)}) == truth and not home.exists()
    assert symbolize(shop, binary, addresses, env={"LIMPET_CACHE": str(binary)}) == truth
    home.mkdir()
    for variable, folder in ("HOME", ".cache/limpet"), ("XDG_CACHE_HOME", "limpet"):
        symbolize(shop, binary, addresses, env={variable: str(home)})
        assert len(list((home / folder).iterdir())) == 1
    (entry,) = (home / "limpet").iterdir()
    sound = entry.read_bytes()
    shop.run("prlimit", "--fsize=100", LIMPET, "symbolize", binary, "0x1", env={"XDG_CACHE_HOME": str(home)})
    assert list((home / "limpet").iterdir()) == [entry] and entry.read_bytes() == sound
