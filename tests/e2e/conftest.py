import os
import shutil
import signal
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from emulator_skips import reason_to_skip
from harness import AGENT, EMULATOR, LIMPET, MACHINE, Workshop

# Under nohup or in a script's background these are ignored, and the tests' programs would inherit that.
for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT:
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, signal.SIG_DFL)

collect_ignore = [] if MACHINE == "aarch64" else ["test_arm64.py"]


def pytest_collection_modifyitems(items):
    for item in items if EMULATOR else []:
        if reason := reason_to_skip(item.nodeid):
            item.add_marker(pytest.mark.skip(reason=reason))


def pytest_terminal_summary(terminalreporter):
    reasons = Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", []))
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"{reason.strip()} ({count})")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["LIMPET_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def shop(tmp_path, tmp_path_factory, monkeypatch):
    """Builds and runs programs in a folder of the test's own."""
    # The collector's exit status reaches nobody, so what a sanitizer finds there is collected from its log.
    findings = tmp_path_factory.mktemp("sanitizer")
    for variable in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):
        monkeypatch.setenv(variable, f"log_path={findings}/log:halt_on_error=1:print_stacktrace=1")
    yield Workshop(tmp_path)
    assert [log.read_text() for log in findings.iterdir()] == []


@pytest.fixture
def unprivileged_shop():
    """A workshop whose limpet runs as a user without privileges, in a folder that anyone can use."""
    folder = Path(tempfile.mkdtemp(prefix="limpet-test-"))
    folder.chmod(0o777)
    for file in (LIMPET, AGENT):
        shutil.copy(file, folder)
    become = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if os.geteuid() == 0 else []
    yield Workshop(folder, [*become, folder / "limpet"])
    shutil.rmtree(folder)


@pytest.fixture
def acts(shop):
    return shop.build("acts.c")
