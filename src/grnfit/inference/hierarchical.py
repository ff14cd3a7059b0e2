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
from grnfit.inference.cost import EXPLORE, Cost, build_cost
from grnfit.inference.effort import effort_for, refuse_if_too_large
from grnfit.inference.fit import Fit, HierarchicalDetails, JointComparison, LevelWork
from grnfit.inference.hyperparameters import (
    informed_shares,
    initial_hyperparameters,
    maximise_evidence,
    noise_at,
)
from grnfit.inference.problem import Problem
from grnfit.inference.search import Minimum, descend, random_start, refine, search
from grnfit.model.parameters import Point, Unknowns
from grnfit.network.levels import Wave, level_waves
from grnfit.numerics import Floats
from grnfit.tasks import SERIAL, Runner, stream

_BATCH = 500  # separate genes in one task, which integrates their ancestors once for them all


@dataclass(frozen=True, eq=False)
class Stage:
    """One stage of a hierarchical fit: a few genes, with everything upstream of them held."""

    problem: Problem
    cost: Cost  # the part of the whole cost that belongs to these genes
    unknowns: Unknowns  # where its unknowns are in the whole problem
    separate: bool  # no gene of it regulates another


def cut_stage(whole: Problem, cost: Cost, point: Point, genes: list[str], separate: bool) -> Stage:
    network = whole.network.subnetwork(whole.network.with_ancestors(genes))
    kept, fitted = np.isin(whole.network.genes, network.genes), np.isin(whole.network.genes, genes)
    owner = whole.system.row_gene
    table = replace(whole.table, value=whole.to_values(point), free=whole.table.free & fitted[owner])
    expression = whole.expression.for_genes(network.genes)
    conditions = tuple(
        replace(series, deleted=tuple(gene for gene in series.deleted if gene in network.regulators))
        for series in expression.conditions
    )
    problem = replace(
        whole,
        model=replace(whole.model, network=network),
        expression=replace(expression, conditions=conditions),
        table=table.select(kept[owner]),
        observation=whole.observation.select(np.flatnonzero(kept)),
    )
    refuse_if_too_large(problem, "That is for one part of the network, which cannot be divided further.")
    unknowns = whole.system.unknowns_of(np.flatnonzero(kept[owner])[problem.system.unknown_rows])
    own = build_cost(problem, 1.0)
    weight = problem.system.to_kernels(
        whole.system.from_kernels(cost.target.data.weight)[:, kept] * fitted[kept]
    )
    data = own.target.data._replace(weight=weight)
    whole_penalty = cost.target.penalty
    penalty = own.target.penalty._replace(
        mean=whole_penalty.mean[unknowns], precision=whole_penalty.precision[unknowns]
    )
    effort = replace(own.effort, large=cost.effort.large, slack=max(own.effort.slack, cost.effort.slack / 10))
    own = replace(own, target=own.target._replace(data=data, penalty=penalty), constant=0.0, effort=effort)
    return Stage(problem, own, unknowns, separate)


def stage_starts(stage: Stage, count: int, seed: int) -> list[tuple[Cost, Floats]]:
    """The table's values, and then random ones."""
    problem, random = stage.problem, stream(seed, "stage", int(stage.unknowns.sum()))
    drawn = (random_start(problem, stage.cost, random) for _ in range(count - 1))
    return [(stage.cost, point) for point in (problem.to_point(problem.table.value), *drawn)]


def descend_stage(start: tuple[Cost, Floats]) -> Minimum:
    return descend(start[0], EXPLORE, start[1])


def finish_stage(polished: bool, task: tuple[Stage, list[Minimum]]) -> tuple[Minimum, Floats]:
    """The best of several starts, and its informed shares. Separate genes each keep their own best start."""
    stage, ends = task
    problem, cost = stage.problem, stage.cost
    best = min(ends, key=lambda end: end.objective)
    if stage.separate and len(ends) > 1:
        winner = np.argmin([cost_by_gene(problem, cost, end.point) for end in ends], axis=0)
        chosen = winner[problem.system.unknown_gene]
        best = replace(best, point=np.array([end.point for end in ends])[chosen, np.arange(chosen.size)])
    best = refine(cost, best) if polished else best
    return best, informed_shares(cost, best.point)


def cost_by_gene(problem: Problem, cost: Cost, point: Point) -> Floats:
    (values, at), predicted = problem.samples, problem.predict(problem.to_values(point))
    weight = problem.system.from_kernels(cost.target.data.weight) / np.maximum(problem.cells.count, 1)
    errors = np.abs(predicted[at] - values) ** (2 if problem.loss.squared else 1)
    prior = cost.target.penalty
    penalty = problem.system.per_gene(prior.precision * (cost.prior.terms @ point - prior.mean) ** 2)
    return np.nan_to_num(np.sum(weight[at] * errors, axis=0, where=~np.isnan(values)) + penalty, nan=np.inf)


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
    point, hyperparameters = problem.to_point(problem.table.value), initial_hyperparameters(problem, alpha)
    if hyperparameters.depends_on_fit(problem, alpha):
        quick = partial(passes.run, problem.with_squared_loss, 1, False)
        hyperparameters, point = maximise_evidence(
            problem,
            hyperparameters,
            point,
            alpha is None,
            quick,
            STAGE_UPDATES_IF_LARGE if large else STAGE_UPDATES,
        )
    cost = hyperparameters.cost(problem)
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
        hyperparameters = hyperparameters.with_noise(noise_at(problem, point, informed))
    return Fit(problem, hyperparameters, (minimum,), starts, seed=seed, details=HierarchicalDetails(work))


def compared_with_joint(fit: Fit, runner: Runner) -> Fit:
    """Add the joint search, with this fit's noise levels and penalty, so that the objectives compare."""
    assert fit.staged
    problem, began = fit.problem, time.perf_counter()
    refuse_if_too_large(problem, "Leave out --compare.")
    best, *_ = search(
        problem, fit.hyperparameters.cost(problem), [fit.minima[0].point], fit.effort.starts, fit.seed, runner
    )
    return replace(fit, details=replace(fit.staged, joint=JointComparison(best, time.perf_counter() - began)))


@dataclass
class _Passes:
    """The passes over the levels, with the iterations and seconds that each level takes."""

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
