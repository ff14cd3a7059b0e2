"""`grnfit analyze`: a command for each entry of the catalogue."""

from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer

from grnfit.dynamics.analyze import CATALOGUE, CatalogueEntry
from grnfit.terminal.commands import CommandGroup, Overwrite, SavedFit, command

app = typer.Typer(
    cls=CommandGroup,
    help="Ask a question of a fit. The answer goes to DIR/analyses.",
    epilog="Example: grnfit analyze next-experiment result",
    no_args_is_help=True,
)


def _add_command(kind: str, entry: CatalogueEntry) -> None:
    def run(options: dict[str, Any], folder: SavedFit, *, overwrite: Overwrite = False, **own: Any) -> None:
        from grnfit.dynamics.analyze.analysis import ANALYSES
        from grnfit.dynamics.result import load
        from grnfit.writing.folders import check_folder

        result = load(folder)
        folder = folder if folder.is_dir() else folder.parent
        check_folder(folder / ANALYSES / kind, kind, overwrite)
        found = entry.function(result, **own, **options)
        print(f"{found}\nTables and a figure are in {found.save(folder, overwrite=overwrite)}")
        print(f"To add it to the report, run: grnfit report {folder}")

    *parameters, _ = signature(run).parameters.values()
    for name, one in entry.arguments.items():
        hint = Annotated[one.typed, typer.Argument(metavar=one.metavar, help=one.help)]  # type: ignore
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, annotation=hint))
    vars(run)["__signature__"] = Signature(parameters)
    text = f"{entry.help}\n\nExample: grnfit analyze {kind} result {entry.example}"
    app.command(kind, help=text.rstrip())(command(entry.options)(run))


for _name, _entry in CATALOGUE.items():
    _add_command(_name.replace("_", "-"), _entry)
