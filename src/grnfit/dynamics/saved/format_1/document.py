"""From a document of format 1 to one of format 2."""

import numpy as np

from grnfit.dynamics.saved.format_1.constants import constants
from grnfit.dynamics.saved.format_1.curves import given_curves
from grnfit.dynamics.saved.format_1.unknowns import Unknowns, names
from grnfit.numerics import Floats
from grnfit.writing.encoding import Json, floats, pack, plain_floats, unpack


def migrate(document: Json) -> Json:
    """The headline stays as it is, and `document` is not changed."""
    fit, problem = document["fit"], document["fit"]["problem"]
    unknowns, errors = Unknowns(problem), fit["regression_errors"]
    migrated = {
        "method": fit["method"],
        "starts": fit["starts"],
        "seed": fit["seed"],
        "simulation_times": fit["simulation_times"],
        "input_files": [{"name": name, "sha256": digest} for name, digest in fit["checksums"]],
        "constants": constants(),
        "model": _model(problem),
        "network": _network(problem["network"]),
        "expression": _expression(problem["expression"]),
        "observation": _observation(problem),
        "parameters": _parameters(problem["table"]),
        "curves": given_curves(problem),
        "minima": _minima(fit["minima"], unknowns),
        "weighting": _weighting(fit["weighting"], problem),
        "uncertainty": fit["uncertainty"] and _uncertainty(fit["uncertainty"], unknowns),
        "adequacy": fit["adequacy"] and _adequacy(fit["adequacy"]),
        "trusted": [],
        "calls": None,
        "levels": fit["level_work"],
        "profiling": fit["profiled"] and _profiling(fit["profiled"], problem, unknowns),
        "regression_errors": errors and _regression_errors(floats(errors), problem),
        "workbook": fit["workbook"],
        "l_curve": fit["sweep"] and _l_curve(fit["sweep"], unknowns),
        "comparison": fit["comparison"] and _comparison(fit["comparison"], unknowns),
    }
    return document | {"format_version": 2, "fit": migrated}


def _model(problem: Json) -> Json:
    table, (penalty, knots) = problem["table"], problem["input_smoothing"]
    rows = zip(table["kind"], table["gene"], table["condition"], strict=True)
    return {
        "kinetics": problem["kinetics"],
        "exponent": problem["exponent"],
        "objective": problem["objective"],
        "loss": problem["loss"],
        "deletion": "sudden",
        "followed": [],
        "stimulated": [gene for kind, gene, condition in rows if kind == "stimulus" and not condition],
        "given": problem["inputs"],
        "given_smoothing": {"penalty": penalty, "knots": knots},
    }


def _network(network: Json) -> Json:
    edges = {
        "regulator": [regulator for regulator, _ in network["edges"]],
        "target": [target for _, target in network["edges"]],
    }
    return {"genes": network["genes"], "edges": edges}


def _expression(expression: Json) -> Json:
    return {
        "scale": expression["scale"],
        "time_unit": expression["time_unit"],
        "gene": expression["genes"],
        "conditions": expression["conditions"],
    }


def _observation(problem: Json) -> Json:
    observation = problem["observation"]
    return {
        "scale": observation["scale"],
        "gene": problem["network"]["genes"],
        "reference": observation["reference"],
        "model_level": observation["typical"],
    }


def _parameters(table: Json) -> Json:
    return {
        "kind": table["kind"],
        "regulator": table["regulator"],
        "gene": table["gene"],
        "condition": table["condition"],
        "free": table["free"],
        "value": table["value"],
        "lower_bound": table["lower"],
        "upper_bound": table["upper"],
        "prior_mean": table["prior_mean"],
    }


def _minima(minima: list[Json], unknowns: Unknowns) -> Json:
    return {
        "objective": [minimum["objective"] for minimum in minima],
        "converged": [minimum["converged"] for minimum in minima],
        "iterations": [minimum["iterations"] for minimum in minima],
        "starts": [minimum["hits"] for minimum in minima],
        "estimates": unknowns.estimates([minimum["point"] for minimum in minima]),
    }


def _weighting(weighting: Json, problem: Json) -> Json:
    return {
        "alpha": weighting["alpha"],
        "alpha_chosen": weighting["chosen"],
        "noise": {"gene": problem["network"]["genes"], "sd": weighting["noise"]},
        "rate_prior": {
            "typical_rate": _typical_rate(problem["expression"]["conditions"]),
            "log_centre": weighting["rates"]["centre"],
            "log_variance": weighting["rates"]["variance"],
        },
        "baseline_share": 0.5,  # it had no baselines, so this only starts a refit
        "stimulus_reach": weighting["reach"] and _reach(weighting["reach"], problem["table"]),
    }


def _typical_rate(conditions: list[Json]) -> float:
    sampled = (floats(series["times"]) for series in conditions)
    grids = [grid for times in sampled if (grid := np.union1d(0.0, times[np.isfinite(times)])).size > 1]
    if not grids:
        return 1.0
    step, span = np.median([np.median(np.diff(grid)) for grid in grids]), max(grid[-1] for grid in grids)
    return float(1.0 / np.sqrt(step * span))


def _reach(reach: Json, table: Json) -> Json:
    """Unlike the other vectors, these follow the table."""
    rows = enumerate(zip(table["kind"], table["condition"], table["free"], strict=True))
    searched = [row for row, (kind, condition, free) in rows if kind == "stimulus" and condition and free]
    strengths = names(table, searched) | {"probability": reach["probability"], "variance": reach["variance"]}
    return {"slab_variance": reach["slab"], "strengths": strengths}


def _uncertainty(found: Json, unknowns: Unknowns) -> Json:
    columns = {name: unknowns.column(found[name]) for name in ("lower", "upper", "informed")}
    columns["association_confidence"] = unknowns.column(found["sign_confidence"])
    return {
        "method": found["method"],
        "intervals": unknowns.names | columns,
        "draws": unknowns.names | {"values": pack(unknowns.arrange(unpack(found["draws"]).T))},
        "standard_form": None,
    }


def _adequacy(found: Json) -> Json:
    """Its test against no edges is left behind, since shuffled genes pass it."""
    kept = {name: found[name] for name in ("effective_parameters", "lack_of_fit", "p_lack_of_fit")}
    return kept | {"explained": "nan", "p_wiring": "nan"}


def _profiling(found: Json, problem: Json, unknowns: Unknowns) -> Json:
    splines = [
        {
            "name": series["name"],
            "knots": knots,
            "times": curve["times"],
            "level": curve["level"],
            "standard_error": curve["error"],
        }
        for series, knots, curve in zip(
            problem["expression"]["conditions"], found["knots"], found["curves"], strict=True
        )
    ]
    return {
        "lambda": found["smoothing"],
        "errors": unknowns.names | {"standard_error": unknowns.column(found["errors"])},
        "splines": {"gene": problem["network"]["genes"], "conditions": splines},
    }


def _regression_errors(errors: Floats, problem: Json) -> Json:
    """A row stood for each point of each condition's grid: time 0, the stimulus's ends and the samples.

    A given regulator would have added points, but a regression could have none.
    """
    conditions, first = [], 0
    for series in problem["expression"]["conditions"]:
        times, ends = np.unique(floats(series["times"])), floats(series["stimulus"] or [])
        grid = np.unique(np.concatenate([[0.0], ends[(ends > 0) & (ends < times.max())], times]))
        squares = errors[first + np.searchsorted(grid, times)].T
        conditions.append(
            {"name": series["name"], "times": plain_floats(times), "squares": plain_floats(squares)}
        )
        first += grid.size
    if first != len(errors):
        raise ValueError("The errors do not have a row for each point of the grids.")
    return {"gene": problem["network"]["genes"], "conditions": conditions}


def _l_curve(sweep: Json, unknowns: Unknowns) -> Json:
    return {
        "alpha": sweep["alpha"],
        "lse": sweep["lse"],
        "penalty": sweep["penalty"],
        "estimates": unknowns.estimates(sweep["points"]),
    }


def _comparison(joint: Json, unknowns: Unknowns) -> Json:
    return {"seconds": joint["seconds"], "minima": _minima([joint["minimum"]], unknowns)}
