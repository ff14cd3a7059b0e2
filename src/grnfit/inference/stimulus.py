"""Which genes a stimulus of unknown reach acts on, in each series.

A strength is zero, or else drawn from a Gaussian (a spike and a slab). For fitting, that prior is replaced by
the Gaussian that shrinks the strength by as much. So a gene with no sign of the stimulus is pinned near zero,
and one with a clear sign is left nearly free.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from grnfit.experiment.parameters import STIMULUS
from grnfit.inference.problem import Problem
from grnfit.model.spaces import Unknowns
from grnfit.numerics import Flags, Floats

_LEAST_VARIANCE = 1e-4


@dataclass(frozen=True, eq=False)
class Reach:
    """Arrays have an entry for each row of `searched_rows`."""

    probability: Floats  # that the stimulus acts there
    variance: Floats  # of the Gaussian prior that stands in
    slab: float  # the variance of the strengths that are not zero


def searched_rows(problem: Problem) -> Flags:
    table = problem.table
    return (table.kind == STIMULUS) & (table.condition != "") & table.free


def searched_unknowns(problem: Problem) -> Unknowns:
    return problem.system.unknowns_of(np.flatnonzero(searched_rows(problem)))


def first_reach(problem: Problem) -> Reach | None:
    count = int(searched_rows(problem).sum())
    return Reach(np.full(count, 0.2), np.full(count, 0.2), 1.0) if count else None


def update_reach(reach: Reach, strength: Floats, informed: Floats) -> Reach:
    """`informed` is the share of each strength's prior variance that the data remove."""
    informed = np.clip(informed, 1e-6, 1 - 1e-6)
    # What the data alone say of each strength, with everything else still under its prior.
    estimate, error = strength / informed, reach.variance * (1 - informed) / informed
    kept = reach.slab / (reach.slab + error)
    share = (reach.probability.sum() + 1) / (reach.probability.size + 10)
    probability = expit(logit(share) + 0.5 * (np.log1p(-kept) + kept * estimate**2 / error))
    shrinkage = probability * kept
    variance = np.maximum(error * shrinkage / (1 - shrinkage), _LEAST_VARIANCE)
    slab = (np.sum(probability * ((kept * estimate) ** 2 + kept * error)) + 4) / (probability.sum() + 4)
    # Half a step, since strengths that explain the same curve would otherwise take turns.
    return Reach(probability, np.sqrt(variance * reach.variance), float(slab))
