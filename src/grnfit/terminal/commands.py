"""What commands share: options from their declarations, the output folder, and the built-in examples."""

import inspect
import shutil
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer
from typer.core import TyperGroup

from grnfit.errors import InputError
from grnfit.options import Option, declared, flag_of
from grnfit.reading.options import INPUT
from grnfit.terminal.console import progress_bar
from grnfit.writing.folders import new_folder
from grnfit.writing.formats import check_format

if TYPE_CHECKING:
    from grnfit.results import BaseResult

Found = TypeVar("Found", bound="BaseResult")

# What several commands take, and no public function does in this form.
NetworkFile = Annotated[
    Path | None,
    typer.Option(
        help="An edge list (regulator, target), a matrix, SIF, GMT or GraphML.", rich_help_panel=INPUT
    ),
]
ExpressionFiles = Annotated[
    list[Path] | None,
    typer.Option(help="A table, GEO series matrix or .h5ad. Give it once per file.", rich_help_panel=INPUT),
]
SavedFit = Annotated[
    Path, typer.Argument(metavar="DIR", help="A folder that `grnfit fit` wrote.", show_default=False)
]
OutputFolder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", metavar="", help="Replace an earlier result of the same kind.")
]
NoReport = Annotated[bool, typer.Option("--no-report", metavar="", help="Write tables only.")]
Figures = Annotated[
    str | None,
    typer.Option(metavar="svg|pdf|png", callback=check_format, help="Also save each figure as a file."),
]
_FOLDER = Path(__file__).parents[1] / "examples"


class CommandGroup(TyperGroup):
    """A group of commands whose `--help` is listed as a plain flag, and not with the type of its value."""

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        found = super().get_command(ctx, cmd_name)
        if found and (option := found.get_help_option(ctx)):
            option.metavar = ""
        return found

    def get_help_option(self, ctx: Any) -> Any:
        if option := super().get_help_option(ctx):
            option.metavar = ""
        return option


@dataclass(frozen=True)
class Output:
    """The folder that a command writes. An argument of this type stands for the options that say how."""

    output: OutputFolder
    no_report: NoReport = False
    figures: Figures = None
    overwrite: Overwrite = False
    inputs: tuple[Path, ...] = ()  # the files among the command's arguments, which it must not replace

    def fill(self, kind: "type[BaseResult]", find: Callable[[], Found]) -> Found:
        """Check the folder, do the work, and save and print its result."""
        kind._check_folder(self.output, self.overwrite, not self.no_report, self.figures, self.inputs)
        found = find()
        folder = found._place(self.output)
        found._save(folder, self.overwrite, self.inputs, not self.no_report, self.figures)
        print(f"{found.described(folder)}\nResults are in {folder}")
        return found


*_SAVING, _ = inspect.signature(Output).parameters.values()


def command(group: type) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the options of a group, which it receives together as its first argument.

    A group that runs many tasks gets its `progress` on the terminal.
    """
    options = {name: pair for name, pair in declared(group).items() if not pair[1].python_only}

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @wraps(function)
        def run(**values: Any) -> None:
            chosen = {name: _parsed(option, values.pop(name)) for name, (_, option) in options.items()}
            if saves:
                saving = [values.pop(one.name) for one in _SAVING]
                inputs = files_among(*values.values(), *chosen.values())
                values["output"] = replace(Output(*saving), inputs=tuple(inputs))
            with ExitStack() as stack:
                if "progress" in declared(group):
                    chosen["progress"] = stack.enter_context(progress_bar())
                function(chosen, **values)

        _, *own = inspect.signature(function).parameters.values()
        if saves := any(one.annotation is Output for one in own):
            own = [_SAVING[0], *(one for one in own if one.annotation is not Output), *_SAVING[1:]]
        parameters = [one.replace(kind=one.KEYWORD_ONLY) for one in own]
        parameters += [_parameter(name, *pair) for name, pair in options.items()]
        vars(run)["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {one.name: one.annotation for one in parameters}
        return run

    return decorate


def _parameter(name: str, hint: Any, option: Option) -> inspect.Parameter:
    flag = flag_of(name, option)
    if option.default is True and not option.flag:
        flag = f"{flag}/--no-{flag[2:]}"
    typed = typer.Option(
        flag,
        help=option.description,
        metavar="" if isinstance(option.default, bool) or "/" in flag else option.metavar,
        min=option.least,
        show_default=option.shown or True,
        rich_help_panel=option.panel,
    )
    hint = Annotated[option.typed or (str if option.choices else hint), typed]  # type: ignore[valid-type]
    default = False if option.parse and isinstance(option.default, bool) else option.default
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=hint)


def _parsed(option: Option, value: Any) -> Any:
    if value is None or value == []:
        return option.default
    return option.parse(value) if option.parse else value


def files_among(*values: object) -> list[Path]:
    """The files among a command's arguments, which its output must not replace."""
    each = (one for value in values for one in (value if isinstance(value, list) else [value]))
    return [one for one in each if isinstance(one, Path)]


def example_names() -> list[str]:
    return sorted(folder.name for folder in _FOLDER.iterdir() if folder.is_dir())


def example_files(name: str, needing: str = "network") -> dict[str, Path]:
    """The example's tables, by the option that takes each. A command names the one it is `needing`."""
    suitable = [other for other in example_names() if (_FOLDER / other / f"{needing}.csv").exists()]
    if name not in suitable:
        known = name in example_names()
        problem = (
            f"The example {name} is for another command" if known else f"There is no example named {name}"
        )
        raise InputError(f"{problem}. Choose from: {', '.join(suitable)}.")
    return {path.stem: path for path in sorted((_FOLDER / name).glob("*.csv"))}


def example_credit(name: str) -> str:
    return (_FOLDER / name / "README.txt").read_text(encoding="utf-8")


def credited_example(name: str, *own_files: object, needing: str = "expression") -> dict[str, Path]:
    """`example_files` for a command, which says where the data come from."""
    if any(own_files):
        raise InputError("Give your own files or --example, not both.")
    files = example_files(name, needing)
    print(example_credit(name), end="", file=sys.stderr)
    return files


def copy_example(name: str, folder: Path, overwrite: bool = False) -> None:
    files = {path.name: path for path in [*example_files(name).values(), _FOLDER / name / "README.txt"]}
    with new_folder(folder, "example", overwrite, files) as staging:
        for path in files.values():
            shutil.copyfile(path, staging / path.name)
