"""Near a limit of the kernel's, a program gets about as far as it does natively."""

import errno
import os
import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.plain_only

ONE_ARENA = ["env", "MALLOC_ARENA_MAX=1"]
LOCK_LIMIT = ["prlimit", f"--memlock={8 << 20}"]
WITHOUT_PRIVILEGE = ["setpriv", "--bounding-set=-ipc_lock"] if os.geteuid() == 0 else []


def compare(shop, way, *limits):
    """The numbers that the program prints natively and under limpet, and the capture."""
    command = [*limits, *ONE_ARENA, shop.build("at_limits.c"), way]
    native, capture = shop.run(*command), shop.record(*command, options=["-q"])
    return list(map(int, native.stdout.split())), list(map(int, capture.run.stdout.split())), capture


def unrecorded_threads(capture):
    messages = [warning["message"] for warning in capture.json["warnings"] if warning["code"] == "no-room"]
    return int(re.match(r"[\d,]+", messages[0])[0].replace(",", "")) if messages else 0


@pytest.mark.parametrize("way", ["lock", "lock-later"])
@pytest.mark.parametrize("privileges", [WITHOUT_PRIVILEGE, []], ids=["limited", "as it is"])
def test_mlockall_locks_the_programs_memory_and_no_more(shop, way, privileges):
    (*native, native_kib), (*recorded, kib), capture = compare(shop, way, *privileges, *LOCK_LIMIT)
    assert native == recorded == [0, 1, 1]
    assert native_kib <= kib < native_kib + 100
    assert (capture.under("allocate_and_stay"), capture.warnings) == (8, [])


def test_mlockall_fails_where_it_does_natively(shop):
    native, recorded, _ = compare(shop, "lock-too-much", *WITHOUT_PRIVILEGE, *LOCK_LIMIT)
    assert native == recorded == [errno.ENOMEM, 0, 0, 0]


@pytest.mark.skipif(int(Path("/proc/sys/vm/max_map_count").read_text()) > 1 << 21, reason="mappings have no real limit")
def test_threads_start_up_to_the_limit_on_mappings(shop):
    [native], [recorded], capture = compare(shop, "mappings")
    assert native - 40 <= recorded <= native
    assert capture.under("allocate_and_stay") + unrecorded_threads(capture) == recorded


@pytest.mark.parametrize("limit", ["--as", "--data"])
@pytest.mark.parametrize("way", ["address-space", "buffer"])
def test_limpet_gives_memory_back_when_the_program_runs_out(shop, way, limit):
    [native], [recorded], capture = compare(shop, way, "prlimit", f"{limit}={2 << 30}")
    assert 0.98 * native <= recorded <= native
    threads = 40 if way == "buffer" else recorded
    assert capture.under("allocate_and_stay") + unrecorded_threads(capture) == threads
    assert capture.under("allocate_and_stay") >= 15 and capture.under("allocate_afterwards") == 100000


def test_the_program_keeps_most_of_its_timers(shop):
    # The count of pending signals is the user's, so other processes would take from it.
    own_count = ["unshare", "--user", "--map-root-user", "prlimit", "--sigpending=400"]
    if shop.run(*own_count, "true", status=None).returncode != 0:
        pytest.skip("needs a user namespace")
    [native], [recorded], capture = compare(shop, "timers", *own_count)
    assert recorded >= 0.7 * native and capture.warnings == ["no-timer"]
