"""The text that people read."""

import re

import pytest


@pytest.fixture
def known(shop):
    return shop.record(shop.build("known_heap.c"))


def squeezed(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_the_summary_at_exit_is_that_of_the_stored_capture(known):
    assert known.run.stderr.startswith("\n" + known.report())


def test_the_summary_has_totals_first_and_then_the_top_sites(known):
    lines = squeezed(known.report())
    assert [line.split()[0] for line in lines[:7]] == ["Command", "Run", "Heap", "Peak", "Sizes", "CPU", "limpet"]
    assert lines[2] == "Heap 1,025 allocations (98.0% temporary), 3.88 MiB; 1007 B unfreed"
    assert re.fullmatch(r"Peak 3\.81 MiB of heap at .*, [\d.]+ MiB resident", lines[3])
    assert lines[4] == "Sizes ≤16 B <1%, ≤64 B 98%, ≤256 B 1%, ≤4 KiB <1%, more <1%"
    for start in "By count 1,000 97.6% temporaries", "By bytes 2.86 MiB 73.8% peak", "At peak 2.86 MiB 75.0% peak":
        assert any(re.fullmatch(re.escape(start) + r" known_heap\.c:\d+", line) for line in lines), start


def test_the_summary_fits_one_screen(shop):
    summary = shop.record(shop.build("odd_stacks.c")).run.stderr
    assert re.search(r"CPU self .* burn +testing\.h:\d+", summary) and "CPU total" in summary
    assert len(summary.strip().splitlines()) <= 24 and "\x1b" not in summary


def test_the_heap_view(known):
    text = "\n".join(squeezed(known.report("--view", "heap", "--top", "1")))
    assert re.search(
        r"Most allocations\n.*\n97\.6% 1,000 62\.5 KiB temporaries \S+known_heap\.c:\d+\nfrom main \S+\n\n", text
    )
    assert re.search(r"Most temporary allocations\n.*\n99\.5% 1,000 1,000 temporaries", text)
    assert re.search(r"Unfreed at the end\n.*\n99\.3% 1000 B 10 unfreed", text)
    assert "64 B 1,003 97.9% " + "█" * 40 in text


def test_the_peak_view(known):
    lines = squeezed(known.report("--view", "peak"))
    assert [line.rpartition(" ")[0] for line in lines if "%" in line] == [
        "75.0% 2.86 MiB peak",
        "25.0% 977 KiB inlined_part",
        "0.0% 7 B failures",
    ]


def test_the_cpu_view(shop):
    text = "\n".join(squeezed(shop.record(shop.build("cpu_work.c"), "threads").report("--view", "cpu")))
    assert re.search(r"Self: .*\n.*\n.* burn \S+testing\.h:\d+\n", text)
    assert re.search(
        r"Total: .* three_quarters .* one_quarter .*Threads\n[^\n]*\n[^\n]* cpu_work [^\n]*\n[^\n]* cpu_work ",
        text,
        re.S,
    )


def test_the_processes_view_is_a_tree(shop):
    shop.build("family.c")
    lines = shop.record("./family", "vfork").report("--view", "processes").splitlines()
    assert re.fullmatch(r" *\d+ +11 +110 B .* exit 0  family vfork", lines[-2])
    assert re.fullmatch(r" *\d+ +7 +70 B .* exit 3    family child", lines[-1])


def test_export_to_a_file(shop, known):
    shop.limpet("export", "--format=folded", "--metric=unfreed-bytes", "-o", "out.txt", known.path)
    assert re.fullmatch(
        r"_start;\S+;main;failures 7\n_start;\S+;main;unfreed 1000\n", (shop.folder / "out.txt").read_text()
    )


@pytest.mark.parametrize(
    "name, shown",
    [
        ("lib::map<LONG, std::less<int> >::operator[]", "lib::map<…>::operator[]"),
        ("box<LONG>::operator<<", "box<…>::operator<<"),
        ("box<LONG, auto (*)() -> int>::get<3>", "box<…>::get<…>"),
        ("<words::Bag<LONG> as Drop>::drop", "<words::Bag<…> as Drop>::drop"),
        ("operator>><LONG, less<int> >", "operator>><…>"),
        ("operator<< <LONG>", "operator<< <…>"),
        ("box<int>::get", "box<int>::get"),
    ],
)
def test_a_name_that_does_not_fit_loses_its_template_arguments_first(shop, name, shown):
    name = name.replace("LONG", "x" * 200)
    program = shop.build("known_heap.c", "-g0")
    shop.run("objcopy", "--redefine-sym", f"temporaries={name}", program)
    capture = shop.record(program)
    assert re.search(rf"%  {re.escape(shown)}( |$)", capture.report(), re.M)
    assert capture.json["heap"]["by_allocations"][0]["function"] == name


def test_the_views_lead_to_the_cause_of_a_slow_frame_and_of_a_leak(shop):
    program = shop.build("slow_frames.cpp")
    capture = shop.record(program, options=["--frame", "present", "--leaks"])
    ranges = re.findall(r"(--from) (\S+) (--to) (\S+)", capture.report("--view", "frames"))
    busiest = max(ranges, key=lambda options: capture.figures(*options)["cpu"]["samples"])
    callers = re.findall(r"%  (\S+)", capture.report(*busiest).partition("CPU total")[2])
    assert callers[0] == "rebuild" and not {"main", "tick"} & set(callers) and not any("std::" in f for f in callers)
    assert "record with --waits" in capture.report("--view", "frames")
    first, second = re.findall(r"% +(.+? [KM]?i?B) +(.+? [KM]?i?B) +1  lose_ring", capture.report("--view", "leaks"))
    assert first[1] == "0 B" and second[0] == second[1]

    capture = shop.record(program, options=["--frame", "present", "--waits"])
    waits = {wait["name"]: wait["total_ns"] for wait in capture.json["waits"] if wait["function"] == "await_others"}
    assert {re.sub(".*::", "", name) for name, time in waits.items() if time > 1e6} == {"_M_futex_wait_until", "open"}
    assert "record with --waits" not in capture.report("--view", "frames")
