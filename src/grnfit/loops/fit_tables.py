"""The tables of a fitted loop."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from grnfit.errors import InputError, listing
from grnfit.experiment import Expression
from grnfit.loops.estimation import DirectFit, ProfilingEstimate, profile_intervals
from grnfit.loops.model import KINETIC
from grnfit.model.scenario import Scenario, levels
from grnfit.tasks import Runner

_CONTOUR_FACTORS = np.geomspace(1 / 4, 4, 35)


def parameter_table(found: DirectFit, estimate: ProfilingEstimate, runner: Runner) -> pd.DataFrame:
    """An interval is stretched to hold the estimate. A fit that did not converge has none."""
    model, centre, best = found.model, estimate.parameters, estimate.minimum
    lower, upper = profile_intervals(found, runner) if best.converged else np.full((2, centre.size), np.nan)
    free, (at_floor, at_ceiling) = model.problem.table.free, model.at_bounds(best.point)
    lower = np.where(at_floor, 0 * lower, np.minimum(lower, centre))
    upper = np.where(at_ceiling, upper + np.inf, np.maximum(upper, centre))
    notes = {
        "held": ~free,
        "at its lower bound": at_floor,
        "at its upper bound": at_ceiling,
        "open on both sides": (lower == 0) & np.isinf(upper),
        "open below": lower == 0,
        "open above": np.isinf(upper),
    }
    table = pd.DataFrame(
        {
            "estimate": centre,
            "lower": np.where(free, lower, np.nan),
            "upper": np.where(free, upper, np.nan),
            "delta_se": np.where(np.isnan(lower) | at_floor | at_ceiling, np.nan, estimate.errors),
            "direct": model.parameters(found.minima[0].point),
            "note": np.select(list(notes.values()), list(notes), ""),
        }
    ).iloc[list(model.rows.values())]
    return table.set_axis(pd.Index(model.rows, name="parameter")).reset_index()


def type_table(found: Sequence[DirectFit]) -> pd.DataFrame:
    rows = [
        (own.model.kind.name, own.model.kind.description, own.error, own.error <= found[0].limit)
        for own in found
    ]
    return pd.DataFrame(rows, columns=["type", "edges", "error", "plausible"])


def minima_table(found: Sequence[DirectFit]) -> pd.DataFrame:
    """Every minimum of the direct fit, of any type, that the data do not reject."""
    rows = [
        {"type": own.model.kind.name, "error": minimum.objective}
        | {name: own.model.parameters(minimum.point)[row] for name, row in own.model.rows.items()}
        for own in found
        for minimum in own.minima
        if minimum.objective <= found[0].limit
    ]
    return pd.DataFrame(rows).sort_values("error", kind="stable", ignore_index=True)


def curve_table(estimate: ProfilingEstimate, series: Expression) -> pd.DataFrame:
    """The solved equations (for X, its smooth curve), and the splines that stood in for them."""
    problem, parts = estimate.model.problem, []
    values, unit = problem.to_values(estimate.minimum.point), problem.observation.reference[:, None]
    for course, smooth in zip(series.conditions, estimate.profiled.curves, strict=True):
        solved = levels(problem.system, values, Scenario.of(course), smooth.times)
        columns = {"level": solved, "spline": smooth.level, "spline_se": smooth.error}
        scaled = {name: unit * own for name, own in columns.items()}
        parts.append(_long(series, course.name, smooth.times + course.times.min(), scaled))
    return pd.concat(parts, ignore_index=True)


def data_table(series: Expression) -> pd.DataFrame:
    parts = [
        _long(series, own.name, own.times, {"level": 2**own.values if series.scale.logged else own.values})
        for own in series.conditions
    ]
    return pd.concat(parts).dropna(ignore_index=True)


def _long(series: Expression, name: str, times: np.ndarray, columns: dict[str, np.ndarray]) -> pd.DataFrame:
    keys = {"condition": name, "gene": np.repeat(series.genes, times.size), "time": np.tile(times, 3)}
    return pd.DataFrame(keys | {label: own.ravel() for label, own in columns.items()} | series.unit_column)


def parse_contour(given: str | Sequence[str]) -> tuple[str, str]:
    typed = given.replace(",", " ").split() if isinstance(given, str) else list(given)
    known = {name.replace("_", "").casefold(): name for name in KINETIC}
    names = [known.get(name.replace("_", "").casefold(), "") for name in typed]
    if len(names) != 2 or not all(names) or names[0] == names[1]:
        raise InputError(
            f"--contour takes two different parameters, such as alpha_y,K_xy, not '{','.join(typed)}'. "
            f"Choose from: {listing(KINETIC)}."
        )
    return names[0], names[1]


def contour_table(estimate: ProfilingEstimate, names: tuple[str, str]) -> pd.DataFrame:
    """The squared error on a grid about the estimate, with all other parameters held there."""
    model, centre = estimate.model, estimate.parameters
    rows = [model.rows[name] for name in names]
    grid = np.stack(np.meshgrid(_CONTOUR_FACTORS, _CONTOUR_FACTORS), axis=-1).reshape(-1, 2) * centre[rows]
    moved = np.tile(centre, (len(grid), 1))
    moved[:, rows] = grid
    return pd.DataFrame(grid, columns=list(names)).assign(sse=[model.sse(own) for own in model.values(moved)])
