"""usage: python3 -m tracy.survey OUTER-NETWORK PROGRAM OUTPUT

Views a program that has Tracy's own client in it, and pickles what was seen. That client listens on every interface
and broadcasts, so this refuses to run in the network namespace whose link in /proc reads OUTER-NETWORK."""

import os
import pickle
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

from .viewer import Viewer

PORT, PROTOCOL = 8086, 76
RESULTS = """welcome zones allocations locks frames frame_images plots threads messages app_info gpu_zones symbols code
    sources"""

# The client is to wait for the viewer, to leave the kernel's tracing alone, and to accept any machine's clock.
SETTINGS = {"TRACY_NO_EXIT": "1", "TRACY_NO_SYS_TRACE": "1", "TRACY_NO_INVARIANT_CHECK": "1", "TRACY_PORT": str(PORT)}


def survey(program):
    with subprocess.Popen([program], env=SETTINGS) as process:
        try:
            viewer = Viewer(PORT, PROTOCOL, timeout=30, inlines_may_share=True).finish()
            # It leaves only when it has had the Terminate query.
            assert process.wait(30) == 0
        finally:
            process.kill()
    seen = SimpleNamespace(**{name: getattr(viewer, name) for name in RESULTS.split()})
    seen.names = {item.stack: viewer.names(item.stack) for item in seen.zones + seen.allocations + seen.messages}
    return seen


if __name__ == "__main__":
    outer_network, program, output = sys.argv[1:]
    if os.readlink("/proc/self/ns/net") == outer_network:
        sys.exit("this must run in a network namespace of its own")
    subprocess.run(["ip", "link", "set", "lo", "up"], env={"PATH": f"{os.environ['PATH']}:/usr/sbin"}, check=True)
    Path(output).write_bytes(pickle.dumps(survey(program)))
