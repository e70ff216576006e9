"""usage: completions.py LIMPET bash|zsh|fish. Prints limpet's completion for that shell."""

import shlex
import sys
from pathlib import Path

from help_text import Command, Option, Program, read_program, words_of

# What the help calls a value, and the kind of thing that completes it. Any other is TEXT, or a list of words.
KINDS = {"DIR": "DIR", "USER": "USER", "PID": "PID", "PROGRAM": "PROGRAM"}
KINDS |= dict.fromkeys(["FILE", "CAPTURE", "BINARY", "OLD"], "FILE")


def kind_of(option: Option) -> str:
    return ",".join(option.choices) or KINDS.get(option.value, "TEXT")


def operand_kinds(command: Command) -> list[str]:
    """A first FILE stands for any number of them. A PROGRAM that is not first must come after --."""
    names = [word.strip("[].") for word in command.operands.split()]
    return [kind for name in names if (kind := ",".join(words_of(name)) or KINDS.get(name, ""))]


def bash_spellings(option: Option) -> list[str]:
    suffix = f":{kind_of(option)}" if option.takes_next_word else ""
    return [f"--{option.name}{suffix}"] + ([f"-{option.letter}{suffix}"] if option.letter else [])


def for_bash(program: Program) -> str:
    names = ",".join(command.name for command in program.commands)
    lines = ["case $1 in", f"limpet | help) options='--help --version' operands={names} ;;"]
    for command in program.commands:
        options = " ".join(word for option in command.options for word in bash_spellings(option))
        lines.append(f"{command.name}) options='{options}' operands='{' '.join(operand_kinds(command))}' ;;")
    template = Path(__file__).with_name("completion.bash").read_text(encoding="utf-8")
    return template.replace("# @SYNTAX@", "\n    ".join([*lines, "esac"]))


def zsh_action(kind: str) -> str:
    actions = {"TEXT": " ", "FILE": "_files", "DIR": "_files -/", "USER": "_users", "PID": "_pids"}
    return actions.get(kind) or f"({kind.replace(',', ' ')})"


def zsh_specs(option: Option) -> list[str]:
    def escape(text: str) -> str:
        return "".join("\\" + letter if letter in "[]:" else letter for letter in text)

    value = f":{escape(option.value)}:{zsh_action(kind_of(option))}" if option.value else ""
    rest = f"[{escape(option.help)}]" + (":" if option.is_optional else "") + value
    joiner = "=-" if option.is_optional else "=" if value else ""
    short = [f"-{option.letter}{'+' if value else ''}{rest}"] if option.letter else []
    return [f"*--{option.name}{joiner}{rest}", *short]


def zsh_call(command: Command) -> str:
    kinds = operand_kinds(command)
    specs = [spec for option in command.options for spec in zsh_specs(option)]
    if kinds[0] == "PROGRAM":
        specs += ["(-):program: _command_names -e", "*::argument:_normal"]
    elif kinds[0] == "FILE":
        specs.append("*:file:_files")
    else:
        specs += [f":{'process' if kind == 'PID' else 'action'}:{zsh_action(kind)}" for kind in kinds]
    return " \\\n        ".join(["_arguments -s -S", *map(shlex.quote, specs)])


def for_zsh(program: Program) -> str:
    commands = "".join(f"    {shlex.quote(f'{each.name}:{each.summary}')}\n" for each in program.commands)
    runners = "|".join(command.name for command in program.commands if "PROGRAM" in operand_kinds(command))
    cases = "".join(f"{command.name})\n    {zsh_call(command)} ;;\n" for command in program.commands)
    return f"""#compdef limpet

local -a verbs=(
{commands})
local dashes=${{words[(i)--]}}
if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
    [[ $PREFIX != -* ]] || verbs=('--help:Show the help' '--version:Show the version')
    _describe command verbs
    return
elif ((dashes < CURRENT)) && [[ $words[2] == ({runners}) ]]; then
    shift $dashes words
    ((CURRENT -= dashes))
    _normal
    return
fi

shift words
((CURRENT--))
case $words[1] in
{cases}esac
"""


def fish_offer(kind: str) -> str:
    functions = {"DIR": "directories", "USER": "users", "PID": "pids"}
    if kind in functions:
        return f"-a '(__fish_complete_{functions[kind]})'"
    return {"TEXT": "", "FILE": "-F"}.get(kind, f"-a '{kind.replace(',', ' ')}'")


def fish_rules(command: Command) -> list[str]:
    kinds = operand_kinds(command)
    own = f"-n '__limpet_is {command.name}'"
    rules = []
    for option in command.options:
        letter = f" -s {option.letter}" if option.letter else ""
        kind = kind_of(option)
        value = f" {'-r' if kind == 'FILE' else '-x'} {fish_offer(kind)}" if option.takes_next_word else ""
        rules.append(f"{own} -l {option.name}{letter}{value} -d {shlex.quote(option.help)}")
    for index, kind in enumerate(kinds):
        if kind == "PROGRAM" and index == 0:
            rules.append(f"{own} -a '(__fish_complete_command)'")
        elif kind != "PROGRAM":
            place = f" -n 'test (count (commandline -opc)) -eq {index + 2}'" if "PID" in kinds and kinds[1:] else ""
            rules.append(f"{own}{place} {fish_offer(kind)}")
    return rules


FISH_HEAD = """# Completion of limpet for fish.

function __limpet_is
    set -l words (commandline -opc)
    test "$words[2]" = $argv[1]; and not contains -- -- $words
end

# What follows -- is another program's command line.
function __limpet_hand_over
    set -l words (commandline -opc)
    set -e words[1..(contains -i -- -- $words)]
    complete -C (string join -- ' ' (string escape -- $words) (commandline -ct))
end

complete -c limpet -f
complete -c limpet -n 'contains -- -- (commandline -opc)' -a '(__limpet_hand_over)'
complete -c limpet -n __fish_use_subcommand -l help -d 'Show the help'
complete -c limpet -n __fish_use_subcommand -l version -d 'Show the version'
"""


def for_fish(program: Program) -> str:
    rules = [f"-n __fish_use_subcommand -a {each.name} -d {shlex.quote(each.summary)}" for each in program.commands]
    rules += [rule for command in program.commands for rule in fish_rules(command)]
    return FISH_HEAD + "".join(f"complete -c limpet {rule}\n" for rule in rules)


def main(limpet: str, shell: str) -> None:
    print({"bash": for_bash, "zsh": for_zsh, "fish": for_fish}[shell](read_program(limpet)), end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
