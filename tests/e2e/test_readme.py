"""The README's commands work as it shows them, and the manual's links lead somewhere."""

import os
import re

import pytest

from attaching import waiting_server
from harness import BUILD, ROOT

README = (ROOT / "README.md").read_text()
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def steady_lines(text):
    """Those of a summary that have no time or address in them."""
    return [line.split() for line in text.splitlines() if line.startswith(("Command", "Leak", "By ", "At peak"))]


@pytest.mark.plain_only
def test_the_commands_run_and_the_output_is_real(shop):
    (shop.folder / "build").symlink_to(BUILD)
    (shop.folder / "examples").symlink_to(ROOT / "examples")
    (shop.folder / "my-build").mkdir()
    (shop.folder / "my-build" / "CTestTestfile.cmake").write_text(f"add_test(acts {shop.build('acts.c')})")
    commands = re.findall(r"^\$ (.*)", README, re.M)
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    with waiting_server(shop) as server:
        script = "\n".join([f"pidof() {{ echo {server.pid}; }}", *commands])
        said = shop.run("bash", "-ec", script, env=environment).stderr
    shown = steady_lines(README)
    assert len(commands) > 10 and len(shown) == 6 and steady_lines(said)[: len(shown)] == shown


@pytest.mark.plain_only
def test_quickstart_profiles_a_program(shop):
    said = shop.run(ROOT / "scripts" / "quickstart", shop.build("known_heap.c")).stderr
    assert "1,025 allocations" in said and len(list(shop.folder.glob("known_heap.*.limpet"))) == 1


def anchors_of(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_lead_somewhere(page):
    text = page.read_text()
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors_of(target)), f"{name}#{anchor}"
    folders = "|".join(path.name for path in ROOT.iterdir() if path.is_dir() and path.name.isalpha())
    for path in re.findall(rf"`(?!build/)((?:{folders})/[a-z\d_/.*-]*)`", text):
        assert list(ROOT.glob(path.rstrip("/"))), path
    assert page.name == "README.md" or f"(docs/{page.name})" in README
