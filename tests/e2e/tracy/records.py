"""What a viewer hands to a test. Times are nanoseconds from initBegin. A name is None until its reply has come."""

from collections import namedtuple
from dataclasses import dataclass, field


class Rejected(Exception):
    """The stream would stop, crash or mislead Tracy's server."""


class Refused(Exception):
    """The handshake was answered with a status other than "accepted"."""

    def __init__(self, status):
        super().__init__(f"the handshake was refused with status {status}")
        self.status = status


Sample = namedtuple("Sample", "thread time stack")
Switch = namedtuple("Switch", "start end cpu state")
Wakeup = namedtuple("Wakeup", "thread time")
LockEvent = namedtuple("LockEvent", "kind thread time mark")
Wait = namedtuple("Wait", "thread start end holder")
Frame = namedtuple("Frame", "function file line symbol")
Symbol = namedtuple("Symbol", "name file line size is_inline")
ExternalName = namedtuple("ExternalName", "process thread")
Plot = namedtuple("Plot", "points format")


@dataclass(slots=True)
class Location:
    name: str = None
    function: str = None
    file: str = None
    line: int = None
    color: int = None


class Located:
    """Shows the fields of a location, which may be answered long after the zone is seen."""

    __slots__ = ()
    own_name = None

    @property
    def name(self):
        return self.own_name if self.own_name is not None else self.location.name or self.location.function

    @property
    def function(self):
        return self.location.function

    @property
    def file(self):
        return self.location.file

    @property
    def line(self):
        return self.location.line


@dataclass(slots=True)
class Zone(Located):
    location: Location
    thread: int
    start: int
    depth: int
    stack: tuple
    end: int = None
    own_name: str = None
    text: str = None
    values: list = field(default_factory=list)
    color: int = None


@dataclass(slots=True)
class GpuZone(Located):
    location: Location
    context: int
    thread: int
    cpu_start: int
    depth: int
    stack: tuple
    cpu_end: int = None
    start: int = None
    end: int = None


@dataclass(slots=True)
class Pool:
    name: str = None
    live: dict = field(default_factory=dict, repr=False, compare=False)
    time: int = field(default=0, repr=False, compare=False)


@dataclass(slots=True)
class Allocation:
    owner: Pool
    address: int
    size: int
    thread: int
    time: int
    stack: tuple
    freed: int = None
    free_thread: int = None
    free_stack: tuple = ()

    @property
    def pool(self):
        return self.owner.name


@dataclass(slots=True)
class Message:
    thread: int
    time: int
    text: str
    stack: tuple
    color: int = None
    severity: int = None


@dataclass(slots=True)
class Crash:
    thread: int
    time: int
    text: str
    stack: tuple


@dataclass(slots=True)
class Section:
    text: str = None
    category: int = None
    start: int = None
    end: int = None


@dataclass(slots=True)
class Answer:
    """The reply to a query, once it has come. The value stays None if the client has nothing to give."""

    has_come: bool = False
    value: object = None

    def give(self, value):
        self.has_come, self.value = True, value
