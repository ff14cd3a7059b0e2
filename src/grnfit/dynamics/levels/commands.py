"""`grnfit levels`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from grnfit.errors import InputError
from grnfit.reading.options import NetworkLayout
from grnfit.terminal.commands import Overwrite, command


@command(NetworkLayout)
def levels(
    options: NetworkLayout,
    network: Annotated[
        Path,
        Argument(
            help="A network file, a GRNmap workbook, or a folder that `grnfit fit` wrote.", show_default=False
        ),
    ],
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="DIR", help="Also write components, centralities and a picture."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Sort genes into levels, so that none has a regulator in a later level. Prints gene,level.

    Example: grnfit levels edges.csv -o levels
    """
    from grnfit.dynamics.levels.api import levels
    from grnfit.dynamics.levels.result import FILES, KIND
    from grnfit.writing.csv_files import print_csv
    from grnfit.writing.folders import check_folder

    if output:
        check_folder(output, KIND, overwrite, FILES, [network])
    elif overwrite:
        raise InputError("--overwrite needs --output, the folder to replace.")
    found = levels(network, **options)
    if output:
        found.save(output, overwrite=overwrite, inputs=[network])
    print_csv(found.levels)
    print(found, file=sys.stderr)
    if output:
        metric = found.measures["scale_free_metric"]
        print(f"The scale-free metric is {metric:,}.\nTables and a picture are in {output}", file=sys.stderr)
