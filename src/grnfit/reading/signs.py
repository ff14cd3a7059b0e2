"""Known signs of edges, as bounds on their weights."""

import re
from collections import defaultdict

import numpy as np

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.network import Network
from grnfit.parameter import WEIGHT, Parameter
from grnfit.reading.edge_marks import RELATION_HEADINGS
from grnfit.reading.edge_tables import edge_header
from grnfit.reading.names import gene_column
from grnfit.reading.naming import Naming
from grnfit.reading.tables import Source, Table, read_table
from grnfit.reading.tables.numbers import MISSING

_SIGN_HEADINGS = ("sign", "effect", "mode", "mor", "regulation")
_HEADINGS = (*_SIGN_HEADINGS, *RELATION_HEADINGS, "weight")
_ENDINGS = "(es?|s|ion|or|ing|ory)?"
_SPELLINGS = {
    1: re.compile(rf"\+|->|up|positive|activat{_ENDINGS}"),
    -1: re.compile(rf"[-\u2212\u2013]|-\||down|negative|(repress|inhibit){_ENDINGS}"),
    0: re.compile(r"unknown|dual|\+/?-|-/?\+"),
}


def read_signs(source: Source, network: Network, naming: Naming, targets_first: bool) -> list[Parameter]:
    return [
        Parameter(WEIGHT, gene, by, lower=0.0 if sign > 0 else None, upper=0.0 if sign < 0 else None)
        for (by, gene), sign in known_signs(source, network, naming, targets_first).items()
    ]


def signs_in_network(
    source: "Source | Network", naming: Naming, targets_first: bool
) -> dict[tuple[str, str], int]:
    """Those of an edge list that has a column of signs. An edge that is listed with both has none."""
    try:
        table, regulator, target, column = _layout(read_table(source, "network"), targets_first)
    except InputError:
        return {}  # it is a network of another shape
    cells, numbers = table.column(column), table.numbers[:, column]
    signs = [_sign(cell, np.sign(number)) for cell, number in zip(cells, numbers.tolist(), strict=True)]
    # Under any other heading, numbers that are all positive may be flags or scores.
    if (
        np.nanmin(numbers, initial=0) == 0
        and np.isfinite(numbers).any()
        and table.find_column(_SIGN_HEADINGS) is None
    ):
        return {}
    genes = naming.rename(table.column(regulator) + table.column(target), table.name)
    found: dict[tuple[str, str], set[int]] = defaultdict(set)
    for row, sign in enumerate(signs):
        found[genes[row], genes[len(table) + row]] |= {sign} if sign else set()
    return {edge: own.pop() for edge, own in found.items() if len(own) == 1}


def known_signs(
    source: Source, network: Network, naming: Naming, targets_first: bool
) -> dict[tuple[str, str], int]:
    """`targets_first` is for a table whose header does not say."""
    table, regulator, target, column = _layout(read_table(source, "signs"), targets_first)
    faults, cells, numbers = Faults(), table.column(column), table.numbers[:, column].tolist()
    signs = list(map(_sign, cells, numbers))
    odd = [(row, column) for row, sign in enumerate(signs) if sign is None]
    table.report(faults, odd, "'{cell}' is not a sign. Write + or -, or ? where it is not known.")
    if set(numbers) == {0, 1}:
        faults.add(f"{table.name} has only 0 and 1, which may mark edges rather than signs. Write +, - or ?.")
    names = gene_column(table, regulator, faults, "regulator") + gene_column(table, target, faults, "target")
    genes = naming.rename(names, table.name)
    known: dict[tuple[str, str], int] = {}
    for row, sign in enumerate(signs):
        edge = genes[row], genes[len(table) + row]
        if sign and known.setdefault(edge, sign) != sign:
            faults.add(
                f"{table.name}, {table.line(row)}: {' -> '.join(edge)} has the other sign above. Keep one."
            )
    faults.raise_if_any()

    edges = set(network.edges)
    if edges.isdisjoint(known):
        raise InputError(
            f"{table.name} gives a sign to no edge of the network. "
            "It needs the columns regulator, target and sign, with the network's names."
        )
    if extra := [" -> ".join(edge) for edge in known if edge not in edges]:
        notices.warning(f"{table.name}: edges that are not in the network were left out: {listing(extra)}.")
    return {edge: sign for edge, sign in known.items() if edge in edges}


def _sign(cell: str, number: float) -> int | None:
    if number in (-1, 0, 1):
        return int(number)
    cell = cell.casefold()
    matches = (sign for sign, spelling in _SPELLINGS.items() if spelling.fullmatch(cell))
    return next(matches, 0 if cell in MISSING else None)


def _layout(table: Table, targets_first: bool) -> tuple[Table, int, int, int]:
    """The rows of edges, and their columns of regulators, targets and signs."""
    column = None
    if header := edge_header(table):
        row, regulator, target = header
        headings = table.row(row)
        table = table.starting_at(row).headed()
        regulator, target = (table.headings.index(headings[role]) for role in (regulator, target))
        rest = [other for other in range(table.width) if other not in (regulator, target)]
        column = rest[0] if len(rest) == 1 else table.find_column(_HEADINGS)
    else:
        table = table.unnumbered().untitled().uncommented().compact()
        regulator, target = 0, 1
        if table.width == 3:
            middle = zip(table.column(1), table.numbers[:, 1].tolist(), strict=True)  # as in SIF
            in_middle = all(_sign(*cell) is not None for cell in middle)
            target, column = (2, 1) if in_middle else (1, 2)
        if targets_first:
            regulator, target = target, regulator
    if column is None:
        raise InputError(f"{table.name} needs three columns, headed regulator, target and sign.")
    return table, regulator, target, column
