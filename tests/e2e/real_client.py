"""Programs that are built with Tracy's own client. It broadcasts, so they run in a network that has only loopback."""

import os
import pickle
import sys
from pathlib import Path

import pytest

from harness import ROOT

CLIENT = ROOT / "build-tracy-client"
UNSHARE = "unshare", "-n" if os.geteuid() == 0 else "-rn"


def build_with_client(shop, source, *flags):
    if not (CLIENT / "lib" / "libTracyClient.so").exists():
        pytest.skip("Tracy's client is not installed: scripts/test installs it if micromamba is on the PATH")
    if shop.run(*UNSHARE, "true", status=None).returncode != 0:
        pytest.skip("Tracy's client broadcasts, and there are no network namespaces to contain it")
    headers = "-DTRACY_ENABLE", "-isystem", CLIENT / "include" / "tracy"
    return shop.build(source, *flags, *headers, f"-L{CLIENT}/lib", f"-Wl,-rpath,{CLIENT}/lib", "-lTracyClient")


def survey(shop, program):
    """What the viewer makes of it."""
    output, network = shop.folder / "seen", os.readlink("/proc/self/ns/net")
    shop.run(*UNSHARE, sys.executable, "-m", "tracy.survey", network, program, output, cwd=Path(__file__).parent)
    return pickle.loads(output.read_bytes())
