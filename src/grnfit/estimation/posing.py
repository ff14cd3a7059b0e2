"""From a study to a problem: the default parameter table, with the user's settings laid over it."""

from dataclasses import replace
from typing import get_args

import numpy as np

from grnfit.arrays import Floats
from grnfit.errors import InputError
from grnfit.estimation.problem import Problem
from grnfit.estimation.study import Objective, Study
from grnfit.model.kinetics import Kinetics, find_kinetics
from grnfit.model.parameters import ParameterTable

_GRNMAP_LIMIT = 10.0  # GRNmap keeps w and b within plus or minus this, and P below it


def pose(study: Study) -> Problem:
    if study.objective not in get_args(Objective):
        raise InputError(
            f"Unknown objective {study.objective}. Choose from: {', '.join(get_args(Objective))}."
        )
    if study.expression.scale != "log2-ratio":
        raise InputError("Only log2 ratios can be fitted. `grnfit prep` makes them.")
    kinetics = find_kinetics(study.kinetics)
    table = _default_table(study, kinetics).with_settings(study.parameters)
    # The threshold of a gene with no regulator would only repeat its production rate.
    regulated = [gene for gene, regulators in study.network.regulators.items() if regulators]
    idle = (table.kind == "threshold") & ~(np.isin(table.gene, regulated) & kinetics.has_threshold)
    table = replace(table, free=table.free & ~idle)
    table.check()
    return Problem(study.network, study.expression, study.kinetics, study.objective, table)


def _default_table(study: Study, kinetics: Kinetics) -> ParameterTable:
    genes, edges, rows = study.network.genes, study.network.edges, ParameterTable.rows
    limit = _GRNMAP_LIMIT if study.objective == "grnmap" else np.inf
    degradation = rows("degradation", genes, study.expression.typical_rate, lower=0.0)
    rates: Floats = degradation.with_settings(
        setting for setting in study.parameters if degradation.matching(setting)
    ).value
    return ParameterTable.join(
        [
            rows(
                "weight",
                [target for _, target in edges],
                0.0 if study.objective == "standard" and not kinetics.kinked else 1.0,
                regulator=[regulator for regulator, _ in edges],
                lower=-limit,
                upper=limit,
            ),
            rows("threshold", genes, 0.0, lower=-limit, upper=limit),
            rows("production", genes, np.abs(rates) / kinetics.resting_share, lower=0.0, upper=limit),
            degradation,
            rows("initial", genes, 1.0, lower=0.0, free=False),
            *(
                rows(
                    "initial",
                    [gene for gene in genes if gene not in series.deleted],
                    1.0,
                    condition=series.name,
                    lower=0.0,
                )
                for series in study.expression.conditions
                # Against the wild type's time 0, a mutant starts wherever the deletion has left it.
                if series.deleted and series.baseline == "wild-type"
            ),
        ]
    )
