"""From a study to a problem: the default parameter table, with the user's settings laid over it."""

from dataclasses import replace

import numpy as np

from grnfit.errors import InputError
from grnfit.experiment import Condition, Expression
from grnfit.experiment.negatives import require_levels
from grnfit.experiment.parameters import (
    BASELINE,
    DEGRADATION,
    INITIAL,
    PRODUCTION,
    STIMULUS,
    THRESHOLD,
    WEIGHT,
    Kind,
)
from grnfit.experiment.study import Study
from grnfit.inference.objectives import SQUARED, STANDARD, Loss, Objective
from grnfit.inference.observation import Observation, observation_of
from grnfit.inference.problem import Problem
from grnfit.model.deletion import Deletion
from grnfit.model.kinetics import LARGEST_EXPONENT, Kinetics
from grnfit.model.parameters import ParameterTable
from grnfit.model.scenario import stimulus_owners
from grnfit.model.spaces import ByGene, Values
from grnfit.numerics import Floats


def pose(study: Study) -> Problem:
    objective, loss = Objective.named(study.objective), Loss.named(study.loss)
    deletion, kinetics = Deletion.named(study.deletion), Kinetics.named(study.kinetics)
    if not 1 <= study.exponent <= LARGEST_EXPONENT:
        raise InputError(f"The Hill exponent must be from 1 to {LARGEST_EXPONENT:g}, not {study.exponent:g}.")
    if not kinetics.additive:
        require_levels(study.expression, "Change --scale, or use --kinetics linear, which allows any sign.")
    deletion.check_forced(study.expression)
    observation = observation_of(study.expression, in_data_units=kinetics.additive)
    parts = [
        *_equation_rows(study, kinetics, objective, observation.typical),
        *_start_rows(study, kinetics, observation),
        *_stimulus_rows(study),
        *(_ratio_rows(study, deletion) if objective.likelihood else ()),
    ]
    table = _in_order(study.expression, parts).with_settings(study.parameters)
    # The threshold of a gene with no input would only repeat its production rate.
    has_input = np.isin(table.gene, table.driven)
    idle = (table.kind == THRESHOLD) & ~(has_input & kinetics.has_threshold)
    given = np.isin(table.gene, study.inputs)
    table = replace(
        table,
        free=table.free & ~idle & ~given,
        value=np.where(given & (table.kind == WEIGHT), 0.0, table.value),
    )
    table.check(kinetics.additive)
    model = study.network, study.expression, kinetics, objective, table, observation
    problem = Problem(*model, loss, study.exponent, study.inputs, deletion=deletion)
    return problem.following(problem.forced)


def standard_form(problem: Problem) -> Problem:
    """The same network and data under `standard`. Its table begins with the rows of this problem's."""
    if problem.objective.likelihood:
        return problem.with_squared_loss
    added = _in_order(problem.expression, _ratio_rows(problem, problem.deletion))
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
    study: Study, kinetics: Kinetics, objective: Objective, typical: ByGene
) -> list[ParameterTable]:
    genes, edges, rows = study.network.genes, study.network.edges, ParameterTable.rows
    limit = np.inf if kinetics.additive else objective.limit
    degradation = rows(DEGRADATION, genes, study.expression.typical_rate, lower=0.0)
    rates: Floats = degradation.with_settings(
        setting for setting in study.parameters if degradation.matching(setting)
    ).value
    neutral = kinetics.additive or (objective.likelihood and not kinetics.kinked)
    regulators, targets = [edge[0] for edge in edges], [edge[1] for edge in edges]
    production = np.abs(rates) * typical / kinetics.resting_share
    return [
        rows(WEIGHT, targets, 0.0 if neutral else 1.0, regulator=regulators, lower=-limit, upper=limit),
        rows(THRESHOLD, genes, 0.0, lower=-limit, upper=limit),
        rows(PRODUCTION, genes, production, lower=_floor(kinetics), upper=limit),
        degradation,
    ]


def _start_rows(study: Study, kinetics: Kinetics, observation: Observation) -> list[ParameterTable]:
    """A ratio to time 0 starts at 1. Any other series has its own starting levels, which are estimated."""
    genes, rows, floor = np.array(study.network.genes), ParameterTable.rows, _floor(kinetics)
    found = [rows(INITIAL, genes, observation.typical, lower=floor, free=False)]
    for series in study.expression.conditions:
        # Against the wild type's time 0, a mutant starts wherever the deletion has left it.
        own = not observation.scale.relative or (series.perturbed and series.baseline == "wild-type")
        if own and np.isfinite(series.times).any():
            present = ~np.isin(genes, series.deleted)
            levels = observation.typical[present]
            found.append(rows(INITIAL, genes[present], levels, condition=series.name, lower=floor))
    return found


def _ratio_rows(study: Study | Problem, deletion: Deletion) -> list[ParameterTable]:
    """What ratios to time 0 hide: the error of that time 0, and the levels at which a mutant had settled."""
    expression, genes, found = study.expression, np.array(study.network.genes), []
    if not expression.scale.relative:
        return []
    courses = [series for series in expression.conditions if np.isfinite(series.times).any()]
    sharing = [series for series in courses if series.baseline == "wild-type"]
    if sharing and all(series.perturbed for series in sharing):
        sharing += [series for series in courses if not series.perturbed][:1]

    def baselines(some: list[Condition], name: str) -> ParameterTable:
        seen = [~np.isnan(series.values).all(axis=1) & ~np.isin(genes, series.deleted) for series in some]
        fitted = np.any(seen, axis=0) & ~np.isin(genes, study.inputs)
        return ParameterTable.rows(BASELINE, genes[fitted], 0.0, condition=name)

    for series in (series for series in courses if series not in sharing):
        found.append(baselines([series], series.name))
        if deletion.settled:
            moved = study.network.with_descendants(series.deleted) - {*series.deleted, *study.inputs}
            starts = genes[np.isin(genes, list(moved))]
            found.append(ParameterTable.rows(INITIAL, starts, 1.0, condition=series.name, lower=0.0))
    return [*found, baselines(sharing, "")] if sharing else found


def _stimulus_rows(study: Study) -> list[ParameterTable]:
    """One strength for each named gene, or else for every gene, under each treatment or in each series."""
    treated = [series for series in study.expression.conditions if series.stimulus]
    if study.stimulated and len({series.treatment for series in treated}) < 2:
        return [ParameterTable.rows(STIMULUS, study.stimulated, 0.0)]
    owners, reached = stimulus_owners(study.expression), dict[str, set[str]]()
    for series in treated:
        genes = set(study.stimulated or study.network.genes).difference(series.perturbed)
        reached.setdefault(owners[series.name], set()).update(genes)
    return [
        ParameterTable.rows(STIMULUS, filter(genes.__contains__, study.network.genes), 0.0, condition=owner)
        for owner, genes in reached.items()
    ]


def _floor(kinetics: Kinetics) -> float:
    return -np.inf if kinetics.additive else 0.0
