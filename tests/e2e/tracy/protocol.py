"""Tracy's wire format as data: the events, the queries, and how the protocols differ."""

import struct
from dataclasses import dataclass
from functools import cache

PROTOCOLS = (63, 64, 69, 74, 76, 82)

GREETING = b"TracyPrf"
ACCEPTED = 1
ON_DEMAND, IGNORE_MEMORY_FAULTS, CODE_TRANSFER = 1, 2, 4
QUERY = struct.Struct("<BQI")
ON_DEMAND_PAYLOAD = struct.Struct("<QQ")

MAX_FRAME = 262144
MAX_COMPRESSED_FRAME = 263188

# What protocol 82 takes off a delta that is too large for 16 or 32 bits, and off a length too large for 8.
BIAS_32, BIAS_64, LENGTH_BIAS = 1 << 16, (1 << 16) + (1 << 32), 1 << 8
BIASED = ("ZoneBegin", "ZoneBeginCallstack", "ZoneEnd", "CallstackSample", "CallstackSampleContextSwitch")

WELCOME = (
    "timer_mul:d init_begin:q init_end:q delay:Q resolution:Q epoch:Q exec_time:Q pid:Q sampling_period:q flags:B "
    "cpu_arch:B cpu_manufacturer:12s cpu_id:I program_name:64s host_info:1024s"
)

# A field is a name and a code of the struct module. dT, dS, dC and dG are deltas from the thread's, the serial, the
# context switches' and the GPU's reference. A last field called "length" counts the bytes that follow the event.
LOCK = "thread:I lock:I dS:q"
ALLOCATION = "dS:q thread:I address:Q size_low:I size_high:H"
FREE = "dS:q thread:I address:Q"
GPU = "thread:I query:H context:B"

# In the order of their type bytes. Name@N exists from protocol N on. A layout of None is never sent.
EVENTS = (
    ("ZoneText ZoneName", ""),
    ("Message", "tick:q meta:B"),
    ("MessageColor", "tick:q color:3s meta:B"),
    ("MessageCallstack", "tick:q meta:B"),
    ("MessageColorCallstack", "tick:q color:3s meta:B"),
    ("MessageAppInfo", "tick:q"),
    ("ZoneBeginAllocSrcLoc ZoneBeginAllocSrcLocCallstack", "dT:q"),
    ("CallstackSerial Callstack CallstackAlloc", ""),
    ("CallstackSample", "thread:I dC:q"),
    ("CallstackSample32@82", "thread:I dC:I"),
    ("CallstackSample16@82", "thread:I dC:H"),
    ("CallstackSampleContextSwitch", "thread:I dC:q"),
    ("CallstackSampleContextSwitch32@82", "thread:I dC:I"),
    ("CallstackSampleContextSwitch16@82", "thread:I dC:H"),
    ("FrameImage", "frame:I width:H height:H flip:B"),
    ("ZoneBegin", "dT:q location:Q"),
    ("ZoneBegin32@82", "dT:I location:Q"),
    ("ZoneBegin16@82", "dT:H location:Q"),
    ("ZoneBeginCallstack", "dT:q location:Q"),
    ("ZoneBeginCallstack32@82", "dT:I location:Q"),
    ("ZoneBeginCallstack16@82", "dT:H location:Q"),
    ("ZoneEnd", "dT:q"),
    ("ZoneEnd32@82", "dT:I"),
    ("ZoneEnd16@82", "dT:H"),
    ("LockWait LockObtain", LOCK),
    ("LockRelease", "lock:I dS:q"),
    ("LockSharedWait LockSharedObtain", LOCK),
    ("LockSharedRelease", "lock:I dS:q thread:I"),
    ("LockName", "lock:I"),
    ("MemAlloc MemAllocNamed", ALLOCATION),
    ("MemFree MemFreeNamed", FREE),
    ("MemAllocCallstack MemAllocCallstackNamed", ALLOCATION),
    ("MemFreeCallstack MemFreeCallstackNamed", FREE),
    ("MemDiscard@74 MemDiscardCallstack@74", "dS:q thread:I pool:Q"),
    ("GpuZoneBegin GpuZoneBeginCallstack", f"dT:q {GPU} location:Q"),
    ("GpuZoneBeginAllocSrcLoc GpuZoneBeginAllocSrcLocCallstack GpuZoneEnd", f"dT:q {GPU}"),
    ("GpuZoneBeginSerial GpuZoneBeginCallstackSerial", f"dS:q {GPU} location:Q"),
    ("GpuZoneBeginAllocSrcLocSerial GpuZoneBeginAllocSrcLocCallstackSerial GpuZoneEndSerial", f"dS:q {GPU}"),
    ("PlotDataInt", "name:Q dT:q value:q"),
    ("PlotDataFloat", "name:Q dT:q value:f"),
    ("PlotDataDouble", "name:Q dT:q value:d"),
    ("ContextSwitch", "dC:q old:I new:I cpu:B reason:B state:B c_state:B new_priority:b old_priority:b"),
    ("ThreadWakeup", "dC:q thread:I cpu:B reason:b increment:b"),
    ("GpuTime", "dG:q query:H context:B"),
    ("GpuContextName", "context:B"),
    ("GpuAnnotationName@76", "note:q context:B"),
    ("CallstackFrameSize", "address:Q count:B"),
    ("SymbolInformation", "line:I symbol:Q"),
    ("ExternalNameMetadata SymbolCodeMetadata SourceCodeMetadata", None),
    ("FiberEnter", "dT:q fiber:Q thread:I group:i"),
    ("FiberLeave", "dT:q thread:I"),
    ("SectionEnter@82", "dT:q section:I category:H"),
    ("SectionLeave@82", "dT:q section:I"),
    ("SectionSetup@82", "category:H"),
    ("Terminate KeepAlive", ""),
    ("ThreadContext", "thread:I"),
    ("GpuCalibration", "gpu_tick:q tick:q elapsed:q context:B"),
    ("GpuTimeSync@69", "gpu_tick:q tick:q context:B"),
    ("Crash", ""),
    ("CrashReport", "tick:q text:Q"),
    ("ZoneValidation", "check:I"),
    ("ZoneColor", "color:3s"),
    ("ZoneValue", "value:Q"),
    ("FrameMarkMsg FrameMarkMsgStart FrameMarkMsgEnd", "tick:q name:Q"),
    ("FrameVsync", "tick:q display:I"),
    ("SourceLocation", "name:Q function:Q file:Q line:I color:3s"),
    ("LockAnnounce", "lock:I tick:q location:Q is_shared:B"),
    ("LockTerminate", "lock:I tick:q"),
    ("LockMark", "thread:I lock:I location:Q"),
    ("MessageLiteral", "tick:q text:Q"),
    ("MessageLiteralColor", "tick:q color:3s text:Q"),
    ("MessageLiteralCallstack", "tick:q text:Q"),
    ("MessageLiteralColorCallstack", "tick:q color:3s text:Q"),
    ("GpuNewContext", "tick:q gpu_tick:q thread:I period:f context:B flags:B api:B"),
    ("CallstackFrame", "line:I symbol:Q size:I"),
    ("SysTimeReport", "tick:q percent:f"),
    ("SysPowerReport@64", "tick:q energy:Q name:Q"),
    ("TidToPid", "thread:Q pid:Q"),
    ("HwSampleCpuCycle HwSampleInstructionRetired HwSampleCacheReference", "address:Q tick:q"),
    ("HwSampleCacheMiss HwSampleBranchRetired HwSampleBranchMiss", "address:Q tick:q"),
    ("PlotConfig", "name:Q format:B step:B fill:B color:I"),
    ("ParamSetup", "index:I name:Q kind:B value:i"),
    ("AckServerQueryNoop", ""),
    ("AckSourceCodeNotAvailable", "query:I"),
    ("AckSymbolCodeNotAvailable", ""),
    ("CpuTopology", "package:I die:I core:I cpu:I"),
    ("SingleStringData SecondStringData", "length:H"),
    ("SingleStringData8@82 SecondStringData8@82", "length:B"),
    ("MemNamePayload", "pool:Q"),
    ("ThreadGroupHint@69", "thread:I group:i"),
    ("GpuZoneAnnotation@76", f"note:q value:d {GPU}"),
    ("StringData ThreadName PlotName SourceLocationPayload", "key:Q length:H"),
    ("CallstackPayload CallstackAllocPayload FrameName", "key:Q length:H"),
    ("FrameImageData", "key:Q length:I"),
    ("ExternalName ExternalThreadName", "key:Q length:H"),
    ("SymbolCode SourceCode", "key:Q length:I"),
    ("FiberName", "key:Q length:H"),
)

# The last protocol with the layout, the events, and the layout.
OLD_LAYOUTS = (
    (76, "Message MessageCallstack", "tick:q"),
    (76, "MessageColor MessageColorCallstack", "tick:q color:3s"),
    (76, "CallstackSample CallstackSampleContextSwitch", "dC:q thread:I"),
    (69, "ContextSwitch", "dC:q old:I new:I cpu:B reason:B state:B"),
    (69, "ThreadWakeup", "dC:q thread:I"),
    (64, "FiberEnter", "dT:q fiber:Q thread:I"),
    (64, "CpuTopology", "package:I core:I cpu:I"),
)

QUERIES = (
    "Terminate String ThreadString SourceLocation PlotName FrameName Parameter FiberName {} "
    "Symbol SymbolCode SourceCode DataTransfer DataTransferPart"
)


class Layout:
    def __init__(self, text):
        pairs = [field.split(":") for field in text.split()]
        self.fields = [name for name, _ in pairs]
        self.struct = struct.Struct("<" + "".join(code for _, code in pairs))


class Event:
    """An event as one protocol has it. `newest_fields` are its fields in the newest protocol."""

    def __init__(self, number, name, layout, newest_layout):
        self.number, self.name = number, name
        self.layout, self.newest_fields = Layout(layout), Layout(newest_layout).fields
        self.family = name.rstrip("0123456789")
        self.width = name[len(self.family):]
        self.has_stack = "Callstack" in name
        self.has_pool = name.endswith("Named")
        self.has_own_location = "AllocSrcLoc" in name
        self.is_serial = name.endswith("Serial")


@dataclass(frozen=True)
class Dialect:
    protocol: int
    welcome: Layout
    events: dict
    queries: list
    is_biased: bool
    has_message_meta: bool
    highest_gpu_api: int
    aborts_on_gpu_zones: bool
    aborts_on_script_frames: bool
    repeats_frame_queries: bool
    sources_need_code_transfer: bool
    can_forgive_double_allocation: bool
    can_forgive_frame_end: bool


def events_of(protocol):
    old = {name: layout for last, names, layout in OLD_LAYOUTS if protocol <= last for name in names.split()}
    words = [(word.partition("@"), layout) for names, layout in EVENTS for word in names.split()]
    present = [(name, layout) for (name, _, first), layout in words if protocol >= int(first or 0)]
    return {
        name: Event(number, name, old.get(name, layout), layout)
        for number, (name, layout) in enumerate(present)
        if layout is not None
    }


@cache
def dialect_of(protocol):
    middle = "Disconnect CallstackFrame ExternalName" if protocol <= 64 else "ExternalName Disconnect CallstackFrame"
    return Dialect(
        protocol=protocol,
        welcome=Layout(WELCOME if protocol <= 74 else WELCOME.replace("delay:Q", "")),
        events=events_of(protocol),
        queries=QUERIES.format(middle).split(),
        is_biased=protocol >= 82,
        has_message_meta=protocol >= 82,
        highest_gpu_api={63: 5, 64: 5, 69: 5, 74: 8, 76: 9, 82: 10}[protocol],
        aborts_on_gpu_zones=protocol <= 64,
        aborts_on_script_frames=protocol == 76,
        repeats_frame_queries=protocol <= 74,
        sources_need_code_transfer=protocol >= 82,
        can_forgive_double_allocation=protocol >= 82,
        can_forgive_frame_end=protocol >= 69,
    )
