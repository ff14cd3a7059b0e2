"""From the classes to the current format. `reading` has the inverse of each function, under the same name."""

import platform
from collections.abc import Sequence
from importlib.metadata import version
from typing import cast

import numpy as np

from grnfit.dynamics.saved.latent import write_latent
from grnfit.dynamics.verdicts import is_supported, objective_name
from grnfit.expression.parameters import WEIGHT
from grnfit.inference.constants import recorded
from grnfit.inference.estimate import Calls, Estimate, Uncertainty
from grnfit.inference.fit import (
    Adequacy,
    Fit,
    JointComparison,
    LCurve,
    LevelWork,
    ProfilingDetails,
)
from grnfit.inference.hyperparameters import Hyperparameters, SpikeAndSlab, searched_rows
from grnfit.inference.latent import constants as latent_constants
from grnfit.inference.latent.fit import LatentFit
from grnfit.inference.problem import Problem
from grnfit.inference.ridge import Regression
from grnfit.inference.search import Minimum
from grnfit.model.parameters import ParameterTable
from grnfit.network import Network
from grnfit.numerics import Floats, Ints
from grnfit.reading.workbook import WorkbookSettings
from grnfit.writing.encoding import Json, pack, plain_float, plain_floats
from grnfit.writing.expression import expression_json

Key = tuple[str, ...]  # a parameter's kind, regulator, gene and condition
NAMES = ("kind", "regulator", "gene", "condition")
# Saved as they are, under the names that their classes also use.
ADEQUACY = ("effective_parameters", "lack_of_fit", "p_lack_of_fit", "explained", "p_wiring")
WORKBOOK = ("name", "alpha", "estimate", "l_curve", "make_graphs", "fix_production", "fix_thresholds")
WORKBOOK_SPECIES = ("species", "taxon_id")
COUNTS, TOLERANCES = ("runs", "iterations", "evaluations"), ("objective_tolerance", "step_tolerance")


def name_columns(table: ParameterTable, rows: Ints) -> Json:
    return {name: getattr(table, name)[rows].tolist() for name in NAMES}


def keys_of(columns: Json) -> list[Key]:
    return list(zip(*(columns[name] for name in NAMES), strict=True))


def headline(fit: Estimate) -> Json:
    """For people and scripts. Loading uses only the versions."""
    libraries = {name: version(name) for name in ("grnfit", "numba", "numpy", "scipy")}
    starts, hits = (fit.starts, fit.minima[0].hits) if isinstance(fit, Fit) else (1, 0)
    return {
        "objective": plain_float(fit.objective),
        "objective_name": objective_name(fit),
        "converged": bool(fit.converged),
        "alpha": plain_float(fit.alpha),
        "lse": plain_float(fit.lse),
        "min_lse": plain_float(fit.min_lse),
        "penalty": plain_float(fit.penalty),
        "starts": int(starts),
        "starts_at_best": int(hits),
        "seed": int(fit.seed),
        "supported": is_supported(fit),
        "versions": fit.versions or libraries | {"python": platform.python_version()},
        "checksums": dict(fit.checksums),
    }


def write_fit(fit: Estimate) -> Json:
    other_names = {gene: list(names) for gene, names in fit.other_names}
    return {
        "seed": int(fit.seed),
        "input_files": [{"name": name, "sha256": digest} for name, digest in fit.checksums],
        "constants": fit.constants or _constants(fit),
        "network": _network(fit.network),
        **({"other_names": other_names} if other_names else {}),
        **({"common_names": fit.common_names} if fit.common_names else {}),
        "expression": expression_json(fit.expression),
        "parameters": _parameters(fit.table),
        "trusted": list(fit.trusted),
    } | (_equations(fit) if isinstance(fit, Fit) else _without_problem(fit))


def _equations(fit: Fit) -> Json:
    problem, joint = fit.problem, fit.staged and fit.staged.joint
    return {
        "method": fit.method,
        "starts": int(fit.starts),
        "simulation_times": plain_floats(fit.simulation_times),
        "model": _model(problem),
        "observation": _observation(problem),
        "curves": _curves(problem),
        "minima": _minima(fit.minima, problem),
        "weighting": _weighting(fit.hyperparameters, problem),
        "uncertainty": fit.uncertainty
        and _uncertainty(fit.uncertainty, _unknowns(problem), _unknowns(fit.drawn))
        | {"standard_form": _standard_form(fit.drawn, problem)},
        "adequacy": fit.adequacy and _adequacy(fit.adequacy),
        "calls": fit.calls and _calls(fit.calls, problem),
        "levels": _levels(fit.staged.levels if fit.staged else ()),
        "profiling": fit.profiled and _profiling(fit.profiled, problem),
        "regression_errors": None,
        "workbook": fit.workbook and _workbook(fit.workbook),
        "l_curve": fit.sweep and _l_curve(fit.sweep, problem),
        "comparison": joint and _comparison(joint, problem),
    }


def _constants(fit: Estimate) -> Json:
    if isinstance(fit, LatentFit):
        return {name.lower(): value for name, value in vars(latent_constants).items() if name.isupper()}
    return recorded(fit.observation.pseudocount)


def _without_problem(fit: Estimate) -> Json:
    """A regression, or a fit with activities."""
    rows = fit.unknown_rows
    unknowns = name_columns(fit.table, rows), np.arange(rows.size)
    estimates = {"estimates": unknowns[0] | {"value": plain_floats(fit.values[rows])}}
    found = {"uncertainty": fit.uncertainty and _uncertainty(fit.uncertainty, unknowns, unknowns)}
    if isinstance(fit, LatentFit):
        return found | {"activities": write_latent(fit) | estimates, "calls": _calls(fit.calls, fit)}
    genes = {"noise": plain_floats(fit.noise), "squared_errors": plain_floats(fit.squared_errors)}
    regression = {
        "alpha": plain_float(fit.alpha),
        "alpha_chosen": bool(cast(Regression, fit).alpha_chosen),
        "objective": plain_float(fit.objective),
        "genes": {"gene": list(fit.network.genes)} | genes,
    }
    return found | {"regression": regression | estimates}


def _unknowns(problem: Problem) -> tuple[Json, Ints]:
    """The unknowns' names in the table's order, and the unknown of each, so that the solver's never shows."""
    rows = problem.system.unknown_rows
    order = np.argsort(rows)
    return name_columns(problem.table, rows[order]), order


def _points(values: Floats, problem: Problem) -> Json:
    """A row for each unknown, with its value at each point."""
    rows = np.sort(problem.system.unknown_rows)
    return name_columns(problem.table, rows) | {"values": plain_floats(values[:, rows].T)}


def _model(problem: Problem) -> Json:
    model = problem.model
    return {
        "kinetics": model.kinetics,
        "exponent": float(model.exponent),
        **({"delay": float(model.delay)} if model.delay else {}),
        "objective": problem.objective,
        "loss": problem.loss,
        "deletion": model.deletion,
        "followed": list(model.followed),
        "stimulated": list(model.stimulated),
        "given": list(model.given),
        "given_smoothing": {"penalty": None, "knots": None},
    }


def _network(network: Network) -> Json:
    edges = {
        "regulator": [regulator for regulator, _ in network.edges],
        "target": [target for _, target in network.edges],
    }
    return {"genes": list(network.genes), "edges": edges}


def _observation(problem: Problem) -> Json:
    return {
        "scale": problem.observation.scale,
        "gene": list(problem.network.genes),
        "reference": plain_floats(problem.observation.reference),
        "model_level": plain_floats(problem.observation.typical),
    }


def _parameters(table: ParameterTable) -> Json:
    return name_columns(table, np.arange(len(table))) | {
        "free": table.free.tolist(),
        "value": plain_floats(table.value),
        "lower_bound": plain_floats(table.lower),
        "upper_bound": plain_floats(table.upper),
        "prior_mean": plain_floats(table.prior_mean),
    }


def _curves(problem: Problem) -> list[Json]:
    return [
        {
            "gene": curve.gene,
            "condition": curve.condition,
            "breaks": plain_floats(curve.breaks),
            "coefficients": plain_floats(curve.cubics),
            "log2": problem.observation.logarithmic,
            "gain": curve.gain,
            "offset": curve.offset,
        }
        for curve in problem.system.inputs
    ]


def _minima(minima: Sequence[Minimum], problem: Problem) -> Json:
    return {
        "objective": [plain_float(minimum.objective) for minimum in minima],
        "converged": [bool(minimum.converged) for minimum in minima],
        "iterations": [int(minimum.iterations) for minimum in minima],
        "starts": [int(minimum.hits) for minimum in minima],
        "estimates": _points(np.array([minimum.values(problem) for minimum in minima]), problem),
    }


def _weighting(hyperparameters: Hyperparameters, problem: Problem) -> Json:
    return {
        "alpha": plain_float(hyperparameters.alpha),
        "alpha_chosen": bool(hyperparameters.chosen),
        "noise": {"gene": list(problem.network.genes), "sd": plain_floats(hyperparameters.noise)},
        "rate_prior": {
            "typical_rate": problem.expression.typical_rate,
            "log_centre": plain_float(hyperparameters.rates.centre),
            "log_variance": plain_float(hyperparameters.rates.variance),
        },
        "baseline_share": plain_float(hyperparameters.baseline_share),
        "stimulus_reach": hyperparameters.reach and _reach(hyperparameters.reach, problem),
    }


def _reach(reach: SpikeAndSlab, problem: Problem) -> Json:
    strengths = name_columns(problem.table, np.flatnonzero(searched_rows(problem))) | {
        "probability": plain_floats(reach.probability),
        "variance": plain_floats(reach.variance),
    }
    return {"slab_variance": plain_float(reach.slab), "strengths": strengths}


def _uncertainty(found: Uncertainty, own: tuple[Json, Ints], drawn: tuple[Json, Ints]) -> Json:
    names, order = own
    intervals = names | {
        "lower": plain_floats(found.lower[order]),
        "upper": plain_floats(found.upper[order]),
        "association_confidence": plain_floats(found.sign_confidence[order]),
        "informed": plain_floats(found.informed[order]),
    }
    return {
        "method": found.method,
        "intervals": intervals,
        "draws": drawn[0] | {"values": pack(found.draws.T[drawn[1]])},
    }


def _standard_form(drawn: Problem, problem: Problem) -> Json | None:
    """Under another objective, the draws are of the standard form, which has more to it."""
    if drawn.objective == problem.objective:
        return None
    more = drawn.table.select(np.arange(len(drawn.table)) >= len(problem.table))
    return {"followed": list(drawn.model.followed), "parameters": _parameters(more), "curves": _curves(drawn)}


def _calls(found: Calls, problem: Problem | Estimate) -> Json:
    edges = name_columns(problem.table, problem.table.of_kind(WEIGHT)) | {
        "verdict": found.verdict.tolist(),
        "sign_confidence": plain_floats(found.confidence),
        "reason": found.reason.tolist(),
    }
    genes = {"oriented": found.oriented.tolist(), "badly_fitted": found.badly_fitted.tolist()}
    return {"edges": edges, "genes": {"gene": list(problem.network.genes)} | genes}


def _adequacy(found: Adequacy) -> Json:
    return {name: plain_float(getattr(found, name)) for name in ADEQUACY}


def _levels(levels: Sequence[LevelWork]) -> list[Json]:
    return [{"iterations": int(work.iterations), "seconds": float(work.seconds)} for work in levels]


def _profiling(found: ProfilingDetails, problem: Problem) -> Json:
    names, order = _unknowns(problem)
    splines = [
        {
            "name": series.name,
            "knots": int(knots),
            "times": plain_floats(curve.times),
            "level": plain_floats(curve.level),
            "standard_error": plain_floats(curve.error),
        }
        for series, knots, curve in zip(problem.expression.conditions, found.knots, found.curves, strict=True)
    ]
    return {
        "lambda": plain_float(found.smoothing),
        "errors": names | {"standard_error": plain_floats(found.errors[order])},
        "splines": {"gene": list(problem.network.genes), "conditions": splines},
    } | ({"given": dict(found.given)} if found.given else {})


def _workbook(settings: WorkbookSettings) -> Json:
    limits = {name: getattr(settings.limits, name) for name in COUNTS}
    limits |= {name: _optional(getattr(settings.limits, name)) for name in TOLERANCES}
    return {name: getattr(settings, name) for name in WORKBOOK + WORKBOOK_SPECIES} | {"limits": limits}


def _optional(number: float | None) -> float | str | None:
    return None if number is None else plain_float(number)


def _l_curve(curve: LCurve, problem: Problem) -> Json:
    return {
        "alpha": plain_floats(curve.alpha),
        "lse": plain_floats(curve.lse),
        "penalty": plain_floats(curve.penalty),
        "estimates": _points(problem.to_values(curve.points), problem),
    }


def _comparison(joint: JointComparison, problem: Problem) -> Json:
    return {"seconds": float(joint.seconds), "minima": _minima([joint.minimum], problem)}
