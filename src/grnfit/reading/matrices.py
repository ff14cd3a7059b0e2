"""Labelled matrices of regulators and targets."""

import re
from dataclasses import dataclass

import numpy as np

from grnfit.errors import Faults
from grnfit.numerics import Floats
from grnfit.reading.gene_labels import column_genes, row_genes
from grnfit.reading.headings import REGULATOR_WORDS, TARGET_WORDS
from grnfit.reading.names import Spellings, name_key
from grnfit.reading.options import Orientation
from grnfit.reading.tables import Table, words

_ROWS, _COLUMNS = {"row", "rows"}, {"col", "cols", "column", "columns"}


@dataclass(frozen=True, eq=False)
class Matrix:
    targets: list[str]
    regulators: list[str]
    values: Floats  # targets x regulators, NaN where empty

    @property
    def edges(self) -> list[tuple[str, str]]:
        """(regulator, target) of each cell that is neither 0 nor empty, target by target."""
        cells = np.argwhere(np.nan_to_num(self.values)).tolist()
        return [(self.regulators[column], self.targets[row]) for row, column in cells]


def read_matrix(table: Table, orientation: Orientation, faults: Faults) -> Matrix:
    """A headed table whose first column names its rows."""
    cells = table.columns(slice(1, None))
    rows, columns = row_genes(table, 0, faults, name_key), column_genes(cells, faults, name_key)
    columns = Spellings(rows).respell(columns)
    values = cells.values(faults)
    if orientation == "rows-are-targets":
        return Matrix(rows, columns, values)
    return Matrix(columns, rows, values.T)


def corner_orientation(corner: str) -> Orientation | None:
    """What a corner cell says: 'cols regulators/rows targets', or rows first as in 'target/regulator'."""
    said = words(re.sub(r"[()\[\]]", " ", corner)).split()
    roles = [word in TARGET_WORDS for word in said if word in TARGET_WORDS | REGULATOR_WORDS]
    axes = [word in _ROWS for word in said if word in _ROWS | _COLUMNS]
    roles, axes = list(dict.fromkeys(roles)), list(dict.fromkeys(axes))
    if axes and len(axes) == len(roles):
        rows_are_targets = roles[0] == axes[0]
    elif not axes and len(roles) == 2 and re.search(r"[/\\]", corner):
        rows_are_targets = roles[0]
    else:
        # A lone word may head the first column or the first row, so it settles nothing.
        return None
    return "rows-are-targets" if rows_are_targets else "rows-are-regulators"
