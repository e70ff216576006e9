"""Seeded addresses to inline frames, beside llvm-symbolizer and addr2line."""

import platform
import random
import re
import tempfile
from pathlib import Path

from .timing import FIRST_RUN, LIMPET, median_walls, output_of, print_heading, print_row, run_rounds

BINARIES = {"glibc": f"/lib/{platform.machine()}-linux-gnu/libc.so.6", "python3.11-dbg": "/usr/bin/python3.11d"}


def write_addresses(binary: str, count: int, path: Path) -> None:
    headers = output_of(["readelf", "-SW", binary], str(path.parent))
    start, size = (int(number, 16) for number in re.findall(r"\.text +\w+ +(\w+) \w+ (\w+)", headers)[0])
    addresses = random.Random(1).sample(range(start, start + size), count)
    path.write_text("".join(f"{address:#x}\n" for address in addresses))


def tools_for(binary: str) -> dict[str, list[str]]:
    return {
        "limpet, first run": [*FIRST_RUN, "symbolize", binary],
        "limpet, second run": [LIMPET, "symbolize", binary],
        "llvm-symbolizer": ["llvm-symbolizer", "--obj", binary],
        "addr2line": ["addr2line", "-fiCe", binary],
    }


def measure(rounds: int) -> None:
    print_heading("Milliseconds from start to exit, by median", "Binary", "Addresses", *tools_for(""))
    with tempfile.TemporaryDirectory() as folder:
        addresses = Path(folder) / "addresses"
        feeder = ["sh", "-c", '"$@" <"$0"', str(addresses)]
        for title, binary in BINARIES.items():
            for count in 1, 10_000:
                write_addresses(binary, count, addresses)
                fed = {tool: [*feeder, *each] for tool, each in tools_for(binary).items()}
                output_of(fed["limpet, second run"], folder)
                times = median_walls(run_rounds({title: fed}, rounds)[title])
                print_row(title, f"{count:,}", *(f"{seconds * 1e3:.0f}" for seconds in times.values()))
