"""usage: man_pages.py LIMPET DOCS FOLDER. Writes limpet.1, and a page for each command. DOCS is where the manual is."""

import re
import sys
from pathlib import Path

from help_text import Command, Option, Program, read_program

# Each stays what a shell expects, where troff would make it typographic.
ESCAPES = {ord("\\"): r"\e", ord("-"): r"\-", ord("'"): r"\(aq", ord('"'): r"\(dq", ord("~"): r"\(ti"}


def plain(text: str) -> str:
    return ("\\&" if text.startswith(".") else "") + text.translate(ESCAPES)


def with_placeholders(text: str) -> str:
    return re.sub(r"\b[A-Z]+\b", r"\\fI\g<0>\\fR", plain(text))


def head(name: str, version: str, summary: str, synopsis: str) -> list[str]:
    return [
        f'.TH {plain(name.upper())} 1 "" "limpet {version}" "User Commands"',
        ".nh",
        ".ad l",
        ".SH NAME",
        f"{plain(name)} \\- {plain(summary[0].lower() + summary[1:].rstrip('.'))}",
        ".SH SYNOPSIS",
        f"\\fB{name.replace('-', ' ')}\\fR {with_placeholders(synopsis)}",
    ]


def entry(term: str, text: str) -> list[str]:
    return [".TP", term, plain(text) + "."]


def spelling(option: Option) -> str:
    letter = f"\\fB\\-{option.letter}\\fR, " if option.letter else ""
    value = f"[={option.value}]" if option.is_optional else f" {option.value}".rstrip()
    return f"{letter}\\fB{plain('--' + option.name)}\\fR{with_placeholders(value)}"


def tail(examples: list[str], docs: str, others: list[str]) -> list[str]:
    manual = f"The manual is in {plain(docs)}."
    return [".SH EXAMPLES", ".EX", *map(plain, examples), ".EE", ".SH SEE ALSO", *others, manual]


def command_page(command: Command, version: str, docs: str) -> list[str]:
    lines = head(f"limpet-{command.name}", version, command.summary, f"[OPTION...] {command.operands}")
    lines += [".SH DESCRIPTION", "\n.PP\n".join(map(plain, command.paragraphs)), ".SH OPTIONS"]
    if any(option.help.endswith(")") for option in command.options):
        lines.append("Defaults are in parentheses.")
    for title, options in command.sections.items():
        lines += [] if title == "Options" else [f".SS {plain(title)}"]
        lines += [line for option in options for line in entry(spelling(option), option.help)]
    return lines + tail(command.examples, docs, [".BR limpet (1)."])


def main_page(program: Program, docs: str) -> list[str]:
    lines = head("limpet", program.version, "Profile a program that nobody will rebuild", "COMMAND [ARG...]")
    lines += [".br", r"\fBlimpet\fR \fB\-\-help\fR | \fB\-\-version\fR", ".SH DESCRIPTION", plain(program.purpose)]
    lines.append(".SH COMMANDS")
    for command in program.commands:
        lines += entry(f"\\fBlimpet\\-{command.name}\\fR(1)", command.summary)
    lines.append(".SH ENVIRONMENT")
    for name, text in program.variables.items():
        lines += entry(f"\\fB{name}\\fR", text)
    return lines + tail(program.examples, docs, [])


def main(limpet: str, docs: str, folder: str) -> None:
    program = read_program(limpet)
    pages = {f"limpet-{command.name}": command_page(command, program.version, docs) for command in program.commands}
    Path(folder).mkdir(exist_ok=True)
    for name, lines in {"limpet": main_page(program, docs), **pages}.items():
        Path(folder, f"{name}.1").write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
