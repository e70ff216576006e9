"""The memory that a recording takes, the size of its capture, and the time to read that."""

import json
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

from .timing import LIMPET, SINGLE_PROCESS, median_walls, output_of, print_heading, print_row, run_rounds, workload


def note_peaks(pid: str, peaks: dict[str, float]) -> None:
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return
    if found := re.search(r"^Name:\s(.*?)$.*^VmHWM:\s*(\d+)", status, re.M | re.S):
        peaks[found[1]] = max(peaks.get(found[1], 0), int(found[2]) * 1024 / 1e6)
    for child in children:
        note_peaks(child, peaks)


def resident_peaks(command: list[str], folder: str) -> dict[str, float]:
    """In MB, for each name of a process."""
    peaks: dict[str, float] = {}
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            note_peaks(str(process.pid), peaks)
            time.sleep(0.001)
    return peaks


def print_memory(name: str, folder: str) -> None:
    """It leaves both tools' captures in the folder."""
    tools: list[list[str]] = [[], [LIMPET, "run", "-o", name, "--"], ["heaptrack", "-o", name]]
    native, ours, theirs = (resident_peaks([workload(name), *words], folder) for words in tools)
    program = max(native, key=lambda process: native[process])
    collector, interpreter = ours["limpet-collect"], theirs["heaptrack_inter"]
    sizes = ours[program] - native[program], theirs[program] - native[program], collector, interpreter
    print_row(name, *(f"{size:.1f}" for size in sizes), f"{collector / interpreter:.2f}")


def print_reading(name: str, folder: str, rounds: int) -> None:
    ours, theirs = f"{folder}/{name}", f"{folder}/{name}.zst"
    heap = json.loads(output_of([LIMPET, "report", "--json", ours], folder))["heap"]
    events = 2 * heap["allocations"] - heap["unfreed_allocations"]
    readers = {"ours": [LIMPET, "report", ours], "theirs": ["heaptrack_print", theirs]}
    times = median_walls(run_rounds({name: readers}, rounds)[name])
    sizes = (f"{os.path.getsize(path) / heap['allocations']:.2f}" for path in (ours, theirs))
    print_row(name, *sizes, *(f"{each:.2f} s" for each in times.values()), f"{events / times['ours'] / 1e6:.0f}")


def measure(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        columns = "limpet adds", "heaptrack adds", "The collector", "heaptrack_interpret", "Ratio"
        print_heading("Peak resident MB", "Workload", *columns)
        for name in SINGLE_PROCESS:
            print_memory(name, folder)
        columns = "Bytes an allocation", "heaptrack's", "limpet report", "heaptrack_print", "Million events a second"
        print_heading("Captures, and their reports by median", "Workload", *columns)
        for name in SINGLE_PROCESS:
            print_reading(name, folder, rounds)
