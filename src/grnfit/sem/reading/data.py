"""Expression profiles with the genes in rows or in columns, and labelled covariance matrices."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from grnfit.errors import Faults, InputError, listing, notices, suggestion
from grnfit.network import Network
from grnfit.numerics import Floats
from grnfit.reading.aliases import read_aliases
from grnfit.reading.expression.geo import is_series_matrix, read_series_matrix
from grnfit.reading.names import name_key
from grnfit.reading.naming import Naming
from grnfit.reading.tables import Source, Table, read_table, words
from grnfit.sem.moments import Moments, Profiles

MOST_GENES = 500
_ANNOTATIONS = ("gweight", "eweight", "gorder", "eorder")  # numbers that clustering programs add
_SUMMARIES = ("total", "sum", "mean", "average", "median", "stdev")
_ASYMMETRY = 1e-4  # as a correlation


class Finder:
    """Finds the wanted genes among a table's labels."""

    def __init__(self, genes: Sequence[str], names: "Source | None", skip_absent: bool = False) -> None:
        self.genes, self.faults, self._skip_absent = tuple(genes), Faults(), skip_absent
        self.naming = Naming(read_aliases(names), self.faults, Network.from_edges((), genes))

    def count(self, labels: Sequence[str]) -> int:
        return sum(map(self.naming.knows, labels))

    def places(self, labels: Sequence[str], where: str) -> dict[str, list[int]]:
        """The positions of each gene that is there."""
        found: dict[str, list[int]] = {gene: [] for gene in self.genes}
        for at, name in enumerate(self.naming.rename(labels, where)):
            found.get(name, []).append(at)
        absent = [gene for gene, places in found.items() if not places]
        if len(absent) == len(found):
            raise InputError(
                *self.faults.found,
                f"None of the genes ({listing(self.genes, 3)}) is named in {where}, which has "
                f"{listing(filter(None, labels), 3)}. Use the same names in both, or map them with --names.",
            )
        if absent and self._skip_absent:
            notices.warning(f"Genes that are not in {where} were left out: {listing(absent)}.")
        elif absent:
            unused = [label for label in labels if label not in found]
            for gene in absent[:20]:
                self.faults.add(f"{gene} is not in {where}.{suggestion(gene, unused)}")
            if absent[20:]:
                self.faults.add(f"Nor are {listing(absent[20:])}.")
        found = {gene: places for gene, places in found.items() if places}
        if len(found) > MOST_GENES:
            raise InputError(f"The model has {len(found):,} genes, and the limit is {MOST_GENES}.")
        for gene, places in found.items():
            if len({name_key(labels[at]) for at in places}) < len(places):
                self.faults.add(f"{where} has {gene} {len(places)} times. Keep one.")
        return found


def read_data(
    source: Source, genes: Sequence[str], n: int | None, names: "Source | None", wishart: bool = False
) -> Profiles | Moments:
    """With `n`, the source is a covariance matrix."""
    if n is None:
        return read_profiles(source, genes, names)
    return read_covariance(source, genes, n, names, wishart=wishart)


def expression_table(source: Source) -> Table:
    table = read_table(source, "expression")
    return read_series_matrix(table)[0] if is_series_matrix(table) else table.untitled()


def read_profiles(
    source: Source, genes: Sequence[str], names: "Source | None" = None, *, skip_absent: bool = False
) -> Profiles:
    """These genes' values. Where their names stand tells which way round the table is."""
    table, finder = expression_table(source), Finder(genes, names, skip_absent)
    body = _headed(table)
    counts = {
        at: finder.count(body.column(at)) for at in range(body.width) if not at or not has_numbers(body, at)
    }
    label = max(counts, key=counts.__getitem__)
    across, down = finder.count(body.headings), counts[label]
    if across == down > 1:
        raise InputError(
            f"{table.name} names the genes in both its rows and its columns. If it is a covariance matrix, "
            "give it with --cov and --n."
        )
    if across > down or (not down and has_numbers(body, 0)):
        places = finder.places(body.headings, table.name)
        values = body.columns([at for group in places.values() for at in group]).values(finder.faults)
        labelled = not has_numbers(body, 0) and not finder.count(body.headings[:1])
        samples = body.column(0) if labelled else [body.line(row) for row in range(len(body))]
    else:
        if finder.count(body.headings[label : label + 1]):
            raise InputError(f"{table.name} starts with a gene. Add a first row that names the samples.")
        places = finder.places(body.column(label), table.name)
        columns = _sample_columns(body, label, finder.faults)
        rows = [at for group in places.values() for at in group]
        values = body.rows(rows).columns(columns).values(finder.faults).T
        samples = body.columns(columns).headings
    finder.faults.raise_if_any()
    values = _probe_means(values, places)
    used = np.asarray(~np.isnan(values).all(axis=1))
    if not used.all():
        empty = listing(samples[at] for at in np.flatnonzero(~used))
        notices.warning(f"{table.name}: profiles with no value for these genes were left out: {empty}.")
    if summaries := [at for at, sample in enumerate(samples) if sample.casefold() in _SUMMARIES]:
        used[summaries] = False
        notices.warning(f"{table.name}: left out as summaries: {listing(samples[at] for at in summaries)}.")
    return Profiles(tuple(places), tuple(samples), values).take(np.flatnonzero(used))


def _headed(table: Table) -> Table:
    body = table.headed()
    lacks_corner = body.headings[0] and not body.headings[-1] and body.filled[:, -1].mean() > 0.5
    return body.with_corner() if lacks_corner and has_numbers(body, -1) else body


def has_numbers(table: Table, column: int) -> bool:
    return bool(np.isfinite(table.numbers[:, column]).any())


def _sample_columns(body: Table, label: int, faults: Faults) -> list[int]:
    headings, numeric = body.headings, np.asarray(np.isfinite(body.numbers).any(axis=0))
    columns = [
        at
        for at in (range(label + 1, body.width) if numeric[label + 1 :].any() else range(label))
        if numeric[at] and headings[at] and words(headings[at]) not in _ANNOTATIONS
    ]
    body.leave_out(sorted(set(range(body.width)) - {label, *columns}), faults)
    return columns


def _probe_means(values: Floats, places: dict[str, list[int]]) -> Floats:
    if not (several := [f"{gene} ({len(group)})" for gene, group in places.items() if len(group) > 1]):
        return values
    notices.warning(f"Several probes or names of one gene were averaged: {listing(several)}.")
    genes = [gene for gene, group in places.items() for _ in group]
    return pd.DataFrame(values.T, genes).groupby(level=0, sort=False).mean().to_numpy().T


def read_covariance(
    source: Source,
    genes: Sequence[str],
    n: int,
    names: "Source | None" = None,
    *,
    wishart: bool = False,
    skip_absent: bool = False,
) -> Moments:
    """These genes' part of a full or triangular matrix, whose divisor is taken to be N - 1."""
    table, finder = read_table(source, "covariance"), Finder(genes, names, skip_absent)
    # A lower triangle's first rows are short, so the header is the first row with several cells.
    body = _square(table.starting_at(int(np.argmax(table.filled.sum(axis=1) > 1))))
    places = finder.places(body.headings, table.name)
    for gene, group in places.items():
        if len(group) > 1:
            finder.faults.add(f"{table.name} has {gene} {len(group)} times. Keep one.")
    at = [group[0] for group in places.values()]
    part = body.rows(at).columns(at)
    values = part.values(finder.faults)
    finder.faults.raise_if_any()
    filled = np.where(np.isnan(values), values.T, values)
    part.report(finder.faults, np.argwhere(np.tril(np.isnan(filled))), "a covariance is needed here.")
    scale = np.sqrt(np.abs(np.outer(filled.diagonal(), filled.diagonal())))
    unequal = np.argwhere(np.tril(np.abs(filled - filled.T) > _ASYMMETRY * scale))
    problem = "{cell} differs from its mirror image across the diagonal. Correct one, or give one triangle."
    part.report(finder.faults, unequal, problem)
    if not len(at) < n <= 10**9 or n != int(n):
        finder.faults.add(f"--n is {n}. Give the number of profiles, which must exceed the {len(at)} genes.")
    finder.faults.raise_if_any()
    if np.allclose(filled.diagonal(), 1):
        notices.warning(f"{table.name} holds correlations, so standard errors are only approximate.")
    return Moments.from_sample(tuple(places), (filled + filled.T) / 2, int(n), wishart)


def _square(table: Table) -> Table:
    """The cells of the matrix, with its rows in the order of its columns."""
    body = table.headed()
    labelled = body.width == len(body) + 1
    if labelled and has_numbers(body, 0) and not has_numbers(body, -1):  # the names stand on the right
        body = body.columns(np.roll(np.arange(body.width), 1))
    if labelled and body.headings[0] and not body.headings[-1]:
        body = body.with_corner()
    if not labelled:
        if body.width != len(body) or not has_numbers(body, 0):
            raise InputError(
                f"{table.name} is not a square matrix under a row of gene names: it has {len(body):,} rows "
                f"and {body.width:,} columns. If it holds profiles, give it in place of --cov and --n."
            )
        return body
    labels, body = body.column(0), body.columns(slice(1, None))
    rows = {name_key(label): at for at, label in enumerate(labels)}
    if lacking := [heading for heading in body.headings if name_key(heading) not in rows]:
        raise InputError(f"{table.name} has a column but no row for {listing(lacking)}. Name both alike.")
    return body.rows([rows[name_key(heading)] for heading in body.headings])
