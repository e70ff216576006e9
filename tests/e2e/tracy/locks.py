"""Locks: who waits for them, who holds them, and who lets go."""

from .base import check, handles
from .names import Names
from .records import Located, LockEvent, Rejected, Wait

MAX_LOCK_THREADS = 64
MAX_RECURSION = 255


class Lock(Located):
    """The kinds of event are "wait", "obtain" and "release", and the same with "shared " before them.

    Every wait is in `waits`, with None for its holder if the lock was free, and None for its end if it has none.
    `overlaps` counts the times that it was obtained against another holder. That is no fault, since Tracy's own
    client reports a release only after it has happened."""

    def __init__(self, location, is_shared, announced):
        self.location, self.is_shared = location, is_shared
        self.announced, self.terminated = announced, None
        self.events, self.waits, self.overlaps = [], [], 0
        self._threads, self._markable, self._waiting = set(), {}, {}
        self._writer, self._depth, self._readers = None, 0, []

    def __repr__(self):
        return f"<Lock {self.name!r} with {len(self.events)} events>"

    def _add(self, kind, thread, time):
        if self.events and time < self.events[-1].time:
            raise Rejected(f"time goes backwards in a lock, from {self.events[-1].time} to {time}")
        self._threads.add(thread)
        check(len(self._threads) <= MAX_LOCK_THREADS, "more than 64 threads use one lock")
        check(self.is_shared or not kind.startswith("shared"), "a shared event on a plain lock")
        if not kind.endswith("release"):
            self._markable[thread] = len(self.events)
        self.events.append(LockEvent(kind, thread, time, None))

    def _holder(self, is_reading):
        if self._depth:
            return self._writer
        return self._readers[0] if self._readers and not is_reading else None

    def wait(self, thread, time, is_reading):
        self._add("shared wait" if is_reading else "wait", thread, time)
        # Only an obtain ends a wait, so a second wait prolongs the first.
        if (thread, is_reading) not in self._waiting:
            self._waiting[thread, is_reading] = len(self.waits)
            self.waits.append(Wait(thread, time, None, self._holder(is_reading)))

    def obtain(self, thread, time, is_reading):
        self._add("shared obtain" if is_reading else "obtain", thread, time)
        index = self._waiting.pop((thread, is_reading), None)
        check(index is not None, "a lock is obtained without a wait by that thread")
        self.waits[index] = self.waits[index]._replace(end=time)
        self.overlaps += self._holder(is_reading) not in (None, thread)
        if is_reading:
            check(thread not in self._readers, "one thread read-locks twice")
            self._readers.append(thread)
        else:
            check(self._depth < MAX_RECURSION, "a lock is held more than 255 times over")
            self._writer, self._depth = thread, self._depth + 1

    def release(self, time):
        check(self._depth > 0, "a release of a lock that is not held")
        self._add("release", self._writer, time)
        self._depth -= 1

    def release_shared(self, thread, time):
        self._add("shared release", thread, time)
        check(thread in self._readers, "a shared release by a thread that holds no share")
        self._readers.remove(thread)

    def mark(self, thread, location):
        check(thread in self._markable, "a mark by a thread that has not waited for the lock")
        index = self._markable[thread]
        self.events[index] = self.events[index]._replace(mark=location)


class Locks(Names):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.locks = []
        self._locks = {}

    def _lock(self, number):
        if number not in self._locks:
            raise Rejected(f"lock {number} has not been announced")
        return self._locks[number]

    @handles("LockAnnounce")
    def _on_lock_announce(self, event, number, tick, key, is_shared):
        check(number not in self._locks, f"lock {number} is announced twice")
        check(is_shared <= 1, f"{is_shared} is not a kind of lock")
        self._locks[number] = Lock(self._static_location(key), bool(is_shared), self._time(tick))
        self.locks.append(self._locks[number])

    @handles("LockTerminate")
    def _on_lock_terminate(self, event, number, tick):
        self._lock(number).terminated = self._time(tick)

    @handles("LockName")
    def _on_lock_name(self, event, number):
        self._lock(number).own_name = self._first_string.take()

    @handles("LockWait|LockSharedWait")
    def _on_lock_wait(self, event, thread, number, delta):
        self._thread(thread)
        self._lock(number).wait(thread, self._serial_time(delta), event.name == "LockSharedWait")

    @handles("LockObtain|LockSharedObtain")
    def _on_lock_obtain(self, event, thread, number, delta):
        self._lock(number).obtain(thread, self._serial_time(delta), event.name == "LockSharedObtain")

    @handles("LockRelease")
    def _on_lock_release(self, event, number, delta):
        self._lock(number).release(self._serial_time(delta))

    @handles("LockSharedRelease")
    def _on_lock_shared_release(self, event, number, delta, thread):
        self._lock(number).release_shared(thread, self._serial_time(delta))

    @handles("LockMark")
    def _on_lock_mark(self, event, thread, number, key):
        self._lock(number).mark(thread, self._static_location(key))
