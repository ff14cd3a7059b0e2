"""Write commands.md and api.md from the commands' help and the docstrings: python docs/make_reference.py"""

import inspect
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import typer

import grnfit
from grnfit.cli import app

NOTICE = "<!-- Written by docs/make_reference.py. Edit the source, then run that script. -->"
Row = tuple[str, str]


def commands(command: Any = None, name: str = "grnfit") -> Iterator[tuple[str, Any]]:
    """Every command and group, under the words that call it."""
    command = command or typer.main.get_command(app)
    yield name, command
    for word, member in getattr(command, "commands", {}).items():
        yield from commands(member, f"{name} {word}")


def option_row(option: Any) -> Row:
    flags = option.opts + option.secondary_opts
    if not flags[0].startswith("-"):
        name = option.metavar or option.name.upper()
    else:
        name = " ".join(filter(None, [", ".join(flags), option.metavar]))
    meaning, default = option.help or "", option.default
    if isinstance(option.show_default, str):
        default = option.show_default
    if option.required:
        meaning += " Required."
    elif default is not None and not isinstance(default, bool):
        meaning += f" Default: {default}."
    return f"`{name}`", meaning.strip()


def table(rows: list[Row]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    return "\n".join(["| Option | Meaning |", "|---|---|", *lines])


def command_page() -> str:
    leaves = {name: command for name, command in commands() if not hasattr(command, "commands")}
    rows = {name: list(map(option_row, command.params)) for name, command in leaves.items()}
    counts = Counter(row for own in rows.values() for row in own)
    shared = [row for row, count in counts.items() if count > 1]
    opening = (
        "`grnfit COMMAND --help` prints the same. The exit status is 0 when done, 2 for bad input, and 1\n"
        "for any other failure. Progress and notices go to standard error."
    )
    parts = ["# Commands", NOTICE, opening]
    for name, command in leaves.items():
        parts += [f"## {name}", re.sub(r"Example: (.*)", r"Example: `\1`", command.help)]
        if own := [row for row in rows[name] if row not in shared]:
            parts.append(table(own))
        if common := [row[0] for row in rows[name] if row in shared]:
            parts.append(f"[Shared options](#shared-options): {', '.join(common)}")
    return "\n\n".join([*parts, "## Shared options", table(shared)]) + "\n"


def call(name: str, function: Any) -> str:
    """The signature without annotations, which are long and print differently in each Python."""
    bare = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return f"`{name}{inspect.Signature(bare)}`"


def prose(thing: Any) -> str:
    text, _, arguments = (inspect.getdoc(thing) or "").partition("Args:\n")
    arguments = re.sub(r"^    (\S+):", r"- `\1`:", arguments, flags=re.MULTILINE)
    return (text + re.sub(r"^ {8}", "  ", arguments, flags=re.MULTILINE)).strip()


def is_result(kind: type) -> bool:
    return kind.__module__.endswith((".result", ".results", ".analysis"))


def members(name: str, kind: type) -> Iterator[str]:
    """The tables and methods of a result. What it inherits from lower layers is not public."""
    own = {}
    for base in reversed(kind.__mro__):
        own |= vars(base) if is_result(base) else {}
    public = {key: value for key, value in own.items() if not key.startswith("_")}
    if tables := [key for key, value in public.items() if isinstance(value, property | cached_property)]:
        yield "Attributes: " + ", ".join(f"`{key}`" for key in tables)
    for key, method in public.items():
        if inspect.isfunction(method):
            yield from filter(None, [call(f"{name}.{key}", method), prose(method)])


def entries(module: Any, prefix: str) -> Iterator[str]:
    named = {name: getattr(module, name) for name in sorted(module.__all__, key=str.swapcase)}
    for name, thing in named.items():
        if not inspect.ismodule(thing):
            yield f"## {prefix}.{name}"
            is_class = inspect.isclass(thing)
            if not (is_class and (issubclass(thing, Exception) or is_result(thing))):
                yield call(name, thing)
            yield prose(thing)
            yield from members(name, thing) if is_class else ()
    for name, thing in named.items():
        if inspect.ismodule(thing):
            yield from entries(thing, f"{prefix}.{name}")


def api_page() -> str:
    opening = (
        "Tables come back as pandas data frames, and `plot` methods return Matplotlib figures. Bad input\n"
        "raises `InputError`. Notices go to the logger `grnfit`. The package has type annotations."
    )
    return "\n\n".join(filter(None, ["# Python API", NOTICE, opening, *entries(grnfit, "grnfit")])) + "\n"


PAGES = {"commands.md": command_page, "api.md": api_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        Path(__file__).with_name(file).write_text(page(), encoding="utf-8")
