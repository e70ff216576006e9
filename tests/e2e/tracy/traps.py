"""Tiny streams that the viewer must reject, and some at the very edge that it must accept.

Each is written to a Script that has selected thread 1. A trap is its reason, its stream, and perhaps its protocols."""

import math

import lz4.block

from .protocol import IGNORE_MEMORY_FAULTS, MAX_FRAME, ON_DEMAND, PROTOCOLS
from .script import ORIGIN, Script, framed


def since(first):
    return tuple(protocol for protocol in PROTOCOLS if protocol >= first)


def until(last):
    return tuple(protocol for protocol in PROTOCOLS if protocol <= last)


def idle_frame(script, size):
    return framed(lz4.block.compress(bytes([script.dialect.events["KeepAlive"].number]) * size, store_size=False))


def lock(script, is_shared=0):
    return script.LockAnnounce(1, 5, 1, is_shared)


def hold(script, thread=1):
    return script.LockWait(thread, 1, 10).LockObtain(thread, 1, 10)


def share(script):
    return script.LockSharedWait(1, 1, 10).LockSharedObtain(1, 1, 10)


def gpu(script, thread=0):
    return script.GpuNewContext(5, 1000, thread, 1.0, 0, 0, 2)


def gpu_zone(script):
    return gpu(script).GpuZoneBegin(10, 1, 1, 0, 1).GpuZoneEnd(20, 1, 2, 0)


def sample(script, *addresses, time=10):
    return script.stack(*addresses).CallstackSample(1, time)


def asked(script, *addresses):
    """Leaves a query open for each address."""
    return sample(script, *addresses).flush()


def asked_for_code(script):
    return asked(script, 8).entries(8, 1).entry("f", 8, 4).flush().text("f.c").SymbolInformation(1, 8).flush()


def image(script, frame):
    return script.FrameImageData(0, bytes(8)).FrameImage(frame, 4, 4)


def plain_delta(script):
    return script.raw("ZoneBegin", ORIGIN + 10, 1)


def start(protocol):
    return Script(protocol).ThreadContext(1)


FRAMING = [
    ("timerMul", lambda s: s.greet(timer_mul=0.0)),
    ("initBegin is not above 0", lambda s: s.greet(init_begin=0)),
    ("program_name has no NUL", lambda s: s.greet(program_name=b"x" * 64)),
    ("host_info has no NUL", lambda s: s.greet(host_info=b"x" * 1024)),
    ("unknown flags", lambda s: s.greet(flags=32)),
    ("unknown architecture", lambda s: s.greet(cpu_arch=5)),
    ("compressed size is 263189", lambda s: s.unframed((263189).to_bytes(4, "little"))),
    ("compressed size is 0", lambda s: s.unframed(bytes(4))),
    ("no LZ4 block", lambda s: s.unframed(framed(b"\x50abc"))),
    ("more than 262144 bytes", lambda s: s.unframed(idle_frame(s, MAX_FRAME + 1))),
    ("past the end of its frame", lambda s: s.put(bytes([s.dialect.events["ZoneValue"].number, 0])).flush()),
    ("past the end of its frame", lambda s: s.raw("CallstackPayload", 0, 16, tail=bytes(8)).flush()),
    ("unknown type byte 200", lambda s: s.put(bytes([200]))),
    ("unknown type byte", lambda s: s.put(bytes([s.dialect.events["FiberEnter"].number - 1]))),
]

STRINGS = [
    ("has a NUL in it", lambda s: s.text("a\0")),
    ("256 too large", lambda s: s.raw("SingleStringData", 3, tail=b"abc"), since(82)),
    ("256 too large", lambda s: s.raw("SingleStringData", 3, tail=b"abc").stack(*range(1, 40)), since(82)),
    ("more than 65,535 bytes", lambda s: s.raw("SingleStringData", 65280, tail=b"x" * 65536), since(82)),
    # A length that has wrapped leaves the rest of the string to be read as events.
    ("unknown type byte", lambda s: s.raw("SingleStringData", 0, tail=b"\xc3\xa9" * 32768), until(76)),
    ("slot for a string is filled twice", lambda s: s.text("a").text("b")),
    ("slot for a string is filled twice", lambda s: asked(s, 8).text("a").entries(8, 1)),
    ("slot for a second string is filled twice", lambda s: s.SecondStringData("a").SecondStringData("b")),
    ("slot for a string is empty", lambda s: s.Message(10)),
    ("does not fit in 56 bits", lambda s: s.PlotDataInt(1 << 56, 10, 0)),
    ("key 0x0 is 0", lambda s: s.MessageLiteral(10, 0)),
    ("stands for both", lambda s: s.PlotDataInt(5, 10).CrashReport(10, 5).flush().PlotName(5, "a").StringData(5, "b")),
]

ZONES = [
    ("no ThreadContext", lambda s: Script(s.protocol).ZoneBegin(10, 1)),
    ("thread 0", lambda s: s.ThreadContext(0).ZoneBegin(10, 1)),
    ("before initBegin", lambda s: s.ZoneBegin(-1, 1)),
    ("does not fit in 47 bits", lambda s: s.ZoneBegin(1 << 47, 1)),
    ("ZoneEnd(16|32)?: no zone is open", lambda s: s.ZoneEnd(10)),
    ("no zone is open", lambda s: s.ZoneBegin(10, 1).ThreadContext(2).ZoneEnd(20)),
    ("ZoneText: no zone is open", lambda s: s.text("a").ZoneText()),
    ("ZoneName: no zone is open", lambda s: s.text("a").ZoneName()),
    ("ZoneValue: no zone is open", lambda s: s.ZoneValue(1)),
    ("ZoneColor: no zone is open", lambda s: s.ZoneColor(b"abc")),
    ("validation id", lambda s: s.ZoneValidation(1).ZoneBegin(10, 1).ZoneValidation(2).ZoneEnd(20)),
    ("validation id", lambda s: s.ZoneValidation(1).ZoneBegin(10, 1).ZoneValue(1)),
    ("before it begins", lambda s: s.ZoneBegin(10, 1).ZoneEnd(9)),
    ("before it begins", lambda s: plain_delta(s).ThreadContext(1).ZoneEnd(20), since(82)),
    ("out of order", lambda s: s.ZoneBegin(10, 1).ZoneEnd(20).ZoneBegin(19, 1)),
    ("out of order", lambda s: s.ZoneBegin(10, 1).ZoneBegin(9, 1)),
    ("not nested", lambda s: s.ZoneBegin(10, 1).ZoneBegin(11, 1).ZoneEnd(20).ZoneEnd(19)),
    ("key of a source location is 0", lambda s: s.ZoneBegin(10, 0)),
    ("slot for a source location is empty", lambda s: s.ZoneBeginAllocSrcLoc(10)),
    ("slot for a source location is filled twice", lambda s: s.location("a").location("b")),
    ("lacks the NUL", lambda s: s.SourceLocationPayload(0, bytes(8) + b"f\0file")),
    ("not in a fiber", lambda s: s.FiberLeave(10, 1)),
    ("not in a fiber", lambda s: s.FiberEnter(10, 5, 1).FiberLeave(11, 1).FiberLeave(12, 1)),
    ("has not been seen", lambda s: s.ThreadGroupHint(1, 3), since(69)),
    ("entered twice", lambda s: s.text("a").SectionEnter(10, 1).text("a").SectionEnter(11, 1), since(82)),
    ("left twice", lambda s: s.SectionLeave(10, 1).SectionLeave(11, 1), since(82)),
    ("section 1 ends before", lambda s: s.SectionLeave(10, 1).text("a").SectionEnter(11, 1), since(82)),
]

MEMORY = [
    ("already live", lambda s: s.MemAlloc(10, 1, 8).MemAlloc(11, 2, 8)),
    ("already live", lambda s: s.greet(flags=ON_DEMAND).MemAlloc(10, 1, 8).MemAlloc(11, 1, 8)),
    ("already live", lambda s: s.greet(flags=IGNORE_MEMORY_FAULTS).MemAlloc(10, 1, 8).MemAlloc(11, 1, 8), until(76)),
    ("already live", lambda s: s.MemNamePayload(5).MemAllocNamed(10, 1, 0).MemNamePayload(5).MemAllocNamed(11, 1, 0)),
    ("failed allocation", lambda s: s.MemAlloc(10, 1, 0)),
    ("not live", lambda s: s.MemFree(10, 1, 8)),
    ("not live", lambda s: s.MemAlloc(10, 1, 8).MemNamePayload(5).MemFreeNamed(11, 1, 8)),
    ("backwards in a pool", lambda s: s.MemAlloc(10, 1, 8).MemAlloc(9, 2, 16)),
    ("backwards in a pool", lambda s: s.MemAlloc(10, 1, 8).MemFree(9, 1, 8)),
    ("does not fit in 56 bits", lambda s: s.MemAlloc(10, 1, 1 << 55)),
    ("size .* does not fit", lambda s: s.MemAlloc(10, 1, 8, 0, 1 << 15)),
    ("slot for a pool's name is empty", lambda s: s.MemAllocNamed(10, 1, 8)),
    ("slot for a pool's name is filled twice", lambda s: s.MemNamePayload(5).MemNamePayload(5)),
    ("takes none", lambda s: s.MemNamePayload(5).MemAlloc(10, 1, 8)),
    ("takes none", lambda s: s.MemNamePayload(5).MemDiscard(10, 1, 5), since(74)),
    ("unknown pool", lambda s: s.MemDiscard(10, 1, 5), since(74)),
]

LOCKS = [
    ("not been announced", hold),
    ("not been announced", lambda s: s.LockTerminate(1, 10)),
    ("announced twice", lambda s: lock(lock(s).LockTerminate(1, 5))),
    ("not a kind of lock", lambda s: lock(s, 2)),
    ("without a wait", lambda s: lock(s).LockWait(2, 1, 10).LockObtain(1, 1, 10)),
    ("without a wait", lambda s: lock(s, 1).LockWait(1, 1, 10).LockSharedObtain(1, 1, 10)),
    ("not held", lambda s: hold(lock(s)).LockRelease(1, 11).LockRelease(1, 12)),
    ("backwards in a lock", lambda s: hold(lock(s)).LockWait(2, 1, 9)),
    ("shared event on a plain lock", lambda s: share(lock(s))),
    ("read-locks twice", lambda s: share(share(lock(s, 1)))),
    ("holds no share", lambda s: share(lock(s, 1)).LockSharedRelease(1, 11, 2)),
    ("has not waited", lambda s: hold(lock(s)).LockMark(2, 1, 1)),
    ("more than 64 threads", lambda s: lock(s).each(range(1, 66), lambda thread: s.LockWait(thread, 1, 10))),
    ("more than 255", lambda s: lock(s).each(range(256), lambda _: hold(s))),
]

STACKS = [
    ("empty call stack", lambda s: s.stack()),
    ("empty call stack", lambda s: s.raw("CallstackPayload", 0, 8192 * 8 % 65536, tail=bytes(8192 * 8))),
    ("empty call stack", lambda s: s.CallstackAllocPayload(0, b"\0")),
    ("whole addresses", lambda s: s.CallstackPayload(0, bytes(9))),
    ("lose its top bits", lambda s: s.stack(1 << 63)),
    ("more than 64 frames", lambda s: s.CallstackAllocPayload(0, b"\x41" + bytes(8 * 65))),
    ("script's frame aborts", lambda s: s.CallstackAllocPayload(0, b"\1" + bytes(8)), (76,)),
    ("cut short", lambda s: s.CallstackAllocPayload(0, b"\1" + bytes(7))),
    ("slot for a stack is filled twice", lambda s: s.stack(8).stack(8)),
    ("slot for a stack is empty", lambda s: s.CallstackSample(1, 10)),
    ("slot for a serial stack is empty", lambda s: s.stack(8).MemAllocCallstack(10, 1, 8)),
    ("slot for a serial stack is filled twice", lambda s: s.stack(8).CallstackSerial().stack(8).CallstackSerial()),
    ("slot for a thread's stack is empty", lambda s: s.stack(8).Callstack().ThreadContext(2).ZoneBeginCallstack(9, 1)),
    ("slot for a thread's stack is filled twice", lambda s: s.stack(8).Callstack().stack(8).Callstack()),
]

REPLIES = [
    ("StringData: .* not asked for", lambda s: s.StringData(5, "a")),
    ("StringData: .* not asked for", lambda s: s.CrashReport(10, 5).StringData(5, "a")),
    ("StringData: .* not asked for", lambda s: s.CrashReport(10, 5).flush().StringData(5, "a").StringData(5, "a")),
    ("StringData: .* not asked for", lambda s: s.PlotDataInt(5, 10).flush().StringData(5, "a")),
    ("Noop: .* not asked for", lambda s: s.CrashReport(10, 5).flush().AckServerQueryNoop()),
    ("ThreadName: .* not asked for", lambda s: s.FiberEnter(10, 5, 1).flush().ThreadName(5, "a")),
    ("FrameName: .* not asked for", lambda s: s.FrameName(5, "a")),
    ("SourceLocation: .* not asked for", lambda s: s.SourceLocation(0, 1, 2, 3, b"abc")),
    ("SourceCode: .* not asked for", lambda s: s.SourceCode(0, "a")),
    ("SymbolInformation: .* not asked for", lambda s: s.text("a").SymbolInformation(1, 8)),
    ("SymbolCodeNotAvailable: .* not asked for", lambda s: s.AckSymbolCodeNotAvailable()),
    ("not asked for: 3 bytes of code", lambda s: asked_for_code(s).SymbolCode(8, "abc")),
    ("ExternalThreadName: .* not asked for", lambda s: s.ExternalThreadName(1, "a")),
    ("named twice", lambda s: s.ContextSwitch(10, 0, 1).flush().ExternalThreadName(1, "a").ExternalThreadName(1, "a")),
    ("no ExternalThreadName", lambda s: s.ContextSwitch(10, 0, 1).flush().ExternalName(1, "a")),
    ("CallstackFrameSize: .* not asked for", lambda s: asked(s, 8).entries(9, 1)),
    ("no entries", lambda s: asked(s, 8).entries(8, 0)),
    ("lacks some of its entries", lambda s: asked(s, 8, 9).entries(8, 2).entry("f", 8).entries(9, 1)),
    ("no CallstackFrameSize", lambda s: asked(s, 8).entries(8, 1).entry("f", 8).entry("g", 9)),
    ("used for both 'f' and 'g'", lambda s: asked(s, 8, 9).entries(8, 1).entry("f", 8).entries(9, 1).entry("g", 8)),
    ("used for both", lambda s: asked(s, 8).entries(8, 2).entry("inlined", 8).entry("f", 8)),
    ("its meaning", lambda s: asked(s, 8, 8).entries(8, 1).entry("f", 0).entries(8, 1).entry("g", 0), until(74)),
    ("not asked for", lambda s: asked(s, 8, 8).entries(8, 1).entry("f", 0).entries(8, 1), since(76)),
]

CPU = [
    ("the same time", lambda s: sample(sample(s, 8), 8)),
    ("the same time", lambda s: sample(s, 8).stack(8).CallstackSampleContextSwitch(1, 10)),
    ("backwards in the samples", lambda s: sample(sample(s, 8), 8, time=9)),
    ("last switched in", lambda s: s.ContextSwitch(10, 0, 1).ContextSwitch(11, 2, 0)),
    ("last switched in", lambda s: s.ContextSwitch(10, 0, 1).ContextSwitch(11, 0, 2)),
    ("backwards on CPU", lambda s: s.ContextSwitch(10, 0, 1).ContextSwitch(9, 1, 0)),
    ("switched in twice", lambda s: s.ContextSwitch(10, 0, 1, 0).ContextSwitch(11, 0, 1, 1)),
    ("switched out twice", lambda s: s.ContextSwitch(10, 0, 1).ContextSwitch(11, 1, 0).ContextSwitch(12, 1, 0, 1)),
    ("but runs on", lambda s: s.ContextSwitch(10, 0, 1, 0).ContextSwitch(11, 1, 0, 1)),
    ("before it was switched out", lambda s: s.ContextSwitch(5, 0, 1).ContextSwitch(9, 1, 0).ContextSwitch(8, 0, 1, 1)),
    ("backwards in the CPU usage", lambda s: s.SysTimeReport(10).SysTimeReport(9)),
    ("described twice", lambda s: s.CpuTopology().CpuTopology()),
]

NOTES = [
    ("plot value of nan", lambda s: s.PlotDataDouble(5, 10, math.nan)),
    ("plot value of inf", lambda s: s.PlotDataFloat(5, 10, math.inf)),
    ("not a plot format", lambda s: s.PlotConfig(5, 4)),
    ("not later", lambda s: s.text("a").Message(10).text("b").Message(10)),
    ("no message's meta", lambda s: s.text("a").Message(10, 0x60), since(82)),
    ("never started", lambda s: s.FrameMarkMsgEnd(10, 5)),
    ("never started", lambda s: s.greet(flags=ON_DEMAND).FrameMarkMsgEnd(10, 5), until(64)),
    ("both plain marks and starts", lambda s: s.FrameMarkMsg(10, 5).FrameMarkMsgStart(11, 5)),
    ("both plain marks and starts", lambda s: s.FrameMarkMsgStart(10, 0)),
    ("started twice", lambda s: s.FrameMarkMsgStart(10, 5).FrameMarkMsgStart(11, 5)),
    ("ended twice", lambda s: s.FrameMarkMsgStart(10, 5).FrameMarkMsgEnd(11, 5).FrameMarkMsgEnd(12, 5)),
    ("backwards in a set of frames", lambda s: s.FrameMarkMsg(10, 5).FrameMarkMsg(9, 5)),
    ("backwards in a set of frames", lambda s: s.FrameMarkMsg(0, 0)),
    ("two images", lambda s: image(image(s, 1), 1)),
    ("not an image", lambda s: s.FrameImageData(0, bytes(8)).FrameImage(1, 8, 4)),
    ("slot for a frame's image is empty", lambda s: s.FrameImage(1, 4, 4)),
]

GPU = [
    ("context 0 is unknown", lambda s: s.GpuZoneBegin(10, 1, 1, 0, 1)),
    ("created twice", lambda s: gpu(gpu(s))),
    ("API .* is unknown", lambda s: s.GpuNewContext(5, 0, 0, 1.0, 0, 0, s.dialect.highest_gpu_api + 1)),
    ("a GPU tick of", lambda s: s.GpuNewContext(5, 0, 0, 0.0, 0, 0, 1)),
    ("without that flag", lambda s: gpu(s).GpuCalibration(2000, 10, 5)),
    ("over no time", lambda s: s.GpuNewContext(5, 1000, 0, 1.0, 0, 1, 2).GpuCalibration(1000, 10, 5)),
    ("used again", lambda s: gpu(s).GpuZoneBegin(10, 1, 1, 0, 1).GpuZoneEnd(20, 1, 1, 0)),
    ("no zone waits for", lambda s: gpu(s).GpuTime(1010, 1)),
    ("no GPU zone is open", lambda s: gpu(s).GpuZoneBegin(10, 1, 1, 0, 1).GpuZoneEndSerial(20, 2, 2, 0)),
    ("must have thread 0", lambda s: gpu(s, 1).GpuZoneBegin(10, 1, 1, 0, 1).GpuZoneEnd(20, 1, 2, 0)),
    ("by the CPU's clock", lambda s: gpu(s).GpuZoneBegin(10, 1, 1, 0, 1).GpuZoneEnd(9, 1, 2, 0)),
    ("comes before that of its begin", lambda s: gpu_zone(s).GpuTime(1010, 2)),
    ("by the GPU's clock", lambda s: gpu_zone(s).GpuTime(1010, 1).GpuTime(1009, 2)),
    ("GPU time, -1 ns", lambda s: gpu_zone(s).GpuTime(994, 1)),
    ("finished GPU zone aborts", lambda s: gpu_zone(s).GpuTime(1010, 1).GpuTime(1020, 2), until(64)),
]

TRAPS = {
    "framing": FRAMING,
    "strings": STRINGS,
    "zones": ZONES,
    "memory": MEMORY,
    "locks": LOCKS,
    "stacks": STACKS,
    "replies": REPLIES,
    "cpu": CPU,
    "notes": NOTES,
    "gpu": GPU,
}

# Each with its protocols.
EDGES = [
    (lambda s: s.unframed(idle_frame(s, MAX_FRAME)), PROTOCOLS),
    (lambda s: s.each((0, 255, 256, 65535), lambda size: s.text("x" * size).MessageAppInfo(10)), PROTOCOLS),
    (lambda s: s.ZoneBegin(0, 1).ZoneEnd(0).ZoneBegin(0, 1).ZoneEnd((1 << 47) - 1), PROTOCOLS),
    (lambda s: s.ZoneValidation(1).ZoneBegin(10, 1).ZoneValidation(1).ZoneEnd(20), PROTOCOLS),
    (lambda s: s.MemFree(10, 1, 0).MemAlloc(10, 1, (1 << 64) - 8, 0xFFFFFFFF, 0x7FFF), PROTOCOLS),
    (lambda s: s.MemAlloc(10, 1, 8).MemNamePayload(5).MemAllocNamed(9, 1, 8), PROTOCOLS),
    (lambda s: s.greet(flags=ON_DEMAND).MemFree(10, 1, 8), PROTOCOLS),
    (lambda s: s.greet(flags=IGNORE_MEMORY_FAULTS).MemFree(10, 1, 8), PROTOCOLS),
    (lambda s: s.greet(flags=IGNORE_MEMORY_FAULTS).MemAlloc(10, 1, 8).MemAlloc(11, 1, 8), since(82)),
    (lambda s: s.greet(flags=ON_DEMAND).FrameMarkMsgEnd(10, 5), since(69)),
    (lambda s: lock(s).each(range(1, 65), lambda thread: s.LockWait(thread, 1, 10)), PROTOCOLS),
    (lambda s: lock(s).each(range(255), lambda _: hold(s)), PROTOCOLS),
    (lambda s: hold(hold(lock(s)), 2).LockRelease(1, 11).LockRelease(1, 12), PROTOCOLS),
    (lambda s: sample(s, 0xFFFFFFFF81000000, *[8] * 8190), since(76)),
    (lambda s: image(image(s, 1), 2), PROTOCOLS),
    (lambda s: s.ZoneBegin(10, 1).Crash(), PROTOCOLS),
]
