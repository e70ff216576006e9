"""`limpet symbolize` against llvm-symbolizer, for each compiler and debug format. `pytest -s` prints the counts."""

from pathlib import Path

import pytest

from symbol_oracle import check_agreement
from symbols import build_c, build_cpp, build_id_path, build_rust, names


def test_glibc(shop):
    libc = Path(shop.run("gcc", "-print-file-name=libc.so.6").stdout.strip()).resolve()
    debug_file = Path("/usr/lib/debug") / build_id_path(shop, libc)
    assert debug_file.exists(), "install libc6-dbg"
    found = names(check_agreement(shop, libc, count=10000, symbol_file=debug_file))
    assert {"malloc", "_int_malloc"} <= found
    assert not [name for name in found if name.startswith("__GI_") or "@" in name]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["-gdwarf-3", "-gdwarf-4", "-gdwarf-5", "-gdwarf-5 -gdwarf64", "-O0", "-static"])
def test_c(shop, compiler, flags):
    check_agreement(shop, build_c(shop, *flags.split(), compiler=compiler))


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("flags", [
    "-gdwarf-4", "-gdwarf-5", "-g1", "-gdwarf-4 -fdebug-types-section", "-gdwarf-4 -gsplit-dwarf", "-gsplit-dwarf",
    "-flto",
])
def test_cpp(shop, compiler, flags):
    linker = ["-fuse-ld=lld"] if compiler == "clang++" else []
    check_agreement(shop, build_cpp(shop, *flags.split(), *linker, compiler=compiler))


@pytest.mark.parametrize("flags", ["", "-Csymbol-mangling-version=v0"])
def test_rust(shop, flags):
    found = names(check_agreement(shop, build_rust(shop, *flags.split()), count=5000))
    assert not [name for name in found if name.startswith(("_ZN", "_R")) or "$LT$" in name]
