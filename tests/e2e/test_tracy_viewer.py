"""The viewer that judges limpet's Tracy feed is judged in turn: by scripted streams, and by Tracy's own client."""

import socket
import struct
import threading
from collections import Counter
from contextlib import contextmanager, suppress

import pytest

from feeds import fields
from harness import PROGRAMS, TIMEOUT
from real_client import build_with_client, survey
from tracy import PROTOCOLS, Judge, Refused, Rejected, Viewer
from tracy.protocol import BIAS_32, BIAS_64, QUERY
from tracy.script import CODE, SOURCES, Script
from tracy.traps import EDGES, TRAPS, asked, gpu_zone, plain_delta, sample, since, start

pytestmark = pytest.mark.plain_only

FIBER = 1 << 32


def judged(write, protocols=PROTOCOLS, **options):
    """For each protocol, a judge that has seen the stream come to a clean end."""
    judges = [write(start(protocol)).play(**options) for protocol in protocols]
    assert [judge.unfinished() for judge in judges] == [None] * len(protocols)
    return judges


@pytest.mark.parametrize("group", TRAPS)
def test_each_trap_is_rejected_for_its_own_reason(group):
    for reason, write, *protocols in TRAPS[group]:
        for protocol in protocols[0] if protocols else PROTOCOLS:
            print(protocol, reason)
            script = write(start(protocol))
            with pytest.raises(Rejected, match=reason):
                script.Terminate().start()


def test_what_stops_just_short_of_a_trap_is_accepted():
    for write, protocols in EDGES:
        judged(write, protocols)


@pytest.mark.parametrize(
    "reason, limit, step",
    [
        ("static source locations", 32765, lambda s, n: s.raw("LockMark", 1, 1, n)),
        ("allocated source locations", 32767, lambda s, n: s.location(n).raw("ZoneBeginAllocSrcLoc", 0)),
        ("threads and fibers", 65535, lambda s, n: s.raw("MemAlloc", 0, n, n, 0, 0)),
    ],
    ids=["static", "allocated", "threads"],
)
def test_a_table_takes_its_last_entry_and_no_more(reason, limit, step):
    for protocol in PROTOCOLS:
        script = start(protocol).LockAnnounce(1, 5, 1).LockWait(1, 1, 10).ZoneBegin(10, 1)
        judge = script.each(range(1, limit + 1), lambda n: step(script, n)).start()
        with pytest.raises(Rejected, match=reason):
            judge.feed(step(script, limit + 1).take())


def test_the_largest_tables_have_an_end_too(monkeypatch):
    monkeypatch.setattr("tracy.base.MAX_STRINGS", 1)
    monkeypatch.setattr("tracy.stacks.MAX_STACKS", 1)
    for protocol in PROTOCOLS:
        with pytest.raises(Rejected, match="distinct strings"):
            start(protocol).text("a").SecondStringData("b").start()
        with pytest.raises(Rejected, match="distinct call stacks"):
            sample(start(protocol), 8).stack(9).start()


def test_deltas_of_every_width_are_read_and_a_missing_bias_shows_at_the_horizon():
    times = [10]
    for gap in (BIAS_32 - 1, BIAS_32, BIAS_64 - 1, BIAS_64):
        times.append(times[-1] + gap)
    for judge in judged(lambda s: s.each(times, lambda time: sample(s, 8, time=time).ZoneBegin(time, 1).ZoneEnd(time))):
        assert [zone.end for zone in judge.zones] == [each.time for each in judge.samples] == times
    with pytest.raises(Rejected, match="without its bias"):
        plain_delta(start(82)).start(horizon=10**9)


def write_zones(s):
    s.ZoneBegin(10, 1).text("a").ZoneText().text("b").ZoneText().ZoneValue(7)
    s.stack(0x1001, 0x2000).Callstack().location("own", "named").ZoneBeginAllocSrcLocCallstack(20).ZoneEnd(30)
    s.FiberEnter(40, 5, 1).ZoneBegin(50, 2).text("renamed").ZoneName().FiberLeave(55, 1).ZoneEnd(60)
    return s.ThreadContext(2).FiberEnter(70, 5, 2).ZoneEnd(80).FiberLeave(90, 2)


def test_zones_and_their_stacks_are_resolved():
    for judge in judged(write_zones):
        assert fields(judge.zones, "name function file line thread start end depth text values stack") == [
            ("s101", "s101", "s99", 1, 1, 10, 60, 0, "a\nb", [7], ()),
            ("named", "own", "/s/own.c", 9, 1, 20, 30, 1, None, [], (0x1001, 0x2000)),
            ("renamed", "s102", "s99", 2, FIBER, 50, 80, 0, None, [], ()),
        ]
        assert judge.threads == {1: "thread1", 2: "thread2", FIBER: "fiber5"}
        assert judge.names((0x1001, 0x2000)) == ("f2000", "f1000", "inlined1000")
        assert judge.frames_at(0x2000) == (("f2000", "/s/2000.c", 3, 0x2000),)
        assert judge.symbols[0x1000] == ("f1000", "/s/1000.c", 1, 16, False) and judge.symbols[0x1001].is_inline
        assert (judge.code, judge.sources) == (CODE, SOURCES)


def write_memory_and_locks(s):
    s.stack(0x1000).CallstackSerial().MemAllocCallstack(10, 1, 8, 5, 1).MemNamePayload(5).MemAllocNamed(11, 2, 8, 6)
    s.MemFree(12, 2, 8).LockAnnounce(1, 5, 1, 1).text("table").LockName(1)
    s.LockWait(1, 1, 20).LockObtain(1, 1, 21).LockMark(1, 1, 2).LockSharedWait(2, 1, 22).LockRelease(1, 23)
    return s.LockSharedObtain(2, 1, 24).LockWait(1, 1, 25).LockSharedRelease(1, 26, 2)


def test_allocations_and_locks_are_followed():
    for judge in judged(write_memory_and_locks):
        assert fields(judge.allocations, "pool address size thread time freed stack") == [
            (None, 8, (1 << 32) + 5, 1, 10, 12, (0x1000,)),
            ("s5", 8, 6, 2, 11, None, ()),
        ]
        (lock,) = judge.locks
        assert (lock.name, lock.is_shared, lock.location.line, lock.events[1].mark.line) == ("table", True, 1, 2)
        assert lock.events[3:5] == [("release", 1, 23, None), ("shared obtain", 2, 24, None)]
        assert lock.waits == [(1, 20, 21, None), (2, 22, 24, 1), (1, 25, None, 2)]
    for judge in judged(lambda s: write_memory_and_locks(s).MemDiscard(30, 1, 5), since(74)):
        assert judge.allocations[1].freed == 30


def write_the_rest(s):
    s.ContextSwitch(10, 0, 1, 3).ContextSwitch(20, 1, 0, 3, 100, 104).ThreadWakeup(25, 1).ContextSwitch(30, 0, 1, 2)
    s.PlotConfig(5, 1).PlotDataInt(5, 10, -3).PlotDataDouble(5, 20, 0.5).text("about").MessageAppInfo(1)
    s.FrameMarkMsg(10, 0).FrameMarkMsgStart(20, 6).FrameMarkMsgEnd(30, 6).text("copied").MessageColor(10, b"\1\2\3")
    s.stack(0x1000).Callstack().MessageLiteralCallstack(20, 7 * 256 + 0x20 if s.dialect.has_message_meta else 7)
    return s.stack(0x2000).Callstack().CrashReport(40, 8).Crash()


def test_switches_plots_frames_messages_and_the_crash_are_kept():
    for judge in judged(write_the_rest):
        assert judge.switches == {1: [(10, 20, 3, 104), (30, None, 2, None)]}
        assert judge.external_names == {1: ("process", "thread1")}
        assert judge.plots == {"s5": ([(10, -3), (20, 0.5)], 1)} and judge.frames == {"Frame": [10], "s6": [20, 30]}
        assert fields(judge.messages, "time text color") == [(10, "copied", 0x030201), (20, "s7", None)]
        assert judge.names(judge.messages[1].stack) == ("f1000",) and judge.app_info == ["about"]
        assert fields([judge.crash], "thread time text stack") == [(1, 40, "s8", (0x2000,))]
    for judge in judged(lambda s: gpu_zone(s).GpuTime(1010, 1).GpuTime(1030, 2), since(69)):
        assert fields(judge.gpu_zones, "name cpu_start cpu_end start end") == [("s101", 10, 20, 15, 35)]


def write_script_frames(s):
    s.stack(0x1000).CallstackAllocPayload(0, b"\1" + struct.pack("<IH3sH1s", 4, 3, b"lua", 1, b"x")).CallstackAlloc()
    return s.ZoneBeginCallstack(10, 1).ZoneEnd(20)


def test_a_scripts_frames_lie_inside_the_native_ones():
    for judge in judged(write_script_frames, [protocol for protocol in PROTOCOLS if protocol != 76]):
        assert judge.names(judge.zones[0].stack) == ("f1000", "lua")


def test_leading_entries_of_atomics_are_dropped():
    script = asked(start(82), 8).entries(8, 2).entry("load", 9, file="/usr/include/c++/12/atomic").entry("f", 8)
    assert script.start().names((8,)) == ("f",)


def test_queries_keep_to_the_window_and_to_the_protocols_habits():
    for protocol in PROTOCOLS:
        judge = sample(start(protocol), 8, 8, 16, 24).start(window=3)
        queries = [(judge.dialect.queries[kind], key) for kind, key, _ in QUERY.iter_unpack(judge.take_queries())]
        assert queries == [("ThreadString", 1), ("CallstackFrame", 8), ("CallstackFrame", 8 if protocol <= 74 else 16)]
        assert write_zones(start(protocol).greet(exec_time=0)).play(window=1).sources == {}
        judge = write_zones(start(protocol).greet(flags=0)).play()
        assert (judge.code, judge.sources) == ({}, SOURCES if protocol <= 76 else {})


def test_the_end_is_not_clean_while_anything_is_left():
    for protocol in PROTOCOLS:
        assert "no Terminate" in start(protocol).start().unfinished()
        assert "1 ThreadString" in sample(start(protocol), 8).Terminate().start().unfinished()
        assert "'s101' is still open" in start(protocol).ZoneBegin(10, 1).play().unfinished()
        assert "a string is still filled" in start(protocol).text("a").play().unfinished()


def test_the_stream_may_be_cut_anywhere():
    script, judge = write_zones(start(82).greet(flags=1, timer_mul=0.5)), Judge(82)
    for byte in script.handshake() + script.take():
        judge.feed(bytes([byte]))
    assert [zone.end for zone in judge.zones] == [30, 15, 40] and judge.welcome.frames_elapsed == 5


@contextmanager
def serving(greeting, script=None):
    """Yields the port of a client that sends `greeting`, then answers from the script or else closes, and its log."""
    log = bytearray()

    def serve():
        with listener.accept()[0] as connection, connection.makefile("rb") as reader, suppress(ConnectionError):
            log.extend(reader.read(12))
            connection.sendall(greeting)
            while script and (query := reader.read(QUERY.size)):
                log.extend(query)
                connection.sendall(script.answer(query).take())

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(TIMEOUT)
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        yield listener.getsockname()[1], log
        thread.join(TIMEOUT)


def test_a_viewer_asks_and_finishes_over_a_socket():
    for protocol in PROTOCOLS:
        script = write_zones(start(protocol)).Terminate()
        with serving(script.handshake() + script.take(), script) as (port, log), Viewer(port, protocol) as viewer:
            assert viewer.welcome.program_name == "script" and viewer.read_until(lambda seen: seen.zones) is viewer
            assert (viewer.ask_source("/s/1000.c"), viewer.ask_source("/s/other.c")) == (b"int x;\n", None)
            assert (viewer.ask_code(0x1000, 16), viewer.ask_code(0x5000, 16)) == (CODE[0x1000], None)
            assert viewer.ask_frame(0x5000)[0].function == "f5000"
            assert viewer.finish().symbols[0x5000].name == "f5000"
        assert log[:12] == b"TracyPrf" + struct.pack("<I", protocol) and log[-13:] == bytes(13)


def test_a_viewer_never_hangs():
    with serving(b"\2") as (port, _), pytest.raises(Refused) as refusal:
        Viewer(port, 75)
    assert refusal.value.status == 2
    with serving(Script(82).handshake() + b"\1") as (port, _), Viewer(port, 82) as viewer:
        with pytest.raises(Rejected, match="closed the connection in the middle"):
            viewer.finish()
    script = start(82).ZoneBegin(10, 1).Terminate()
    with serving(script.handshake() + script.take(), script) as (port, _), Viewer(port, 82) as viewer:
        viewer.read_until(lambda seen: "still open" in seen.unfinished()).timeout = 0.1
        with pytest.raises(TimeoutError, match="still open"):
            viewer.finish()
    with socket.socket() as deaf, pytest.raises(TimeoutError, match="nobody listens"):
        deaf.bind(("127.0.0.1", 0))
        Viewer(deaf.getsockname()[1], 82, timeout=0.1)


@pytest.fixture
def seen(shop):
    return survey(shop, build_with_client(shop, "tracy_client.cpp", "-std=c++17"))


def functions(seen, item):
    return {name.partition("(")[0] for name in seen.names[item.stack]}


def test_tracys_own_client_is_accepted_and_understood(seen):
    assert Counter(fields(seen.zones, "name depth")) == {("work", 0): 1, ("step", 1): 100, ("transient", 0): 3}
    steps = [zone for zone in seen.zones if zone.name == "step"]
    assert fields(steps, "text values") == [("text", [i]) for i in range(100)]
    assert seen.threads[steps[0].thread] == "worker" and {"work", "step"} <= functions(seen, steps[0])
    blocks = Counter((block.pool, block.size, block.freed is None) for block in seen.allocations)
    assert blocks == {(None, 16, True): 25, (None, 16, False): 75, ("arena", 7, True): 2, ("arena", 7, False): 1}
    assert steps[0].start < seen.allocations[0].time < steps[0].end
    assert {"work", "step", "allocate"} <= functions(seen, seen.allocations[0])

    locks = [(lock.name, lock.is_shared, len(lock.events), len(lock.waits)) for lock in seen.locks]
    assert locks == [("std::mutex plain", False, 15, 5), ("the table", True, 15, 5)]
    assert seen.locks[0].events[1].mark.function == "use_locks"
    assert {name: len(marks) for name, marks in seen.frames.items()} == {"Frame": 3, "loading": 2}
    assert [value for _, value in seen.plots["steps"].points] == list(range(100))
    assert (seen.plots["bytes"].points[0][1], seen.plots["bytes"].format) == (2.5, 1)
    assert [message.text for message in seen.messages] == ["literal", "copied"] and seen.app_info == ["about"]
    assert [(zone.name, zone.end - zone.start) for zone in seen.gpu_zones] == [("draw", 1000)]

    source = PROGRAMS / "tracy_client.cpp"
    (address,) = (address for address, symbol in seen.symbols.items() if symbol.name == "main")
    assert len(seen.code[address]) == seen.symbols[address].size and seen.sources[str(source)] == source.read_bytes()
