import subprocess

import pytest


@pytest.mark.parametrize("name", ["tidy", "cached", "leaky", "growing"])
def test_program(name):
    subprocess.run([f"./{name}"], check=True)


def test_behind_a_shell():
    subprocess.run("./hidden; true", shell=True, check=True)
