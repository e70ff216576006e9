"""The HTML report, in a real browser."""

import os
from collections import Counter

import pytest
from selenium.webdriver import Keys

from browser import Page, chromium
from feeds import made_up
from harness import ROOT, WORKLOADS, wait_until
from instrumented import INCLUDE

GAME_OPTIONS = "--leaks", "--zone", "draw", "--zone", "simulate", "--frame", "present", "--waits"


@pytest.fixture(scope="session")
def driver():
    with chromium() as driver:
        yield driver


@pytest.fixture
def page(driver):
    page = Page(driver)
    yield page
    page.check_logs()


@pytest.fixture
def game(shop):
    return shop.record(shop.build("game.c"), options=GAME_OPTIONS)


def show(page, capture, fragment="", *options):
    capture.shop.limpet("export", "--format", "html", "-o", "page.html", *options, capture.path)
    page.open(capture.shop.folder / "page.html", fragment)


def totals_of(figures):
    heap = figures["heap"]
    totals = {name.replace("_", "-"): heap[name] for name in ("allocations", "allocated_bytes", "unfreed_bytes")}
    return totals | ({"cpu": round(figures["cpu"]["seconds"] * 1e9)} if figures["cpu"] else {})


def test_the_figures_are_the_reports(page, game):
    show(page, game)
    figures = game.json
    assert page.totals() == totals_of(figures) | {
        "peak-bytes": figures["heap"]["peak_bytes"],
        "leaked-bytes": figures["heap"]["leaked_bytes"],
        **{metric: game.stacks(metric).total() for metric in ("lock-wait", "zone-time", "wait-time")},
    }
    assert page.rows()[0]["Function"] == figures["cpu"]["by_self"][0]["function"]
    views = page.visit_all()
    assert len(views) == 10 and "Peak" in views["Heap"] and "physics" in views["Locks"]
    assert "exit 0" in views["Processes"]
    page.click("Zones")
    zones = {row["Zone"]: (row["Count"], row["Total"], row["p99"]) for row in page.rows()}
    assert zones == {name: (zone["count"], zone["total_ns"], zone["p99_ns"]) for name, zone in game.zones.items()}
    assert sum(int(title.split()[0].replace(",", "")) for title in page.each("td title")) == sum(game.counts.values())
    _, longest = max(page.each("td:nth-child(6)", "[+it.dataset.value, it.textContent]"))
    assert page.each("th")[6].endswith(f" to {longest}")
    page.click("Locks")
    assert (page.rows()[0]["Lock"], page.rows()[0]["Time"]) == ("world_lock", figures["locks"][0]["wait_ns"])
    page.click("Leaks")
    assert (page.rows()[0]["Site"], page.rows()[0]["Leaked"]) == ("new_sprite", 5000)


def test_a_flame_graph_by_pointer_and_by_keys(page, game):
    show(page, game, "view=flame")
    page.choose("metric", "Allocated")
    assert page.boxes()["main"] == game.under("main", "allocated-bytes") and page.boxes()["draw"] == 1000
    assert "new_sprite" in page.each(".inlined") and "draw" not in page.each(".inlined")
    page.press(Keys.TAB, "/", *"SPRITE")
    assert page.setting("search") == "SPRITE" and "5.86 KiB" in page.text("#found")
    page.click("draw")
    assert page.each(".flame button")[-3:] == ["main", "draw", "new_sprite"]
    page.driver.refresh()
    wait_until(page.boxes)
    assert page.each(".flame button")[-2:] == ["draw", "new_sprite"]
    page.find(".flame [tabindex='0']").send_keys(Keys.UP)
    assert page.text("#tip").startswith("main\n")
    page.press(Keys.ENTER)
    assert page.setting("zoom").endswith("main")
    page.press(Keys.ESCAPE)
    assert page.setting("zoom") is None and page.each(".flame :focus", "it.id") == ["box 0"]
    page.click("Bottom up")
    assert page.each(".flame button", "[it.textContent, it.style.top]")[1] == ["new_sprite", "20px"]
    assert (page.boxes()["new_sprite"], page.boxes()["draw"]) == (6000, 1000)


def test_a_range_and_a_thread_narrow_the_views(page, game):
    show(page, game)
    page.drag("#strip", 0.4, 0.8)
    start, end = int(page.setting("from")), int(page.setting("to"))
    part = game.figures("--from", f"{start - 1}ns", "--to", f"{end - 1}ns")
    assert page.totals().items() >= totals_of(part).items() and 0 < part["heap"]["allocations"] < 10
    page.click("Zones")
    zones = {zone["name"]: zone["total_ns"] for zone in part["zones"]}
    assert {row["Zone"]: row["Total"] for row in page.rows()} == pytest.approx(zones, abs=2)
    page.click("Show all")
    (physics,) = (thread for thread in game.json["processes"][0]["threads"] if thread["name"] == "physics")
    page.choose("thread", f"physics ({physics['tid']})")
    assert "simulate" in page.text() and "draw" not in page.text()
    page.click("Overview")
    assert page.totals()["cpu"] == round(physics["cpu_seconds"] * 1e9)


def test_the_timeline_zooms_and_a_frame_can_be_chosen(page, game):
    show(page, game, "view=timeline")
    page.settle()
    pictures = page.each("canvas", "it.toDataURL()")
    assert len(set(pictures)) == len(pictures) >= 6 and "Frames" in page.each(".lane-names div")
    page.press("w")
    assert int(page.setting("width")) == pytest.approx(game.json["seconds"] * 0.5e9, abs=1)
    assert page.each("canvas", "it.toDataURL()") != pictures
    page.press("l")
    longest = game.json["frames"]["slowest"][0]
    assert int(page.setting("from")) == longest["start_ns"] == int(page.setting("to")) - longest["ns"]
    page.press("f")
    page.click("Show all")
    page.find("canvas[aria-label=Frames]").click()
    assert int(page.setting("from")) == longest["start_ns"]
    page.click("Flame graph")
    page.choose("metric", "Allocations")
    assert page.boxes()["draw"] == 1


def test_the_next_and_the_previous_frame_reach_beyond_the_range(page, game):
    show(page, game, "view=timeline")
    frames = [page.press("n") or (int(page.setting("from")), int(page.setting("to"))) for _ in range(7)]
    for key, frame in ("n", frames[6]), ("p", frames[0]):
        page.open(game.shop.folder / "page.html", f"view=timeline&from={frames[1][0]}&to={frames[5][1]}")
        page.press(key)
        assert (int(page.setting("from")), int(page.setting("to"))) == frame


def test_tables_sort_and_lead_to_the_source(page, game):
    show(page, game, "view=functions&metric=allocations")
    page.click("Function")
    names = [row["Function"] for row in page.rows()]
    page.click("Function")
    assert names == sorted(names) == [row["Function"] for row in page.rows()][::-1]
    assert {row["Function"]: row["Total"] for row in page.rows()}["main"] == game.under("main")
    page.click("game.c:17")
    assert page.each(".chosen td") == ["11", "11", "17", "    return keep(malloc(size));"]
    show(page, game, "", "--no-source")
    assert "Source" not in page.each("nav a")


@pytest.mark.parametrize("options", [[], ["--heap", "4k"]])
def test_a_real_tree_of_processes(page, shop, options):
    capture = shop.record("sh", "-c", "ls -lR /usr/include/linux | sort | wc", options=options)
    show(page, capture)
    assert page.totals().items() >= totals_of(capture.json).items() and ("~" in page.text(".cards")) == bool(options)
    assert "Peak heap of the largest process" in page.each("dt")
    assert ("The peak is exact" in page.visit_all()["Heap"]) == (not options)
    assert len(page.rows()) == len(capture.json["processes"])
    page.click("sort")
    (process,) = (each for each in capture.json["processes"] if each["command"] == ["sort"])
    assert page.totals().items() >= (totals_of(process) | {"peak-bytes": process["heap"]["peak_bytes"]}).items()


@pytest.mark.plain_only
def test_a_large_capture_is_summarised_but_its_totals_are_exact(page, shop):
    recorder = shop.recorder("--zone", "sqlite3VdbeMem*", "--zone", "sqlite3BtreeNext")
    capture = shop.capture(shop.run(WORKLOADS / "sqlite.sh", *recorder))
    show(page, capture, "process=1")
    assert page.totals().items() >= totals_of(capture.json).items() and sum(capture.counts.values()) > 10**6
    assert "is drawn as one" in page.visit_all()["Timeline"]
    page.click("Zones")
    assert {row["Zone"]: row["Count"] for row in page.rows()} == capture.counts
    assert (shop.folder / "page.html").stat().st_size < 5 << 20


@pytest.mark.parametrize("seed", range(2))
def test_any_events(page, shop, seed):
    capture = made_up(shop, seed, events=6000)
    show(page, capture)
    assert page.totals()["allocations"] == capture.json["heap"]["allocations"] and len(page.visit_all()) >= 7


def test_a_filter_that_the_capture_lacks_is_ignored(page, game):
    show(page, game)
    totals = page.totals()
    for fragment in "process=99", "process=-1", "thread=99", "thread=1.5", "from=9&to=3":
        page.open(game.shop.folder / "page.html", fragment)
        assert page.totals() == totals


def test_a_table_stays_sorted_when_its_column_goes(page, game):
    show(page, game, "view=zones&sort=p99&process=1")
    totals = [row["Total"] for row in page.rows()]
    assert totals == sorted(totals, reverse=True) and page.each("th[aria-sort]") == ["Total"]


def test_figures_that_do_not_follow_a_range_say_so(page, game):
    show(page, game, "from=1")
    assert "Lock waits of those that ended in the range" in page.each("dt")
    assert "Site, at the peak of the whole run" in page.each("th")
    page.click("Processes")
    assert "each process's whole life" in page.text()


def test_tallied_zones_alone_are_not_an_empty_capture(page, shop):
    options = "--heap", "off", "--cpu", "off", "--zone", "churn", "--min-zone", "10s"
    capture = shop.record(shop.build("many.c"), "allocations", "10", options=options)
    show(page, capture, "view=zones")
    assert {row["Zone"]: row["Count"] for row in page.rows()} == capture.counts == {"churn": 1}


def test_a_selection_does_not_pass_the_kept_calls_off_as_all(page, shop):
    capture = shop.record(shop.build("zones.c"), "brief", options=["--zone", "zone_*", "--min-zone", "100ms"])
    show(page, capture, "view=zones&from=1&to=100000000000")
    slow = next(row for row in page.rows() if row["Zone"] == "zone_sometimes_slow")
    assert slow["Count"] < 1000000 and not slow["Self"]
    assert f"≥ {slow['Count']:,.0f}" in page.each("td")


def test_processes_of_several_captures_are_told_apart(page, shop):
    for name in "one", "two":
        shop.record("ls").path.rename(shop.folder / name)
    shop.limpet("export", "--format", "html", "-o", "page.html", "one", "two")
    page.open(shop.folder / "page.html", "view=processes")
    assert [row["Command"] for row in page.rows()] == ["one: ls", "two: ls"]


def test_names_stay_text(page, shop):
    show(page, shop.record(shop.build("odd_names.c", INCLUDE)), "metric=allocations")
    texts = {title: page.click(title) or (page.text(), page.each("img")) for title in page.each("nav a")}
    assert not any(images for _, images in texts.values())
    assert "</script><img src=x" in texts["Zones"][0] and "<img src=y>" in texts["Timeline"][0]
    assert "</script><img src=z>" in texts["Source"][0]
    show(page, shop.record(shop.build("odd_names.c", INCLUDE, "-g0")), "view=flame&metric=allocations")
    assert page.boxes()["=cmd();"] == 1


def test_a_crash_and_captures_that_are_cut_or_empty(page, shop):
    capture = shop.record("sh", "-c", "kill -SEGV $$", status=-11)
    show(page, capture)
    assert "Crash. sh" in page.text(".grave") and "SIGSEGV" in page.text(".grave")
    capture.path.write_bytes(capture.path.read_bytes()[:-10])
    show(page, capture)
    assert "is incomplete" in page.text(".grave")
    show(page, shop.record("true", options=["--heap", "off", "--cpu", "off"]), "view=heap")
    assert "is empty" in page.text("#page")


def test_a_differential_flame_graph(page, shop):
    program = shop.build("many.c")
    for count in "1000", "3000":
        shop.record(program, "allocations", count).path.rename(shop.folder / count)
    assert "Allocations" in shop.limpet("diff", "--html", "page.html", "1000", "3000").stdout
    page.open(shop.folder / "page.html", "metric=allocations&to=1")
    assert page.boxes()["churn"] == [1000, 3000] and "1000 → 3000" in page.text("h1")
    red, _, blue = page.each(".flame button", r"getComputedStyle(it).backgroundColor.match(/\d+/g).map(Number)")[-1]
    assert red > blue


def test_view_opens_a_browser_only_with_a_display(shop):
    capture, browser = shop.record("true"), shop.script("browser", '#!/bin/sh\necho "$1" >new; mv new opened\n')
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    environment["BROWSER"] = str(browser)
    assert shop.limpet("view", capture.path.name, env=environment).stdout == f"{capture.path}.html\n"
    shop.limpet("view", "-o", "-other.html", capture.path, env=environment | {"DISPLAY": ":9"})
    wait_until((shop.folder / "opened").exists)
    assert (shop.folder / "opened").read_text() == f"{shop.folder}/-other.html\n"
    assert "is the capture itself" in shop.limpet("view", "-o", capture.path, capture.path, status=1).stderr


def test_speedscope_opens_the_folded_export(driver, game):
    viewer = ROOT / "build-speedscope" / "node_modules" / "speedscope" / "dist" / "release" / "index.html"
    game.shop.limpet("export", "--format", "folded", "--metric", "allocations", "-o", "game.txt", game.path)
    page = Page(driver)
    driver.get(viewer.as_uri())
    wait_until(lambda: page.each("input[type=file]"))
    page.find("input[type=file]").send_keys(str(game.shop.folder / "game.txt"))
    wait_until(lambda: "game.txt" in driver.title)
    page.press("3")
    cells = Counter(wait_until(lambda: page.each("td")))
    assert cells["new_sprite"] and any(cell.startswith(f"{game.under('main')} (100%") for cell in cells)
    driver.get("about:blank")
    driver.get_log("browser"), driver.get_log("performance")


def test_a_leak_is_split_by_caller(page, shop):
    show(page, shop.record(shop.build("sites/shared_helper.c"), options=["--leaks"]))
    page.click("Leaks")
    (row,) = page.rows()
    assert (row["Site"], row["Leaked"]) == ("new_buffer", 1000)
    assert row["Callers"].startswith("batch (500 B), remember (400 B), third (50 B)")


def test_unseen_memory_is_the_first_warning(page, shop):
    show(page, shop.record(shop.build("memory/unseen.c"), "raw", options=["--heap", "4k"]))
    assert "unseen has unseen memory" in page.driver.find_element("css selector", ".trouble").text
