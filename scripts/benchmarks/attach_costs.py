"""For how long an attach and a detach hold a process, as that sees it by its own clock."""

import signal
import statistics
import subprocess
import tempfile

from .timing import LIMPET, build_program

CASES: dict[str, tuple[int, list[str]]] = {
    "1 thread": (0, []),
    "1 thread, with all of libc hooked": (0, ["--zone", "libc:*"]),
    "20 threads": (19, []),
    "200 threads": (199, []),
}


def longest_halt(target: "subprocess.Popen[str]") -> float:
    assert target.stdin and target.stdout
    print(file=target.stdin, flush=True)
    return int(target.stdout.readline()) / 1e6


def attach_once(folder: str, sleepers: int, options: list[str]) -> tuple[float, float, float]:
    """The longest halts before the attach, during it, and during the detach. Each attach is a process's first."""
    command = [f"{folder}/watches_clock", str(sleepers)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as target:
        longest_halt(target)
        subprocess.run([LIMPET, "--version"], stdout=subprocess.DEVNULL, check=True)
        before = longest_halt(target)
        attach = [LIMPET, "attach", "-o", f"{folder}/held.limpet", *options, str(target.pid)]
        with subprocess.Popen(attach, stderr=subprocess.PIPE, text=True) as limpet:
            assert limpet.stderr
            if "Ctrl-C" not in (said := limpet.stderr.readline()):
                raise SystemExit(f"bench: {said}")
            attaching = longest_halt(target)
            limpet.send_signal(signal.SIGINT)
            limpet.stderr.read()
        return before, attaching, longest_halt(target)


def measure(rounds: int) -> None:
    print("\nThe longest halt of a thread that wakes every millisecond, as median / maximum\n")
    print("| Process | Left alone | Attach | Detach |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        build_program("watches_clock", folder)
        for title, (sleepers, options) in CASES.items():
            columns = zip(*(attach_once(folder, sleepers, options) for _ in range(rounds)))
            cells = " | ".join(f"{statistics.median(times):.1f} / {max(times):.1f} ms" for times in columns)
            print(f"| {title} | {cells} |", flush=True)
