"""Analyses that set the network against others, and plan the next experiment."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from grnfit.dynamics.analyze.commands.asking import ask
from grnfit.old import options

app = typer.Typer()

Starts = Annotated[int, Option(help="Local fits for each network.")]


@app.command()
def random_networks(
    folder: options.Saved,
    count: Annotated[int, Option(help="How many random networks to fit.")] = 100,
    keep: Annotated[
        str, Option(help="edges: as many edges. degrees: as many regulators and targets for each gene.")
    ] = "edges",
    starts: Starts = 32,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Test whether the network explains the data better than random ones.

    Example: grnfit analyze random-networks result --keep degrees
    """
    ask(
        "random-networks",
        folder,
        overwrite,
        count=count,
        keep=keep,
        starts=starts,
        seed=seed,
        workers=workers,
        scheduler=scheduler,
    )


@app.command()
def edge_deletion(
    folder: options.Saved,
    starts: Annotated[int, Option(help="Random starts for each deletion, besides the fit's minima.")] = 8,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Delete each edge in turn, fit again, and rank the edges by the loss of fit.

    Example: grnfit analyze edge-deletion result
    """
    ask("edge-deletion", folder, overwrite, starts=starts, seed=seed, workers=workers, scheduler=scheduler)


@app.command()
def candidates(
    folder: options.Saved,
    networks: Annotated[
        list[Path], Argument(metavar="NETWORK...", help="Edge lists, matrices, SIF or GraphML files.")
    ],
    orientation: options.Orientation = None,
    starts: Starts = 48,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Rank other networks and the fitted one on the same data, charging for extra edges.

    Example: grnfit analyze candidates result sparse.csv dense.csv
    """
    search = {"starts": starts, "seed": seed, "workers": workers, "scheduler": scheduler}
    ask("candidates", folder, overwrite, networks=networks, orientation=orientation, **search)


@app.command()
def next_experiment(
    folder: options.Saved,
    exclude: Annotated[
        list[str] | None, Option(metavar="GENE", help="A gene that cannot be deleted. Repeat it for several.")
    ] = None,
    times: Annotated[
        list[float] | None, Option("--time", help="A time to choose from. Repeat it for several.")
    ] = None,
    samples: Annotated[int, Option(help="How many times each experiment samples.")] = 3,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Rank knockouts and sampling times by how much they would narrow the undetermined edges.

    Example: grnfit analyze next-experiment result --exclude RAP1
    """
    ask(
        "next-experiment",
        folder,
        overwrite,
        exclude=exclude or (),
        times=times,
        samples=samples,
        workers=workers,
        scheduler=scheduler,
    )
