"""Keeping each regulator's curve with its own measurements.

Where an equation cannot follow a regulator, the fit would excuse the misses as noise, and let the targets
bend the curve to suit themselves. The targets of such a regulator see its smoothed data instead.
"""

from collections.abc import Callable

import numpy as np

from grnfit.experiment.parameters import STIMULUS
from grnfit.inference.constants import (
    FOLLOWING_ROUNDS,
    GENOME_SIZE,
    LEAST_STRAY,
    MOST_STRAYS,
    MOST_STRAYS_SHARE,
    STRAYED,
    STRAYED_IF_UNREGULATED,
)
from grnfit.inference.effort import effort_for, refuse_if_too_slow
from grnfit.inference.fit import Fit
from grnfit.inference.hierarchical import fit_hierarchically
from grnfit.inference.misfit import Misfit
from grnfit.inference.problem import Problem
from grnfit.network import Network
from grnfit.network.levels import waves
from grnfit.tasks import Runner


def fit_following(problem: Problem, estimator: Callable[[Problem, Fit | None], Fit], runner: Runner) -> Fit:
    """Fit until no regulator strays. `estimator` is also given the fit before, if there is one."""
    regulators = measured_regulators(problem) | problem.forced
    if not problem.objective.likelihood or not regulators:
        return estimator(problem, None)
    refuse_if_too_slow(problem.following(regulators))  # even at its easiest
    followed = set(problem.model.followed) | (regulators & _blind_to_the_treatment(problem))
    effort = effort_for(problem.following(followed))
    if effort.vast and len(problem.network.genes) > GENOME_SIZE:
        # A genome's targets would bend their regulators' curves for hundreds of iterations, and never settle.
        followed = regulators
    elif effort.large:
        # Gene by gene is far cheaper than a whole fit, and finds most of them.
        followed |= regulators & _strays(
            fit_hierarchically(problem.following(regulators), None, 1, 0, runner)
        )
    fit, strays = None, set[str]()
    for attempt in range(FOLLOWING_ROUNDS + 1):
        # Where many fail, mRNA is not made as the equations say, and the rest would fail a few at a time.
        hopeless = attempt == FOLLOWING_ROUNDS or (
            len(followed | strays) > max(MOST_STRAYS_SHARE * len(regulators), MOST_STRAYS)
        )
        followed = regulators if hopeless else followed
        fit = estimator(problem.following(followed), fit)
        if not (strays := (regulators & _strays(fit)) - followed):
            break
        followed |= _topmost(problem.network, strays)
    assert fit
    return fit


def _topmost(network: Network, genes: set[str]) -> set[str]:
    """A gene may have strayed only because one above it did."""
    return {
        gene for gene in genes if genes & network.with_ancestors([gene]) <= network.with_descendants([gene])
    }


def measured_regulators(problem: Problem) -> set[str]:
    network = problem.network
    regulating = {regulator for regulator, target in network.edges if regulator != target}
    return regulating.intersection(np.array(network.genes)[problem.is_measured & ~problem.is_input].tolist())


def _blind_to_the_treatment(problem: Problem) -> set[str]:
    """Genes with nothing above them, whose equations would give every series of ratios the same curve."""
    strains = [frozenset(series.deleted) for series in problem.expression.courses]
    if not problem.observation.scale.relative or len(set(strains)) == len(strains):
        return set()
    told = set(problem.table.gene[(problem.table.kind == STIMULUS) & (problem.table.condition != "")])
    return {gene for top in waves(problem.network)[0] if told.isdisjoint(top) for gene in top}


def _strays(fit: Fit) -> set[str]:
    """Genes that their equation misses by more than noise, in all conditions together or in any one."""
    network, each = fit.problem.network, Misfit.of(fit.problem, fit.values)
    level = np.array(
        [STRAYED if network.regulators[gene] else STRAYED_IF_UNREGULATED for gene in network.genes]
    )
    strayed = np.zeros(level.size, dtype=bool)
    for misfit in (each.overall, each):
        sizeable = misfit.missed - misfit.chance > np.maximum(misfit.values * LEAST_STRAY**2, misfit.chance)
        strayed |= (sizeable & (misfit.p * len(misfit.p) < level)).any(axis=0)
    return set(np.array(network.genes)[strayed].tolist())
