"""`grnfit loops scan`."""

from typing import Annotated

from typer import Option

from grnfit.loops.commands import options as loop
from grnfit.loops.commands.running import run
from grnfit.old import options


def scan(
    output: options.OutputFolder,
    network: options.NetworkFile = None,
    expression: options.ExpressionFiles = None,
    samples: options.SampleSheet = None,
    names: options.NamesFile = None,
    scale: options.Scale = None,
    pseudocount: loop.Pseudocount = None,
    deleted: options.Deleted = None,
    layer: options.Layer = None,
    orientation: options.Orientation = None,
    series_are_replicates: options.SeriesAreReplicates = False,
    types: loop.Types = None,
    gate: loop.Gate = "and",
    exponent: loop.Exponent = 2.0,
    fdr: Annotated[float, Option(help="The false discovery rate.", rich_help_panel=loop.TEST)] = 0.1,
    null_pairs: Annotated[
        int | None,
        Option(
            help="Random pairs of regulators to rank each loop against.",
            show_default="loops / fdr, from 999 to 99,999",
            rich_help_panel=loop.TEST,
        ),
    ] = None,
    complete: loop.Complete = 0.75,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    no_report: options.NoReport = False,
    figures: options.Figures = None,
    overwrite: options.Overwrite = False,
    example: loop.Example = None,
) -> None:
    """Rank every feed-forward loop of a network against random regulators from the same experiment.

    Example: grnfit loops scan --network edges.csv --expression genome.csv -o scan
    """
    run("scan", **locals())
