"""What is installed beside the program: man pages, completions in the real shells, and files for build systems."""

import os
import re
import shlex

import pytest

from harness import BUILD, LIMPET, ROOT, Workshop
from help_text import read_program

pytestmark = pytest.mark.plain_only

USER_PROGRAM = ROOT / "tests" / "releases" / "1.0.0" / "every_macro.c"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installed tree that has been moved."""
    shop = Workshop(tmp_path_factory.mktemp("installed"))
    shop.run("meson", "install", "--no-rebuild", "-C", BUILD, "--destdir", shop.folder / "staging")
    (program,) = shop.folder.glob("**/bin/limpet")
    return program.parents[1].rename(shop.folder / "moved")


def test_each_man_page_says_all_that_the_help_does(shop, prefix):
    def words_in(text):
        return set(re.findall(r"[\w-]+", text)) - {"Usage", "Options", "Examples", "Commands", "Environment"}

    for command in read_program(str(LIMPET)).commands:
        page = shop.run("man", "--warnings", "-M", prefix / "share" / "man", f"limpet-{command.name}")
        missing = words_in(shop.limpet(command.name, "--help").stdout) - words_in(page.stdout)
        assert (missing, page.stderr) == (set(), "")
        assert f"limpet-{command.name}(1)" in shop.run("man", "-M", prefix / "share" / "man", "limpet").stdout


def test_the_choices_in_the_help_are_those_that_are_accepted(shop):
    lists = 0
    for command in read_program(str(LIMPET)).commands:
        for option in command.options:
            if option.choices and not re.search(r"[A-Z]\||\|[A-Z]", option.value):
                refusal = shop.limpet(command.name, f"--{option.name}=?", status=None).stderr
                assert set(re.split(", | or ", refusal.partition("expected ")[2].strip())) == set(option.choices)
                lists += 1
    assert lists >= 9


def bash_offers(shop, prefix, line):
    words = [*re.findall(r"[=:]|[^ =:]+", line), *[""] * line.endswith(" ")]
    script = f"""source {prefix}/share/bash-completion/completions/limpet
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        _limpet limpet {shlex.quote(words[-1].lstrip("="))}; printf '%s\\n' "${{COMPREPLY[@]}}" """
    return shop.run("bash", "-c", script).stdout.split()


def zsh_offers(shop, prefix, line):
    """zsh completes only on a terminal. Each match is written down as it is added."""
    set_up = f"""fpath=({prefix}/share/zsh/site-functions $fpath); autoload -U compinit; compinit -Du
        compadd() {{
            local -a found
            [[ " ${{@[1,(i)(-|--)]}} " == *\\ -[ADO]* ]] || builtin compadd -O found "$@"
            print -rl -- $found >>offers; builtin compadd "$@"
        }}
        finish() {{ zle complete-word; exit }}; zle -N finish; bindkey '^I' finish; print is-ready"""
    (shop.folder / "set-up").write_text(set_up)
    script = f"""zmodload zsh/zpty; zpty shell zsh -fi; zpty -w shell 'source ./set-up'; zpty -r shell text '*is-ready*'
        zpty -wn shell {shlex.quote(line)}$'\\t'; zpty -r shell >/dev/null; cat offers; rm offers"""
    return shop.run("zsh", "-fc", script).stdout.split()


def fish_offers(shop, prefix, line):
    script = f"source {prefix}/share/fish/vendor_completions.d/limpet.fish; complete -C {shlex.quote(line)}"
    offers = shop.run("fish", "--no-config", "-c", script, env={**os.environ, "HOME": str(shop.folder)}).stdout
    return [re.sub(r"^--\w+=|\t.*", "", offer) for offer in offers.splitlines()]


@pytest.mark.parametrize("offers", [bash_offers, zsh_offers, fish_offers], ids=["bash", "zsh", "fish"])
def test_completion(shop, prefix, offers):
    (shop.folder / "app.limpet").touch()
    for line, expected in {
        "limpet rep": {"report"},
        "limpet run --no-c": {"--no-children"},
        "limpet run --timer p": {"perf", "posix"},
        "limpet report --view=pe": {"peak"},
        "limpet report --top 5 app": {"app.limpet"},
        "limpet export --format csv --metric unf": {"unfreed-bytes"},
        "limpet check --baseline app": {"app.limpet"},
        "limpet ctl 1 res": {"resume"},
        "limpet run --zone a:b --leaks mkfif": {"mkfifo"},
        "limpet check --no-leaks -- mkfif": {"mkfifo"},
        "limpet run -- cat app": {"app.limpet"},
    }.items():
        start = re.split("[ =]", line)[-1]
        assert {offer for offer in offers(shop, prefix, line) if offer.startswith(start)} == expected, line
    assert "app.limpet" not in offers(shop, prefix, "limpet report --top app")
    assert "--no-children" not in offers(shop, prefix, "limpet run -- cat --no-c")


def test_pkg_config_finds_the_header_and_the_program(shop, prefix):
    def ask(option):
        return shop.run("pkg-config", f"--with-path={prefix}/share/pkgconfig", option, "limpet").stdout.strip()

    program = shop.build(USER_PROGRAM, ask("--cflags"))
    assert Workshop(shop.folder, [ask("--variable=program")]).record(program).counts["draw"] == 6
    assert f"limpet {ask('--modversion')}\n" == shop.limpet("--version").stdout


def test_cmake_finds_the_header_and_the_program(shop, prefix):
    (shop.folder / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.16)
        project(user C)
        find_package(limpet ${{WANTED}} REQUIRED)
        add_executable(user {USER_PROGRAM})
        target_link_libraries(user limpet::limpet)
        enable_testing()
        add_test(NAME gate COMMAND limpet::program check --no-leaks -o ../test.limpet -- $<TARGET_FILE:user>)"""
    )
    configure = ["cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}"]
    assert "compatible" in shop.run(*configure, "-DWANTED=999", status=1).stderr
    shop.run(*configure, "-DWANTED=1.0")
    shop.run("cmake", "--build", "build")
    shop.run("ctest", "--test-dir", "build")
    assert shop.capture().counts["draw"] == 6
