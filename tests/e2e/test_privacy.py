"""A recording is its user's alone."""

import os
import stat
import subprocess

import pytest

from harness import AGENT

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
AS_STRANGER = ["setpriv", "--reuid=65533", "--regid=65533", "--clear-groups"]


def test_a_capture_is_private_even_in_place_of_a_public_file(shop):
    assert stat.S_IMODE(shop.record("true", umask=0).path.stat().st_mode) == 0o600
    path = shop.capture().path
    path.write_text("old")
    path.chmod(0o666)
    with path.open() as opened_before:
        assert shop.record("true").json["complete"]
        assert (stat.S_IMODE(path.stat().st_mode), opened_before.read()) == (0o600, "old")


def contents_of(shop, capture):
    rest, blocks = capture.read_bytes()[12:], b""
    while rest:
        end = 20 + int.from_bytes(rest[4:8], "little")
        blocks, rest = blocks + rest[20:end], rest[end:]
    return subprocess.run(["zstd", "-d"], input=blocks, capture_output=True, check=True).stdout


def test_a_capture_holds_no_environment_values(shop):
    script = f"{shop.build('odd_stacks.c')}; {shop.build('family.c')} system clear; printenv LIMPET_COLLECTOR"
    capture = shop.record("sh", "-c", script, env={**os.environ, "PASSWORD": "hunter2-hunter2"})
    contents = contents_of(shop, capture.path)
    assert b"odd_stacks" in contents and b"hunter2" not in contents
    assert capture.run.stdout.split()[-1][16:48].encode() not in contents


@needs_root
def test_another_user_cannot_join(unprivileged_shop):
    shop = unprivileged_shop
    program = shop.build("known_heap.c")
    command = [*shop.recorder("-q"), "sh", "-c", "printenv LIMPET_COLLECTOR; cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=shop.folder) as limpet:
        address = limpet.stdout.readline().strip()
        # The socket's name is public. Only the last try knows the secrets, as a child that changed user would.
        for secrets in "0" * 64, "_" * 64, address[16:]:
            variables = [f"LD_PRELOAD={shop.folder / AGENT.name}", f"LIMPET_COLLECTOR={address[:16]}{secrets}"]
            shop.run(*AS_STRANGER, "env", *variables, program)
    assert shop.capture().under("temporaries") == 1000
    shop.run(*AS_STRANGER, "cat", shop.capture().path, status=1)


def test_no_secret_is_put_on_a_command_line(shop):
    if shop.run("strace", "-o", os.devnull, "true", status=None).returncode != 0:
        pytest.skip("ptrace is forbidden here")
    trace = ["strace", "-f", "-s", "4096", "-e", "trace=execve", "-o", "trace"]
    script = f"printenv LIMPET_COLLECTOR; {shop.build('family.c')} system clear"
    without_leak_check = {**os.environ, "LSAN_OPTIONS": "detect_leaks=0"}
    address = shop.run(*trace, *shop.recorder(), "sh", "-c", script, env=without_leak_check).stdout.split()[0]
    commands = (shop.folder / "trace").read_text()
    assert address[:16] in commands and address[16:48] not in commands and address[48:] not in commands


def test_json_escapes_the_controls_that_a_terminal_obeys(shop):
    capture = shop.record("true", "\x7f\x9b2J\xa0")
    assert '"\\u007f\\u009b2J\xa0"' in capture.report("--json")
