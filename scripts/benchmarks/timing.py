"""What the benchmarks share: the set-up, and timed runs in which every helper process is counted."""

import atexit
import ctypes
import os
import platform
import random
import resource
import shlex
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, TypeVar

ROOT = Path(__file__).resolve().parents[2]
LIMPET = str(ROOT / "build" / "limpet")
# Each timed run has a new folder, so this cache starts empty and is filled.
FIRST_RUN = ["env", "LIMPET_CACHE=cache", LIMPET]
SINGLE_PROCESS = ["cc1plus", "jq", "lua", "python-json", "sqlite"]
# When a run counts as hung. heaptrack can deadlock in a program that forks.
HEAPTRACK_SECONDS, OTHER_SECONDS = 60, 3600

Figure = TypeVar("Figure")
Groups = dict[str, dict[str, list[str]]]  # commands, by what they do and by tool


@dataclass(frozen=True)
class Run:
    wall: float
    cpu: float


def prepare() -> None:
    script = '. scripts/packages.sh; install_packages "${BUILD_PACKAGES[@]}" "${BENCH_PACKAGES[@]}"; build build'
    subprocess.run(["bash", "-ec", script], cwd=ROOT, check=True)
    os.environ["LIMPET_CACHE"] = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, os.environ["LIMPET_CACHE"])
    os.environ.pop("DEBUGINFOD_URLS", None)
    # Orphans become our children, so that their CPU time is counted.
    set_child_subreaper = 36
    ctypes.CDLL(None).prctl(set_child_subreaper, 1, 0, 0, 0)


def workload(name: str) -> str:
    return str(ROOT / "tests" / "workloads" / f"{name}.sh")


def build_program(name: str, folder: str) -> str:
    source, program = ROOT / "tests" / "programs" / f"{name}.c", f"{folder}/{name}"
    headers = ROOT / "platform" / platform.machine()
    subprocess.run(["gcc", "-O2", "-pthread", "-I", headers, source, "-o", program], check=True)
    return program


def output_of(command: list[str], folder: str) -> str:
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=True, text=True)
    return done.stdout


def print_heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    print_row(*columns)
    print("|---" * len(columns) + "|")


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def children_cpu_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def reap_orphans() -> None:
    try:
        while True:
            os.wait()
    except ChildProcessError:
        pass


def wait_or_kill(process: "subprocess.Popen[bytes]", seconds: float) -> int:
    """To wait with a timeout would poll, and so blur the time."""
    watchdog = threading.Timer(seconds, os.killpg, (process.pid, signal.SIGKILL))
    watchdog.start()
    try:
        return process.wait()
    except KeyboardInterrupt:
        os.killpg(process.pid, signal.SIGKILL)
        raise
    finally:
        watchdog.cancel()


def run_once(command: list[str], attempts: int = 3) -> Run:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        cpu, start = children_cpu_time(), time.perf_counter()
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(command, cwd=folder, stdin=quiet, stdout=quiet, stderr=log, start_new_session=True)
        status = wait_or_kill(process, HEAPTRACK_SECONDS if "heaptrack" in command else OTHER_SECONDS)
        wall = time.perf_counter() - start
        reap_orphans()
        if wall >= HEAPTRACK_SECONDS and "heaptrack" in command and attempts > 1:
            print(f"bench: {shlex.join(command)} hung, and is run again", file=sys.stderr)
            return run_once(command, attempts - 1)
        if status != 0:
            log.seek(0)
            sys.exit(f"bench: {shlex.join(command)} gave status {status}:\n{log.read().decode(errors='replace')}")
    return Run(wall, children_cpu_time() - cpu)


def interleave(groups: Groups, rounds: int, run: Callable[[list[str]], Figure]) -> dict[str, dict[str, list[Figure]]]:
    """Runs each group's commands side by side, in shuffled order."""
    results: dict[str, dict[str, list[Figure]]] = {name: {tool: [] for tool in group} for name, group in groups.items()}
    order = random.Random(1)
    for done in range(rounds):
        if sys.stderr.isatty():
            print(f"\rround {done + 1} of {rounds}", end="\n" if done + 1 == rounds else "", file=sys.stderr)
        for name, commands in groups.items():
            for tool in order.sample(list(commands), len(commands)):
                results[name][tool].append(run(commands[tool]))
    return results


def run_rounds(groups: Groups, rounds: int) -> dict[str, dict[str, list[Run]]]:
    return interleave(groups, rounds, run_once)


def median_walls(runs: dict[str, list[Run]]) -> dict[str, float]:
    return {tool: statistics.median(run.wall for run in each) for tool, each in runs.items()}
