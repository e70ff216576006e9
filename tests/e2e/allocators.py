"""The allocators that the tests link with, from Debian and from conda-forge."""

import pytest

from harness import EMULATOR, ROOT


def installed(name):
    """The folder of a package from conda-forge."""
    folder = ROOT / f"build-{name}"
    if not (folder / "conda-meta").exists():
        pytest.skip(f"{name} is not installed: scripts/test installs it if micromamba is on the PATH")
    return folder


def conda_flags(name, library):
    folder = installed(name)
    return ["-isystem", folder / "include", folder / "lib" / library, f"-Wl,-rpath,{folder}/lib"]


def flags_of(shop, allocator):
    """What a program needs to be built with it."""
    if EMULATOR and allocator not in ("jemalloc", "jemalloc-static", "tcmalloc"):
        pytest.skip("it takes programs or libraries that are here only for this machine's processor")
    if allocator == "jemalloc-new":
        return conda_flags("redis", "libjemalloc.so.2")
    if allocator == "mimalloc-3":
        return conda_flags("mimalloc", "libmimalloc.so")
    if allocator == "glib":
        flags = shop.run("pkg-config", "--cflags", "--libs", "glib-2.0").stdout
        return flags.replace("-I", "-isystem").split()
    return {
        "jemalloc": ["-ljemalloc"],
        "jemalloc-static": ["-l:libjemalloc_pic.a", "-lm"],
        "tcmalloc": ["-l:libtcmalloc_minimal.so.4"],
        "tcmalloc-static": ["-l:libtcmalloc_minimal.a", "-lstdc++", "-lm"],
        "mimalloc": ["-lmimalloc"],
        "tbb": ["-ltbbmalloc"],
        "tbb-proxy": ["-Wl,--no-as-needed", "-ltbbmalloc_proxy", "-ltbbmalloc"],
    }[allocator]
