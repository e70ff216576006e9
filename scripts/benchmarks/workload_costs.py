"""Real programs, natively, under heaptrack and under limpet.

Wall time runs from the start of the command to its exit, so it includes limpet's summary but not heaptrack's report.
CPU time is that of every process that the command started, helpers included.
"""

import statistics
from pathlib import Path
from typing import Callable, Optional, Sequence

from . import chart
from .timing import FIRST_RUN, LIMPET, SINGLE_PROCESS, Run, print_heading, print_row, run_rounds, workload

UNSEEN = ["cmake", "gdb", "gsymutil"]  # nothing was tuned on these
NAMES = [*SINGLE_PROCESS, "perl-tree", *UNSEEN]

HEAP_ONLY, UNCACHED = "limpet --cpu off", "its first run"
TOOLS: dict[str, list[str]] = {
    "native": [],
    "heaptrack": ["heaptrack"],
    HEAP_ONLY: [LIMPET, "run", "--cpu", "off", "--"],
    UNCACHED: [*FIRST_RUN, "run", "--cpu", "off", "--"],
    "limpet": [LIMPET, "run", "--"],
}

Results = dict[str, dict[str, list[Run]]]  # by workload and tool
Measure = Callable[[Run], float]
Average = Callable[[Sequence[float]], float]

MEASURES: dict[str, Measure] = {"Wall time": lambda run: run.wall, "CPU time": lambda run: run.cpu}
AVERAGES: dict[str, Average] = {"minimum": min, "median": statistics.median}


def spread(values: Sequence[float]) -> float:
    """The distance between the quartiles, as a share of the median."""
    if len(values) < 2:
        return 0.0
    lower, median, upper = statistics.quantiles(values, n=4, method="inclusive")
    return (upper - lower) / median


def print_table(title: str, results: Results, measure: Measure) -> None:
    print_heading(f"{title}: minimum / median (spread); native in seconds, the tools as ratios to it", title, *TOOLS)
    for name, runs in results.items():
        native = [measure(run) for run in runs["native"]]
        cells = [f"{min(native):.2f} / {statistics.median(native):.2f} ({spread(native):.0%})"]
        for tool in list(TOOLS)[1:]:
            values = [measure(run) for run in runs[tool]]
            least, median = min(values) / min(native), statistics.median(values) / statistics.median(native)
            cells.append(f"{least:.2f}× / {median:.2f}× ({spread(values):.0%})")
        print_row(name, *cells)


def added(results: Results, tool: str, measure: Measure, average: Average) -> float:
    def typical(runs: list[Run]) -> float:
        return average([measure(run) for run in runs])

    return sum(typical(runs[tool]) - typical(runs["native"]) for runs in results.values())


def print_sums(results: Results) -> None:
    columns = "heaptrack", HEAP_ONLY, "Ratio", UNCACHED, "Ratio"
    print_heading(f"Seconds added, summed over {', '.join(results)}", "", *columns)
    for title, measure in MEASURES.items():
        for name, average in AVERAGES.items():
            theirs, *ours = (added(results, tool, measure, average) for tool in ("heaptrack", HEAP_ONLY, UNCACHED))
            cells = (cell for each in ours for cell in (f"{each:.2f}", f"{each / theirs:.3f}"))
            print_row(f"{title}, by {name}", f"{theirs:.2f}", *cells)


def slowdown(runs: dict[str, list[Run]], tool: str) -> float:
    ours, native = (statistics.median(run.wall for run in runs[name]) for name in (tool, "native"))
    return ours / native


def measure(names: list[str], rounds: int, chart_path: Optional[Path]) -> None:
    groups = {name: {tool: [workload(name), *words] for tool, words in TOOLS.items()} for name in names}
    results = run_rounds(groups, rounds)
    for title, each in MEASURES.items():
        print_table(title, results, each)
    if "perl-tree" in results:
        print("\nheaptrack records only the first of perl-tree's 17 processes.")
    for chosen in SINGLE_PROCESS, UNSEEN:
        if summed := {name: runs for name, runs in results.items() if name in chosen}:
            print_sums(summed)
    if chart_path:
        alike = {name: runs for name, runs in results.items() if name != "perl-tree"}
        bars = {name: (slowdown(runs, UNCACHED), slowdown(runs, "heaptrack")) for name, runs in alike.items()}
        chart_path.write_text(chart.draw(bars))
