"""The choice of each regulator's source of activity: whether it follows its data, and any delay.

Where an equation cannot follow a regulator, the fit would excuse the misses as noise, and let the targets
bend the curve to suit themselves. The targets of such a regulator see its smoothed data instead.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from grnfit.errors import FitError, InputError, notices
from grnfit.expression.parameters import STIMULUS
from grnfit.inference.constants import (
    DELAY_EVIDENCE,
    DELAYS_TRIED,
    FOLLOWING_ROUNDS,
    GENOME_SIZE,
    LEAST_STRAY,
    MOST_STRAYS,
    MOST_STRAYS_SHARE,
    STRAYED,
    STRAYED_IF_UNREGULATED,
)
from grnfit.inference.cost import EXPLORE
from grnfit.inference.effort import effort_for, refuse_if_too_large, refuse_if_too_slow
from grnfit.inference.fit import Fit
from grnfit.inference.hierarchical import fit_hierarchically
from grnfit.inference.hyperparameters import Hyperparameters, initial_hyperparameters, maximise_evidence
from grnfit.inference.laplace import occam_factors
from grnfit.inference.posing import standard_form
from grnfit.inference.problem import Problem
from grnfit.inference.residuals import LackOfFit
from grnfit.network import Network
from grnfit.network.levels import waves
from grnfit.numerics import Floats
from grnfit.tasks import SERIAL, Runner

_ROUGHLY, _UPDATES = EXPLORE.at_most(30), 4
_LEAST_SHARE = 1e-6  # of the time between samples: a shorter delay would only make the equations stiff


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
    network, each = fit.problem.network, LackOfFit.of(fit.problem, fit.values)
    level = np.array(
        [STRAYED if network.regulators[gene] else STRAYED_IF_UNREGULATED for gene in network.genes]
    )
    strayed = np.zeros(level.size, dtype=bool)
    for misfit in (each.overall, each):
        sizeable = misfit.missed - misfit.chance > np.maximum(misfit.values * LEAST_STRAY**2, misfit.chance)
        strayed |= (sizeable & (misfit.p * len(misfit.p) < level)).any(axis=0)
    return set(np.array(network.genes)[strayed].tolist())


def with_delay(problem: Problem, asked: float | str | None, runner: Runner | None = None) -> Problem:
    """Without a runner nothing may be fitted, so `auto` is refused."""
    delay = _checked(asked)
    if delay == 0:
        return problem
    step = _usual_step(problem)
    if delay is not None:
        return problem.with_delay(delay if delay > _LEAST_SHARE * step else 0.0)
    if runner is None:
        raise InputError("--forward fits nothing, so --delay must be a number.")
    if not (learnt := learn_delay(problem, runner)):
        notices.warning("The data show no delay that their sampling can resolve, so the fit has none.")
    elif learnt >= step * DELAYS_TRIED[-1]:
        notices.warning(f"The longest delay tried, {learnt:.3g}, fits best, so the true one may be longer.")
    return problem.with_delay(learnt)


def learn_delay(problem: Problem, runner: Runner = SERIAL) -> float:
    """The delay with the most evidence, when every gene is fitted alone to its regulators' measurements."""
    delays = _usual_step(problem) * np.array(DELAYS_TRIED)
    apart = standard_form(problem).following(measured_regulators(problem) | problem.forced)
    refuse_if_too_large(middle := apart.with_delay(float(np.median(delays))))
    start, hyperparameters = middle.to_point(middle.table.value), initial_hyperparameters(middle, None)
    hyperparameters, start = maximise_evidence(middle, hyperparameters, start, True, most_updates=_UPDATES)
    none, *scores = runner.map(
        "Finding the delay", partial(_score, apart, hyperparameters, start), [0.0, *delays]
    )
    best = int(np.argmin(scores))
    if not np.isfinite([none, scores[best]]).all():
        raise FitError("The model could not be integrated while the delay was sought. Give --delay a number.")
    # The shortest would only be making up for the smoothing of the regulators' curves.
    if best == 0 or not scores[best] < none - DELAY_EVIDENCE:
        return 0.0
    if best == delays.size - 1 or not np.isfinite(scores[best - 1 : best + 2]).all():
        return float(delays[best])
    bend, slope, _ = np.polyfit(np.log(delays[best - 1 : best + 2]), scores[best - 1 : best + 2], 2)
    return float(f"{math.exp(-slope / (2 * bend)):.2g}")


def _score(problem: Problem, hyperparameters: Hyperparameters, start: Floats, delay: float) -> float:
    """-2 log evidence, but for a constant."""
    cost = hyperparameters.cost(problem.with_delay(float(delay)))
    try:
        solution = cost.minimise(start, _ROUGHLY)
        return float(solution.cost + occam_factors(cost, solution).sum())
    except FitError:
        return math.inf


def _usual_step(problem: Problem) -> float:
    if not (steps := problem.expression.steps).size:
        raise InputError("--delay needs a time course: it has no effect on steady states.")
    return float(np.median(steps))


def _checked(asked: float | str | None) -> float | None:
    """None stands for `auto`."""
    if str(asked).lower() == "auto":
        return None
    with suppress(ValueError):
        if 0 <= float(asked or 0) < math.inf:
            return float(asked or 0)
    raise InputError(f"delay must be auto or a number that is zero or more, not {asked}.")
