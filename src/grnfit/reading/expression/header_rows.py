"""Headers of several rows, such as merged cells of conditions above a row of times or replicates."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from grnfit.errors import InputError, listing, notices
from grnfit.reading.headings import ANNOTATION, CONDITION, GENE, IGNORED, REPLICATE, TIME, VALUE
from grnfit.reading.tables import MISSING, TOP, Table, read_frame, words
from grnfit.reading.tables.table import parse_numbers
from grnfit.reading.times import are_ordinals, heading_unit, parse_times

_MOST_ROWS = 8  # of titles and headings together
_REPLICATE = re.compile(r"(bio(logical)? ?)?(rep(licate|eat)?|r) ?(\d+|[a-z])")
_NO_CONDITION = re.compile(r"\b(means?|average|median|sd|sem?|std|stdev|error|total|raw|normali[sz]ed)\b")


def stacked_header(table: Table) -> tuple[Table, Table | None]:
    """The table under one row of headings and, if it had several, the sample sheet that those amount to."""
    import pandas as pd

    top, request = table.rows(slice(TOP)), table.request
    numeric = np.isfinite(top.numbers)
    # Measurements begin with the first row that has a name, which is no heading, and then numbers.
    # A first row of numbers can only be headings.
    start = next((row for row in range(1, min(len(top), _MOST_ROWS)) if _is_gene_row(top, row)), 0)
    if start < 2 or (numeric[start:, 0].all() and not GENE.among(top.column(0)[:start], request)):
        return table, None
    above = [top.row(row) for row in range(start)]
    measured = [
        at
        for at in np.flatnonzero(numeric[start:].any(axis=0)).tolist()
        if at
        and not any(role.among([row[at] for row in above], request) for role in (GENE, ANNOTATION, IGNORED))
    ]
    rows = [
        row for row in above if not row[0].startswith("# ") and len({row[at] for at in measured} - {""}) > 1
    ]
    if len(rows) < 2 or not all(rows[-1][at] for at in measured):
        return table, None
    levels = [_spread([row[at] for at in measured]) for row in rows]
    corners = [row[measured[0] - 1] for row in rows]
    roles = [_role(cells, corner, table) for cells, corner in zip(levels, corners, strict=True)]
    if roles[-1] == "condition" and _are_serial(levels):
        roles[-1] = "sample"
    # Under a full header, numbers that do not recur are the values of a gene with no name, or one such as T.
    are_values = np.isfinite(parse_numbers(levels[-1])).all() and 2 * len(set(levels[-1])) > len(measured)
    if are_values and all(rows[0][at] for at in measured):
        return table, None
    if "time" in roles:
        roles = ["replicate" if role == "count" else role for role in roles]
    if (
        len(set(levels[0])) == len(measured)
        or set(roles) == {"condition"}
        or not {"condition", "time"} & set(roles)
        or roles.count("time") > 1
    ):
        return table, None
    for cells, role in zip(levels, roles, strict=True):
        if problem := _problem(cells, role, table):
            raise InputError(f"{table.name} has two rows of headings or more, and {problem}")

    names = levels[-1] if "sample" in roles else [" ".join(cells) for cells in zip(*levels, strict=True)]
    sheet = {"sample": names}
    if conditions := [cells for cells, role in zip(levels, roles, strict=True) if role == "condition"]:
        sheet["condition"] = [" ".join(cells) for cells in zip(*conditions, strict=True)]
    if "time" in roles:
        units = filter(
            None, (heading_unit(cell) for row in above for cell in row if TIME.fits(cell, request))
        )
        sheet[f"time {next(units, '')}".strip()] = levels[roles.index("time")]
    notices.warning(
        f"{table.name}: the rows of headings were read as {listing(roles)}, and each heading holds up to the "
        f"next one: {listing(dict.fromkeys(names), 4)}."
    )
    values = table.rows(slice(start - 1, None))
    text, numbers = values.text.copy(), values.numbers.copy()
    text[0] = [next(filter(None, reversed(cells)), "") for cells in zip(*above, strict=True)]
    text[0, measured], numbers[0] = names, np.nan
    if not GENE.among(text[0].tolist(), request):
        text[0, 0] = "gene"
    described = read_frame(f"{table.name} (headings)", pd.DataFrame(sheet))
    return replace(values, text=text, numbers=numbers), described


def _spread(cells: list[str]) -> list[str]:
    """A merged cell holds its text in its first column alone."""
    return [cells[at] for at in np.maximum.accumulate([at * bool(cell) for at, cell in enumerate(cells)])]


def _is_gene_row(table: Table, row: int) -> bool:
    name = table.cell(row, 0)
    is_heading = any(role.fits(name, table.request) for role in (GENE, TIME, REPLICATE, CONDITION))
    is_name = name.casefold() not in MISSING and (table.request.knows(name) or not is_heading)
    others = table.numbers[row, 1:]
    return is_name and 2 * np.isfinite(others).sum() >= max(table.filled[row, 1:].sum(), 1)


def _role(cells: list[str], corner: str, table: Table) -> str:
    """What a row of headings gives. A count, 1, 2, 3, may be of times or of replicates."""
    distinct = list(dict.fromkeys(filter(None, cells)))
    if REPLICATE.fits(corner, table.request) or all(_REPLICATE.fullmatch(words(one)) for one in distinct):
        return "replicate"
    if CONDITION.fits(corner, table.request):
        return "condition"
    counts = (
        [str(at + 1) for at in range(len(distinct))],
        [chr(ord("a") + at) for at in range(len(distinct))],
    )
    if (list(map(words, distinct)) in counts or are_ordinals(distinct)) and not TIME.fits(
        corner, table.request
    ):
        is_grouping = sum(map(str.__ne__, cells, cells[1:])) < len(distinct) < len(cells)
        return "condition" if is_grouping and distinct[0].isalpha() else "count"
    times = parse_times(distinct)
    return "time" if 2 * sum(bool(time and not time.context) for time in times) > len(times) else "condition"


def _are_serial(levels: list[list[str]]) -> bool:
    """Whether the last row only numbers the samples, as S1, S2, S3 do, counting up within each group."""
    found = [re.fullmatch(r"(\D+)(\d{1,18})", cell) for cell in levels[-1]]
    if not all(found) or len(set(levels[-1])) < len(found) or any(parse_times(levels[-1])):
        return False
    samples = [(group, one[1], int(one[2])) for *group, one in zip(*levels[:-1], found, strict=True) if one]
    return all(a[0] != b[0] or (a[1], a[2] + 1) == b[1:] for a, b in pairwise(samples))


def _problem(cells: list[str], role: str, table: Table) -> str | None:
    shown = listing(dict.fromkeys(filter(None, cells)), 4)
    if not cells[0]:
        return f"its first sample is under none of {shown}. Put each above the first column of its group."
    if role == "count":
        return f"{shown} may be times or replicates. Write them as in 1h and 2h, or as in rep1 and rep2."
    if role == "time" and any(time is None or time.context for time in parse_times(cells)):
        return f"not all of {listing(dict.fromkeys(cells))} are plain times. Delete the other columns."
    odd = (VALUE.fits(cell, table.request) or _NO_CONDITION.search(words(cell)) for cell in cells)
    if role == "condition" and any(odd):
        return f"{shown} seem to be kinds of value, not conditions. Keep the columns of one kind."
    return None
