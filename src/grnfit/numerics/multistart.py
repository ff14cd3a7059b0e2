"""Multistart optimisation: local searches from many starts, in rounds."""

from collections.abc import Callable
from typing import TypeVar

from grnfit.tasks import SERIAL, Runner

Start = TypeVar("Start")
End = TypeVar("End")


def multistart(
    descend: Callable[[Start], End],
    draw: Callable[[int, list[End]], Start],
    starts: int,
    *,
    per_round: int,
    merge: Callable[[list[End]], list[End]] = list,
    enough: Callable[[list[End]], bool] | None = None,
    runner: Runner = SERIAL,
    work: str = "Searching",
) -> list[End]:
    """The ends of up to `starts` local searches. They depend on `per_round`, but not on the workers.

    Args:
        descend: One local search.
        draw: Gives a start from its number, and from the ends of the rounds before its own.
        merge: Reduces the ends after each round, as by joining those that are the same minimum.
        enough: Stops the search early, when it accepts the ends so far.
        work: The name under which progress is shown.
    """
    ends: list[End] = []
    for done in range(0, starts, per_round):
        batch = [draw(number, ends) for number in range(done, min(done + per_round, starts))]
        ends = merge(ends + runner.map(work, descend, batch, done=done, total=starts))
        if enough and enough(ends):
            break
    return ends
