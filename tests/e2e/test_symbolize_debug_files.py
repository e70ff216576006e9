"""Debug data that is packed or kept apart gives the same answers as when it is plain, and never another build's."""

import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from symbols import (ask, build_c, build_cpp, build_id, build_id_path, build_rust, detach_debug_file, names, offline,
                     sample_code, sections, span, symbolize)


class Reference:
    """The answers for a binary as it is now."""

    def __init__(self, shop, binary):
        self.shop, self.binary = shop, binary
        self.addresses = sample_code(shop, binary)
        self.stacks = symbolize(shop, binary, self.addresses)
        assert any(len(stack) > 1 for stack in self.stacks)

    def check(self, *options, env=None):
        assert symbolize(self.shop, self.binary, self.addresses, *options, env=env) == self.stacks

    def check_loss(self, words, *options, env=None):
        """Checks that there is one warning and no inline frame, and returns the frames."""
        stacks, warnings = ask(self.shop, self.binary, self.addresses, *options, env=env)
        assert warnings.count("\n") == 1 and words in warnings
        assert all(len(stack) == 1 for stack in stacks)
        return stacks


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed(shop, method):
    if method not in shop.run("objcopy", "--help").stdout:
        pytest.skip(f"this objcopy has no {method}")
    reference = Reference(shop, build_c(shop))
    shop.run("objcopy", f"--compress-debug-sections={method}", reference.binary)
    found = sections(shop, reference.binary)
    assert ".zdebug_info" in found or "C" in found[".debug_info"].flags
    reference.check()


def test_units_missing_from_aranges(shop):
    second = shop.build("symbols/second.c", "-c", compiler="clang", output="second.o")
    reference = Reference(shop, shop.build("symbols/plain.c", second))
    assert {"innermost", "mix"} <= names(symbolize(shop, reference.binary, sample_code(shop, reference.binary, 50000)))
    shop.run("objcopy", "--remove-section=.debug_aranges", reference.binary)
    reference.check()


@pytest.mark.parametrize("place", ["{id}", "plain.debug", "plain"])
def test_debug_dir(shop, place):
    reference = Reference(shop, build_c(shop))
    place = place.format(id=build_id_path(shop, reference.binary))
    detach_debug_file(shop, reference.binary, shop.folder / "my symbols" / place)
    assert "outer" not in names(symbolize(shop, reference.binary, reference.addresses))
    reference.check("--debug-dir", "/", "--debug-dir", "my symbols")


@pytest.mark.parametrize("place", ["other.dbg", ".debug/other.dbg"])
@pytest.mark.parametrize("identity", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_debuglink(shop, place, identity):
    reference = Reference(shop, build_c(shop, identity))
    debug_file = shop.folder / place
    detach_debug_file(shop, reference.binary, debug_file, link=True)
    reference.check()

    link = shop.folder / "bin" / "plain"
    link.parent.mkdir()
    link.symlink_to(reference.binary)
    assert symbolize(shop, link, reference.addresses) == reference.stacks

    (shop.folder / "good").mkdir()
    shutil.move(debug_file, shop.folder / "good")
    detach_debug_file(shop, build_c(shop, identity, "-O1", output="rebuilt"), debug_file)
    assert all(name.startswith("plain+0x") for name in names(reference.check_loss("does not match")))
    reference.check("--debug-dir", "good")


@pytest.mark.parametrize("flags", [[], ["--dwarf-5"]])
def test_dwz(shop, flags):
    reference = Reference(shop, build_cpp(shop))
    shutil.copy(reference.binary, shop.folder / "twin")
    shop.run("dwz", *flags, "-m", "common", reference.binary, "twin")
    reference.check()

    (shop.folder / "moved").mkdir()
    shutil.move(shop.folder / "common", shop.folder / "moved")
    reference.check("--debug-dir", "moved")

    shop.run("dwz", *flags, "-m", "common", build_c(shop), build_c(shop, output="twin"))
    stacks, warnings = ask(shop, reference.binary, span(shop, reference.binary, "main"))
    assert "does not match" in warnings
    assert {stack[-1].function for stack in stacks} == {"main"}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_split(shop, compiler, version):
    def link(*flags):
        for name in ("plain", "second"):
            shop.build(f"symbols/{name}.c", "-c", version, *flags, compiler=compiler, output=f"{name}.o")
        shop.run(compiler, "plain.o", "second.o", "-o", "plain")
        return shop.folder / "plain"

    reference = Reference(shop, link())
    link("-gsplit-dwarf")
    reference.check()

    (shop.folder / "moved").mkdir()
    pieces = [shutil.move(shop.folder / name, shop.folder / "moved") for name in ("plain.dwo", "second.dwo")]
    reference.check("--debug-dir", "moved")
    shutil.copy(pieces[1], shop.folder / "plain.dwo")
    reference.check_loss("missing or from another build")

    # Each packager reads only some of what the compilers write.
    if (compiler, version) != ("gcc", "-gdwarf-5"):
        shop.run("dwp" if compiler == "gcc" else "llvm-dwp", "-o", "plain.dwp", *pieces)
        reference.check()


def test_rust_package(shop):
    if shop.run("rustc", "-Csplit-debuginfo=packed", "--print=file-names", "-", status=None).returncode != 0:
        pytest.skip("this rustc cannot split DWARF")
    binary = build_rust(shop, "-Csplit-debuginfo=packed")
    found = names(symbolize(shop, binary, sample_code(shop, binary, 20000)))
    assert [name for name in found if name.endswith("::bump")]


class Debuginfod:
    """Serves a folder on loopback, and keeps the paths that it was asked for."""

    def __init__(self, folder):
        self.requests = requests = []

        class Handler(SimpleHTTPRequestHandler):
            def log_request(self, *_):
                requests.append(self.path)

            def log_message(self, *_):
                pass

        self.server = HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder / "served"))
        self.env = dict(offline(), DEBUGINFOD_URLS=f"http://127.0.0.1:{self.server.server_port}",
                        DEBUGINFOD_CACHE_PATH=str(folder / "cache"), no_proxy="127.0.0.1")


@pytest.fixture
def debuginfod(shop):
    mock = Debuginfod(shop.folder)
    threading.Thread(target=mock.server.serve_forever, args=[0.01]).start()
    yield mock
    mock.server.shutdown()
    mock.server.server_close()


def served_path(shop, binary):
    return shop.folder / "served" / "buildid" / build_id(shop, binary) / "debuginfo"


def test_debuginfod_is_asked_only_on_request(shop, debuginfod):
    reference = Reference(shop, build_c(shop))
    reference.check("--debuginfod", env=debuginfod.env)
    detach_debug_file(shop, reference.binary, served_path(shop, reference.binary))
    assert "outer" not in names(symbolize(shop, reference.binary, reference.addresses, env=debuginfod.env))
    assert debuginfod.requests == []

    reference.check("--debuginfod", env=debuginfod.env)
    assert len(debuginfod.requests) == 1
    reference.check_loss("DEBUGINFOD_URLS", "--debuginfod")


def test_debuginfod_is_not_trusted(shop, debuginfod):
    reference = Reference(shop, build_c(shop))
    detach_debug_file(shop, build_c(shop, "-O1", output="rebuilt"), served_path(shop, reference.binary))
    shop.run("strip", reference.binary)
    reference.check_loss("does not match", "--debuginfod", env=debuginfod.env)


def test_debuginfod_without_the_file_is_no_trouble(shop, debuginfod):
    assert names(symbolize(shop, build_c(shop, "-s"), [0], "--debuginfod", env=debuginfod.env)) == {"plain+0x0"}
    assert len(debuginfod.requests) == 1
