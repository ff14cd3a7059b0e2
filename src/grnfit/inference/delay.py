"""The lag between a regulator's mRNA and its effect: one number for all regulators."""

import math
from contextlib import suppress
from functools import partial

import numpy as np

from grnfit.errors import FitError, InputError, notices
from grnfit.inference.constants import DELAY_EVIDENCE, DELAYS_TRIED
from grnfit.inference.cost import EXPLORE
from grnfit.inference.curvature import occam_factors
from grnfit.inference.effort import refuse_if_too_large
from grnfit.inference.following import measured_regulators
from grnfit.inference.posing import standard_form
from grnfit.inference.problem import Problem
from grnfit.inference.weighting import Weighting, first_weighting, settle
from grnfit.numerics import Floats
from grnfit.tasks import SERIAL, Runner

_ROUGHLY, _UPDATES = EXPLORE.at_most(30), 4
_LEAST_SHARE = 1e-6  # of the time between samples: a shorter delay would only make the equations stiff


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
    start, weighting = middle.to_point(middle.table.value), first_weighting(middle, None)
    weighting, start = settle(middle, weighting, start, True, most_updates=_UPDATES)
    none, *scores = runner.map("Finding the delay", partial(_score, apart, weighting, start), [0.0, *delays])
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


def _score(problem: Problem, weighting: Weighting, start: Floats, delay: float) -> float:
    """-2 log evidence, but for a constant."""
    cost = weighting.cost(problem.with_delay(float(delay)))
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
