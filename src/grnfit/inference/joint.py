"""The joint fit: all parameters at once, from many starts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from grnfit.errors import FitError
from grnfit.experiment.parameters import BASELINE
from grnfit.inference.effort import effort_for
from grnfit.inference.fit import Fit
from grnfit.inference.hierarchical import fit_hierarchically
from grnfit.inference.problem import Problem
from grnfit.inference.search import Minimum, polish, search
from grnfit.inference.weighting import first_weighting, informed_shares, noise_at, settle
from grnfit.model.scenario import Scenario, levels
from grnfit.numerics import Floats
from grnfit.tasks import SERIAL, Runner


def fit_jointly(
    problem: Problem,
    alpha: float | None,
    starts: int | None = None,
    seed: int = 0,
    runner: Runner = SERIAL,
    hints: Sequence[Floats] = (),
    before: Fit | None = None,
) -> Fit:
    """An `alpha` of None is chosen from the data. `hints` are starts that precede the table's values.

    `before` is a fit of the same parameters, from which a large problem goes on.
    """
    effort = effort_for(problem)
    starts, choose_alpha = starts or effort.starts, alpha is None
    first, weighting = problem.to_point(problem.table.value), first_weighting(problem, alpha)
    if effort.large:
        staged = before or fit_hierarchically(problem, alpha, 1, seed, runner)
        first, weighting, hints = problem.to_point(staged.values), staged.weighting, ()
        runner.report("Fitting jointly", 0, 1)
    if not weighting.depends_on_fit(problem, alpha):
        minima = search(problem, cost := weighting.cost(problem), [*hints, first], starts, seed, runner)
        squared = cost if problem.loss.squared else weighting.cost(problem.with_squared_loss)
        informed = informed_shares(squared, minima[0].point)
        weighting = replace(weighting, noise=noise_at(problem, minima[0].point, informed))
        return Fit(problem, weighting, tuple(minima), starts, seed=seed)
    weighting, first = settle(problem, weighting, first, choose_alpha)
    minima = search(problem, weighting.cost(problem), [*hints, first], starts, seed, runner)
    if starts > 1 or hints:
        weighting, _ = settle(problem, weighting, minima[0].point, choose_alpha)
        minima = polish(problem, weighting.cost(problem), minima, runner)
    return Fit(problem, weighting, tuple(minima), starts, seed=seed)


def evaluate(problem: Problem, alpha: float | None) -> Fit:
    """The model at the table's own values, with nothing fitted."""
    point, weighting = problem.to_point(_with_settled_mutants(problem)), first_weighting(problem, alpha)
    cost = weighting.cost(problem)
    anywhere = np.full(point.size, np.inf)
    cost = replace(cost, space=cost.space._replace(lower=-anywhere, upper=anywhere))
    objective = cost.at(point).cost + cost.constant
    if not np.isfinite(objective):
        raise FitError("The model cannot be integrated at the given values.")
    given = Minimum(point, objective, converged=True, iterations=0, hits=0)
    return Fit(problem, weighting, (given,), starts=0, seed=0)


def _with_settled_mutants(problem: Problem) -> Floats:
    """The table's values. A settled mutant's starts, unless they were given, follow from the others."""
    table, values = problem.table, problem.table.value.copy()
    for series in problem.expression.conditions:
        own = table.condition == series.name
        rows = problem.own_starts[own[problem.own_starts] & (values[problem.own_starts] == 1)]
        if rows.size:
            reached = problem.model.reached_by(series.deleted)
            settled = replace(Scenario.of(series), settled=(*series.deleted, *reached))
            start = dict(
                zip(
                    problem.network.genes,
                    levels(problem.system, values, settled, np.zeros(1))[:, 0],
                    strict=True,
                )
            )
            values[rows] = [start[gene] for gene in table.gene[rows]]
            baselines = own & (table.kind == BASELINE) & np.isin(table.gene, table.gene[rows])
            values[baselines] = np.log2([start[gene] for gene in table.gene[baselines]])
    return values
