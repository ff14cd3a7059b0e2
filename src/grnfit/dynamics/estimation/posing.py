"""From a study to a problem: the default parameter table, with the user's settings laid over it."""

from dataclasses import replace
from typing import get_args

import numpy as np

from grnfit.arrays import Floats
from grnfit.dynamics.estimation.observation import Observation, observation_of
from grnfit.dynamics.estimation.problem import Problem
from grnfit.dynamics.model.kinetics import LARGEST_EXPONENT, Kinetics, find_kinetics
from grnfit.dynamics.model.parameters import ParameterTable
from grnfit.errors import InputError
from grnfit.expression import Condition
from grnfit.expression.negatives import require_levels
from grnfit.parameter import Kind
from grnfit.study import Deletion, Loss, Objective, Study

GRNMAP_LIMIT = 10.0  # GRNmap keeps w and b within plus or minus this, and P below it


def pose(study: Study) -> Problem:
    for name, variants in {"objective": Objective, "loss": Loss, "deletion": Deletion}.items():
        choices = get_args(variants)
        if getattr(study, name) not in choices:
            raise InputError(f"Unknown {name} {getattr(study, name)}. Choose from: {', '.join(choices)}.")
    kinetics = find_kinetics(study.kinetics)
    if not 1 <= study.exponent <= LARGEST_EXPONENT:
        raise InputError(f"The Hill exponent must be from 1 to {LARGEST_EXPONENT:g}, not {study.exponent:g}.")
    if not kinetics.additive:
        require_levels(study.expression, "Change --scale, or use --kinetics linear, which allows any sign.")
    observation = observation_of(study.expression, in_data_units=kinetics.additive)
    table = _in_order(
        study,
        [
            *_equation_rows(study, kinetics, observation.typical),
            *_start_rows(study, kinetics, observation),
            *_stimulus_rows(study),
            *(_ratio_rows(study) if study.objective == "standard" else ()),
        ],
    ).with_settings(study.parameters)
    # The threshold of a gene with no input would only repeat its production rate.
    has_input = np.isin(table.gene, table.gene[np.isin(table.kind, ("weight", "stimulus"))])
    idle = (table.kind == "threshold") & ~(has_input & kinetics.has_threshold)
    given = np.isin(table.gene, study.inputs)
    table = replace(
        table,
        free=table.free & ~idle & ~given,
        value=np.where(given & (table.kind == "weight"), 0.0, table.value),
    )
    table.check(["degradation"] if kinetics.additive else ["production", "degradation", "initial"])
    return Problem(
        study.network,
        study.expression,
        study.kinetics,
        study.objective,
        table,
        observation,
        study.loss,
        study.exponent,
        study.inputs,
        deletion=study.deletion,
    )


def standard_form(problem: Problem) -> Problem:
    """The same network and data under `standard`. Its table begins with the rows of this problem's."""
    if problem.objective == "standard":
        return problem.with_squared_loss
    study = Study(problem.network, problem.expression, inputs=problem.inputs, deletion=problem.deletion)
    table = ParameterTable.join([problem.table, _in_order(study, _ratio_rows(study))])
    return replace(problem, objective="standard", loss="squared", table=table)


def in_standard_form(standard: Problem, values: Floats) -> Floats:
    """The values of a problem's parameters, followed by the defaults of those that its standard form adds."""
    return np.append(values, standard.table.value[values.size :])


def _in_order(study: Study, parts: list[ParameterTable]) -> ParameterTable:
    """By kind, and then by condition. A saved table is put back in this order."""
    table = ParameterTable.join([ParameterTable.rows("weight", (), 0.0), *parts])
    conditions = {series.name: place for place, series in enumerate(study.expression.conditions)} | {"": -1}
    kinds = [Kind.all().index(kind) for kind in table.kind.tolist()]
    return table.select(np.lexsort(([conditions[name] for name in table.condition.tolist()], kinds)))


def _equation_rows(study: Study, kinetics: Kinetics, typical: Floats) -> list[ParameterTable]:
    genes, edges, rows = study.network.genes, study.network.edges, ParameterTable.rows
    limit = GRNMAP_LIMIT if study.objective == "grnmap" and not kinetics.additive else np.inf
    degradation = rows("degradation", genes, study.expression.typical_rate, lower=0.0)
    rates: Floats = degradation.with_settings(
        setting for setting in study.parameters if degradation.matching(setting)
    ).value
    neutral = kinetics.additive or (study.objective == "standard" and not kinetics.kinked)
    return [
        rows(
            "weight",
            [target for _, target in edges],
            0.0 if neutral else 1.0,
            regulator=[regulator for regulator, _ in edges],
            lower=-limit,
            upper=limit,
        ),
        rows("threshold", genes, 0.0, lower=-limit, upper=limit),
        rows(
            "production",
            genes,
            np.abs(rates) * typical / kinetics.resting_share,
            lower=_floor(kinetics),
            upper=limit,
        ),
        degradation,
    ]


def _start_rows(study: Study, kinetics: Kinetics, observation: Observation) -> list[ParameterTable]:
    """A ratio to time 0 starts at 1. Any other series has its own starting levels, which are estimated."""
    genes, rows, floor = np.array(study.network.genes), ParameterTable.rows, _floor(kinetics)
    found = [rows("initial", genes, observation.typical, lower=floor, free=False)]
    for series in study.expression.conditions:
        # Against the wild type's time 0, a mutant starts wherever the deletion has left it.
        own = observation.scale != "log2-ratio" or (series.deleted and series.baseline == "wild-type")
        if own and np.isfinite(series.times).any():
            present = ~np.isin(genes, series.deleted)
            found.append(
                rows(
                    "initial",
                    genes[present],
                    observation.typical[present],
                    condition=series.name,
                    lower=floor,
                )
            )
    return found


def _ratio_rows(study: Study) -> list[ParameterTable]:
    """What ratios to time 0 hide: the error of that time 0, and the levels at which a mutant had settled."""
    expression, genes, found = study.expression, np.array(study.network.genes), []
    if expression.scale != "log2-ratio":
        return []
    courses = [series for series in expression.conditions if np.isfinite(series.times).any()]
    sharing = [series for series in courses if series.baseline == "wild-type"]
    if sharing and all(series.deleted for series in sharing):
        sharing += [series for series in courses if not series.deleted][:1]

    def baselines(some: list[Condition], name: str) -> ParameterTable:
        seen = [~np.isnan(series.values).all(axis=1) & ~np.isin(genes, series.deleted) for series in some]
        fitted = np.any(seen, axis=0) & ~np.isin(genes, study.inputs)
        return ParameterTable.rows("baseline", genes[fitted], 0.0, condition=name)

    for series in (series for series in courses if series not in sharing):
        found.append(baselines([series], series.name))
        if study.deletion == "settled":
            moved = study.network.with_descendants(series.deleted) - {*series.deleted, *study.inputs}
            starts = genes[np.isin(genes, list(moved))]
            found.append(ParameterTable.rows("initial", starts, 1.0, condition=series.name, lower=0.0))
    return [*found, baselines(sharing, "")] if sharing else found


def _stimulus_rows(study: Study) -> list[ParameterTable]:
    """One strength for each named gene, or else one for every gene in every series."""
    stimulated = [series for series in study.expression.conditions if series.stimulus]
    if study.stimulated:
        return [ParameterTable.rows("stimulus", study.stimulated, 0.0)]
    return [
        ParameterTable.rows(
            "stimulus",
            [gene for gene in study.network.genes if gene not in series.deleted],
            0.0,
            condition=series.name,
        )
        for series in stimulated
    ]


def _floor(kinetics: Kinetics) -> float:
    return -np.inf if kinetics.additive else 0.0
