"""Zones from other languages, in Tracy Socket Server's packets."""

import os
import signal
import socket
import struct
import sys
from contextlib import contextmanager

import pytest

from attaching import needs_root
from feeds import NEWEST, replay, serving
from harness import ROOT, TIMEOUT
from instrumented import free_port, repairs
from puffin import read_file, scopes_of
from tracy import Viewer


def packet(payload):
    return struct.pack(">I", len(payload)) + payload


def step(kind, name, thread, form):
    units = name if isinstance(name, bytes) else name.encode("utf-16-le")
    return packet(struct.pack("<Bi", kind, len(units) // 2) + units + struct.pack(form, thread))


def begin(name, thread=1, form="<q"):
    return step(1, name, thread, form)


def end(thread=1, form="<q"):
    return step(0, "ignored", thread, form)


JAVA_FRAME, README_FRAME = bytes.fromhex("00000005 03 00000000"), packet(b"\3")


def connect(port):
    return socket.create_connection(("127.0.0.1", port), TIMEOUT)


def send(port, data):
    with connect(port) as client:
        client.sendall(data)


@contextmanager
def listening(shop, *options):
    """With no program. The capture is whole once the block is left."""
    with serving(shop, *shop.recorder("--zone-socket=0", *options)) as limpet:
        while "Ctrl-C" not in limpet.stderr.readline():
            assert limpet.poll() is None
        yield limpet
        limpet.send_signal(signal.SIGINT)
        limpet.said = limpet.stderr.read()
        assert limpet.wait(TIMEOUT) == 0


def test_both_dialects_split_anywhere(shop):
    data = begin("java") + begin("größe 🐚") + end() + begin("readme", -7, "<i") + JAVA_FRAME + end(-7, "<i")
    data += README_FRAME + begin(b"a\0\0\xd8b\0\0\0\0\xdc") + end() + end()
    with listening(shop) as limpet, connect(limpet.port) as client:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for byte in data:
            client.send(bytes([byte]))
    capture = shop.capture()
    nested = {("java", "größe 🐚"), ("java", "a\ufffdb\ufffd\ufffd")}
    assert set(capture.stacks("zone-time")) == {("java",), ("readme",), *nested}
    assert (capture.json["frames"]["count"], capture.json["complete"], capture.warnings) == (2, True, [])
    threads = [thread["name"] for thread in capture.json["processes"][0]["threads"]]
    assert threads == ["client 1, thread 1", "client 1, thread -7"] and "4 calls of 4 zones" in limpet.said


def test_many_clients_at_once_and_brief_ones(shop):
    with listening(shop) as limpet:
        clients = [connect(limpet.port) for _ in range(200)]
        for data in begin("outer"), (begin("inner") + end()) * 500, end():
            for client in clients:
                client.sendall(data)
        for _ in range(50):
            send(limpet.port, begin("brief") + end())
    for client in clients:
        client.close()
    assert shop.capture().counts == {"outer": 200, "inner": 100000, "brief": 50} and shop.capture().warnings == []


@pytest.mark.parametrize(
    "data, words",
    [
        (packet(b""), "too short"),
        (packet(b"\1\5\0\0\0a\0"), "too short"),
        (packet(b"\1\xff\xff\xff\xff" + bytes(8)), "too short"),
        (packet(b"\0" + bytes(4)), "too short"),
        (packet(b"\1" + bytes(4 + 6)), "thread id of 6 bytes"),
        (packet(b"\2" + bytes(12)), "unknown type 2"),
        (struct.pack("<I", 13), "big-endian\n"),
        (b"GET / HTTP/1.1\r\n", "the most is 65536"),
    ],
)
def test_a_bad_packet_closes_that_client_alone(shop, data, words):
    with listening(shop) as limpet, connect(limpet.port) as good, connect(limpet.port) as bad:
        good.sendall(begin("good"))
        bad.sendall(begin("open") + data)
        assert bad.recv(1) == b"" and words in limpet.stderr.readline()
        good.sendall(end())
    assert shop.capture().counts == {"good": 1, "open": 1}
    assert shop.capture().warnings == ["bad-packet", "zone-left-open"]


def test_a_client_that_vanishes_has_its_zones_closed(shop):
    with listening(shop) as limpet:
        send(limpet.port, end() + begin("a") + begin("b") + begin("c", 2) + begin("cut")[:-3])
        assert "only a part" in limpet.stderr.readline()
    assert shop.capture().counts == {"a": 1, "b": 1, "c": 1}
    assert repairs(shop.capture()).items() >= {("stray-zone-end", 1), ("zone-left-open", 3)}


def test_a_zone_that_is_under_way_at_ctrl_c_is_no_fault(shop):
    with listening(shop) as limpet:
        client = connect(limpet.port)
        client.sendall(begin("under way"))
    client.close()
    assert (shop.capture().counts, shop.capture().warnings) == ({"under way": 1}, [])


def test_the_report_when_no_client_came(shop):
    with listening(shop) as limpet:
        pass
    assert "0 calls of 0 zones\n" in limpet.said
    assert ["zone-socket"] in map(str.split, shop.capture().report("--view", "processes").splitlines())


def test_the_example_joins_its_programs_timeline(shop):
    port = str(free_port())
    command = sys.executable, ROOT / "examples" / "zone_client.py", port
    assert "nobody listens" in shop.run(*command, status=1).stderr
    capture = shop.record(*command, options=[f"--zone-socket={port}", "--leaks"])
    assert (capture.counts, capture.json["frames"]["count"]) == ({"update": 10, "physics": 10}, 10)
    assert "zone_client.py" in capture.run.stderr and capture.json["heap"]["unscanned_processes"] == 0
    viewer = replay(shop, capture)
    assert (len(viewer.zones), len(viewer.frames["Frame"])) == (20, 10)
    assert viewer.allocations[0].time < viewer.zones[0].start and len(viewer.allocations) > 100
    shop.limpet("export", "--format", "puffin", "-o", "out", capture.path)
    assert len(scopes_of(read_file(shop.folder / "out"))) == 20
    shop.limpet("check", "--max-peak", "1G", "--process", "python*", capture.path)


def test_a_viewer_sees_it_live_with_no_program(shop):
    port = free_port()
    with listening(shop, "--tracy=0", f"--zone-socket={port}") as limpet:
        with Viewer(limpet.port, NEWEST) as viewer:
            send(port, begin("live") + end() + JAVA_FRAME)
            viewer.read_until(lambda seen: seen.frames and [zone.name for zone in seen.zones] == ["live"])


def test_a_pause(shop):
    with listening(shop, "--paused") as limpet, connect(limpet.port) as client:
        client.sendall(begin("unseen") + JAVA_FRAME)
        send(limpet.port, packet(b""))
        limpet.stderr.readline()
        shop.limpet("ctl", str(limpet.pid), "resume")
        client.sendall(begin("seen") + end() + end())
    assert shop.capture().counts == {"seen": 1} and "stray-zone-end" not in shop.capture().warnings


@needs_root
def test_another_user_is_refused(shop):
    with listening(shop) as limpet:
        os.seteuid(65534)
        try:
            stranger = connect(limpet.port)
        finally:
            os.seteuid(0)
        with stranger:
            assert "refused a client of user 65534" in limpet.stderr.readline()


def test_only_ipv4(shop):
    with listening(shop, "--ipv4") as limpet:
        listeners = shop.run("ss", "-Hltn", f"sport = :{limpet.port}").stdout.splitlines()
    assert [line.split()[3] for line in listeners] == [f"127.0.0.1:{limpet.port}"]
