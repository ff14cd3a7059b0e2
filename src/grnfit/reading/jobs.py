"""What the job needs of its tables, so that a fault in a row that it does not use need not stop it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np

from grnfit.errors import listing, notices
from grnfit.reading.headings import GENE
from grnfit.reading.names import dates, exact_key, may_become_date
from grnfit.reading.tables import Table
from grnfit.reading.tables.numbers import MISSING

_TALLY = re.compile(r"__[a-z_]+|N_(unmapped|multimapping|noFeature|ambiguous)|(Grand )?Total")


@dataclass(frozen=True)
class Job:
    genes: tuple[str, ...]  # of the network
    knows: Callable[[str], bool]  # whether a name may stand for one of them
    needs_times: bool = True


_job: ContextVar[Job | None] = ContextVar("job", default=None)
current_job = _job.get


@contextmanager
def reading_for(job: Job | None) -> Iterator[None]:
    token = _job.set(job)
    try:
        yield
    finally:
        _job.reset(token)


def naming_column(table: Table) -> int | None:
    """The column of genes. Of several kinds of identifier, it is the one that the network uses most."""
    job, headed = current_job(), GENE.ranked(table.headings)
    if not job or not headed or GENE.rank(table.headings[headed[0]]) == -1:
        return GENE.column(table)
    # The names of the rows may stand under no heading, or under an unknown one.
    columns = list(dict.fromkeys([*headed, *([0] if np.isnan(table.numbers[:, 0]).all() else [])]))
    if len(columns) == 1:
        return columns[0]
    return max(columns, key=lambda column: sum(map(job.knows, set(table.column(column)))))


def usable_rows(table: Table, gene: int, measured: list[int], *, once: bool = True) -> Table:
    """Without the faulty rows of genes that are not in the network. With `once`, a repeat is a fault."""
    if not (job := current_job()):
        return table
    names, cells = table.column(gene), table.columns(measured)
    odd = np.argwhere(~np.isfinite(cells.numbers) & cells.filled)
    spellings = cells.text[odd[:, 0], odd[:, 1]].tolist()
    faulty = {
        row
        for row, text in zip(odd[:, 0].tolist(), spellings, strict=True)
        if not text or text.casefold() not in MISSING
    }
    counts = Counter(map(exact_key, names) if once else ())
    repeated = {name for name, count in counts.items() if count > 1}
    faulty |= {
        row
        for row, name in enumerate(names)
        if not name or _TALLY.fullmatch(name) or (repeated and exact_key(name) in repeated)
    }
    # A row that has lost its name may be that of a gene which the network has and the table lacks.
    dated = set(dates(names))
    if not faulty and not dated:
        return table
    nameless = dated | {row for row in faulty if not names[row]}
    present = set(map(str.casefold, names)) if nameless else set()
    lacking = [name for name in job.genes if name.casefold() not in present] if nameless else []
    suspect = dated if any(map(may_become_date, lacking)) else set()
    if lacking and len(present) <= len(job.genes):
        suspect = nameless
    unused = sorted(row for row in (faulty | dated) - suspect if not job.knows(names[row]))
    if not unused or len(unused) == len(table):
        return table
    notices.warning(
        f"{table.name}: left out rows that are repeated, unreadable or no gene's, and that the network does "
        f"not need: {listing(dict.fromkeys(names[row] or table.line(row) for row in unused))}."
    )
    return table.rows(np.delete(np.arange(len(table)), unused))
