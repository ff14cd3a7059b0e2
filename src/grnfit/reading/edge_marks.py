"""What an edge list says beside its genes: a flag, a sign, a weight or a relation."""

import re

import numpy as np

from grnfit.arrays import Flags
from grnfit.errors import Faults
from grnfit.reading.sif import is_passive
from grnfit.reading.tables import Table, words
from grnfit.reading.tables.numbers import MISSING

_FLAG_HEADINGS = ("edge", "is edge", "flag", "present", "exists")
MARK_HEADINGS = (*_FLAG_HEADINGS, "weight", "sign", "value", "interaction")
RELATION_HEADINGS = ("interaction", "interaction type", "relation", "relationship", "type")
_NO = frozenset({"false", "f", "no", "n", "absent"})
_FLAGS = _NO | {"true", "t", "yes", "y", "present", "0", "1"}
_SIGN = re.compile(r"[-+?\u2212]+|up|down|dual|unknown|(activ|repress|inhib|posit|negat)\w*")


def is_mark(text: str) -> bool:
    """Whether text, where a number might stand, is a flag, a sign or a missing value."""
    text = text.casefold()
    return text in MISSING or text in _FLAGS or bool(_SIGN.fullmatch(text))


def mark_column(table: Table, after_genes: list[int]) -> int | None:
    """The column in which 0 means no edge: known by its heading, or as a third column of flags."""
    column = table.find_column(MARK_HEADINGS)
    if column is None and table.width == 3 and after_genes and _flags(table, after_genes[0]).all():
        return after_genes[0]
    return column


def absent_edges(table: Table, column: int, faults: Faults) -> Flags:
    """The rows that are marked as no edge. A mistyped mark is a fault, since it may have meant that."""
    numbers, cells = table.numbers[:, column], table.text[:, column].tolist()
    heading, unclear = words(table.headings[column]), np.zeros(len(table), dtype=bool)
    if heading in _FLAG_HEADINGS and _flags(table, column).any():
        unclear = np.isnan(numbers) & ~_flags(table, column)
    elif heading and np.isfinite(numbers).any():
        odd = {cell for cell in set(table.text[np.isnan(numbers), column].tolist()) if not is_mark(cell)}
        unclear = np.array([cell in odd for cell in cells])
    problem = "'{cell}' does not say whether this is an edge. Write a number: 0 for no edge."
    table.report(faults, [(row, column) for row in np.flatnonzero(unclear).tolist()], problem)
    # Under 'sign', N may be short for negative.
    no = (
        {"false", "no"} if heading in ("sign", "interaction") or "p" in map(str.casefold, set(cells)) else _NO
    )
    return (numbers == 0) | [cell.casefold() in no for cell in cells]


def refuse_unread_flags(table: Table, unused: list[int], mark: int | None, faults: Faults) -> None:
    """A 0 in a column of flags may mean no edge, unless another column is there to say which are edges."""
    if mark is not None and words(table.headings[mark]) in _FLAG_HEADINGS:
        return
    for column in unused:
        heading, cells = table.headings[column], [cell.casefold() for cell in table.column(column)]
        flags = _flags(table, column)
        denied = (table.numbers[:, column] == 0) | [cell in _NO for cell in cells]
        counts_rows = column == 0 and not heading
        if not counts_rows and denied.any() and (flags | [cell in MISSING for cell in cells]).all():
            name = f"'{heading}'" if heading else table.column_numbers[column]
            faults.add(
                f"{table.name}: column {name} holds only flags, so {table.line(int(denied.argmax()))} "
                "may or may not be an edge. If 0 or false means no edge, head the column 'edge' (beside "
                "'regulator' and 'target'). If not, delete it."
            )


def refuse_passive(table: Table, columns: list[int], faults: Faults) -> None:
    """Under 'source, relation, target', the row 'A, regulated by, B' runs against its headings."""
    for column in columns:
        cells = table.text[:, column]
        passive = set(filter(is_passive, set(cells[np.isnan(table.numbers[:, column])].tolist())))
        rows = [(row, column) for row, cell in enumerate(cells.tolist()) if cell in passive]
        problem = "'{cell}' says that the target comes first. Put the regulator first, and write 'regulates'."
        table.report(faults, rows, problem)


def _flags(table: Table, column: int) -> Flags:
    return np.isin(table.numbers[:, column], (0, 1)) | [
        cell.casefold() in _FLAGS for cell in table.text[:, column].tolist()
    ]
