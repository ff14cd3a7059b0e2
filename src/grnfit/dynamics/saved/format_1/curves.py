"""How 0.1.0 smoothed its given regulators, whose curves it did not save."""

from math import factorial

import numpy as np

from grnfit.dynamics.saved.format_1.constants import NEGLIGIBLE_LEVEL, PSEUDOCOUNT
from grnfit.numerics import Floats
from grnfit.writing.encoding import Json, floats, plain_floats

_EXACT = 1e6  # replicates: a ratio to time 0 is 1 there by definition
_LEAST_PENALTY, _ENOUGH_TO_CHOOSE = 0.01, 12


def given_curves(problem: Json) -> list[Json]:
    given = set(problem["inputs"])
    return [
        _curve(problem, series, row)
        for series in problem["expression"]["conditions"]
        for row, gene in enumerate(problem["network"]["genes"])
        if gene in given and gene not in series["deleted"]
    ]


def _curve(problem: Json, series: Json, row: int) -> Json:
    observation, (penalty, knots) = problem["observation"], problem["input_smoothing"]
    scale, reference = observation["scale"], observation["reference"][row]
    offset = (PSEUDOCOUNT if scale == "counts" else 0.0) / reference
    values = _fitting_values(floats(series["values"][row]), scale, reference, offset)
    times, count, mean = _means(floats(series["times"]), values)
    if scale == "log2-ratio" and series["baseline"] == "own" and times[0] > 0:
        times, count, mean = np.append(0.0, times), np.append(_EXACT, count), np.append(0.0, mean)
    breaks = np.unique(np.linspace(times[0], times[-1], knots)) if knots else times
    return {
        "gene": problem["network"]["genes"][row],
        "condition": series["name"],
        "breaks": plain_floats(breaks),
        "coefficients": plain_floats(_cubics(breaks, times, count, mean, penalty)),
        "log2": scale != "linear",
        "gain": observation["typical"][row],
        "offset": offset,
    }


def _fitting_values(measured: Floats, scale: str, reference: float, offset: float) -> Floats:
    if scale == "counts":
        return np.log2(np.maximum(measured / reference + offset, NEGLIGIBLE_LEVEL))
    return measured / reference if scale == "linear" else measured - np.log2(reference)


def _means(times: Floats, values: Floats) -> tuple[Floats, Floats, Floats]:
    """The distinct times, with the count and the mean at each. A steady state counts only if it is alone."""
    seen = ~np.isnan(values) & (np.isfinite(times) | np.isinf(times).all())
    distinct, which, count = np.unique(times[seen], return_inverse=True, return_counts=True)
    return np.nan_to_num(distinct, posinf=0.0), count.astype(float), np.bincount(which, values[seen]) / count


def _cubics(breaks: Floats, times: Floats, count: Floats, mean: Floats, penalty: float | None) -> Floats:
    """The smoothing spline, with its penalty from generalised cross-validation unless it is given."""
    from scipy.interpolate import BSpline

    steps = np.diff(breaks)[:, None]
    if not steps.size:
        return np.array([[0.0, 0.0, 0.0, mean[0]]])
    basis = BSpline(np.pad(breaks, 3, mode="edge"), np.eye(breaks.size + 2), 3)
    values, left, right = basis(times), basis(breaks[:-1], 2), basis(breaks[1:], 2)
    roughness = (left.T @ (steps * (2 * left + right)) + right.T @ (steps * (left + 2 * right))) / 6
    pull = values.T * count

    def cross_validation(candidate: Floats) -> float:
        smoother = values @ candidate
        return float(count @ (smoother @ mean - mean) ** 2 / max(times.size - np.trace(smoother), 1e-9) ** 2)

    least = _LEAST_PENALTY * np.median(np.diff(times)) ** 3
    usual = least * 4.0 ** np.arange(12 if times.size >= _ENOUGH_TO_CHOOSE else 1)
    penalties = usual if penalty is None else np.array([penalty])
    maps = (np.linalg.solve(pull @ values + each * roughness, pull) for each in penalties)
    pieces = np.stack([basis(breaks, power) / factorial(power) for power in (3, 2, 1, 0)], axis=1)
    return pieces @ min(maps, key=cross_validation) @ mean
