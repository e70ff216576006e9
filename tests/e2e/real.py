"""What the tests of real programs share: the comparison with a native run, and questions about a profile."""

import os
from collections import Counter

from harness import PROGRAMS

REAL = PROGRAMS / "real"


def outcome(run, scrub=str):
    return run.returncode, run.stdout, scrub(run.stderr)


def run_apart(shop, *command, **options):
    """Runs a command with a network of its own, and with pids of its own so that no process outlives it."""
    as_user = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
    unshare = ["unshare", *as_user, "--net", "--pid", "--mount-proc", "--kill-child"]
    environment = {**os.environ, "PATH": f"{os.environ['PATH']}:/usr/sbin"}
    return shop.run(*unshare, "sh", "-c", 'ip link set lo up && "$@"; exit', "sh", *command, env=environment, **options)


def record_like_native(shop, *command, status=0, scrub=str, **options):
    """Records a command, whose status and output must be those of a native run, with `scrub` applied to stderr."""
    native = outcome(shop.run(*command, status=status, **options), scrub)
    capture = shop.record(*command, options=["-q"], status=None, **options)
    recorded = outcome(capture.run, scrub)
    assert recorded == native, f"{recorded}\nis natively\n{native}"
    return capture


def assert_whole(capture, warnings=(), tolerated=()):
    """Nothing was lost, and the warnings are the given ones, with or without those that are tolerated."""
    report = capture.json
    assert report["complete"] and not report["lost_events"], report["warnings"]
    assert set(capture.warnings) - set(tolerated) == set(warnings), report["warnings"]


def programs(capture):
    """How many entries each program has."""
    return Counter(os.path.basename(process["command"][0]) for process in capture.json["processes"])


def thread_names(process):
    return {thread["name"] for thread in process["threads"]}


def truncated_share(capture, metric, *options):
    stacks = capture.stacks(metric, *options)
    for stackless in ("[kernel]", "[unsampled]"):
        del stacks[(stackless,)]
    return sum(value for stack, value in stacks.items() if stack[0] == "[truncated]") / sum(stacks.values())


def assert_stacks_are_whole(capture):
    shares = {metric: truncated_share(capture, metric) for metric in ("allocations", "cpu")}
    assert shares["allocations"] <= 0.001 and shares["cpu"] <= 0.05, shares
