"""The prior of unknown degradation rates, learnt from all genes together (empirical Bayes).

One gene's data say little of its rate. A hundred genes show where rates usually lie.
"""

from dataclasses import dataclass

import numpy as np

from grnfit.experiment.parameters import DEGRADATION
from grnfit.inference.constants import PRIOR_GENES
from grnfit.inference.problem import Problem
from grnfit.numerics import Flags, Floats


@dataclass(frozen=True)
class RatePrior:
    """Of log (d / d0), where d0 is the rate that suits the sampling."""

    centre: float = 0.0
    variance: float = 1.0


def pooled_rates(problem: Problem) -> Flags:
    """The unknowns that share this prior."""
    table = problem.system.unknown_table
    return (table.kind == DEGRADATION) & np.isnan(table.prior_mean) & problem.objective.likelihood


def update_rate_prior(before: RatePrior, deviations: Floats, informed: Floats) -> RatePrior:
    """A Newton step on the marginal likelihood for the centre, and MacKay's update for the variance."""
    misses, effective = deviations - before.centre, informed.sum()
    step = (misses.sum() - before.centre * before.variance) / (effective + before.variance)
    variance = (np.sum((misses - step * informed) ** 2) + PRIOR_GENES) / (effective + PRIOR_GENES)
    return RatePrior(before.centre + float(step), float(variance))
