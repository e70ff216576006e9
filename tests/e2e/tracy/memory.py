"""Allocations and frees, in the default pool and in named ones."""

from .base import check, handles
from .names import check_key
from .protocol import IGNORE_MEMORY_FAULTS, ON_DEMAND
from .records import Allocation, Pool, Rejected
from .stacks import Stacks

MAX_SIZE = 1 << 47

# Addresses are stored in 56 bits with a sign, which cannot hold those in this range.
LOW_END, HIGH_START = 1 << 55, (1 << 64) - (1 << 55)


class Memory(Stacks):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.allocations = []
        self._default_pool, self._pools = Pool(), {}
        self._pool_key = self._slot("a pool's name")

    @handles("MemNamePayload")
    def _on_pool_name(self, event, key):
        check_key(key)
        self._pool_key.put(key)

    def _pool_for(self, event):
        if not event.has_pool:
            check(self._pool_key.item is None, "a pool's name was sent for an event that takes none")
            return self._default_pool
        key = self._pool_key.take()
        if key not in self._pools:
            self._pools[key] = Pool()
            self._resolve(key, self._pools[key], "name")
        return self._pools[key]

    def _advance(self, pool, time, thread):
        if time < pool.time:
            raise Rejected(f"time goes backwards in a pool, from {pool.time} to {time}")
        pool.time = time
        self._thread(thread)

    @handles("MemAlloc.*")
    def _on_allocation(self, event, delta, thread, address, size_low, size_high):
        pool, time, size = self._pool_for(event), self._serial_time(delta), size_low | size_high << 32
        stack = self._serial_stack.take() if event.has_stack else ()
        if not 0 < address < LOW_END or size >= MAX_SIZE:
            check(size < MAX_SIZE, f"the size {size} does not fit in 47 bits")
            check(not LOW_END <= address < HIGH_START, f"the address {address:#x} does not fit in 56 bits")
            # In a named pool an address may well be an offset.
            check(address or event.has_pool, "a failed allocation is reported, at address 0")
        self._advance(pool, time, thread)
        if address in pool.live:
            is_forgiven = self.dialect.can_forgive_double_allocation and self.welcome.flags & IGNORE_MEMORY_FAULTS
            check(is_forgiven, f"an allocation at {address:#x}, which is already live")
            self._free(pool, address, time, thread, ())
        pool.live[address] = allocation = Allocation(pool, address, size, thread, time, stack)
        self.allocations.append(allocation)

    @handles("MemFree.*")
    def _on_free(self, event, delta, thread, address):
        pool, time = self._pool_for(event), self._serial_time(delta)
        stack = self._serial_stack.take() if event.has_stack else ()
        if address in pool.live:
            self._advance(pool, time, thread)
            self._free(pool, address, time, thread, stack)
        elif address and not self.welcome.flags & (ON_DEMAND | IGNORE_MEMORY_FAULTS):
            raise Rejected(f"a free of {address:#x}, which is not live")

    def _free(self, pool, address, time, thread, stack):
        allocation = pool.live.pop(address)
        allocation.freed, allocation.free_thread, allocation.free_stack = time, thread, stack

    @handles("MemDiscard.*")
    def _on_discard(self, event, delta, thread, key):
        check(self._pool_key.item is None, "a pool's name was sent for an event that takes none")
        check(key in self._pools, "a discard of an unknown pool, which would shift every later serial time")
        pool, time = self._pools[key], self._serial_time(delta)
        stack = self._serial_stack.take() if event.has_stack else ()
        self._advance(pool, time, thread)
        for address in list(pool.live):
            self._free(pool, address, time, thread, stack)
