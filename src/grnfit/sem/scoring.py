"""Maximum likelihood from a covariance matrix S of q genes, and its starting values.

Damped Fisher scoring minimises the discrepancy F = log|Sigma| + tr(S Sigma^-1) - log|S| - q (Bollen 1989).
"""

from collections.abc import Mapping

import numpy as np
from scipy.linalg import lapack

from grnfit.errors import InputError
from grnfit.numerics import Floats
from grnfit.sem.model import Key, SemModel
from grnfit.sem.moments import Moments
from grnfit.sem.ram import ImpliedMoments, RamLayout
from grnfit.sem.solution import MLFit

_LEAST_DAMPING, _MOST_DAMPING = 1e-11, 1e8
_ROUNDING = 1e-14  # in the discrepancy, for each gene


@np.errstate(all="ignore")
def estimate(
    model: SemModel,
    moments: Moments,
    start: MLFit | Mapping[Key, float] | None = None,
    *,
    floor: float | None = None,
    random: np.random.Generator | None = None,
    iterations: int = 500,
    tolerance: float = 1e-13,
) -> MLFit:
    """Fit from one start: the values of a like model, a `random` one, or else a guess.

    With `floor`, a gene's error variance stays above that share of its variance, and a latent's above zero.
    `tolerance` is the fall in chi-square / N that a further step may promise.
    """
    moments = moments.select(model.observed)
    layout, sample = model.layout, moments.covariance
    known = start.by_key if isinstance(start, MLFit) else start
    lower = None if floor is None else _lower_bounds(layout, sample, floor)
    theta, implied = _feasible(layout, starting_values(model, sample, known, random), sample, lower)
    perfect, rounding = moments.log_determinant + layout.genes, _ROUNDING * layout.genes

    def discrepancy(at: ImpliedMoments | None) -> float:
        return at.log_determinant + float(np.vdot(at.precision, sample)) - perfect if at else np.inf

    current, damping, steps, converged = discrepancy(implied), 1e-4, 0, not layout.npar
    while steps < iterations and damping < _MOST_DAMPING and not converged:
        score, information = layout.score(implied, sample), layout.information(implied)
        if lower is not None and (held := (theta <= lower) & (score < 0)).any():
            score[held] = information[held] = information[:, held] = 0
        while damping < _MOST_DAMPING:
            step = _damped_step(information, score, damping)
            promised = step @ score
            # Damping alone can make a step small.
            if promised < tolerance and _damped_step(information, score, _LEAST_DAMPING) @ score < tolerance:
                converged = True
                break
            trial = theta + step if lower is None else np.maximum(theta + step, lower)
            there = layout.implied(trial)
            fall = current - discrepancy(there)
            if there and fall > -rounding:
                theta, implied, current, steps = trial, there, current - fall, steps + 1
                if promised > 10 * rounding:
                    damping = max(damping / 10, _LEAST_DAMPING) if fall > promised / 3 else _raised(damping)
                break
            damping = _raised(damping)
    if not converged:  # rounding may hide the last steps
        score = layout.score(implied, sample)
        promised = _damped_step(layout.information(implied), score, _LEAST_DAMPING) @ score
        converged = bool(promised < 100 * rounding)
    return MLFit(model, moments, theta, implied, max(current, 0.0), converged, steps, lower)


def _lower_bounds(layout: RamLayout, sample: Floats, floor: float) -> Floats:
    entries, lower = layout.free_entries, np.full(layout.npar, -np.inf)
    least = np.pad(floor * sample.diagonal(), (0, layout.size - layout.genes))
    lower[layout.theta_index[entries.is_variance]] = least[entries.row[entries.is_variance]]
    return lower


def _feasible(
    layout: RamLayout, theta: Floats, sample: Floats, lower: Floats | None
) -> tuple[Floats, ImpliedMoments]:
    """The start, with its variances raised and all else shrunk until its covariance is valid."""
    variances = layout.theta_index[layout.free_entries.is_variance]
    theta = theta if lower is None else np.maximum(theta, lower)
    for _ in range(40):
        if implied := layout.implied(theta):
            return theta, implied
        raised = 2 * np.abs(theta[variances]) + 0.01 * sample.diagonal().min()
        theta = 0.7 * theta
        theta[variances] = raised
    raise InputError(
        "The model's fixed values allow no valid covariance matrix. Look for variances fixed at or below "
        "zero, covariances fixed above them, and cycles whose fixed weights multiply to 1."
    )


def _raised(damping: float) -> float:
    return max(5 * damping, 1e-4)


def _damped_step(information: Floats, score: Floats, damping: float) -> Floats:
    damped, diagonal = information.copy(), information.diagonal()
    damped.flat[:: len(score) + 1] = np.where(diagonal > 0, diagonal * (1 + damping), 1.0)
    _, step, failed = lapack.dposv(damped.T, score, overwrite_a=1)
    return np.full(len(score), np.nan) if failed else step


def starting_values(
    model: SemModel,
    sample: Floats,
    known: Mapping[Key, float] | None = None,
    random: np.random.Generator | None = None,
) -> Floats:
    """Theta: the values `known` from a like model, else the model's own starts, else a guess."""
    layout = model.layout
    given = [(known or {}).get(key, row.start) for key, row in zip(model.keys, model.parameters, strict=True)]
    values = np.array(given, dtype=float)
    if known:  # a path or covariance that the like model lacked was zero there
        names = {key[0] for key in known}
        among = [source in names and target in names for source, _, target in model.keys]
        values[np.isnan(values) & ~layout.entries.is_variance & among] = 0.0
    if random is not None:
        values = _guess(model, sample, random)
    elif np.isnan(values[layout.free]).any():
        values = np.where(np.isnan(values), _guess(model, sample, None), values)
    return layout.pooled(values[layout.free]) / np.bincount(layout.theta_index, minlength=layout.npar)


def _guess(model: SemModel, sample: Floats, random: np.random.Generator | None) -> Floats:
    layout, entries = model.layout, model.layout.entries
    row, column, paths = entries.row, entries.column, entries.is_path
    correlation, spread = _proxy_moments(model, sample)
    standard = correlation[row, column]
    # Several causes of one variable share what they explain.
    explained = np.bincount(row[paths], standard[paths] ** 2, layout.size)
    weights = standard / np.sqrt(np.maximum(explained / 0.8, 1))[row]
    left = np.maximum(1 - explained, 0.3)[row]
    if random is not None:
        weights = weights * random.uniform(0.2, 1.3, len(weights)) + random.normal(0, 0.25, len(weights))
        left = left * random.uniform(0.5, 1.5, len(left))
    caused = np.bincount(row[paths], minlength=layout.size) > 0
    shared = np.where(caused[row] | caused[column], 0.0, 0.3 * standard)
    errors = np.where(row == column, left, shared) * spread[row] * spread[column]
    return np.where(paths, weights * spread[row] / spread[column], errors)


def _proxy_moments(model: SemModel, sample: Floats) -> tuple[Floats, Floats]:
    """Correlations and SDs of all variables, each latent being the first principal axis of its targets."""
    layout, entries, genes = model.layout, model.layout.entries, model.layout.genes
    correlation, spread = np.eye(layout.size), np.ones(layout.size)
    spread[:genes] = np.sqrt(sample.diagonal())
    correlation[:genes, :genes] = sample / np.outer(spread[:genes], spread[:genes])
    latents = range(genes, layout.size)
    outgoing = {at: np.flatnonzero(entries.is_path & (entries.column == at)) for at in latents}
    done = np.arange(layout.size) < genes
    for latent in sorted(outgoing, key=lambda at: not (entries.row[outgoing[at]] < genes).any()):
        paths = outgoing[latent][done[entries.row[outgoing[latent]]]]
        if not len(paths):
            continue
        targets = entries.row[paths]
        loadings = _first_axis(correlation[targets[:, None], targets])
        markers = np.flatnonzero(layout.fixed[paths])
        lead = markers[0] if len(markers) else 0
        loadings *= -1 if loadings[lead] * (layout.fixed[paths[lead]] or 1) < 0 else 1
        if len(markers):
            spread[latent] = max(abs(loadings[lead]), 0.1) * spread[targets[lead]]
            spread[latent] /= abs(layout.fixed[paths[lead]])
        else:
            own = entries.is_variance & (entries.row == latent)
            spread[latent] = np.sqrt(abs(layout.fixed[own].sum())) or 1.0
        related = np.clip(correlation[:, targets] @ loadings / (loadings @ loadings), -0.9, 0.9)
        related[targets], related[latent] = loadings, 1.0
        correlation[latent] = correlation[:, latent] = related
        done[latent] = True
    return correlation, spread


def _first_axis(correlation: Floats) -> Floats:
    if len(correlation) == 1:
        return np.array([0.9])
    reduced = correlation - np.eye(len(correlation))
    np.fill_diagonal(reduced, np.abs(reduced).max(axis=0))
    sizes, axes = np.linalg.eigh(reduced)
    return np.clip(axes[:, -1] * np.sqrt(max(sizes[-1], 0.01)), -0.95, 0.95)
