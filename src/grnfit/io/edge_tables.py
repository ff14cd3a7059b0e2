"""Networks from edge lists and labelled matrices."""

import re
from collections.abc import Iterable
from itertools import chain, compress

import numpy as np

from grnfit.arrays import Flags
from grnfit.errors import Faults, InputError, listing, notices
from grnfit.io.matrices import REGULATOR_WORDS, TARGET_WORDS, Orientation, corner_orientation, read_matrix
from grnfit.io.names import Spellings, gene_column, name_key
from grnfit.io.tables import Table, words
from grnfit.io.tables.files import check_counts
from grnfit.io.tables.numbers import MISSING
from grnfit.io.tables.table import TOP
from grnfit.network import Network

ASK_ORIENTATION = "--orientation rows-are-targets or --orientation rows-are-regulators"
# Words that may stand beside 'regulator' or 'target' in a heading, or head a column of genes alone.
_FILLERS = frozenset(
    {"gene", "genes", "name", "id", "symbol", "genesymbol", "orf", "node", "protein", "transcription"}
    | {"systematic", "standard"}
)
_UNDIRECTED = re.compile(r"(gene|node|protein|interactor|name|id|column|col|var|v) ?[12ab]?")
_FLAG_HEADINGS = ("edge", "is edge", "flag", "present", "exists", "weight", "sign", "value", "interaction")
_NO = frozenset({"false", "no"})
_SIGN = re.compile(
    r"[-+?\u2212]+|true|false|yes|no|up|down|dual|unknown|(activ|repress|inhib|posit|negat)\w*"
)


def table_network(table: Table, orientation: Orientation | None, faults: Faults) -> Network:
    if table.origin == "frame" and table.row(0) == [str(column) for column in range(table.width)]:
        table = table.rows(slice(1, None))  # pandas numbers the columns that have no names
    if table.width < 2 or not len(table):
        raise InputError(f"{table.name}: a network needs two columns, regulator and target.")

    if (header := _edge_header(table)) is not None:
        row, regulator, target = header
        settle(table.name, "rows-are-regulators" if regulator < target else "rows-are-targets", orientation)
        network = _edge_list(table.starting_at(row).headed(), faults)
    elif _is_matrix(body := _without_title(table)):
        network = _matrix(body.headed(), orientation, faults)
    else:
        if stated := _commented_orientation(table):
            orientation = settle(table.name, stated, orientation)
        network = _unlabelled_edge_list(body, orientation, faults)
    return network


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


def _edge_header(table: Table) -> tuple[int, int, int] | None:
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
    rest = [column for column in range(table.width) if column not in roles]
    flag = table.find_column(_FLAG_HEADINGS)
    if flag is None:
        flag = next((column for column in rest[-1:] if column > max(roles) and _is_flag(table, column)), None)
    table.leave_out([column for column in rest if column != flag], faults)
    return _edges(table, *roles, flag, faults)


def _is_flag(table: Table, column: int) -> bool:
    return table.width == 3 and {cell.casefold() for cell in table.column(column)} <= {
        "0",
        "1",
        "true",
        "false",
    }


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
    if table.width > 2:
        third = zip(table.column(2), np.isnan(table.numbers[:, 2]).tolist(), strict=True)
        odd = [(row, 2) for row, (cell, is_text) in enumerate(third) if is_text and not _is_sign(cell)]
        problem = "'{cell}' is not a flag, a sign or a weight. Add a header, such as regulator,target."
        table.report(faults, odd[:1], problem)
    regulator, target = (1, 0) if asked == "rows-are-targets" else (0, 1)
    return _edges(table, regulator, target, 2 if table.width > 2 else None, faults)


def _is_sign(cell: str) -> bool:
    return cell.casefold() in MISSING or bool(_SIGN.fullmatch(cell.casefold()))


def _has_header(table: Table) -> bool:
    first = table.row(0)
    if table.origin == "frame" and table.row_numbers[0] == 0:
        return True
    if table.width > 2 and np.isnan(table.numbers[0, 2]) and np.isfinite(table.numbers[1:, 2]).any():
        return not _is_sign(first[2])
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
    absent = np.zeros(len(table), dtype=bool) if flag is None else _absent(table, flag)
    if absent.any():
        notices.warning(
            f"{table.name}: rows marked 0 or false are not edges ({absent.sum():,} of {len(table):,})."
        )
    return assemble(table.name, chain.from_iterable(pairs), list(compress(pairs, (~absent).tolist())))


def assemble(name: str, genes: Iterable[str], edges: list[tuple[str, str]]) -> Network:
    """The network with one spelling of each gene, and each edge once. `genes` has every name in `edges`."""
    names = list(dict.fromkeys(genes))
    spelled = dict(zip(names, Spellings(names).respell(names), strict=True))
    network = Network.from_edges(((spelled[a], spelled[b]) for a, b in edges), spelled.values())
    if len(network.edges) < len(edges):
        notices.warning(f"{name}: repeated edges count once ({len(edges) - len(network.edges):,} repeats).")
    return network


def _absent(table: Table, flag: int) -> Flags:
    return (table.numbers[:, flag] == 0) | [cell.casefold() in _NO for cell in table.text[:, flag].tolist()]
