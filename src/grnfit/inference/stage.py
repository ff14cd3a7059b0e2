"""One stage of a hierarchical fit: a few genes, with everything upstream of them held."""

from dataclasses import dataclass, replace

import numpy as np

from grnfit.inference.cost import EXPLORE, Cost, build_cost
from grnfit.inference.effort import refuse_if_too_large
from grnfit.inference.problem import Problem
from grnfit.inference.search import Minimum, descend, random_start, refine
from grnfit.inference.weighting import informed_shares
from grnfit.model.spaces import Point, Unknowns
from grnfit.numerics import Floats
from grnfit.tasks import stream


@dataclass(frozen=True, eq=False)
class Stage:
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
