"""What is made from a capture gives away no more than it must: not to other users, no secrets, and only source code."""

import base64
import gzip
import json
import os
import re
import shutil
import stat
import struct
import subprocess
from pathlib import Path

import pytest

from feeds import NEWEST, replay, replaying
from instrumented import INCLUDE
from test_privacy import contents_of, needs_root
from tracy import Viewer

DATA = Path(__file__).parent / "data"
SECRET = "Hunter2"
GATE = "--max-allocations", "+0"

# Each is followed by its output, and then by the captures.
WRITERS = [
    ("view", "-o"),
    *[("export", "--format", form, "-o") for form in ("folded", "csv", "pprof", "perfetto", "puffin", "html")],
    ("diff", "--old-to", "1h", "--html"),
    ("check", "--junit"),
    ("check", "--markdown"),
    ("check", "--save-baseline"),
]
FOLDED = "export", "--format", "folded", "-o"


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def page_data(page):
    return gzip.decompress(base64.b64decode(re.search(r"H4sI[\w+/=\n]+", page)[0])).decode()


@pytest.fixture
def capture(shop, acts):
    return shop.record(acts, options=("--zone", "churn"), env={**os.environ, "ACTS": "churn=10"}).path


@pytest.mark.parametrize("mode, umask, expected", [(0o600, 0, 0o600), (0o644, 0, 0o644), (0o644, 0o077, 0o600)])
def test_each_output_is_as_readable_as_its_capture(shop, capture, mode, umask, expected):
    capture.chmod(mode)
    for number, writer in enumerate(WRITERS):
        shop.limpet(*writer, f"{number}.out", capture, umask=umask)
    shop.limpet("check", "--json=json.out", capture, umask=umask)
    assert [mode_of(path) for path in shop.folder.glob("*.out")] == [expected] * (len(WRITERS) + 1)


def test_a_public_file_is_replaced_behind_its_link_and_its_readers(shop, capture):
    old = shop.folder / "old"
    (shop.folder / "link").symlink_to(old)
    for writer in FOLDED, ("check", "--junit"):
        old.write_text("old")
        old.chmod(0o666)
        with old.open() as opened_before:
            shop.limpet(*writer, "link", capture)
            assert (mode_of(old), opened_before.read()) == (0o600, "old")
        assert (shop.folder / "link").is_symlink() and len(old.read_text()) > 10


def test_the_strictest_capture_counts(shop, capture):
    other = Path(shutil.copy(capture, shop.folder / "other"))
    for first, second, expected in (0o644, 0o600, 0o600), (0o640, 0o644, 0o640), (0o644, 0o604, 0o600):
        capture.chmod(first)
        other.chmod(second)
        for writer in FOLDED, ("diff", "--html"):
            shop.limpet(*writer, "out", capture, other, umask=0)
            assert mode_of(shop.folder / "out") == expected
            (shop.folder / "out").unlink()


@needs_root
def test_only_the_captures_own_group_can_read(unprivileged_shop):
    shop = unprivileged_shop
    capture = shop.record("ls").path
    other = Path(shutil.copy(capture, shop.folder / "other"))
    for path, group in (capture, 1234), (other, 1235):
        os.chown(path, 65534, group)
        path.chmod(0o640)
    shop.limpet(*FOLDED, "by-stranger", capture, umask=0)
    shop.run(shop.limpet_command[-1], *FOLDED, "by-member", capture, umask=0)
    shop.run(shop.limpet_command[-1], *FOLDED, "of-both", capture, other, umask=0)
    assert [mode_of(shop.folder / name) for name in ("by-stranger", "by-member", "of-both")] == [0o600, 0o640, 0o600]
    assert (shop.folder / "by-member").stat().st_gid == 1234

    (shop.folder / "of-both").chmod(0o666)
    shop.folder.chmod(0o755)
    assert "cannot write of-both" in shop.limpet(*FOLDED, "of-both", capture, status=1).stderr


def test_an_access_list_widens_nothing(shop, capture):
    entries = (1, 6, -1), (2, 4, 65533), (4, 0, -1), (16, 4, -1), (32, 0, -1)  # only the owner and one user can read
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    capture.chmod(0o640)
    try:
        os.setxattr(shop.folder, "system.posix_acl_default", acl)
    except OSError:
        pytest.skip("no ACL can be set here")
    shop.limpet(*FOLDED, "in-folder", capture)
    assert "system.posix_acl_access" not in os.listxattr(shop.folder / "in-folder")
    os.setxattr(capture, "system.posix_acl_access", acl)
    shop.limpet(*FOLDED, "of-capture", capture)
    assert (mode_of(capture), mode_of(shop.folder / "of-capture")) == (0o640, 0o600)


def test_a_piped_or_temporary_capture_is_private(shop, acts, capture):
    capture.chmod(0o644)
    shop.run("sh", "-c", 'cat test.limpet | "$@" piped.out /dev/stdin', "sh", *shop.limpet_command, *FOLDED, umask=0)
    shop.limpet("check", "--junit", "junit.out", "--save-baseline", "baseline.out", "--", acts, umask=0)
    assert [mode_of(path) for path in shop.folder.glob("*.out")] == [0o600] * 3


def test_files_that_are_not_limpets_keep_their_mode(shop, capture):
    stdout, summary, fifo = (shop.folder / name for name in ("stdout", "summary", "fifo"))
    os.mkfifo(fifo)
    for path in stdout, summary:
        path.write_text("earlier\n")
    for path in stdout, summary, fifo:
        path.chmod(0o666)
    with stdout.open("w") as file:
        subprocess.run([*shop.limpet_command, *FOLDED, "/dev/stdout", capture], stdout=file, check=True)
    shop.limpet("check", "--markdown", summary, capture, env={**os.environ, "GITHUB_STEP_SUMMARY": str(summary)})
    with open(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        shop.limpet(*FOLDED, fifo, capture)
        assert reader.read() == stdout.read_text() != ""
    assert re.match(r"earlier\n.*limpet check", summary.read_text())
    assert [mode_of(path) for path in (stdout, summary, fifo)] == [0o666] * 3


def all_that_is_shown(shop, capture):
    def output(*arguments):
        run = shop.limpet(*arguments, capture.path)
        return run.stdout + run.stderr

    texts = [output("report", *options) for options in ([], ["--json"], ["--view", "processes"])]
    texts += [output("diff", "--html", "diff.html", *options, capture.path) for options in ([], ["--json"])]
    texts += [output("check", *options) for options in (["--json"], ["--junit", "-"], ["--markdown", "-"])]
    texts += [output("check", "--save-baseline", "/dev/stdout"), output("export", "--format", "perfetto")]
    texts += [page_data(output("view", "-o", "-")), page_data((shop.folder / "diff.html").read_text())]
    pprof = output("export", "--format", "pprof", "-o", "pprof")
    return texts + [pprof, str(gzip.decompress((shop.folder / "pprof").read_bytes()))]


def test_a_secret_reaches_the_program_and_nothing_else(shop, acts):
    script = f"{acts} --max-tokens 100 --token {SECRET} https://me:{SECRET}@localhost/; echo $API_KEY"
    capture = shop.record("env", f"API_KEY={SECRET}", "sh", "-c", script)
    assert capture.run.stdout == f"{SECRET}\n" and "API_KEY=***" in capture.run.stderr
    texts = [capture.run.stderr, str(contents_of(shop, capture.path)), *all_that_is_shown(shop, capture)]
    assert [text for text in texts if SECRET in text] == []
    (process,) = capture.figures("--process", "acts")["processes"]
    assert process["command"][1:] == ["--max-tokens", "100", "--token", "***", "https://me:***@localhost/"]


def test_the_secrets_of_an_old_capture_are_masked(shop):
    capture = shop.capture()
    shutil.copy(DATA / "secret_suite.capture", capture.path)
    assert SECRET.encode() in contents_of(shop, capture.path)
    assert [text for text in all_that_is_shown(shop, capture) if SECRET in text] == []
    pid = next(process["pid"] for process in capture.json["processes"] if "--token=***" in process["command"])
    shown = str(vars(replay(shop, capture, "--pid", str(pid))))
    assert "--token=***" in shown and SECRET not in shown


def test_an_error_does_not_repeat_a_secret(shop):
    (shop.folder / "bad.json").write_text(f'{{"limpet_baseline": 1, "tests": {{"app --token={SECRET}": 1}}}}')
    for call in (
        ["run", f"API_KEY={SECRET}", "true"],
        ["doctor", f"app --token {SECRET}"],
        ["check", "--junit", "-", "--", f"app --password={SECRET}"],
        ["check", "--baseline", "bad.json", *GATE, "--", "true"],
    ):
        run = shop.limpet(*call, status=None)
        assert "***" in run.stdout + run.stderr and SECRET not in run.stdout + run.stderr


GUARDED = "#ifndef PRIVATE\n#define PRIVATE\n#endif\n"


def test_only_source_code_is_embedded(shop):
    sources = {"parser.y": "PRIVATE", "table.def": "PRIVATE", "vector": GUARDED}
    others = {"private.conf": GUARDED, "id_rsa": "PRIVATE", ".env": "PRIVATE", "binary.c": "PRIVATE\0"}
    for name, text in (sources | others).items():
        (shop.folder / name).write_text(text)
    links = {"to_source.c": "parser.y", "to_conf.c": "private.conf", "to_key.c": "id_rsa", "to_zero.c": "/dev/zero"}
    for name, target in links.items():
        (shop.folder / name).symlink_to(target)
    paths = [str(shop.folder / name) for name in (*sources, "to_source.c", *others, *list(links)[1:])]
    wanted = paths[: len(sources) + 1]

    program = shop.folder / "named.c"
    calls = "".join(f'\n#line 1 "{path}"\n    {{ LIMPET_ZONE("zone"); free(keep(malloc(8))); }}' for path in paths)
    program.write_text(f'#include <limpet.h>\n#include "testing.h"\nint main(void) {{{calls}\n}}\n')
    for flag in "-g", "-g0":  # without DWARF, the zones alone name the files
        capture = shop.record(shop.build(program, INCLUDE, flag))
        run = shop.limpet("view", "-o", "-", capture.path)
        embedded = [each["file"] for each in json.loads(page_data(run.stdout))[0]["sources"]]
        assert [path for path in paths if path in embedded] == wanted
        assert f"embeds lines of {len(embedded)} source files" in run.stderr
        assert [path for path in paths if f"{path}\n" in run.stderr] == wanted
        with replaying(shop, capture) as server, Viewer(server.port, NEWEST) as viewer:
            viewer.read_until(lambda _: not viewer.unfinished())
            assert [path for path in paths if viewer.ask_source(path)] == wanted

    assert "embeds" in shop.limpet("export", "--format", "html", capture.path).stderr
    assert shop.limpet("view", "--no-source", "-o", "-", capture.path).stderr == ""
    shop.limpet("diff", "--html", "diff.html", capture.path, capture.path)
    assert "PRIVATE" not in page_data((shop.folder / "diff.html").read_text())


def test_the_headers_of_the_cpp_library_are_source(shop):
    program = shop.folder / "library.cpp"
    program.write_text("#include <any>\n#include <array>\nint main() { static std::any a = std::array<int, 99>{}; }\n")
    page = shop.limpet("view", "-o", "-", shop.record(shop.build(program)).path).stdout
    assert "any" in [Path(each["file"]).name for each in json.loads(page_data(page))[0]["sources"]]
