"""The table of `--names`: which gene a systematic name, a standard name, an alias or a probe stands for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from grnfit.errors import InputError, notices
from grnfit.reading.names import loose_key, name_key
from grnfit.reading.tables import Source, Table, read_table, words
from grnfit.reading.tables.numbers import MISSING

# In order of precedence.
_HEADINGS = {
    "systematic": ("systematic", "systematic name", "orf", "locus tag", "gene id", "ensembl gene id"),
    "standard": ("standard", "standard name", "gene", "gene symbol", "symbol", "gene name", "name", "to"),
    "alias": ("alias", "aliases", "synonym", "synonyms", "old name", "from"),
    "probe": ("probe", "probes", "probe id", "probe set", "probe set id", "probeset", "id ref", "id"),
}
_SEVERAL = re.compile(r"\s*(?:///|[|;]|,(?!\d))\s*")  # ARG5,6 is one name


class Meaning(NamedTuple):
    genes: tuple[str, ...]
    is_probe: bool = False


@dataclass(frozen=True)
class Aliases:
    name: str = ""  # of the table, for messages
    by_key: tuple[dict[str, Meaning], ...] = ()  # as they are spelled, then by `loose_key`
    names: dict[str, list[str]] = field(default_factory=dict)  # of each gene, by its key; none is a probe's

    def meaning(self, name: str) -> Meaning:
        """The genes that a name may stand for. One that the table lacks stands for itself."""
        key = name_key(name)
        for one in (key, _unversioned(key)):
            for known in self.by_key:
                if one in known:
                    return known[one]
        return Meaning((name,))

    def other_names(self, name: str) -> tuple[str, ...]:
        """The gene's systematic name, standard name and aliases, in that order, without this one."""
        gene, *more = self.meaning(name).genes
        names = {name_key(other): other for other in ([] if more else self.names.get(name_key(gene), []))}
        return tuple(other for key, other in names.items() if key != name_key(name))


def read_aliases(source: "Source | None") -> Aliases:
    """A gene goes by its systematic name, or by its standard one if it has none."""
    if source is None:
        return Aliases()
    table, columns = _headed(read_table(source, "names"))
    cells = {role: list(map(_split, table.column(column))) for role, column in columns.items()}
    naming = [cells[role] for role in ("systematic", "standard") if role in cells]
    genes: list[list[str]] = [next(filter(None, names), []) for names in zip(*naming, strict=True)]

    exact: dict[str, Meaning] = {}
    loose: dict[str, Meaning] = {}
    known_as: dict[str, list[str]] = {}
    for role in reversed(cells):
        pairs = [
            pair
            for names, meant in zip(cells[role], genes, strict=True)
            for pair in _pairs(role, names, meant)
        ]
        exact |= _meanings(((name_key(name), gene) for name, gene in pairs), role)
        loose |= _meanings(((loose_key(name), gene) for name, gene in pairs), role)
        for name, gene in reversed(pairs) if role != "probe" else ():
            known_as.setdefault(name_key(gene), []).insert(0, name)
    return Aliases(table.name, (exact, loose), known_as)


def _headed(table: Table) -> tuple[Table, dict[str, int]]:
    """The rows under the header, and the column of each kind of name."""
    header = table.header_row(lambda cell: any(words(cell) in known for known in _HEADINGS.values()))
    if header is None and table.width == 2:
        notices.warning(f"{table.name} has no known header, so each row was read as an alias, then its gene.")
        return table.uncommented(), {"standard": 1, "alias": 0}
    body = table if header is None else table.starting_at(header).headed()
    columns = {
        role: column
        for role, headings in _HEADINGS.items()
        if (column := body.find_column(headings)) is not None
    }
    if len(columns) == 1 and body.width == 2:
        [(role, column)] = columns.items()
        columns["standard" if role in ("alias", "probe") else "alias"] = 1 - column
    if len(columns) < 2 or columns.keys().isdisjoint({"systematic", "standard"}):
        raise InputError(
            f"{table.name} needs a header that says what its names are: 'alias,gene', 'probe,gene' or "
            "'systematic,standard,aliases'."
        )
    return body, {role: columns[role] for role in _HEADINGS if role in columns}


def _unversioned(key: str) -> str:
    return loose_key(key) if "." in key and "-" not in key else key


def _split(cell: str) -> list[str]:
    return [name for name in _SEVERAL.split(cell) if name.casefold() not in MISSING and name != "---"]


def _pairs(role: str, names: list[str], genes: list[str]) -> Iterable[tuple[str, str]]:
    """A probe's row may list several genes, with their names in step: 'YAL1 /// YAL2' and 'A /// B'."""
    if len(genes) > 1 and role in ("systematic", "standard"):
        return zip(names, genes, strict=True) if len(names) == len(genes) else ()
    return ((name, gene) for name in names for gene in genes)


def _meanings(pairs: Iterable[tuple[str, str]], role: str) -> dict[str, Meaning]:
    found: dict[str, dict[str, str]] = {}
    for key, gene in pairs:
        found.setdefault(key, {}).setdefault(name_key(gene), gene)
    return {key: Meaning(tuple(genes.values()), role == "probe") for key, genes in found.items()}
