"""Networks from edge lists and labelled matrices."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, compress

import numpy as np

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.numerics import Flags, Floats
from grnfit.reading.edges import (
    MARK_HEADINGS,
    EdgeList,
    absent_edges,
    distinct,
    is_mark,
    mark_column,
    refuse_passive,
    refuse_unread_flags,
    sign_columns,
    sign_of,
    signs_in,
    table_signs,
)
from grnfit.reading.gene_labels import column_genes, gene_column, row_genes
from grnfit.reading.headings import (
    EDGE,
    GENE_WORDS,
    ID_WORDS,
    IGNORED,
    NAME_WORDS,
    REGULATOR,
    REGULATOR_WORDS,
    RELATION,
    TARGET,
    TARGET_WORDS,
    heading_words,
)
from grnfit.reading.names import Spellings, name_key
from grnfit.reading.options import Orientation
from grnfit.reading.tables import TOP, Request, Table, check_counts, words

_ROWS, _COLUMNS = {"row", "rows"}, {"col", "cols", "column", "columns"}
ASK_ORIENTATION = "--orientation rows-are-targets or --orientation rows-are-regulators"
_CHOOSE = f"{REGULATOR.advice} and {TARGET.advice}"
_TOTAL = re.compile(r"((grand|row|col|column) )?(totals?|sums?)|(in|out) ?degree|all")
_UNDIRECTED = re.compile(r"(gene|node|protein|interactor|name|id|column|col|var|v) ?[12ab]?")
_SEVERAL = re.compile(r".*(;|,(?!\d)).*")  # ARG5,6 is one name
_SCORED_TARGET = re.compile(r"\('([^']+)', (?:np\.float\d+\()?[-\d]")
# In lower case, na and nan are fly genes.
_NO_GENE = re.compile(r"Total|TOTAL|NA|NaN|NULL|#?N/A|#[A-Z]+[!?]|[-.?]")


@dataclass(frozen=True, eq=False)
class AdjacencyMatrix:
    """A weighted adjacency matrix, with the names of its targets and regulators."""

    targets: list[str]
    regulators: list[str]
    values: Floats  # targets x regulators, NaN where empty

    @property
    def edges(self) -> list[tuple[str, str]]:
        """(regulator, target) of each cell that is neither 0 nor empty, target by target."""
        cells = np.argwhere(np.nan_to_num(self.values)).tolist()
        return [(self.regulators[column], self.targets[row]) for row, column in cells]


def read_matrix(table: Table, orientation: Orientation, faults: Faults) -> AdjacencyMatrix:
    """A headed table whose first column names its rows."""
    cells = table.columns(slice(1, None))
    rows, columns = row_genes(table, 0, faults, name_key), column_genes(cells, faults, name_key)
    columns = Spellings(rows).respell(columns)
    values = cells.values(faults)
    if orientation == "rows-are-targets":
        return AdjacencyMatrix(rows, columns, values)
    return AdjacencyMatrix(columns, rows, values.T)


def corner_orientation(corner: str) -> Orientation | None:
    """What a corner cell says: 'cols regulators/rows targets', or rows first as in 'target/regulator'."""
    said = words(re.sub(r"[()\[\]]", " ", corner)).split()
    roles = [word in TARGET_WORDS for word in said if word in TARGET_WORDS | REGULATOR_WORDS]
    axes = [word in _ROWS for word in said if word in _ROWS | _COLUMNS]
    roles, axes = list(dict.fromkeys(roles)), list(dict.fromkeys(axes))
    if axes and len(axes) == len(roles):
        rows_are_targets = roles[0] == axes[0]
    elif not axes and len(roles) == 2 and re.search(r"[/\\]", corner):
        rows_are_targets = roles[0]
    else:
        # A lone word may head the first column or the first row, so it settles nothing.
        return None
    return "rows-are-targets" if rows_are_targets else "rows-are-regulators"


def _scenic_regulons(table: Table, faults: Faults) -> EdgeList | None:
    """Those in the table of motifs that `pyscenic ctx` writes. A regulon joins the targets of its motifs."""
    if table.first_row(lambda cells: "MotifID" in cells) is None:
        return None
    top = (cell for row in range(min(len(table), TOP)) for cell in enumerate(table.row(row)))
    column = {cell.removeprefix("Enrichment "): at for at, cell in top}  # its header has three rows
    if not {"TF", "TargetGenes", "Context"} <= column.keys():
        return None
    table = table.rows(
        np.flatnonzero([cell.startswith("[(") for cell in table.column(column["TargetGenes"])])
    )
    regulators = gene_column(table, column["TF"], faults, "regulator")
    rows = zip(regulators, table.column(column["TargetGenes"]), table.column(column["Context"]), strict=True)
    found = dict.fromkeys(
        (regulator, target, "-" if "'repressing'" in context else "+")
        for regulator, targets, context in rows
        for target in _SCORED_TARGET.findall(targets)
    )
    edges, signs = [edge[:2] for edge in found], [edge[2] for edge in found]
    return EdgeList(table.name, distinct(chain(*edges)), edges, partial(signs_in, signs)) if edges else None


def table_network(table: Table, orientation: Orientation | None, faults: Faults) -> EdgeList:
    if regulons := _scenic_regulons(table, faults):
        settled_orientation(table.name, "rows-are-regulators", orientation)
        return regulons
    table = table.unnumbered()
    if table.width < 2 or not len(table):
        raise InputError(f"{table.name}: a network needs two columns, regulator and target.")

    if (row := table.first_row(lambda cells: _roles(cells, table.request))) is not None:
        regulator, target = _roles(table.row(row), table.request)[0]
        settled_orientation(
            table.name, "rows-are-regulators" if regulator < target else "rows-are-targets", orientation
        )
        return _edge_list(table.starting_at(row).headed(), faults)
    if table.width > 2 and np.isin(table.numbers, (-1, 0, 1)).all():
        raise InputError(
            f"{table.name} looks like a matrix with no gene names. Add them as its first row and column."
        )
    if _is_matrix(body := _without_title(table)):
        return _matrix(body.headed(), orientation, faults)
    if stated := _commented_orientation(table):
        orientation = settled_orientation(table.name, stated, orientation)
    return _unlabelled_edge_list(body, orientation, faults)


def settled_orientation(name: str, stated: Orientation | None, asked: Orientation | None) -> Orientation:
    if stated and asked and stated != asked:
        raise InputError(
            f"{name}: the file says {stated}, but --orientation says {asked}. Change one of the two."
        )
    if orientation := stated or asked:
        return orientation
    raise InputError(
        f"{name} does not say whether its first column holds regulators or targets. Use {ASK_ORIENTATION}."
    )


def _roles(headings: list[str], request: Request) -> list[tuple[int, int]]:
    """If these are headings: the regulator's and the target's column, by names first and then by ids."""
    said = {
        column: found
        for column, heading in enumerate(headings)
        if (found := heading_words(heading)) and not IGNORED.fits(heading, request)
    }
    own = {column: found - GENE_WORDS for column, found in said.items()}
    regulators, targets = (
        role.chosen(headings, request)
        or [column for column, found in own.items() if found and found <= known]
        for role, known in ((REGULATOR, REGULATOR_WORDS), (TARGET, TARGET_WORDS))
    )
    # Beside 'TF', a column headed 'source' is that of the evidence.
    regulators.sort(key=lambda column: own.get(column, set()) <= {"source", "sources"})
    regulators = [c for c in regulators if c not in targets and own.get(c) == own.get(regulators[0])]
    if not regulators and not targets:
        return []
    others = [column for column, found in own.items() if not found and column not in regulators + targets]
    # TF, SRC, TG and TO are genes too, so a short word settles nothing without a heading beside it.
    longest = max(map(len, own.get((regulators or targets)[0], ())), default=0)
    if not others and len(said) == 2 and longest > 3:
        others = [column for column in said if column not in regulators + targets]
    regulators, targets = regulators or others, targets or others

    def kind(column: int) -> int:
        found = said.get(column, set())
        return 2 if found & ID_WORDS else 0 if found & NAME_WORDS else 1

    pairs = [(regulator, target) for regulator in regulators for target in targets]
    alike = [pair for pair in pairs if kind(pair[0]) == kind(pair[1])]
    return sorted(alike, key=lambda pair: (kind(pair[0]), "gene" not in said.get(pair[0], ()))) or pairs[:1]


def _commented_orientation(table: Table) -> Orientation | None:
    """What a header says that was typed as a comment, with spaces for separators: '# target regulator'."""
    for cell in table.rows(slice(TOP)).column(0):
        headings = cell.lstrip("#").split()[:2]
        is_header = cell.startswith("#") and set(map(words, headings)) <= REGULATOR_WORDS | TARGET_WORDS
        if is_header and (roles := _roles(headings, table.request)):
            return "rows-are-regulators" if roles[0] == (0, 1) else "rows-are-targets"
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


def _matrix(table: Table, asked: Orientation | None, faults: Faults) -> EdgeList:
    if table.lacks_corner and table.headings[0] in table.column(0):
        table = table.with_corner()
    elif table.lacks_corner and not corner_orientation(table.headings[0]):
        raise InputError(
            f"{table.name}: the last column has no heading. If '{table.headings[0]}' is a gene, the header "
            "starts too early, as R writes it: move it one cell to the right. Otherwise name the last column."
        )
    orientation: Orientation = "rows-are-targets"  # still find the faults in the cells if it is not known
    with faults.collecting():
        orientation = settled_orientation(table.name, corner_orientation(table.headings[0]), asked)
    if totals := {name for name in (*table.column(0), *table.headings[1:]) if _TOTAL.fullmatch(words(name))}:
        notices.warning(f"{table.name}: left out what sums up the other genes: {listing(sorted(totals))}.")
    idle = {*IGNORED.columns(table), *(at for at, name in enumerate(table.headings) if at and name in totals)}
    table = table.rows([row for row, name in enumerate(table.column(0)) if name not in totals])
    table = table.columns([column for column in range(table.width) if column not in idle])
    matrix = read_matrix(table, orientation, faults)
    weights = matrix.values[np.nan_to_num(matrix.values) != 0]
    genes = distinct([*matrix.targets, *matrix.regulators])
    return EdgeList(table.name, genes, matrix.edges, lambda: signs_in(list(map(str, weights.tolist()))))


def _edge_list(table: Table, faults: Faults) -> EdgeList:
    headings, request = table.headings, table.request
    roles, *other_roles = _roles(headings, request)
    for role, column in zip((REGULATOR, TARGET), roles, strict=True):
        is_flag = words(headings[column]) in (*MARK_HEADINGS, *EDGE.headings(request))
        if is_flag and not role.fits(headings[column], request):
            raise InputError(
                f"{table.name} has no column of {role.name}s. Head one '{role.name}', or give {role.advice}."
            )
    rest = [column for column in range(table.width) if column not in chain(roles, *other_roles)]
    if roles[0] < roles[1]:
        relations = [c for c in rest if roles[0] < c < roles[1] or RELATION.fits(headings[c], request)]
        refuse_passive(table, relations, faults)
    flag = mark_column(table, [column for column in rest if column > max(roles)])
    refuse_unread_flags(table, [column for column in rest if column != flag], flag, faults)
    known = {flag, *sign_columns(table), *IGNORED.columns(table)}
    table.leave_out([column for column in rest if column not in known], faults)
    # RegulonDB names a complex, or a regulator that is no protein, only in its other column of names.
    for spare in (regulator for regulator, target in other_roles if target == roles[1]):
        text = table.text.copy()
        unnamed = [not cell or bool(_SEVERAL.fullmatch(cell)) for cell in table.column(roles[0])]
        text[unnamed, roles[0]] = text[unnamed, spare]
        table = replace(table, text=text)

    kept, others = _kept(table, flag, faults), []
    for other in other_roles:
        own_faults = Faults()
        edges = _edges(table, other, rest, kept, own_faults)
        edges.refuse_lists((), own_faults)
        others += [] if own_faults.found else [edges]
    return replace(_edges(table, roles, rest, kept, faults), others=tuple(others))


def _unlabelled_edge_list(table: Table, asked: Orientation | None, faults: Faults) -> EdgeList:
    """Regulator first, as is the custom, unless a header that we cannot interpret may say otherwise."""
    if _has_header(table):
        if asked is None:
            raise InputError(
                f"{table.name}, {table.line(0)}: the headings {listing(table.row(0)[:2])} do not say which "
                "way the edges run. Change them to regulator and target, give "
                f"{_CHOOSE}, or say what the first column holds: {ASK_ORIENTATION}."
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
    if table.width > 2 and np.isnan(table.numbers[:, 2]).all():
        if _are_signs(table.column(1)):
            table = table.columns([0, 2, 1, *range(3, table.width)])  # as in SIF
        elif table.width > 3 and np.isfinite(table.numbers[:, 1]).mean() > 0.5:  # as RegNetwork writes
            notices.warning(
                f"{table.name}: columns 1 and 3 were read as genes, and 2 and 4 as their numbers."
            )
            table = table.columns([0, 2])
    if table.width > 2:
        if len(table) > 2 and len(set(table.column(1))) == 1 and (table.numbers[:, 2] >= 100).all():
            faults.add(
                f"{table.name}: '{table.cell(0, 1)}' may be the target of every edge, or a relation before "
                "numbered targets. Add a header, such as regulator,relation,target."
            )
        third = zip(table.column(2), np.isnan(table.numbers[:, 2]).tolist(), strict=True)
        odd = [(row, 2) for row, (cell, is_text) in enumerate(third) if is_text and not is_mark(cell)]
        problem = "'{cell}' is not a flag, a sign or a weight. Add a header such as regulator,target or, "
        problem += f"if the first row is one, give {_CHOOSE}."
        table.report(faults, odd[:1], problem)
    if table.width > 3:
        refuse_unread_flags(table, list(range(3, table.width)), None, faults)
        notices.warning(f"{table.name}: the columns after the third are not used.")
    ends, mark = (1, 0) if asked == "rows-are-targets" else (0, 1), 2 if table.width > 2 else None
    return _edges(table, ends, [mark] if mark else [], _kept(table, mark, faults), faults)


def _are_signs(cells: list[str]) -> bool:
    return all(sign_of(cell) is not None and (cell in "01" or not cell.isdecimal()) for cell in cells)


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


def _kept(table: Table, flag: int | None, faults: Faults) -> Flags:
    absent = np.zeros(len(table), dtype=bool) if flag is None else absent_edges(table, flag, faults)
    if absent.any():
        notices.warning(
            f"{table.name}: rows marked 0 or false are not edges ({absent.sum():,} of {len(table):,})."
        )
    return ~absent


def _edges(table: Table, ends: tuple[int, int], rest: list[int], kept: Flags, faults: Faults) -> EdgeList:
    check_counts(table.name, edges=len(table))
    regulators = gene_column(table, ends[0], faults, "regulator")
    pairs = list(zip(regulators, gene_column(table, ends[1], faults, "target"), strict=True))
    genes = distinct(chain.from_iterable(pairs))

    def refuse(pattern: re.Pattern[str], problem: str, allowed: Collection[str], faults: Faults) -> None:
        if odd := set(filter(pattern.fullmatch, genes)).difference(allowed):
            cells = [(row, ends[end]) for row, pair in enumerate(pairs) for end in (0, 1) if pair[end] in odd]
            table.report(faults, cells, problem)

    refuse(_NO_GENE, "'{cell}' stands for a missing name. Name the gene, or delete the row.", (), faults)
    return EdgeList(
        table.name,
        genes,
        list(compress(pairs, kept.tolist())),
        partial(table_signs, table, rest, kept),
        refuse_lists=partial(
            refuse, _SEVERAL, "'{cell}' lists several genes. Give each edge a row of its own."
        ),
    )
