"""Wide tables, which have a row for each gene and a column for each sample, or the other way round."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from grnfit.errors import Faults, notices
from grnfit.numerics import Floats
from grnfit.reading.gene_labels import column_genes, count_known, naming_column, row_genes, usable_rows
from grnfit.reading.headings import ANNOTATION, GENE, IGNORED, SAMPLE
from grnfit.reading.names import name_key
from grnfit.reading.tables import Table, words
from grnfit.reading.times import parse_time

SUMMARIES = frozenset({"total", "totals", "grand total", "sum", "mean", "average", "median", "sd"})


@dataclass(frozen=True, eq=False)
class WideTable:
    """A headed table of genes by samples, whichever way round it is written."""

    table: Table
    row_per_sample: bool
    label: int | None  # the column that names the rows
    measured: list[int]  # the columns of values

    @classmethod
    def by_genes(cls, table: Table, label: int | None) -> "WideTable":
        """A headed table, turned by where the requested genes are named: in its header or in `label`."""
        if label is None or sum(map(table.request.knows, table.headings)) > count_known(table, label):
            return cls(table, True, label, list(range(table.width)))
        return cls(table, False, label, sample_columns(table, label))

    @classmethod
    def by_samples(cls, table: Table, expected: Collection[str] = ()) -> "WideTable":
        """A table as it was opened, turned by where the samples with these keys are named."""
        known = (*GENE.headings(table.request), *SAMPLE.headings(table.request))
        table = table.untitled(known).headed()
        corner = words(table.headings[0])
        if table.lacks_corner and corner and corner not in known and table.is_text(0):
            table = table.with_corner()
        across, down = (
            sum(name_key(name) in expected for name in names) for names in (table.headings, table.column(0))
        )
        if down > across or (down == across and SAMPLE.fits(corner, table.request)):
            measured = [at for at, one in enumerate(table.headings) if at and one and not table.is_text(at)]
            return cls(table, True, 0, measured)
        label = naming_column(table) or 0
        return cls(table, False, label, sample_columns(table, label))

    @property
    def genes(self) -> list[str]:
        return self._names(of_rows=not self.row_per_sample)

    @property
    def samples(self) -> list[str]:
        return self._names(of_rows=self.row_per_sample)

    def _names(self, *, of_rows: bool) -> list[str]:
        if of_rows:
            return [""] * len(self.table) if self.label is None else self.table.column(self.label)
        return list(map(self.table.headings.__getitem__, self.measured))

    def take(self, positions: list[int], *, genes: bool) -> "WideTable":
        """The part with some of the `genes`, or else with some of the samples."""
        if genes == self.row_per_sample:
            return replace(self, measured=[self.measured[at] for at in positions])
        return replace(self, table=self.table.rows(positions))

    def values(self, faults: Faults) -> Floats:
        """Genes by samples."""
        values = self.table.columns(self.measured).measurements(faults)
        return values.T if self.row_per_sample else values

    def read(self, used: Collection[int | None], faults: Faults) -> tuple[list[str], Floats]:
        """The genes and their values. Other columns are left out with a notice, unless they are `used`."""
        label = self.label or 0
        table = self.table if self.row_per_sample else usable_rows(self.table, label, self.measured)
        table.leave_out_all_but({*used, *self.measured}, faults)
        if self.row_per_sample:
            return column_genes(table.columns(self.measured), faults), self.values(faults)
        return row_genes(table, label, faults), replace(self, table=table).values(faults)


def sample_columns(table: Table, gene: int) -> list[int]:
    """Of a table with a row for each gene: those that hold neither text, other names nor annotation."""
    idle = {gene, *ANNOTATION.columns(table), *IGNORED.columns(table)}
    return [
        column
        for column, heading in enumerate(table.headings)
        if heading
        and column not in idle
        and not GENE.fits(heading, table.request)
        and (not table.is_text(column) or parse_time(heading))
    ]


def first_names(table: Table) -> int:
    """The column of genes, where no heading shows it. pandas may have numbered the rows before it."""
    return 1 if not table.headings[0] and not table.is_text(0) and table.is_text(1) else 0


def nonempty_samples(table: Table, values: Floats) -> list[int]:
    kept: list[int] = np.flatnonzero(~np.isnan(values).all(axis=0)).tolist()
    if empty := values.shape[1] - len(kept):
        notices.warning(f"{table.name}: samples with no values were left out ({empty:,}).")
    return kept
