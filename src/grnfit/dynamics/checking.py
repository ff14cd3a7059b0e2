"""`grnfit.check`: read the input as a fit would, and say what is wrong with it or how it was understood."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from grnfit.dynamics.api import choose_method, is_regression
from grnfit.dynamics.options import CheckOptions
from grnfit.errors import InputError, listing, plural
from grnfit.expression import Condition, Expression
from grnfit.expression.corrections import corrected
from grnfit.expression.noise import replicate_scatter
from grnfit.expression.parameters import DEGRADATION
from grnfit.expression.study import Study
from grnfit.inference.methods import RIDGE
from grnfit.inference.posing import pose
from grnfit.inference.ridge import coefficients
from grnfit.model.parameters import ParameterTable
from grnfit.network import Network
from grnfit.numerics import Floats
from grnfit.options import declared, given, only, takes
from grnfit.reading.experiment import files_among
from grnfit.reading.expression import Sources, read_expression
from grnfit.reading.expression.merge import each_source, with_signed_scale
from grnfit.reading.expression.sheet import sample_template
from grnfit.reading.networks import read_network
from grnfit.reading.options import ExpressionInputs, FitInputs, NetworkLayout, Table
from grnfit.reading.study import gather
from grnfit.writing.common_names import CommonNames
from grnfit.writing.csv_files import write_csv
from grnfit.writing.folders import new_file

_FAR_FROM_ZERO = 0.5  # log2 units, and beyond three standard errors
_TOO_SLOW, _TOO_FAST = 0.2, 10.0  # lifetimes in the whole course, and in its shortest step
_LEAST_LOSS = 1.0  # log2 units by which a deleted gene must be down
_MOST_CONDITIONS, _MOST_TIMES = 20, 8


def data_questions(data: Expression) -> list[str]:
    found = [_start_question(data, series) for series in data.conditions]
    found += [question for series in data.conditions for question in _strain_questions(data, series)]
    return list(filter(None, found))


def rate_questions(study: Study) -> list[str]:
    data = study.expression
    rates = [one.value for one in study.parameters if one.kind == DEGRADATION and one.fixed and one.value]
    rates, steps = rates or list(study.rates.values()), data.steps
    if not rates or not steps.size:
        return []
    rate, span = float(np.median(rates)), data.span
    if rate * span >= _TOO_SLOW and rate * steps.min() <= _TOO_FAST:
        return []
    unit = data.time_unit or "units of time"
    against = (
        f"the samples span only {span:g}" if rate * span < 1 else f"the shortest step is {steps.min():g}"
    )
    return [
        f"Are the degradation rates and the times in the same unit? The median half-life is "
        f"{np.log(2) / rate:.3g} {unit}, and {against}. State the unit in the rates' heading, as in "
        "'half_life (min)', and that of the times with --time-unit."
    ]


def _start_question(data: Expression, series: Condition) -> str:
    summary = series.replicates
    if not data.starts_at_zero(series) or summary.times[0] != 0:
        return ""
    seen = (summary.count[:, 0] > 0) & ~np.isin(data.genes, series.perturbed)
    if not seen.any():
        return ""
    count, typical = summary.count[seen, 0], np.median(np.abs(summary.mean[seen, 0]))
    noise = replicate_scatter(data).pooled ** 0.5
    if typical <= max(_FAR_FROM_ZERO, 3 * noise / np.sqrt(count.mean())):
        return ""
    return (
        f"Are the values of {series.name} ratios to time 0? There they are typically {typical:.2g} away from "
        "0. For levels, or ratios to a common reference, give --scale log2."
    )


def _strain_questions(data: Expression, series: Condition) -> list[str]:
    if not series.perturbed:
        return []
    wild_types = [other for other in data.conditions if not other.perturbed]
    usual = _log_level(data, wild_types) if wild_types else np.full(len(data.genes), np.nan)
    hidden = data.against_own_start(series)  # background over background is 1
    if hidden or (data.scale.relative and not wild_types):
        usual = np.zeros(len(data.genes))
    change = dict(zip(data.genes, _log_level(data, [series]) - usual, strict=True))
    found = []
    if not hidden and (present := [g for g in series.deleted if change.get(g, np.nan) > -_LEAST_LOSS]):
        found.append(
            f"Is {listing(present)} really deleted in {series.name}? It is expressed at over half of the "
            "wild type's level. Check that the samples are not swapped."
        )
    return found + [
        f"Is {one.gene} really {one.how} in {series.name}? Its measurements do not show it. Check the "
        f"samples or, if the assay misses the change, state the fold, as in {one.gene}*{4**one.direction:g}."
        for one in series.forced
        if one.fold is None and change.get(one.gene, np.nan) * one.direction <= 0
    ]


def _log_level(data: Expression, conditions: list[Condition]) -> Floats:
    """Each gene's mean in log2 units, after time 0 where there are such samples."""
    values = np.hstack([one.values[:, (one.times > 0) | (one.times.max() == 0)] for one in conditions])
    mean = np.ma.masked_invalid(values).mean(axis=1).filled(np.nan)
    return mean if data.scale.logged else np.log2(np.maximum(mean, 1e-300))


@dataclass(frozen=True, eq=False)
class InputSummary:
    """A summary of sound input, as it would be fitted. A part that was not given is None."""

    network: Network | None = None
    expression: Expression | None = None
    parameters: ParameterTable | None = None
    questions: tuple[str, ...] = ()  # about what is probably a mistake
    latent: tuple[str, ...] | None = None  # the regulators that would act through an activity
    common_names: CommonNames = field(default_factory=CommonNames)

    def __str__(self) -> str:
        lines = []
        if self.network:
            edges = self.network.edges
            lines += [
                f"Network: {len(self.network.genes):,} genes and {len(edges):,} edges, "
                f"from {len({regulator for regulator, _ in edges}):,} regulators",
                *(f"  {regulator} regulates {target}" for regulator, target in edges[:3]),
            ]
        if data := self.expression:
            lines.append(f"Expression: {len(data.genes):,} genes, on the scale {data.scale}")
            lines += [_described(series, data.time_unit) for series in data.conditions[:_MOST_CONDITIONS]]
            if more := data.conditions[_MOST_CONDITIONS:]:
                lines.append(f"  and {len(more):,} more conditions")
        if self.network and self.latent:
            rest = " The others act through their mRNA." * (
                len(self.latent) < len({*dict(self.network.edges)})
            )
            lines.append(
                f"These regulators would get an unmeasured activity: {listing(self.latent, 5)}.{rest}"
            )
        elif self.latent is not None:
            lines.append("No regulator would get an unmeasured activity: each acts through its mRNA.")
        if (table := self.parameters) is not None:
            lines.append("Parameters:")
            for kind in dict.fromkeys(table.kind.tolist()):
                free = table.free[table.kind == kind]
                lines.append(f"  {kind}: {free.sum():,} to estimate, {(~free).sum():,} held")
        if self.questions:
            lines += ["Please check:", *(f"  {question}" for question in self.questions)]
        return self.common_names.in_text("\n".join(lines))


@takes(CheckOptions)
def check(network: Table = None, expression: Table = None, **options: Unpack[CheckOptions]) -> InputSummary:
    """Take what `fit` takes, or expression data alone, and raise an `InputError` with every fault in it."""
    if network is None:
        refuse_unused(options, declared(ExpressionInputs), "Add --network")
        data = read_expression(expression, **only(ExpressionInputs, options))
        data = corrected(with_signed_scale(data, options["scale"]))
        return InputSummary(expression=data, questions=tuple(data_questions(data)))
    study, _ = gather(network, expression, **only(FitInputs, options))
    kinetics = options["kinetics"]
    if study.latent:
        table = None
    elif kinetics in (None, RIDGE.kinetics) and is_regression(study, choose_method(study, None)):
        table = coefficients(study, intercept=True)
    else:
        table = pose(replace(study, kinetics=kinetics or study.kinetics)).table
    questions = (*data_questions(study.expression), *rate_questions(study))
    return InputSummary(
        study.network, study.expression, table, questions, study.latent, CommonNames(study.common_names)
    )


def check_network(network: Table, options: CheckOptions) -> InputSummary:
    """A network with no data."""
    refuse_unused(options, declared(NetworkLayout), "Add --expression")
    return InputSummary(read_network(network, **only(NetworkLayout, options)))


def refuse_unused(options: CheckOptions, usable: Container[str], advice: str) -> None:
    if idle := [flag for name, flag in given(CheckOptions, options).items() if name not in usable]:
        raise InputError(f"{advice}, or leave out: {listing(idle)}.")


def write_samples(
    expression: Sources,
    path: str | PathLike[str],
    *,
    layer: str | None = None,
    overwrite: bool = False,
    inputs: Iterable[Path] = (),
) -> pd.DataFrame:
    """Write a sample sheet as CSV, with what the samples' names and descriptions state filled in."""
    path = Path(path)
    if path.suffix.casefold() in (".xlsx", ".xls", ".ods", ".tsv", ".gz"):
        raise InputError(f"The sample sheet is written as CSV. Name it {path.with_suffix('.csv')}.")
    inputs = [*inputs, *files_among(*each_source(expression))]
    with new_file(path, "sample sheet", overwrite, inputs) as staging:
        sheet = sample_template(expression, layer)
        write_csv(sheet, staging)
    return sheet


def _described(condition: Condition, unit: str | None) -> str:
    times = [f"{time:g}" for time in np.unique(condition.times)]
    if len(times) > _MOST_TIMES:
        when = f"{len(times):,} times, {times[0]} to {times[-1]} {unit or ''}".rstrip()
    else:
        when = f"{', '.join(times)} {unit}" if unit else f"times {', '.join(times)}"
    parts = [f"{len(condition.times):,} samples at {when}"]
    if np.isinf(condition.times).all():
        parts = [f"{plural(len(condition.times), 'sample')} at steady state"]
    if condition.stimulus:
        window = "from {:g} to {:g}".format(*condition.stimulus)
        parts.append(" ".join(filter(None, ["stimulus", condition.treatment, window, unit])))
    parts += map(str, condition.forced)
    if condition.corrected_by:
        parts.append(f"less the change of {condition.corrected_by}")
    if condition.control:
        parts.append(f"compared with {condition.control}")
    if missing := np.isnan(condition.values).sum():
        parts.append(f"{missing:,} of {condition.values.size:,} values missing")
    if condition.deleted:
        parts.append(f"{listing(condition.deleted)} deleted; baseline {condition.baseline}")
    return f"  {condition.name}: {'; '.join(parts)}"
