"""Leads a recording of phases.c, and the program with it, one step at a time."""

import subprocess
from contextlib import contextmanager

from harness import TIMEOUT


class Lead:
    def __init__(self, shop, process):
        self.shop, self.process = shop, process
        self.pid = int(process.stdout.readline())

    def do(self, *orders):
        """Each is for limpet ctl or for the program. Returns what the program said to the last."""
        said = []
        for order in orders:
            if order.split()[0] in ("pause", "resume", "mark"):
                self.shop.limpet("ctl", str(self.pid), *order.split(" ", 1))
                continue
            print(order, file=self.process.stdin, flush=True)
            said = list(iter(self.next_line, "done"))
        return said

    def next_line(self):
        line = self.process.stdout.readline()
        assert line, "the program has ended"
        return line.strip()


@contextmanager
def leading(shop, *command, status=0, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=shop.folder, text=True, **pipes, **options) as process:
        try:
            yield Lead(shop, process)
        except BaseException:
            process.kill()
            raise
        process.stdin.close()
        assert process.wait(TIMEOUT) == status


def recorded(shop, *options):
    return leading(shop, *shop.recorder("-q", *options), shop.build("phases.c"))


def play(shop, *orders, options=()):
    with recorded(shop, *options) as lead:
        lead.do(*orders)
    return shop.capture()


def by_function(capture, metric, *options):
    """The metric for each of the program's functions that allocates."""
    sums = {}
    for stack, value in capture.stacks(metric, *options).items():
        if stack[-1] in ("hold", "resize", "churn", "lose", "hand_over", "juggle"):
            sums[stack[-1]] = sums.get(stack[-1], 0) + value
    return sums
