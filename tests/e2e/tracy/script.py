"""A scripted client, with which the viewer itself is tested."""

import struct
from functools import partial

import lz4.block

from .judge import Judge
from .protocol import ACCEPTED, BIAS_32, BIAS_64, BIASED, CODE_TRANSFER, LENGTH_BIAS, MAX_FRAME, ON_DEMAND
from .protocol import ON_DEMAND_PAYLOAD, QUERY, dialect_of

ORIGIN = 10**12
WELCOME = {
    "timer_mul": 1.0,
    "init_begin": ORIGIN,
    "init_end": ORIGIN + 1,
    "epoch": 1,
    "exec_time": 1,
    "pid": 7,
    "flags": CODE_TRANSFER,
    "cpu_manufacturer": b"",
    "program_name": b"script",
    "host_info": b"",
}
SOURCES = {"/s/1000.c": b"int x;\n"}
CODE = {0x1000: b"\x90" * 16}


def framed(block):
    return struct.pack("<I", len(block)) + block


class Script:
    """Has a method for each event, which takes the newest protocol's fields, with 0 for those left off the end.

    Times are given from initBegin, never as deltas. The bytes after an event stand in the place of its length."""

    def __init__(self, protocol):
        self.protocol, self.dialect = protocol, dialect_of(protocol)
        self.welcome = dict(WELCOME)
        self.references = dict.fromkeys(("dT", "dS", "dC", "dG"), 0)
        self.frame, self.output, self.history = bytearray(), bytearray(), b""
        self.buffers = []

    def __getattr__(self, name):
        if name not in self.dialect.events:
            raise AttributeError(name)
        return partial(self.add, name)

    def greet(self, **fields):
        self.welcome.update(fields)
        return self

    def handshake(self):
        layout = self.dialect.welcome
        data = bytes([ACCEPTED]) + layout.struct.pack(*(self.welcome.get(name, 0) for name in layout.fields))
        return data + (ON_DEMAND_PAYLOAD.pack(5, ORIGIN + 2) if self.welcome["flags"] & ON_DEMAND else b"")

    def add(self, name, *arguments):
        event = self.dialect.events[name]
        fields, tail = dict(zip(event.newest_fields, arguments)), b""
        for field, value in fields.items():
            if field == "length":
                tail = value.encode() if isinstance(value, str) else value
                fields[field] = len(tail)
            elif field == "tick":
                fields[field] += ORIGIN
            elif field in self.references:
                tick = value if field == "dG" else value + ORIGIN
                fields[field], self.references[field] = tick - self.references[field], tick
        if name == "ThreadContext":
            self.references["dT"] = 0
        if self.dialect.is_biased:
            event = self.dialect.events[name + self.shorten(name, fields)]
        return self.raw(event.name, *(fields.get(field, 0) for field in event.layout.fields), tail=tail)

    def shorten(self, name, fields):
        """Biases the fields, and returns the width of the variant that they need."""
        if name in BIASED:
            field = "dT" if "dT" in fields else "dC"
            for bias, width in ((BIAS_64, ""), (BIAS_32, "32"), (0, "16")):
                if fields[field] >= bias:
                    fields[field] -= bias
                    return width
        elif f"{name}8" in self.dialect.events:
            if fields["length"] < LENGTH_BIAS:
                return "8"
            fields["length"] -= LENGTH_BIAS
        return ""

    def raw(self, name, *fields, tail=b""):
        """An event with exactly these fields."""
        event = self.dialect.events[name]
        return self.put(bytes([event.number]) + event.layout.struct.pack(*fields) + tail)

    def put(self, data):
        if len(self.frame) + len(data) > MAX_FRAME:
            self.flush()
        self.frame += data
        return self

    def flush(self):
        if self.frame:
            self.output += framed(lz4.block.compress(self.frame, store_size=False, dict=self.history))
            self.history, self.frame = (self.history + self.frame)[-65536:], bytearray()
        return self

    def unframed(self, data):
        self.flush().output += data
        return self

    def take(self):
        data, self.output = bytes(self.flush().output), bytearray()
        return data

    def each(self, items, step):
        for item in items:
            step(item)
        return self

    def text(self, text):
        return self.SingleStringData(text)

    def stack(self, *addresses):
        return self.CallstackPayload(0, struct.pack(f"<{len(addresses)}Q", *addresses))

    def location(self, function, name=""):
        return self.SourceLocationPayload(0, struct.pack("<II", 0, 9) + f"{function}\0/s/own.c\0{name}".encode())

    def entry(self, function, symbol, size=0, file=None):
        return self.text(function).SecondStringData(file or f"/s/{symbol:x}.c").CallstackFrame(3, symbol, size)

    def entries(self, address, count):
        return self.text("image").CallstackFrameSize(address, count)

    def answer_frame(self, address):
        """Each page is a function, and its odd addresses are in an inlined one."""
        page = address & ~0xFFF
        self.entries(address, 1 + address % 2)
        if address % 2:
            self.entry(f"inlined{page:x}", page + 1)
        self.entry(f"f{page:x}", page, 16)

    def answer_source(self, query):
        source = SOURCES.get(self.buffers[-1].rstrip(b"\0").decode())
        return self.SourceCode(query, source) if source else self.AckSourceCodeNotAvailable(query)

    def answer_transfer(self, part):
        self.buffers.append(b"" if part is None else self.buffers.pop() + part)
        self.AckServerQueryNoop()

    def answer(self, queries):
        """Makes every name up from its key."""
        replies = {
            "Terminate": lambda key: None,
            "String": lambda key: self.StringData(key, f"s{key}"),
            "ThreadString": lambda key: self.ThreadName(key, f"thread{key}"),
            "FiberName": lambda key: self.FiberName(key, f"fiber{key}"),
            "PlotName": lambda key: self.PlotName(key, f"s{key}"),
            "FrameName": lambda key: self.FrameName(key, f"s{key}"),
            "SourceLocation": lambda key: self.SourceLocation(0, 100 + key, 99, key, b"\0\0\0"),
            "ExternalName": lambda key: self.ExternalThreadName(key, f"thread{key}").ExternalName(key, "process"),
            "CallstackFrame": self.answer_frame,
            "Symbol": lambda key: self.text(f"/s/{key:x}.c").SymbolInformation(1, key),
            "SymbolCode": lambda k: self.SymbolCode(k, CODE[k]) if k in CODE else self.AckSymbolCodeNotAvailable(),
            "SourceCode": self.answer_source,
            "DataTransfer": lambda key: self.answer_transfer(None),
            "DataTransferPart": lambda key: self.answer_transfer(struct.pack("<QI", key, extra)),
        }
        for number, argument, extra in QUERY.iter_unpack(queries):
            replies[self.dialect.queries[number]](argument)
        return self

    def start(self, **options):
        """A judge that has seen the script so far, and has had no reply but those in it."""
        judge = Judge(self.protocol, **options)
        judge.feed(self.handshake() + self.take())
        return judge

    def play(self, **options):
        """A judge that has seen the script, a Terminate, and a reply to every query."""
        judge = self.Terminate().start(**options)
        while queries := judge.take_queries():
            judge.feed(self.answer(queries).take())
        return judge
