"""Tables of differential expression, as DESeq2, limma, edgeR and scanpy write them."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, product
from typing import Any

import numpy as np
from scipy.special import ndtri

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.expression import Condition, Expression
from grnfit.expression.design import Statistics
from grnfit.expression.study import Study
from grnfit.network import Network
from grnfit.numerics import Floats
from grnfit.options import given
from grnfit.reading.experiment import files_among, read_experiment
from grnfit.reading.expression.datasets import each_source
from grnfit.reading.expression.merge import LARGEST_LOG2, joined, source_names
from grnfit.reading.gene_labels import count_known, row_genes, usable_rows
from grnfit.reading.headings import (
    CHANGE,
    CONTRAST,
    ERROR,
    GENE,
    IGNORED,
    P_VALUE,
    SQUARED_STATISTIC,
    STATISTIC,
)
from grnfit.reading.names import name_key, positions, repeats
from grnfit.reading.options import GenomeInputs
from grnfit.reading.tables import NO_REQUEST, Request, Source, Table, read_table

_ROLES = CHANGE, ERROR, STATISTIC, SQUARED_STATISTIC, P_VALUE
_USABLE = "column", "orientation", "names", "signs"
_ENOUGH_GENES = 30  # to judge a table by its values
_SELECTED_P = 0.2  # a whole genome has genes with a larger p-value


def read_statistics(
    network: "Source | Network", statistics: Any, options: GenomeInputs
) -> tuple[Study, Statistics]:
    """`statistics` is a file or a data frame, a list of them, or a mapping from contrasts' names to them."""
    if idle := [flag for name, flag in given(GenomeInputs, options).items() if name not in _USABLE]:
        raise InputError(
            f"These options describe samples, so leave them out with --statistics: {listing(idle)}."
        )
    is_named = isinstance(statistics, Mapping)
    sources = list(statistics.values()) if is_named else each_source(statistics)
    if not sources:
        raise InputError("No table of statistics was given.")
    labels = list(map(str, statistics)) if is_named else source_names(sources, "contrast")
    study = read_experiment(network, partial(_read_tables, sources, labels), options, genome=True)

    data = study.genome
    changes, errors, unexpressed = np.stack([one.values for one in data.conditions], axis=2).transpose(
        1, 0, 2
    )
    silent, genes = np.fmin.reduce(unexpressed, axis=1) == 1, np.array(data.genes, dtype=object)
    labels = [one.name for one in data.conditions]
    found = Statistics(
        tuple(genes[~silent]), tuple(labels), changes[~silent], errors[~silent], tuple(genes[silent])
    )
    conditions = (
        Condition(name, np.array([np.inf]), found.changes[:, [at]]) for at, name in enumerate(labels)
    )
    files = tuple(dict.fromkeys((*study.files, *files_among(*sources))))
    return replace(study, genome=Expression(found.genes, tuple(conditions)), files=files), found


def _read_tables(sources: list[Any], labels: list[str], request: Request) -> Expression:
    """A condition for each contrast, holding its three `_estimates`, so that names are matched once."""
    faults, parts = Faults(), []
    for source, label in zip(sources, labels, strict=True):
        with faults.collecting():
            table = read_table(
                source, "statistics" if len(sources) == 1 else f"statistics ({label})", request
            )
            table = table.starting_at(CHANGE.row(table) or 0).headed()
            # R writes no heading above the names of rows, which are text or whole numbers.
            if table.lacks_corner and not (table.numbers[:, 0] % 1 > 0).any():
                table = table.with_corner()
            column = CONTRAST.column(table)
            groups = positions(
                [""] * len(table) if column is None else table.names(column, faults, "contrast")
            )
            for group, rows in groups.items():
                name = f"{label} {group}".strip() if len(sources) > 1 else group or label
                parts.append(_contrast(table.rows(rows), name, column))
    names = [part.conditions[0].name for part in parts]
    if twice := [names[at] for at in repeats(names, name_key)]:
        faults.add(f"Several contrasts are named {listing(twice)}. Give each its own name.")
    faults.raise_if_any()
    return joined(parts)


def _contrast(table: Table, name: str, group: int | None) -> Expression:
    faults, columns = Faults(), [role.column(table) for role in _ROLES]
    chosen = [bool(role.chosen(table.headings, table.request)) for role in _ROLES]
    if is_settled := chosen[0] and any(chosen[1:]):  # the other columns may be of another contrast
        columns = [column if is_chosen else None for column, is_chosen in zip(columns, chosen, strict=True)]
    used = [column for column in columns if column is not None]
    if columns[0] is None or len(used) < 2:
        raise InputError(
            f"{table.name} needs a column of log2 changes (log2FoldChange, logFC or logfoldchanges), and one "
            "that shows their errors (lfcSE, stat, t, scores, F, LR or an unadjusted p-value). It has "
            f"{listing(filter(None, table.headings), 10)}. For other headings, give {CHANGE.advice}, and "
            "error=, statistic= or p-value= in the same way."
        )
    # Of several kinds of name, the one that the network uses most. R's names of rows may be numbers.
    naming = [at for at in range(table.width) if table.is_text(at) or not (at or table.headings[0])]
    naming = GENE.chosen(table.headings, table.request) or [*GENE.ranked(table), *naming]
    if not (naming := [at for at in naming if at not in (group, *used)]):
        raise InputError(f"{table.name} has no column of gene names. Add one, or give {GENE.advice}.")
    gene = max(naming, key=partial(count_known, table))
    if not is_settled:
        _refuse_contrasts_beside(table)
    _refuse_stacked_contrasts(table, gene)
    table = usable_rows(table, gene, used)
    table.leave_out([at for at, heading in enumerate(table.headings) if not heading and at != gene], faults)
    genes, values = row_genes(table, gene, faults), _estimates(table, columns, faults)
    faults.raise_if_any()
    if np.isnan(values[:, 1]).all():
        raise InputError(f"{table.name}: no gene has both a change and a measure of its error in {name}.")
    return Expression(tuple(genes), (Condition(name, np.full(3, np.inf), values),))


def _refuse_contrasts_beside(table: Table) -> None:
    """As in logFC.1 and P.Value.1. A column that is ignored but also chosen is still in doubt."""
    headings = table.headings
    ignored = set(IGNORED.columns(table)) - set(CHANGE.columns(table))
    changes, *tests = ([headings[at] for at in role.among(headings, NO_REQUEST)] for role in _ROLES)
    for change, other in product(changes, headings):
        if other == change or change not in other or headings.index(other) in ignored:
            continue
        if any(other.replace(change, test) in headings for test in chain(*tests)):
            raise InputError(
                f"{table.name} has contrasts side by side ('{change}' and '{other}'). Give each as a file of "
                f"its own, or keep only the first with --column ignore={shlex.quote(other)}. For another, "
                f"give {CHANGE.advice}, and error=, statistic= or p-value= in the same way."
            )


def _refuse_stacked_contrasts(table: Table, gene: int) -> None:
    genes = table.column(gene)
    distinct = len(set(genes))
    if 3 * distinct >= 2 * len(genes):
        return
    for at, heading in enumerate(table.headings):
        cells = table.column(at)
        if len(set(cells)) < distinct and len(set(zip(genes, cells, strict=True))) == len(genes):
            raise InputError(
                f"{table.name} has several rows for each gene, which differ in '{heading}'. If that names "
                f"the contrasts, give --column contrast={shlex.quote(heading)}."
            )


@np.errstate(divide="ignore", invalid="ignore")
def _estimates(table: Table, columns: list[int | None], faults: Faults) -> Floats:
    """Per gene: the change, its standard error, and 1 if it is not expressed.

    Where the table has no standard error, that is |change / z|. Here z is the test statistic, the root of an
    F or a likelihood ratio with one degree of freedom, or the normal quantile of the two-sided p-value.
    """

    def read(column: int | None, least: float = -np.inf, most: float = np.inf, what: str = "") -> Floats:
        if column is None:
            return np.full(len(table), np.nan)
        values = table.columns([column]).values(faults, finite=False)[:, 0]
        wrong = np.flatnonzero((values < least) | (values > most))
        table.report_rows(faults, wrong, column, f"'{{cell}}' cannot be {what}.")
        return values

    change = read(columns[0], -LARGEST_LOG2, LARGEST_LOG2, "a log2 change")
    error, statistic, squared = (
        read(columns[1], 0, what="a standard error"),
        read(columns[2]),
        read(columns[3]),
    )
    p = read(columns[4], 0, 1, "a p-value")
    from_p = ndtri(np.maximum(p, np.finfo(float).tiny) / 2)
    for z in (statistic, np.sqrt(squared), from_p) if columns[1] is None else ():
        error = np.where((error > 0) & np.isfinite(error), error, np.abs(change / z))
    level = table.find_column(["base mean"])
    # A gene with no counts has no change at all, and the same test statistic.
    silent = (change == 0) & (p == 1) if level is None else read(level) == 0
    is_selected = np.fmax.reduce(p) < _SELECTED_P
    if np.isfinite(change).sum() >= _ENOUGH_GENES and not (
        (change < 0).any() and (is_selected or (np.abs(change) < 1).any())
    ):
        faults.add(
            f"{table.name}: no change is {'between -1 and 1' if (change < 0).any() else 'negative'}, so "
            "these are fold changes and not their logarithms, or only some of the genes. Give the log2 "
            "changes of all genes."
        )
    elif is_selected:
        notices.warning(
            f"{table.name} seems to list only the significant genes. Each regulon is compared with the genes "
            "that do not change, so give the whole table."
        )
    known = ~silent & np.isfinite(error * change) & (error > 0)
    return np.column_stack([np.where(silent, np.nan, change), np.where(known, error, np.nan), silent])
