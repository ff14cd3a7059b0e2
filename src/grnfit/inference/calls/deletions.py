"""What a regulator's own mutant shows of each of its edges.

The target's difference from the wild type is the direct effect of the deletion, plus the effects of its other
regulators, as far as they changed too. The wild type's time course takes no part, so it does not matter how
the regulator's activity runs there.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from grnfit.inference.calls.contrasts import Contrasts, find_contrasts
from grnfit.inference.constants import BEND_OF_A_FALL, BEND_OF_A_RISE, NEGLIGIBLE_EFFECT, USUAL_EFFECT
from grnfit.inference.problem import Problem
from grnfit.numerics import Floats
from grnfit.tasks import stream

_DRAWS = 256


@dataclass(frozen=True, eq=False)
class DirectEffects:
    """The probabilities of each edge's direct effect, and NaN where no mutant shows it."""

    activates: Floats  # the probability that the regulator raises its target
    negligible: Floats  # that its effect is too small to matter


def direct_effects(problem: Problem, seed: int) -> DirectEffects:
    network, contrasts = problem.network, find_contrasts(problem)
    found = np.full((2, len(network.edges)), np.nan)
    if contrasts is None:
        return DirectEffects(*found)
    column = {gene: index for index, gene in enumerate(network.genes)}
    place = {edge: index for index, edge in enumerate(network.edges)}
    for target in network.genes:
        names = [name for name in network.regulators[target] if name != target]
        regulators = [column[name] for name in names]
        if (contrasts.deleted | contrasts.forced)[:, regulators].any():
            edges = [place[name, target] for name in names]
            found[:, edges] = _on_one_target(contrasts, column[target], regulators, stream(seed, "effects"))
    return DirectEffects(*found)


def _on_one_target(
    contrasts: Contrasts, target: int, regulators: list[int], random: np.random.Generator
) -> Floats:
    """A regression across the mutants, averaged over what is in doubt about the other regulators."""
    anchors = (contrasts.deleted | contrasts.forced)[:, regulators]
    strains = anchors.any(axis=1) & np.isfinite(contrasts.difference[:, target])
    cells = np.ix_(np.flatnonzero(strains), np.array(regulators))
    deleted, fold = contrasts.deleted[cells], contrasts.fold[cells]
    # An unmeasured regulator may have changed as much as any, if the deletion reaches it.
    fold_error = np.where(np.isnan(fold), contrasts.reached[cells], np.sqrt(contrasts.variance[cells]))
    folds = np.nan_to_num(fold) + fold_error * random.normal(size=(_DRAWS, *fold.shape))
    bend = np.where(folds > 0, BEND_OF_A_RISE, BEND_OF_A_FALL) * random.normal(size=folds.shape)
    changes = np.where(
        deleted, -1.0, np.where(folds > 0, folds, 2 ** np.minimum(folds, 0) - 1) * np.exp(bend)
    )

    error = np.sqrt(contrasts.variance[strains, target])
    design = changes / error[:, None]
    covariance = np.linalg.inv(design.mT @ design + np.eye(len(regulators)) / USUAL_EFFECT**2)
    effect = (covariance @ (design.mT @ (contrasts.difference[strains, target] / error))[..., None])[..., 0]
    spread = np.sqrt(np.diagonal(covariance, axis1=1, axis2=2))

    def above(bound: float) -> Floats:
        return np.mean(stdtr(contrasts.df, (effect - bound) / spread), axis=0)

    # More or less of a regulator may do nothing though its loss would, so only a deletion shows no effect.
    even = deleted.any(axis=0) & ~(deleted & contrasts.uneven[strains, target, None]).any(axis=0)
    negligible = even * (above(-NEGLIGIBLE_EFFECT) - above(NEGLIGIBLE_EFFECT))
    return np.where(anchors[strains].any(axis=0), [above(0.0), negligible], np.nan)
