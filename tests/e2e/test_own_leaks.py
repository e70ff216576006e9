"""limpet gates its own command-line tool for leaks."""

import pytest

from gates import Verdict
from harness import LIMPET

COMMANDS = """#!/bin/sh
limpet() { "$LIMPET" "$@"; }
limpet --help
limpet report --no-such-option
limpet report missing.limpet
for view in summary heap peak leaks cpu zones locks frames processes; do limpet report --view $view test.limpet; done
limpet report --json --suppressions known test.limpet
limpet export --format folded --metric leaked-bytes test.limpet
limpet diff test.limpet test.limpet
limpet diff --json test.limpet test.limpet
limpet check --zone mix --max-zone-time nap=1ms --save-baseline base.json test.limpet
limpet check --no-leaks --no-allocations-in mix --max-peak 1 --max-allocations +0 --baseline base.json \\
    --suppressions known --json --junit out.xml --markdown out.md test.limpet
limpet functions acts 'c*'
limpet symbolize acts 0x1200
limpet run --leaks --zone mix -o inner.limpet -- ./acts
limpet check --no-leaks --zone mix -- ./acts
exit 0
"""


@pytest.mark.plain_only
def test_no_command_leaks(shop, acts):
    scene = "churn=9 mix=2 nap=2 leak=40 delegate=3"
    shop.record(acts, options=["--leaks", "--zone", "mix", "--zone", "nap"], env={"ACTS": scene})
    (shop.folder / "known").write_text("leak:libnothing\n")
    commands = shop.script("commands", COMMANDS)
    gates = ["--no-leaks", "--exclude-process", "acts"]  # which the inner limpet records
    verdict = Verdict(shop, *gates, "--", commands, status=0, acts=scene, LIMPET=str(LIMPET))
    assert verdict.json["judged_programs"] == ["limpet"] and len(verdict.tests) == 22
