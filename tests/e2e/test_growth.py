"""The growth view on a server. tests/unit/profiler/growth.c has the shapes that it must tell apart."""

import os
import re
import socket
import time
from pathlib import Path

import pytest

from steering import leading, play


def collectors_memory(lead):
    launcher = lead.process.pid
    children = map(int, Path(f"/proc/{launcher}/task/{launcher}/children").read_text().split())
    (collector,) = (child for child in children if os.getsid(child) == child)
    return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{collector}/status").read_text())[1]) * 1024


def send_requests(client, count):
    for _ in range(count):
        client.sendall(b"?")
        assert client.recv(1) == b"?"
        time.sleep(0.0005)  # so that the pace depends little on how busy the machine is


@pytest.mark.plain_only
@pytest.mark.parametrize("requests", [5000, pytest.param(150_000, marks=pytest.mark.soak)])
def test_a_slow_leak_ranks_first_and_the_collector_stays_flat(shop, requests):
    command = *shop.recorder(), shop.build("slow_leak_server.c"), "socket"
    with leading(shop, *command) as lead, socket.socket(socket.AF_UNIX) as client:
        client.connect(str(shop.folder / "socket"))
        send_requests(client, requests // 2)
        lead.do("mark warm")
        before = collectors_memory(lead)
        send_requests(client, requests // 2)
        lead.do("mark end")
        # A byte for each allocation would be more, and the leak's own blocks take 16 each.
        assert collectors_memory(lead) - before < 2**21 + 16 * requests

    for options in ["--to", "end"], ["--from", "warm", "--to", "end"]:
        (site,) = shop.capture().figures(*options)["heap"]["by_growth"]
        assert (site["function"], site["stack"][1]["function"]) == ("open_session", "main")
        assert 0 < site["gained_bytes"] < site["live_bytes"] == site["floor_bytes"][-1] <= 24 * requests
    text = shop.capture().report("--view", "growth", "--to", "end")
    assert re.search(r"^Still growing\n.*\n.*iB/(s|min) .* ▁.*█ +open_session .*\n +from main", text, re.M)


def test_what_is_said_when_nothing_is_listed(shop):
    capture = play(shop, "hold 100", "mark held", "work 50")
    assert "No site keeps growing." in capture.report("--view", "growth", "--from", "held")
    assert capture.figures("--from", "held")["heap"]["by_growth"] == []
    start = capture.json["marks"][0]["seconds"]
    brief = "--from", "held", "--to", f"{start + 0.005:.9f}s"
    assert "Too little time" in capture.report("--view", "growth", *brief)
    assert capture.figures(*brief)["heap"]["by_growth"] is None
