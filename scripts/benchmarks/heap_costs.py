"""What a malloc and its free cost when detached, paused or sampled, in CPU time with the collector's."""

import statistics
import tempfile
from typing import Callable, Sequence

from .timing import LIMPET, build_program, run_rounds

PAIRS = 30_000_000


def attached(options: str) -> str:
    """Returns once the recording has begun, which then lasts until the program ends."""
    return f"'{LIMPET}' attach -q {options} $PPID & until '{LIMPET}' ctl $PPID mark begun; do sleep 0.01; done"


def launched(*options: str) -> list[str]:
    return [LIMPET, "run", "-q", *options, "--"]


# By title: a launcher, and a command that the program runs once it holds a million blocks.
WAYS: dict[str, tuple[list[str], str]] = {
    "Detached": ([], f"'{LIMPET}' attach -q --for 10ms $PPID"),
    "Paused from the start": (launched("--paused"), "true"),
    "Paused, with those blocks recorded": (launched(), f"'{LIMPET}' ctl $PPID pause"),
    "Paused, after an attach": ([], attached("--paused")),
    "`--heap 512k`": (launched("--heap", "512k"), "true"),
    "`--heap 512k`, after an attach": ([], attached("--heap 512k")),
    "`--heap all`": (launched(), "true"),
}


def commands_for(program: str, pairs: int) -> dict[str, list[str]]:
    work = [program, "heap", str(pairs)]
    recorded = {title: [*launcher, *work, command] for title, (launcher, command) in WAYS.items()}
    return {"native": [*work, "true"], **recorded}


def measure(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        program = build_program("overheads", folder)
        results = run_rounds({"busy": commands_for(program, PAIRS), "idle": commands_for(program, 0)}, rounds)

    def cost(way: str, average: Callable[[Sequence[float]], float]) -> float:
        busy, idle = (average([run.cpu for run in results[group][way]]) for group in ("busy", "idle"))
        return (busy - idle) / PAIRS * 1e9

    averages: list[Callable[[Sequence[float]], float]] = [min, statistics.median]
    print("\nCPU time of a malloc and its free\n\n| Recording | By minimum | By median |\n|---|---|---|")
    print(f"| None | {cost('native', min):.1f} ns | {cost('native', statistics.median):.1f} ns |")
    for title in WAYS:
        least, median = (cost(title, average) - cost("native", average) for average in averages)
        print(f"| {title} | {least:+.1f} ns | {median:+.1f} ns |")
