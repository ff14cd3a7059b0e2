"""Each regulator's activity, as the log2 change that it gives an average target, with a 95% band."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import stdtrit

from grnfit.activities.scores import centred_gram
from grnfit.experiment.design import Experiment
from grnfit.numerics import Flags, Floats
from grnfit.numerics.confidence import UPPER

_UPDATES, _FIRST_PENALTY, _MOST_PENALTY = 4, 30.0, 1e4
_PRIOR_TARGETS = 4.0  # the genome's scatter counts as this many targets of each regulon


@dataclass(frozen=True, eq=False)
class Courses:
    """Regulators x groups."""

    activity: Floats
    lower: Floats
    upper: Floats


def estimate_courses(experiment: Experiment, design: sparse.csr_array, learnt: Flags) -> Courses:
    """Each estimate allows for the other regulators as far as they seem active, and is not itself shrunk.

    `learnt` marks the regulators whose signs come from these same changes.
    """
    seen = ~np.isnan(experiment.changes)
    changes = np.nan_to_num(experiment.changes)
    changes = seen * (changes - changes.sum(axis=0) / np.maximum(seen.sum(axis=0), 1))
    gram, sums, members = centred_gram(design), design.T @ changes, abs(design).T
    penalty, spread = np.full(len(gram), _FIRST_PENALTY), np.maximum(changes.var(axis=0), 1e-12)
    for _ in range(_UPDATES):
        covariance = np.linalg.inv(gram + np.diag(penalty))
        shrunk, informed = covariance @ sums, np.maximum(1 - penalty * np.diag(covariance), 1e-9)
        strength = np.sum(shrunk**2 / spread, axis=1) / experiment.contrasts.any(axis=1).sum()
        penalty = np.minimum(informed / (strength + 1e-12), _MOST_PENALTY)  # MacKay's update

    fitted = design @ shrunk
    squares, targets = (seen * (changes - fitted + fitted.mean(axis=0))) ** 2, members.sum(axis=1)[:, None]
    present = np.maximum(members @ seen, 1) / targets  # a missing value was counted as no change
    # Targets answer unequally, so an active regulon scatters more than the genome.
    scatter = (members @ squares + _PRIOR_TARGETS * squares.mean(axis=0)) / (
        targets * present - 1 + _PRIOR_TARGETS
    )
    among_genes = scatter * (np.diag(covariance) / informed)[:, None] / present
    reach = stdtrit(targets - 1 + _PRIOR_TARGETS, UPPER) * np.sqrt(among_genes)
    if df := experiment.df:
        by_sample = (
            covariance
            @ (design.T @ (experiment.residuals - experiment.residuals.mean(axis=0)))
            / informed[:, None]
        )
        reach = np.maximum(reach, stdtrit(df, UPPER) * np.sqrt(replicate_variance(experiment, by_sample)))
    activity = shrunk / informed[:, None] / present
    # Signs fitted to the changes could make as much of random genes, so the band reaches back by it.
    bias = np.sign(activity) * np.outer(learnt, np.abs(changes).mean(axis=0))
    return Courses(activity, activity - reach - np.maximum(bias, 0), activity + reach - np.minimum(bias, 0))


def replicate_variance(experiment: Experiment, scatter: Floats) -> Floats:
    """Of each row's change in each group, from how far its replicates (columns) lie from their means."""
    variance = np.sum(scatter**2, axis=1) / experiment.residual_terms
    return np.outer(variance, experiment.contrasts**2 @ (1 / experiment.sizes))
