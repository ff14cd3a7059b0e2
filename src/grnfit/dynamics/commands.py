"""The commands `fit`, `check`, `simulate`, `levels` and `export`."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from grnfit.dynamics.export.formats import ExportOptions, Format
from grnfit.dynamics.options import CheckOptions, FitOptions, SimulateOptions
from grnfit.errors import FitError, InputError, listing, notices
from grnfit.reading.options import INPUT, NetworkLayout, StudyInputs
from grnfit.terminal.commands import (
    ExpressionFiles,
    NetworkFile,
    Output,
    Overwrite,
    SavedFit,
    command,
    credited_example,
    files_among,
)

WorkbookFile = Annotated[
    Path | None,
    Argument(
        help="A folder that `grnfit activity` wrote, or a GRNmap workbook, in place of tables.",
        show_default=False,
    ),
]
Example = Annotated[
    str | None, Option(help="A built-in example: cold-shock or feed-forward.", rich_help_panel=INPUT)
]


@command(FitOptions)
def fit(
    options: FitOptions,
    output: Output,
    workbook: WorkbookFile = None,
    network: NetworkFile = None,
    expression: ExpressionFiles = None,
    example: Example = None,
) -> None:
    """Fit a network to expression data.

    Example: grnfit fit --network edges.csv --expression wt.csv --degradation rates.csv -o result
    """
    from grnfit.dynamics import api
    from grnfit.dynamics.result import Result

    source, expression = _sources(options, workbook, network, expression, example)
    if not workbook and not (source and _has_data(options, expression)):
        raise InputError(
            "Give --network with --expression, --steady-states or --knockouts: a fit needs both."
        )
    if not output.fill(Result, lambda: api.fit(source, expression, **options)).converged:
        raise FitError("The fit did not converge. Try more --starts, or a larger --alpha.")


@command(CheckOptions)
def check(
    options: CheckOptions,
    workbook: WorkbookFile = None,
    network: NetworkFile = None,
    expression: ExpressionFiles = None,
    example: Example = None,
    write_samples: Annotated[
        Path | None,
        Option(metavar="FILE", help="Only write a sample sheet for --expression, for you to complete."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """List every fault of the input, or say how it was understood. Nothing is fitted.

    Example: grnfit check --network edges.csv --expression wt.csv --degradation rates.csv
    """
    from grnfit.dynamics import checking

    if write_samples:
        checking.refuse_unused(options, {"layer"}, "--write-samples only lists the samples. Check without it")
    source, expression = _sources(options, workbook, network, expression, example)
    if write_samples is None:
        if overwrite:
            raise InputError("--overwrite needs --write-samples, since a check writes nothing else.")
        alone = network and not _has_data(options, expression)
        print(
            checking.check_network(source, options)
            if alone
            else checking.check(source, expression, **options)
        )
        print("No faults were found.")
        return
    if not expression:
        raise InputError("--write-samples needs --expression, whose samples it lists.")
    inputs = files_among(source, *options.values())
    sheet = checking.write_samples(
        expression, write_samples, layer=options["layer"], overwrite=overwrite, inputs=inputs
    )
    timed = (sheet["time"] != "").sum()
    print(
        f"{write_samples} lists {len(sheet):,} samples, {timed:,} with a time filled in.\n"
        "Check each time and condition, delete the rows that you do not want, and add "
        f"--samples {write_samples}."
    )


@command(SimulateOptions)
def simulate(
    options: SimulateOptions,
    folder: SavedFit,
    knockout: Annotated[
        list[str] | None, Option(metavar="GENE", help="Delete a gene. Repeat it to delete several together.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="The CSV file to write.", show_default="standard output")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Predict what the fitted network does when genes are deleted or overexpressed.

    Example: grnfit simulate result --knockout RAP1 -o rap1.csv
    """
    from grnfit.dynamics.analyze.analysis import fit_identity
    from grnfit.dynamics.report.checks import failure
    from grnfit.dynamics.result import load, read_analyses
    from grnfit.dynamics.simulation import finding
    from grnfit.writing.csv_files import print_csv, write_csv
    from grnfit.writing.folders import check_file, new_file

    if output:
        check_file(output, "simulation", overwrite)
    elif overwrite:
        raise InputError("--overwrite needs --output, the file to replace.")
    result = load(folder)
    with _notices_last():
        table = result.simulate(knockout or (), **options)
        # The analyses are in the folder, which a result does not know.
        if not failure(result) and (
            failed := failure(result, read_analyses(folder, fit_identity(result))[0])
        ):
            notices.warning(failed)
        if output is None:
            print_csv(table)
        else:
            with new_file(output, "simulation", overwrite) as staging:
                write_csv(table, staging)
        print(
            result.common_names.in_text(finding(table, result.network.genes)),
            file=sys.stdout if output else sys.stderr,
            flush=True,
        )


@contextmanager
def _notices_last() -> Iterator[None]:
    """Hold notices back until the block ends, so that the finding comes first."""
    held: list[logging.LogRecord] = []

    def hold(record: logging.LogRecord) -> bool:
        held.append(record)
        return False

    notices.addFilter(hold)
    try:
        yield
    finally:
        notices.removeFilter(hold)
        for record in held:
            notices.handle(record)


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
    from grnfit.dynamics.levels import Hierarchy, levels
    from grnfit.writing.csv_files import print_csv

    if output:
        Hierarchy._check_folder(output, overwrite, False, None, [network])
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
    example: Example = None,
) -> None:
    """Write a fit as SIF, GraphML, SBML or PEtab, or a fit or its tables as a GRNmap workbook.

    Example: grnfit export result -o network.graphml
    """
    from grnfit.dynamics.export import api

    source, expression = _sources(options, folder, network, expression, example, "the folder of a fit")
    api.export(source, output, format, expression=expression, **options)
    print(f"Wrote {output}.")


def _sources(
    options: StudyInputs,
    source: Path | None,
    network: Path | None,
    expression: list[Path] | None,
    example: str | None,
    source_name: str = "the folder of `grnfit activity`; a GRNmap workbook",
) -> tuple[Path | None, list[Path] | None]:
    """The library's first two arguments. An example's degradation rates go into `options`."""

    if sum(map(bool, (source, example, network or _has_data(options, expression)))) != 1:
        raise InputError(f"Give one of: {source_name}; --network with --expression; or --example.")
    if not example:
        return source or network, expression or None
    files = credited_example(example)
    options["degradation"] = options["degradation"] or files.get("degradation")
    return files["network"], [files["expression"]]


def _has_data(options: StudyInputs, expression: list[Path] | None) -> bool:
    return bool(expression or options["steady_states"] or options["knockouts"])
