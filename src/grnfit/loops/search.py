"""The minima of a loop's error, for each type, from many starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
from scipy.special import fdtri

from grnfit.errors import FitError
from grnfit.inference.cost import EXPLORE, PERSEVERE, Cost
from grnfit.loops.model import EDGES, LoopModel, clock, seen_levels
from grnfit.loops.options import STARTS
from grnfit.numerics import Floats, confidence
from grnfit.numerics.least_squares import Solution
from grnfit.tasks import SERIAL, Runner, stream

_MOST_MINIMA, _STARTS_AT_ONCE = 6, 8
_SAME = 2e-3  # errors closer than this share belong to one minimum, or one flat valley


@dataclass(frozen=True, eq=False)
class Searched:
    model: LoopModel
    minima: tuple[Solution, ...]  # the best first

    @property
    def error(self) -> float:
        return self.minima[0].cost + self.model.scatter

    @property
    def limit(self) -> float:
        """The highest cost that an F test on one parameter does not reject at 95%."""
        freedom = self.model.freedom
        return self.minima[0].cost + self.error * float(fdtri(1, freedom, confidence.LEVEL)) / freedom


def search_types(
    models: Sequence[LoopModel], starts: int = STARTS, seed: int = 0, runner: Runner = SERIAL
) -> list[Searched]:
    """The best type first. All have as many parameters, so their errors compare directly."""
    # The types take turns, so that the first tasks set a fair pace.
    drawn = [_starts(model, starts, seed) for model in models]
    tasks = [
        (kind, own[first : first + _STARTS_AT_ONCE])
        for first in range(0, starts, _STARTS_AT_ONCE)
        for kind, own in enumerate(drawn)
    ]
    costs = [model.cost for model in models]
    ends = runner.map("Fitting loop types", partial(_explore, costs), tasks)
    rough = [(cost, _distinct([*chain(*ends[kind :: len(costs)])])) for kind, cost in enumerate(costs)]
    minima = runner.map("Refining loop types", _settled, rough)
    found = [Searched(model, own) for model, own in zip(models, minima, strict=True) if own]
    if not found:
        raise FitError("The loop's equations could not be solved from any start. Check --scale.")
    return sorted(found, key=lambda searched: searched.error)


def _settle(cost: Cost, start: Floats) -> Solution:
    found = cost.minimise(start)
    return found if found.converged else cost.minimise(found.point, PERSEVERE)


def _explore(costs: list[Cost], task: tuple[int, list[Floats]]) -> list[Solution]:
    kind, starts = task
    return [costs[kind].minimise(start, EXPLORE) for start in starts]


def _settled(task: tuple[Cost, tuple[Solution, ...]]) -> tuple[Solution, ...]:
    cost, ends = task
    return _distinct([_settle(cost, end.point) for end in ends])


def _distinct(ends: list[Solution]) -> tuple[Solution, ...]:
    kept: list[Solution] = []
    for end in sorted((end for end in ends if np.isfinite(end.cost)), key=lambda end: end.cost):
        if not kept or end.cost > kept[-1].cost * (1 + _SAME):
            kept.append(end)
    return tuple(kept[:_MOST_MINIMA])


def _starts(model: LoopModel, count: int, seed: int) -> list[Floats]:
    """Rates that the sampling can see, thresholds about the regulator's range, and beta to suit them."""
    problem, rows, random = model.problem, model.rows, stream(seed, "loop starts")
    logs, (step, span) = np.log(seen_levels(problem)), clock(problem)
    values = np.tile(problem.table.value, (count, 1))
    share = {}
    for name, (source, _) in EDGES.items():
        threshold = random.uniform(np.nanmin(logs[source]) - 1, np.nanmax(logs[source]) + 1, count)
        values[:, rows[name]] *= np.exp(threshold * model.power[rows[name]])
        sign = problem.table.value[rows[name]]
        share[name] = 1 / (1 + np.exp(sign * problem.exponent * (threshold - np.nanmean(logs[source]))))
    gated = model.gate.combine(share["K_xz"], share["K_yz"])
    for gene, occupancy in (("y", share["K_xy"]), ("z", gated)):
        rate = np.exp(random.uniform(np.log(1 / span), np.log(5 / step), count))
        values[:, rows[f"alpha_{gene}"]], values[:, rows[f"beta_{gene}"]] = rate, rate / occupancy
    return [np.clip(problem.to_point(own), model.cost.space.lower, model.cost.space.upper) for own in values]
