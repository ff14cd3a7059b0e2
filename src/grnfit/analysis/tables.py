"""A fit as tables for people."""

import numpy as np
import pandas as pd

from grnfit.arrays import Floats
from grnfit.estimation.fit import Fit
from grnfit.estimation.lcurve import LCurve
from grnfit.model import Kind
from grnfit.model.kinetics import find_kinetics
from grnfit.model.scenario import Scenario

_CURVE_POINTS = 61


def edge_table(fit: Fit) -> pd.DataFrame:
    table = fit.problem.table
    rows = table.of_kind("weight")
    return pd.DataFrame(
        {
            "regulator": table.regulator[rows],
            "target": table.gene[rows],
            "weight": fit.values[rows],
            "lower": np.nan,
            "upper": np.nan,
            "sign_confidence": np.nan,
        }
    )


def gene_table(fit: Fit) -> pd.DataFrame:
    problem = fit.problem
    kinds: tuple[Kind, ...] = ("production", "degradation", "threshold")
    genes = pd.DataFrame(
        {"gene": problem.network.genes} | {kind: fit.values[problem.table.of_kind(kind)] for kind in kinds}
    )
    if not find_kinetics(problem.kinetics).has_threshold:
        genes["threshold"] = np.nan
    count = problem.scored.sum(axis=0)
    genes["rmse"] = np.sqrt(fit.squared_errors.sum(axis=0) / np.where(count > 0, count, np.nan))
    genes["noise"] = np.where(count > 0, fit.weighting.noise, np.nan)
    return genes


def parameter_table(fit: Fit) -> pd.DataFrame:
    table = fit.problem.table
    names = {name: getattr(table, name) for name in ("kind", "regulator", "gene", "condition")}
    return pd.DataFrame(names | {"estimate": fit.values, "free": table.free})


def minimum_table(fit: Fit) -> pd.DataFrame:
    """Each good minimum, and how many edges take another sign there than at the best."""
    weights = fit.problem.table.of_kind("weight")
    signs = np.sign([fit.problem.to_values(minimum.point)[weights] for minimum in fit.minima])
    return pd.DataFrame(
        {
            "objective": [minimum.objective for minimum in fit.minima],
            "starts": [minimum.hits for minimum in fit.minima],
            "converged": [minimum.converged for minimum in fit.minima],
            "signs_changed": np.sum(signs * signs[0] < 0, axis=1),
        }
    )


def l_curve_table(curve: LCurve) -> pd.DataFrame:
    corner = np.arange(curve.alpha.size) == curve.corner
    return pd.DataFrame({"alpha": curve.alpha, "lse": curve.lse, "penalty": curve.penalty, "corner": corner})


def curve_times(fit: Fit) -> Floats:
    """The times that the input asks for, or else the measured times and an even grid over them."""
    if fit.simulation_times:
        return np.array(fit.simulation_times)
    measured = np.unique(fit.problem.cells.time)
    even = np.linspace(0.0, measured[np.isfinite(measured)].max(), _CURVE_POINTS)
    return np.union1d(measured, even[~np.isclose(even[:, None], measured, atol=0).any(axis=1)])


def curve_table(genes: tuple[str, ...], times: Floats, **columns: Floats) -> pd.DataFrame:
    """Arrays of genes x times, in long form."""
    index = {"gene": np.repeat(genes, times.size), "time": np.tile(times, len(genes))}
    return pd.DataFrame(index | {name: values.ravel() for name, values in columns.items()})


def trajectory_table(fit: Fit, times: Floats | None = None) -> pd.DataFrame:
    problem, parts = fit.problem, {}
    times = curve_times(fit) if times is None else times
    for condition in problem.expression.conditions:
        value = problem.observe(fit.values, Scenario.of(condition), times)
        if problem.objective != "standard":
            value[np.isneginf(value)] = 0.0  # as these objectives score a deleted gene
        parts[condition.name] = curve_table(problem.network.genes, times, value=value)
    return pd.concat(parts, names=["condition"]).reset_index(level=0).reset_index(drop=True)
