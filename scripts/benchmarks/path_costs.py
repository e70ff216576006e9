"""The hot paths beside their floors, by the program's own CPU clock."""

import statistics
import tempfile

from .timing import LIMPET, Groups, build_program, interleave, output_of, print_heading, print_row

PAIRS = 8_000_000
THREADS = [1, 2, 16]
FLOORS = {"clock": "A clock read", "ordered-clock": "One that is ordered between threads", "signal": "A signal"}


def measure(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        program, limpet = build_program("floors", folder), [LIMPET, "run", "-q", "-o", "x", "--cpu", "off", "--"]
        groups: Groups = {"floors": {way: [program, way] for way in FLOORS}}
        for threads in THREADS:
            work = [program, "deep", str(threads), str(PAIRS)]
            groups[str(threads)] = {"native": work, "limpet": [*limpet, *work]}
        results = interleave(groups, rounds, lambda command: float(output_of(command, folder)))
    cost = {group: {way: statistics.median(each) for way, each in ways.items()} for group, ways in results.items()}

    print_heading("Floors, by median", "What", "CPU time")
    for way, title in FLOORS.items():
        print_row(title, f"{cost['floors'][way]:.1f} ns")
    print_heading("A malloc and its free at depth 32", "Threads", "Native", "limpet adds", "Beyond two clock reads")
    for threads in THREADS:
        native, recorded = cost[str(threads)].values()
        clocks = 2 * cost["floors"]["clock" if threads == 1 else "ordered-clock"]
        print_row(str(threads), *(f"{ns:.1f} ns" for ns in (native, recorded - native, recorded - native - clocks)))
