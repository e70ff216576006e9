"""Decodes and checks a client's stream. It knows nothing of sockets."""

import re
import struct
from functools import cache

from .base import handles
from .cpu import Cpu
from .framing import Framing
from .gpu import Gpu
from .locks import Locks
from .memory import Memory
from .notes import Notes
from .protocol import BIAS_32, BIAS_64, BIASED, LENGTH_BIAS, dialect_of
from .queries import WINDOW
from .records import Rejected
from .zones import Zones

STRADDLES = "the event runs past the end of its frame"


def in_newest_order(handler, event):
    places = [event.layout.fields.index(name) if name in event.layout.fields else None for name in event.newest_fields]
    return lambda event, *fields: handler(event, *[None if place is None else fields[place] for place in places])


def without_bias(handler, event):
    place = next(place for place, name in enumerate(event.layout.fields) if name in ("dT", "dC"))
    bias = BIAS_32 if event.width == "32" else BIAS_64

    def handle(event, *fields):
        fields = list(fields)
        if fields[place] >= 0:
            fields[place] += bias
        handler(event, *fields)

    return handle


@cache
def handler_name(family):
    patterns = {name: getattr(getattr(Judge, name), "pattern", "") for name in dir(Judge)}
    (name,) = (name for name, pattern in patterns.items() if re.fullmatch(pattern, family))
    return name


class Judge(Zones, Memory, Locks, Cpu, Notes, Gpu):
    """Give feed() what the client sends, from its status byte on, and give the client what take_queries() returns.

    `horizon` is a time that no event may reach. Nothing else can expose a delta of protocol 82 that lacks its bias,
    unless it happens to put events out of order.

    `inlines_may_share` lets an inlined function have the symAddr of another function. Tracy's own client does that
    when both start at one address, and their samples are then totalled under one name."""

    def __init__(self, protocol, window=WINDOW, horizon=None, inlines_may_share=False):
        super().__init__(dialect_of(protocol), window, horizon)
        self.inlines_may_share = inlines_may_share
        self.is_terminated = self.has_crashed = False
        self.frame_count = self.keep_alives = 0
        self._framing = Framing(self.dialect)
        self._decoders = {event.number: self._decoder(event) for event in self.dialect.events.values()}

    def _decoder(self, event):
        handler, layout = getattr(self, handler_name(event.family)), event.layout
        if layout.fields != event.newest_fields:
            handler = in_newest_order(handler, event)
        if self.dialect.is_biased and event.family in BIASED and event.width != "16":
            handler = without_bias(handler, event)
        length_bias = None
        if "length" in layout.fields:
            length_bias = LENGTH_BIAS if self.dialect.is_biased and f"{event.name}8" in self.dialect.events else 0
        return event, handler, layout.struct.unpack_from, 1 + layout.struct.size, length_bias

    def feed(self, data):
        self._framing.buffer += data
        while self._step():
            pass

    def take_queries(self):
        data = bytes(self.queries.outgoing)
        self.queries.outgoing.clear()
        return data

    def unfinished(self):
        """Why the server would go on waiting, or None if it would end the capture here."""
        if not self.is_terminated:
            return "no Terminate event has come"
        if self.queries.are_open():
            return f"queries are unanswered: {self.queries.summary()}"
        if self._frame_reply:
            return "a frame lacks some of its entries"
        for slot in self._slots:
            if slot.item is not None:
                return f"the slot for {slot.what} is still filled"
        for thread in self._thread_states.values():
            if thread.open_zones and not self.has_crashed:
                return f"the zone {thread.open_zones[-1].name!r} is still open on thread {thread.number}"
        return None

    def _step(self):
        """Takes the welcome or one frame, and tells whether it was there."""
        if self.welcome is None:
            self.welcome = self._framing.take_welcome()
            if self.welcome is not None:
                self._begin()
            return self.welcome is not None
        frame = self._framing.take_frame()
        if frame is None:
            return False
        self.frame_count += 1
        self._decode(frame)
        self.queries.release()
        return True

    def _decode(self, frame):
        decoders, at, end = self._decoders, 0, len(frame)
        while at < end:
            if frame[at] not in decoders:
                raise self._rejection(f"unknown type byte {frame[at]}", at)
            event, handler, unpack, size, length_bias = decoders[frame[at]]
            try:
                fields = unpack(frame, at + 1)
                if length_bias is not None:
                    start, size = at + size, size + fields[-1] + length_bias
                    if at + size > end:
                        raise Rejected(STRADDLES + "; is its length 256 too large?" * bool(length_bias))
                    fields = *fields[:-1], frame[start:at + size]
                handler(event, *fields)
            except (Rejected, struct.error) as error:
                reason = error if isinstance(error, Rejected) else STRADDLES
                raise self._rejection(f"{event.name}: {reason}", at) from None
            at += size

    def _rejection(self, reason, at):
        return Rejected(f"{reason} (protocol {self.protocol}, frame {self.frame_count}, byte {at})")

    @handles("Terminate")
    def _on_terminate(self, event):
        self.is_terminated = True

    @handles("Crash")
    def _on_crash(self, event):
        self.has_crashed = True

    @handles("KeepAlive")
    def _on_keep_alive(self, event):
        self.keep_alives += 1

    @handles("HwSample.*|FrameVsync|SysPowerReport|ParamSetup|GpuZoneAnnotation")
    def _skip(self, event, *fields):
        """Tracy's own client may send these, depending on the machine. Limpet has no use for them."""
