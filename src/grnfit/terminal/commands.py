"""A command's options, from the declaration that its public function uses."""

import inspect
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from grnfit.options import Option, declared, flag_of
from grnfit.reading.options import INPUT
from grnfit.terminal.console import progress_bar
from grnfit.writing.formats import check_format

if TYPE_CHECKING:
    from grnfit.results import Findings

# What several commands take, and no public function does in this form.
NetworkFile = Annotated[
    Path | None,
    typer.Option(help="An edge list (regulator, target), a matrix, SIF or GraphML.", rich_help_panel=INPUT),
]
ExpressionFiles = Annotated[
    list[Path] | None,
    typer.Option(help="A table, GEO series matrix or .h5ad. Give it once per file.", rich_help_panel=INPUT),
]
SavedFit = Annotated[
    Path, typer.Argument(metavar="DIR", help="A folder that `grnfit fit` wrote.", show_default=False)
]
OutputFolder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an earlier result of the same kind.")]
NoReport = Annotated[bool, typer.Option("--no-report", help="Write tables only.")]
Figures = Annotated[
    str | None,
    typer.Option(metavar="svg|pdf|png", callback=check_format, help="Also save each figure as a file."),
]


def command(group: type) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the options of a group, which it receives together as its first argument.

    A group that runs many tasks gets its `progress` on the terminal.
    """
    options = {name: pair for name, pair in declared(group).items() if not pair[1].python_only}

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @wraps(function)
        def run(**values: Any) -> None:
            chosen = {name: _parsed(option, values.pop(name)) for name, (_, option) in options.items()}
            with ExitStack() as stack:
                if "progress" in declared(group):
                    chosen["progress"] = stack.enter_context(progress_bar())
                function(chosen, **values)

        _, *own = inspect.signature(function).parameters.values()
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
        metavar=option.metavar,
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


def find_and_save(
    kind: "type[Findings[Any]]",
    find: Callable[[], "Findings[Any]"],
    arguments: Iterable[object],
    output: Path,
    overwrite: bool,
    no_report: bool,
    figures: str | None,
) -> None:
    """The folder is checked before the work, and against the files among the `arguments`."""
    kind._check_folder(output, overwrite, not no_report, figures, files_among(*arguments))
    found = find()
    found.save(output, overwrite=overwrite, report=not no_report, figures=figures)
    print(f"{found}\nResults are in {output}")
