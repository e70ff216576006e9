"""What a recording costs before the program does anything, and what each child adds."""

from .timing import LIMPET, median_walls, print_heading, print_row, run_rounds

CHILDREN = 500


def measure(rounds: int) -> None:
    limpet, nothing = [LIMPET, "run", "--"], ["/bin/true"]
    parent = ["sh", "-c", f"for i in $(seq {CHILDREN}); do /bin/true; done"]
    alone = {
        "heaptrack": ["heaptrack", *nothing],
        "limpet": [*limpet, *nothing],
        "limpet, first run": ["env", "LIMPET_CACHE=cache", *limpet, *nothing],
    }
    results = run_rounds({"alone": alone, "parent": {"native": parent, "limpet": [*limpet, *parent]}}, rounds)
    times, family = map(median_walls, results.values())
    print_heading("Recording `true`, by median", "Tool", "Wall time", "Ratio")
    for tool, seconds in times.items():
        print_row(tool, f"{seconds * 1e3:.1f} ms", f"{seconds / times['heaptrack']:.3f}")
    print(f"\nEach of {CHILDREN} children takes {(family['limpet'] - family['native']) / CHILDREN * 1e3:.2f} ms more.")
