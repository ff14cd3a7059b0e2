"""A fit as tables for people."""

from collections.abc import Mapping, Sequence
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from grnfit.dynamics.bands import Band, band
from grnfit.dynamics.latent.strain import LatentStrain
from grnfit.dynamics.verdicts import associations, at_bounds, edge_reasons, edge_verdicts, sign_confidence
from grnfit.expression import Condition
from grnfit.expression.parameters import DEGRADATION, PRODUCTION, STIMULUS, THRESHOLD, WEIGHT
from grnfit.inference.estimate import Estimate
from grnfit.inference.fit import Fit, HierarchicalDetails, LCurve
from grnfit.inference.hyperparameters import searched_rows
from grnfit.inference.latent.fit import LatentFit
from grnfit.inference.problem import Problem
from grnfit.model.scenario import Scenario
from grnfit.network.levels import gene_levels
from grnfit.numerics import Floats

_CURVE_POINTS, _CURVE_POINTS_IF_LARGE = 61, 11
_MOST_DENSE_CURVES = 2_000
# Tables and figures need the same ones.
_BANDS: WeakKeyDictionary[Estimate, dict[str, Band]] = WeakKeyDictionary()


def edge_table(fit: Estimate) -> pd.DataFrame:
    parameters = parameter_table(fit).iloc[fit.table.of_kind(WEIGHT)].reset_index(drop=True)
    edges = parameters.rename(columns={"gene": "target", "estimate": "weight"})
    return edges[["regulator", "target", "weight", "lower", "upper"]].assign(
        sign_confidence=sign_confidence(fit),
        verdict=edge_verdicts(fit),
        association=associations(fit),
        association_confidence=fit.association_confidence,
        reason=edge_reasons(fit),
    )


def gene_table(fit: Estimate) -> pd.DataFrame:
    """A kind of parameter that the model lacks is empty."""

    def by_gene(kind: str, by_row: Floats) -> Floats | float:
        return by_row[rows] if (rows := fit.table.of_kind(kind)).size else np.nan

    kinds, observation = (PRODUCTION, DEGRADATION, THRESHOLD), fit.observation
    genes = pd.DataFrame(
        {"gene": fit.network.genes} | {str(kind): by_gene(kind, fit.values) for kind in kinds}
    )
    if not (isinstance(fit, Fit) and fit.problem.kinetics.has_threshold):
        genes["threshold"] = np.nan
    genes["rmse"] = fit.rmse
    genes["noise"] = np.where(fit.counts > 0, fit.noise, np.nan) * observation.error_unit
    genes["reference"] = np.nan if isinstance(fit, LatentFit) else observation.reference / observation.typical
    for kind in kinds:
        for bound in ("lower", "upper"):
            genes[f"{kind}_{bound}"] = by_gene(kind, fit.by_row(bound))
    if isinstance(fit, LatentFit):  # the data say nothing of the rate of a gene on which nothing acts
        rows = fit.table.of_kind(DEGRADATION)
        genes["degradation"] = genes.degradation.where(fit.table.free[rows] | (fit.table.lower[rows] > 0))
    for half_life, rate in {"": "", "_lower": "_upper", "_upper": "_lower"}.items():
        genes[f"half_life{half_life}"] = np.log(2) / genes[f"degradation{rate}"]
    genes["follows_data"], genes["badly_fitted"] = fit.follows_data, fit.verdicts.badly_fitted
    return genes.assign(**fit.expression.unit_column)


def parameter_table(fit: Estimate) -> pd.DataFrame:
    table = fit.table
    names = {name: getattr(table, name) for name in ("kind", "regulator", "gene", "condition")}
    bounds = {name: fit.by_row(name) for name in ("lower", "upper", "informed")}
    if isinstance(fit, Fit) and fit.profiled and fit.profiled.has_errors:
        bounds["delta_se"] = np.full(len(table), np.nan)
        bounds["delta_se"][fit.unknown_rows] = fit.profiled.errors
    flags = {"free": table.free, "at_bound": np.isin(np.arange(len(table)), at_bounds(fit))}
    return pd.DataFrame(names | {"estimate": fit.values} | bounds | flags)


def spline_table(fit: Fit) -> pd.DataFrame | None:
    """The splines of a profiled fit, with any standard errors, on the data's scale."""
    if not fit.profiled:
        return None
    problem, parts = fit.problem, []
    for series, smooth in zip(problem.expression.conditions, fit.profiled.curves, strict=True):
        value, above = (
            problem.observation.measured_values(problem.observation.fitting_scale(level))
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


def stimulus_table(fit: Fit) -> pd.DataFrame | None:
    rows = fit.table.of_kind(STIMULUS)
    if not rows.size:
        return None
    table = parameter_table(fit).rename(columns={"estimate": "strength"})
    table["probability"] = np.nan
    if fit.hyperparameters.reach:
        table.loc[searched_rows(fit.problem), "probability"] = fit.hyperparameters.reach.probability
    table = table.loc[rows, ["condition", "gene", "strength", "lower", "upper", "probability"]]
    conditions = fit.expression.conditions
    if treatments := {series.name: series.treatment for series in conditions if series.treatment}:
        table["treatment"] = table.condition.map(treatments).fillna("")
    return table.reset_index(drop=True)


def minimum_table(fit: Estimate) -> pd.DataFrame:
    """Each good minimum, and how many edges take another sign there than at the best."""
    rows = [(fit.objective, 0, True, 0)]  # a regression has one, and needs no start
    if isinstance(fit, Fit):
        changed = zip(fit.minima, fit.signs_changed, strict=True)
        rows = [(one.objective, one.hits, one.converged, signs) for one, signs in changed]
    return pd.DataFrame(rows, columns=["objective", "starts", "converged", "signs_changed"])


def l_curve_table(curve: LCurve) -> pd.DataFrame:
    corner = np.arange(curve.alpha.size) == curve.corner
    return pd.DataFrame({"alpha": curve.alpha, "lse": curve.lse, "penalty": curve.penalty, "corner": corner})


def curve_times(fit: Estimate) -> Floats:
    """The times that the input asks for, or else the measured times and an even grid over them."""
    if isinstance(fit, Fit) and fit.simulation_times:
        return np.array(fit.simulation_times)
    return dense_times(fit, fit.expression.conditions)


def fitted_band(fit: Estimate, series: Condition) -> Band:
    known = _BANDS.setdefault(fit, {})
    if series.name not in known:
        times, number = dense_times(fit, [series]), fit.expression.conditions.index(series)
        known[series.name] = (
            LatentStrain.of(fit, number, times).fitted()
            if isinstance(fit, LatentFit)
            else band(fit, Scenario.of(series), times)
        )
    return known[series.name]


def band_among_points(fit: Estimate, series: Condition) -> Band:
    """The fitted band, moved by the error of the series' time 0, as the measured ratios were."""
    if not isinstance(fit, Fit):
        return fitted_band(fit, series)
    problem, found = fit.problem, fitted_band(fit, series)
    first = problem.schedule.grid_start[problem.expression.conditions.index(series)]
    shift = -problem.baselines(fit.values)[first] * ~problem.is_followed
    for row in problem.own_starts[problem.table.condition[problem.own_starts] == series.name].tolist():
        gene = problem.network.genes.index(problem.table.gene[row])
        shift[gene] += np.log2(fit.values[row]) * ~problem.is_followed[gene]
    return Band(found.times, *(part + shift[:, None] for part in (found.value, found.lower, found.upper)))


def dense_times(fit: Estimate, conditions: Sequence[Condition]) -> Floats:
    measured = np.unique(np.concatenate([condition.times for condition in conditions]))
    if np.isinf(measured).all():
        return measured
    if isinstance(fit, LatentFit):  # its curves bend at the knots
        knots = (fit.knots.times_of[fit.expression.conditions.index(one)] for one in conditions)
        measured = np.unique(np.concatenate(list(knots)))
    curves = len(fit.network.genes) * len(fit.expression.conditions)
    large = fit.effort.large if isinstance(fit, Fit) else curves > _MOST_DENSE_CURVES
    points = _CURVE_POINTS_IF_LARGE if large else _CURVE_POINTS
    even = np.linspace(0.0, measured[np.isfinite(measured)].max(), points)
    return np.union1d(measured, even[~np.isclose(even[:, None], measured, atol=0).any(axis=1)])


def curve_table(fit: Estimate, label: str, bands: Mapping[str, Band]) -> pd.DataFrame:
    """Several bands in long form, told apart by a first column named `label`."""
    genes, parts = np.array(fit.network.genes, dtype=object), []
    for name, found in bands.items():
        place = {
            label: name,
            "gene": genes.repeat(found.times.size),
            "time": np.tile(found.times, genes.size),
        }
        columns = {"value": found.value, "lower": found.lower, "upper": found.upper}
        if change := found.change:
            columns |= {"change": change.value, "change_lower": change.lower, "change_upper": change.upper}
        parts.append(pd.DataFrame(place | {heading: part.ravel() for heading, part in columns.items()}))
    table = pd.concat(parts, ignore_index=True).assign(**fit.expression.unit_column)
    if isinstance(fit, LatentFit):  # an unmeasured regulator has an activity, but no mRNA
        table = table[table.gene.isin(genes[fit.counts > 0])].reset_index(drop=True)
    return table


def trajectory_table(fit: Estimate) -> pd.DataFrame:
    def curves(series: Condition) -> Band:
        if not (isinstance(fit, Fit) and fit.simulation_times):
            return fitted_band(fit, series)
        times, dense = curve_times(fit), dense_times(fit, [series])
        if not np.isin(times, dense).all():
            return band(fit, Scenario.of(series), times)
        found, at = fitted_band(fit, series), np.searchsorted(dense, times)  # which the report needs too
        return Band(times, found.value[:, at], found.lower[:, at], found.upper[:, at])

    table = curve_table(
        fit, "condition", {series.name: curves(series) for series in fit.expression.conditions}
    )
    if isinstance(fit, Fit) and fit.problem.scores_deleted:
        table.loc[np.isneginf(table.value), ["value", "lower", "upper"]] = 0.0
    return table


def level_table(fit: Fit, staged: HierarchicalDetails) -> pd.DataFrame:
    """The work and the errors at each level. `mae` is the median absolute error, as in Zhang et al. 2018."""
    problem, joint = fit.problem, staged.joint
    level = np.array(list(gene_levels(problem.network).values()))
    parameters = problem.system.per_gene(np.ones(problem.system.unknown_rows.size))
    own, everything = _errors(problem, fit.values), level > 0
    seconds = sum(work.seconds for work in staged.levels)
    parts = [
        (str(number), level == number, own, work.iterations, work.seconds, np.nan)
        for number, work in enumerate(staged.levels, start=1)
    ]
    parts.append(("all", everything, own, fit.minima[0].iterations, seconds, fit.objective))
    if joint:
        errors = _errors(problem, problem.to_values(joint.minimum.point))
        parts.append(
            ("joint", everything, errors, joint.minimum.iterations, joint.seconds, joint.minimum.objective)
        )
    rows = []
    for name, genes, errors, iterations, seconds, objective in parts:
        sizes = pd.Series(np.abs(errors[:, genes]).ravel()).dropna()
        counts = {"level": name, "genes": genes.sum(), "parameters": int(parameters[genes].sum())}
        work = {"iterations": iterations, "seconds": seconds}
        rows.append(counts | work | {"mse": (sizes**2).mean(), "mae": sizes.median(), "objective": objective})
    return pd.DataFrame(rows)


def _errors(problem: Problem, values: Floats) -> Floats:
    """Samples x genes, and NaN where nothing is scored."""
    measured, at = problem.samples
    errors = (problem.predict(values)[at] - measured) * problem.observation.error_unit
    return np.where(problem.scored[at] > 0, errors, np.nan)
