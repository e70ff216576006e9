"""pprof, Perfetto and CSV, and several captures as one."""

import csv
import json
import os
import pty
import re
import subprocess
from collections import Counter, defaultdict

import pytest

from feeds import made_up
from harness import ROOT, Capture
from instrumented import INCLUDE
from steering import recorded

GAME_OPTIONS = "--leaks", "--zone", "draw(string, int)", "--frame", "present", "--waits"
PPROF_TYPES = {
    "alloc_objects": "allocations",
    "alloc_space": "allocated-bytes",
    "peak_space": "peak-bytes",
    "inuse_space": "unfreed-bytes",
    "leaked_space": "leaked-bytes",
    "cpu": "cpu",
    "delay": "lock-wait",
}


@pytest.fixture
def game(shop):
    return shop.record(shop.build("game.c"), options=GAME_OPTIONS)


def export(capture, form, *options):
    capture.shop.limpet("export", "--format", form, "-o", "out", *options, capture.path)
    return capture.shop.folder / "out"


def pprof(shop, path, *options):
    assert path.is_file(), "pprof would take it for a URL"
    return shop.run("go", "tool", "pprof", "-symbolize=none", *options, path).stdout


def stacks_by_pprof(shop, path, kind, *options):
    unit = "ns" if kind in ("cpu", "delay", "zone_time", "wait_time") else "B" if "space" in kind else "count"
    stacks = Counter()
    traces = pprof(shop, path, "-traces", f"-sample_index={kind}", f"-unit={unit}", *options)
    for trace in traces.split("-----------+")[1:-1]:
        value, names = re.search(r"^ *(\d+)\w*   (.*)", trace, re.M | re.S).groups()
        stacks[tuple(name.strip().removesuffix(" (inline)") for name in reversed(names.splitlines()))] += int(value)
    return +stacks


def test_pprof_has_the_same_stacks_and_totals(shop, game):
    path = export(game, "pprof")
    for kind, metric in PPROF_TYPES.items():
        assert stacks_by_pprof(shop, path, kind) == game.stacks(metric), metric
    raw = pprof(shop, path, "-raw")
    build_id = re.search(r"Build ID: (\w+)", shop.run("readelf", "-n", "game").stdout)[1]
    assert re.search(rf"Mappings\n1: .*/game {build_id}", raw) and "cpu/nanoseconds[dflt]" in raw
    assert "new_sprite (inline)" in pprof(shop, path, "-traces")
    assert stacks_by_pprof(shop, path, "delay", "-tagfocus=thread=^game$").total() == game.under("main", "lock-wait")
    assert stacks_by_pprof(shop, path, "alloc_objects", "-tagfocus=process=^game$") == game.stacks()
    for metric in "zone-time", "wait-time":
        path = export(game, "pprof", "--metric", metric)
        assert stacks_by_pprof(shop, path, metric.replace("-", "_")) == game.stacks(metric)
    path = export(game, "pprof", "--pool", "mmap")
    assert stacks_by_pprof(shop, path, "alloc_space") == game.stacks("allocated-bytes", "--pool", "mmap")


def packets_of(shop, path):
    """Each is a list of its fields' names and values, however deep."""
    schema = ROOT / "profiler" / "export" / "perfetto.proto"
    with path.open("rb") as file:
        command = "protoc", "--decode=perfetto.Trace", f"-I{schema.parent}", schema
        text = subprocess.run(command, stdin=file, capture_output=True, check=True, text=True).stdout
    return [re.findall(r'^ *(\w+):? "?(.*?)"?$', packet, re.M) for packet in text.split("packet {\n")[1:]]


def read_trace(shop, path):
    """The slices and the other events, by the name of their track. All must be defined before it is used, and nest."""
    tracks, interned, opened, events = {}, defaultdict(dict), defaultdict(list), defaultdict(list)
    for pairs in packets_of(shop, path):
        fields = dict(pairs)
        if "interned_data" in fields:
            table = pairs[[key for key, _ in pairs].index("interned_data") + 1][0]
            frames = [interned["frames"][value] for key, value in pairs if key == "frame_ids"]
            function = interned["function_names"][fields["function_name_id"]] if "function_name_id" in fields else ""
            interned[table][fields["iid"]] = fields.get("text") or tuple(frames) or function
        elif "track_descriptor" in fields:
            assert fields["uuid"] not in tracks and ("process" in fields or fields["parent_uuid"] in tracks)
            tracks[fields["uuid"]] = fields.get("name") or fields.get("thread_name")
        else:
            track, time = fields["track_uuid"], int(fields["timestamp"])
            name = interned["event_names"][fields["name_iid"]] if "name_iid" in fields else fields.get("name")
            stack = interned["callstacks"][fields["callstack_iid"]] if "callstack_iid" in fields else None
            if fields["type"] == "1":
                opened[track].append((name, time))
                continue
            name, start = opened[track].pop() if fields["type"] == "2" else (name, time)
            events[tracks[track]].append({**fields, "name": name, "length": time - start, "stack": stack})
    assert not any(opened.values())
    return events


def test_perfetto_has_the_timeline(shop, game):
    events, figures = read_trace(shop, export(game, "perfetto")), game.json
    draws = [event for event in events["game"] if event["name"] == "draw"]
    assert sum(draw["length"] for draw in draws) == game.zones["draw"]["total_ns"] and draws[0]["string_value"] == "sky"
    assert len(events["Frames"]) == 9
    assert max(frame["length"] for frame in events["Frames"]) == figures["frames"]["max_ns"]
    waits = [wait["length"] for wait in events["Lock waits"] if wait["name"] == "world_lock"]
    assert sum(waits) == figures["locks"][0]["wait_ns"]
    assert len(events["Samples"]) == figures["cpu"]["samples"]
    assert {sample["stack"] for sample in events["Samples"]} <= set(game.stacks("cpu"))
    levels = [float(point["double_counter_value"]) for point in events["heap"]]
    assert (max(levels), levels[-1]) == (figures["heap"]["peak_bytes"], figures["heap"]["unfreed_bytes"])


@pytest.mark.parametrize("seed", range(2))
def test_any_events_give_a_sound_trace(shop, seed):
    events = read_trace(shop, export(made_up(shop, seed, events=3000), "perfetto"))
    assert sum(map(len, events.values())) > 500


def test_csv_has_all_the_rows_of_a_table(shop, game):
    figures = game.figures("--top", "1000")
    tables = {"cpu": figures["cpu"]["by_self"], "lock-wait": figures["locks"], "zone-time": figures["zones"]}
    tables |= {"leaked-bytes": figures["heap"]["by_leaked_bytes"], "allocations": figures["heap"]["by_allocations"]}
    for metric, expected in (tables | {"wait-time": figures["waits"]}).items():
        with export(game, "csv", "--metric", metric).open(newline="") as file:
            rows = list(csv.DictReader(file))
        assert len(rows) == len(expected) > 0
        for row, entry in zip(rows, expected):
            assert {key: type(entry[key])(text) if text else None for key, text in row.items()}.items() <= entry.items()


def test_names_stay_text(shop):
    capture = shop.record(shop.build("odd_names.c", INCLUDE, "-g0"))
    assert export(capture, "csv", "--metric", "allocations").read_text().splitlines()[1].startswith('"\'=cmd();",')
    _, zone = csv.reader(export(capture, "csv", "--metric", "zone-time").read_text().splitlines())
    assert zone[0] == '</script><img src=x onerror=alert(1)>,"\ufffd\\x0a'
    assert capture.from_main() == {"main;=cmd(),": 1}
    assert "=cmd();" in pprof(shop, export(capture, "pprof"), "-raw")
    assert "<!--" in read_trace(shop, export(capture, "perfetto"))


@pytest.mark.parametrize("form", ["pprof", "perfetto", "puffin", "html"])
def test_a_terminal_is_spared(shop, form):
    command = *shop.limpet_command, "export", "--format", form, shop.record("true").path
    ends = pty.openpty()
    done = subprocess.run(command, stdout=ends[1], stderr=subprocess.PIPE, text=True)
    for end in ends:
        os.close(end)
    assert done.returncode == 2 and "name a file with -o" in done.stderr


def shard(shop, name, *command, **options):
    return Capture(shop, shop.record(*command, **options).path.rename(shop.folder / name))


def test_several_captures_are_one(shop):
    programs = [shop.build("game.c")], [shop.build("instrumented/marked.c", INCLUDE), "all"], [shop.folder / "game"]
    shards = [shard(shop, f"s{i}", *program, options=GAME_OPTIONS) for i, program in enumerate(programs)]
    whole = shards[2].figures("s0", "s1")
    for key in "allocations", "allocated_bytes", "leaked_bytes":
        assert whole["heap"][key] == sum(each.json["heap"][key] for each in shards)
    assert whole["heap"]["peak_bytes"] == max(each.json["heap"]["peak_bytes"] for each in shards)
    assert [process["capture"] for process in whole["processes"]] == ["s0", "s1", str(shards[2].path)]
    for metric in "allocations", "cpu", "lock-wait", "zone-time":
        assert shards[2].stacks(metric, "s0", "s1") == sum((each.stacks(metric) for each in shards), Counter())
    assert [zone["count"] for zone in whole["zones"] if zone["name"] == "draw"] == [20]
    assert whole["frames"]["count"] == 30
    assert [lock["name"] for lock in whole["locks"]].count("world_lock") == 1
    assert whole["plots"] == shards[1].json["plots"]
    assert whole["messages"]["count"] == 2 and {pool["name"] for pool in whole["pools"]} == {"mmap", "sprites"}
    assert re.search(r"Run +3 captures, of up to .*; 3 processes, 5 threads", shards[2].report("s0", "s1"))
    assert len(read_trace(shop, export(shards[2], "perfetto", "s0"))["Frames"]) == 18


def test_the_summary_of_several_captures_says_if_their_commands_differ(shop):
    first, *_ = (shard(shop, name, "ls", *words) for name, *words in (["a"], ["b"], ["c", "-a"], ["d", "-l"]))
    for others, line in ("b", "ls"), ("bc", "ls (and 1 other command)"), ("bcd", "ls (and 2 other commands)"):
        assert shop.limpet("report", first.path, *others).stdout.splitlines()[0] == f"Command {line}"


@pytest.mark.parametrize("seed", range(2))
def test_any_events_add_up(shop, seed):
    made_up(shop, seed + 2, events=4000).path.rename(shop.folder / "other")
    other, capture = Capture(shop, "other"), made_up(shop, seed, events=4000)
    for metric in "allocations", "cpu", "lock-wait":
        assert capture.stacks(metric, "other") == capture.stacks(metric) + other.stacks(metric)


def test_a_gate_judges_all_the_shards(shop):
    program = shop.build("many.c")
    shard(shop, "small", program, "allocations", "10"), shard(shop, "large", program, "allocations", "1000")
    shard(shop, "failed", "sh", "-c", "exit 3", status=3)
    shop.limpet("check", "--max-allocations", "2000", "small", "large")
    assert "allocations 1000" in shop.limpet("check", "--max-allocations", "500", "small", "large", status=1).stdout
    assert "status 3" in shop.limpet("check", "--max-allocations", "2000", "small", "failed", status=1).stdout
    (shop.folder / "cut").write_bytes((shop.folder / "large").read_bytes()[:-10])
    shop.limpet("check", "--max-allocations", "2000", "small", "cut", status=2)
    figures = json.loads(shop.limpet("report", "--json", "small", "cut").stdout)
    assert not figures["complete"] and figures["warnings"][0]["message"].startswith("cut: ")


def test_a_capture_without_heap_and_cpu_needs_a_metric(shop):
    options = ["--heap", "off", "--cpu", "off", "--zone", "zone_*"]
    capture = shop.record(shop.build("zones.c"), "plain", options=options)
    folded = ["export", "--format", "folded", capture.path]
    assert "choose a --metric" in shop.limpet(*folded, status=1).stderr
    assert "drop --pool" in shop.limpet(*folded, "--metric", "zone-time", "--pool", "mmap", status=2).stderr


def test_captures_that_do_not_add_up_are_refused(shop):
    shard(shop, "one", "true"), shard(shop, "other", "true", options=["--cpu", "off"])
    for second, words in ("other", "different --cpu"), ("./one", "count twice"), ("absent", "cannot read absent"):
        assert words in shop.limpet("report", "one", second, status=1).stderr


@pytest.mark.parametrize("options", [["--to", "absent"], ["--from", "absent"], ["--process", "absent"]])
def test_a_failed_trace_leaves_the_old_file(shop, game, options):
    (shop.folder / "out").write_text("old")
    done = shop.limpet("export", "--format", "perfetto", "-o", "out", *options, game.path, status=1)
    assert done.stderr.count("\n") == 1 and (shop.folder / "out").read_bytes() == b"old"


@pytest.mark.parametrize(
    "command", ["view -o", "export --format csv -o", "diff --html", "check --junit", "check --save-baseline"]
)
def test_no_output_replaces_a_capture(shop, command):
    """As by `limpet view -o shard*`, where the output's name was forgotten."""
    content = shop.record(shop.build("many.c"), "allocations", "10").path.read_bytes()
    for name in "s1", "s2", "s3":
        (shop.folder / name).write_bytes(content)
    done = shop.limpet(*command.split(), "s1", "s2", "s3", status=2 if "check" in command else 1)
    assert "s1 is a capture" in done.stderr and (shop.folder / "s1").read_bytes() == content


def test_a_growing_capture_is_not_called_cut(shop):
    shard(shop, "ended", "true")
    with recorded(shop) as lead:
        lead.do("hold 10", "mark held")
        figures = shop.capture().figures("ended")
        assert not figures["complete"] and [warning["code"] for warning in figures["warnings"]] == ["still-recording"]
        assert "still going on" in shop.limpet("export", "--format", "pprof", "-o", "out", shop.capture().path).stderr


def test_more_captures_than_the_soft_limit_of_descriptors(shop):
    content, names = shop.record("true").path.read_bytes(), [f"s{i}" for i in range(200)]
    for name in names:
        (shop.folder / name).write_bytes(content)
    command = *shop.limpet_command, "report", *names
    assert "200 captures" in shop.run("prlimit", "--nofile=128:512", *command).stdout
    assert "ulimit -n" in shop.run("prlimit", "--nofile=128:128", *command, status=1).stderr


def test_each_capture_keeps_its_own_time(shop):
    """Another's pause, or its longer run, is no part of this one's growth."""
    paused = shard(shop, "paused", "true", options=["--paused"])
    with recorded(shop) as lead:
        lead.do(*["hold 100", "work 10"] * 200)
        # The mark has the capture written. Growth counts only if it goes on to the end, so it must not wait for that.
        with subprocess.Popen([*shop.limpet_command, "ctl", str(lead.pid), "mark", "held"]) as marker:
            while marker.poll() is None:
                lead.do("hold 100", "work 10")
        (shop.folder / "cut").write_bytes(shop.capture().path.read_bytes())
    whole, cut = Capture(shop, shop.capture().path.rename(shop.folder / "whole")), Capture(shop, "cut")
    long = shard(shop, "long", "sleep", str(1.5 * whole.json["seconds"]))
    for capture in whole, cut:
        assert capture.json["heap"]["by_growth"]
        for other in paused, long:
            assert other.figures(capture.path)["heap"]["by_growth"] == capture.json["heap"]["by_growth"]
    assert long.figures("paused")["paused_seconds"] == paused.json["paused_seconds"] > 0


def test_trouble_is_traced_to_its_capture(shop):
    program = shop.build("many.c")
    shard(shop, "good", program, "allocations", "10")
    shard(shop, "failed", "sh", "-c", "exit 3", status=3)
    shard(shop, "crashed", shop.build("dies.c"), "fault", status=-11)
    shard(shop, "static", shop.build("many.c", "-static", output="alone"), "allocations", "1")
    gate = "check", "--max-allocations", "1000000", "good"
    assert "the program of failed exited with status 3" in shop.limpet(*gate, "failed", status=1).stdout
    assert "the program of crashed died by SIGSEGV" in shop.limpet(*gate, "crashed", status=1).stdout
    assert re.search("static: .*alone is statically linked", shop.limpet(*gate, "static", status=2).stdout)
    text = shop.limpet("report", "--view", "processes", "good", "failed", "crashed").stdout
    assert re.search(r"exit 3 +failed +sh -c", text) and re.search(r"^Crash .*, pid \d+ in crashed$", text, re.M)
    error = shop.limpet("export", "--format", "csv", "--metric", "zone-time", "good", "failed", status=1).stderr
    assert "the set of captures holds no zones" in error


def test_a_zone_gate_misses_no_shard(shop):
    game, other = shop.build("game.c"), [shop.build("many.c"), "allocations", "10"]
    shard(shop, "hooked", game, options=["--zone", "draw"]), shard(shop, "unhooked", *other)
    shard(shop, "otherwise", game, options=["--zone", "present"])
    shard(shop, "without", *other, options=["--zone", "draw"])
    gate = "check", "--max-zone-time", "draw=100s"
    for name in "unhooked", "otherwise":
        for names in ("hooked", name), (name, "hooked"):
            assert f"draw was not hooked in {name}" in shop.limpet(*gate, *names, status=2).stdout
        assert "other-zones" in [each["code"] for each in Capture(shop, name).figures("hooked")["warnings"]]
    shop.limpet(*gate, "hooked", "without")
    assert "other-zones" not in Capture(shop, "without").report("--json", "hooked")


def test_a_dash_is_stdout(shop, game):
    command = "export", "--format", "folded", game.path
    assert shop.limpet(*command, "-o", "-").stdout == shop.limpet(*command).stdout
    assert not (shop.folder / "-").exists()


def test_a_shard_of_a_system_program_is_judged(shop):
    shard(shop, "own", shop.build("many.c"), "allocations", "10")
    shard(shop, "perl", "perl", "-e", "$text = 'x' x 9_000_000")
    shard(shop, "lua", "lua5.4", "-e", "x = 1")
    for names in ["perl"], ["own", "perl"], ["perl", "own"], ["lua", "perl"]:
        assert re.search("^Failed +perl", shop.limpet("check", "--max-peak", "5M", *names, status=1).stdout, re.M)
    shop.limpet("check", "--max-peak", "5M", "--process", "many", "own", "perl")


def test_perfetto_frames_have_their_addresses(shop, game):
    """Its format demands one of each frame that has a mapping."""
    frames = [fields for fields in map(dict, packets_of(shop, export(game, "perfetto"))) if "mapping_id" in fields]
    assert all("rel_pc" in frame for frame in frames) and len({frame["rel_pc"] for frame in frames}) > 3
