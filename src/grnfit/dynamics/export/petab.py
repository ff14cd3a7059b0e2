"""A fit as a PEtab (version 1) problem, whose nominal values are the estimate."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from grnfit.dynamics.export.equations import (
    CURVE_SET,
    Symbols,
    knot_sets,
    knot_values,
    log_level,
    measurement,
    model_rows,
)
from grnfit.errors import listing, needing_extra, notices
from grnfit.expression.parameters import BASELINE, DEGRADATION, STIMULUS
from grnfit.inference.estimate import Estimate
from grnfit.inference.fit import Fit
from grnfit.inference.hyperparameters import likelihood_unit
from grnfit.inference.latent.fit import LatentFit
from grnfit.inference.problem import Problem
from grnfit.model.scenario import Scenario
from grnfit.numerics import Flags, Floats, Ints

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


def write_petab(fit: Fit | LatentFit, folder: Path) -> None:
    with needing_extra("petab", "To export PEtab, install libSBML and petab"):
        import libsbml  # noqa: F401
    from grnfit.dynamics.export.sbml import activity_document, save_document, sbml_document

    symbols = Symbols(fit.network.genes)
    if isinstance(fit, LatentFit):
        sets = knot_sets(fit.knots)
        document = activity_document(fit, sets, symbols)
        conditions, measurements = _activity_experiments(fit, sets, symbols)
        formulas = [log_level(gene, symbols) for gene in fit.network.genes]
        observables = _observable_table(fit, symbols, formulas, fit.noise, "normal")
        parameters = _activity_parameters(fit, symbols)
        notices.warning(
            "The activities and each gene's own drive are held at their estimates, and PEtab cannot express "
            "the priors. The residuals are ours, but a refit will move, and its intervals may be too narrow."
        )
    else:
        names = [series.name for series in fit.expression.conditions]
        document = sbml_document(fit, Scenario(), symbols, model_rows(fit.problem), names)
        conditions, estimated = _conditions(fit, symbols)
        measurements, observables = _measurements(fit.problem, symbols), _observables(fit, symbols)
        parameters = _parameters(fit, estimated)
        if fit.details:
            notices.warning(
                f"PEtab has no {fit.method} method. Other tools will fit all the equations together, so "
                "their optimum may differ."
            )
    save_document(document, folder / "model.xml")
    tables = {
        "conditions": conditions,
        "observables": observables[observables.observableId.isin(measurements.observableId)],
        # pyPESTO pairs the rows with its simulations by position, and runs these in the order of their names.
        "measurements": measurements.sort_values("simulationConditionId", kind="stable"),
        "parameters": parameters,
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.tsv", sep="\t", index=False, lineterminator="\n")
    (folder / "problem.yaml").write_text(_INDEX, encoding="utf-8")


def _activity_experiments(
    fit: LatentFit, sets: Sequence[Ints], symbols: Symbols
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The condition table, with a row for each set of knots, and the log2 measurements."""
    records, parts = [], []
    for number, own in enumerate(sets, 1):
        series, times = fit.logged.conditions[fit.knots.condition[own[0]]], fit.knots.time[own]
        names = [series.name] + ["at steady state"] * bool(series.is_course and np.isinf(times[0]))
        symbol = symbols("condition", *names)
        record = {"conditionId": symbol, "conditionName": " ".join(["condition", *names])}
        records.append(record | ({CURVE_SET: number} if len(sets) > 1 else {}))
        values = np.where(np.isin(series.times, times), series.values, np.nan)
        parts.append(_measurement_rows(fit.network.genes, symbols, symbol, series.times, values))
    if perturbed := [f"{gene} in {one.name}" for one in fit.expression.conditions for gene in one.perturbed]:
        notices.warning(f"The experimenter set these, so they are no measurements: {listing(perturbed)}.")
    return pd.DataFrame(records), pd.concat(parts)


def _activity_parameters(fit: LatentFit, symbols: Symbols) -> pd.DataFrame:
    """The activities are listed but held, since they and the weights share one scale."""
    table, rows, knots = fit.table, fit.unknown_rows, range(fit.knots.time.size)
    names = [symbols.parameter(table.kind[row], table.gene[row], table.regulator[row]) for row in rows]
    held = pd.DataFrame(
        [one for row in range(len(fit.latent)) for one in knot_values(fit, row, knots, symbols)],
        columns=["parameterId", "parameterName", "nominalValue"],
    )
    reach = _REACH * max(held.nominalValue.abs().max(), 1.0)
    held = held.assign(parameterScale="lin", lowerBound=-reach, upperBound=reach, estimate=0)
    return pd.concat([_parameter_table(fit, names, table.kind[rows] == DEGRADATION, 1.0), held])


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
    return _observable_table(fit, symbols, formulas, noise, "normal" if problem.loss.squared else "laplace")


def _observable_table(
    fit: Estimate, symbols: Symbols, formulas: list[str], noise: Floats, distribution: str
) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "observableId": [symbols("y", gene) for gene in fit.network.genes],
            "observableName": [f"gene {gene}" for gene in fit.network.genes],
            "observableFormula": formulas,
            "noiseFormula": noise * fit.observation.error_unit,
            "noiseDistribution": distribution,
        }
    )


def _measurements(problem: Problem, symbols: Symbols) -> pd.DataFrame:
    genes, parts = problem.network.genes, []
    for index, series in enumerate(problem.expression.conditions):
        values = series.values
        if problem.observation.scale.counted:
            values = np.log2(values + _pseudocounts(problem)[:, None])
        values = np.where(_weighed(problem, index), values, np.nan)
        parts.append(
            _measurement_rows(genes, symbols, symbols("condition", series.name), series.times, values)
        )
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
    return pd.concat(parts)


def _measurement_rows(
    genes: Sequence[str], symbols: Symbols, condition: str, times: Floats, values: Floats
) -> pd.DataFrame:
    gene, sample = np.nonzero(~np.isnan(values))
    return pd.DataFrame(
        {
            "observableId": np.array([symbols("y", name) for name in genes], dtype=object)[gene],
            "simulationConditionId": condition,
            "measurement": values[gene, sample],
            "time": times[sample],
        }
    )


def _weighed(problem: Problem, condition: int) -> Flags:
    """Genes x samples: whether the model's miss of such a value enters the objective."""
    series, cells = problem.expression.conditions[condition], problem.cells
    fitted = ~problem.unfitted_in(series) & ~np.isin(problem.network.genes, series.deleted)
    divisor = problem.is_divisor[(cells.condition == condition) & (cells.time == 0)].any(axis=0)
    return fitted[:, None] & ~(divisor[:, None] & (series.times == 0))


def _parameters(fit: Fit, estimated: dict[int, str]) -> pd.DataFrame:
    names = [estimated.get(row) for row in fit.unknown_rows.tolist()]
    parameters = _parameter_table(fit, names, fit.problem.logged, fit.problem.units)
    parameters["objectivePriorType"], parameters["objectivePriorParameters"] = _priors(fit, estimated)
    return parameters.dropna(subset="parameterId")


def _parameter_table(
    fit: Estimate, identifiers: Sequence[str | None], logged: Flags, units: Floats | float
) -> pd.DataFrame:
    """A row for each unknown."""
    table, rows = fit.table, fit.unknown_rows
    value, lower, upper = fit.values[rows], table.lower[rows], table.upper[rows]
    reach = _REACH * np.maximum(np.abs(value), units)
    open_below = np.where(logged, lower <= 0, np.isinf(lower))
    return pd.DataFrame(
        {
            "parameterId": identifiers,
            "parameterName": [table.name(row) for row in rows.tolist()],
            "parameterScale": np.where(logged, "log", "lin"),
            "lowerBound": np.where(open_below, np.where(logged, value / _FACTOR, value - reach), lower),
            "upperBound": np.where(np.isinf(upper), np.where(logged, value * _FACTOR, value + reach), upper),
            "nominalValue": value,
            "estimate": 1,
        }
    )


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
