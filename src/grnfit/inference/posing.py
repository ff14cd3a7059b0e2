"""A problem's parameter table: the default, the user's settings over it, and the same under other wiring."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from grnfit.expression import Condition, Expression
from grnfit.expression.normalisation import require_levels
from grnfit.expression.parameters import (
    BASELINE,
    DEGRADATION,
    INITIAL,
    PRODUCTION,
    STIMULUS,
    THRESHOLD,
    WEIGHT,
    Kind,
    Parameter,
)
from grnfit.expression.study import Study
from grnfit.inference.objectives import SQUARED, STANDARD, Loss, Objective
from grnfit.inference.observation import observation_of
from grnfit.inference.problem import Problem
from grnfit.model.model import Model
from grnfit.model.parameters import ByGene, ParameterTable, Values, among
from grnfit.model.system import stimulus_owners
from grnfit.network import Network
from grnfit.numerics import Flags, Floats


def pose(study: Study) -> Problem:
    objective, loss = Objective.named(study.objective), Loss.named(study.loss)
    return pose_model(Model.of(study), study.expression, study.parameters, objective, loss)


def pose_model(
    model: Model,
    data: Expression,
    settings: Sequence[Parameter],
    objective: Objective = STANDARD,
    loss: Loss = SQUARED,
) -> Problem:
    kinetics = model.kinetics
    if not kinetics.additive:
        require_levels(data, "Change --scale, or use --kinetics linear, which allows any sign.")
    model.deletion.check_forced(data)
    observation = observation_of(data, in_data_units=kinetics.additive)
    parts = [
        *_equation_rows(model, data, settings, objective, observation.typical),
        *_start_rows(model, data, observation.typical),
        *_stimulus_rows(model, data),
        *(_ratio_rows(model, data) if objective.likelihood else ()),
    ]
    table = _in_order(data, parts).with_settings(settings)
    # The threshold of a gene with no input would only repeat its production rate.
    has_input = among(table.gene, table.driven)
    idle = (table.kind == THRESHOLD) & ~(has_input & kinetics.has_threshold)
    given = among(table.gene, model.given)
    table = replace(
        table,
        free=table.free & ~idle & ~given,
        value=np.where(given & (table.kind == WEIGHT), 0.0, table.value),
    )
    table.check(kinetics.additive)
    problem = Problem(model, data, table, observation, objective, loss).smoothed()
    return problem.following({*model.followed, *problem.forced})


def known_rates(rates: Mapping[str, float]) -> list[Parameter]:
    """The only settings that hold under any kinetics and wiring."""
    return [Parameter(DEGRADATION, gene, value=rate, fixed=True) for gene, rate in rates.items()]


def standard_form(problem: Problem) -> Problem:
    """The same network and data under `standard`. Its table begins with the rows of this problem's."""
    if problem.objective.likelihood:
        return problem.with_squared_loss
    added = _in_order(problem.expression, _ratio_rows(problem.model, problem.expression))
    table = ParameterTable.join([problem.table, added])
    return replace(problem, objective=STANDARD, loss=SQUARED, table=table)


def in_standard_form(standard: Problem, values: Values) -> Values:
    """The values of a problem's parameters, followed by the defaults of those that its standard form adds."""
    return np.append(values, standard.table.value[values.size :])


def _in_order(expression: Expression, parts: list[ParameterTable]) -> ParameterTable:
    """By kind, and then by condition. A saved table is put back in this order."""
    table = ParameterTable.join([ParameterTable.rows(WEIGHT, (), 0.0), *parts])
    conditions = {series.name: place for place, series in enumerate(expression.conditions)} | {"": -1}
    kinds = table.by_kind(Kind.all().index)
    return table.select(np.lexsort(([conditions[name] for name in table.condition.tolist()], kinds)))


def _equation_rows(
    model: Model, data: Expression, settings: Sequence[Parameter], objective: Objective, typical: ByGene
) -> list[ParameterTable]:
    genes, edges, rows = model.network.genes, model.network.edges, ParameterTable.rows
    kinetics = model.kinetics
    limit = np.inf if kinetics.additive else objective.limit
    degradation = rows(DEGRADATION, genes, data.typical_rate, lower=0.0)
    rates: Floats = degradation.with_settings(
        setting for setting in settings if degradation.matching(setting)
    ).value
    start = kinetics.neutral_weight if kinetics.additive or objective.likelihood else 1.0
    regulators, targets = [edge[0] for edge in edges], [edge[1] for edge in edges]
    production = np.abs(rates) * typical / kinetics.resting_share
    return [
        rows(WEIGHT, targets, start, regulator=regulators, lower=-limit, upper=limit),
        rows(THRESHOLD, genes, 0.0, lower=-limit, upper=limit),
        rows(PRODUCTION, genes, production, lower=kinetics.least_level, upper=limit),
        degradation,
    ]


def _start_rows(model: Model, data: Expression, typical: ByGene) -> list[ParameterTable]:
    """A ratio to time 0 starts at 1. Any other series has its own starting levels, which are estimated."""
    genes, rows, floor = np.array(model.network.genes), ParameterTable.rows, model.kinetics.least_level
    found = [rows(INITIAL, genes, typical, lower=floor, free=False)]
    for series in data.conditions:
        # Against the wild type's time 0, a mutant starts wherever the deletion has left it.
        if series.is_course and not data.starts_at_zero(series):
            present = ~data.is_deleted(series)
            levels = typical[present]
            found.append(rows(INITIAL, genes[present], levels, condition=series.name, lower=floor))
    return found


def _ratio_rows(model: Model, data: Expression) -> list[ParameterTable]:
    """What ratios to time 0 hide: the error of that time 0, and the levels at which a mutant had settled."""
    genes, courses, found = np.array(model.network.genes), data.courses if data.scale.relative else [], []
    sharing = [series for series in courses if not series.baseline.own]
    if sharing and all(series.perturbed for series in sharing):
        sharing += [series for series in courses if not series.perturbed][:1]

    def baselines(some: list[Condition], name: str) -> ParameterTable:
        seen = [~np.isnan(series.values).all(axis=1) & ~data.is_deleted(series) for series in some]
        fitted = np.any(seen, axis=0) & ~among(genes, model.given)
        return ParameterTable.rows(BASELINE, genes[fitted], 0.0, condition=name)

    for series in (series for series in courses if series not in sharing):
        found.append(baselines([series], series.name))
        if model.deletion.settled:
            moved = model.reached_by(series.deleted)
            starts = genes[among(genes, moved)]
            found.append(ParameterTable.rows(INITIAL, starts, 1.0, condition=series.name, lower=0.0))
    return [*found, baselines(sharing, "")] if sharing else found


def _stimulus_rows(model: Model, data: Expression) -> list[ParameterTable]:
    """One strength for each named gene, or else for every gene, under each treatment or in each series."""
    treated = [series for series in data.conditions if series.stimulus]
    if model.stimulated and len({series.treatment for series in treated}) < 2:
        return [ParameterTable.rows(STIMULUS, model.stimulated, 0.0)]
    owners, reached = stimulus_owners(data.conditions), dict[str, set[str]]()
    for series in treated:
        genes = set(model.stimulated or model.network.genes).difference(series.perturbed)
        reached.setdefault(owners[series.name], set()).update(genes)
    return [
        ParameterTable.rows(STIMULUS, filter(genes.__contains__, model.network.genes), 0.0, condition=owner)
        for owner, genes in reached.items()
    ]


def with_network(problem: Problem, network: Network, *, keep_weights: bool = True) -> Problem:
    """The user's settings stay for all that remains, unless `keep_weights` is off: then every edge is new.

    A new edge is free, within the widest bounds of the old ones. A threshold is freed with its gene's first
    input, unless the user held all thresholds, and is held at zero once the last one is gone.
    """
    old, kinetics = problem.table, problem.kinetics
    weights, rest = old.select(old.kind == WEIGHT), old.select(old.kind != WEIGHT)
    known = list(zip(weights.regulator.tolist(), weights.gene.tolist(), strict=True)) if keep_weights else []
    row = {edge: index for index, edge in enumerate(known)}
    new = [edge for edge in network.edges if edge not in row]
    row |= {edge: len(weights) + index for index, edge in enumerate(new)}
    lower = weights.lower[weights.free].min() if weights.free.any() else -np.inf
    upper = weights.upper[weights.free].max() if weights.free.any() else np.inf
    fitted = ~np.isin([target for _, target in new], problem.model.given)
    added = ParameterTable.rows(
        WEIGHT,
        [target for _, target in new],
        np.where(fitted, kinetics.neutral_weight, 0.0),
        free=fitted,
        regulator=[regulator for regulator, _ in new],
        # Signs given to the old edges say nothing of a new one.
        lower=-upper if lower == 0 else lower,
        upper=-lower if upper == 0 else upper,
    )
    order = np.array([row[edge] for edge in network.edges], dtype=np.int64)
    weights = ParameterTable.join([weights, added]).select(order)

    before, after = _driven_thresholds(rest, problem.network), _driven_thresholds(rest, network)
    all_held = before.any() and not rest.free[before].any()
    gained = after & ~before & (rest.lower < rest.upper) & (kinetics.has_threshold and not all_held)
    lost = before & ~after & rest.free
    rest = replace(rest, free=(rest.free | gained) & ~lost, value=np.where(lost, 0.0, rest.value))
    network = Network(problem.network.genes, network.edges)
    return problem.rewired(network, ParameterTable.join([weights, rest]))


def for_any_wiring(problem: Problem) -> Problem:
    """The standard form with nothing that its own wiring chose, so that rivals are scored on equal terms.

    Only forced genes are followed, and any gene of a settled mutant may start at a level of its own.
    """
    standard, genes = standard_form(problem), np.array(problem.network.genes)
    table, more = standard.table, []
    for series in standard.expression.conditions:
        own = table.condition == series.name
        if series.deleted and standard.model.deletion.settled and (own & (table.kind == BASELINE)).any():
            lacking = ~np.isin(
                genes, [*table.gene[own & (table.kind == INITIAL)], *series.deleted, *problem.model.given]
            )
            more.append(ParameterTable.rows(INITIAL, genes[lacking], 1.0, condition=series.name, lower=0.0))
    return replace(standard, table=ParameterTable.join([table, *more])).following(standard.forced)


def without_edge(problem: Problem, edge: tuple[str, str]) -> Problem:
    """Only that weight goes. The target keeps its threshold, so that no other freedom is lost with it."""
    table = problem.table
    gone = (table.kind == WEIGHT) & (table.regulator == edge[0]) & (table.gene == edge[1])
    network = replace(problem.network, edges=tuple(other for other in problem.network.edges if other != edge))
    return problem.rewired(network, table.select(~gone))


def without_edges(problem: Problem) -> Problem:
    """Each gene on its own, with a free production rate, since a threshold no longer sets its level."""
    table = problem.table.select(problem.table.kind != WEIGHT)
    is_threshold = table.kind == THRESHOLD
    table = replace(
        table,
        value=np.where(is_threshold, 0.0, table.value),
        free=(table.free & ~is_threshold) | (table.kind == PRODUCTION),
    )
    return problem.rewired(Network(problem.network.genes, ()), table)


def _driven_thresholds(table: ParameterTable, network: Network) -> Flags:
    driven = [*(target for _, target in network.edges), *table.gene[table.kind == STIMULUS]]
    return (table.kind == THRESHOLD) & among(table.gene, driven)
