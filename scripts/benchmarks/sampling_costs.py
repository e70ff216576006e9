"""CPU sampling alone at 1 kHz, beside perf with DWARF stacks."""

import json
import os
import statistics
import tempfile

from .timing import LIMPET, SINGLE_PROCESS, build_program, output_of, print_heading, print_row, run_rounds, workload

SAMPLER = [LIMPET, "run", "-o", "sampled", "--heap", "off", "--locks", "off", "--"]
PERF = ["perf", "record", "-o", "sampled", "-e", "cpu-clock:u", "-F", "1000", "--call-graph", "dwarf", "--"]


def record(command: list[str], folder: str) -> tuple[float, float, int]:
    """The samples, limpet's own seconds in the program, and the capture's bytes."""
    output_of(command, folder)
    cpu = json.loads(output_of([LIMPET, "report", "--json", "sampled"], folder))["cpu"]
    return cpu["samples"], cpu["limpet_seconds"], os.path.getsize(f"{folder}/sampled")


def handler_time(program: str, timer: str, folder: str) -> float:
    """It is booked a period at a time, so the program runs for many."""
    sampler = [*SAMPLER[:-1], "--timer", timer, "--"]
    _, start_up, _ = record([*sampler, "/bin/true"], folder)
    samples, seconds, _ = record([*sampler, program, "spin"], folder)
    return (seconds - start_up) / samples


def measure(rounds: int) -> None:
    tools: dict[str, list[str]] = {"native": [], "limpet": SAMPLER, "perf": PERF}
    groups = {name: {tool: [workload(name), *words] for tool, words in tools.items()} for name in SINGLE_PROCESS}
    results = run_rounds(groups, rounds)
    print_heading("Sampling alone: CPU time, as minimum / median", "Workload", *tools, "limpet's bytes a sample")
    with tempfile.TemporaryDirectory() as folder:
        for name, runs in results.items():
            times = [[run.cpu for run in each] for each in runs.values()]
            samples, _, size = record(groups[name]["limpet"], folder)
            cells = (f"{min(each):.2f} / {statistics.median(each):.2f} s" for each in times)
            print_row(name, *cells, f"{size / samples:.0f}")
        program = build_program("floors", folder)
        print_heading("The handler, at depth 32", "Timer", "Time")
        for timer in "perf", "posix":
            handler = statistics.median(handler_time(program, timer, folder) for _ in range(5))
            print_row(timer, f"{handler * 1e6:.1f} µs")
