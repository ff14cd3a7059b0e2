"""One local fit on several threads, for a problem whose iterations are long enough to divide.

The threads divide what is written, never the terms of a sum, so no result depends on their number.
"""

import math
from functools import partial
from itertools import product

import numpy as np

from grnfit.arrays import Floats, Ints
from grnfit.dynamics.estimation.effort import THREADS_BYTES
from grnfit.dynamics.estimation.large_factor import factorise
from grnfit.dynamics.model.spaces import Point
from grnfit.numerics.arrowhead import quadratic_form, substitute
from grnfit.numerics.compiler import from_python
from grnfit.numerics.least_squares import Solution, Space, Stopping, levenberg_marquardt
from grnfit.numerics.products import new_sums
from grnfit.numerics.terms import add_penalty
from grnfit.numerics.trajectory_fit import Misses, Target, Workspace, add_misses, find_misses, new_workspace
from grnfit.numerics.wiring import find_reach
from grnfit.tasks.threads import side_by_side, threads_at_hand

_LEAST_COLUMNS = 128  # in a part: each part finds the levels again, which costs about as much as these
_BAND = 32  # columns that stay together, so that two threads seldom write to one line of the cache


def minimise_large(target: Target, space: Space, start: Point, stopping: Stopping) -> Solution:
    drive = from_python(levenberg_marquardt)
    with np.errstate(all="ignore"):  # a failed step is known by its NaN
        return drive(_linearise, _solve, from_python(quadratic_form), _Parts(target), space, start, stopping)


class _Parts:
    """The memory of one fit, which is made when a thread first needs it."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.shape = int(np.diff(target.design.grid_start).max()), target.wiring.genes, target.wiring.columns
        wiring = target.wiring
        workspace = 8 * (8 * wiring.core_genes * wiring.core_columns + wiring.genes * wiring.columns // 4) + 1
        self.most_parts = 2 + THREADS_BYTES // 2 // workspace
        self.most_conditions = 1 + THREADS_BYTES // 2 // (workspace + 8 * math.prod(self.shape))
        self.reach = from_python(find_reach)(target.wiring, target.wiring.columns)
        self._misses: dict[int, Misses] = {}
        self._workspaces: dict[tuple[int, int], tuple[int, Target, Workspace]] = {}

    def misses(self, place: int) -> Misses:
        if place not in self._misses:
            self._misses[place] = Misses(np.zeros(self.shape[:2]), np.zeros(self.shape))
        return self._misses[place]

    def workspace(self, place: int, part: int, parts: int) -> tuple[Target, Workspace]:
        """With a target that has only its part of the columns."""
        if self._workspaces.get((place, part), (0,))[0] != parts:
            wiring = self.target.wiring
            own = wiring._replace(column=np.where(wiring.column // _BAND % parts == part, wiring.column, -1))
            self._workspaces[place, part] = (
                parts,
                self.target._replace(wiring=own),
                from_python(new_workspace)(own),
            )
        return self._workspaces[place, part][1:]


def _linearise(memory: _Parts, point: Point, ceiling: float, gradient: Floats, matrix: Floats) -> float:
    """As in `trajectory_fit`. Threads take a condition each, or else share the columns of one."""
    target, done = memory.target, 0
    side_by_side(lambda rows: rows.fill(0.0), [gradient, *np.array_split(matrix, threads_at_hand())])
    cost = from_python(add_penalty)(target.penalty, target.design.place, point, gradient, matrix)
    while left := target.design.grid_start.size - 1 - done:
        threads = threads_at_hand()
        at_once = min(threads, left, memory.most_conditions)
        parts = max(
            min(min(threads, memory.most_parts) // at_once, target.wiring.core_columns // _LEAST_COLUMNS), 1
        )
        misses = [memory.misses(place) for place in range(at_once)]
        find = partial(_find, memory, point, done, misses, parts)
        for found in side_by_side(find, product(range(at_once), range(parts)))[::parts]:
            cost += found
        if not cost <= ceiling or cost == math.inf:
            return math.inf
        side_by_side(partial(_add, memory, done, misses, threads, gradient, matrix), range(threads))
        done += at_once
    return cost


def _find(
    memory: _Parts, point: Point, first: int, misses: list[Misses], parts: int, task: tuple[int, int]
) -> float:
    place, part = task
    target, workspace = memory.workspace(place, part, parts)
    own = misses[place]._replace(residual=np.empty_like(misses[place].residual)) if part else misses[place]
    return from_python(find_misses)(target, first + place, point, own, workspace)


def _add(
    memory: _Parts,
    first: int,
    misses: list[Misses],
    shares: int,
    gradient: Floats,
    matrix: Floats,
    share: int,
) -> None:
    target, sums = memory.target, from_python(new_sums)(memory.target.wiring)
    for condition, found in enumerate(misses, first):
        from_python(add_misses)(target, condition, found, memory.reach, sums, share, shares, gradient, matrix)


def _solve(matrix: Floats, block_start: Ints, diagonal: Floats, factor: Floats, vector: Floats) -> bool:
    if positive := factorise(matrix, block_start, diagonal, factor):
        from_python(substitute)(factor, block_start, vector)
    return positive
