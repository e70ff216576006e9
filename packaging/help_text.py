"""Reads the commands and their options from limpet's own --help, so that no man page or completion can fall behind."""

import re
import subprocess
from dataclasses import dataclass

OPTION = re.compile(r"(?:-(?P<letter>\w), )?--(?P<name>[\w-]+)(?:\[=(?P<optional>\w+)\]| (?P<value>\S+))?")
HELP_COLUMN = 31


@dataclass
class Option:
    name: str
    letter: str
    value: str  # what the help calls it; empty if it takes none
    is_optional: bool
    help: str
    choices: list[str]

    @property
    def takes_next_word(self) -> bool:
        return bool(self.value) and not self.is_optional


@dataclass
class Command:
    name: str
    summary: str
    operands: str
    paragraphs: list[str]
    sections: dict[str, list[Option]]
    examples: list[str]

    @property
    def options(self) -> list[Option]:
        return [option for section in self.sections.values() for option in section]


@dataclass
class Program:
    version: str
    purpose: str
    commands: list[Command]
    variables: dict[str, str]
    examples: list[str]


def words_of(alternatives: str) -> list[str]:
    """The literal ones, as in all|off|SIZE."""
    return [word for word in alternatives.split("|") if word.islower()]


def ask(limpet: str, *arguments: str) -> str:
    return subprocess.run([limpet, *arguments], check=True, capture_output=True, encoding="utf-8").stdout


def split(text: str) -> tuple[list[str], dict[str, list[str]]]:
    """The paragraphs, each as one line, and the lines under each heading."""
    blocks = [block.splitlines() for block in text.split("\n\n")]
    paragraphs = [" ".join(lines) for lines in blocks if not lines[-1].startswith(" ")]
    return paragraphs, {lines[0].rstrip(":"): lines[1:] for lines in blocks if lines[-1].startswith(" ")}


def read_options(lines: list[str], choices: dict[str, list[str]]) -> list[Option]:
    options = []
    for line, following in zip(lines, [*lines[1:], ""]):
        if not line[:HELP_COLUMN].strip():
            continue
        is_wrapped = bool(following) and not following[:HELP_COLUMN].strip()
        spelling, text = (line, following) if is_wrapped else (line[:HELP_COLUMN], line[HELP_COLUMN:])
        found = OPTION.fullmatch(spelling.strip())
        if not found:
            raise ValueError(f"no option in the help's line {line!r}")
        value = found["optional"] or found["value"] or ""
        letter, words = found["letter"] or "", choices.get(value) or words_of(value)
        options.append(Option(found["name"], letter, value, bool(found["optional"]), text.strip(), words))
    return options


def read_command(limpet: str, name: str, summary: str) -> Command:
    (usage, *paragraphs), sections = split(ask(limpet, name, "--help"))
    examples = [line.strip() for line in sections.pop("Examples")]
    lists = [found for paragraph in paragraphs if (found := re.fullmatch(r"([A-Z]+) is (.* or \S+)\.", paragraph))]
    choices = {found[1]: re.split(", | or ", found[2]) for found in lists}
    options = {title: read_options(lines, choices) for title, lines in sections.items()}
    return Command(name, summary, usage.partition("[OPTION...] ")[2], paragraphs, options, examples)


def read_table(lines: list[str]) -> dict[str, str]:
    return {name: text for name, text in (line.split(None, 1) for line in lines)}


def read_program(limpet: str) -> Program:
    (_, purpose), sections = split(ask(limpet, "--help"))
    commands = [read_command(limpet, name, summary) for name, summary in read_table(sections["Commands"]).items()]
    examples = [line.strip() for line in sections["Examples"]]
    version = ask(limpet, "--version").split()[1]
    return Program(version, purpose, commands, read_table(sections["Environment"]), examples)
