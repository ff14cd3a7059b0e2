"""Format 1, which grnfit 0.1.0 wrote: a dump of its classes, with vectors in the order of its solver.

This module holds a frozen copy of all that those files left unsaid. It must never follow a change to the
model, and so imports none of it.
"""

from collections import Counter
from math import factorial
from typing import TYPE_CHECKING, Any

import numpy as np

from grnfit.numerics import Floats
from grnfit.writing.encoding import Json, floats, pack, plain_floats, unpack

if TYPE_CHECKING:
    import networkx as nx

PSEUDOCOUNT, NEGLIGIBLE_LEVEL = 5.0, 1e-10
_EXACT = 1e6  # replicates: a ratio to time 0 is 1 there by definition
_LEAST_PENALTY, _ENOUGH_TO_CHOOSE = 0.01, 12
_NAMES = ("kind", "regulator", "gene", "condition")  # the columns that name a parameter
_KINDS = ("weight", "threshold", "production", "degradation", "initial", "stimulus")  # within one gene


def constants() -> Json:
    return {
        "pseudocount": PSEUDOCOUNT,
        "negligible_level": NEGLIGIBLE_LEVEL,
        "lifetimes_to_settle": 1e5,
        "absolute_loss_softness": 1e-3,
        "call_confidence": 0.975,
        "significance": 0.05,
        "uninformed_share": 0.1,
        "prior": {
            "spread": {
                "weight": 1.0,
                "threshold": 1.5,
                "production": 1.0,
                "degradation": 1.0,
                "initial": 1.0,
                "stimulus": 1.5,
            },
            "start_spread": 2.0,
            "activation_spread": 2.5,
            "intercept_spread": 10.0,
            "ceiling_spread": 0.3,
            "ceiling_headroom": 1.1,
            "widening": 1.3,
        },
    }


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


def names(table: Json, rows: list[int]) -> Json:
    return {name: [table[name][row] for row in rows] for name in _NAMES}


class Unknowns:
    """The unknowns in the order of 0.1.0's solver, which turn its vectors into columns beside `names`."""

    def __init__(self, problem: Json) -> None:
        table = problem["table"]
        self.names = names(table, [row for row, free in enumerate(table["free"]) if free])
        number = {gene: index for index, gene in enumerate(_gene_order(problem["network"]))}
        keys = [
            (number[gene], _KINDS.index(kind), regulator, condition)
            for kind, regulator, gene, condition in zip(*self.names.values(), strict=True)
        ]
        self._unknown = np.argsort(sorted(range(len(keys)), key=keys.__getitem__))
        logged = ["degradation"]
        if problem["kinetics"] != "linear":
            logged += ["initial", "production"] if problem["objective"] == "standard" else ["initial"]
        self._logged = np.array([kind in logged for kind in self.names["kind"]], dtype=bool)

    def arrange(self, per_unknown: Any) -> Any:
        if len(per_unknown) != self._unknown.size:
            raise ValueError("A vector does not have an entry for each unknown.")
        return per_unknown[self._unknown]

    def column(self, vector: list[Any]) -> list[Any]:
        return plain_floats(self.arrange(floats(vector)))

    def estimates(self, points: list[list[Any]]) -> Json:
        values: Floats = self.arrange(floats(points).T)
        values[self._logged] = np.exp(values[self._logged])
        return self.names | {"values": plain_floats(values)}


def _gene_order(network: Json) -> list[str]:
    """Strongly connected groups of regulators, from the top, and then the genes that regulate no other."""
    import networkx as nx

    edges = sorted((regulator, target) for regulator, target in network["edges"])
    regulating = {regulator for regulator, target in edges if regulator != target}
    graph = nx.DiGraph()
    graph.add_nodes_from(sorted(regulating))
    graph.add_edges_from(edge for edge in edges if edge[0] != edge[1] and edge[1] in regulating)
    groups = nx.condensation(graph)
    members = nx.get_node_attributes(groups, "members")
    core = [
        gene
        for generation in nx.topological_generations(groups)
        for group in sorted(generation, key=lambda group: min(members[group]))
        for gene in _loop_order(graph, members[group])
    ]
    targets = Counter(regulator for regulator, _ in edges)
    regulators: dict[str, list[tuple[int, str]]] = {gene: [] for gene in network["genes"]}
    for regulator, target in edges:
        regulators[target].append((-targets[regulator], regulator))
    return core + sorted(set(regulators) - regulating, key=lambda leaf: (sorted(regulators[leaf]), leaf))


def _loop_order(graph: "nx.DiGraph", genes: set[str]) -> list[str]:
    """A greedy feedback vertex set goes last."""
    import networkx as nx

    if len(genes) == 1:
        return list(genes)
    loop, torn = nx.DiGraph(graph.subgraph(genes)), []
    while cyclic := [
        gene for group in nx.strongly_connected_components(loop) if len(group) > 1 for gene in group
    ]:
        torn.append(max(cyclic, key=lambda gene: (loop.in_degree(gene) * loop.out_degree(gene), gene)))
        loop.remove_node(torn[-1])
    return [*nx.lexicographical_topological_sort(loop), *torn]


def migrate(document: Json) -> Json:
    """The headline stays as it is, and `document` is not changed."""
    fit, problem = document["fit"], document["fit"]["problem"]
    unknowns, errors = Unknowns(problem), fit["regression_errors"]
    migrated = _taken(
        fit, "method", "starts", "seed", "simulation_times", "workbook", levels="level_work"
    ) | {
        "input_files": [{"name": name, "sha256": digest} for name, digest in fit["checksums"]],
        "constants": constants(),
        "model": _model(problem),
        "network": _network(problem["network"]),
        "expression": _taken(problem["expression"], "scale", "time_unit", "conditions", gene="genes"),
        "observation": _observation(problem),
        "parameters": _parameters(problem["table"]),
        "curves": given_curves(problem),
        "minima": _minima(fit["minima"], unknowns),
        "weighting": _weighting(fit["weighting"], problem),
        "uncertainty": fit["uncertainty"] and _uncertainty(fit["uncertainty"], unknowns),
        "adequacy": fit["adequacy"] and _adequacy(fit["adequacy"]),
        "trusted": [],
        "calls": None,
        "profiling": fit["profiled"] and _profiling(fit["profiled"], problem, unknowns),
        "regression_errors": errors and _regression_errors(floats(errors), problem),
        "l_curve": fit["sweep"] and _l_curve(fit["sweep"], unknowns),
        "comparison": fit["comparison"] and _comparison(fit["comparison"], unknowns),
    }
    return document | {"format_version": 2, "fit": migrated}


def _taken(part: Json, *same: str, **renamed: str) -> Json:
    """The entries that keep their names, and the others as new name = old name."""
    return {name: part[name] for name in same} | {new: part[old] for new, old in renamed.items()}


def _model(problem: Json) -> Json:
    table, (penalty, knots) = problem["table"], problem["input_smoothing"]
    rows = zip(table["kind"], table["gene"], table["condition"], strict=True)
    return _taken(problem, "kinetics", "exponent", "objective", "loss", given="inputs") | {
        "deletion": "sudden",
        "followed": [],
        "stimulated": [gene for kind, gene, condition in rows if kind == "stimulus" and not condition],
        "given_smoothing": {"penalty": penalty, "knots": knots},
    }


def _network(network: Json) -> Json:
    edges = {
        "regulator": [regulator for regulator, _ in network["edges"]],
        "target": [target for _, target in network["edges"]],
    }
    return {"genes": network["genes"], "edges": edges}


def _observation(problem: Json) -> Json:
    kept = _taken(problem["observation"], "scale", "reference", model_level="typical")
    return kept | {"gene": problem["network"]["genes"]}


def _parameters(table: Json) -> Json:
    return _taken(table, *_NAMES, "free", "value", "prior_mean", lower_bound="lower", upper_bound="upper")


def _minima(minima: list[Json], unknowns: Unknowns) -> Json:
    return {
        "objective": [minimum["objective"] for minimum in minima],
        "converged": [minimum["converged"] for minimum in minima],
        "iterations": [minimum["iterations"] for minimum in minima],
        "starts": [minimum["hits"] for minimum in minima],
        "estimates": unknowns.estimates([minimum["point"] for minimum in minima]),
    }


def _weighting(hyperparameters: Json, problem: Json) -> Json:
    return {
        "alpha": hyperparameters["alpha"],
        "alpha_chosen": hyperparameters["chosen"],
        "noise": {"gene": problem["network"]["genes"], "sd": hyperparameters["noise"]},
        "rate_prior": {
            "typical_rate": _typical_rate(problem["expression"]["conditions"]),
            "log_centre": hyperparameters["rates"]["centre"],
            "log_variance": hyperparameters["rates"]["variance"],
        },
        "baseline_share": 0.5,  # it had no baselines, so this only starts a refit
        "stimulus_reach": hyperparameters["reach"] and _reach(hyperparameters["reach"], problem["table"]),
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
    strengths = names(table, searched) | _taken(reach, "probability", "variance")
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
    kept = _taken(found, "effective_parameters", "lack_of_fit", "p_lack_of_fit")
    return kept | {"explained": "nan", "p_wiring": "nan"}


def _profiling(found: Json, problem: Json, unknowns: Unknowns) -> Json:
    splines = [
        {"name": series["name"], "knots": knots} | _taken(curve, "times", "level", standard_error="error")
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
    return _taken(sweep, "alpha", "lse", "penalty") | {"estimates": unknowns.estimates(sweep["points"])}


def _comparison(joint: Json, unknowns: Unknowns) -> Json:
    return {"seconds": joint["seconds"], "minima": _minima([joint["minimum"]], unknowns)}
