"""Gene aliases from the table of `--names`, and one name for each gene, whatever the tables call it."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.expression import Expression
from grnfit.expression.study import OtherNames
from grnfit.network import Network
from grnfit.numerics import Floats
from grnfit.reading.headings import GENE, TRANSCRIPT
from grnfit.reading.names import exact_key, keeping_case, loose_key, name_key, positions, repeats
from grnfit.reading.tables import MISSING, MOST_FAULTS, Request, Source, Table, read_table, words

# In order of precedence.
_HEADINGS = {
    "systematic": (
        "systematic",
        "systematic name",
        "orf",
        "locus tag",
        "gene id",
        "geneid",
        "ensembl",
        "ensembl gene id",
        "gene stable id",
    ),
    "standard": (
        "standard",
        "standard name",
        "gene",
        "gene symbol",
        "symbol",
        "gene name",
        "external gene name",
        "name",
        "to",
    ),
    "alias": ("alias", "aliases", "synonym", "synonyms", "old name", "from"),
    "probe": (
        "probe",
        "probes",
        "probe id",
        "probe set",
        "probe set id",
        "probeset",
        "id ref",
        *TRANSCRIPT.synonyms,
        "txname",
        "txid",
        "target id",
        "id",
    ),
}
_SEVERAL = re.compile(r"\s*(?:///|[|;]|,(?!\d))\s*")  # ARG5,6 is one name


class AliasTarget(NamedTuple):
    """The genes that an alias or a probe stands for."""

    genes: tuple[str, ...]
    is_probe: bool = False


@dataclass(frozen=True)
class Aliases:
    """A table of genes' systematic names, standard names, aliases and probes."""

    name: str = ""  # of the table, for messages
    by_key: tuple[dict[str, AliasTarget], ...] = ()  # as they are spelled, then by `loose_key`
    names: dict[str, list[str]] = field(default_factory=dict)  # of each gene, by its key; none is a probe's
    standard: dict[str, str] = field(default_factory=dict)  # likewise

    def meaning(self, name: str) -> AliasTarget:
        """The genes that a name may stand for. One that the table lacks stands for itself."""
        key = name_key(name)
        for one in (key, _unversioned(key)):
            for known in self.by_key:
                if one in known:
                    return known[one]
        return AliasTarget((name,))

    def other_names(self, name: str) -> tuple[str, ...]:
        """The gene's systematic name, standard name and aliases, in that order, without this one."""
        gene, *more = self.meaning(name).genes
        names = {name_key(other): other for other in ([] if more else self.names.get(name_key(gene), []))}
        return tuple(other for key, other in names.items() if key != name_key(name))


def read_aliases(source: "Source | Aliases | None", request: Request | None = None) -> Aliases:
    """A gene goes by its systematic name, or by its standard one if it has none."""
    if source is None or isinstance(source, Aliases):
        return source or Aliases()
    table, columns = _headed(read_table(source, "names"), request)
    cells = {role: list(map(_split, table.column(column))) for role, column in columns.items()}
    naming = [cells[role] for role in ("systematic", "standard") if role in cells]
    genes: list[list[str]] = [next(filter(None, names), []) for names in zip(*naming, strict=True)]

    exact: dict[str, AliasTarget] = {}
    loose: dict[str, AliasTarget] = {}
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
    named = zip(genes, cells.get("standard", ()), strict=False)
    standard = {name_key(gene[0]): names[0] for gene, names in named if len(gene) == 1 and names}
    return Aliases(table.name, (exact, loose), known_as, standard)


def _headed(table: Table, request: Request | None) -> tuple[Table, dict[str, int]]:
    """The rows under the header, and the column of each kind of name."""
    choices = {"standard": GENE, "probe": TRANSCRIPT}
    known = {heading for headings in _HEADINGS.values() for heading in headings}
    known |= {
        words(heading)
        for role, heading in (request.columns if request else ())
        if role in ("gene", "transcript")
    }
    header = table.header_row(lambda cell: words(cell) in known)
    if header is None and table.width == 2:
        notices.warning(f"{table.name} has no known header, so each row was read as an alias, then its gene.")
        return table.uncommented(), {"standard": 1, "alias": 0}
    body = table if header is None else table.starting_at(header).headed()
    columns = {
        role: column
        for role, headings in _HEADINGS.items()
        if (column := body.find_column(headings)) is not None
    }
    symbol = body.find_column(tuple(one for one in _HEADINGS["standard"] if one != "gene"))
    if "systematic" not in columns and symbol not in (None, columns.get("standard")):
        columns |= {"systematic": columns["standard"], "standard": symbol}  # as in gene,symbol
    for kind, choice in choices.items():
        for at in choice.chosen(body.headings, request) if request else ():
            if at not in columns.values():
                columns[kind] = at
    if len(columns) == 1 and body.width == 2:
        [(role, column)] = columns.items()
        columns["standard" if role in ("alias", "probe") else "alias"] = 1 - column
    if len(columns) < 2 or columns.keys().isdisjoint({"systematic", "standard"}):
        raise InputError(
            f"{table.name} needs a header that says what its names are: 'alias,gene', 'probe,gene' or "
            "'systematic,standard,aliases'."
            + f" Or give {GENE.advice}, and {TRANSCRIPT.advice} for the other names."
            * bool(request)
        )
    return body, {role: columns[role] for role in _HEADINGS if role in columns}


def _unversioned(key: str) -> str:
    return loose_key(key) if "|" in key or ("." in key and "-" not in key) else key


def _split(cell: str) -> list[str]:
    return [name for name in _SEVERAL.split(cell) if name.casefold() not in MISSING and name != "---"]


def _pairs(role: str, names: list[str], genes: list[str]) -> Iterable[tuple[str, str]]:
    """A probe's row may list several genes, with their names in step: 'YAL1 /// YAL2' and 'A /// B'."""
    if len(genes) > 1 and role in ("systematic", "standard"):
        return zip(names, genes, strict=True) if len(names) == len(genes) else ()
    return ((name, gene) for name in names for gene in genes)


def _meanings(pairs: Iterable[tuple[str, str]], role: str) -> dict[str, AliasTarget]:
    found: dict[str, dict[str, str]] = {}
    for key, gene in pairs:
        found.setdefault(key, {}).setdefault(name_key(gene), gene)
    return {key: AliasTarget(tuple(genes.values()), role == "probe") for key, genes in found.items()}


class NameResolver:
    """A resolver of gene names, to a network's spelling or, with no network, to the main alias."""

    def __init__(
        self, aliases: Aliases, faults: Faults, network: Network | None = None, apart: Collection[str] = ()
    ) -> None:
        """`apart` has the keys of the names whose letter case tells two genes of the data apart."""
        self.aliases, self._faults, self._key = aliases, faults, keeping_case(apart)
        self._wanted: dict[str, str] | None = None  # the network's spelling, by the key of the gene meant
        self._by_loose: dict[str, list[str]] = {}
        if network:
            self._wanted = {}
            genes = self._meant(network.genes, "the network", True)
            for name, gene in zip(network.genes, genes, strict=True):
                key = self._key(gene)
                if key not in self._wanted:
                    self._wanted[key] = name
                    self._by_loose.setdefault(loose_key(gene), []).append(key)
                elif loose_key(name) == loose_key(gene) != loose_key(self._wanted[key]):
                    self._wanted[key] = name  # the gene's main name, in place of an alias

    def rename(self, names: Sequence[str], where: str) -> list[str]:
        """The name to use for each of these. One that is not in the network stays as it is."""
        genes = self._meant(names, where, self._wanted is None)
        if self._wanted is None:
            return genes
        keys = list(map(self._key, genes))
        found = self._wanted | self._loosely(dict(zip(keys, genes, strict=True)), where)
        return [found.get(key, name) for key, name in zip(keys, names, strict=True)]

    def renamed(self, names: Iterable[str], where: str) -> dict[str, str]:
        distinct = list(dict.fromkeys(names))
        return dict(zip(distinct, self.rename(distinct, where), strict=True))

    def knows(self, name: str) -> bool:
        """Whether this may be a gene of the network. Unlike `rename`, it reports nothing."""
        genes = self.aliases.meaning(name).genes if self.aliases.by_key else ()
        return any(loose_key(gene) in self._by_loose for gene in (name, *genes))

    def other_names(self, genes: Iterable[str]) -> OtherNames:
        """Of those of these genes that have any."""
        genes = genes if self.aliases.names else ()
        return tuple((gene, names) for gene in genes if (names := self.aliases.other_names(gene)))

    def common_names(self, genes: Collection[str]) -> dict[str, str]:
        """The standard name of each of these genes that goes by another, unless two would then share one."""
        meant = {gene: self.aliases.meaning(gene).genes for gene in genes if self.aliases.standard}
        names = {
            gene: self.aliases.standard.get(name_key(one), gene)
            for gene, (one, *more) in meant.items()
            if not more
        }
        uses = Counter(name_key(names.get(gene, gene)) for gene in genes)
        return {
            gene: name
            for gene, name in names.items()
            if name_key(name) != name_key(gene) and uses[name_key(name)] == 1
        }

    def network(self, network: Network) -> Network:
        """With one node for each gene."""
        renamed = self.renamed(network.genes, "the network")
        twins = [f"{old} is {new}" for old, new in renamed.items() if old != new]
        if not twins:
            return network
        notices.warning(f"Two names of one gene became one node of the network: {listing(twins)}.")
        return Network.from_edges(((renamed[a], renamed[b]) for a, b in network.edges), renamed.values())

    def expression(self, expression: Expression) -> Expression:
        """With one row for each gene: the mean of its probes, or the sum of its counts."""
        if twice := [expression.genes[row] for row in repeats(expression.genes, exact_key)]:
            self._faults.add(f"The expression data have several rows for {listing(twice)}. Keep one of each.")
        genes = self.rename(expression.genes, "the expression data")
        if (counted := expression.scale.counted) and self.aliases.by_key:
            # Genes outside the network are the targets' control, so their transcripts add up too.
            meant = [self.aliases.meaning(name).genes for name in genes]
            sizes = Counter(meant)
            genes = [
                own[0] if len(own) == 1 < sizes[own] and not self.knows(name) else name
                for name, own in zip(genes, meant, strict=True)
            ]
        where = "the sample sheet"
        forced = self.renamed((gene for one in expression.conditions for gene in one.forced_genes), where)
        conditions = tuple(
            replace(
                series,
                deleted=series.deleted and tuple(dict.fromkeys(self.rename(series.deleted, "the deletions"))),
                forced=tuple(replace(one, gene=forced[one.gene]) for one in series.forced),
            )
            for series in expression.conditions
        )
        distinct, means = probe_means(genes, [series.values for series in conditions], summed=counted)
        conditions = tuple(replace(one, values=mean) for one, mean in zip(conditions, means, strict=True))
        return replace(expression, genes=distinct, conditions=conditions)

    def _meant(self, names: Sequence[str], where: str, all_matter: bool) -> list[str]:
        if not self.aliases.by_key:
            return list(names)
        meanings = [self.aliases.meaning(name) for name in names]
        unclear = {
            name: meaning
            for name, meaning in zip(names, meanings, strict=True)
            if len(meaning.genes) > 1
            and (all_matter or any(self._key(gene) in (self._wanted or ()) for gene in meaning.genes))
        }
        if probes := [name for name, meaning in unclear.items() if meaning.is_probe]:
            notices.warning(f"Probes of several genes were assigned to none: {listing(probes)}.")
        ambiguous = [name for name, meaning in unclear.items() if not meaning.is_probe]
        for name in ambiguous[:MOST_FAULTS]:
            self._faults.add(
                f"The name {name} in {where} is ambiguous: in {self.aliases.name} it stands for "
                f"{listing(unclear[name].genes)}. Write the one that you mean."
            )
        if ambiguous[MOST_FAULTS:]:
            self._faults.add(f"The same holds for {listing(ambiguous[MOST_FAULTS:])}.")
        return [
            genes[0] if len(genes) == 1 else name for name, (genes, _) in zip(names, meanings, strict=True)
        ]

    def _loosely(self, given: dict[str, str], where: str) -> dict[str, str]:
        """Matches between names that have no other, and differ only as `loose_key` allows."""
        assert self._wanted is not None
        found: dict[str, str] = {}
        if self._wanted.keys() <= given.keys() or given.keys() <= self._wanted.keys():
            return found
        alike: dict[str, list[str]] = {}
        for key, name in given.items():
            alike.setdefault(loose_key(name), []).append(key)
        for bare, theirs in alike.items():
            ours = self._by_loose.get(bare, [])
            if not ours or set(ours) & set(theirs) or all("-" in key for key in ours + theirs):
                continue
            if len(ours) == len(theirs) == 1 and ours[0].casefold() != theirs[0].casefold():
                found[theirs[0]] = self._wanted[ours[0]]
            elif len(ours + theirs) > 2:
                self._faults.add(
                    f"The network has {listing(self._wanted[key] for key in ours)}, and in {where} there is "
                    f"{listing(given[key] for key in theirs)}. Restore the hyphens, versions or letter case, "
                    "to tell which is which."
                )
        if found:
            pairs = listing((f"{given[key]} is {gene}" for key, gene in found.items()), 4)
            notices.warning(
                f"Names in {where} were matched across a hyphen, a version or an ending: {pairs}."
            )
        return found


def recogniser(aliases: Aliases, genes: Iterable[str]) -> Callable[[str], bool]:
    """Whether a name may stand for one of these genes."""

    def keys(name: str) -> Iterable[str]:
        return map(loose_key, (name, *(aliases.meaning(name).genes if aliases.by_key else ())))

    known = cache(lambda: {key for gene in genes for key in keys(gene)})  # a tidy table never asks
    return lambda name: not known().isdisjoint(keys(name))


def probe_means(
    genes: Sequence[str], blocks: list[Floats], *, summed: bool = False
) -> tuple[tuple[str, ...], list[Floats]]:
    """The distinct genes, and each block of rows with the mean, or the sum, of the values of each."""
    if len(set(genes)) == len(genes):
        return tuple(genes), blocks
    rows = positions(genes)
    shared = [f"{gene} ({len(own)})" for gene, own in rows.items() if len(own) > 1]
    done = (
        "counts in several rows of one gene were summed"
        if summed
        else "probes or names of one gene were averaged"
    )
    notices.warning(f"{'The' if summed else 'Several'} {done}: {listing(shared)}.")
    order, firsts = (
        [row for own in rows.values() for row in own],
        np.cumsum([0, *map(len, rows.values())])[:-1],
    )
    means = []
    for values in (block[order] for block in blocks):
        seen = np.add.reduceat(~np.isnan(values), firsts, dtype=np.int64)
        if summed:  # a sum that lacks a part is not known
            parts = np.add.reduceat(~np.isnan(values).all(axis=1), firsts, dtype=np.int64)
            seen = (seen == parts[:, None]) & (seen > 0)
        means.append(np.add.reduceat(np.nan_to_num(values), firsts) / np.where(seen, seen, np.nan))
    return tuple(rows), means
