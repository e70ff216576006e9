"""Strings, source locations and source files, which events name by key and replies fill in."""

import struct
from functools import partial

from .base import Base, check, color_of, handles
from .protocol import CODE_TRANSFER
from .records import Answer, Location

MAX_KEY = 1 << 56
MAX_STATIC_LOCATIONS = 32765
MAX_ALLOCATED_LOCATIONS = 32767


def check_key(key):
    check(0 < key < MAX_KEY, f"the key {key:#x} is 0, or does not fit in 56 bits")


class Names(Base):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.sources = {}
        self._strings, self._string_users = {}, {}
        self._static_locations, self._allocated_locations = {}, {}
        self._location = self._slot("a source location")
        self._files_seen = set()
        self._source_queries = 0

    def _resolve(self, key, record, attribute):
        """Sets the attribute to the key's string, now or when it is known."""
        self._with_string(key, partial(setattr, record, attribute))

    def _with_string(self, key, use):
        if key in self._strings:
            return use(self._strings[key])
        if key not in self._string_users:
            check_key(key)
            self.queries.ask("String", key)
        self._string_users.setdefault(key, []).append(use)

    def _define(self, key, data):
        """Strings and the names of plots and frames share one table, where the first text stays."""
        text = self._text(data)
        first = self._strings.setdefault(key, text)
        check(first == text, f"the key {key:#x} stands for both {first!r} and {text!r}")
        return text

    @handles("StringData")
    def _on_string_data(self, event, key, data):
        self.queries.settle("String", key)
        text = self._define(key, data)
        for use in self._string_users.pop(key):
            use(text)

    def _static_location(self, key):
        location = self._static_locations.get(key)
        if location is None:
            check(key != 0, "the key of a source location is 0")
            check(len(self._static_locations) < MAX_STATIC_LOCATIONS, "too many static source locations")
            location = self._static_locations[key] = Location()
            self.queries.ask("SourceLocation", key, note=location)
        return location

    def _location_for(self, event, key):
        return self._location.take() if event.has_own_location else self._static_location(key)

    @handles("SourceLocation")
    def _on_location(self, event, name, function, file, line, color):
        location = self.queries.settle("SourceLocation")
        location.line, location.color = line, color_of(color)
        if name:
            self._resolve(name, location, "name")
        self._resolve(file, location, "file")
        self._with_string(file, self._notice_file)
        self._resolve(function, location, "function")

    @handles("SourceLocationPayload")
    def _on_location_payload(self, event, key, data):
        if data not in self._allocated_locations:
            check(len(self._allocated_locations) < MAX_ALLOCATED_LOCATIONS, "too many allocated source locations")
            parts = data[8:].split(b"\0", 2)
            check(len(parts) == 3, "a source location lacks the NUL after its function or its file")
            function, file, name = map(self._text, parts)
            color, line = struct.unpack_from("<II", data)
            self._allocated_locations[data] = Location(name or None, function, file, line, color)
            self._notice_file(file)
        self._location.put(self._allocated_locations[data])

    def _notice_file(self, path, image=None):
        """Asks as a server on another machine does, which finds no file on its own disk."""
        if path in self._files_seen:
            return
        self._files_seen.add(path)
        may_ask = self.welcome.flags & CODE_TRANSFER or not self.dialect.sources_need_code_transfer
        if may_ask and self.welcome.exec_time:
            self.query_source(path, image)

    def query_source(self, path, image=None):
        if image is not None:
            self.queries.transfer(image)
        self.queries.transfer(path)
        answer = Answer()
        self.queries.ask("SourceCode", self._source_queries, note=(path, answer))
        self._source_queries += 1
        return answer

    @handles("SourceCode|AckSourceCodeNotAvailable")
    def _on_source(self, event, query, data=None):
        path, answer = self.queries.settle("SourceCode", query)
        answer.give(data)
        if data is not None:
            self.sources[path] = data

    @handles("AckServerQueryNoop")
    def _on_acknowledgement(self, event):
        self.queries.settle("DataTransfer")
