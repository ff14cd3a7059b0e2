"""`grnfit export`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from grnfit.old import options
from grnfit.old.cli_inputs import Inputs, with_inputs

_Saved = Annotated[
    Path | None, Argument(metavar="DIR", help="A folder that `grnfit fit` wrote.", show_default=False)
]


@partial(with_inputs, argument=_Saved, called="the folder of a fit")
def export(
    inputs: Inputs,
    output: Annotated[Path, Option("--output", "-o", help="The file to write or, for PEtab, the folder.")],
    format: Annotated[
        str | None, Option(help="sif, graphml, grnmap, sbml or petab.", show_default="by the extension")
    ] = None,
    condition: Annotated[
        str | None, Option(help="The series that SBML holds.", show_default="the first wild type")
    ] = None,
    alpha: Annotated[
        float | None, Option(help="A workbook's penalty.", show_default="the fit's, or 0.002")
    ] = None,
    kinetics: Annotated[
        str | None, Option(help="Of a workbook from tables: sigmoid or michaelis-menten.")
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a fit as SIF, GraphML, SBML or PEtab, or a fit or its tables as a GRNmap workbook.

    Example: grnfit export result -o network.graphml
    """
    from grnfit.dynamics.export.api import export

    tables = inputs.arguments()
    source = tables.pop("network")
    export(
        source,
        output,
        format,
        condition=condition,
        alpha=alpha,
        kinetics=kinetics,
        overwrite=overwrite,
        **tables,
    )
    print(f"Wrote {output}.")
