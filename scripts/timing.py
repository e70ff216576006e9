"""What the benchmarks share: the set-up, and timed runs in which every helper process is counted."""

import ctypes
import os
import random
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LIMPET = str(ROOT / "build" / "limpet")


@dataclass(frozen=True)
class Run:
    wall: float
    cpu: float


def prepare() -> None:
    script = '. scripts/packages.sh; install_packages "${BUILD_PACKAGES[@]}" "${WORKLOAD_PACKAGES[@]}"; build build'
    subprocess.run(["bash", "-ec", script], cwd=ROOT, check=True)
    # Orphans become our children, so that their CPU time is counted.
    set_child_subreaper = 36
    ctypes.CDLL(None).prctl(set_child_subreaper, 1, 0, 0, 0)


def children_cpu_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def reap_orphans() -> None:
    try:
        while True:
            os.wait()
    except ChildProcessError:
        pass


def run_once(command: list[str]) -> Run:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        cpu, start = children_cpu_time(), time.perf_counter()
        status = subprocess.call(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=log)
        wall = time.perf_counter() - start
        reap_orphans()
        if status != 0:
            log.seek(0)
            sys.exit(f"bench: {shlex.join(command)} gave status {status}:\n{log.read().decode(errors='replace')}")
    return Run(wall, children_cpu_time() - cpu)


def run_rounds(groups: dict[str, dict[str, list[str]]], rounds: int) -> dict[str, dict[str, list[Run]]]:
    """Runs each group's commands side by side, in shuffled order."""
    results: dict[str, dict[str, list[Run]]] = {name: {tool: [] for tool in tools} for name, tools in groups.items()}
    order = random.Random(1)
    for done in range(rounds):
        if sys.stderr.isatty():
            print(f"\rround {done + 1} of {rounds}", end="\n" if done + 1 == rounds else "", file=sys.stderr)
        for name, commands in groups.items():
            for tool in order.sample(list(commands), len(commands)):
                results[name][tool].append(run_once(commands[tool]))
    return results
