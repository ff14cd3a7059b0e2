"""The time courses of one or more tables, as one `Expression`."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.expression import Condition, Expression
from grnfit.io.expression.layouts import read_courses
from grnfit.io.expression.samples import Course, split_genes
from grnfit.io.names import Spellings, name_key
from grnfit.io.tables import Source, read_table
from grnfit.io.tables.sources import path_of
from grnfit.io.times import SECONDS, finest

Sources: TypeAlias = "Source | Sequence[Source]"
Deletions: TypeAlias = Mapping[Any, str | Iterable[str]]  # keyed by a file, or by a condition's name


@dataclass(frozen=True)
class Measurements:
    """Expression, with what only its files know."""

    expression: Expression
    time_unit: str | None = None
    files: tuple[tuple[Path, str], ...] = ()  # (file, a condition read from it)


def read_expression(
    source: Sources, *, deleted: Deletions | None = None, series_are_replicates: bool = False
) -> Expression:
    """Read one or more expression tables, and merge them on their genes' names.

    `deleted` maps a file or a condition to the gene or genes deleted in it. Where a time column starts over,
    each series is a condition of its own unless `series_are_replicates`.
    """
    return with_deletions(read_measurements(source, series_are_replicates), deleted or {}).expression


def each_source(source: Any) -> list[Any]:
    return list(source) if isinstance(source, Sequence) and not isinstance(source, str) else [source]


def read_measurements(source: Sources, series_are_replicates: bool) -> Measurements:
    sources = each_source(source)
    if not sources:
        raise InputError("No expression table was given.")
    faults = Faults()
    named: dict[str, list[Course]] = {}
    files = []
    for one, stem in zip(sources, _stems(sources), strict=True):
        with faults.collecting():
            table = read_table(one, "expression" if len(sources) == 1 else f"expression ({stem})")
            for course in read_courses(table, series_are_replicates=series_are_replicates):
                name = (course.label or stem) + (f" {course.series}" if course.series else "")
                name = Spellings(named).find(name) or name
                named.setdefault(name, []).append(course)
                if path := path_of(one):
                    files.append((path, name))
    faults.raise_if_any()

    courses = [course for parts in named.values() for course in parts]
    units = {course.unit for course in courses}
    unit = finest(units)
    if len(units - {None}) > 1:
        if None in units:
            raise InputError(
                "The expression tables use several units of time, so each needs to state its own."
            )
        notices.warning(f"The expression tables use several units of time. All were converted to {unit}.")
    genes = Spellings(gene for course in courses for gene in course.genes)
    conditions = tuple(_condition(name, parts, genes, unit) for name, parts in named.items())
    return Measurements(Expression(genes.names, conditions), unit, tuple(files))


def _stems(sources: list[Any]) -> list[str]:
    """A name for each source: its file's stem, with the folder or the extension where stems are alike."""
    paths = [path_of(source) for source in sources]
    for path, count in Counter(path.resolve() for path in paths if path).items():
        if count > 1:
            raise InputError(f"{path} is given {count} times. Give each expression table once.")
    stems = [
        Path(path.name.removesuffix(".gz")).stem if path else f"condition {number}"
        for number, path in enumerate(paths, start=1)
    ]
    alike = [path for path, stem in zip(paths, stems, strict=True) if path and stems.count(stem) > 1]
    shared = os.path.commonpath([path.absolute() for path in alike]) if alike else ""
    return [
        path.absolute().relative_to(shared).as_posix() if path and path in alike else stem
        for path, stem in zip(paths, stems, strict=True)
    ]


def _condition(name: str, parts: list[Course], genes: Spellings, unit: str | None) -> Condition:
    if len({frozenset(map(name_key, part.deleted)) for part in parts}) > 1:
        raise InputError(f"The expression tables disagree on what is deleted in condition {name}.")
    if len(parts) > 1:
        notices.warning(f"Condition {name} is in {len(parts)} tables. Their samples were pooled.")
    position = {gene: row for row, gene in enumerate(genes.names)}
    times, blocks = [], []
    for part in parts:
        times.append(part.times * (SECONDS[part.unit] / SECONDS[unit] if part.unit and unit else 1))
        blocks.append(np.full((len(position), len(part.times)), np.nan))
        blocks[-1][[position[gene] for gene in genes.respell(part.genes)]] = part.values
    return Condition(name, np.concatenate(times), np.hstack(blocks), tuple(genes.respell(parts[0].deleted)))


def with_deletions(measurements: Measurements, deleted: Deletions) -> Measurements:
    expression = measurements.expression
    conditions = {condition.name: condition for condition in expression.conditions}
    genes, faults = Spellings(expression.genes), Faults()
    for key, given in deleted.items():
        names = _conditions_meant(str(key), measurements)
        if not names:
            faults.add(
                f"--deleted names {key}, which is neither an expression file nor a condition. "
                f"The conditions are: {listing(conditions)}."
            )
        added = genes.respell(split_genes(given) if isinstance(given, str) else list(given))
        for name in names:
            together = tuple(dict.fromkeys([*conditions[name].deleted, *added]))
            conditions[name] = replace(conditions[name], deleted=together)
    faults.raise_if_any()
    return replace(measurements, expression=replace(expression, conditions=tuple(conditions.values())))


def _conditions_meant(key: str, measurements: Measurements) -> list[str]:
    if name := Spellings(condition.name for condition in measurements.expression.conditions).find(key):
        return [name]
    wanted = Path(key).expanduser().resolve()
    matches = [(path, name) for path, name in measurements.files if path.resolve() == wanted]
    matches = matches or [(path, name) for path, name in measurements.files if key in (path.name, path.stem)]
    if len({path for path, _ in matches}) > 1:
        raise InputError(f"--deleted names {key}, which fits several expression files. Give its whole path.")
    return [name for _, name in matches]
