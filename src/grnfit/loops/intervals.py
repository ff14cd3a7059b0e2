"""Profile-likelihood intervals: how far each parameter can go, the others refitted, before the data object.

They follow the curved valleys and second minima that a few time points leave, which no curvature can.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from grnfit.arrays import Flags, Floats
from grnfit.dynamics.estimation.cost import Accuracy, Cost
from grnfit.loops.model import LoopModel, clock, seen_levels
from grnfit.loops.search import Searched
from grnfit.numerics.integrator import FINE
from grnfit.numerics.least_squares import Stopping
from grnfit.tasks import SERIAL, Runner

_REFIT = Accuracy(FINE, Stopping(1e-5, 100))
_FIRST_STEP, _LONGEST_STEP, _MOST_STEPS = 0.2, 1.5, 200  # in the parameter's logarithm
_PRECISION = 0.01  # of an end, as a share of its distance from the estimate
_IDLE = 200.0  # production this many times what the levels need is offset by a K without limit


def intervals(found: Searched, runner: Runner = SERIAL) -> tuple[Floats, Floats]:
    """95% ends for each row of the table, in the paper's terms. An open end is 0 or inf."""
    model = found.model
    inside = np.array([minimum.point for minimum in found.minima if minimum.cost <= found.limit])
    rivals = [minimum.point for minimum in found.minima[:4]]
    reached = {(index, way): -np.inf for index in range(inside.shape[1]) for way in (-1, 1)}
    for _ in range(3):  # one parameter's walk may find a valley in which another can go further
        tasks = [(*end, inside[np.argmax(end[1] * inside[:, end[0]])]) for end in reached]
        tasks = [(index, way, at) for index, way, at in tasks if way * at[index] > reached[index, way]]
        walk = partial(_walk, model.cost, found.limit, rivals)
        for (index, way, _), path in zip(tasks, runner.map("Finding intervals", walk, tasks), strict=True):
            inside, reached[index, way] = np.vstack([inside, path]), way * path[-1, index]
    terms = model.terms(inside)
    at_floor, at_ceiling = np.array(at_bounds(model, inside)).max(axis=1)
    levels, span = seen_levels(model.problem), clock(model.problem)[1]
    for gene, letter in () if model.paper else ((1, "y"), (2, "z")):
        alpha, beta = model.rows[f"alpha_{letter}"], model.rows[f"beta_{letter}"]
        needed = model.unit[beta] * np.nanmax(levels[gene]) * np.maximum(terms[:, alpha], 1 / span)
        at_ceiling[beta] |= at_ceiling[alpha] | np.any(terms[:, beta] > _IDLE * needed)
    return np.where(at_floor, 0.0, terms.min(axis=0)), np.where(at_ceiling, np.inf, terms.max(axis=0))


def at_bounds(model: LoopModel, point: Floats) -> tuple[Flags, Flags]:
    """Per row of the table, whether its term is at its lower bound, and whether at its upper one."""
    terms, free = model.terms(point), model.problem.table.free
    floor, ceiling = np.sort(model.terms(np.array([model.cost.space.lower, model.cost.space.upper])), axis=0)
    return free & (terms <= floor * 1.001), free & (terms >= ceiling / 1.001)


def _walk(cost: Cost, limit: float, rivals: list[Floats], task: tuple[int, int, Floats]) -> Floats:
    """The points within the limit, as one unknown is pushed one way. The last is the furthest."""
    index, way, start = task
    logged, sign = bool(cost.target.design.logged[index]), np.sign(start[index])
    bound = (cost.space.upper if way > 0 else cost.space.lower)[index]

    def place(value: float) -> float:
        """A logarithmic scale that rises the way of the walk."""
        return float(way * (value if logged else sign * np.log(abs(value))))

    def accepts(guess: Floats, at: float) -> bool:
        lower, upper = cost.space.lower.copy(), cost.space.upper.copy()
        lower[index] = upper[index] = way * at if logged else sign * np.exp(sign * way * at)
        held = replace(cost, space=cost.space._replace(lower=lower, upper=upper))
        refit = held.minimise(np.clip(guess, lower, upper), _REFIT)
        if refit.cost <= limit:
            path.append(refit.point)
        return refit.cost <= limit

    path, here, beyond, step = [start], place(start[index]), np.inf, _FIRST_STEP
    for _ in range(_MOST_STEPS):
        if here >= place(bound) - 1e-9:
            break
        if beyond - here < max(_PRECISION * abs(here - place(rivals[0][index])), 1e-5):
            if not any(accepts(guess, beyond) for guess in (path[-1], *rivals)):
                break
            here, beyond, step = beyond, np.inf, _FIRST_STEP
        elif accepts(path[-1], trial := min(here + step, (here + beyond) / 2, place(bound))):
            here, step = trial, min(2 * step, _LONGEST_STEP)
        else:
            beyond = trial
    return np.array(path)
