"""What a hooked call, a free lock and the hooking itself add to a program's wall time."""

import json
import statistics
import subprocess
import tempfile
from pathlib import Path

from .timing import LIMPET, build_program, run_rounds

REPEATS = 20_000_000
FUNCTIONS = 10_000


def build_many_functions(folder: Path) -> str:
    bodies = [
        f"long f{i}(long n) {{ long s = {i}; while (n-- > 0) s += s % 3 ? f{i // 2}(n) : labs(s); return s; }}\n"
        for i in range(FUNCTIONS)
    ]
    source, program = folder / "many.c", str(folder / "many")
    source.write_text("#include <stdlib.h>\n" + "".join(bodies) + "int main(void) { return 0; }\n")
    subprocess.run(["gcc", "-O1", "-fno-inline", source, "-o", program], check=True)
    listed = subprocess.run([LIMPET, "functions", "--json", program, "f*"], check=True, capture_output=True).stdout
    if sum(function["hookable"] for function in json.loads(listed)["functions"]) != FUNCTIONS:
        raise SystemExit("bench: not all of the functions can be hooked")
    return program


def commands_in(folder: Path) -> dict[str, dict[str, list[str]]]:
    repeater = build_program("overheads", str(folder))
    call, lock, threaded = ([repeater, way, str(REPEATS)] for way in ("call", "lock", "threaded-lock"))
    many = build_many_functions(folder)
    return {
        "call": {
            "native": call,
            "limpet": [LIMPET, "run", "--zone", "hooked", *call],
            "uftrace": ["uftrace", "record", "--no-libcall", "--no-event", "-P", "hooked", *call],
        },
        "lock": {"native": lock, "limpet": [LIMPET, "run", *lock]},
        "threaded": {"native": threaded, "limpet": [LIMPET, "run", *threaded]},
        "hooking": {"native": [many], "limpet": [LIMPET, "run", "--zone", "*", many]},
    }


def measure(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        results = run_rounds(commands_in(Path(folder)), rounds)

    def seconds(group: str, tool: str) -> float:
        return statistics.median(run.wall for run in results[group][tool])

    def added(group: str, tool: str = "limpet") -> float:
        return (seconds(group, tool) - seconds(group, "native")) / REPEATS * 1e9

    print("\nHooks, by median\n\n| What | limpet adds | Beside | Ratio |\n|---|---|---|---|")
    ours, theirs = added("call"), added("call", "uftrace")
    print(f"| A hooked call | {ours:.1f} ns | uftrace adds {theirs:.1f} ns | {ours / theirs:.2f} |")
    for group, title in ("lock", "one thread"), ("threaded", "two threads"):
        ours, native = added(group), seconds(group, "native") / REPEATS * 1e9
        print(f"| A free lock and unlock, {title} | {ours:.1f} ns | {native:.1f} ns natively | {ours / native:.2f} |")
    print(f"| A whole run that hooks {FUNCTIONS:,} functions | {seconds('hooking', 'limpet'):.2f} s | | |")
