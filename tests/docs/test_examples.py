"""Run the manual as a reader would: each page from top to bottom, in a folder of its own."""

import re
import shlex
import shutil

import pytest

import grnfit
from docs.make_reference import commands
from tests.docs.pages import PAGES, Block, blocks

NUMBER = re.compile(r"\d+\.?\d*")
MAKES_RESULT = re.compile(r'-o result(?!\S)|result\.save\("result"\)')
EXAMPLES = {
    name: re.findall(r"^Example: (.*)", f"{command.help}\n{command.epilog}", re.MULTILINE)
    for name, command in commands()
}


def is_like(shown, printed):
    """The same words, and numbers within what another processor's rounding could do to a search."""
    numbers = [[float(number) for number in NUMBER.findall(line)] for line in (shown, printed)]
    same_words = NUMBER.sub("#", shown) == NUMBER.sub("#", printed)
    return same_words and numbers[1] == pytest.approx(numbers[0], rel=0.03)


@pytest.fixture
def follow(readers_files, tmp_path, monkeypatch, command, capsys):
    def run(code):
        whole = "\n".join(block.text for block in code)
        made_here = ["result"] if MAKES_RESULT.search(whole) else []
        shutil.copytree(readers_files, tmp_path / "study", ignore=shutil.ignore_patterns(*made_here))
        monkeypatch.chdir(tmp_path / "study")
        if "genome.csv" in whole:
            shutil.copy("loop-edges.csv", "edges.csv")
        names, printed = {"grnfit": grnfit}, ""
        for language, text in code:
            if language == "python":
                exec(text, names)
                printed = capsys.readouterr().out
            elif language == "sh":
                printed = "".join(map(run_line, text.replace("\\\n", " ").splitlines()))
            else:
                for line in text.splitlines():
                    assert any(is_like(line, real) for real in printed.splitlines()), f"{line}\n\n{printed}"

    def run_line(line):
        program, *arguments = shlex.split(line, comments=True)
        assert program == "grnfit", f"Put <!-- not run: why --> above the block with: {line}"
        done = command(*arguments)
        assert done.exit_code == 0, f"{line}\n{done.output}"
        return done.stdout

    return run


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_code_of_each_page_runs_and_prints_what_it_shows(page, follow):
    follow(blocks(page))


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_help_of_each_command_has_an_example(name, command):
    assert EXAMPLES[name]
    assert all(example.startswith(f"{name} ") for example in EXAMPLES[name])
    assert f"Example: {name} " in command(*name.split()[1:], "--help").stdout


@pytest.mark.parametrize("example", sorted({example for own in EXAMPLES.values() for example in own}))
def test_the_examples_in_the_help_run(example, follow):
    follow([Block("sh", example)])
