"""`grnfit loops fit` and `grnfit loops test`, which take one loop's three genes."""

from typing import Annotated

from typer import Argument, Option

from grnfit.loops.commands import options as loop
from grnfit.loops.commands.running import run
from grnfit.old import options

_FIT = "Fit"
Genes = Annotated[
    list[str] | None,
    Argument(metavar="X Y Z", help="X regulates Y, and both regulate Z.", show_default=False),
]


def fit(
    output: options.OutputFolder,
    genes: Genes = None,
    expression: options.ExpressionFiles = None,
    samples: options.SampleSheet = None,
    names: options.NamesFile = None,
    scale: options.Scale = None,
    pseudocount: loop.Pseudocount = None,
    deleted: options.Deleted = None,
    layer: options.Layer = None,
    series_are_replicates: options.SeriesAreReplicates = False,
    types: loop.Types = None,
    gate: loop.Gate = "and",
    exponent: loop.Exponent = 2.0,
    paper: Annotated[
        bool,
        Option("--paper", help="Cao and Zhao's exact settings, to reproduce them.", rich_help_panel=_FIT),
    ] = False,
    contour: Annotated[
        str, Option(metavar="A,B", help="Two parameters to map the error over.", rich_help_panel=_FIT)
    ] = "alpha_y,beta_y",
    smoothing: Annotated[
        float | None,
        Option(
            "--lambda",
            help="How closely the splines obey the equations, in the data's unit of time.",
            show_default="chosen",
            rich_help_panel=_FIT,
        ),
    ] = None,
    knots: Annotated[
        int | None, Option(help="Equally spaced, per course.", show_default="refined", rich_help_panel=_FIT)
    ] = None,
    starts: Annotated[int, Option(help="For each type.", rich_help_panel=_FIT)] = 32,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    no_report: options.NoReport = False,
    figures: options.Figures = None,
    overwrite: options.Overwrite = False,
    example: loop.Example = None,
) -> None:
    """Fit one loop: its type, its rates and thresholds with their intervals, and its curves.

    The type gives associations, not activation or repression: activity can fall while mRNA rises.

    Example: grnfit loops fit GCN4 LEU3 ILV5 --expression genome.csv -o loop
    """
    run("fit", **locals())


def test(
    output: options.OutputFolder,
    genes: Genes = None,
    expression: options.ExpressionFiles = None,
    samples: options.SampleSheet = None,
    names: options.NamesFile = None,
    scale: options.Scale = None,
    pseudocount: loop.Pseudocount = None,
    deleted: options.Deleted = None,
    layer: options.Layer = None,
    series_are_replicates: options.SeriesAreReplicates = False,
    types: loop.Types = None,
    gate: loop.Gate = "and",
    exponent: loop.Exponent = 2.0,
    noise: Annotated[
        float | None,
        Option(
            help="The standard deviation of one value, in log2 units.",
            show_default="from replicates",
            rich_help_panel=loop.TEST,
        ),
    ] = None,
    refits: Annotated[int, Option(help="Of each bootstrap.", rich_help_panel=loop.TEST)] = 999,
    null_pairs: Annotated[
        int, Option(help="Random pairs of regulators to rank the loop against.", rich_help_panel=loop.TEST)
    ] = 9999,
    complete: loop.Complete = 0.75,
    paper_bootstrap: Annotated[
        bool,
        Option(
            "--paper-bootstrap",
            help="Add Cao and Zhao's test, to reproduce them. It is circular, and passes any loop.",
            rich_help_panel=loop.TEST,
        ),
    ] = False,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    no_report: options.NoReport = False,
    figures: options.Figures = None,
    overwrite: options.Overwrite = False,
    example: loop.Example = None,
) -> None:
    """Test one loop: against random regulators and, given a noise level, for lack of fit.

    Example: grnfit loops test GCN4 LEU3 ILV5 --expression genome.csv --noise 0.25 -o loop-test
    """
    run("test", **locals())
