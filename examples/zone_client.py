#!/usr/bin/env python3
"""A client of the zone socket. Run as a program, it sends a few frames:

    limpet run --zone-socket -- python3 examples/zone_client.py [PORT]
"""

import socket
import struct
import sys
import threading
import time
from contextlib import contextmanager
from typing import Iterator

ZONE_END, ZONE_BEGIN, FRAME = 0, 1, 3


class ZoneClient:
    """Any thread may use it. Without a limpet to listen, it does nothing."""

    def __init__(self, port: int = 9001) -> None:
        self._lock = threading.Lock()
        self._socket = socket.socket()
        # limpet times each packet as it arrives, so none may be held back.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.is_connected = self._socket.connect_ex(("127.0.0.1", port)) == 0

    def _send(self, kind: int, name: str = "") -> None:
        units = name.encode("utf-16-le", "surrogatepass")
        payload = struct.pack("<Bi", kind, len(units) // 2) + units + struct.pack("<q", threading.get_native_id())
        with self._lock:
            try:
                if self.is_connected:
                    self._socket.sendall(struct.pack(">I", len(payload)) + payload)
            except OSError:
                self.is_connected = False

    @contextmanager
    def zone(self, name: str) -> Iterator[None]:
        self._send(ZONE_BEGIN, name)
        try:
            yield
        finally:
            self._send(ZONE_END)

    def frame(self) -> None:
        self._send(FRAME)


def main() -> None:
    client = ZoneClient(*map(int, sys.argv[1:]))
    if not client.is_connected:
        sys.exit("nobody listens; start 'limpet run --zone-socket'")
    for _ in range(10):
        with client.zone("update"):
            time.sleep(0.002)
            with client.zone("physics"):
                time.sleep(0.005)
        client.frame()


if __name__ == "__main__":
    main()
