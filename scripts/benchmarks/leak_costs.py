"""What the scan for leaks adds for a large heap, beside valgrind."""

import tempfile

from .timing import LIMPET, build_program, run_once

HEAPS = [("ordered", 1_000_000), ("shuffled", 1_000_000), ("ordered", 10_000_000), ("shuffled", 10_000_000)]


def measure() -> None:
    print("\n| Live blocks | Native | Recorded | With `--leaks` | valgrind |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        many = build_program("many", folder)
        record = [LIMPET, "run", "-o", f"{folder}/many.limpet"]
        for order, count in HEAPS:
            command = [many, f"{order}-blocks", str(count)]
            tools: list[list[str]] = [[], record, [*record, "--leaks"], ["valgrind", "--leak-check=full"]]
            cells = " | ".join(f"{run_once([*tool, *command]).wall:.2f} s" for tool in tools)
            print(f"| {count:,}, {order} | {cells} |", flush=True)
