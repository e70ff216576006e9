"""A disk that a test can fill."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest


@contextmanager
def small_disk(folder, size):
    """A new file system, which is reached through the process whose namespace has it."""
    folder.mkdir()
    command = ["unshare", "-rm", "sh", "-c", f"mount -t tmpfs -o size={size} none {folder} && echo ready && cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("mount namespaces are not available")
        yield Path(f"/proc/{holder.pid}/root{folder}")
