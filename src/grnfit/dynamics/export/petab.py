"""A fit as a PEtab (version 1) problem, whose nominal values are the estimate."""

from pathlib import Path

import numpy as np
import pandas as pd

from grnfit.dynamics.export.equations import CURVE_SET, Symbols, measurement, model_rows
from grnfit.errors import listing, needing_extra, notices
from grnfit.expression.parameters import BASELINE, STIMULUS
from grnfit.inference.fit import Fit
from grnfit.inference.hyperparameters import likelihood_unit
from grnfit.inference.problem import Problem
from grnfit.model.scenario import Scenario
from grnfit.numerics import Flags, Floats

FILES = (
    "problem.yaml",
    "model.xml",
    "conditions.tsv",
    "observables.tsv",
    "measurements.tsv",
    "parameters.tsv",
)
_INDEX = """\
format_version: 1
parameter_file: parameters.tsv
problems:
- sbml_files: [model.xml]
  condition_files: [conditions.tsv]
  observable_files: [observables.tsv]
  measurement_files: [measurements.tsv]
"""
# Tools draw their starts between the bounds, so an open one is closed: this many units (or sizes of the
# estimate) away from it, or on a logarithmic scale at this factor.
_REACH, _FACTOR = 10.0, 1000.0


def write_petab(fit: Fit, folder: Path) -> None:
    with needing_extra("petab", "To export PEtab, install libSBML and petab"):
        import libsbml  # noqa: F401
    from grnfit.dynamics.export.sbml import save_document, sbml_document

    symbols = Symbols(fit.network.genes)
    names = [series.name for series in fit.expression.conditions]
    save_document(
        sbml_document(fit, Scenario(), symbols, model_rows(fit.problem), names), folder / "model.xml"
    )
    conditions, estimated = _conditions(fit, symbols)
    measurements = _measurements(fit.problem, symbols)
    observables = _observables(fit, symbols)
    tables = {
        "conditions": conditions,
        "observables": observables[observables.observableId.isin(measurements.observableId)],
        "measurements": measurements,
        "parameters": _parameters(fit, estimated),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.tsv", sep="\t", index=False, lineterminator="\n")
    (folder / "problem.yaml").write_text(_INDEX, encoding="utf-8")
    if fit.details:
        notices.warning(
            f"PEtab has no {fit.method} method. Other tools will fit all the equations together, so their "
            "optimum may differ."
        )


def _conditions(fit: Fit, symbols: Symbols) -> tuple[pd.DataFrame, dict[int, str]]:
    """The condition table, and the identifier of each row of our table that is to be estimated."""
    problem, table, system = fit.problem, fit.table, fit.problem.system
    in_model = {
        row: symbols.parameter(table.kind[row], table.gene[row], table.regulator[row])
        for row in model_rows(problem)
    }
    varying = {system.slot[row]: symbol for row, symbol in in_model.items() if table.condition[row]}
    estimated = {
        row: symbol for row, symbol in in_model.items() if table.free[row] and system.slot[row] not in varying
    }
    deleted = dict.fromkeys(gene for series in problem.expression.conditions for gene in series.deleted)
    records = []
    for number, series in enumerate(problem.expression.conditions, 1):
        record: dict[str, str | float] = {
            "conditionId": symbols("condition", series.name),
            # After a word, no name is taken for a formula or a missing value.
            "conditionName": f"condition {series.name}",
        }
        record |= {symbols("on", gene): float(gene not in series.deleted) for gene in deleted}
        if table.of_kind(STIMULUS).size:
            record["stimulus_start"], record["stimulus_end"] = series.stimulus or (0.0, 0.0)
        if problem.model.curves and len(problem.expression.conditions) > 1:
            record[CURVE_SET] = number
        rows = system.slot_rows(series.name)
        for slot, symbol in varying.items():
            row = int(rows[slot])
            if row >= 0 and table.free[row]:
                own = table.condition[row]
                name = symbols(f"{symbol}_in", own) if own else symbols(f"{symbol}_elsewhere")
                record[symbol] = estimated[row] = name
            else:
                record[symbol] = float(fit.values[row]) if row >= 0 else 0.0
        records.append(record)
    return pd.DataFrame(records), estimated


def _pseudocounts(problem: Problem) -> Floats:
    return np.round(problem.observation.offset * problem.observation.reference, 9)


def _observables(fit: Fit, symbols: Symbols) -> pd.DataFrame:
    problem, genes = fit.problem, fit.network.genes
    # A followed gene is scored by its equation, not by the curve that its targets see.
    formulas = [measurement(problem, index, symbols("x", gene)) for index, gene in enumerate(genes)]
    shifted = set(problem.table.gene[problem.table.of_kind(BASELINE)].tolist())
    formulas = [
        f"{formula} - {symbols.parameter(BASELINE, gene)}" if gene in shifted else formula
        for gene, formula in zip(genes, formulas, strict=True)
    ]
    if problem.observation.scale.counted:
        formulas = [
            f"log({count} + {added}) / log(2)"
            for count, added in zip(formulas, _pseudocounts(problem).tolist(), strict=True)
        ]
    noise = fit.noise
    if not problem.objective.likelihood:
        noise = np.full(noise.size, noise[0])
    if not problem.loss.squared:  # the Laplace scale that weighs a miss against the prior as we do
        noise = noise / np.sqrt(2) if problem.objective.likelihood else 2 * noise**2
    return pd.DataFrame(
        {
            "observableId": [symbols("y", gene) for gene in genes],
            "observableName": [f"gene {gene}" for gene in genes],
            "observableFormula": formulas,
            "noiseFormula": noise * problem.observation.error_unit,
            "noiseDistribution": "normal" if problem.loss.squared else "laplace",
        }
    )


def _measurements(problem: Problem, symbols: Symbols) -> pd.DataFrame:
    genes, parts = problem.network.genes, []
    observables = np.array([symbols("y", gene) for gene in genes], dtype=object)
    for index, series in enumerate(problem.expression.conditions):
        values = series.values
        if problem.observation.scale.counted:
            values = np.log2(values + _pseudocounts(problem)[:, None])
        gene, sample = np.nonzero(~np.isnan(values) & _weighed(problem, index))
        columns = {
            "observableId": observables[gene],
            "simulationConditionId": symbols("condition", series.name),
            "measurement": values[gene, sample],
            "time": series.times[sample],
        }
        parts.append(pd.DataFrame(columns))
    if own := (problem.scored * problem.cells.deleted).sum():
        notices.warning(
            f"Left out {own:,} values of deleted genes in their own strains. They add only a constant to the "
            f"objective {problem.objective}."
        )
    if forced := [f"{one} in {s.name}" for s in problem.expression.conditions for one in s.forced]:
        notices.warning(f"These enter the model as curves, and not as measurements: {listing(forced)}.")
    if divisors := (problem.scored * problem.is_divisor).sum():
        notices.warning(f"Left out {divisors:,} ratios of time 0 to itself, which are no measurements.")
    if unfitted := np.array(genes)[problem.is_unfitted].tolist():
        notices.warning(
            f"The model holds the smoothed values of {listing(unfitted)} in place of equations, so those "
            "values are left out of the measurements."
        )
    # pyPESTO pairs the rows with its simulations by position, and runs these in the order of their names.
    return pd.concat(parts).sort_values("simulationConditionId", kind="stable", ignore_index=True)


def _weighed(problem: Problem, condition: int) -> Flags:
    """Genes x samples: whether the model's miss of such a value enters the objective."""
    series, cells = problem.expression.conditions[condition], problem.cells
    fitted = ~problem.unfitted_in(series) & ~np.isin(problem.network.genes, series.deleted)
    divisor = problem.is_divisor[(cells.condition == condition) & (cells.time == 0)].any(axis=0)
    return fitted[:, None] & ~(divisor[:, None] & (series.times == 0))


def _parameters(fit: Fit, estimated: dict[int, str]) -> pd.DataFrame:
    problem, table = fit.problem, fit.table
    rows, logged = problem.system.unknown_rows, problem.logged
    value, lower, upper = fit.values[rows], table.lower[rows], table.upper[rows]
    reach = _REACH * np.maximum(np.abs(value), problem.units)
    open_below = np.where(logged, lower <= 0, np.isinf(lower))
    kinds, settings = _priors(fit, estimated)
    parameters = pd.DataFrame(
        {
            "parameterId": [estimated.get(row) for row in rows.tolist()],
            "parameterName": [table.name(row) for row in rows.tolist()],
            "parameterScale": np.where(logged, "log", "lin"),
            "lowerBound": np.where(open_below, np.where(logged, value / _FACTOR, value - reach), lower),
            "upperBound": np.where(np.isinf(upper), np.where(logged, value * _FACTOR, value + reach), upper),
            "nominalValue": value,
            "estimate": 1,
            "objectivePriorType": kinds,
            "objectivePriorParameters": settings,
        }
    )
    return parameters.dropna(subset="parameterId")


def _priors(fit: Fit, estimated: dict[int, str]) -> tuple[list[str], list[str]]:
    """Per unknown, the type of its prior and `mean;deviation`. Both are empty where PEtab has none."""
    problem = fit.problem
    penalty = fit.hyperparameters.cost(problem).target.penalty
    alone = np.asarray((problem.prior.terms != 0).sum(axis=1)) == 1
    if tied := [row for row in problem.system.unknown_rows[~alone].tolist() if row in estimated]:
        notices.warning(
            "A PEtab prior holds one parameter, so those on b - sum of w, on P / d and on a settled "
            "mutant's baseline - log2 start are left out, for: "
            f"{listing(map(problem.table.name, tied), 3)}. The residuals are ours, but a refit will move. "
            "A fit with --objective paper or grnmap exports its whole penalty."
        )
    unit = float(likelihood_unit(problem, fit.noise))
    kinds, settings = [], []
    for mean, precision, kept, logged in zip(
        penalty.mean.tolist(), penalty.precision.tolist(), alone, problem.logged, strict=True
    ):
        kept = kept and precision > 0
        kinds.append(("parameterScaleNormal" if logged else "normal") if kept else "")
        settings.append(f"{mean!r};{(unit / precision) ** 0.5!r}" if kept else "")
    return kinds, settings
