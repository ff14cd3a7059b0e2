"""`grnfit.check`: read the input as a fit would, and say what is wrong with it or how it was understood."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from grnfit.dynamics.api import choose_method, is_regression
from grnfit.dynamics.doubts import data_doubts, rate_doubts
from grnfit.dynamics.options import CheckOptions
from grnfit.errors import InputError, listing, plural
from grnfit.experiment import Condition, Expression
from grnfit.experiment.corrections import corrected
from grnfit.inference.methods import RIDGE
from grnfit.inference.posing import pose
from grnfit.inference.regression.api import coefficients
from grnfit.model.parameters import ParameterTable
from grnfit.network import Network
from grnfit.options import declared, given, only, takes
from grnfit.reading.expression import Sources, read_expression
from grnfit.reading.expression.merge import each_source
from grnfit.reading.expression.scales import with_signed_scale
from grnfit.reading.expression.template import sample_template
from grnfit.reading.inputs import gather
from grnfit.reading.networks import read_network
from grnfit.reading.options import ExpressionInputs, NetworkLayout, StudyInputs, Table
from grnfit.reading.provenance import files_among
from grnfit.writing.csv_files import write_csv
from grnfit.writing.folders import new_file

_MOST_CONDITIONS = 20


@dataclass(frozen=True, eq=False)
class Understood:
    """Sound input, as it would be fitted. A part that was not given is None."""

    network: Network | None = None
    expression: Expression | None = None
    parameters: ParameterTable | None = None
    questions: tuple[str, ...] = ()  # about what is probably a mistake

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
        if (table := self.parameters) is not None:
            lines.append("Parameters:")
            for kind in dict.fromkeys(table.kind.tolist()):
                free = table.free[table.kind == kind]
                lines.append(f"  {kind}: {free.sum():,} to estimate, {(~free).sum():,} held")
        if self.questions:
            lines += ["Please check:", *(f"  {question}" for question in self.questions)]
        return "\n".join(lines)


@takes(CheckOptions)
def check(network: Table = None, expression: Table = None, **options: Unpack[CheckOptions]) -> Understood:
    """Take what `fit` takes, or expression data alone, and raise an `InputError` with every fault in it."""
    if network is None:
        refuse_unused(options, declared(ExpressionInputs), "Add --network")
        data = read_expression(expression, **only(ExpressionInputs, options))
        data = corrected(with_signed_scale(data, options["scale"]))
        return Understood(expression=data, questions=tuple(data_doubts(data)))
    study, _ = gather(network, expression, **only(StudyInputs, options))
    kinetics = options["kinetics"]
    if kinetics in (None, RIDGE.kinetics) and is_regression(study, choose_method(study, None)):
        table = coefficients(study, intercept=True)
    else:
        table = pose(replace(study, kinetics=kinetics or study.kinetics)).table
    questions = (*data_doubts(study.expression), *rate_doubts(study))
    return Understood(study.network, study.expression, table, questions)


def check_network(network: Table, options: CheckOptions) -> Understood:
    """A network with no data."""
    refuse_unused(options, declared(NetworkLayout), "Add --expression")
    return Understood(read_network(network, **only(NetworkLayout, options)))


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
    times = listing(f"{time:g}" for time in np.unique(condition.times))
    parts = [f"{len(condition.times):,} samples at {f'{times} {unit}' if unit else f'times {times}'}"]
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
