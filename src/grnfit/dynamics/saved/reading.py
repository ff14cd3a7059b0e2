"""From the current format to the classes. `writing` has the inverse of each function, under the same name."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from grnfit.dynamics.saved.latent import read_latent
from grnfit.dynamics.saved.writing import (
    ADEQUACY,
    COUNTS,
    NAMES,
    TOLERANCES,
    WORKBOOK,
    WORKBOOK_SPECIES,
    Key,
    keys_of,
    name_columns,
)
from grnfit.expression import Expression
from grnfit.expression.parameters import STIMULUS, WEIGHT, Kind
from grnfit.expression.scales import Scale
from grnfit.inference.estimate import Calls, Estimate, Uncertainty
from grnfit.inference.fit import (
    Adequacy,
    Fit,
    FittedSplines,
    HierarchicalDetails,
    JointComparison,
    LCurve,
    LevelWork,
    ProfilingDetails,
)
from grnfit.inference.hyperparameters import Hyperparameters, RatePrior, SpikeAndSlab, searched_rows
from grnfit.inference.latent.fit import LatentFit
from grnfit.inference.methods import Method
from grnfit.inference.objectives import STANDARD, Loss, Objective
from grnfit.inference.observation import Observation
from grnfit.inference.problem import Problem
from grnfit.inference.ridge import Regression
from grnfit.inference.search import Minimum
from grnfit.model.deletion import Deletion
from grnfit.model.kinetics import Kinetics
from grnfit.model.model import Model
from grnfit.model.parameters import ParameterTable
from grnfit.model.sources import EQUATION, GivenCurve
from grnfit.network import Network
from grnfit.numerics import Floats, Ints
from grnfit.reading.workbook import Limits, WorkbookSettings
from grnfit.writing.common_names import CommonNames
from grnfit.writing.encoding import Json, Lookup, floats, unpack
from grnfit.writing.expression import expression_from


def read_fit(saved: Json, versions: dict[str, str] | None = None) -> Estimate:
    network = _network(saved["network"])
    expression = _expression(saved["expression"], network)
    deleted = {gene for series in expression.conditions for gene in series.deleted}
    if "activities" not in saved and deleted.difference(network.genes):
        raise ValueError("A deleted gene is not in the network.")
    common: Json = {
        "seed": int(saved["seed"]),
        "checksums": tuple((file["name"], file["sha256"]) for file in saved["input_files"]),
        "trusted": tuple(saved["trusted"]),
        "constants": saved["constants"],
        "versions": versions,
        "common_names": CommonNames(saved.get("common_names", {})),
        "other_names": tuple((gene, tuple(names)) for gene, names in saved.get("other_names", {}).items()),
    }
    return replace(
        (_equations if saved.keys().isdisjoint(["regression", "activities"]) else _without_problem)(
            saved, network, expression
        ),
        **common,
    )


def _equations(saved: Json, network: Network, expression: Expression) -> Estimate:
    problem, intervals = _problem(saved, network, expression), saved["uncertainty"] or None
    joint = saved["comparison"] and _comparison(saved["comparison"], problem)
    staged = HierarchicalDetails(_levels(saved["levels"]), joint) if saved["levels"] else None
    drawn = _standard_form(intervals["standard_form"], problem) if intervals else problem
    return Fit(
        problem,
        _weighting(saved["weighting"], problem),
        _minima(saved["minima"], problem),
        int(saved["starts"]),
        Method.named(saved["method"]),
        details=_profiling(saved["profiling"], problem) if saved["profiling"] else staged,
        uncertainty=intervals
        and _uncertainty(
            intervals, _unknowns(intervals["intervals"], problem), _unknowns(intervals["draws"], drawn)
        ),
        drawn_from=intervals and drawn,
        adequacy=None if saved["adequacy"] is None else _adequacy(saved["adequacy"]),
        calls=None if saved["calls"] is None else _calls(saved["calls"], problem.table, network),
        sweep=None if saved["l_curve"] is None else _l_curve(saved["l_curve"], problem),
        simulation_times=tuple(map(float, saved["simulation_times"])),
        workbook=None if saved["workbook"] is None else _workbook(saved["workbook"]),
    )


def _without_problem(saved: Json, network: Network, expression: Expression) -> Estimate:
    own, intervals = saved.get("activities") or saved["regression"], saved["uncertainty"] or None
    table = _parameters(saved["parameters"], network, expression, [])
    rows, values = partial(_rows, table=table, rows=np.flatnonzero(table.free)), table.value.copy()
    values[table.free] = rows(own["estimates"]).floats(own["estimates"]["value"])
    uncertainty = intervals and _uncertainty(
        intervals, rows(intervals["intervals"]), rows(intervals["draws"])
    )
    if "activities" in saved:
        more: Json = read_latent(own, network, expression) | {"calls": _calls(saved["calls"], table, network)}
        return LatentFit(network, expression, table, values, uncertainty=uncertainty, **more)
    genes = Lookup(own["genes"]["gene"], network.genes)
    return Regression(
        network,
        expression,
        table,
        values,
        alpha=float(own["alpha"]),
        alpha_chosen=bool(own["alpha_chosen"]),
        objective=float(own["objective"]),
        noise=genes.floats(own["genes"]["noise"]),
        squared_errors=genes.floats(own["genes"]["squared_errors"]),
        uncertainty=uncertainty,
    )


def _rows(saved: Json, table: ParameterTable, rows: Ints) -> Lookup:
    return Lookup(keys_of(saved), keys_of(name_columns(table, rows)))


def _unknowns(saved: Json, problem: Problem) -> Lookup:
    return _rows(saved, problem.table, problem.system.unknown_rows)


def _conditions(saved: list[Json], problem: Problem) -> list[Json]:
    wanted = (series.name for series in problem.expression.conditions)
    return [saved[row] for row in Lookup([part["name"] for part in saved], wanted).rows]


def _points(saved: Json, problem: Problem, count: int) -> Floats:
    rows = problem.system.unknown_rows
    values = np.tile(problem.table.value, (count, 1))
    values[:, rows] = _unknowns(saved, problem).floats(saved["values"]).reshape(rows.size, count).T
    return values


def _problem(saved: Json, network: Network, expression: Expression) -> Problem:
    form = saved["model"]
    model = Model(
        network,
        Kinetics.named(form["kinetics"]),
        float(form["exponent"]),
        Deletion.named(form["deletion"]),
        dict.fromkeys(network.genes, EQUATION) | dict.fromkeys(form["given"], GivenCurve()),
        tuple(form["stimulated"]),
    )
    problem = Problem(
        model.with_delay(float(form.get("delay", 0.0))),
        expression,
        _parameters(saved["parameters"], network, expression, form["stimulated"]),
        _observation(saved["observation"], network, saved["constants"]["pseudocount"]),
        Objective.named(form["objective"]),
        Loss.named(form["loss"]),
    )
    return _with_curves(saved["curves"], problem.smoothed().following(form["followed"]))


def _with_curves(saved: list[Json], problem: Problem) -> Problem:
    """The saved curves stand, however this version would smooth the data."""
    made = {
        (one["gene"], one["condition"]): (floats(one["breaks"]), floats(one["coefficients"])) for one in saved
    }
    sources = {
        gene: replace(
            source, curves=tuple(replace(one, saved=made[gene, one.condition]) for one in source.curves)
        )
        for gene, source in problem.model.measured.items()
    }
    return replace(problem, model=problem.model.with_mrnas(sources))


def _network(saved: Json) -> Network:
    edges = zip(saved["edges"]["regulator"], saved["edges"]["target"], strict=True)
    return Network(tuple(saved["genes"]), tuple(edges))


def _expression(saved: Json, network: Network) -> Expression:
    Lookup(saved["gene"], network.genes)  # fails where a gene is missing or repeated
    return expression_from(saved).for_genes(network.genes)


def _observation(saved: Json, network: Network, pseudocount: float) -> Observation:
    genes = Lookup(saved["gene"], network.genes)
    return Observation(
        scale=Scale.named(saved["scale"]),
        reference=genes.floats(saved["reference"]),
        typical=genes.floats(saved["model_level"]),
        pseudocount=float(pseudocount),
    )


def _parameters(
    saved: Json, network: Network, expression: Expression, stimulated: list[str]
) -> ParameterTable:
    keys = keys_of(saved)
    if any(not series.name for series in expression.conditions):
        keys = _told_apart(keys)
    rows = Lookup(keys, _as_posed(keys, network, expression, stimulated))
    return ParameterTable(
        **{name: rows.take(saved[name], str) for name in NAMES},
        value=rows.floats(saved["value"]),
        lower=rows.floats(saved["lower_bound"]),
        upper=rows.floats(saved["upper_bound"]),
        free=rows.take(saved["free"], bool),
        prior_mean=rows.floats(saved["prior_mean"]),
    )


def _told_apart(keys: list[Key]) -> list[Key]:
    """An unnamed condition's own rows repeat the names of those for all conditions, and come after them."""
    found: dict[Key, None] = {}
    for key in keys:
        found[(*key, "own") if key in found else key] = None
    return list(found)


def _as_posed(keys: list[Key], network: Network, expression: Expression, stimulated: list[str]) -> list[Key]:
    """The order in which `pose` lays the table out, on which the code that reads it relies."""

    def places(names: Any) -> dict[Any, int]:
        return {name: place for place, name in enumerate(names)}

    kinds, conditions = places(Kind.all()), places(each.name for each in expression.conditions) | {"": -1}
    edges, genes, named = places(network.edges), places(network.genes), places(stimulated)

    def place(key: Key) -> tuple[int, ...]:
        kind, regulator, gene, condition, *own = key
        among = named if (kind, condition) == (STIMULUS, "") else genes
        return (
            kinds[kind],
            conditions[condition],
            len(own),
            edges[regulator, gene] if regulator else among[gene],
        )

    return sorted(keys, key=place)


def _minima(saved: Json, problem: Problem) -> tuple[Minimum, ...]:
    points = _points(saved["estimates"], problem, len(saved["objective"]))
    if not len(points):
        raise ValueError("There is no estimate.")
    return tuple(
        Minimum(
            problem.to_point(values), float(objective), bool(converged), int(iterations), int(starts), values
        )
        for values, objective, converged, iterations, starts in zip(
            points, saved["objective"], saved["converged"], saved["iterations"], saved["starts"], strict=True
        )
    )


def _weighting(saved: Json, problem: Problem) -> Hyperparameters:
    noise, rates = saved["noise"], saved["rate_prior"]
    return Hyperparameters(
        alpha=float(saved["alpha"]),
        noise_source=Lookup(noise["gene"], problem.network.genes).floats(noise["sd"]),
        chosen=bool(saved["alpha_chosen"]),
        reach=saved["stimulus_reach"] and _reach(saved["stimulus_reach"], problem),
        rates=RatePrior(centre=float(rates["log_centre"]), variance=float(rates["log_variance"])),
        baseline_share=float(saved["baseline_share"]),
    )


def _reach(saved: Json, problem: Problem) -> SpikeAndSlab:
    strengths = saved["strengths"]
    rows = _rows(strengths, problem.table, np.flatnonzero(searched_rows(problem)))
    return SpikeAndSlab(
        probability=rows.floats(strengths["probability"]),
        variance=rows.floats(strengths["variance"]),
        slab=float(saved["slab_variance"]),
    )


def _standard_form(saved: Json | None, problem: Problem) -> Problem:
    if not saved:
        return problem.with_squared_loss
    table = ParameterTable.join(
        [problem.table, _parameters(saved["parameters"], problem.network, problem.expression, [])]
    )
    drawn = replace(problem.with_squared_loss, objective=STANDARD, table=table)
    return _with_curves(saved["curves"], drawn.following(saved["followed"]))


def _uncertainty(saved: Json, rows: Lookup, drawn: Lookup) -> Uncertainty:
    intervals = saved["intervals"]
    return Uncertainty(
        method=saved["method"],
        lower=rows.floats(intervals["lower"]),
        upper=rows.floats(intervals["upper"]),
        sign_confidence=rows.floats(intervals["association_confidence"]),
        informed=rows.floats(intervals["informed"]),
        draws=np.ascontiguousarray(drawn.take(unpack(saved["draws"]["values"])).T),
    )


def _calls(saved: Json, table: ParameterTable, network: Network) -> Calls:
    edges = _rows(saved["edges"], table, table.of_kind(WEIGHT))
    genes = Lookup(saved["genes"]["gene"], network.genes)
    return Calls(
        verdict=edges.take(saved["edges"]["verdict"], str),
        confidence=edges.floats(saved["edges"]["sign_confidence"]),
        reason=edges.take(saved["edges"]["reason"], str),
        oriented=genes.take(saved["genes"]["oriented"], bool),
        badly_fitted=genes.take(saved["genes"]["badly_fitted"], bool),
    )


def _adequacy(saved: Json) -> Adequacy:
    return Adequacy(**{name: float(saved[name]) for name in ADEQUACY})


def _levels(saved: list[Json]) -> tuple[LevelWork, ...]:
    return tuple(LevelWork(int(work["iterations"]), float(work["seconds"])) for work in saved)


def _profiling(saved: Json, problem: Problem) -> ProfilingDetails:
    genes = Lookup(saved["splines"]["gene"], problem.network.genes)
    splines = _conditions(saved["splines"]["conditions"], problem)
    return ProfilingDetails(
        smoothing=float(saved["lambda"]),
        knots=tuple(int(spline["knots"]) for spline in splines),
        errors=_unknowns(saved["errors"], problem).floats(saved["errors"]["standard_error"]),
        curves=tuple(
            FittedSplines(
                times=floats(spline["times"]),
                level=genes.floats(spline["level"]),
                error=genes.floats(spline["standard_error"]),
            )
            for spline in splines
        ),
        given=saved.get("given", {}),
    )


def _workbook(saved: Json) -> WorkbookSettings:
    limits = {name: saved["limits"][name] for name in COUNTS}
    limits |= {name: _optional(saved["limits"][name]) for name in TOLERANCES}
    return WorkbookSettings(
        **{name: saved[name] for name in WORKBOOK + WORKBOOK_SPECIES}, limits=Limits(**limits)
    )


def _optional(number: float | str | None) -> float | None:
    return None if number is None else float(number)


def _l_curve(saved: Json, problem: Problem) -> LCurve:
    return LCurve(
        alpha=floats(saved["alpha"]),
        lse=floats(saved["lse"]),
        penalty=floats(saved["penalty"]),
        points=np.array([*map(problem.to_point, _points(saved["estimates"], problem, len(saved["alpha"])))]),
    )


def _comparison(saved: Json, problem: Problem) -> JointComparison:
    (minimum,) = _minima(saved["minima"], problem)
    return JointComparison(minimum, seconds=float(saved["seconds"]))
