"""Steady states and knockouts: tables of samples that have no time."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.expression import Condition, Expression, Scale
from grnfit.expression.scales import OWN, WILD_TYPE
from grnfit.reading.expression import samples
from grnfit.reading.expression.merge import with_signed_scale
from grnfit.reading.expression.wide import SUMMARIES, WideTable, nonempty_samples
from grnfit.reading.headings import (
    ANNOTATION,
    CONDITION,
    DELETED,
    GENE,
    IGNORED,
    REPLICATE,
    SAMPLE,
    is_annotation,
)
from grnfit.reading.names import Spellings, name_key, namesakes
from grnfit.reading.naming import NameResolver
from grnfit.reading.tables import Request, Source, Table, check_counts, read_table, words

_STATE = ("label", "mutant", *SAMPLE.synonyms, *CONDITION.synonyms, *REPLICATE.synonyms)
_NAME_THEM = (
    "Add a column headed 'deleted' that names the gene deleted in each row, or wt, "
    + f"or give {DELETED.advice}."
)


def read_steady_states(
    source: Source, naming: NameResolver, scale: str | None, request: Request
) -> Expression:
    table = read_table(source, "steady states", request)
    data, deleted = _read(table, naming, scale, "steady states", labels_delete=False)
    if any(map(samples.deleted_genes, deleted or ())):
        raise InputError(f"{table.name} has samples with deleted genes. Give it as --knockouts.")
    return naming.expression(data)


def read_knockouts(source: Source, naming: NameResolver, scale: str | None, request: Request) -> Expression:
    """A condition for each set of deleted genes."""
    table = read_table(source, "knockouts", request)
    data, deleted = _read(table, naming, scale, "knockouts", labels_delete=True)
    deletions = (
        _along_diagonal(table.name, data) if deleted is None else list(map(samples.deleted_genes, deleted))
    )
    given = Spellings((gene for genes in deletions for gene in genes), namesakes(data.genes))
    renamed = naming.renamed(given.names, table.name)
    # A gene with neither a node nor values may be mistyped, and is reported with the other deletions.
    measured = Spellings.of_rows(data.genes)
    outside = [gene for gene in given.names if measured.find(gene) and not naming.knows(gene)]
    members: dict[tuple[str, ...], list[int]] = {}
    for sample, genes in enumerate(deletions):
        if set(spelled := given.respell(genes)).isdisjoint(outside):
            members.setdefault(tuple(sorted({renamed[gene] for gene in spelled})), []).append(sample)
    if not any(members):
        raise InputError(f"{table.name} deletes no gene of the network. {_NAME_THEM}")
    if outside:
        notices.warning(
            f"{table.name}: knockouts of genes that are not in the network were left out: {listing(outside)}."
        )
    data = naming.expression(data)
    [whole] = data.conditions
    conditions = tuple(
        Condition(
            f"{'+'.join(genes)} knockout" if genes else "no knockout",
            whole.times[columns],
            whole.values[:, columns],
            genes,
            baseline=WILD_TYPE if genes else OWN,
        )
        for genes, columns in members.items()
    )
    return replace(data, conditions=conditions)


def _read(
    table: Table, naming: NameResolver, scale: str | None, name: str, labels_delete: bool
) -> tuple[Expression, list[str] | None]:
    """All samples as one condition, and what each lacks, where the table says."""
    faults, request = Faults(), replace(table.request, counted=bool(scale and Scale.named(scale).counted))
    table = replace(table, request=request)
    known = {*GENE.headings(request), *_STATE, *DELETED.headings(request)}
    table = table.untitled(known).headed()
    if table.lacks_corner and table.is_text(0):
        table = table.with_corner()
    if (time := samples.time_column(table)) is not None and not naming.knows(table.headings[time]):
        raise InputError(
            f"{table.name} has a column '{table.headings[time]}', but {name} have no time. Give a time "
            f"course as --expression, or leave the column out with {IGNORED.advice}."
        )
    in_rows = _genes_are_rows(table, naming.knows, labels_delete)
    labels = [
        column
        for column, heading in enumerate(table.headings)
        if not heading
        or IGNORED.fits(heading, request)
        or (in_rows and (column == 0 or ANNOTATION.fits(heading, request) or is_annotation(heading)))
        or (
            not naming.knows(heading) and ((not in_rows and words(heading) in known) or table.is_text(column))
        )
    ]
    measured = [column for column in range(table.width) if column not in labels]
    wide = WideTable(table, not in_rows, next(iter(labels), None), measured)
    column = None if in_rows else DELETED.column(table)
    if column is None and labels_delete and not in_rows:
        column = next((label for label in labels if _name_genes(table.column(label), naming)), None)
    (genes, values), names = wide.read({0, column}, faults), wide.samples
    deleted = None if column is None else table.column(column)
    if in_rows and labels_delete and _name_genes(names, naming):
        deleted = names
    _refuse_summaries(table, None if in_rows else labels, naming, faults)
    faults.raise_if_any()
    if np.isnan(values).all():
        raise InputError(f"{table.name} holds no expression values.")
    check_counts(table.name, genes=len(genes), samples=values.shape[1])
    names = [label or f"sample {number}" for number, label in enumerate(names, 1)]
    # Where nothing names the deletions, a sample's position does.
    if (deleted or not labels_delete) and len(kept := nonempty_samples(table, values)) < len(names):
        values, deleted = values[:, kept], deleted and [deleted[sample] for sample in kept]
        names = [names[sample] for sample in kept]
    whole = Condition(name, np.full(values.shape[1], np.inf), values, samples=tuple(names))
    return with_signed_scale(Expression(tuple(genes), (whole,)), scale), deleted


def _refuse_summaries(table: Table, labels: list[int] | None, naming: NameResolver, faults: Faults) -> None:
    """A spreadsheet's totals would pass for a sample. With no columns of `labels`, the header has them."""
    assert table.header
    holder, columns = (table.header, range(1, table.width)) if labels is None else (table, labels)
    cells = [
        (row, column)
        for column in columns
        for row, cell in enumerate(holder.column(column))
        if words(cell) in SUMMARIES and not naming.knows(cell)
    ]
    holder.report(faults, cells, "'{cell}' seems to sum up other samples. Delete it, or rename the sample.")


def _name_genes(labels: list[str], naming: NameResolver) -> bool:
    return any(naming.knows(gene) for label in set(labels) for gene in samples.deleted_genes(label))


def _genes_are_rows(table: Table, knows: Callable[[str], bool], labels_delete: bool) -> bool:
    corner, across, down = table.headings[0], table.headings[1:], table.column(0)
    if knows(corner) or DELETED.column(table) is not None:
        return False
    in_header, in_rows = any(map(knows, across)), any(map(knows, down))
    if not in_header and not in_rows:
        raise InputError(
            f"{table.name}: no gene of the network is among the headings ({listing(table.headings, 3)}). "
            "Head each column with its gene, as the network names it, or map the names with --names."
        )
    if in_header != in_rows:
        return in_rows
    if words(corner) in _STATE:
        return False
    # Genes both ways. Those that were measured come once each, and include those that were deleted.
    could_be_rows, could_be_columns = _covers(down, across), _covers(across, down)
    if labels_delete and could_be_rows != could_be_columns:
        return could_be_rows
    if labels_delete and could_be_columns and not corner:
        notices.warning(f"{table.name} has genes both ways. Each row was read as the knockout that it names.")
        return False
    raise InputError(
        f"{table.name} has genes both along its header and down its first column. Give each sample a row, "
        f"and head the first column '{'deleted' if labels_delete else 'sample'}'."
    )


def _covers(measured: list[str], labels: list[str]) -> bool:
    keys = set(map(name_key, measured))
    are_genes = len(keys) == len(measured) and all(len(samples.deleted_genes(cell)) == 1 for cell in measured)
    return are_genes and keys >= {name_key(gene) for label in labels for gene in samples.deleted_genes(label)}


def _along_diagonal(name: str, data: Expression) -> list[tuple[str, ...]]:
    """Sample k deletes gene k, if each gene is there at no more than half of its usual level."""
    values = data.conditions[0].values
    if values.shape[0] != values.shape[1] or len(values) < 2:
        raise InputError(f"{name} does not say which gene each sample lacks. {_NAME_THEM}")
    own, others = np.diag(values), np.ma.masked_invalid(np.where(np.eye(len(values)), np.nan, values))
    usual = np.ma.median(others, axis=1).filled(np.nan)
    limit = usual - 1 if data.scale.logged else np.abs(usual) / 2
    present = [data.genes[row] for row in np.flatnonzero(own > limit)]
    if present or 2 * np.sum(own <= limit) <= len(own):
        reason = f"{listing(present)} would not be down by half" if present else "too few values show it"
        raise InputError(
            f"{name} does not say which gene each sample lacks, and sample k does not seem to lack gene k: "
            f"{reason}. {_NAME_THEM}"
        )
    notices.warning(f"{name} names no deletions. As its diagonal shows, sample k was read as lacking gene k.")
    return [(gene,) for gene in data.genes]
