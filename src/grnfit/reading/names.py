"""When two spellings name the same gene."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import filterfalse

from grnfit.errors import Faults
from grnfit.reading.tables import Table

_MONTH = "jan|feb|m[aä]r|mrz|apr|ma[yi]|jun|jul|aug|sept?|o[ck]t|nov|de[cz]"
# As Excel shows, exports or stores what was OCT1 or SEPT2. Oct-4, with one digit, is a real name.
_DATE = re.compile(
    rf"\d\d?(-|\. ?| )({_MONTH})\.?(-\d+)?|({_MONTH})-\d\d"
    r"|\d{4}-\d\d-\d\d( 00:00:00)?|\d\d?[/.]\d\d?[/.](19|20)\d\d",
    re.IGNORECASE,
)
_DAYS = range(36_526, 51_136)  # Excel's numbers for the years 2000 to 2039
DATE_FAULT = (
    "'{cell}' is a date. Excel does this to gene names such as OCT1, SEPT2 and MARCH1. "
    "Format the cells as text, and type the name again."
)


PROTEIN = re.compile(r"[A-Z][a-zA-Z]{2,}\d+[cw]?p")  # as yeast's are written: Cin5p
_ACCESSION = re.compile(r"(?:gene[:-])?(ens[a-z]*\d{11}|[nx][mr]_\d+|fbgn\d+|wbgene\d+)(?:\.\d+)?")
_NO_HYPHENS = dict.fromkeys(map(ord, "-\u2010\u2011\u2012\u2013\u2212"))


def exact_key(name: str) -> str:
    if name.isalnum() and name.isascii():  # most are, and a genome has many
        return name
    return "".join(unicodedata.normalize("NFKC", name).split())


def name_key(name: str) -> str:
    return exact_key(name).casefold()


def loose_key(name: str) -> str:
    """Without what leaves the gene the same: hyphens, an accession's version, or a protein's p."""
    key = name_key(name[:-1] if name.endswith("p") and PROTEIN.fullmatch(name) else name)
    return (
        found[1]
        if (found := _ACCESSION.fullmatch(key))
        else key
        if key.isalnum()
        else key.translate(_NO_HYPHENS)
    )


def namesakes(names: Iterable[str]) -> set[str]:
    """The keys of names that come in several letter cases, as do the fly's dl and Dl."""
    counts = Counter(map(str.casefold, set(map(exact_key, names))))
    return {key for key, count in counts.items() if count > 1}


def keeping_case(keys: Collection[str]) -> Callable[[str], str]:
    """A `name_key` that tells apart the letter cases of these."""
    return (lambda name: exact_key(name) if (key := name_key(name)) in keys else key) if keys else name_key


def may_become_date(name: str) -> bool:
    return bool(re.fullmatch(rf"({_MONTH}|march|april)-?\d\d?", name, re.IGNORECASE))


def dates(names: Sequence[str]) -> list[int]:
    """The positions of names that a spreadsheet has turned into dates."""
    distinct = set(names)
    found = set(filter(_DATE.fullmatch, filterfalse(str.isalnum, distinct)))
    # A date whose cell is then formatted as text becomes its day number. Numbered genes are not so alike.
    numbered = set(filter(str.isdecimal, distinct))
    if 2 * len(numbered) < len(distinct) and all(len(name) == 5 and int(name) in _DAYS for name in numbered):
        found |= numbered
    return [index for index, name in enumerate(names) if name in found] if found else []


class Spellings:
    """Known names, found whatever their case and spaces. The first spelling of each is the one kept."""

    def __init__(self, names: Iterable[str], apart: Collection[str] = ()) -> None:
        self._key = keeping_case(apart)
        self._by_key: dict[str, str] = {}
        for name in dict.fromkeys(names):
            self._by_key.setdefault(self._key(name), name)

    @classmethod
    def of_rows(cls, *tables: Sequence[str]) -> "Spellings":
        """The genes of tables of data. Spellings that each have a row in one table are different genes."""
        distinct = dict.fromkeys(map(tuple, tables))
        names = dict.fromkeys(name for table in distinct for name in table)
        caseless = cls(names)
        if len(caseless._by_key) == len(names):
            return caseless
        return cls(names, set().union(*map(namesakes, distinct)))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._by_key.values())

    def find(self, name: str) -> str | None:
        return self._by_key.get(self._key(name))

    def respell(self, names: Sequence[str]) -> list[str]:
        """The known spelling of each name. Unknown names stay as they are."""
        known = {name: self.find(name) or name for name in set(names)}
        return [known[name] for name in names]


def repeats(names: Iterable[str], key: Callable[[str], str] = name_key) -> list[int]:
    """The positions of names that came earlier too."""
    first: dict[str, int] = {}
    return [index for index, name in enumerate(names) if name and first.setdefault(key(name), index) < index]


def gene_column(table: Table, column: int, faults: Faults, what: str = "gene") -> list[str]:
    """A column that names a gene in every row."""
    genes = table.names(column, faults, what)
    table.report(faults, [(row, column) for row in dates(genes)], DATE_FAULT)
    return genes


def row_genes(table: Table, column: int, faults: Faults, key: Callable[[str], str] = exact_key) -> list[str]:
    """A column that names each gene once."""
    genes = gene_column(table, column, faults)
    cells = [(row, column) for row in repeats(genes, key)]
    table.report(faults, cells, "gene {cell} already has a row above. Keep one of the two.")
    return genes


def column_genes(table: Table, faults: Faults, key: Callable[[str], str] = exact_key) -> list[str]:
    """Headings that name each gene once."""
    assert table.header
    genes = table.headings
    blank = [(0, column) for column, gene in enumerate(genes) if not gene]
    table.header.report(faults, blank, "this column has no gene name. Name it, or delete the column.")
    table.header.report(faults, [(0, column) for column in dates(genes)], DATE_FAULT)
    cells = [(0, column) for column in repeats(genes, key)]
    table.header.report(faults, cells, "gene {cell} already has a column. Keep one of the two.")
    return genes
