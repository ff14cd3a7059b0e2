"""The user's settings for parameters: starts, fixed values, bounds and prior means."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from grnfit.errors import Faults, InputError, listing, notices, suggestion
from grnfit.expression import Expression
from grnfit.expression.parameters import Kind, Parameter
from grnfit.network import Network
from grnfit.reading.names import Spellings
from grnfit.reading.naming import NameResolver
from grnfit.reading.tables import MISSING, Source, Table, path_of, read_table, words

_NAMES = ("gene", "target", "regulator", "condition")
_NUMBERS = ("value", "lower", "upper", "prior_mean")
_COLUMNS = ("kind", *_NAMES, "fixed", *_NUMBERS)
_PER_GENE = set(Kind.all()) - {"weight"}
_REMARKS = ("note", "comment", "remark")
_SWITCHES = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "x", "fixed"), True),
    **dict.fromkeys(("0", "false", "f", "no", "n", "free"), False),
}


def read_parameters(source: Source) -> tuple[Parameter, ...]:
    """A setting for each row. An empty name matches every parameter, and an empty value keeps the default."""
    table = read_table(source, "parameters")
    header = table.header_row(lambda cell: words(cell) == "kind")
    if header is None:
        raise InputError(f"{table.name} needs a header with 'kind' and any of: {', '.join(_COLUMNS[1:])}.")
    table = table.starting_at(header).headed()
    faults = Faults()
    columns = _columns(table, faults)
    fields: dict[str, list[Any]] = {"kind": _kinds(table, columns["kind"], faults)}
    for name, column in columns.items():
        if name in _NAMES:
            fields[name] = [None if cell in ("", "NA") else cell for cell in table.column(column)]
        elif name in _NUMBERS:
            numbers = table.columns([column]).values(faults, finite=name not in ("lower", "upper"))
            fields[name] = [None if math.isnan(number) else number for number in numbers[:, 0].tolist()]
        elif name == "fixed":
            fields[name] = switches(table, column, faults)

    settings = []
    for row in range(len(table)):
        given = {name: cells[row] for name, cells in fields.items()}
        target = given.pop("target", None)
        setting = Parameter(**{**given, "gene": given.get("gene") or target})
        problems = {
            "gene and target differ. Keep one": target and target != setting.gene,
            "only a weight has a regulator": setting.regulator and setting.kind in _PER_GENE,
            "the lower bound is above the upper one": _descending(setting.lower, setting.upper),
            "the value is outside its bounds": _descending(setting.lower, setting.value, setting.upper),
        }
        if found := next((problem for problem, applies in problems.items() if applies), None):
            faults.add(f"{table.name}, {table.line(row)}: {found}.")
        settings.append(setting)
    faults.raise_if_any()
    return tuple(settings)


def switches(table: Table, column: int, faults: Faults) -> list[bool | None]:
    """A column of yes or no, with None where it is empty."""
    numbers = table.numbers[:, column]
    cells = [
        cell.casefold() if np.isnan(number) else f"{number:g}"
        for cell, number in zip(table.column(column), numbers, strict=True)
    ]
    odd = [row for row, cell in enumerate(cells) if cell not in _SWITCHES and cell not in MISSING]
    table.report_rows(faults, odd, column, "'{cell}' is neither yes (1, true) nor no (0, false).")
    return [_SWITCHES.get(cell) for cell in cells]


def _descending(*numbers: float | None) -> bool:
    given = [number for number in numbers if number is not None]
    return given != sorted(given)


def _columns(table: Table, faults: Faults) -> dict[str, int]:
    """An unknown heading is a fault: a mistyped 'fixed' would otherwise free the parameter."""
    found = {name: column for name in _COLUMNS if (column := table.find_column([words(name)])) is not None}
    for column, heading in enumerate(table.headings):
        if not heading:
            table.leave_out([column], faults)
        elif column not in found.values() and words(heading).removesuffix("s") not in _REMARKS:
            hint = suggestion(heading, _COLUMNS) or f" Choose from: {', '.join(_COLUMNS)}, note."
            faults.add(f"{table.heading_place(column)}: unknown heading '{heading}'.{hint}")
    return found


def _kinds(table: Table, column: int, faults: Faults) -> list[str]:
    kinds = [words(cell) for cell in table.column(column)]
    problem = f"'{{cell}}' is not a kind of parameter. Choose from: {listing(Kind.all())}."
    table.report_rows(
        faults, (row for row, kind in enumerate(kinds) if kind not in Kind.all()), column, problem
    )
    return kinds


def read_settings(parameters: Any) -> tuple[Parameter, ...]:
    if parameters is None:
        return ()
    if path_of(parameters) or hasattr(parameters, "iloc"):
        return read_parameters(parameters)
    settings = tuple(parameters) if isinstance(parameters, Iterable) else (parameters,)
    if not all(isinstance(setting, Parameter) for setting in settings):
        raise InputError("Give the parameters as a file, a data frame or a list of grnfit.Parameter.")
    return settings


def named_settings(
    settings: tuple[Parameter, ...],
    network: Network,
    naming: NameResolver,
    data: Expression | None,
    faults: Faults,
) -> tuple[Parameter, ...]:
    """In the spelling of the network's genes and the data's conditions."""
    given = (name for one in settings for name in (one.gene, one.regulator) if name)
    genes = naming.renamed(given, "the parameter settings")
    conditions = Spellings(condition.name for condition in (data.conditions if data else ()))
    named = []
    for one in settings:
        gene, regulator = (name and genes[name] for name in (one.gene, one.regulator))
        condition = conditions.find(one.condition) if one.condition and data else one.condition
        fault = f"The setting for '{one.label}' names"
        for name in (one.gene, one.regulator):
            if name and genes[name] not in network.regulators:
                faults.add(f"{fault} {name}, which is not in the network.{suggestion(name, network.genes)}")
        if one.condition and not condition:
            hint = suggestion(one.condition, conditions.names)
            faults.add(f"{fault} {one.condition}, which is not a condition.{hint}")
        named.append(replace(one, gene=gene, regulator=regulator, condition=condition))
    return tuple(named)


def settings_in_use(settings: tuple[Parameter, ...], network: Network) -> list[Parameter]:
    kept = {None, *network.genes}
    if idle := [setting.label for setting in settings if not {setting.gene, setting.regulator} <= kept]:
        notices.warning(f"These settings are for genes that were left out, and do nothing: {listing(idle)}.")
    return [setting for setting in settings if {setting.gene, setting.regulator} <= kept]
