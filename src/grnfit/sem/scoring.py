"""Maximum likelihood from a covariance matrix, by damped Fisher scoring."""

from collections.abc import Mapping

import numpy as np
from scipy.linalg import lapack

from grnfit.errors import InputError
from grnfit.numerics import Floats
from grnfit.sem.model import Key, Model
from grnfit.sem.moments import Moments
from grnfit.sem.ram import Implied, Layout
from grnfit.sem.solution import Estimate
from grnfit.sem.starts import starting_values

_LEAST_DAMPING, _MOST_DAMPING = 1e-11, 1e8
_ROUNDING = 1e-14  # in the discrepancy, for each gene


def estimate(
    model: Model,
    moments: Moments,
    start: Estimate | Mapping[Key, float] | None = None,
    *,
    floor: float | None = None,
    random: np.random.Generator | None = None,
    iterations: int = 500,
    tolerance: float = 1e-13,
) -> Estimate:
    """Fit from one start: the values of a like model, a `random` one, or else a guess.

    With `floor`, a gene's error variance stays above that share of its variance, and a latent's above zero.
    `tolerance` is the fall in chi-square / N that a further step may promise.
    """
    moments = moments.select(model.observed)
    layout, sample = model.layout, moments.covariance
    known = start.by_key if isinstance(start, Estimate) else start
    lower = None if floor is None else _lower_bounds(layout, sample, floor)
    with np.errstate(all="ignore"):
        unknowns, implied = _feasible(layout, starting_values(model, sample, known, random), sample, lower)
        return _descend(model, moments, unknowns, implied, lower, iterations, tolerance)


def _lower_bounds(layout: Layout, sample: Floats, floor: float) -> Floats:
    cells, lower = layout.free_cells, np.full(layout.unknowns, -np.inf)
    least = np.concatenate((floor * sample.diagonal(), np.zeros(layout.size - layout.genes)))
    lower[layout.unknown[cells.factor < 1]] = least[cells.row[cells.factor < 1]]
    return lower


def _feasible(
    layout: Layout, unknowns: Floats, sample: Floats, lower: Floats | None
) -> tuple[Floats, Implied]:
    """The start, with its variances raised and all else shrunk until its covariance is valid."""
    variances = layout.unknown[layout.free_cells.factor < 1]
    unknowns = unknowns if lower is None else np.maximum(unknowns, lower)
    for _ in range(40):
        if implied := layout.implied(unknowns):
            return unknowns, implied
        raised = 2 * np.abs(unknowns[variances]) + 0.01 * sample.diagonal().min()
        unknowns = 0.7 * unknowns
        unknowns[variances] = raised
    raise InputError(
        "The model's fixed values allow no valid covariance matrix. Look for variances fixed at or below "
        "zero, covariances fixed above them, and cycles whose fixed weights multiply to 1."
    )


def _descend(
    model: Model,
    moments: Moments,
    unknowns: Floats,
    implied: Implied,
    lower: Floats | None,
    iterations: int,
    tolerance: float,
) -> Estimate:
    layout, sample = model.layout, moments.covariance
    perfect, rounding = moments.log_determinant + layout.genes, _ROUNDING * layout.genes

    def discrepancy(at: Implied | None) -> float:
        return at.log_determinant + float(np.vdot(at.precision, sample)) - perfect if at else np.inf

    current, damping, steps, converged = discrepancy(implied), 1e-4, 0, not layout.unknowns
    while steps < iterations and damping < _MOST_DAMPING and not converged:
        score, information = layout.score(implied, sample), layout.information(implied)
        if lower is not None and (held := (unknowns <= lower) & (score < 0)).any():
            score[held] = information[held] = information[:, held] = 0
        while damping < _MOST_DAMPING:
            step = _damped_step(information, score, damping)
            promised = step @ score
            # Damping alone can make a step small.
            if promised < tolerance and _damped_step(information, score, _LEAST_DAMPING) @ score < tolerance:
                converged = True
                break
            trial = unknowns + step if lower is None else np.maximum(unknowns + step, lower)
            there = layout.implied(trial)
            fall = current - discrepancy(there)
            if there and fall > -rounding:
                unknowns, implied, current, steps = trial, there, current - fall, steps + 1
                if promised > 10 * rounding:
                    damping = max(damping / 10, _LEAST_DAMPING) if fall > promised / 3 else _raised(damping)
                break
            damping = _raised(damping)
    if not converged:  # rounding may hide the last steps
        score = layout.score(implied, sample)
        promised = _damped_step(layout.information(implied), score, _LEAST_DAMPING) @ score
        converged = bool(promised < 100 * rounding)
    return Estimate(model, moments, unknowns, implied, max(current, 0.0), converged, steps, lower)


def _raised(damping: float) -> float:
    return max(5 * damping, 1e-4)


def _damped_step(information: Floats, score: Floats, damping: float) -> Floats:
    damped, diagonal = information.copy(), information.diagonal()
    damped.flat[:: len(score) + 1] = np.where(diagonal > 0, diagonal * (1 + damping), 1.0)
    _, step, failed = lapack.dposv(damped.T, score, overwrite_a=1)
    return np.full(len(score), np.nan) if failed else step
