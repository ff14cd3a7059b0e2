"""Analyses that check the fit itself."""

from typing import Annotated

import typer
from typer import Option

from grnfit.dynamics.analyze.commands.asking import ask
from grnfit.old.options import Overwrite, Saved, Scheduler, Seed, Workers

app = typer.Typer()

RefitStarts = Annotated[int, Option("--starts", help="Local fits in each refit.")]


@app.command()
def lcurve(
    folder: Saved, workers: Workers = None, scheduler: Scheduler = None, overwrite: Overwrite = False
) -> None:
    """See how the error and the weights change with the penalty.

    Example: grnfit analyze lcurve result
    """
    ask("lcurve", folder, overwrite, workers=workers, scheduler=scheduler)


@app.command()
def starts(
    folder: Saved,
    starts: Annotated[int, Option("--starts", help="How many to run.")] = 100,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """See whether independent random starts end at the same fit.

    Example: grnfit analyze starts result --starts 50
    """
    ask("starts", folder, overwrite, starts=starts, seed=seed, workers=workers, scheduler=scheduler)


@app.command()
def recovery(
    folder: Saved,
    steps: Annotated[
        list[float] | None,
        Option(
            "--step",
            help="A time between samples, in the data's unit. Repeat it for several.",
            show_default="5, 10 and 20 minutes, or to suit the span",
        ),
    ] = None,
    starts: RefitStarts = 16,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Simulate data from the estimates, and see whether a new fit finds them again.

    Example: grnfit analyze recovery result --step 5 --step 30
    """
    ask(
        "recovery",
        folder,
        overwrite,
        steps=steps or None,
        starts=starts,
        seed=seed,
        workers=workers,
        scheduler=scheduler,
    )


@app.command()
def sensitivity(
    folder: Saved, workers: Workers = None, scheduler: Scheduler = None, overwrite: Overwrite = False
) -> None:
    """Find which combinations of parameters move the curves, and which hardly do.

    Example: grnfit analyze sensitivity result
    """
    ask("sensitivity", folder, overwrite, workers=workers, scheduler=scheduler)


@app.command()
def profile(
    folder: Saved,
    parameters: Annotated[
        list[str] | None,
        Option(
            "--parameter",
            metavar="NAME",
            help='Such as "RAP1 -> RPH1", "production RPH1" or "threshold". Repeat it for several.',
            show_default="every weight",
        ),
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Find 95% intervals by moving one parameter and refitting the others.

    Example: grnfit analyze profile result --parameter "RAP1 -> RPH1"
    """
    ask("profile", folder, overwrite, parameters=parameters, workers=workers, scheduler=scheduler)


@app.command()
def cross_validation(
    folder: Saved,
    by: Annotated[str, Option(help="What to leave out: time, strain or both.")] = "both",
    starts: RefitStarts = 16,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Predict each time point or strain from the others, with the network and with no edges.

    Example: grnfit analyze cross-validation result --by strain
    """
    ask(
        "cross-validation",
        folder,
        overwrite,
        by=by,
        starts=starts,
        seed=seed,
        workers=workers,
        scheduler=scheduler,
    )
