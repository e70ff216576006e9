"""What the end-to-end tests share: where things are, and how to build and run them."""

import json
import os
import platform
import subprocess
import time
from collections import Counter
from functools import cached_property
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LIMPET_BUILD", ROOT / "build")).resolve()
LIMPET = BUILD / "limpet"
AGENT = BUILD / "liblimpet.so"
WORKLOADS = ROOT / "tests" / "workloads"
PROGRAMS = ROOT / "tests" / "programs"

# "qemu-user" under scripts/in-arm64. Captures are then read by this machine's own build, which is far quicker.
EMULATOR = os.environ.get("LIMPET_EMULATOR")
MACHINE = "aarch64" if EMULATOR else platform.machine()
LIBRARIES = Path(f"/usr/lib/{MACHINE}-linux-gnu")
LOADER = {"x86_64": "/lib64/ld-linux-x86-64.so.2", "aarch64": "/lib/ld-linux-aarch64.so.1"}[MACHINE]
BRANCH_PROTECTION = {"x86_64": "-fcf-protection", "aarch64": "-mbranch-protection=standard"}[MACHINE]

TIMEOUT = 120


def x86_only(reason):
    return pytest.mark.skipif(MACHINE != "x86_64", reason=reason)


needs_32_bits = x86_only("gcc for arm64 builds no 32-bit programs")


def wait_until(condition):
    """Returns the condition's value once it is true."""
    deadline = time.monotonic() + TIMEOUT
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return value


def process_state(pid):
    """The letter that ps shows, or None if there is no such process."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return None


class Capture:
    """A capture, as limpet's own commands show it."""

    def __init__(self, shop, path, run=None):
        self.shop, self.path, self.run = shop, path, run

    def report(self, *options):
        return self.shop.limpet("report", *options, self.path).stdout

    def figures(self, *options):
        return json.loads(self.report("--json", *options))

    @cached_property
    def json(self):
        return self.figures()

    @property
    def warnings(self):
        return [warning["code"] for warning in self.json["warnings"]]

    @property
    def zones(self):
        return {zone["name"]: zone for zone in self.json["zones"]}

    @property
    def counts(self):
        return {name: zone["count"] for name, zone in self.zones.items()}

    def stacks(self, metric="allocations", *options):
        """The metric's value for each stack: a tuple of names, outermost first."""
        text = self.shop.limpet("export", "--format", "folded", "--metric", metric, *options, self.path).stdout
        lines = (line.rpartition(" ") for line in text.splitlines())
        return Counter({tuple(names.split(";")): int(value) for names, _, value in lines})

    def from_main(self, metric="allocations", *options):
        """The stacks that run from the entry point through main, as "main;callee;..."."""
        stacks = self.stacks(metric, *options)
        return Counter(
            {
                ";".join(stack[stack.index("main"):]): value
                for stack, value in stacks.items()
                if stack[0] == "_start" and "main" in stack
            }
        )

    def under(self, function, metric="allocations", *options):
        """The metric's sum over the stacks that have the function in them."""
        return sum(value for stack, value in self.stacks(metric, *options).items() if function in stack)


class Workshop:
    def __init__(self, folder, limpet=(LIMPET,)):
        self.folder = folder
        self.limpet_command = list(limpet)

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
        if EMULATOR and arguments[:1] in [("report",), ("export",)]:
            return self.run(ROOT / "build" / "limpet", *arguments, **options)
        return self.run(*self.limpet_command, *arguments, **options)

    def recorder(self, *options):
        """The words that record whatever command follows them into capture()."""
        return [*self.limpet_command, "run", "-o", self.capture().path, *options, "--"]

    def capture(self, run=None):
        return Capture(self, self.folder / "test.limpet", run)

    def record(self, *command, options=(), **run_options):
        return self.capture(self.run(*self.recorder(*options), *command, **run_options))

    def script(self, name, text):
        path = self.folder / name
        path.write_text(text)
        path.chmod(0o755)
        return path

    def build(self, source, *flags, output=None, compiler=None):
        """Compiles a file of tests/programs, optimised and without frame pointers, and returns the binary's path."""
        source = PROGRAMS / source if (PROGRAMS / source).exists() else PROGRAMS / MACHINE / source
        compiler = compiler or ("g++" if source.suffix == ".cpp" else "gcc")
        output = self.folder / (output or source.stem)
        self.run(
            compiler,
            "-O2",
            "-g",
            "-Wall",
            "-Wextra",
            "-Werror",
            "-pthread",
            "-fno-builtin",
            f"-I{PROGRAMS}",
            f"-I{PROGRAMS / MACHINE}",
            source,
            "-o",
            output,
            *flags,
        )
        return output


def perf_is_allowed():
    """Whether any user may open a task clock, and no seccomp filter is in the way."""
    paranoia = Path("/proc/sys/kernel/perf_event_paranoid")
    is_filtered = "Seccomp:\t0" not in Path("/proc/self/status").read_text()
    return paranoia.exists() and int(paranoia.read_text()) <= 2 and not is_filtered


def has_only_posix_timer():
    return bool(EMULATOR) or not perf_is_allowed()
