"""What all kinds of event share: clocks, threads, holding slots, and the limits of Tracy's tables."""

from .queries import Queries
from .records import Rejected

MAX_TIME = 1 << 47
MAX_THREADS = 65535
MAX_STRINGS = (1 << 24) - 1


def handles(pattern):
    """Marks a method as the handler of the events whose names, less any width, match. It is given the event, then
    the fields that the newest protocol has. Those that an older one lacks are None."""

    def mark(method):
        method.pattern = pattern
        return method

    return mark


def check(condition, reason):
    if not condition:
        raise Rejected(reason)


def color_of(rgb):
    return int.from_bytes(rgb, "little")


class Slot:
    """Holds one item, from the event that brings it to the event that uses it."""

    def __init__(self, what):
        self.what, self.item = what, None

    def put(self, item):
        if self.item is not None:
            raise Rejected(f"the slot for {self.what} is filled twice")
        self.item = item

    def take(self):
        item, self.item = self.item, None
        if item is None:
            raise Rejected(f"the slot for {self.what} is empty")
        return item


class Thread:
    """A thread or a fiber."""

    def __init__(self, number):
        self.number = number
        self.fiber = None
        self.open_zones, self.open_checks, self.next_check = [], [], 0
        self.next_stack = Slot("a thread's stack")
        self.zone_time, self.message_time, self.sample_time = 0, -1, -1


class Base:
    def __init__(self, dialect, window, horizon):
        self.dialect, self.protocol = dialect, dialect.protocol
        self.queries = Queries(dialect, window)
        self.welcome = None
        self.threads = {}
        self._end_of_time = MAX_TIME if horizon is None else min(horizon, MAX_TIME)
        self._thread_tick = self._serial_tick = self._switch_tick = 0
        self._context = None
        self._thread_states = {}
        self._texts = {}
        self._slots = []
        self._first_string, self._second_string = self._slot("a string"), self._slot("a second string")

    def _slot(self, what):
        self._slots.append(Slot(what))
        return self._slots[-1]

    def _begin(self):
        """Called once the welcome is known."""
        self._origin, self._scale = self.welcome.init_begin, self.welcome.timer_mul

    def _time(self, tick):
        time = int((tick - self._origin) * self._scale)
        if not 0 <= time < self._end_of_time:
            check(time >= 0, f"the time is {-time} ns before initBegin")
            check(time < MAX_TIME, f"the time, {time} ns, does not fit in 47 bits")
            hint = "; a delta without its bias comes 4,295,032,832 ticks late" * self.dialect.is_biased
            raise Rejected(f"the time, {time} ns, is beyond the horizon{hint}")
        return time

    def _thread_time(self, delta):
        self._thread_tick += delta
        return self._time(self._thread_tick)

    def _serial_time(self, delta):
        self._serial_tick += delta
        return self._time(self._serial_tick)

    def _switch_time(self, delta):
        self._switch_tick += delta
        return self._time(self._switch_tick)

    def _text(self, data):
        text = self._texts.get(data)
        if text is None:
            hint = "; is its length 256 too large?" * self.dialect.is_biased
            check(b"\0" not in data, f"a string has a NUL in it{hint}: {data[:60]!r}")
            check(len(self._texts) < MAX_STRINGS, "too many distinct strings")
            text = self._texts[data] = data.decode(errors="surrogateescape")
        return text

    def _thread(self, number):
        return self._thread_states.get(number) or self._add_thread(number, "ThreadString", number)

    def _add_thread(self, number, query, key):
        check(number != 0, "thread 0 stands for no thread")
        check(len(self.threads) < MAX_THREADS, f"more than {MAX_THREADS} threads and fibers")
        self.threads[number] = None
        self.queries.ask(query, key, note=number)
        thread = self._thread_states[number] = Thread(number)
        return thread

    def _current(self):
        check(self._context is not None, "no ThreadContext has been sent")
        thread = self._thread(self._context)
        return thread.fiber or thread

    @handles("ThreadContext")
    def _on_thread_context(self, event, thread):
        self._context, self._thread_tick = thread, 0

    @handles("ThreadName|FiberName")
    def _on_thread_name(self, event, key, data):
        number = self.queries.settle("ThreadString" if event.name == "ThreadName" else "FiberName", key)
        self.threads[number] = self._text(data)

    @handles("ThreadGroupHint")
    def _on_group_hint(self, event, thread, group):
        check(thread in self.threads, f"a group hint for thread {thread}, which has not been seen")

    @handles("SingleStringData|SecondStringData")
    def _on_string(self, event, data):
        check(len(data) <= 0xFFFF, "a string of more than 65,535 bytes")
        slot = self._first_string if event.family == "SingleStringData" else self._second_string
        slot.put(self._text(data))
