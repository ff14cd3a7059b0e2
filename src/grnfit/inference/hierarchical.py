"""The hierarchical fit: level by level, with the parameters upstream held (Zhang et al. 2018)."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from grnfit.inference.constants import (
    STAGE_STARTS,
    STAGE_STARTS_IF_LARGE,
    STAGE_UPDATES,
    STAGE_UPDATES_IF_LARGE,
)
from grnfit.inference.cost import Cost
from grnfit.inference.effort import effort_for, refuse_if_too_large
from grnfit.inference.fit import Comparison, Fit, LevelWork, Staged
from grnfit.inference.problem import Problem
from grnfit.inference.search import Minimum, search
from grnfit.inference.stage import cut_stage, descend_stage, finish_stage, stage_starts
from grnfit.inference.weighting import first_weighting, noise_at, settle
from grnfit.network.levels import Wave, level_waves
from grnfit.numerics import Floats
from grnfit.tasks import SERIAL, Runner

_BATCH = 500  # separate genes in one task, which integrates their ancestors once for them all


def fit_hierarchically(
    problem: Problem,
    alpha: float | None,
    starts: int | None = None,
    seed: int = 0,
    runner: Runner = SERIAL,
) -> Fit:
    """An `alpha` of None is chosen from the data, between passes over the levels."""
    large = effort_for(problem).large
    starts = starts or (STAGE_STARTS_IF_LARGE if large else STAGE_STARTS)
    passes = _Passes(level_waves(problem.network), seed, runner)
    point, weighting = problem.to_point(problem.table.value), first_weighting(problem, alpha)
    if weighting.depends_on_fit(problem, alpha):
        quick = partial(passes.run, problem.with_squared_loss, 1, False)
        weighting, point = settle(
            problem,
            weighting,
            point,
            alpha is None,
            quick,
            STAGE_UPDATES_IF_LARGE if large else STAGE_UPDATES,
        )
    cost = weighting.cost(problem)
    point, informed = passes.run(problem, starts, True, cost, point)
    work = tuple(LevelWork(int(iterations), float(seconds)) for iterations, seconds in passes.work.values())
    minimum = Minimum(
        point,
        sum(stage.objective for stage in passes.minima) + cost.constant,
        all(stage.converged for stage in passes.minima),
        sum(level.iterations for level in work),
        hits=0,
    )
    if not problem.objective.likelihood:
        weighting = replace(weighting, noise=noise_at(problem, point, informed))
    return Fit(problem, weighting, (minimum,), starts, seed=seed, details=Staged(work))


def compared_with_joint(fit: Fit, runner: Runner) -> Fit:
    """Add the joint search, with this fit's noise levels and penalty, so that the objectives compare."""
    assert fit.staged
    problem, began = fit.problem, time.perf_counter()
    refuse_if_too_large(problem, "Leave out --compare.")
    best, *_ = search(
        problem, fit.weighting.cost(problem), [fit.minima[0].point], fit.effort.starts, fit.seed, runner
    )
    return replace(fit, details=replace(fit.staged, joint=Comparison(best, time.perf_counter() - began)))


@dataclass
class _Passes:
    """Runs passes over the levels, and adds up the iterations and seconds that each level takes."""

    levels: list[list[Wave]]
    seed: int
    runner: Runner
    work: dict[int, Floats] = field(default_factory=dict)
    minima: list[Minimum] = field(default_factory=list)  # of each stage, in the last pass

    def run(
        self, problem: Problem, starts: int, final: bool, cost: Cost, point: Floats
    ) -> tuple[Floats, Floats]:
        """The new point, and each unknown's informed share given the levels above it."""
        point, informed, self.minima = point.copy(), np.zeros(point.size), []
        total = sum(len(list(_parts(wave))) for waves in self.levels for wave in waves)
        for number, waves in enumerate(self.levels, start=1):
            began, iterations = time.perf_counter(), 0
            for wave in waves:
                stages = [cut_stage(problem, cost, point, *part) for part in _parts(wave)]
                tasks = [start for stage in stages for start in stage_starts(stage, starts, self.seed)]
                place = {"done": len(self.minima) * starts, "total": total * starts}
                ends = self.runner.map("Fitting by level", descend_stage, tasks, **place)
                found = replace(self.runner, progress=None).map(
                    "Refining",
                    partial(finish_stage, final),
                    [(stage, ends[index * starts :][:starts]) for index, stage in enumerate(stages)],
                )
                for stage, (minimum, shares) in zip(stages, found, strict=True):
                    point[stage.unknowns], informed[stage.unknowns] = minimum.point, shares
                    iterations += minimum.iterations
                    self.minima.append(minimum)
            self.work[number] = self.work.get(number, 0) + np.array([iterations, time.perf_counter() - began])
        return point, informed


def _parts(wave: Wave) -> Iterator[tuple[list[str], bool]]:
    """Each feedback loop on its own, and the separate genes in equal batches."""
    yield from ((list(component), False) for component in wave if len(component) > 1)
    separate = [component[0] for component in wave if len(component) == 1]
    batches = -(-len(separate) // _BATCH)
    yield from ((separate[batch::batches], True) for batch in range(batches))
