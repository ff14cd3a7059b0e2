"""`grnfit fit`."""

from typing import Annotated, Any

from typer import Option

from grnfit.errors import FitError, InputError
from grnfit.old import options
from grnfit.old.cli_inputs import Inputs, with_inputs
from grnfit.terminal.console import progress_bar

_MODEL = "Model"


@with_inputs
def fit(
    inputs: Inputs,
    output: options.OutputFolder,
    method: Annotated[
        str | None,
        Option(
            help="joint, hierarchical, profiling or ridge.",
            show_default="joint; ridge for steady states alone with no knockouts",
            rich_help_panel=_MODEL,
        ),
    ] = None,
    objective: Annotated[
        str | None,
        Option(help="standard (for tables), paper, or grnmap (for a workbook).", rich_help_panel=_MODEL),
    ] = None,
    alpha: Annotated[
        str | None, Option(help="The penalty: a number, auto or lcurve.", rich_help_panel=_MODEL)
    ] = None,
    kinetics: Annotated[
        str | None,
        Option(
            help="sigmoid, michaelis-menten, hill (an AND gate), hill-or or linear.", rich_help_panel=_MODEL
        ),
    ] = None,
    exponent: Annotated[
        float | None, Option(help="Of Hill kinetics.", show_default="2", rich_help_panel=_MODEL)
    ] = None,
    smoothing: Annotated[
        float | None,
        Option(
            "--lambda",
            help="Profiling's weight on the equations.",
            show_default="chosen",
            rich_help_panel=_MODEL,
        ),
    ] = None,
    knots: Annotated[
        int | None,
        Option(help="Profiling's knots in a series.", show_default="refined", rich_help_panel=_MODEL),
    ] = None,
    loss: Annotated[str, Option(help="squared or absolute.", rich_help_panel=_MODEL)] = "squared",
    deletion: Annotated[
        str,
        Option(
            help="settled: the mutants were grown without their gene. sudden: they lose it at time 0.",
            rich_help_panel=_MODEL,
        ),
    ] = "settled",
    trust_mrna: Annotated[
        bool,
        Option(
            "--trust-mrna", help="Every regulator's mRNA stands for its activity.", rich_help_panel=_MODEL
        ),
    ] = False,
    trust: Annotated[
        list[str] | None,
        Option(
            metavar="GENE",
            help="This regulator's mRNA stands for its activity. Give it once per gene.",
            rich_help_panel=_MODEL,
        ),
    ] = None,
    intercept: Annotated[
        bool, Option(help="A constant production, in linear kinetics.", rich_help_panel=_MODEL)
    ] = True,
    compare: Annotated[
        bool, Option("--compare", help="Set the joint fit beside a hierarchical one.", rich_help_panel=_MODEL)
    ] = False,
    forward: Annotated[
        bool | None,
        Option(
            "--forward/--estimate",
            help="Only simulate the given or stored values, or fit.",
            rich_help_panel=_MODEL,
        ),
    ] = None,
    starts: Annotated[int | None, Option(min=1, help="Local fits to run.", rich_help_panel="Running")] = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    no_intervals: Annotated[bool, Option("--no-intervals", help="Give estimates alone.")] = False,
    no_report: options.NoReport = False,
    figures: options.Figures = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Fit a network to expression data.

    Example: grnfit fit --network edges.csv --expression wt.csv --degradation rates.csv -o result
    """
    from grnfit.dynamics import api as fitting
    from grnfit.writing.folders import check_folder

    if bool(inputs.network) != inputs.has_data:
        raise InputError(
            "Give --network with --expression, --steady-states or --knockouts: a fit needs both."
        )
    check_folder(output, overwrite)
    choices: dict[str, Any] = {
        "objective": objective,
        "loss": loss,
        "deletion": deletion,
        **inputs.arguments(),
    }
    with progress_bar() as progress:
        result = fitting.fit(
            method=method,
            alpha=alpha,
            trust_mrna=trust_mrna,
            trust=trust or None,
            intercept=intercept,
            compare=compare,
            uncertainty=not no_intervals,
            kinetics=kinetics,
            exponent=exponent,
            smoothing=smoothing,
            knots=knots,
            forward=forward,
            starts=starts,
            seed=seed,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
            **choices,
        )
    result.save(output, overwrite=overwrite, report=not no_report, figures=figures, inputs=inputs.files)
    print(f"{result}\nResults are in {output}")
    if not result.converged:
        raise FitError("The fit did not converge. Try more --starts, or a larger --alpha.")
