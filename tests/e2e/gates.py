"""What the tests of `limpet check` share."""

import json
import os


class Verdict:
    """One run of `limpet check`, with its JSON."""

    def __init__(self, shop, *arguments, status, acts="", **variables):
        path = shop.folder / "verdict.json"
        environment = {**os.environ, "ACTS": acts, **variables}
        self.run = shop.limpet("check", f"--json={path}", *arguments, status=status, env=environment)
        self.json = json.loads(path.read_text())
        path.unlink()
        self.tests = {test["name"]: test for test in self.json["tests"]}
        self.text = self.run.stdout + self.run.stderr

    @property
    def offences(self):
        """For each test that has any, the gate and the amount of each."""
        return {
            name: [(offence["gate"], offence["amount"]) for offence in test["offences"]]
            for name, test in self.tests.items()
            if test["offences"]
        }

    @property
    def unknown(self):
        return " | ".join(self.json["unknown"] + [why for test in self.tests.values() for why in test["unknown"]])

    def places(self, name):
        return self.tests[name]["offences"][0]["places"]


def line_of(path, text):
    return 1 + [text in line for line in path.read_text().splitlines()].index(True)
