"""The joint fit: all parameters at once, from many starts, at one penalty or along the L-curve."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from grnfit.errors import FitError
from grnfit.expression.parameters import BASELINE
from grnfit.inference.effort import effort_for
from grnfit.inference.fit import Fit, LCurve
from grnfit.inference.hierarchical import fit_hierarchically
from grnfit.inference.hyperparameters import (
    DeferredNoise,
    Hyperparameters,
    informed_shares,
    initial_hyperparameters,
    maximise_evidence,
    noise_at,
)
from grnfit.inference.problem import Problem
from grnfit.inference.search import Minimum, local_fit, polish, search
from grnfit.model.scenario import Scenario, levels
from grnfit.numerics import Floats
from grnfit.tasks import SERIAL, Runner

_GRNMAP_ALPHAS = np.array([8000, 5000, 2000, 1000, 800, 500, 200, 100, 80, 50, 20, 10, 8, 5, 2, 1]) / 10_000
_STANDARD_ALPHAS = np.geomspace(300, 0.03, 17)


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
    first, hyperparameters = problem.to_point(problem.table.value), initial_hyperparameters(problem, alpha)
    if effort.large:
        staged = before or fit_hierarchically(problem, alpha, 1, seed, runner)
        first, hyperparameters, hints = problem.to_point(staged.values), staged.hyperparameters, ()
        runner.report("Fitting jointly", 0, 1)
    if not hyperparameters.depends_on_fit(problem, alpha):
        minima = search(problem, hyperparameters.cost(problem), [*hints, first], starts, seed, runner)
        noise = DeferredNoise(partial(_residual_noise, problem, hyperparameters, minima[0].point))
        hyperparameters = hyperparameters.with_noise(noise)
        return Fit(problem, hyperparameters, tuple(minima), starts, seed=seed)
    hyperparameters, first = maximise_evidence(problem, hyperparameters, first, choose_alpha)
    minima = search(problem, hyperparameters.cost(problem), [*hints, first], starts, seed, runner)
    if starts > 1 or hints:
        hyperparameters, _ = maximise_evidence(problem, hyperparameters, minima[0].point, choose_alpha)
        minima = polish(problem, hyperparameters.cost(problem), minima, runner)
    return Fit(problem, hyperparameters, tuple(minima), starts, seed=seed)


def _residual_noise(problem: Problem, hyperparameters: Hyperparameters, point: Floats) -> Floats:
    return noise_at(problem, point, informed_shares(hyperparameters.cost(problem.with_squared_loss), point))


def evaluate(problem: Problem, alpha: float | None) -> Fit:
    """The model at the table's own values, with nothing fitted."""
    point = problem.to_point(_with_settled_mutants(problem))
    hyperparameters = initial_hyperparameters(problem, alpha)
    cost = hyperparameters.cost(problem)
    anywhere = np.full(point.size, np.inf)
    cost = replace(cost, space=cost.space._replace(lower=-anywhere, upper=anywhere))
    objective = cost.at(point).cost + cost.constant
    if not np.isfinite(objective):
        raise FitError("The model cannot be integrated at the given values.")
    given = Minimum(point, objective, converged=True, iterations=0, hits=0)
    return Fit(problem, hyperparameters, (given,), starts=0, seed=0)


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


def sweep(problem: Problem, runner: Runner = SERIAL) -> LCurve:
    """Each fit starts from the one before, and the first from the given values. Noise levels stay put."""
    point, hyperparameters = problem.to_point(problem.table.value), initial_hyperparameters(problem, None)
    alphas = _STANDARD_ALPHAS if problem.objective.likelihood else _GRNMAP_ALPHAS
    if problem.objective.likelihood:
        hyperparameters, _ = maximise_evidence(problem, hyperparameters, point, choose_alpha=True)
    fits = []
    for done, alpha in enumerate(alphas):
        hyperparameters = replace(hyperparameters, alpha=float(alpha))
        descend = partial(local_fit, hyperparameters.cost(problem))
        (minimum,) = runner.map("L-curve", descend, [point], done=done, total=alphas.size)
        fits.append(Fit(problem, hyperparameters, (minimum,), starts=1, seed=0))
        point = minimum.point
    errors, penalties = np.array([(fit.lse, fit.penalty) for fit in fits]).T
    return LCurve(alphas, errors, penalties, np.array([fit.minima[0].point for fit in fits]))
