"""When two spellings name the same gene."""

import unicodedata
from collections.abc import Iterable, Sequence

from grnfit.errors import Faults
from grnfit.io.tables import Table

GENE_HEADINGS = (
    *("gene", "genes", "gene name", "gene symbol", "symbol", "gene id", "geneid", "id", "name"),
    *("standard name", "systematic name", "orf", "yorf", "uid", "id ref", "probe", "feature"),
)


def name_key(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).split()).casefold()


class Spellings:
    """Known names, found whatever their case and spaces. The first spelling of each is the one kept."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_key: dict[str, str] = {}
        for name in dict.fromkeys(names):
            self._by_key.setdefault(name_key(name), name)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._by_key.values())

    def find(self, name: str) -> str | None:
        return self._by_key.get(name_key(name))

    def respell(self, names: Sequence[str]) -> list[str]:
        """The known spelling of each name. Unknown names stay as they are."""
        known = {name: self.find(name) or name for name in set(names)}
        return [known[name] for name in names]


def repeats(names: Iterable[str]) -> list[int]:
    """The positions of names that came earlier too."""
    first: dict[str, int] = {}
    return [
        index for index, name in enumerate(names) if name and first.setdefault(name_key(name), index) < index
    ]


def row_genes(table: Table, column: int, faults: Faults) -> list[str]:
    """A column that names each gene once."""
    genes = table.names(column, faults)
    cells = [(row, column) for row in repeats(genes)]
    table.report(faults, cells, "gene {cell} already has a row above. Keep one of the two.")
    return genes


def column_genes(table: Table, faults: Faults) -> list[str]:
    """Headings that name each gene once."""
    assert table.header
    genes = table.headings
    blank = [(0, column) for column, gene in enumerate(genes) if not gene]
    table.header.report(faults, blank, "this column has no gene name. Name it, or delete the column.")
    cells = [(0, column) for column in repeats(genes)]
    table.header.report(faults, cells, "gene {cell} already has a column. Keep one of the two.")
    return genes
