"""What `limpet check` adds to a suite of short tests, beside valgrind."""

import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from .timing import LIMPET, ROOT, run_once, run_rounds

TESTS = 500

MAKEFILE = f"""
CFLAGS = -g -O2
TESTS = {" ".join(f"test{i}" for i in range(TESTS))}
all: $(TESTS)
$(TESTS): tidy.c words.o
\t$(CC) $(CFLAGS) -Wl,--build-id=uuid $^ -o $@
check: $(TESTS:=.run)
%.run: %
\t$(WRAPPER) ./$<
"""


def build_suite(folder: Path) -> list[str]:
    """Each test is a program of its own, so that no symbols are shared but the libraries'."""
    shutil.copytree(ROOT / "tests" / "programs" / "suite", folder, dirs_exist_ok=True)
    (folder / "Makefile").write_text(MAKEFILE)
    make = ["make", "-s", "-C", str(folder)]
    subprocess.run([*make, "-j2"], check=True)
    return [*make, "check"]


def measure(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        suite, baseline = build_suite(Path(folder)), f"{folder}/base.json"
        run_once([LIMPET, "check", "--save-baseline", baseline, "--", *suite])
        check = [LIMPET, "check", "--no-leaks", "--baseline", baseline, "--max-allocations", "+5%", "--"]
        results = run_rounds({"suite": {"Natively": suite, "limpet around make": [*check, *suite]}}, rounds)["suite"]
        # These take long enough for one round to do.
        for title, wrapper in ("limpet", " ".join(check)), ("valgrind", "valgrind -q --leak-check=full"):
            results[f"{title} around each test"] = [run_once([*suite, f"WRAPPER={wrapper}"])]

    seconds = {title: statistics.median(run.wall for run in runs) for title, runs in results.items()}
    print(f"\nA suite of {TESTS} short tests, by median\n")
    print("| Run | Wall time | Added to a test | valgrind / this |\n|---|---|---|---|")
    for title, time in seconds.items():
        added, ratio = (time - seconds["Natively"]) / TESTS * 1000, seconds["valgrind around each test"] / time
        print(f"| {title} | {time:.2f} s | {added:.2f} ms | {ratio:.0f} |")
