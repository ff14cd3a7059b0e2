"""Edge lists, and the flags, signs, weights and relations that stand beside their genes."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from grnfit.errors import Faults, listing, notices
from grnfit.network import Network
from grnfit.numerics import Flags
from grnfit.reading.headings import ACTIVATES, EDGE, IGNORED, RELATION, REPRESSES, SIGN, WEIGHT, is_annotation
from grnfit.reading.names import PROTEIN, Spellings, name_key
from grnfit.reading.tables import MISSING, Table, parse_number, path_of, words

_REGULON = re.compile(r"(.+?)(?:_extended)?[ _]?\((?:([-+])|\d+g)\)")  # as SCENIC writes: Sox2(+), Sox2 (25g)
NO_SIGNS = (
    "has no signs. It needs three columns, headed regulator, target and sign, or --column sign=HEADING."
)
MARK_HEADINGS = ("weight", "sign", "value", "interaction")
_NO = frozenset({"false", "f", "no", "n", "absent"})
_YES = frozenset({"true", "t", "yes", "y", "present"})
_FLAGS = _NO | _YES | {"0", "1"}
_PASSIVE = re.compile(r"\w+( \w+)* by|(.* )?(target|downstream) of")
_ENDING = r"(e[sd]?|s|ed|ion|or|er|ing|ory)?( (activity|quantity|expression).*)?"
_SIGNS = {
    1: re.compile(rf"\++|-+>|up|positive|(activat|stimulat|induct?|up[- ]?regulat){_ENDING}"),
    -1: re.compile(
        rf"[-\u2212\u2013]|-+\||down|negative|(repress|inhibit|suppress|down[- ]?regulat){_ENDING}"
    ),
    0: re.compile(r"unknown|dual|both|ambiguous|[-+?/\u2212]+"),
}


class EdgeSigns(NamedTuple):
    """The signs that a file gives its edges, with any reason not to trust them."""

    values: list[int | None]  # for each pair: 0 where it is not known, and None where it is unreadable
    objection: str = ""  # why they cannot be taken as signs
    cells: Table | None = None  # the column that they are in
    has_evidence: bool = True  # whether rows of one edge may be separate reports


@dataclass(frozen=True, eq=False)
class EdgeList:
    """A network's edges as its file lists them, before the data show which names are one gene."""

    name: str  # of the file, for messages
    genes: list[str]  # each once, with every name of `pairs`
    pairs: list[tuple[str, str]]
    signs: Callable[[], EdgeSigns] = lambda: EdgeSigns([], NO_SIGNS)  # read only by the jobs that use them
    others: tuple["EdgeList", ...] = ()  # the same rows, by the file's other kinds of identifier
    source: object = None
    # Adds a fault for each name that lists several genes, unless it is among these rows of the data.
    refuse_lists: Callable[[Collection[str], Faults], None] = lambda rows, faults: None

    @cached_property
    def network(self) -> Network:
        """With a node for each spelling."""
        return Network.from_edges(self.pairs, self.genes)

    def came_from(self, source: object) -> bool:
        return source is self.source or (
            path_of(source) is not None and path_of(source) == path_of(self.source)
        )

    def caseless(self) -> Network:
        """With one node for the spellings that differ only in case."""
        spellings = Spellings(self.genes)
        if len(spellings.names) == len(self.genes):
            return self.network
        gene = dict(zip(self.genes, spellings.respell(self.genes), strict=True))
        return Network.from_edges(((gene[a], gene[b]) for a, b in self.pairs), spellings.names)

    def fitting(self, knows: Callable[[str], bool]) -> "EdgeList":
        """By the kind of identifier of which most are known."""
        if not self.others:
            return self
        best = max((self, *self.others), key=lambda edges: sum(map(knows, edges.genes)))
        return replace(best, source=self.source)

    def by_genes(self) -> "EdgeList":
        """With a regulator that is named as a protein (Cin5p) or a regulon (Sox2(+)) named as its gene."""
        regulators = {regulator for regulator, _ in self.pairs}
        regulons = {name: found for name in regulators if (found := _REGULON.fullmatch(name))}
        meant = {name: found[1] for name, found in regulons.items()}
        if proteins := set(filter(PROTEIN.fullmatch, regulators)) - {target for _, target in self.pairs}:
            keys, is_custom = set(map(name_key, self.genes)), 2 * len(proteins) > len(regulators)
            meant |= {
                name: name[:-1].upper() for name in proteins if is_custom or name_key(name[:-1]) in keys
            }
        if not meant:
            return self
        pairs = listing((f"{name} is {meant[name]}" for name in self.genes if name in meant), 4)
        notices.warning(f"{self.name}: regulators were named after their genes: {pairs}.")

        def signs() -> EdgeSigns:
            """The file's own, or else those in the regulons' names."""
            marks = {name: found[2] for name, found in regulons.items() if found[2]}
            own = self.signs()
            return signs_in([marks.get(by, "") for by, _ in self.pairs]) if own.objection and marks else own

        return replace(
            self,
            signs=signs,
            genes=distinct(meant.get(name, name) for name in self.genes),
            pairs=[(meant.get(a, a), meant.get(b, b)) for a, b in self.pairs],
        )


def distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))


def sign_of(text: str) -> int | None:
    """1, -1, 0 for a sign that is not known, and None for what is no sign."""
    if np.isfinite(number := parse_number(text)):
        return int(np.sign(number))
    text = text.casefold()
    matches = (sign for sign, spelling in _SIGNS.items() if spelling.fullmatch(text))
    return next(matches, 0 if text in MISSING else None)


def signs_in(cells: list[str], *, headed_as_signs: bool = False) -> EdgeSigns:
    """Numbers of which none is negative may be scores or flags, unless their heading says otherwise."""
    meaning = {cell: sign_of(cell) for cell in set(cells)}
    numbers = {number for cell in meaning if np.isfinite(number := parse_number(cell))}
    mistyped = headed_as_signs and None in meaning.values()
    objection = "" if mistyped or any(meaning.values()) else NO_SIGNS
    if numbers == {0, 1} and -1 not in meaning.values():
        objection = "has only 0 and 1, which may mark edges rather than signs. Write +, - or ?."
    elif numbers and -1 not in meaning.values() and not headed_as_signs:
        objection = (
            "has only positive numbers, and a score is not a sign. If every edge activates, head their "
            f"column 'sign', or give {SIGN.advice}."
        )
    return EdgeSigns([meaning[cell] for cell in cells], objection)


def table_signs(table: Table, rest: list[int], kept: Flags) -> EdgeSigns:
    """Of the rows that are `kept`, from the best of the columns that hold no genes."""
    named = SIGN.ranked(table)
    is_chosen = SIGN.chosen(table.headings, table.request)
    up, down = ACTIVATES.column(table), REPRESSES.column(table)
    if up is not None and down is not None and not is_chosen:
        return EdgeSigns((_yes(table, up).astype(int) - _yes(table, down))[kept].tolist())
    others = [*RELATION.ranked(table), *WEIGHT.ranked(table)]
    found = []
    for column in named if is_chosen else [*named, *others] or (rest if len(rest) == 1 else []):
        said = signs_in(table.column(column), headed_as_signs=column in named)
        values = list(compress(said.values, kept.tolist()))
        found.append(EdgeSigns(values, said.objection, table.columns([column]).rows(kept), table.width > 3))
    return min(
        found,
        key=lambda said: (said.objection == NO_SIGNS, bool(said.objection)),
        default=EdgeSigns([], NO_SIGNS),
    )


def sign_columns(table: Table) -> set[int]:
    return {column for role in (SIGN, ACTIVATES, REPRESSES, WEIGHT) for column in role.columns(table)}


def is_mark(text: str) -> bool:
    """Whether text, where a number might stand, is a flag, a sign or a missing value."""
    text = text.casefold()
    return text in _FLAGS or sign_of(text) is not None


def mark_column(table: Table, after_genes: list[int]) -> int | None:
    """The column in which 0 means no edge: known by its heading, or as a third column of flags."""
    if (column := EDGE.column(table)) is None:
        column = table.find_column(MARK_HEADINGS)
    if column is None and table.width == 3 and after_genes and _flags(table, after_genes[0]).all():
        column = None if sign_columns(table) else after_genes[0]
    return None if column in IGNORED.columns(table) else column


def absent_edges(table: Table, column: int, faults: Faults) -> Flags:
    """The rows that are marked as no edge. A mistyped mark is a fault, since it may have meant that."""
    numbers, cells = table.numbers[:, column], table.text[:, column].tolist()
    heading, unclear = words(table.headings[column]), np.zeros(len(table), dtype=bool)
    if EDGE.fits(table.headings[column], table.request) and _flags(table, column).any():
        unclear = np.isnan(numbers) & ~_flags(table, column)
    elif heading and np.isfinite(numbers).any():
        odd = {cell for cell in set(table.text[np.isnan(numbers), column].tolist()) if not is_mark(cell)}
        unclear = np.array([cell in odd for cell in cells])
    problem = "'{cell}' does not say whether this is an edge. Write a number: 0 for no edge."
    table.report_rows(faults, np.flatnonzero(unclear), column, problem)
    # Under 'sign', N may be short for negative.
    may_be_signs = heading in ("sign", "interaction") or "p" in map(str.casefold, set(cells))
    return _holding(table, column, (0,), {"false", "no"} if may_be_signs else _NO)


def refuse_unread_flags(table: Table, unused: list[int], mark: int | None, faults: Faults) -> None:
    """A 0 in the only column of flags may mean no edge. Several such columns describe the edges."""
    if (mark is not None and EDGE.fits(table.headings[mark], table.request)) or sign_columns(table) - {mark}:
        return
    flagged = {}
    tests = (at for at, heading in enumerate(table.headings) if is_annotation(heading))  # a p-value may be 0
    for column in set(unused) - {*IGNORED.columns(table), *tests}:
        missing = np.array([cell.casefold() in MISSING for cell in table.column(column)])
        if (column or table.headings[0]) and (_flags(table, column) | missing).all() and not missing.all():
            flagged[column] = ~_yes(table, column) & ~missing
    for column, denied in flagged.items():
        if len(flagged) == 1 and denied.any():
            heading = table.headings[column]
            name = repr(heading) if heading else table.column_numbers[column]
            faults.add(
                f"{table.name}: column {name} holds only flags, so {table.line(int(denied.argmax()))} may or "
                "may not be an edge. If 0 or false means no edge, head the column 'edge' or give "
                f"{EDGE.advice}. If not, give {IGNORED.advice}."
            )


def refuse_passive(table: Table, columns: list[int], faults: Faults) -> None:
    """Under 'source, relation, target', the row 'A, regulated by, B' runs against its headings."""
    for column in columns:
        cells = table.text[:, column]
        passive = set(filter(is_passive, set(cells[np.isnan(table.numbers[:, column])].tolist())))
        rows = [row for row, cell in enumerate(cells.tolist()) if cell in passive]
        problem = "'{cell}' says that the target comes first. Put the regulator first, and write 'regulates'."
        table.report_rows(faults, rows, column, problem)


def _holding(table: Table, column: int, numbers: Sequence[int], texts: Collection[str]) -> Flags:
    spelled = [cell.casefold() in texts for cell in table.text[:, column].tolist()]
    return np.isin(table.numbers[:, column], numbers) | spelled


_flags = partial(_holding, numbers=(0, 1), texts=_FLAGS)
_yes = partial(_holding, numbers=(1,), texts=_YES)


def is_passive(relation: str) -> bool:
    """Whether the target stands before this relation, as in 'A regulated by B' or 'A <- B'."""
    return bool(_PASSIVE.fullmatch(words(relation)) or re.fullmatch("<-+", relation))
