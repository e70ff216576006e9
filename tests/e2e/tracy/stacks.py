"""Call stacks, and the frames, symbols and machine code behind their addresses."""

import re
import struct
from dataclasses import dataclass, field

from .base import check, handles
from .names import Names
from .protocol import CODE_TRANSFER
from .records import Answer, Frame, Rejected, Symbol

MAX_STACKS = (1 << 24) - 1
MAX_SCRIPT_FRAMES = 64
MAX_CODE = 128 * 1024

# Frames of scripts have no address, so they are numbered from beyond the last one.
FIRST_SCRIPT_ADDRESS = 1 << 64

# The server drops inlined entries of these files from the inner end of a frame.
HIDDEN_FILES = re.compile(r"/(include/(\w*intrin|arm_neon)\.h|bits/atomic_base\.h|atomic)$")


@dataclass
class FrameReply:
    """A reply of several events that has begun."""

    address: int
    image: str
    left: int
    answer: Answer
    entries: list = field(default_factory=list)


class Stacks(Names):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.symbols, self.code, self.images = {}, {}, {}
        self.inlines_may_share = False
        self._payload, self._serial_stack = self._slot("a stack"), self._slot("a serial stack")
        self._stacks, self._script_addresses = {}, {}
        self._entries, self._addresses_asked = {}, set()
        self._frame_reply = None
        self._symbol_names = {}
        self._code_wanted, self._code_replies_due = {}, 0

    def frames_at(self, address):
        """The entries for an address, from the innermost inlined function outwards."""
        return self._entries[address]

    def names(self, stack):
        """The functions of a stack, outermost first, with the inlined ones."""
        return tuple(entry.function for address in reversed(stack) for entry in reversed(self._entries[address]))

    @handles("CallstackPayload")
    def _on_payload(self, event, key, data):
        self._payload.put(self._stacks.get(data) or self._add_stack(data))

    def _add_stack(self, data):
        check(data, "an empty call stack")
        check(len(data) % 8 == 0, f"a call stack of {len(data)} bytes is not made of whole addresses")
        return self._learn_stack(data, struct.unpack(f"<{len(data) // 8}Q", data))

    def _learn_stack(self, key, stack):
        check(len(self._stacks) < MAX_STACKS, "too many distinct call stacks")
        self._stacks[key] = stack
        known = self._entries if self.dialect.repeats_frame_queries else self._addresses_asked
        for address in stack:
            if address not in known:
                check(address >> 62 == address >> 60 & 3, f"the address {address:#x} would lose its top bits")
                self.query_frame(address)
        return stack

    @handles("CallstackAllocPayload")
    def _on_script_payload(self, event, key, data):
        check(data and data[0] <= MAX_SCRIPT_FRAMES, "a script's stack has no count, or more than 64 frames")
        stack = tuple(map(self._script_address, self._script_frames(data))) + (self._payload.item or ())
        check(stack, "an empty call stack")
        check(not (data[0] and self.dialect.aborts_on_script_frames), "a script's frame aborts this protocol's server")
        self._payload.item = self._stacks.get(stack) or self._learn_stack(stack, stack)

    def _script_frames(self, data):
        at = 1

        def take(size):
            nonlocal at
            at += size
            check(at <= len(data), "a script's stack is cut short")
            return data[at - size:at]

        for _ in range(data[0]):
            line = int.from_bytes(take(4), "little")
            function, file = (self._text(take(int.from_bytes(take(2), "little"))) for _ in range(2))
            yield Frame(function, file, line, 0)

    def _script_address(self, frame):
        address = self._script_addresses.setdefault(frame, FIRST_SCRIPT_ADDRESS + len(self._script_addresses))
        self._entries[address] = (frame,)
        self._addresses_asked.add(address)
        return address

    @handles("CallstackSerial")
    def _on_serial_stack(self, event):
        self._serial_stack.put(self._payload.take())

    @handles("Callstack|CallstackAlloc")
    def _on_thread_stack(self, event):
        self._current().next_stack.put(self._payload.take())

    def query_frame(self, address):
        answer = Answer()
        self._addresses_asked.add(address)
        self.queries.ask("CallstackFrame", address, note=answer)
        return answer

    @handles("CallstackFrameSize")
    def _on_frame_size(self, event, address, count):
        check(self._frame_reply is None, "the frame before this one lacks some of its entries")
        check(count > 0, "a frame with no entries")
        answer = self.queries.settle("CallstackFrame", address)
        self._frame_reply = FrameReply(address, self._first_string.take(), count, answer)

    @handles("CallstackFrame")
    def _on_frame_entry(self, event, line, symbol, size):
        reply = self._frame_reply
        check(reply is not None, "an entry that no CallstackFrameSize has announced")
        entry = Frame(self._first_string.take(), self._second_string.take(), line, symbol)
        reply.left -= 1
        if reply.entries or not reply.left or not HIDDEN_FILES.search(entry.file):
            reply.entries.append(entry)
            self._notice_symbol(entry, size, reply)
            self._notice_file(entry.file, reply.image)
        if not reply.left:
            self._end_frame(reply.address, tuple(reply.entries), reply)

    def _end_frame(self, address, entries, reply):
        first = self._entries.setdefault(address, entries)
        if first != entries:
            raise Rejected(f"the address {address:#x} changes its meaning from {first} to {entries}")
        self.images[address] = reply.image
        reply.answer.give(entries)
        self._frame_reply = None

    def _notice_symbol(self, entry, size, reply):
        if entry.symbol == 0:
            return
        name, is_inline = entry.function, reply.left > 0
        if entry.symbol not in self._symbol_names:
            self._symbol_names[entry.symbol] = name, is_inline
            self.queries.ask("Symbol", entry.symbol, note=(name, size, is_inline, reply.image))
        first, was_inline = self._symbol_names[entry.symbol]
        if first != name and not (self.inlines_may_share and (is_inline or was_inline)):
            raise Rejected(f"symAddr {entry.symbol:#x} is used for both {first!r} and {name!r}")

    @handles("SymbolInformation")
    def _on_symbol(self, event, line, symbol):
        name, size, is_inline, image = self.queries.settle("Symbol", symbol)
        file = self._first_string.take()
        self.symbols[symbol] = Symbol(name, file, line, size, is_inline)
        if self.welcome.flags & CODE_TRANSFER and 0 < size <= MAX_CODE:
            self.query_code(symbol, size)
        self._notice_file(file, image)

    def query_code(self, address, size):
        answer = Answer()
        self._code_wanted.setdefault((address, size), []).append(answer)
        self._code_replies_due += 1
        self.queries.ask("SymbolCode", address, size)
        return answer

    @handles("SymbolCode")
    def _on_code(self, event, address, data):
        answers = self._code_wanted.get((address, len(data)))
        check(answers, f"a reply that was not asked for: {len(data)} bytes of code at {address:#x}")
        answers.pop(0).give(data)
        self.code.setdefault(address, data)
        self._on_code_reply(event)

    @handles("AckSymbolCodeNotAvailable")
    def _on_code_reply(self, event):
        self.queries.settle("SymbolCode")
        self._code_replies_due -= 1
        # A refusal names no address, so which queries were refused is only known when every reply is in.
        if self._code_replies_due == 0:
            for answers in self._code_wanted.values():
                for answer in answers:
                    answer.give(None)
            self._code_wanted.clear()
