"""A fit as tables for people."""

from collections.abc import Iterable, Mapping
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from grnfit.dynamics.bands import Band, band
from grnfit.dynamics.verdicts import associations, at_bounds, edge_reasons, edge_verdicts, sign_confidence
from grnfit.experiment import Condition
from grnfit.experiment.parameters import DEGRADATION, PRODUCTION, STIMULUS, THRESHOLD, WEIGHT
from grnfit.inference.fit import Estimate, LCurve
from grnfit.inference.stimulus import searched_rows
from grnfit.model.scenario import Scenario
from grnfit.numerics import Floats

_CURVE_POINTS, _CURVE_POINTS_IF_LARGE = 61, 11
_BANDS: WeakKeyDictionary[Estimate, dict[str, Band]] = (
    WeakKeyDictionary()
)  # tables and figures need the same ones


def edge_table(fit: Estimate) -> pd.DataFrame:
    parameters = parameter_table(fit).iloc[fit.problem.table.of_kind(WEIGHT)].reset_index(drop=True)
    edges = parameters.rename(columns={"gene": "target", "estimate": "weight"})
    return edges[["regulator", "target", "weight", "lower", "upper"]].assign(
        sign_confidence=sign_confidence(fit),
        verdict=edge_verdicts(fit),
        association=associations(fit),
        association_confidence=fit.association_confidence,
        reason=edge_reasons(fit),
    )


def gene_table(fit: Estimate) -> pd.DataFrame:
    problem = fit.problem
    kinds = (PRODUCTION, DEGRADATION, THRESHOLD)
    genes = pd.DataFrame(
        {"gene": problem.network.genes}
        | {str(kind): fit.values[problem.table.of_kind(kind)] for kind in kinds}
    )
    if not problem.kinetics.has_threshold:
        genes["threshold"] = np.nan
    count, unit = problem.scored.sum(axis=0), problem.observation.error_unit
    genes["rmse"] = fit.rmse
    genes["noise"] = np.where(count > 0, fit.weighting.noise, np.nan) * unit
    genes["reference"] = problem.observation.reference / problem.observation.typical
    for kind in kinds:
        for bound in ("lower", "upper"):
            genes[f"{kind}_{bound}"] = fit.by_row(bound)[problem.table.of_kind(kind)]
    genes["follows_data"] = problem.is_input | problem.is_followed
    genes["badly_fitted"] = fit.calls.badly_fitted if fit.calls else False
    return genes.assign(**problem.expression.unit_column)


def parameter_table(fit: Estimate) -> pd.DataFrame:
    table = fit.problem.table
    names = {name: getattr(table, name) for name in ("kind", "regulator", "gene", "condition")}
    bounds = {name: fit.by_row(name) for name in ("lower", "upper", "informed")}
    if fit.profiled and fit.profiled.has_errors:
        bounds["delta_se"] = np.full(len(table), np.nan)
        bounds["delta_se"][fit.problem.system.unknown_rows] = fit.profiled.errors
    flags = {"free": table.free, "at_bound": np.isin(np.arange(len(table)), at_bounds(fit))}
    return pd.DataFrame(names | {"estimate": fit.values} | bounds | flags)


def spline_table(fit: Estimate) -> pd.DataFrame | None:
    """The splines of a profiled fit, with any standard errors, on the data's scale."""
    if not fit.profiled:
        return None
    problem, parts = fit.problem, []
    for series, smooth in zip(problem.expression.conditions, fit.profiled.curves, strict=True):
        value, above = (
            problem.observation.measured_values(problem.fitting_scale(level))
            for level in (smooth.level, smooth.level + 1e-4 * smooth.error)
        )
        place = {
            "gene": np.repeat(problem.network.genes, smooth.times.size),
            "time": np.resize(smooth.times, value.size),
        }
        numbers = {"value": value.ravel()}
        if fit.profiled.has_errors:
            numbers["delta_se"] = (above - value).ravel() / 1e-4
        parts.append(pd.DataFrame({"condition": series.name} | place | numbers))
    table = pd.concat(parts).dropna(subset="value").reset_index(drop=True)
    return table.assign(**problem.expression.unit_column)


def stimulus_table(fit: Estimate) -> pd.DataFrame | None:
    rows = fit.problem.table.of_kind(STIMULUS)
    if not rows.size:
        return None
    table = parameter_table(fit).rename(columns={"estimate": "strength"})
    table["probability"] = np.nan
    if fit.weighting.reach:
        table.loc[searched_rows(fit.problem), "probability"] = fit.weighting.reach.probability
    table = table.loc[rows, ["condition", "gene", "strength", "lower", "upper", "probability"]]
    conditions = fit.problem.expression.conditions
    if treatments := {series.name: series.treatment for series in conditions if series.treatment}:
        table["treatment"] = table.condition.map(treatments).fillna("")
    return table.reset_index(drop=True)


def minimum_table(fit: Estimate) -> pd.DataFrame:
    """Each good minimum, and how many edges take another sign there than at the best."""
    return pd.DataFrame(
        {
            "objective": [minimum.objective for minimum in fit.minima],
            "starts": [minimum.hits for minimum in fit.minima],
            "converged": [minimum.converged for minimum in fit.minima],
            "signs_changed": fit.signs_changed,
        }
    )


def l_curve_table(curve: LCurve) -> pd.DataFrame:
    corner = np.arange(curve.alpha.size) == curve.corner
    return pd.DataFrame({"alpha": curve.alpha, "lse": curve.lse, "penalty": curve.penalty, "corner": corner})


def curve_times(fit: Estimate) -> Floats:
    """The times that the input asks for, or else the measured times and an even grid over them."""
    if fit.simulation_times:
        return np.array(fit.simulation_times)
    return _dense_times(fit, fit.problem.expression.conditions)


def fitted_band(fit: Estimate, series: Condition) -> Band:
    known = _BANDS.setdefault(fit, {})
    if series.name not in known:
        known[series.name] = band(fit, Scenario.of(series), _dense_times(fit, [series]))
    return known[series.name]


def band_among_points(fit: Estimate, series: Condition) -> Band:
    """The fitted band, moved by the error of the series' time 0, as the measured ratios were."""
    problem, found = fit.problem, fitted_band(fit, series)
    first = problem.design.grid_start[problem.expression.conditions.index(series)]
    shift = -problem.baselines(fit.values)[first] * ~problem.is_followed
    for row in problem.own_starts[problem.table.condition[problem.own_starts] == series.name].tolist():
        gene = problem.network.genes.index(problem.table.gene[row])
        shift[gene] += np.log2(fit.values[row]) * ~problem.is_followed[gene]
    return Band(found.times, *(part + shift[:, None] for part in (found.value, found.lower, found.upper)))


def _dense_times(fit: Estimate, conditions: Iterable[Condition]) -> Floats:
    measured = np.unique(np.concatenate([condition.times for condition in conditions]))
    if np.isinf(measured).all():
        return measured
    points = _CURVE_POINTS_IF_LARGE if fit.effort.large else _CURVE_POINTS
    even = np.linspace(0.0, measured[np.isfinite(measured)].max(), points)
    return np.union1d(measured, even[~np.isclose(even[:, None], measured, atol=0).any(axis=1)])


def curve_table(fit: Estimate, label: str, bands: Mapping[str, Band]) -> pd.DataFrame:
    """Several bands in long form, told apart by a first column named `label`."""
    genes, parts = np.array(fit.problem.network.genes, dtype=object), []
    for name, found in bands.items():
        place = {
            label: name,
            "gene": genes.repeat(found.times.size),
            "time": np.tile(found.times, genes.size),
        }
        parts.append(
            pd.DataFrame(place | {part: getattr(found, part).ravel() for part in ("value", "lower", "upper")})
        )
    return pd.concat(parts, ignore_index=True).assign(**fit.problem.expression.unit_column)


def trajectory_table(fit: Estimate) -> pd.DataFrame:
    asked = np.array(fit.simulation_times)
    bands = {
        series.name: band(fit, Scenario.of(series), asked) if asked.size else fitted_band(fit, series)
        for series in fit.problem.expression.conditions
    }
    table = curve_table(fit, "condition", bands)
    if not fit.has_levels:  # for a deleted gene, and so none for that strain
        mutants = [series.name for series in fit.problem.expression.conditions if series.deleted]
        table.loc[table.condition.isin(mutants), ["value", "lower", "upper"]] = np.nan
    if fit.problem.scores_deleted:
        table.loc[np.isneginf(table.value), ["value", "lower", "upper"]] = 0.0
    return table
