"""Tables whose rows are found by their names, never by their places."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from grnfit.model.parameters import ParameterTable
from grnfit.numerics import Floats, Ints
from grnfit.writing.encoding import Json

Key = tuple[str, ...]  # a parameter's kind, regulator, gene and condition
_COLUMNS = ("kind", "regulator", "gene", "condition")
# Saved as they are, under the names that their classes also use.
ADEQUACY = ("effective_parameters", "lack_of_fit", "p_lack_of_fit", "explained", "p_wiring")
WORKBOOK = ("name", "alpha", "estimate", "l_curve", "make_graphs", "fix_production", "fix_thresholds")
WORKBOOK_SPECIES = ("species", "taxon_id")
COUNTS, TOLERANCES = ("runs", "iterations", "evaluations"), ("objective_tolerance", "step_tolerance")


def name_columns(table: ParameterTable, rows: Ints) -> Json:
    return {name: getattr(table, name)[rows].tolist() for name in _COLUMNS}


def keys_of(columns: Json) -> list[Key]:
    return list(zip(*(columns[name] for name in _COLUMNS), strict=True))


class Lookup:
    """The rows of a saved table that have the wanted names, in their order. It may have others too."""

    def __init__(self, saved: Sequence[Hashable], wanted: Iterable[Hashable]) -> None:
        place = {name: row for row, name in enumerate(saved)}
        if len(place) < len(saved):
            raise ValueError("A name is repeated.")
        self.rows: Ints = np.array([place[name] for name in wanted], dtype=np.int64)
        self._length = len(saved)

    def take(self, column: Any, dtype: type | None = None) -> Any:
        if len(column) != self._length:
            raise ValueError("A column is not as long as its names.")
        return np.asarray(column, dtype=dtype)[self.rows]

    def floats(self, column: Any) -> Floats:
        return self.take(column, float)
