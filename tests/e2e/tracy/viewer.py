"""Connects a judge to a client."""

import select
import socket
import struct
import time

from .judge import Judge
from .protocol import GREETING, PROTOCOLS
from .records import Rejected

TIMEOUT = 60


def connect(host, port, timeout):
    deadline = time.monotonic() + timeout
    while True:
        try:
            connection = socket.create_connection((host, port), timeout)
            # While nobody listens, the kernel may pick the same port for this end and connect it to itself.
            if connection.getsockname() != connection.getpeername():
                return connection
            connection.close()
        except ConnectionRefusedError:
            pass
        if time.monotonic() > deadline:
            raise TimeoutError(f"nobody listens on {host}, port {port}")
        time.sleep(0.01)


class Viewer(Judge):
    """No call takes longer than `timeout` seconds: it raises TimeoutError instead.

    A `protocol` that is not in PROTOCOLS is still sent, to see it refused. The other options are the judge's."""

    def __init__(self, port, protocol, host="127.0.0.1", timeout=TIMEOUT, **options):
        super().__init__(protocol if protocol in PROTOCOLS else PROTOCOLS[-1], **options)
        self.timeout = timeout
        self._has_hung_up = False
        self._socket = connect(host, port, timeout)
        try:
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._socket.setblocking(False)
            self.queries.outgoing += GREETING + struct.pack("<I", protocol)
            self._read(lambda: None if self.welcome else "the handshake is not complete")
            if protocol not in PROTOCOLS:
                raise Rejected(f"the unknown protocol {protocol} was accepted")
        except BaseException:
            self.close()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        """Drops the connection, as the real server does when its user stops it."""
        self._socket.close()

    def read_until(self, predicate):
        """Reads frame by frame until predicate(viewer) holds."""
        self._read(lambda: None if predicate(self) else "the condition does not hold")
        return self

    def finish(self):
        """Reads to the clean end, sends the Terminate query and closes the connection."""
        self._read(self.unfinished)
        self.queries.send("Terminate")
        self._send()
        self.close()
        return self

    def ask_source(self, path, image=None):
        return self._await(self.query_source(path, image))

    def ask_code(self, address, size):
        return self._await(self.query_code(address, size))

    def ask_frame(self, address):
        return self._await(self.query_frame(address))

    def _await(self, answer):
        self.queries.release()
        self._read(lambda: None if answer.has_come else f"queries are unanswered: {self.queries.summary()}")
        return answer.value

    def _read(self, obstacle):
        """Goes on until obstacle(), which says what is still awaited, returns None."""
        deadline = time.monotonic() + self.timeout
        while reason := obstacle():
            if time.monotonic() > deadline:
                raise TimeoutError(f"after {self.timeout} s, {reason}")
            if self._step():
                self._send()
            elif self._has_hung_up:
                place = " in the middle of a message" if self._framing.buffer else ""
                raise Rejected(f"the client closed the connection{place}, and {reason}")
            else:
                self._exchange(deadline)

    def _exchange(self, deadline):
        poll = select.poll()
        poll.register(self._socket, select.POLLIN | (select.POLLOUT if self.queries.outgoing else 0))
        poll.poll(max(deadline - time.monotonic(), 0) * 1000)
        self._send()
        try:
            data = self._socket.recv(1 << 20)
        except BlockingIOError:
            return
        except ConnectionError:
            data = b""
        self._framing.buffer += data
        self._has_hung_up = not data

    def _send(self):
        outgoing = self.queries.outgoing
        try:
            if outgoing:
                del outgoing[:self._socket.send(outgoing)]
        except BlockingIOError:
            pass
        except ConnectionError:
            # What the client sent before it left is still to be read.
            outgoing.clear()
