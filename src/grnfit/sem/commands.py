"""`grnfit sem`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from grnfit import sem
from grnfit.errors import InputError
from grnfit.reading.options import INPUT
from grnfit.sem.options import EXAMPLE, EXAMPLE_PROFILES, DiscoveryOptions, FactorOptions, SemFitOptions
from grnfit.terminal.commands import (
    CommandGroup,
    NetworkFile,
    Output,
    command,
    credited_example,
)

_input = partial(Option, rich_help_panel=INPUT)
ProfilesFile = Annotated[Path | None, _input(help="Profiles, with the genes in rows or in columns.")]

app = Typer(
    cls=CommandGroup,
    help="Structural equation models: unmeasured proteins between measured genes.",
    epilog="Example: grnfit sem fit --model model.lav --data profiles.csv -o sem",
    no_args_is_help=True,
)


@app.command(no_args_is_help=True)
@command(SemFitOptions)
def fit(
    options: SemFitOptions,
    output: Output,
    model: Annotated[Path, _input(help="A text file in lavaan's syntax.")],
    data: ProfilesFile = None,
) -> None:
    """Fit a model that you have written: weights, standard errors, fit indices and a path diagram.

    Signs are associations, not activation or repression: activity can fall while mRNA rises.

    Example: grnfit sem fit --model model.lav --data profiles.csv -o sem
    """
    from grnfit.sem.result import SemFit

    output.fill(SemFit, partial(sem.fit, model, data, **options))


@app.command(no_args_is_help=True)
@command(DiscoveryOptions)
def discover(
    options: DiscoveryOptions,
    output: Output,
    network: NetworkFile = None,
    expression: ProfilesFile = None,
    example: Annotated[str | None, _input(help=f"A built-in example: {EXAMPLE}.")] = None,
) -> None:
    """Find the unmeasured proteins and complexes between a chain of regulators and their targets.

    Signs are associations, not activation or repression: activity can fall while mRNA rises.

    Example: grnfit sem discover --network targets.csv --expression profiles.csv -o factors
    """
    from grnfit.sem.result import Discovery

    if example:
        files = credited_example(example, network, expression, options["cov"], needing="cov")
        network, options["cov"] = files["network"], files["cov"]
        options["n"] = EXAMPLE_PROFILES if options["n"] is None else options["n"]
    elif not network:
        raise InputError(f"Give --network, a list of regulators and targets; or --example {EXAMPLE}.")
    output.fill(Discovery, partial(sem.discover, network, expression, **options))


@app.command(no_args_is_help=True)
@command(FactorOptions)
def efa(
    options: FactorOptions,
    output: Output,
    data: ProfilesFile = None,
) -> None:
    """Count the factors behind a set of genes, and find which genes load on each.

    Example: grnfit sem efa --data profiles.csv -o factors
    """
    from grnfit.sem.result import FactorAnalysis

    output.fill(FactorAnalysis, partial(sem.efa, data, **options))
