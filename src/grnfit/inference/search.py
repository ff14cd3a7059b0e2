"""A search over many starts, which keeps every good minimum that it finds."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from grnfit.errors import FitError, InputError
from grnfit.expression.parameters import THRESHOLD, WEIGHT
from grnfit.inference.constants import DRAWS, MOST_MINIMA, WORTH_KEEPING
from grnfit.inference.cost import EXPLORE, LONE, PERSEVERE, POLISH, Cost, Tolerances, build_cost
from grnfit.inference.effort import effort_for, refuse_if_too_large
from grnfit.inference.problem import Problem
from grnfit.model.parameters import Point, Values
from grnfit.numerics import Floats
from grnfit.numerics.multistart import multistart
from grnfit.tasks import Runner, stream

# Whole fits, in units of one iteration. These are typical, and one fit may need half or twice that.
_PER_START, _PER_DRAW = 80, 25  # a search is often repeated, with more regulators followed
_VAST, _PER_UPDATE, _BY_LEVELS = 45, 5, 150
_APART = 700  # where nearly every gene stands alone, iterations are cheap beside the rest of the work
_FEW_COLUMNS = 64


@dataclass(frozen=True, eq=False)
class Minimum:
    """A local minimum of the objective."""

    point: Point
    objective: float
    converged: bool
    iterations: int
    hits: int = 1  # the number of starts that ended here
    saved: Values | None = None  # the values of a loaded fit, which exp(point) could miss in the last digit

    def values(self, problem: Problem) -> Values:
        return problem.to_values(self.point) if self.saved is None else self.saved


def descend(cost: Cost, accuracy: Tolerances, start: Point) -> Minimum:
    solution = cost.minimise(start, accuracy)
    return Minimum(solution.point, solution.cost + cost.constant, solution.converged, solution.iterations)


def refine(cost: Cost, minimum: Minimum, accuracy: Tolerances = POLISH) -> Minimum:
    polished = descend(cost, accuracy, minimum.point)
    return replace(polished, hits=minimum.hits, iterations=minimum.iterations + polished.iterations)


def local_fit(cost: Cost, start: Point) -> Minimum:
    """The minimum below one start: most of the way with long integration steps, the rest with short ones."""
    return refine(cost, descend(cost, LONE, start))


def search(
    problem: Problem, cost: Cost, given: Sequence[Floats], starts: int, seed: int, runner: Runner
) -> list[Minimum]:
    """The good minima, best first.

    The given starts come first, and the first round is otherwise random. From then on, every other
    start is a good minimum with a few neighbouring genes drawn anew: minima mostly differ in a few genes.
    """

    def draw(index: int, found: list[Minimum]) -> Floats:
        if index < len(given):
            return given[index]
        return _draw_start(problem, cost, found if index % 2 else [], stream(seed, "start", index))

    found = multistart(
        partial(descend, cost, LONE if starts == 1 else EXPLORE),
        draw,
        starts,
        per_round=cost.effort.at_once,
        merge=partial(distinct, problem, cost),
        runner=_runner_for(cost, starts, runner),
    )
    return polish(problem, cost, found, runner)


def polish(problem: Problem, cost: Cost, minima: list[Minimum], runner: Runner) -> list[Minimum]:
    """Refine the good ones among minima that were found roughly, or under a slightly different cost.

    Those that converge come first. A descent may never end, as when a self-activating gene is balanced ever
    more finely on its tipping point to delay its switch, and such a point is no estimate.
    """
    waiting, refined = _good(problem, minima), list[Minimum]()
    while waiting and not any(minimum.converged for minimum in refined):
        refined += _runner_for(cost, len(waiting), runner).map(
            "Refining", partial(refine, cost), waiting[:MOST_MINIMA]
        )
        waiting = waiting[MOST_MINIMA:]
    good = _good(problem, distinct(problem, cost, refined))
    if not any(minimum.converged for minimum in good):
        good[0] = refine(cost, good[0], PERSEVERE)
    return sorted(good, key=lambda minimum: not minimum.converged)[:MOST_MINIMA]


def _runner_for(cost: Cost, tasks: int, runner: Runner) -> Runner:
    return runner.inline if cost.effort.brief and tasks == 1 else runner


def random_start(problem: Problem, cost: Cost, random: np.random.Generator) -> Floats:
    """Random weights, with each gene's sigmoid left unsaturated and its production near balance at rest."""
    table, system, kind = problem.table, problem.system, problem.system.unknown_table.kind
    noise = random.normal(size=kind.size) * system.unknown_table.by_kind(lambda kind: kind.start_spread)
    noise *= problem.units
    given = problem.to_point(table.value)
    start, relative = given + noise, cost.space.relative
    start[relative] = np.maximum(given, cost.space.typical)[relative] * np.exp(noise[relative])
    start[kind == WEIGHT] = noise[kind == WEIGHT]
    weights = table.of_kind(WEIGHT)
    resting = problem.kinetics.resting_input * np.bincount(
        system.row_gene[weights], problem.to_values(start)[weights], len(problem.network.genes)
    )
    start[kind == THRESHOLD] = (resting[system.unknown_gene] + noise)[kind == THRESHOLD]
    return start


def _draw_start(problem: Problem, cost: Cost, known: list[Minimum], random: np.random.Generator) -> Floats:
    fresh = random_start(problem, cost, random)
    if not known or not fresh.size:
        return fresh
    parent = known[min(random.geometric(0.5), len(known)) - 1]
    system, owner = problem.system, problem.system.unknown_gene
    centres = random.choice(owner, size=1 + system.wiring.genes // 15)
    neighbours = system.neighbours(centres)
    redrawn = np.concatenate([centres, neighbours[random.random(neighbours.size) < 0.7]])
    return np.where(np.isin(owner, redrawn), fresh, parent.point)


def distinct(problem: Problem, cost: Cost, minima: list[Minimum]) -> list[Minimum]:
    """Merge ends that lie within a small part of a typical change of each other, at nearly one height."""
    kept: list[Minimum] = []
    for minimum in sorted(
        (found for found in minima if np.isfinite(found.objective)), key=lambda m: m.objective
    ):
        scale = np.where(
            cost.space.relative, np.maximum(cost.space.typical, np.abs(minimum.point)), cost.space.typical
        )
        for index, better in enumerate(kept):
            distance = np.max(np.abs(minimum.point - better.point) / scale, initial=0.0)
            rise = (minimum.objective - better.objective) / _likelihood_unit(problem, better)
            if distance < 0.05 or (distance < 0.5 and rise < 0.05):
                kept[index] = replace(better, hits=better.hits + minimum.hits)
                break
        else:
            kept.append(minimum)
    return kept


def _good(problem: Problem, minima: list[Minimum]) -> list[Minimum]:
    if not minima:
        raise FitError(
            "The model could not be integrated from any start. Check the fixed and starting values."
        )
    ceiling = minima[0].objective + WORTH_KEEPING * _likelihood_unit(problem, minima[0])
    return [minimum for minimum in minima if minimum.objective <= ceiling]


def _likelihood_unit(problem: Problem, minimum: Minimum) -> float:
    """Roughly, the change in the objective that changes -2 log likelihood by one."""
    return 1.0 if problem.objective.likelihood else minimum.objective / max(problem.scored.sum(), 1) + 1e-300


def expected_seconds(
    problem: Problem, starts: int | None, staged: bool, intervals: bool, threads: int
) -> float | None:
    """Roughly, and only ever shown. None for a problem that is too large to try out whole."""
    effort, system = effort_for(problem), problem.system
    try:
        refuse_if_too_large(problem)
    except InputError:
        return None
    starts = starts or effort.starts
    if not effort.large:
        iterations = (_PER_START * -(-starts // threads)) + intervals * _PER_DRAW * DRAWS / threads
    elif system.wiring.core_columns < _FEW_COLUMNS:
        iterations = starts * _APART
    elif staged:
        iterations = starts * _BY_LEVELS * system.block_start[0] / system.unknown_rows.size
    else:
        iterations = starts * max(_VAST, _PER_UPDATE * effort.updates)
    return iterations * _iteration_seconds(problem)


def _iteration_seconds(problem: Problem) -> float:
    cost, start = build_cost(problem, 1.0), problem.to_point(problem.table.value)
    cost.minimise(start, EXPLORE.at_most(0))  # which may compile, or load the kernel
    began = time.perf_counter()
    cost.minimise(start, EXPLORE.at_most(1))
    return (time.perf_counter() - began) / 2  # the model is evaluated before the step and after it
