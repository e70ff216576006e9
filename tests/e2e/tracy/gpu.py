"""GPU contexts, and zones whose times come later than they do."""

import math

from .base import MAX_TIME, check, handles
from .records import GpuZone
from .stacks import Stacks

CALIBRATED = 1


class GpuContext:
    def __init__(self, thread, period, flags, api):
        self.name, self.thread, self.period, self.api = None, thread, period, api
        self.is_calibrated = bool(flags & CALIBRATED)
        self.open_zones, self.pending = {}, {}
        self._rate = 1

    def _nanoseconds(self, gpu_tick):
        return gpu_tick if self.period == 1 else int(gpu_tick * self.period)

    def synchronize(self, gpu_tick, time):
        self._gpu_origin, self._origin = self._nanoseconds(gpu_tick), time
        self._last_tick = self._wrap = self._wraps = 0

    def calibrate(self, gpu_tick, time, elapsed):
        gpu_elapsed = self._nanoseconds(gpu_tick) - self._gpu_origin
        check(self.is_calibrated, "a calibration of a context that was created without that flag")
        check(gpu_elapsed > 0 and elapsed > 0, "a calibration over no time")
        self._rate, self._gpu_origin, self._origin = elapsed / gpu_elapsed, self._nanoseconds(gpu_tick), time

    def time(self, gpu_tick):
        # The server takes a long step backwards for a counter that has wrapped.
        if gpu_tick < self._last_tick - (1 << 31):
            self._wrap, self._wraps = self._wrap or 1 << self._last_tick.bit_length(), self._wraps + 1
        self._last_tick = gpu_tick
        elapsed = self._nanoseconds(gpu_tick + self._wrap * self._wraps) - self._gpu_origin
        return self._origin + int(elapsed * self._rate)

    def await_time(self, query, zone, is_end):
        check(query not in self.pending, f"GPU query {query} is used again before its time has come")
        self.pending[query] = zone, is_end


class Gpu(Stacks):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.gpu_contexts, self.gpu_zones = {}, []
        self._gpu_tick = 0

    def _gpu(self, context):
        check(context in self.gpu_contexts, f"GPU context {context} is unknown")
        return self.gpu_contexts[context]

    def _cpu_time(self, event, delta):
        return self._serial_time(delta) if event.is_serial else self._thread_time(delta)

    @handles("GpuNewContext")
    def _on_gpu_context(self, event, tick, gpu_tick, thread, period, context, flags, api):
        check(context not in self.gpu_contexts, f"GPU context {context} is created twice")
        check(1 <= api <= self.dialect.highest_gpu_api, f"GPU API {api} is unknown to this protocol")
        check(0 < period < math.inf, f"a GPU tick of {period} ns")
        self.gpu_contexts[context] = GpuContext(thread, period, flags, api)
        self.gpu_contexts[context].synchronize(gpu_tick, self._time(tick))

    @handles("GpuContextName")
    def _on_gpu_name(self, event, context):
        self._gpu(context).name = self._first_string.take()

    @handles("GpuCalibration")
    def _on_gpu_calibration(self, event, gpu_tick, tick, elapsed, context):
        self._gpu(context).calibrate(gpu_tick, self._time(tick), elapsed)

    @handles("GpuTimeSync")
    def _on_gpu_sync(self, event, gpu_tick, tick, context):
        self._gpu(context).synchronize(gpu_tick, self._time(tick))

    @handles("GpuZoneBegin.*")
    def _on_gpu_begin(self, event, delta, thread, query, context, key=None):
        gpu, stack = self._gpu(context), ()
        if event.has_stack:
            stack = (self._serial_stack if event.is_serial else self._current().next_stack).take()
        # A context that belongs to one thread files its zones under thread 0.
        open_zones = gpu.open_zones.setdefault(0 if gpu.thread else thread, [])
        location, time = self._location_for(event, key), self._cpu_time(event, delta)
        zone = GpuZone(location, context, gpu.thread or thread, time, len(open_zones), stack)
        gpu.await_time(query, zone, False)
        open_zones.append(zone)
        self.gpu_zones.append(zone)

    @handles("GpuZoneEnd.*")
    def _on_gpu_end(self, event, delta, thread, query, context):
        gpu = self._gpu(context)
        check(not (gpu.thread and thread), "the end of a GPU zone must have thread 0, as its context has a thread")
        check(gpu.open_zones.get(thread), "no GPU zone is open")
        zone = gpu.open_zones[thread].pop()
        zone.cpu_end = self._cpu_time(event, delta)
        check(zone.cpu_start <= zone.cpu_end, "a GPU zone ends before it begins, by the CPU's clock")
        gpu.await_time(query, zone, True)

    @handles("GpuTime")
    def _on_gpu_time(self, event, delta, query, context):
        gpu = self._gpu(context)
        check(query in gpu.pending, f"a time for GPU query {query}, which no zone waits for")
        self._gpu_tick += delta
        (zone, is_end), time = gpu.pending.pop(query), gpu.time(self._gpu_tick)
        check(0 <= time < MAX_TIME, f"the GPU time, {time} ns, is before initBegin or does not fit in 47 bits")
        if not is_end:
            zone.start = time
            return
        check(zone.start is not None, "the time of a GPU zone's end comes before that of its begin")
        check(zone.start <= time, "a GPU zone ends before it begins, by the GPU's clock")
        check(not self.dialect.aborts_on_gpu_zones, "a finished GPU zone aborts this protocol's tracy-capture")
        zone.end = time

    @handles("GpuAnnotationName")
    def _on_gpu_annotation_name(self, event, note, context):
        self._gpu(context)
        self._first_string.take()
