"""The queries that wait to be sent, and those that wait for a reply."""

from collections import Counter, deque

from .protocol import QUERY
from .records import Rejected

WINDOW = 8188

# Replies that do not say which query they are for. They are matched in order.
UNKEYED = {"SourceLocation", "SymbolCode", "DataTransfer", "DataTransferPart"}


class Queries:
    def __init__(self, dialect, window):
        self.numbers = {name: number for number, name in enumerate(dialect.queries)}
        self.window = window
        self.urgent, self.ordinary = deque(), deque()
        self.awaited = {}
        self.in_flight = 0
        self.outgoing = bytearray()
        self.sent = Counter()

    def ask(self, kind, argument, extra=0, note=None):
        """Queues a query. `note` is handed back with its reply."""
        is_urgent = self.numbers[kind] < self.numbers["Disconnect"]
        (self.urgent if is_urgent else self.ordinary).append((kind, argument, extra, note))

    def transfer(self, text):
        data = text.encode(errors="surrogateescape") + b"\0"
        self.ask("DataTransfer", len(data))
        for at in range(0, len(data), 12):
            part = data[at:at + 12]
            self.ask("DataTransferPart", int.from_bytes(part[:8], "little"), int.from_bytes(part[8:], "little"))

    def release(self):
        """Sends as much of the backlog as the window allows."""
        while self.in_flight < self.window and (backlog := self.urgent or self.ordinary):
            kind, argument, extra, note = backlog.popleft()
            self.send(kind, argument, extra)
            self.in_flight += 1
            key = ("DataTransfer" if kind == "DataTransferPart" else kind, None if kind in UNKEYED else argument)
            self.awaited.setdefault(key, deque()).append(note)

    def send(self, kind, argument=0, extra=0):
        self.outgoing += QUERY.pack(self.numbers[kind], argument, extra)
        self.sent[kind] += 1

    def expect(self, kind, key=None):
        if (kind, key) not in self.awaited:
            subject = kind if key is None else f"{kind} {key:#x}"
            raise Rejected(f"a reply that was not asked for: no query for {subject} is open (open: {self.summary()})")

    def settle(self, kind, key=None):
        """Accounts for a reply, and returns its query's note."""
        self.expect(kind, key)
        notes = self.awaited[kind, key]
        if len(notes) == 1:
            del self.awaited[kind, key]
        self.in_flight -= 1
        return notes.popleft()

    def are_open(self):
        return bool(self.in_flight or self.urgent or self.ordinary)

    def summary(self):
        counts = Counter(query[0] for query in (*self.urgent, *self.ordinary))
        for (kind, _), notes in self.awaited.items():
            counts[kind] += len(notes)
        return ", ".join(f"{count} {kind}" for kind, count in counts.items()) or "none"
