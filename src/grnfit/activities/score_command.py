"""`grnfit score`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from grnfit.activities.options import EXAMPLE, ScoreOptions
from grnfit.errors import InputError, needing_extra, plural
from grnfit.reading.options import INPUT
from grnfit.tasks.progress import counting
from grnfit.terminal.commands import NetworkFile, Overwrite, command, credited_example, files_among


@command(ScoreOptions)
def score(
    options: ScoreOptions,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The .csv or .h5ad to write.")],
    network: NetworkFile = None,
    expression: Annotated[
        list[Path] | None,
        Option(help="A table, .h5ad or .zarr with all samples or cells.", rich_help_panel=INPUT),
    ] = None,
    example: Annotated[
        str | None, Option(help=f"A built-in example: {EXAMPLE}.", rich_help_panel=INPUT)
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Score each regulator in every sample or cell, with no design.

    Example: grnfit score --example stress -o scores.csv
    """
    from grnfit.activities import scoring
    from grnfit.reading.expression.annotated import copy_with_obsm, is_anndata
    from grnfit.writing.csv_files import write_csv
    from grnfit.writing.folders import check_file, new_file

    if example:
        files = credited_example(example, network, expression)
        network, expression = files["network"], [files["expression"]]
    if not network or not expression or len(expression) > 1:
        raise InputError("Give --network, and one --expression that holds all samples or cells.")
    if as_anndata := output.suffix.lower() == ".h5ad":
        with needing_extra("anndata", f"To write {output}, install AnnData"):
            from anndata import AnnData
    elif output.suffix.lower() != ".csv":
        raise InputError(f"The output must end in .csv or .h5ad, and {output} does not.")
    inputs = files_among(network, expression, *options.values())
    check_file(output, "score", overwrite, inputs)
    scores = scoring.score(network, expression[0], **options)
    regulators = scores.columns
    with new_file(output, "score", overwrite, inputs) as staging:
        if not as_anndata:
            scores.reset_index(names="sample", allow_duplicates=True, inplace=True)  # a copy may not fit
            wrote = counting(options["progress"], "Writing the scores", scores.size)
            write_csv(scores, staging, rounded=regulators, wrote=wrote)
        elif is_anndata(expression[0]):
            counting(options["progress"], "Copying the AnnData", 1)
            copy_with_obsm(expression[0], staging, "grnfit", scores)
        else:
            data = AnnData(scores)
            data.obsm["grnfit"] = scores
            data.write_h5ad(staging)
    print(f"Wrote {output}: {plural(len(regulators), 'regulator')} in {plural(len(scores), 'sample')}.")
