"""Viewers come and go, and no peer can harm the program or another viewer."""

import os
import random
import signal
import socket
import struct
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from feeds import NEWEST, recording, replay, replaying, serving, step, steps_in
from harness import AGENT, TIMEOUT, wait_until
from tracy import PROTOCOLS, Refused, Viewer

HELLO = b"TracyPrf" + struct.pack("<I", NEWEST)


def read_to_the_end(peer):
    peer.settimeout(TIMEOUT)
    try:
        return b"".join(iter(lambda: peer.recv(65536), b""))
    except ConnectionResetError:
        return b""


@pytest.fixture
def capture(shop):
    return shop.record(shop.build("in_steps.c"), input="100\n")


def test_each_viewer_gets_the_history_whenever_it_comes(shop):
    with recording(shop, shop.build("in_steps.c")) as limpet:
        step(limpet, 100)
        with Viewer(limpet.port, PROTOCOLS[0]) as leaving:
            leaving.read_until(lambda viewer: len(viewer.allocations) >= 100)
        staying = Viewer(limpet.port, PROTOCOLS[2])
        step(limpet, 20)
        late = Viewer(limpet.port, NEWEST).read_until(lambda viewer: len(viewer.allocations) >= 120)
        step(limpet, 3)
        limpet.stdin.close()
        assert steps_in(staying.finish()) == steps_in(late.finish()) == 123
        assert limpet.wait() == 0


def test_a_stalled_viewer_holds_up_neither_the_program_nor_its_end(shop):
    with recording(shop, shop.build("in_steps.c")) as limpet, Viewer(limpet.port, NEWEST):
        step(limpet, 3000000)
        limpet.stdin.close()
        assert limpet.wait(TIMEOUT) == 0
    assert shop.capture().under("step") == 3000000


def test_limpet_waits_for_a_viewer_that_has_everything_or_for_ctrl_c(shop):
    with recording(shop, "sh", "-c", "exit 7", options=["--wait-viewer"]) as limpet:
        Viewer(limpet.port, NEWEST).close()
        assert Viewer(limpet.port, NEWEST).finish().welcome.program_name == "sh"
        assert limpet.wait(TIMEOUT) == 7
    with serving(shop, *shop.recorder("--tracy=0", "--wait-viewer"), "sh", "-c", "exit 7") as limpet:
        wait_until(lambda: "Ctrl-C" in limpet.stderr.readline())
        limpet.send_signal(signal.SIGINT)
        assert limpet.wait(TIMEOUT) == 7 and "limpet serve --tracy" in limpet.stderr.read()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_limpet_waits_for_no_viewer_once_it_is_told_to_end(shop, number):
    with recording(shop, shop.build("in_steps.c"), options=["--wait-viewer"]) as limpet:
        step(limpet, 10)
        limpet.send_signal(number)
        assert limpet.wait(TIMEOUT) == -number
    assert shop.capture().under("step") == 10


def test_limpet_waits_for_no_viewer_of_a_process_that_never_ran(shop):
    done = shop.run(*shop.recorder("-q", "--tracy=0", "--wait-viewer", "--process", "other"), "true")
    assert "no process matches" in done.stderr


def test_a_viewer_that_is_behind_at_the_end_gets_everything(shop):
    with recording(shop, shop.build("in_steps.c")) as limpet, Viewer(limpet.port, NEWEST) as viewer:
        step(limpet, 100000)
        viewer.read_until(lambda _: len(viewer.allocations) >= 90000)
        limpet.stdin.close()
        time.sleep(4)  # as if the rest were on its way through a slow tunnel
        assert steps_in(viewer.finish()) == 100000


def test_a_daemon_is_shown_and_not_the_parent_that_it_left(shop):
    with recording(shop, shop.build("puppet.c"), options=["--wait-children"]) as limpet:
        step(limpet, "da")
        viewer = Viewer(limpet.port, NEWEST)
        viewer.read_until(lambda _: viewer.allocations)
        limpet.stdin.close()
        assert 4321 in [block.size for block in viewer.finish().allocations]
    assert replay(shop, shop.capture()).welcome.pid == viewer.welcome.pid


def test_without_the_launcher(shop):
    environment = {**os.environ, "LD_PRELOAD": str(AGENT), "LIMPET_OPTIONS": "-o test.limpet --tracy=0"}
    with serving(shop, shop.build("in_steps.c"), env=environment) as program:
        viewer = Viewer(program.port, NEWEST)
        step(program, 50)
        program.stdin.close()
        assert steps_in(viewer.finish()) == 50 and program.wait() == 0


def listeners_at(port):
    lines = (line.split() for name in ("tcp", "tcp6") for line in Path("/proc/net", name).read_text().splitlines())
    return {words[1][:-5] for words in lines if words[1].endswith(f":{port:04X}") and words[3] == "0A"}


def test_a_busy_port_moves_on_and_only_loopback_is_bound(shop, capture):
    with replaying(shop, capture) as first:
        with serving(shop, *shop.recorder("-q", "-o", "other", f"--tracy={first.port}"), "cat") as second:
            assert first.port < second.port < first.port + 20 and "is busy" in second.said
        assert listeners_at(first.port) - {"00000000000000000000000001000000"} == {"0100007F"}
        has_ipv6 = len(listeners_at(first.port)) == 2
        for host in ["127.0.0.1", *(["::1", "::ffff:127.0.0.1"] if has_ipv6 else [])]:
            assert steps_in(Viewer(first.port, NEWEST, host).finish()) == 100


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to be two users")
@pytest.mark.parametrize(
    "options, is_let_in", [([], False), (["--allow-user", "nobody"], True), (["--allow-user=*"], True)]
)
def test_another_user_needs_permission(shop, capture, options, is_let_in):
    with replaying(shop, capture, *options) as server:
        os.seteuid(65534)
        try:
            peer = socket.create_connection(("127.0.0.1", server.port))
        finally:
            os.seteuid(0)
        with peer:
            if is_let_in:
                peer.sendall(HELLO)
                assert peer.recv(1) == b"\1"
            else:
                assert read_to_the_end(peer) == b"" and "--allow-user 65534" in server.stderr.readline()


@pytest.mark.parametrize("protocol", [0, 66, 83])
def test_an_unknown_protocol_is_refused_and_the_known_ones_are_named(shop, protocol):
    with recording(shop, "cat") as limpet:
        with pytest.raises(Refused) as refusal:
            Viewer(limpet.port, protocol)
        said = limpet.stderr.readline()
        assert refusal.value.status == 2 and all(f"{known} (0." in said for known in PROTOCOLS)


def test_garbage_and_silence_cost_only_their_own_connections(shop, capture):
    noise = random.Random(1)
    kinds = [1, 2, 3, 4, 5, 7, 8, *range(10, 16)]
    queries = b"".join(bytes([noise.choice(kinds)]) + noise.randbytes(12) for _ in range(9000))
    speeches = [b"", b"Tracy", b"GET / HTTP/1.0\r\n\r\n", HELLO + b"\xff" * 13, HELLO + queries + bytes(13)]
    with replaying(shop, capture) as server, ExitStack() as stack:
        peers = [stack.enter_context(socket.create_connection(("127.0.0.1", server.port))) for _ in range(5)]
        for peer, words in zip(peers, speeches):
            peer.sendall(words)
        assert steps_in(Viewer(server.port, NEWEST).finish()) == 100
        assert [read_to_the_end(peer) for peer in peers][:3] == [b""] * 3
        assert steps_in(Viewer(server.port, NEWEST).finish()) == 100


LISTEN = """
import socket, subprocess, sys
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
with socket.socket(type=socket.SOCK_DGRAM) as listener:
    listener.bind(("", 8086))
    subprocess.run(sys.argv[1:], check=True)
    listener.setblocking(False)
    while True:
        try:
            print(listener.recv(999).hex())
        except BlockingIOError:
            break
"""


def test_discovery_is_off_unless_asked_for(shop):
    unshare = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
    if shop.run(*unshare, "true", status=None).returncode != 0:
        pytest.skip("there are no network namespaces, and the port for discovery is fixed")

    def heard(*options):
        done = shop.run(*unshare, sys.executable, "-c", LISTEN, *shop.recorder("--tracy", *options), "true")
        assert "127.0.0.1:8086" in done.stderr
        return [struct.unpack("<HHIQi64s", bytes.fromhex(line)) for line in done.stdout.split()]

    assert heard() == []
    *_, last = heard("--discovery=0.13.1")
    assert last == (3, 8086, 76, 0, -1, b"test.limpet".ljust(64, b"\0"))


@pytest.mark.parametrize(
    "words, status, said",
    [
        (["serve", "test.limpet"], 2, "--tracy"),
        (["serve", "--tracy=0"], 2, "no capture to read"),
        (["serve", "--tracy=0.0.0.0:80", "test.limpet"], 2, "always loopback"),
        (["serve", "--tracy=0", "--from", "2s", "--to", "1s", "test.limpet"], 2, "later than --from"),
        (["serve", "--tracy=0", "--allow-user", "no one", "test.limpet"], 2, "a user's name or number"),
        (["serve", "--tracy=0", "--from", "60min", "test.limpet"], 1, "after the process's end"),
        (["serve", "--tracy=0", "--pid", "1", "test.limpet"], 1, "no process in test.limpet matches"),
        (["serve", "--tracy=0", "in_steps"], 1, "not a limpet capture"),
        (["serve", "--tracy=0", "/dev/null"], 1, "save it as a file"),
        (["serve", "--tracy=0", "--discovery=0.8", "test.limpet"], 2, "from 0.9.1 to 0.14"),
        (["run", "--on-demand", "touch", "ran"], 125, "add --tracy"),
        (["run", "--tracy=0", "-o", "/dev/null", "touch", "ran"], 125, "no ordinary file"),
    ],
)
def test_a_wrong_call_gets_one_line(shop, capture, words, status, said):
    done = shop.limpet(*words, status=status)
    assert said in done.stderr and done.stderr.count("\n") == 1 and not (shop.folder / "ran").exists()
