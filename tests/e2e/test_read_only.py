"""limpet where folders are read-only, as in a locked-down container."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import AGENT, LIMPET

pytestmark = pytest.mark.plain_only


def confined(shop, *command, writable=(), acts="", **options):
    """Runs the command with everything read-only, but for the folders that `writable` maps to real ones."""
    if shop.run("bwrap", "--ro-bind", "/", "/", "true", status=None).returncode:
        pytest.skip("mount namespaces are not available")
    mounts = [word for inside, outside in dict(writable).items() for word in ("--bind", outside, inside)]
    environment = {name: value for name, value in os.environ.items() if name not in ("LIMPET_CACHE", "TMPDIR")}
    return shop.run("bwrap", "--ro-bind", "/", "/", *mounts, *command, env={**environment, "ACTS": acts}, **options)


@pytest.mark.parametrize("role", [[], ["--as-wrapper"]], ids=["harness", "wrapper"])
@pytest.mark.parametrize("can_write_here", [False, True])
def test_check_needs_no_folder(shop, acts, role, can_write_here):
    writable = {shop.folder: shop.folder} if can_write_here else {}
    command = [LIMPET, "check", *role, "--no-leaks", "--", "sh", "-c", "./acts && ls -A"]
    changed_at = shop.folder.stat().st_mtime_ns
    passed = confined(shop, *command, writable=writable)
    assert passed.stdout == "acts\n" and passed.stderr.endswith("1 test within the gates\n")
    assert "leaks 5 B in 1 block" in confined(shop, *command, writable=writable, acts="leak=5", status=1).stderr
    assert shop.folder.stat().st_mtime_ns == changed_at


def test_check_passes_over_a_temporary_folder_that_is_gone(shop, acts):
    shop.limpet("check", "--no-leaks", "--", acts, env={**os.environ, "TMPDIR": "/no/such/folder"})


def test_run_says_where_it_puts_the_capture(shop, acts):
    spare = shop.folder / "spare"
    spare.mkdir()
    said = confined(shop, LIMPET, "run", "-q", "--", acts, writable={"/var/tmp": spare}, acts="churn=9").stderr
    path = Path(re.fullmatch(r"limpet: cannot write to the working folder .* the capture is (.*)\n", said)[1])
    assert path.parent == Path("/var/tmp") and "9 allocations" in shop.limpet("report", spare / path.name).stdout


def test_run_gives_its_summary_if_no_folder_takes_the_capture(shop, acts):
    said = confined(shop, LIMPET, "run", "--", acts, acts="churn=9 exit=3", status=3).stderr
    assert "the capture is not kept" in said and "9 allocations" in said and "More:" not in said
    assert "cannot write mine" in confined(shop, LIMPET, "run", "-o", "mine", "--", acts, status=125).stderr


def test_an_agent_whose_path_has_a_space_needs_no_tmp(shop, acts):
    folder, spare = shop.folder / "my tools", shop.folder / "spare"
    folder.mkdir()
    spare.mkdir()
    for file in LIMPET, AGENT:
        shutil.copy(file, folder)
    command = [folder / "limpet", "check", "--no-leaks", "--", acts]
    confined(shop, *command, writable={"/var/tmp": spare}, acts="leak=5", status=1)
