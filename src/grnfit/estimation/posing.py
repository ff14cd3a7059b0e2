"""From a study to a problem: the default parameter table, with the user's settings laid over it."""

from dataclasses import replace
from typing import get_args

import numpy as np

from grnfit.arrays import Floats
from grnfit.errors import InputError
from grnfit.estimation.observation import Observation, observation_of
from grnfit.estimation.problem import Problem
from grnfit.estimation.study import Loss, Objective, Study
from grnfit.expression.negatives import require_levels
from grnfit.model.kinetics import LARGEST_EXPONENT, Kinetics, find_kinetics
from grnfit.model.parameters import ParameterTable

GRNMAP_LIMIT = 10.0  # GRNmap keeps w and b within plus or minus this, and P below it


def pose(study: Study) -> Problem:
    for name, choices in {"objective": get_args(Objective), "loss": get_args(Loss)}.items():
        if getattr(study, name) not in choices:
            raise InputError(f"Unknown {name} {getattr(study, name)}. Choose from: {', '.join(choices)}.")
    kinetics = find_kinetics(study.kinetics)
    if not 1 <= study.exponent <= LARGEST_EXPONENT:
        raise InputError(f"The Hill exponent must be from 1 to {LARGEST_EXPONENT:g}, not {study.exponent:g}.")
    if not kinetics.additive:
        require_levels(study.expression, "Change --scale, or use --kinetics linear, which allows any sign.")
    observation = observation_of(study.expression, in_data_units=kinetics.additive)
    table = ParameterTable.join(
        [
            *_equation_rows(study, kinetics, observation.typical),
            *_start_rows(study, kinetics, observation),
            *_stimulus_rows(study),
        ]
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
    )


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
