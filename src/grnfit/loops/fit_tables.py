"""A fitted loop as tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from grnfit.errors import InputError, listing
from grnfit.experiment import Expression
from grnfit.loops.estimate import Estimate
from grnfit.loops.intervals import at_bounds, intervals
from grnfit.loops.model import KINETIC
from grnfit.loops.search import Searched
from grnfit.model.scenario import Scenario, levels
from grnfit.tasks import Runner

_CONTOUR_FACTORS = np.geomspace(1 / 4, 4, 35)


def parameter_table(found: Searched, estimate: Estimate, runner: Runner) -> pd.DataFrame:
    """An interval is stretched to hold the estimate. A fit that did not converge has none."""
    model, terms = found.model, estimate.terms
    lower, upper = np.full((2, terms.size), np.nan)
    if converged(found, estimate):
        lower, upper = intervals(found, runner)
    free, (at_floor, at_ceiling) = model.problem.table.free, at_bounds(model, estimate.point)
    lower = np.where(at_floor, 0 * lower, np.minimum(lower, terms))
    upper = np.where(at_ceiling, upper + np.inf, np.maximum(upper, terms))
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
            "estimate": terms,
            "lower": np.where(free, lower, np.nan),
            "upper": np.where(free, upper, np.nan),
            "delta_se": np.where(np.isnan(lower) | at_floor | at_ceiling, np.nan, estimate.errors),
            "direct": model.terms(found.minima[0].point),
            "note": np.select(list(notes.values()), list(notes), ""),
        }
    ).iloc[list(model.rows.values())]
    return table.set_axis(pd.Index(model.rows, name="parameter")).reset_index()


def converged(found: Searched, estimate: Estimate) -> bool:
    return bool(found.minima[0].converged and estimate.choice.solution.converged)


def type_table(found: Sequence[Searched]) -> pd.DataFrame:
    rows = [
        (own.model.kind.name, own.model.kind.description, own.error, own.minima[0].cost <= found[0].limit)
        for own in found
    ]
    return pd.DataFrame(rows, columns=["type", "edges", "error", "plausible"])


def minima_table(found: Sequence[Searched]) -> pd.DataFrame:
    """Every minimum of the direct fit, of any type, that the data do not reject."""
    rows = [
        {"type": own.model.kind.name, "error": minimum.cost + own.model.scatter}
        | dict(
            zip(own.model.rows, own.model.terms(minimum.point)[list(own.model.rows.values())], strict=True)
        )
        for own in found
        for minimum in own.minima
        if minimum.cost <= found[0].limit
    ]
    return pd.DataFrame(rows).sort_values("error", kind="stable", ignore_index=True)


def curve_table(estimate: Estimate, series: Expression) -> pd.DataFrame:
    """The solved equations (for X, its smooth curve), and the splines that stood in for them."""
    problem, parts = estimate.model.problem, []
    values, unit = problem.to_values(estimate.point), problem.observation.reference[:, None]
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
    return pd.DataFrame(
        keys | {label: values.ravel() for label, values in columns.items()} | series.unit_column
    )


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


def contour_table(estimate: Estimate, names: tuple[str, str]) -> pd.DataFrame:
    """The squared error on a grid about the estimate, with all other parameters held there."""
    model, terms = estimate.model, estimate.terms
    rows = [model.rows[name] for name in names]
    grid = np.stack(np.meshgrid(_CONTOUR_FACTORS, _CONTOUR_FACTORS), axis=-1).reshape(-1, 2) * terms[rows]
    moved = np.tile(terms, (len(grid), 1))
    moved[:, rows] = grid
    return pd.DataFrame(grid, columns=list(names)).assign(sse=[model.sse(own) for own in model.values(moved)])
