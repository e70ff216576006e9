"""A strict reader of puffin's frames. It rejects all that would fail to load in puffin, or panic or mislead it."""

import socket
import struct
from collections import namedtuple

import lz4.block

from harness import TIMEOUT

Frame = namedtuple("Frame", "index start end rows")
Scope = namedtuple("Scope", "name function file line start end text children")


class Bytes:
    def __init__(self, data):
        self.data, self.at = data, 0

    def left(self):
        return len(self.data) - self.at

    def take(self, size):
        assert size <= self.left(), "it is cut short"
        self.at += size
        return self.data[self.at - size:self.at]

    def fixed(self, form):
        return struct.unpack(f"<{form}", self.take(struct.calcsize(form)))[0]

    def number(self):
        first = self.fixed("B")
        return first if first <= 250 else self.fixed({0xFB: "H", 0xFC: "I", 0xFD: "Q"}[first])

    def signed(self):
        folded = self.number()
        return folded >> 1 ^ -(folded & 1)

    def text(self):
        return self.take(self.number()).decode()

    def optional(self, read):
        return {0: lambda: None, 1: read}[self.fixed("B")]()

    def whole(self, read):
        result = read(self)
        assert self.left() == 0, "spare bytes"
        return result


class Stream(Bytes):
    def __init__(self, connection):
        super().__init__(b"")
        self.file = connection.makefile("rb")

    def take(self, size):
        data = self.file.read(size)
        assert len(data) == size, "it is cut short"
        return data


def flatten(scopes, depth=0):
    for scope in scopes:
        yield depth, scope
        yield from flatten(scope.children, depth + 1)


class Reader:
    def __init__(self):
        self.frames, self.definitions, self.name_of_row = [], {}, {}

    def read_definitions(self, data):
        for _ in range(data.number()):
            number = data.optional(data.number)
            assert number, "a scope without an id"
            name, function = data.optional(data.text), data.text()
            self.definitions.setdefault(number, (name or function, function, data.text(), data.number()))

    def read_scopes(self, data, earliest, latest):
        scopes = []
        while data.left():
            assert data.take(1) == b"("
            definition, start, size = self.definitions[data.fixed("I")], data.fixed("q"), data.fixed("B")
            text, inner = data.take(size).decode(), Bytes(data.take(data.fixed("Q")))
            assert data.take(1) == b")" and size <= 127
            end = data.fixed("q")
            assert earliest <= start <= end <= latest, "scopes overlap, or are out of order"
            scopes.append(Scope(*definition, start, end, text, self.read_scopes(inner, start, end)))
            earliest = end
        return scopes

    def read_row(self, data):
        order, name, stream = data.optional(data.signed), data.text(), data.take(data.number())
        count, depth, start, end = data.number(), data.number(), data.signed(), data.signed()
        scopes = self.read_scopes(Bytes(stream), start, end)
        depths = [depth for depth, _ in flatten(scopes)]
        assert (count, depth, start, end) == (len(depths), max(depths) + 1, scopes[0].start, scopes[-1].end)
        assert self.name_of_row.setdefault(order, name) == name, "a thread has changed its name"
        return (order, name), scopes, len(stream), count

    def read_frame(self, data):
        assert data.take(4) == b"PFD4"
        facts = Bytes(data.take(data.fixed("I")))
        index, *sums = facts.whole(lambda it: (it.number(), it.signed(), it.signed(), it.number(), it.number()))
        size, compression = data.fixed("I"), data.fixed("B")
        assert compression == 1
        table = Bytes(lz4.block.decompress(data.take(size)))
        Bytes(data.take(data.fixed("I"))).whole(self.read_definitions)
        keys, scopes, sizes, counts = zip(*table.whole(lambda it: [self.read_row(it) for _ in range(it.number())]))
        start, end = min(each[0].start for each in scopes), max(each[-1].end for each in scopes)
        assert sums == [start, end, sum(sizes), sum(counts)] and len(set(keys)) == len(keys)
        assert not self.frames or index > self.frames[-1].index, "the viewer would discard the earlier frames"
        self.frames.append(Frame(index, start, end, dict(zip(keys, scopes))))


def read_file(path):
    data, reader = Bytes(path.read_bytes()), Reader()
    assert data.take(4) == b"PUF0"
    while data.left():
        reader.read_frame(data)
    return reader.frames


def watch(port, is_enough=None):
    """The frames, once is_enough(frames) holds or the server has closed the connection."""
    with socket.create_connection(("127.0.0.1", port), TIMEOUT) as connection:
        data, reader = Stream(connection), Reader()
        while not (is_enough and is_enough(reader.frames)) and data.file.peek(1):
            assert data.fixed("H") == 2
            reader.read_frame(data)
        data.file.close()
    return reader.frames


def scopes_of(frames):
    return [scope for frame in frames for row in frame.rows.values() for _, scope in flatten(row)]
