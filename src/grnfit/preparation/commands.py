"""`grnfit prep`."""

from dataclasses import replace

from grnfit.preparation.options import PrepOptions
from grnfit.terminal.commands import (
    ExpressionFiles,
    NetworkFile,
    OutputFolder,
    Overwrite,
    command,
    files_among,
)
from grnfit.terminal.console import progress_bar


@command(PrepOptions)
def prep(
    options: PrepOptions,
    output: OutputFolder,
    expression: ExpressionFiles = None,
    network: NetworkFile = None,
    overwrite: Overwrite = False,
) -> None:
    """Turn raw expression data into log2 ratios, test them for change, and cut a network down.

    Example: grnfit prep --expression counts.csv --scale counts -o prepared
    """
    from grnfit.preparation.api import prep
    from grnfit.preparation.result import Prepared
    from grnfit.writing.folders import check_folder

    tables = ["expression", "statistics", "any_change", "significant_counts"] * bool(expression)
    tables += ["network"] * bool(network) + [name for name in ("outliers", "z_scores") if options.get(name)]
    names = [f"{name}.csv" for name in tables]
    check_folder(output, Prepared.kind, overwrite, names, files_among(network, expression, *options.values()))
    prepared = prep(expression or None, network=network, **options)
    with progress_bar() as progress:
        replace(prepared, _progress=progress).save(output, overwrite=overwrite)
    print(f"{prepared}\nResults are in {output}")
