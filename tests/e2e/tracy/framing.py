"""Cuts the client's bytes into the handshake and the frames, and expands the frames."""

import math
from types import SimpleNamespace

import lz4.block

from .base import check
from .protocol import ACCEPTED, MAX_COMPRESSED_FRAME, MAX_FRAME, ON_DEMAND, ON_DEMAND_PAYLOAD
from .records import Refused, Rejected

HISTORY = 65536
KNOWN_FLAGS, HIGHEST_ARCHITECTURE = 31, 4


def parse_welcome(layout, data):
    fields = {"delay": None, "frames_elapsed": None, "current_time": None}
    fields.update(zip(layout.fields, layout.struct.unpack_from(data, 1)))
    for name in ("program_name", "host_info", "cpu_manufacturer"):
        text, nul, _ = fields[name].partition(b"\0")
        check(nul or name == "cpu_manufacturer", f"the welcome's {name} has no NUL")
        fields[name] = text.decode(errors="surrogateescape")
    welcome = SimpleNamespace(**fields)
    check(0 < welcome.timer_mul < math.inf, f"the welcome's timerMul is {welcome.timer_mul}")
    check(0 < welcome.init_begin <= welcome.init_end, "the welcome's initBegin is not above 0, or is after initEnd")
    check(welcome.flags <= KNOWN_FLAGS, f"the welcome has unknown flags: {welcome.flags:#x}")
    check(welcome.cpu_arch <= HIGHEST_ARCHITECTURE, f"the welcome has an unknown architecture: {welcome.cpu_arch}")
    return welcome


class Framing:
    """Each take_ method returns None while its bytes are not all there."""

    def __init__(self, dialect):
        self.layout = dialect.welcome
        self.buffer = bytearray()
        self.history = b""

    def take_welcome(self):
        if self.buffer and self.buffer[0] != ACCEPTED:
            raise Refused(self.buffer[0])
        size = 1 + self.layout.struct.size
        if len(self.buffer) < size:
            return None
        welcome = parse_welcome(self.layout, self.buffer)
        if welcome.flags & ON_DEMAND:
            if len(self.buffer) < size + ON_DEMAND_PAYLOAD.size:
                return None
            welcome.frames_elapsed, welcome.current_time = ON_DEMAND_PAYLOAD.unpack_from(self.buffer, size)
            size += ON_DEMAND_PAYLOAD.size
        del self.buffer[:size]
        return welcome

    def take_frame(self):
        if len(self.buffer) < 4:
            return None
        size = int.from_bytes(self.buffer[:4], "little")
        check(0 < size <= MAX_COMPRESSED_FRAME, f"a frame's compressed size is {size}")
        if len(self.buffer) < 4 + size:
            return None
        frame = self.expand(bytes(self.buffer[4:4 + size]))
        del self.buffer[:4 + size]
        self.history = (self.history + frame)[-HISTORY:]
        return frame

    def expand(self, block):
        try:
            return lz4.block.decompress(block, uncompressed_size=MAX_FRAME, dict=self.history)
        except lz4.block.LZ4BlockError:
            raise Rejected(f"a frame is no LZ4 block, or expands to more than {MAX_FRAME} bytes") from None
