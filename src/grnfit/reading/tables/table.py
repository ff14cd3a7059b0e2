"""A grid of cells, each of which can say where it is."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal

import numpy as np
from fastnumbers import try_array, try_float

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.numerics import Flags, Floats, Ints
from grnfit.reading.tables.missing_codes import CODE_FAULT, missing_codes

Texts = np.ndarray[Any, Any]  # of StringDType, which keeps a short cell in 16 bytes
TEXT = np.dtypes.StringDType()

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "<na>", "#n/a", "null", "none", "nd", "n.d.", "missing", ".", "?"}
    | {"-", "--", "\N{MINUS SIGN}", "\N{EN DASH}", "\N{EM DASH}"}
)

TOP = 50  # the rows among which a header is looked for
MOST_FAULTS = 20  # of one kind in one table, before the rest are only counted


def parse_number(text: str) -> float:
    """The number, with a point or a comma as its decimal mark, or NaN."""
    if not text.isascii():
        text = text.replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    return try_float(text.replace(",", "."), on_fail=math.nan)


def parse_numbers(cells: list[str]) -> Floats:
    """`parse_number` for many cells, at compiled speed for those that are plainly spelled."""
    return try_array(cells, dtype=np.float64, on_fail=cache(parse_number))  # names repeat


def drop_ambiguous(text: Texts, numbers: Floats, *, comma_expected: bool) -> None:
    """Set to NaN each number like 1,234 whose mark, going by the rest of the table, may group thousands."""
    commas = np.isfinite(numbers) & (np.strings.find(text, ",") >= 0)
    if not commas.any():
        numbers[_grouped_by_points(text, numbers)] = np.nan
        return
    points = np.isfinite(numbers) & (np.strings.find(text, ".") >= 0)
    mark = np.where(commas, np.strings.find(text, ","), np.strings.find(text, "."))
    groupable = (np.strings.str_len(text) - mark == 4) & (np.abs(numbers) >= 1) & (np.abs(numbers) < 1000)
    comma_is_decimal = (comma_expected or (commas & ~groupable).any()) and not (points & ~groupable).any()
    numbers[groupable & (points if comma_is_decimal else commas)] = np.nan


def _grouped_by_points(text: Texts, numbers: Floats) -> Flags:
    """Among counts such as 432 and 778, of which none reaches 1000, 1.063 may be a thousand and more."""
    nothing = np.zeros(numbers.shape, dtype=bool)
    hundreds = (numbers >= 100) & (numbers == np.floor(numbers))
    if not hundreds.any() or not (hundreds[1:].sum(axis=0) > 1).any():
        return nothing
    mark = np.strings.find(text, ".")
    points = np.isfinite(numbers) & (mark >= 0)
    fits = (np.strings.str_len(text) - mark == 4) & (numbers >= 1)
    are_mixed = (
        points.any(axis=0)
        & ((hundreds & ~points)[1:].sum(axis=0) > 1)
        & (np.nanmax(numbers, axis=0, initial=0) < 1000)
    ).any()
    return points if are_mixed and fits[points].all() else nothing


@dataclass(frozen=True, eq=False)
class PartialText:
    """The text of a large table. It is indexed as an array is, and stores none for columns of numbers."""

    top: Texts  # the first rows, which have text in every column
    stored: Texts  # the columns that have text, and then an empty one that stands for all others
    slots: Ints  # each column's place in `stored`
    rows: Ints

    def __getitem__(self, key: Any) -> Any:
        down, across = key if isinstance(key, tuple) else (key, slice(None))
        rows, slots = self.rows[down], self.slots[across]
        if rows.ndim == slots.ndim == 1 and (isinstance(down, slice) or isinstance(across, slice)):
            return PartialText(self.top[:, across], self.stored, slots, rows)
        rows, columns = np.broadcast_arrays(rows, np.arange(len(self.slots))[across])
        cells, on_top = np.asarray(self.stored[rows, slots], dtype=TEXT), rows < len(self.top)
        cells[on_top] = self.top[rows[on_top], columns[on_top]]
        return cells[()]

    def __array__(self, dtype: Any = None, copy: Any = None) -> Texts:
        return self[np.ix_(np.arange(len(self.rows)), np.arange(len(self.slots)))]

    def __eq__(self, text: object) -> Any:
        equal, on_top = (self.stored == text)[self.rows].take(self.slots, axis=1), self.rows < len(self.top)
        equal[on_top] = self.top[self.rows[on_top]] == text
        return equal

    def __ne__(self, text: object) -> Any:
        return ~(self == text)

    def copy(self) -> Texts:
        return np.asarray(self)


Selection = Ints | Flags | Sequence[int] | slice


def words(heading: str) -> str:
    """A heading in plain lower-case words, less any remark in brackets: 'Half_Life (min)' is 'half life'."""
    if heading.isascii() and heading.isalnum() and (heading.islower() or heading.isupper()):
        return heading.lower()
    heading = re.sub(r"\(.*?\)|\[.*?\]", " ", heading)
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold()))


@dataclass(frozen=True, eq=False)
class Request:
    """A command's request of the tables that it opens: the roles of columns, and the genes that it needs."""

    columns: tuple[tuple[str, str], ...] = ()  # (role, heading), from `--column`
    found: set[tuple[str, str]] = field(default_factory=set)  # those that some table had, in lower case
    genes: tuple[str, ...] = ()  # if there are any, a fault in another gene's row need not stop the command
    knows: Callable[[str], bool] = lambda name: False  # whether a name may stand for one of them
    needs_times: bool = True
    counted: bool = False  # the values are counts, so the rows of one gene add up


NO_REQUEST = Request()


@dataclass(frozen=True, eq=False)
class Table:
    """A grid of cells as trimmed text and as numbers. A cell that is stored as a number has no text."""

    name: str
    origin: Literal["text", "sheet", "frame"]
    text: Texts
    numbers: Floats  # NaN where a cell is not a number
    row_numbers: Ints  # as the source counts them, from 1
    column_numbers: Ints
    header: "Table | None" = None  # the row of headings, once it is taken off
    request: Request = NO_REQUEST

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def width(self) -> int:
        return len(self.column_numbers)

    @property
    def filled(self) -> Flags:
        return (self.text != "") | ~np.isnan(self.numbers)

    @property
    def headings(self) -> list[str]:
        return self.header.row(0) if self.header else [""] * self.width

    def rows(self, rows: Selection) -> "Table":
        rows = as_slice(rows)
        cells = self.text[rows], self.numbers[rows], self.row_numbers[rows], self.column_numbers
        return Table(self.name, self.origin, *cells, self.header, self.request)  # quicker than `replace`

    def without_rows(self, rows: Ints | Sequence[int]) -> "Table":
        return self.rows(np.delete(np.arange(len(self)), rows)) if len(rows) else self

    def columns(self, columns: Selection) -> "Table":
        columns = as_slice(columns)
        return replace(
            self,
            text=self.text[:, columns],
            numbers=self.numbers[:, columns],
            column_numbers=self.column_numbers[columns],
            header=self.header and self.header.columns(columns),
        )

    def compact(self) -> "Table":
        """Without empty rows and columns."""
        filled = self.filled
        rows, columns = np.asarray(filled.any(axis=1)), np.asarray(filled.any(axis=0))
        table = self if rows.all() else self.rows(rows)
        return table if columns.all() else table.columns(columns)

    def row(self, row: int) -> list[str]:
        return _spelled(self.text[row], self.numbers[row])

    def column(self, column: int) -> list[str]:
        return _spelled(self.text[:, column], self.numbers[:, column])

    def cell(self, row: int, column: int) -> str:
        return _spelled(self.text[row, column : column + 1], self.numbers[row, column : column + 1])[0]

    def line(self, row: int) -> str:
        return f"{'line' if self.origin == 'text' else 'row'} {self.row_numbers[row]}"

    def place(self, row: int, column: int) -> str:
        """Where a cell is, as its user would look for it."""
        heading = self.header.cell(0, column) if self.header else ""
        under = f" (under '{heading}')" if heading else ""
        if self.origin == "sheet":
            from xlsxwriter.utility import xl_col_to_name

            letters = xl_col_to_name(int(self.column_numbers[column]) - 1)
            return f"{self.name}, cell {letters}{self.row_numbers[row]}{under}"
        line = "header" if self.row_numbers[row] == 0 else self.line(row)
        return f"{self.name}, {line}, column {self.column_numbers[column]}{under}"

    def heading_place(self, column: int) -> str:
        return self.header.place(0, column) if self.header else self.name

    def report(self, faults: Faults, cells: Iterable[tuple[int, int]] | Ints, problem: str) -> None:
        """Add a fault for each (row, column). `problem` may quote the cell as {cell}."""
        found = cells if isinstance(cells, np.ndarray) else list(cells)
        for row, column in found[:MOST_FAULTS]:
            faults.add(f"{self.place(row, column)}: {problem.replace('{cell}', self.cell(row, column)[:60])}")
        if len(found) > MOST_FAULTS:
            faults.add(f"{self.name}: {len(found) - MOST_FAULTS:,} more cells have the same fault.")

    def report_rows(self, faults: Faults, rows: Iterable[int], column: int, problem: str) -> None:
        self.report(faults, [(row, column) for row in rows], problem)

    def report_headings(self, faults: Faults, columns: Iterable[int], problem: str) -> None:
        assert self.header
        self.header.report(faults, [(0, column) for column in columns], problem)

    def starting_at(self, row: int) -> "Table":
        """Without the title rows above this one."""
        if row == 0:
            return self
        notices.warning(f"{self.name}: skipped the text above {self.line(row)} as a title.")
        return self.rows(slice(row, None)).compact()

    def untitled(self, corners: Collection[str] = ()) -> "Table":
        """Without the leading rows that are too short, or are comments that start with none of `corners`."""
        top = self.rows(slice(TOP))
        comments = [cell.startswith("# ") and words(cell) not in corners for cell in top.column(0)]
        filled = top.filled & ~np.array(comments)[:, None]
        counts = filled.sum(axis=1)
        # Labels spread over groups of columns are no title: they say something about the data.
        gapped = (filled[:, 1:] & ~filled[:, :-1]).sum(axis=1) + filled[:, 0] > 1
        return self.starting_at(int(np.argmax((counts > 1) & ((2 * counts > counts.max()) | gapped))))

    def unnumbered(self) -> "Table":
        """Without the numbers that pandas gives to columns that have no names."""
        is_numbered = self.origin == "frame" and self.row(0) == list(map(str, range(self.width)))
        return self.rows(slice(1, None)) if is_numbered else self

    def uncommented(self) -> "Table":
        """Without the rows that start with '# ', or with '#' and hold nothing else."""
        marked = np.flatnonzero(np.strings.startswith(self.text[:, 0], "#"))
        if not marked.size:
            return self
        lone = self.rows(marked).filled.sum(axis=1) == 1
        return self.without_rows(marked[lone | np.strings.startswith(self.text[marked, 0], "# ")])

    def headed(self) -> "Table":
        """The rows under the first, which becomes the header. Comments and repeats of the header go."""
        body = replace(self.rows(slice(1, None)), header=self.rows(slice(1))).uncommented()
        same_start = np.flatnonzero((body.text[:, 0] == self.text[0, 0]) & (self.text[0, 0] != ""))
        body = body.without_rows([row for row in same_start.tolist() if body.row(row) == body.headings])
        if not len(body):
            raise InputError(f"{self.name} has a header but no rows under it.")
        return body

    @property
    def lacks_corner(self) -> bool:
        """Whether the header ends one cell short, as when R writes no heading above the rows' names."""
        return bool(self.header and self.header.cell(0, 0) and not self.header.cell(0, self.width - 1))

    def with_corner(self) -> "Table":
        """With the header moved one place right."""
        return replace(self, header=self.header and self.header.columns(np.roll(np.arange(self.width), 1)))

    def has_numbers(self, column: int) -> bool:
        return bool(np.isfinite(self.numbers[:, column]).any())

    def is_text(self, column: int) -> bool:
        """Whether a column holds words and no numbers, so that it cannot be measurements."""
        if not np.isnan(self.numbers[:, column]).all():
            return False
        cells = [cell for cell in self.column(column) if cell.casefold() not in MISSING]
        return 2 * sum(not re.match(r"\W*\d", cell) for cell in cells) > len(cells)

    def first_row(self, fits: Callable[[list[str]], object]) -> int | None:
        """The first row near the top whose cells fit."""
        return next((row for row in range(min(len(self), TOP)) if fits(self.row(row))), None)

    def header_row(self, is_heading: Callable[[str], bool]) -> int | None:
        """The first row near the top that has such a heading and something beside it."""
        least = min(2, self.width)
        return self.first_row(lambda row: sum(map(bool, row)) >= least and any(map(is_heading, row)))

    def find_column(self, headings: Iterable[str]) -> int | None:
        """The column with the first of these headings that the table has."""
        present = [words(heading) for heading in self.headings]
        for heading in headings:
            if present.count(heading) > 1:
                raise InputError(f"{self.name}: several columns are headed '{heading}'. Keep one.")
            if heading in present:
                return present.index(heading)
        return None

    def leave_out(self, columns: Sequence[int], faults: Faults) -> None:
        """Say that these columns are not used. Cells under no heading are a fault: a row may have slid."""
        headings = self.headings
        problem = "'{cell}' has no heading. Give its column one, or look for a stray separator in its row."
        for column in columns:
            if column > 0 and not headings[column]:
                self.report_rows(faults, np.flatnonzero(self.columns([column]).filled)[:1], column, problem)
        if unused := [f"'{headings[column]}'" for column in columns if headings[column]]:
            notices.warning(f"{self.name}: these columns are not used: {listing(unused)}.")

    def leave_out_all_but(self, used: Collection[int | None], faults: Faults) -> None:
        self.leave_out([column for column in range(self.width) if column not in used], faults)

    def values(
        self, faults: Faults, *, required: bool = False, finite: bool = True, copy: bool = True
    ) -> Floats:
        """Every cell as a number, NaN where it is missing or at fault."""
        if np.isfinite(self.numbers).all():
            return self.numbers.copy() if copy else self.numbers
        absent = np.isnan(self.numbers)
        cells = np.argwhere(absent & (self.text != ""))
        spellings = self.text[cells[:, 0], cells[:, 1]].tolist()
        strange = np.array([text.casefold() not in MISSING for text in spellings], dtype=bool)
        cells = cells[strange]
        grouped = np.isfinite([parse_number(text) for text in self.text[cells[:, 0], cells[:, 1]].tolist()])
        advice = "Correct it." if required else "Correct it, or leave the cell empty."
        self.report(faults, cells[~grouped], f"'{{cell}}' is not a number. {advice}")
        problem = (
            "in '{cell}' the mark may be decimal or group thousands. Use decimal points, and no grouping."
        )
        self.report(faults, cells[grouped], problem)
        if required:
            absent[cells[:, 0], cells[:, 1]] = False
            self.report(faults, np.argwhere(absent), "a number is needed here.")
        infinite = np.isinf(self.numbers) & finite
        if not infinite.any():
            return self.numbers.copy() if copy else self.numbers
        self.report(faults, np.argwhere(infinite), f"'{{cell}}' is not finite. {advice}")
        return np.where(infinite, np.nan, self.numbers)

    def measurements(self, faults: Faults) -> Floats:
        """`values` with no copy. A code for a missing value, such as -999, is a fault."""
        values = self.values(faults, copy=False)
        if (codes := missing_codes(values)).any():
            self.report(faults, np.argwhere(codes), CODE_FAULT)
            return np.where(codes, np.nan, values)
        return values

    def names(self, column: int, faults: Faults, what: str = "gene") -> list[str]:
        """A column that needs a name in every row."""
        names = self.column(column)
        blank = [row for row, name in enumerate(names) if not name]
        self.report_rows(faults, blank, column, f"the {what} is missing. Name it, or delete the row.")
        return names


def as_slice(chosen: Selection) -> Selection:
    """Consecutive positions as a slice, which copies no cells."""
    if isinstance(chosen, slice) or len(chosen) < 2 or (at := np.asarray(chosen)).dtype == bool:
        return chosen
    return slice(at[0], at[-1] + 1) if at[0] >= 0 and (at[1:] == at[:-1] + 1).all() else chosen


def _spelled(text: Texts, numbers: Floats) -> list[str]:
    cells: list[str] = text.tolist()
    if all(cells):
        return cells
    for index in np.flatnonzero((text == "") & ~np.isnan(numbers)):
        cells[index] = repr(float(numbers[index])).removesuffix(".0")
    return cells
