"""CI runs no benchmark, but sees that their programs still build and run."""

import pytest

from benchmarks.timing import build_program

CALLS = {"floors": ["clock"], "overheads": ["heap", "10"], "watches_clock": ["1"], "many": ["allocations", "10"]}


@pytest.mark.parametrize("name", CALLS)
def test_a_program_of_the_benchmarks(shop, name):
    program = build_program(name, str(shop.folder))
    assert shop.run(program, *CALLS[name], input="", status=None).returncode == 0
