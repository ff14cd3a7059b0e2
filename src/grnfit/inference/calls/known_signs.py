"""Whether a regulator's mRNA points the right way, as the known signs of its edges show."""

import numpy as np
from scipy import sparse
from scipy.special import logsumexp, ndtr, softmax

from grnfit.experiment.parameters import WEIGHT
from grnfit.inference.constants import AGREES, DISAGREES, ORDERLY, SHARE_RIGHT, USUAL_KINDS
from grnfit.inference.curvature import Curvature
from grnfit.inference.fit import Fit
from grnfit.inference.uncertainty import posterior_cost
from grnfit.model.spaces import Rows
from grnfit.numerics import Flags, Floats


def right_way(standard: Fit, usable: Flags) -> dict[str, float]:
    """For each regulator with a known sign on a `usable` edge: the probability that an association is right.

    All regulators together show whether mRNA often misleads in this study. If it does, a few agreeing signs
    may be luck, and an anchor takes some 30.
    """
    table = standard.problem.table
    rows = table.of_kind(WEIGHT)
    rows = rows[usable & table.signed[rows] & (table.regulator[rows] != table.gene[rows])]
    if not rows.size:
        return {}
    agrees = _agreement(standard, rows)[:, None]
    names, owner = np.unique(table.regulator[rows], return_inverse=True)
    right, usual = np.array(SHARE_RIGHT), np.array(USUAL_KINDS)
    evidence = np.zeros((names.size, right.size))
    # Only clear associations are called, so only those show how far a call can be trusted.
    np.add.at(evidence, owner, (agrees >= AGREES) * np.log(right) + (agrees <= DISAGREES) * np.log1p(-right))
    joint = evidence + np.log(usual)[:, None]  # kinds of study x regulators x kinds of regulator
    study = softmax(logsumexp(joint, axis=2).sum(axis=1) + np.log([ORDERLY, 1 - ORDERLY]))
    return dict(zip(names.tolist(), (study @ (softmax(joint, axis=2) @ right)).tolist(), strict=True))


def _agreement(standard: Fit, rows: Rows) -> Floats:
    """The probability that the data alone would give each of these weights its known sign.

    A weight that its bound holds at zero is taken to where the slope there would carry it.
    """
    problem, cost = standard.problem, posterior_cost(standard)
    here, unknowns = cost.at(standard.minima[0].point), problem.system.unknowns_of(rows)
    variance = Curvature.of(cost, here).variances(sparse.eye_array(here.point.size, format="csr")[unknowns])
    weight, sign = standard.values[rows], np.where(problem.table.lower[rows] >= 0, 1.0, -1.0)
    at_zero = np.abs(weight) < 1e-3 * np.sqrt(variance)
    return ndtr(sign * (weight - at_zero * here.gradient[unknowns] * variance) / np.sqrt(variance))
