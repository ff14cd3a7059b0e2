"""Profile-likelihood intervals: how far each parameter can go, the others refitted, before the data object.

They follow the curved valleys and second minima that a few time points leave, which no curvature can.
"""

from functools import partial

import numpy as np

from grnfit.inference.cost import Cost
from grnfit.inference.profile_walk import Rung, Walker
from grnfit.loops.model import LoopModel, clock, seen_levels
from grnfit.loops.search import Searched
from grnfit.numerics import Flags, Floats
from grnfit.tasks import SERIAL, Runner

_SPREAD, _LONGEST_STEP = 0.45, 1.5  # in the parameter's logarithm
_NARROWINGS = 4  # a loop's profile often turns from flat to steep
_IDLE = 200.0  # production this many times what the levels need is offset by a K without limit


def intervals(found: Searched, runner: Runner = SERIAL) -> tuple[Floats, Floats]:
    """95% ends for each row of the table, in the paper's terms. An open end is 0 or inf."""
    model = found.model
    inside = np.array([minimum.point for minimum in found.minima if minimum.cost <= found.limit])
    rivals = [minimum.point for minimum in found.minima[:4]]
    reached = {(index, way): -np.inf for index in range(inside.shape[1]) for way in (-1, 1)}
    ends = []  # interpolated, so no walk starts from them
    for _ in range(3):  # one parameter's walk may find a valley in which another can go further
        tasks = [(*end, inside[np.argmax(end[1] * inside[:, end[0]])]) for end in reached]
        tasks = [(index, way, at) for index, way, at in tasks if way * at[index] > reached[index, way]]
        walk = partial(_walk, model.cost, found.limit, rivals)
        for (index, way, _), path in zip(tasks, runner.map("Finding intervals", walk, tasks), strict=True):
            inside, reached[index, way] = np.vstack([inside, path[:-1]]), way * path[-1, index]
            ends.append(path[-1])
    points = np.vstack([inside, *ends])
    terms = model.terms(points)
    at_floor, at_ceiling = np.array(at_bounds(model, points)).max(axis=1)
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
    """The points within the limit, as one unknown is pushed one way. The last is the interval's end."""
    index, way, start = task
    floor, by_ratio = cost.at(rivals[0]).cost, not cost.target.design.logged[index]
    minima = np.array([start, *(rival for rival in rivals if not np.array_equal(rival, start))])
    walker = Walker(cost, minima, limit - floor, floor, by_ratio, _LONGEST_STEP, _NARROWINGS)
    path = sorted(walker.path((index, way * _SPREAD)), key=lambda step: way * step[0].value)
    if not (inside := [point for rung, point in path if rung.cost < limit]):
        return start[None]
    end, bound = inside[-1].copy(), (cost.space.upper if way > 0 else cost.space.lower)[index]
    end[index], _ = walker.end([rung for rung, _ in path], Rung(np.nan, floor, floor), bound, way)
    return np.array([*inside, np.clip(end, cost.space.lower, cost.space.upper)])
