"""What the end-to-end tests share: where things are, and how to build and run them."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LIMPET_BUILD", ROOT / "build")).resolve()
LIMPET = BUILD / "limpet"
PROGRAMS = ROOT / "tests" / "programs"

TIMEOUT = 120


class Workshop:
    def __init__(self, folder):
        self.folder = folder

    def run(self, *command, status=0, **options):
        """Runs a command to its end and checks its exit status, unless `status` is None."""
        options.setdefault("cwd", self.folder)
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run(
            command, capture_output=True, encoding="utf-8", errors="surrogateescape", timeout=TIMEOUT, **options
        )
        assert status is None or done.returncode == status, f"{command} gave {done.returncode}:\n{done.stderr}"
        return done

    def limpet(self, *arguments, **options):
        return self.run(LIMPET, *arguments, **options)

    def build(self, source, *flags, output=None, compiler=None):
        """Compiles a file of tests/programs, optimised and without frame pointers, and returns the binary's path."""
        source = PROGRAMS / source
        compiler = compiler or ("g++" if source.suffix == ".cpp" else "gcc")
        output = self.folder / (output or source.stem)
        self.run(compiler, "-O2", "-g", "-Wall", "-Wextra", "-Werror", "-pthread", "-fno-builtin",
                 source, "-o", output, *flags)
        return output
