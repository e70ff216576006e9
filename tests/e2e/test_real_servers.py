"""Servers and CPython's own tests, each in a network that has only loopback, against their native runs."""

from xml.etree import ElementTree

import pytest

from harness import Capture
from real import REAL, assert_stacks_are_whole, assert_whole, outcome, programs, run_apart, thread_names

pytestmark = pytest.mark.soak


def record_server(shop, script):
    native = run_apart(shop, REAL / script)
    capture = shop.capture(run_apart(shop, REAL / script, *shop.recorder("-q")))
    assert outcome(capture.run) == outcome(native)
    assert_whole(capture)
    assert_stacks_are_whole(capture)
    assert {process["exit_status"] for process in capture.json["processes"]} == {0}
    return capture


def test_redis_under_its_benchmark(shop):
    capture = record_server(shop, "redis.sh")
    assert "rdb_last_bgsave_status:ok" in capture.run.stdout
    server, saver = capture.json["processes"]
    assert {"io_thd_1", "bio_lazy_free"} <= thread_names(server)
    assert saver["parent_id"] == server["id"]
    assert capture.under("rdbSave", "allocations", "--pid", str(saver["pid"])) > 0
    assert capture.under("evalGenericCommand") >= 50000
    assert capture.under("processMultibulkBuffer") >= 4 * 48000
    assert capture.under("processCommand", "cpu") > 0


def test_attaching_to_redis_under_its_benchmark(shop):
    run = run_apart(shop, REAL / "redis_attached.sh", *shop.limpet_command)
    counts = run.stdout.splitlines()
    assert run.stderr == "" and len(counts) == 20 and counts[2] == counts[-1]
    captures = [Capture(shop, shop.folder / f"{cycle}.limpet") for cycle in range(1, 21)]
    assert all(capture.json["complete"] and capture.json["lost_events"] == 0 for capture in captures)
    assert captures[-1].counts["processCommand"] > 0 and captures[-1].under("processMultibulkBuffer") > 0


def test_nginx_with_workers_and_a_reload(shop):
    capture = record_server(shop, "nginx.sh")
    master, *workers = capture.json["processes"]
    assert [worker["parent_id"] for worker in workers] == [master["id"]] * 4
    for worker in workers:
        assert capture.under("ngx_http_create_request", "allocations", "--pid", str(worker["pid"])) > 0
    assert capture.under("ngx_http_create_request", "allocations", "--pid", str(master["pid"])) == 0
    assert capture.under("ngx_http_create_request") >= 3000
    assert capture.under("deflate", "cpu") > 0


def run_cpython(shop, module, *recorder):
    """The status, and what became of each test."""
    results = shop.folder / "results.xml"
    # It names its folder by its pid, which is the same in each namespace.
    options = ["--tempdir", shop.folder, "--junit-xml", results]
    command = [*recorder, "/usr/bin/python3", "-m", "test", *options, module]
    status = run_apart(shop, *command, status=None).returncode
    cases = ElementTree.parse(results).iter("testcase")
    outcomes = {case.get("name"): {part.tag for part in case} & {"skipped", "failure", "error"} for case in cases}
    results.unlink()
    return status, outcomes


@pytest.mark.plain_only
@pytest.mark.parametrize(
    "module, tolerated",
    [
        ("test_os", []),
        ("test_signal", []),
        # It kills children as soon as they have started, and leaves one running.
        ("test_subprocess", ["unrecorded-program", "still-running"]),
        ("test_threading", []),
    ],
)
def test_cpythons_own_tests_end_as_they_do_natively(shop, module, tolerated):
    native = run_cpython(shop, module)
    assert list(native[1].values()).count(set()) > 40
    status, outcomes = run_cpython(shop, module, *shop.recorder("-q"))
    assert outcomes == native[1]
    assert status == native[0]
    capture = shop.capture()
    assert_whole(capture, tolerated=tolerated)
    assert_stacks_are_whole(capture)
    assert programs(capture)["python3"] > 10
    assert capture.under("_PyEval_EvalFrameDefault") > 10000
    assert capture.under("_PyEval_EvalFrameDefault", "cpu") > 0
