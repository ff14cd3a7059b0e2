"""Experimental design from a sample sheet: interventions, controls, batches and a shared time 0."""

import re
import shlex
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from grnfit.errors import Faults, InputError, listing, notices, suggestion
from grnfit.expression import Condition
from grnfit.expression.measurements import Forced
from grnfit.numerics import Floats, Ints
from grnfit.reading.expression import samples
from grnfit.reading.expression.samples import ConditionRows, Intervention
from grnfit.reading.headings import (
    BATCH,
    CONDITION,
    CONTROL,
    DOSE,
    KNOCKDOWN,
    OVEREXPRESSED,
    REPLICATE,
    STIMULUS,
)
from grnfit.reading.names import Spellings, name_key, positions
from grnfit.reading.stimulus import read_treatment
from grnfit.reading.tables import MISSING, Table, parse_number, words

_NOTHING = MISSING | {"no", "wt", "wild type", "wild-type"}


def design_columns(table: Table) -> list[int]:
    roles = DOSE, STIMULUS, OVEREXPRESSED, KNOCKDOWN, CONTROL, BATCH
    return [column for role in roles for column in role.columns(table)]


def designed_groups(table: Table, times: Floats, faults: Faults) -> list[ConditionRows]:
    """The sheet's conditions. Samples that were treated differently are never of one."""
    doing = [column for role in (STIMULUS, OVEREXPRESSED, KNOCKDOWN) for column in role.columns(table)]
    groups = samples.groups(table, faults)
    named = bool(CONDITION.columns(table))
    for column in doing:
        groups = [part for group in groups for part in _split(table, column, group, times, named, faults)]
    for column in DOSE.columns(table):
        # A dose that only follows the time, as 0 does at time 0, tells no samples apart.
        cells = table.column(column)
        groups = [
            part
            for group in groups
            for part in (
                _split(table, column, group, times, False, faults)
                if len({(times[row], cells[row]) for row in group.rows}) > len(set(times[group.rows]))
                else [group]
            )
        ]
    for at, group in enumerate(groups):
        with faults.collecting():
            groups[at] = replace(group, intervention=_intervention(table, group))
    return groups


def _split(
    table: Table, column: int, group: ConditionRows, times: Floats, named: bool, faults: Faults
) -> list[ConditionRows]:
    cells, rows = table.column(column), group.rows
    members = {key: rows[at] for key, at in positions(name_key(cells[row]) for row in rows).items()}
    blank = members.get("", rows[:0])
    if len(members) == 1:
        return [group]
    if named and len(members) == 2 and blank.size:
        # It may be written once for its condition, or only once the treatment has begun.
        if len(blank) < len(rows) - 1 and times[blank].any():
            faults.add(
                f"{table.name}: '{table.headings[column]}' is filled in for only some samples of "
                f"{group.label}. Fill in the others, with none where it does not apply."
            )
        return [group]
    prefix = "" if column in STIMULUS.columns(table) else f"{table.headings[column]} "
    return [
        replace(group, label=f"{group.label} {prefix}{cells[own[0]] or 'none'}".strip(), rows=own)
        for own in members.values()
    ]


def _intervention(table: Table, group: ConditionRows) -> Intervention:
    def stated(column: int | None) -> str:
        cells = [] if column is None else table.rows(group.rows).column(column)
        distinct = {name_key(cell): cell for cell in cells if cell}
        if column is not None and len(distinct) > 1:
            raise InputError(
                f"{table.name}: the rows of condition {group.label} disagree on '{table.headings[column]}' "
                f"({listing(distinct.values())}). Give each its own condition."
            )
        return next(iter(distinct.values()), "")

    forced: list[Forced] = []
    for column in (*OVEREXPRESSED.columns(table), *KNOCKDOWN.columns(table)):
        heading = table.headings[column]
        how = "induced" if "induc" in heading.casefold() else "overexpressed"
        how = "knocked down" if KNOCKDOWN.fits(heading, table.request) else how
        forced += _forced(stated(column), how, table.name)
    genes = [name_key(gene) for gene in (*group.deleted, *(one.gene for one in forced))]
    if len(set(genes)) < len(genes):
        raise InputError(
            f"{table.name}: in condition {group.label}, one gene is changed in two ways. Keep one."
        )
    treatments = [at for at in CONDITION.columns(table) if words(table.headings[at]) == "treatment"]
    treatment, window = stated(next(iter(treatments), None)), None
    if (stimulus := STIMULUS.column(table)) is not None:
        name, window = read_treatment(stated(stimulus), table.name)
        treatment = name or treatment
    control = stated(CONTROL.column(table))
    if control.casefold() in (MISSING - {"none"}) | {"no"} or name_key(control) == name_key(group.label):
        control = ""
    return Intervention(tuple(forced), treatment, window, control)


def _forced(cell: str, how: Any, where: str) -> list[Forced]:
    """From 'GENE', or 'GENE*FOLD'."""
    found = []
    for text in () if cell.casefold() in _NOTHING else samples.split_genes(cell):
        gene, star, fold = map(str.strip, text.partition("*"))
        one = Forced(gene, how, parse_number(fold) if star else None)
        if one.fold is not None and not (0 < one.fold < np.inf and (one.fold - 1) * one.direction > 0):
            wanted = "above 1" if one.direction > 0 else "between 0 and 1"
            raise InputError(
                f"{where}: '{text}' needs a fold {wanted} for a gene that is {how}, as in "
                f"{gene}*{4**one.direction:g}."
            )
        found.append(one)
    return found


def batches(table: Table, faults: Faults) -> list[tuple[str, ...]]:
    """Per row, its level of each factor. It is empty if there is no such column."""
    factors = [
        [f"{table.headings[column]} {name_key(cell)}" for cell in table.names(column, faults, "batch")]
        for column in BATCH.columns(table)
    ]
    return list(zip(*factors, strict=True))


def question_other_columns(
    table: Table,
    known: Collection[int | None],
    groups: Sequence[ConditionRows],
    times: Floats,
    faults: Faults,
) -> None:
    """Samples are replicates only if nothing in the sheet tells them apart."""
    sets = [
        group.rows[times[group.rows] == time] for group in groups for time in np.unique(times[group.rows])
    ]
    sets = [rows for rows in sets if rows.size > 1]
    marks = [table.column(column) for role in (REPLICATE, BATCH) for column in role.columns(table)]
    numbered = bool(marks) and _distinct(list(zip(*marks, strict=True)), sets) == sum(map(len, sets))
    for column, heading in enumerate(table.headings):
        if column in known or not heading:
            continue
        cells = [cell.casefold() for cell in table.column(column)]
        differing = next((rows for rows in sets if len({cells[row] for row in rows}) > 1), None)
        if differing is None:
            continue
        # A name or a measure of each single sample makes no groups.
        is_measure = np.isfinite(table.numbers[:, column]).all() and 2 * len(set(cells)) > len(cells)
        by_number = _distinct([re.sub(r"\d+", "", cell) for cell in cells], sets) == len(sets)
        is_name = len(set(cells)) == len(cells) and (numbered or by_number)
        # A description is free text, so only words that some of the samples share make groups.
        said = ([cells[row] for row in rows if cells[row]] for rows in sets)
        is_remark = words(heading) == "description" and not any(1 < len(set(one)) < len(one) for one in said)
        doses = list(map(samples.doses_in, cells))
        is_dose = _distinct(doses, sets) > len(sets) if any(doses) else samples.may_be_dose(table, column)
        if (is_measure or is_name or is_remark) and not is_dose:
            continue
        differing = next((rows for rows in sets if len({doses[row] for row in rows}) > 1), differing)
        shown = listing(dict.fromkeys(table.rows(differing).column(column)), 3)
        faults.add(
            f"{table.name}: samples of one condition and time differ in '{heading}' ({shown}). "
            + (
                "Add a column 'dose' that holds only the amount"
                if is_dose and any(doses) and list(map(name_key, cells)) != list(map(name_key, doses))
                else f"If those are conditions, give {samples.as_condition(table, heading)}"
            )
            + f". Otherwise give --column batch={shlex.quote(heading)} or ignore={shlex.quote(heading)}."
        )


def _distinct(cells: Sequence[object], sets: list[Ints]) -> int:
    return sum(len({cells[row] for row in rows}) for rows in sets)


def with_control(conditions: tuple[Condition, ...], control: str) -> tuple[Condition, ...]:
    """As if a sheet had this in every cell of its column `control`."""
    if any(series.control or series.corrected_by for series in conditions):
        raise InputError("The sample sheet names the controls already, so leave out --control.")
    found = _with_named_controls(tuple(replace(series, control=control) for series in conditions))
    names = [series.name for series in found]
    if {series.control for series in found} - {"", *names} or len(names) < 2:
        raise InputError(
            f"--control {control} must name one of several conditions, and the data have: {listing(names)}."
            f"{suggestion(control, names) * (len(names) > 1)}"
        )
    return found


def with_shared_starts(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
    """An arm with no time 0 takes that of its control, or of a condition that has nothing else."""
    conditions, found, lenders = _with_named_controls(conditions), [], set()
    for series in conditions:
        if 0 < series.times.min() < np.inf and (lender := _lender(series, conditions)):
            notices.warning(f"{series.name} starts from the samples of {lender.name} at time 0.")
            lenders.add(lender.name)
            is_spent = series.control == lender.name and not lender.times.any()
            series = replace(series.starting_from(lender), control="" if is_spent else series.control)
        found.append(series)
    return tuple(series for series in found if series.name not in lenders or series.times.any())


def _lender(series: Condition, conditions: tuple[Condition, ...]) -> Condition | None:
    alike = [one for one in conditions if one.times.min() == 0 and _at_start(one) == _at_start(series)]
    lenders = (
        [one for one in alike if one.name == series.control]
        or [one for one in alike if not one.times.any()]
        or [one for one in alike if one.control == series.name]
    )
    if len({one.values[:, one.times == 0].tobytes() for one in lenders}) > 1:
        raise InputError(
            f"{series.name} has no time 0, and could start from {listing(one.name for one in lenders)}. List "
            "its samples at time 0 under it too: a sample may have a row for each condition."
        )
    return next(iter(lenders), None)


def _at_start(series: Condition) -> set[object]:
    return {*series.deleted, *(one for one in series.forced if not one.sudden)}


def _with_named_controls(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
    """Controls and treatments in one spelling. A control may be named by its treatment, within a strain."""
    names = Spellings(series.name for series in conditions)
    treatments = Spellings(series.treatment for series in conditions)

    def control(series: Condition) -> str:
        if not series.control or (name := names.find(series.control)):
            return "" if not series.control or name == series.name else str(name)
        strain = name_key(series.name.replace(series.treatment, series.control))
        meant = [one.name for one in conditions if series.treatment and name_key(one.name) == strain]
        unknown = "" if series.control.casefold() == "none" else series.control
        return unknown if not meant else "" if meant[0] == series.name else meant[0]

    return tuple(
        replace(series, control=control(series), treatment=treatments.find(series.treatment) or "")
        for series in conditions
    )
