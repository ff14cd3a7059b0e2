"""Edges as a file lists them, before the data show which names stand for one gene."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from grnfit.errors import listing, notices
from grnfit.network import Network
from grnfit.reading.names import PROTEIN, Spellings, name_key
from grnfit.reading.tables import Table

_REGULON = re.compile(r"(.+?)(?:_extended)?[ _]?\((?:[-+]|\d+g)\)")  # as SCENIC writes: Sox2(+), Sox2 (25g)
NO_SIGNS = (
    "has no signs. It needs three columns, headed regulator, target and sign, or --column sign=HEADING."
)


class SaidSigns(NamedTuple):
    values: list[int | None]  # for each pair: 0 where it is not known, and None where it is unreadable
    doubt: str = ""  # why they cannot be taken as signs
    cells: Table | None = None  # the column that they are in
    has_evidence: bool = True  # whether rows of one edge may be separate reports


@dataclass(frozen=True, eq=False)
class Edges:
    name: str  # of the file, for messages
    genes: list[str]  # each once, with every name of `pairs`
    pairs: list[tuple[str, str]]
    signs: Callable[[], SaidSigns] = lambda: SaidSigns([], NO_SIGNS)  # read only by the jobs that use them
    others: tuple["Edges", ...] = ()  # the same rows, by the file's other kinds of identifier
    source: object = None

    @cached_property
    def network(self) -> Network:
        """With a node for each spelling."""
        return Network.from_edges(self.pairs, self.genes)

    def caseless(self) -> Network:
        """With one node for the spellings that differ only in case."""
        spellings = Spellings(self.genes)
        if len(spellings.names) == len(self.genes):
            return self.network
        gene = dict(zip(self.genes, spellings.respell(self.genes), strict=True))
        return Network.from_edges(((gene[a], gene[b]) for a, b in self.pairs), spellings.names)

    def fitting(self, knows: Callable[[str], bool]) -> "Edges":
        """By the kind of identifier of which most are known."""
        if not self.others:
            return self
        best = max((self, *self.others), key=lambda edges: sum(map(knows, edges.genes)))
        return replace(best, source=self.source)

    def by_genes(self) -> "Edges":
        """With a regulator that is named as a protein (Cin5p) or a regulon (Sox2(+)) named as its gene."""
        regulators = {regulator for regulator, _ in self.pairs}
        meant = {name: found[1] for name in regulators if (found := _REGULON.fullmatch(name))}
        if proteins := set(filter(PROTEIN.fullmatch, regulators)) - {target for _, target in self.pairs}:
            keys, is_custom = set(map(name_key, self.genes)), 2 * len(proteins) > len(regulators)
            meant |= {
                name: name[:-1].upper() for name in proteins if is_custom or name_key(name[:-1]) in keys
            }
        if not meant:
            return self
        pairs = listing((f"{name} is {meant[name]}" for name in self.genes if name in meant), 4)
        notices.warning(f"{self.name}: regulators were named after their genes: {pairs}.")
        return replace(
            self,
            genes=distinct(meant.get(name, name) for name in self.genes),
            pairs=[(meant.get(a, a), meant.get(b, b)) for a, b in self.pairs],
        )


def distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
