"""`grnfit export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from grnfit.dynamics.export.formats import Format
from grnfit.dynamics.export.options import ExportOptions
from grnfit.errors import InputError, listing
from grnfit.reading.options import INPUT
from grnfit.terminal.commands import ExpressionFiles, NetworkFile, command


@command(ExportOptions)
def export(
    options: ExportOptions,
    output: Annotated[Path, Option("--output", "-o", help="The file to write or, for PEtab, the folder.")],
    folder: Annotated[
        Path | None, Argument(metavar="DIR", help="A folder that `grnfit fit` wrote.", show_default=False)
    ] = None,
    format: Annotated[
        str | None, Option(help=f"One of: {listing(Format.all())}.", show_default="by the extension")
    ] = None,
    network: NetworkFile = None,
    expression: ExpressionFiles = None,
    example: Annotated[
        str | None, Option(help="A built-in example: cold-shock or feed-forward.", rich_help_panel=INPUT)
    ] = None,
) -> None:
    """Write a fit as SIF, GraphML, SBML or PEtab, or a fit or its tables as a GRNmap workbook.

    Example: grnfit export result -o network.graphml
    """
    from grnfit.dynamics.export import api
    from grnfit.terminal.examples import credited_example

    tables = network or expression or options["steady_states"] or options["knockouts"]
    if sum(map(bool, (folder, example, tables))) != 1:
        raise InputError("Give one of: the folder of a fit; --network with --expression; or --example.")
    if example:
        files = credited_example(example)
        network, expression = files["network"], [files["expression"]]
        options["degradation"] = options["degradation"] or files.get("degradation")
    api.export(folder or network, output, format, expression=expression or None, **options)
    print(f"Wrote {output}.")
