"""What estimating the shifts adds to the weights' uncertainty.

The information is that with known shifts, less what not knowing them loses (Louis's identity). Hidden factors
are held at their estimates.
"""

import numpy as np

from grnfit.inference.regression.sample_shifts.model import Account
from grnfit.numerics import Floats

_LEAST_INFORMATION = 1e-4  # the share left to a direction that the data do not settle


def doubts_of(account: Account) -> list[Floats]:
    """Per gene, a root of the covariance that its weights gain because all else is estimated too."""
    model, variance = account.model, account.spread**2 / account.precision[:, 0, 0]
    roots, losses = zip(
        *(_information(account, row, variance) for row in range(len(model.genes))), strict=True
    )
    of_spread = (
        _lost(variance, account.shift, np.full(variance.size, 0.5)) * model.units[-1] / account.spread**2
    )
    whole = _regained(np.vstack([*losses, of_spread]))
    doubts, first = [], 0
    for root, loss in zip(roots, losses, strict=True):
        among_all, alone = root @ whole[first : first + len(loss)], root @ _regained(loss)
        sizes, directions = np.linalg.eigh(among_all @ among_all.T - alone @ alone.T)
        doubts.append(directions * np.sqrt(np.maximum(sizes, 0)))
        first += len(loss)
    return doubts


def _information(account: Account, row: int, variance: Floats) -> tuple[Floats, Floats]:
    """A gene's weights and a root of its loss, in units in which its information with known shifts is 1."""
    gene, noise = account.model.genes[row], account.noise[row]
    loading, misses = account.loading[row] * gene.used, account.misses[row]
    design = gene.design - np.outer(gene.reach, account.shift * gene.used)
    known = design @ design.T + np.outer(gene.reach, gene.reach) * (variance @ gene.used)
    unit = np.linalg.inv(np.linalg.cholesky(known / noise))
    linear, square = -design * loading - np.outer(gene.reach, misses), np.outer(gene.reach, loading)
    of_noise = _lost(variance, -misses * loading, loading**2 / 2) * account.model.units[row]
    loss = np.vstack([unit @ _lost(variance, linear, square), of_noise]) / noise
    return np.pad(gene.to_weights @ unit.T, ((0, 0), (0, 1))), loss


def _lost(variance: Floats, linear: Floats, square: Floats) -> Floats:
    """A root of the variance of scores with these terms in each shift's error."""
    return np.hstack([linear * np.sqrt(variance), square * np.sqrt(2) * variance])


def _regained(loss: Floats) -> Floats:
    """R, where I + R R' is the inverse of I - loss loss'."""
    left, singular, _ = np.linalg.svd(loss, full_matrices=False)
    return left * singular / np.sqrt(np.maximum(1 - singular**2, _LEAST_INFORMATION))
