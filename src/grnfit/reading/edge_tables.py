"""Networks from edge lists and labelled matrices."""

import re
from collections.abc import Iterable
from itertools import chain, compress

import numpy as np

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.network import Network
from grnfit.reading.edge_marks import (
    MARK_HEADINGS,
    RELATION_HEADINGS,
    absent_edges,
    is_mark,
    mark_column,
    refuse_passive,
    refuse_unread_flags,
)
from grnfit.reading.matrices import (
    REGULATOR_WORDS,
    TARGET_WORDS,
    Orientation,
    corner_orientation,
    read_matrix,
)
from grnfit.reading.names import Spellings, gene_column, name_key
from grnfit.reading.tables import Table, words
from grnfit.reading.tables.files import check_counts
from grnfit.reading.tables.table import TOP

ASK_ORIENTATION = "--orientation rows-are-targets or --orientation rows-are-regulators"
# Words that may stand beside 'regulator' or 'target' in a heading, or head a column of genes alone.
_FILLERS = frozenset(
    {"gene", "genes", "name", "id", "symbol", "genesymbol", "orf", "node", "protein", "transcription"}
    | {"systematic", "standard"}
)
_UNDIRECTED = re.compile(r"(gene|node|protein|interactor|name|id|column|col|var|v) ?[12ab]?")
_SEVERAL = re.compile(r".*(;|,(?!\d)).*")  # ARG5,6 is one name
_NO_GENE = re.compile(r"NA|NaN|NULL|#?N/A|#[A-Z]+[!?]|[-.?]")  # in lower case, na and nan are fly genes


def table_network(table: Table, orientation: Orientation | None, faults: Faults) -> Network:
    table = table.unnumbered()
    if table.width < 2 or not len(table):
        raise InputError(f"{table.name}: a network needs two columns, regulator and target.")

    if (header := edge_header(table)) is not None:
        row, regulator, target = header
        settle(table.name, "rows-are-regulators" if regulator < target else "rows-are-targets", orientation)
        return _edge_list(table.starting_at(row).headed(), faults)
    if table.width > 2 and np.isin(table.numbers, (-1, 0, 1)).all():
        raise InputError(
            f"{table.name} looks like a matrix with no gene names. Add them as its first row and column."
        )
    if _is_matrix(body := _without_title(table)):
        return _matrix(body.headed(), orientation, faults)
    if stated := _commented_orientation(table):
        orientation = settle(table.name, stated, orientation)
    return _unlabelled_edge_list(body, orientation, faults)


def settle(name: str, stated: Orientation | None, asked: Orientation | None) -> Orientation:
    if stated and asked and stated != asked:
        raise InputError(
            f"{name}: the file says {stated}, but --orientation says {asked}. Change one of the two."
        )
    if orientation := stated or asked:
        return orientation
    raise InputError(
        f"{name} does not say whether its first column holds regulators or targets. Use {ASK_ORIENTATION}."
    )


def _roles(headings: list[str]) -> tuple[int, int] | None:
    """The regulator's and the target's column, if these cells are headings that tell them apart."""
    said = {column: set(words(heading).split()) for column, heading in enumerate(headings) if words(heading)}
    own = {column: found - _FILLERS for column, found in said.items()}
    regulators = [column for column, found in own.items() if found and found <= REGULATOR_WORDS]
    targets = [column for column, found in own.items() if found and found <= TARGET_WORDS]
    if not regulators and not targets:
        return None
    others = [column for column, found in own.items() if not found]
    # TF, SRC, TG and TO are genes too, so a short word settles nothing without a heading beside it.
    if not others and len(said) == 2 and max(map(len, own[(regulators or targets)[0]])) > 3:
        others = [column for column in said if column not in regulators + targets]
    regulators, targets = regulators or others, targets or others
    return (regulators[0], targets[0]) if regulators and targets else None


def edge_header(table: Table) -> tuple[int, int, int] | None:
    for row in range(min(len(table), TOP)):
        if roles := _roles(table.row(row)):
            return row, *roles
    return None


def _commented_orientation(table: Table) -> Orientation | None:
    """What a header says that was typed as a comment, with spaces for separators: '# target regulator'."""
    for cell in table.rows(slice(TOP)).column(0):
        headings = cell.lstrip("#").split()[:2]
        is_header = cell.startswith("#") and set(map(words, headings)) <= REGULATOR_WORDS | TARGET_WORDS
        if is_header and (roles := _roles(headings)):
            return "rows-are-regulators" if roles == (0, 1) else "rows-are-targets"
    return None


def _without_title(table: Table) -> Table:
    """A title may hold a separator, and so look like an edge. Its spaces give it away."""
    table = table.untitled()
    top = [table.row(row)[:2] for row in range(min(len(table), TOP))]
    spaced = [" " in "".join(cells) or not cells[1] for cells in top]
    first = spaced.index(False) if False in spaced else 0
    is_prose = any(len(" ".join(cells).split()) > 3 for cells in top[:first])
    return (
        table.starting_at(first) if is_prose and not any(spaced[first:]) and not _is_matrix(table) else table
    )


def _is_matrix(table: Table) -> bool:
    corner, *labels = table.row(0)
    top = table.rows(slice(1, TOP)).columns(slice(1, None))
    if not len(top) or 2 * np.isfinite(top.numbers).sum() <= top.filled.sum():
        return bool(corner_orientation(corner)) or (not corner and len(top) > 0)
    if not corner or corner_orientation(corner):
        return True
    if np.isfinite(table.numbers[0, 1]):  # an edge list of numbered genes, unless the numbers match
        return table.width > 3 and sorted(labels) == sorted(table.column(0)[1:])
    return bool(np.isfinite(top.numbers[:, 0]).any() or not top.filled[:, 0].any()) and not (
        _UNDIRECTED.fullmatch(words(labels[0])) and np.isfinite(table.numbers[1:, 0]).all()
    )


def _matrix(table: Table, asked: Orientation | None, faults: Faults) -> Network:
    if not table.headings[-1] and table.headings[0] in table.column(0):
        table = table.with_corner()
    orientation: Orientation = "rows-are-targets"  # still find the faults in the cells if it is not known
    with faults.collecting():
        orientation = settle(table.name, corner_orientation(table.headings[0]), asked)
    matrix = read_matrix(table, orientation, faults)
    return Network.from_edges(matrix.edges, [*matrix.targets, *matrix.regulators])


def _edge_list(table: Table, faults: Faults) -> Network:
    roles = _roles(table.headings)
    assert roles
    for role, column in zip(("regulator", "target"), roles, strict=True):
        if words(table.headings[column]) in MARK_HEADINGS:
            raise InputError(f"{table.name} has no column of {role}s. Add one, headed '{role}'.")
    rest = [column for column in range(table.width) if column not in roles]
    if roles[0] < roles[1]:
        relations = [
            c for c in rest if roles[0] < c < roles[1] or words(table.headings[c]) in RELATION_HEADINGS
        ]
        refuse_passive(table, relations, faults)
    flag = mark_column(table, [column for column in rest if column > max(roles)])
    refuse_unread_flags(table, [column for column in rest if column != flag], flag, faults)
    table.leave_out([column for column in rest if column != flag], faults)
    return _edges(table, *roles, flag, faults)


def _unlabelled_edge_list(table: Table, asked: Orientation | None, faults: Faults) -> Network:
    """Regulator first, as is the custom, unless a header that we cannot interpret may say otherwise."""
    if _has_header(table):
        if asked is None:
            raise InputError(
                f"{table.name}, {table.line(0)}: the headings {listing(table.row(0)[:2])} do not say which "
                "way the edges run. Change them to regulator and target, or say what the first column holds: "
                f"{ASK_ORIENTATION}."
            )
        table = table.headed()
    else:
        table = table.uncommented().compact()
        if asked is None:
            notices.warning(f"{table.name} has no header, so its first column was read as the regulators.")
    if table.width < 2:
        raise InputError(f"{table.name}: a network needs two columns, regulator and target.")
    if np.isfinite(second := table.numbers[1:, 1]).all() and np.any(second % 1):
        raise InputError(
            f"{table.name} has measurements in its second column, where a network has the targets' names. "
            "Is it a table of expression or of rates?"
        )
    if table.width > 2:
        third = zip(table.column(2), np.isnan(table.numbers[:, 2]).tolist(), strict=True)
        odd = [(row, 2) for row, (cell, is_text) in enumerate(third) if is_text and not is_mark(cell)]
        problem = "'{cell}' is not a flag, a sign or a weight. Add a header, such as regulator,target."
        table.report(faults, odd[:1], problem)
    if table.width > 3:
        refuse_unread_flags(table, list(range(3, table.width)), None, faults)
        notices.warning(f"{table.name}: the columns after the third are not used.")
    regulator, target = (1, 0) if asked == "rows-are-targets" else (0, 1)
    return _edges(table, regulator, target, 2 if table.width > 2 else None, faults)


def _has_header(table: Table) -> bool:
    first = table.row(0)
    if table.origin == "frame" and table.row_numbers[0] == 0:
        return True
    if table.width > 2 and np.isnan(table.numbers[0, 2]) and np.isfinite(table.numbers[1:, 2]).any():
        return not is_mark(first[2])
    said = set(words(" ".join(first[:2])).split())
    if not all(_UNDIRECTED.fullmatch(words(cell)) for cell in first[:2]) and not any(
        len(word) > 3 for word in said & (REGULATOR_WORDS | TARGET_WORDS)
    ):
        return False
    # Gene1 and Gene2 may be genes, but then one of them is likely to come up again.
    below = {name_key(name) for name in {*table.column(0)[1:], *table.column(1)[1:]}}
    return below.isdisjoint(map(name_key, first[:2]))


def _edges(table: Table, regulator: int, target: int, flag: int | None, faults: Faults) -> Network:
    check_counts(table.name, edges=len(table))
    regulators = gene_column(table, regulator, faults, "regulator")
    pairs = list(zip(regulators, gene_column(table, target, faults, "target"), strict=True))
    _refuse_non_genes(table, (regulator, target), pairs, faults)
    absent = np.zeros(len(table), dtype=bool) if flag is None else absent_edges(table, flag, faults)
    if absent.any():
        notices.warning(
            f"{table.name}: rows marked 0 or false are not edges ({absent.sum():,} of {len(table):,})."
        )
    return assemble(table.name, chain.from_iterable(pairs), list(compress(pairs, (~absent).tolist())))


def _refuse_non_genes(
    table: Table, columns: tuple[int, int], pairs: list[tuple[str, str]], faults: Faults
) -> None:
    names = set(chain.from_iterable(pairs))
    for pattern, problem in (
        (_SEVERAL, "'{cell}' lists several genes. Give each edge a row of its own."),
        (_NO_GENE, "'{cell}' stands for a missing name. Name the gene, or delete the row."),
    ):
        if odd := set(filter(pattern.fullmatch, names)):
            cells = [
                (row, columns[end]) for row, pair in enumerate(pairs) for end in (0, 1) if pair[end] in odd
            ]
            table.report(faults, cells, problem)


def assemble(name: str, genes: Iterable[str], edges: list[tuple[str, str]]) -> Network:
    """The network with one spelling of each gene, and each edge once. `genes` has every name in `edges`."""
    names = list(dict.fromkeys(genes))
    spelled = dict(zip(names, Spellings(names).respell(names), strict=True))
    network = Network.from_edges(((spelled[a], spelled[b]) for a, b in edges), spelled.values())
    if len(network.edges) < len(edges):
        notices.warning(f"{name}: repeated edges count once ({len(edges) - len(network.edges):,} repeats).")
    return network
