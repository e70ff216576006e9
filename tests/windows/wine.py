"""Builds programs for Windows, and runs them and limpet.exe under Wine. scripts/test --windows sets that up."""

import os
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

from harness import PROGRAMS, ROOT, TIMEOUT, Workshop

MINGW = "x86_64-w64-mingw32"
WINE = os.environ["LIMPET_WINE"]
LIMPET_EXE = ROOT / "build-windows" / "limpet.exe"
LUA_EXE = ROOT / "build-windows" / "lua.exe"

# The tests' viewer is not a process of Wine's, so limpet.exe cannot tell its user.
ANYONE = "--allow-user=*"


class WineShop(Workshop):
    def __init__(self, folder):
        super().__init__(folder, [WINE, LIMPET_EXE])

    def native(self, *command, **options):
        return self.run(WINE, *command, **options)

    def build(self, source, *flags, output=None, with_pdb=False):
        """Returns the name. gcc's binaries have only COFF symbols that limpet reads, and clang's only a PDB."""
        name = output or f"{Path(source).stem}.exe"
        gcc = f"{MINGW}-{'g++' if source.endswith('.cpp') else 'gcc'}-posix"
        compiler = [gcc, "-static"]
        if with_pdb:
            libraries = Path(self.run(gcc, "-print-libgcc-file-name").stdout).parent
            compiler = ["clang", f"--target={MINGW}", "-fms-extensions", "-g", "-gcodeview", "-fuse-ld=lld"]
            compiler += [f"-L{libraries}", "-Wl,--pdb=,--strip-all"]
        strict = "-O2", "-Wall", "-Wextra", "-Werror", "-Wno-missing-field-initializers", "-fno-builtin"
        self.run(*compiler, *strict, PROGRAMS / "windows" / source, "-o", name, *flags)
        return name


@contextmanager
def attached(shop, process, *options):
    command = [*shop.limpet_command, "attach", "-o", "test.limpet", *options, process.windows_pid]
    with subprocess.Popen(command, cwd=shop.folder, text=True, stderr=subprocess.PIPE) as limpet:
        try:
            assert "recording" in limpet.stderr.readline().lower()
            yield limpet
            limpet.send_signal(signal.SIGINT)  # Wine turns it into Ctrl-C
            limpet.communicate(timeout=TIMEOUT)
        finally:
            limpet.kill()  # or a test that has failed would wait for it for ever


def below_main(stacks):
    """Those that run from the thread's start through main, as "main;callee;..."."""
    whole = {stack: value for stack, value in stacks.items() if "main" in stack and "BaseThreadInitThunk" in stack[:2]}
    return {";".join(stack[stack.index("main"):]): value for stack, value in whole.items()}


def functions_of(party):
    return [frame["function"] for frame in party["stack"]]
