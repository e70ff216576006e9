"""Real programs end as they do natively, however often limpet attaches to them and detaches."""

import pytest

from harness import Capture
from real import REAL, outcome, run_apart

pytestmark = [pytest.mark.soak, pytest.mark.plain_only]

# How each is built, and how it is run.
CASES = {
    "bash": ([], ["bash", REAL / "shell.bash"]),
    "git": ([], ["sh", "-c", 'cd "$(mktemp -dp .)" && "$0"', REAL / "history.sh"]),
    "go": (["go", "build", REAL / "mixed.go"], ["sh", "-c", "./mixed; ./mixed; ./mixed"]),
    "java": (["javac", "-d", ".", REAL / "Nulls.java"], ["java", "Nulls"]),
    "nginx": ([], [REAL / "nginx.sh"]),
    "node": ([], ["node", REAL / "service.js"]),
    "python": ([], ["sh", "-c", "/usr/bin/python3 -m test test_threading test_queue test_select | grep result:"]),
    "rust": (["rustc", "-O", "--edition=2021", REAL / "words.rs"], ["sh", "-c", "./words; ./words; ./words"]),
}


@pytest.mark.parametrize("name", CASES)
def test_attached_often(shop, name):
    build, command = CASES[name]
    if build:
        shop.run(*build)
    native = run_apart(shop, *command, status=None)
    attached = run_apart(shop, REAL / "attached_often.sh", *shop.limpet_command, *command, status=None)
    assert outcome(attached) == outcome(native)
    reports = (Capture(shop, path).json for path in shop.folder.glob("*.limpet") if path.stat().st_size)
    assert any(report["heap"]["allocations"] or report["cpu"]["samples"] for report in reports)
