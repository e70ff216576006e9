"""What an instrumented zone costs its thread, beside one of Tracy's own client."""

import os
import statistics
import subprocess
import sys
import tempfile

from .timing import LIMPET, ROOT, build_program, interleave, output_of, print_heading, print_row

ZONES = 5_000_000
CLIENT = ROOT / "build-tracy-client" / "lib"

# Tracy's client broadcasts, so it runs in a network of its own. Its viewer there discards all that it gets.
WITH_VIEWER = """
import socket, subprocess, sys, time
subprocess.run(["ip", "link", "set", "lo", "up"], env={"PATH": "/usr/sbin:/sbin:/usr/bin:/bin"}, check=True)
with subprocess.Popen(sys.argv[1:], env={"TRACY_NO_SYS_TRACE": "1", "TRACY_NO_INVARIANT_CHECK": "1"}):
    while (viewer := socket.socket()).connect_ex(("127.0.0.1", 8086)):
        time.sleep(0.01)
    viewer.sendall(b"TracyPrf" + (76).to_bytes(4, "little"))
    try:
        while viewer.recv(1 << 20):
            pass
    except ConnectionError:
        pass
"""


def build(folder: str, name: str, *flags: str) -> list[str]:
    source, program = ROOT / "tests" / "programs" / "instrumented" / "zone_costs.c", f"{folder}/{name}"
    subprocess.run(["gcc", "-O2", f"-I{ROOT}/include", source, "-o", program, *flags], check=True)
    return [program, str(ZONES)]


def linked_to(folder: object) -> list[str]:
    return ["-DTRACY_API", f"-L{folder}", f"-Wl,-rpath,{folder}", "-lTracyClient"]


def commands_in(folder: str) -> dict[str, list[str]]:
    limpet, marked = [LIMPET, "run", "-q", "-o", "x", "--cpu", "off", "--"], build(folder, "marked")
    commands = {
        "none": build(folder, "bare", "-DLIMPET_DISABLE"),
        "clock": [build_program("floors", folder), "clock"],
        "limpet.h, without limpet": marked,
        "limpet.h, turned off": [*limpet, *marked, "off"],
        "limpet.h": [*limpet, *marked],
        "Tracy's C API, through the drop-in": [*limpet, *build(folder, "drop-in", *linked_to(ROOT / "build"))],
    }
    subprocess.run(["bash", "-ec", ". scripts/packages.sh; install_tracy_client"], cwd=ROOT, check=True)
    if CLIENT.exists():
        linked, unshare = build(folder, "tracy", *linked_to(CLIENT)), ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
        commands["Tracy's C API, with its client replaced"] = [*unshare, *limpet, *linked]
        commands["Tracy's C API, with its own client"] = [*unshare, sys.executable, "-c", WITH_VIEWER, *linked]
    return commands


def measure(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        groups = {"": commands_in(folder)}
        runs = interleave(groups, rounds, lambda command: list(map(float, output_of(command, folder).split())))[""]
    costs = {name: [statistics.median(column) for column in zip(*each)] for name, each in runs.items()}
    nothing, clocks = costs.pop("none"), 2 * costs.pop("clock")[0]
    print_heading(f"A zone, by median; two clock reads take {clocks:.1f} ns", "Zone", "Its CPU time", "Wall time")
    for name, cost in costs.items():
        print_row(name, *(f"{ours - bare:.1f} ns" for ours, bare in zip(cost, nothing)))
