"""Runs the unit tests, so that one command counts everything."""

import pytest

from harness import BUILD

PROGRAMS = sorted(path for path in (BUILD / "tests").glob("test_*") if path.is_file())


def test_the_unit_tests_were_built():
    assert PROGRAMS


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.name)
def test_unit(shop, program):
    assert "PASSED" in shop.run(program).stderr
