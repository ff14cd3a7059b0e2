"""CSV, TSV and their relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from operator import itemgetter
from typing import NamedTuple, cast

import numpy as np
from fastnumbers import try_array

from grnfit.errors import InputError, listing, notices
from grnfit.numerics import Flags, Floats
from grnfit.reading.tables.files import check_counts, check_table
from grnfit.reading.tables.table import (
    MISSING,
    TEXT,
    TOP,
    PartialText,
    Table,
    Texts,
    drop_ambiguous,
    parse_number,
    parse_numbers,
    words,
)
from grnfit.writing.csv_files import unprotect

SEPARATORS = "\t;,|"  # the earlier wins a tie, since commas may be decimal
SAMPLE_LINES = 200
BLOCK_CELLS = 100_000  # so few cells at a time are Python objects
_LONGEST_CELL = 2_000_000  # characters; pySCENIC writes all of a regulon's targets in one
_EDGE = 20  # columns at either end, or beside one of words, that may hold names such as 007
# Other spellings of a missing value, such as none or -, may name a treatment, and so keep their text.
_NO_LABEL = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null"})
_DECIMAL_POINT = re.compile(r"-?(0\.\d+|\d+\.(\d\d?|\d{4,}))")  # it cannot be one that groups thousands
_NAMING = re.compile(
    r"(.* )?(gene|geneid|id|name|symbol|orf|probe|locus|sample|regulator|tf|source|from|target)s?"
    r"( [a-z]{2,})*"
)
_QUOTED = re.compile(r'"[^"]*"')
_OTHER_KINDS = {
    "a web page": rb"\W*<(!doctype html|html|table)\b",
    "a PDF": rb"%PDF-",
    "rich text": rb"\{\\rtf",
}


def read_delimited(name: str, content: bytes) -> Table:
    lines = text_lines(name, content)
    if content.startswith(b"!Series_") and "\t" in lines[0]:
        # GEO quotes its descriptions, but does not escape the quotation marks inside them.
        lines = [line.replace('"', "") if line.startswith("!") else line for line in lines]
    separator = _separator(lines)
    if separator == " ":
        # A comment's mark and first word stay in one cell, as they do with any other separator.
        lines = [re.sub(r'^# +([^\s"]+)', r'"# \1"', line.strip()) for line in lines]
    starts: list[int] = []
    lengths: list[int] = []
    parts: list[_Part] = []
    rows_above = 0  # that are no comments
    for block in _blocks(name, lines, separator, starts):
        lengths.extend(map(len, block))
        check_table(name, len(lengths) * max(parts[-1].worded.size if parts else 0, *map(len, block)))
        parts.append(_Part.of(block, parts[-1] if parts else None, at_top=rows_above < TOP))
        rows_above += sum(not row[0].startswith(("#", "!")) for row in block) if rows_above < TOP else 0
    is_quoted = np.array([lines[start - 1].startswith('"') for start in starts])
    del lines
    text, numbers = _joined(parts, comma_expected=separator == ";")
    rows, columns = np.array(starts, dtype=np.int64), np.arange(1, numbers.shape[1] + 1)
    table = Table(name, "text", text, numbers, rows, columns)
    _mention_short_rows(table, np.array(lengths))
    if (header := _short_header(table, np.array(lengths), is_quoted)) is not None:
        top = text.top if isinstance(text, PartialText) else text
        top[header], numbers[header] = np.roll(top[header], 1), np.roll(numbers[header], 1)
    return table


class _Part(NamedTuple):
    """Some rows. Below the top, a wide table's inner columns keep no text while they hold plain numbers."""

    text: Texts  # of the `worded` columns, or of all at the top
    numbers: Floats
    worded: Flags
    at_top: bool
    has_decimals: bool  # the top has shown that a point is a decimal mark

    @classmethod
    def of(cls, block: list[list[str]], above: "_Part | None", at_top: bool) -> "_Part":
        earlier, has_decimals = (above.worded, above.has_decimals) if above else (np.zeros(0, bool), False)
        width = max(earlier.size, *map(len, block))
        for row in block:
            row += [""] * (width - len(row))
        cells, worded = list(chain.from_iterable(block)), np.zeros(width, bool)
        worded[: earlier.size] = earlier
        worded[:_EDGE] = worded[-_EDGE:] = True
        if at_top or worded.all():
            cells = list(map(str.strip, cells))
            has_decimals = has_decimals or (at_top and any(map(_DECIMAL_POINT.fullmatch, cells)))
            text, numbers = np.array(cells, dtype=TEXT), parse_numbers(cells)
            if 2 * (named := np.flatnonzero(np.isnan(numbers[-width:]))).size < width:  # it is no header
                for at in named.tolist():
                    if cells[at - width].casefold() not in MISSING:
                        worded[max(at - _EDGE, 0) : at + _EDGE + 1] = True
            return cls(text.reshape(-1, width), numbers.reshape(-1, width), worded, at_top, has_decimals)
        numbers = try_array(cells, dtype=np.float64, on_fail=np.nan)
        odd = np.flatnonzero(
            ~np.isfinite(numbers) if has_decimals else ~np.isfinite(numbers) | (numbers != np.floor(numbers))
        )
        for at in odd.tolist():
            if (cell := cells[at].strip()).casefold() not in _NO_LABEL:
                worded[at % width], numbers[at] = True, parse_number(cell)
        kept = map(itemgetter(*np.flatnonzero(worded).tolist()), block)
        text = np.array(list(map(str.strip, chain.from_iterable(kept))), dtype=TEXT)
        return cls(text.reshape(len(block), -1), numbers.reshape(-1, width), worded, at_top, has_decimals)


def _joined(parts: list[_Part], comma_expected: bool) -> tuple[Texts, Floats]:
    """The parts are used up, so that no number is held twice."""
    if len(parts) == 1 and parts[0].at_top:
        _settle(parts[0].text, parts[0].numbers, comma_expected)
        return parts[0].text, parts[0].numbers
    worded, end = parts[-1].worded if parts else np.zeros(0, bool), sum(len(part.numbers) for part in parts)
    on_top = sum(len(part.numbers) for part in parts if part.at_top)
    if end == on_top:
        worded = np.ones_like(worded)
    slots = np.where(worded, np.cumsum(worded) - 1, worded.sum())
    stored = np.zeros((end, worded.sum() + (not worded.all())), dtype=TEXT)
    top, numbers = (
        np.zeros((on_top * (not worded.all()), worded.size), dtype=TEXT),
        np.empty((end, worded.size)),
    )
    while parts:
        part = parts.pop()
        rows, width = slice(end - len(part.numbers), end), part.worded.size
        numbers[rows, :width], numbers[rows, width:], end = part.numbers, np.nan, rows.start
        if part.text.shape[1] < width:
            stored[rows, slots[:width][part.worded]] = part.text
        elif worded[:width].all():
            stored[rows, :width] = part.text
        else:
            stored[rows, slots[:width][worded[:width]]] = part.text[:, worded[:width]]
        if end < len(top):
            top[rows, :width] = part.text
    for text, place in ((stored[:, : worded.sum()], np.s_[:, worded]), (top, np.s_[: len(top)])):
        _settle(text, parsed := numbers[place], comma_expected)
        numbers[place] = parsed
    return stored if worded.all() else cast(
        Texts, PartialText(top, stored, slots, np.arange(len(stored)))
    ), numbers


def _settle(text: Texts, numbers: Floats, comma_expected: bool) -> None:
    """In place: drop the ambiguous numbers, and the apostrophes that mark text."""
    drop_ambiguous(text, numbers, comma_expected=comma_expected)
    if (protected := np.strings.startswith(text, "'")).any():
        text[protected] = [unprotect(cell) for cell in text[protected].tolist()]


def text_lines(name: str, content: bytes) -> list[str]:
    for kind, start in _OTHER_KINDS.items():
        if re.match(start, content[:1000], re.IGNORECASE):
            raise InputError(f"{name} is {kind}, not a table. Save the table as CSV (UTF-8) or as .xlsx.")
    # Counted in the bytes, so that a file past the limits is refused before it is taken apart.
    check_counts(name, lines=max(content.count(end) if end in content else 0 for end in b"\n\r"))
    if len(content) > 1 << 24:
        check_table(
            name, max(content.count(mark) if mark in content else 0 for mark in (SEPARATORS + " ").encode())
        )
    if (utf8 := content if content.isascii() else _as_utf8(content)) is None or b"\0" in utf8:
        raise InputError(f"{name} is neither text nor a spreadsheet. Save it as CSV (UTF-8) or as .xlsx.")
    # Only CR and LF end a line, and the CSV reader decides which of those end a row.
    return io.TextIOWrapper(io.BytesIO(utf8), "utf-8", newline="").readlines()


def _as_utf8(content: bytes) -> bytes | None:
    from bs4 import UnicodeDammit

    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    return None if decoded is None else decoded.encode()


def _separator(lines: list[str]) -> str:
    """The mark that splits most lines into equally many cells. Spaces count only where no other does."""
    sample = list(islice((line.strip("\r\n ") for line in lines if line.strip()), SAMPLE_LINES))
    sample = [_QUOTED.sub("x", line) for line in sample if not line.startswith("#")]

    whole = "".join(sample)

    def widths(separator: str) -> Counter[int]:
        marked = [line for line in sample if separator in line]
        marks = (
            len(re.findall(" +", line)) if separator == " " else line.count(separator) for line in marked
        )
        return Counter(marks)

    if len(present := [mark for mark in SEPARATORS + " " if mark in whole]) == 1:
        return present[0]
    counts = {separator: widths(separator) for separator in SEPARATORS}
    best = max(counts, key=lambda separator: max(counts[separator].values(), default=0))
    spaced = max(widths(" ").values(), default=0)
    return " " if 2 * counts[best].total() < spaced else best


def _blocks(name: str, lines: list[str], separator: str, starts: list[int]) -> Iterator[list[list[str]]]:
    """Rows that hold something, a block at a time. The line on which each starts is added to `starts`."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    block: list[list[str]] = []
    size, start = 0, 1
    try:
        for row in reader:
            if any(row):
                block.append(row)
                starts.append(start)
                size += len(row)
            if size > BLOCK_CELLS:
                yield block
                block, size = [], 0
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {start}: check the quotation marks ({error}).") from error
    if block:
        yield block


def _short_header(table: Table, lengths: np.ndarray, quoted: Flags) -> int | None:
    """The row of a header that R's write.table left one field short, with none above the rows' names.

    A table that has only lost its last heading has the same shape, so the first fields must show it too.
    """
    header = next((row for row in range(len(table)) if not table.cell(row, 0).startswith("#")), len(table))
    if len(table) < header + 2 or lengths[header] != table.width - 1:
        return None
    body, corner = table.rows(slice(header + 1, None)), table.cell(header, 0)
    if not corner or (lengths[header + 1 :] != table.width).any():
        return None
    names, filled = body.column(0), body.filled
    if not all(names) or len(set(names)) < len(names) or not filled[:, -1].any():
        return None
    is_quoted = quoted[header : header + 2].all()
    if all(map(str.isdecimal, names)):
        counts = names == [str(row + 1) for row in range(len(names))] and np.isnan(table.numbers[header, 0])
        is_r = is_quoted or counts or (table.width > 2 and body.is_text(1) and _names(corner))
    elif body.has_numbers(1):
        is_matrix = table.width > 2 and body.is_text(0) and not any(map(body.is_text, range(1, table.width)))
        is_r = (is_quoted or is_matrix) and not _names(corner)
    else:
        is_r = table.width > 2 and (is_quoted or names == body.column(1))
    return header if is_r else None


def _names(heading: str) -> bool:
    """Whether a heading is that of a column of names."""
    return bool(_NAMING.fullmatch(words(heading)))


def _mention_short_rows(table: Table, lengths: np.ndarray) -> None:
    """A lost separator moves numbers to the wrong column, and nothing else would show it."""
    if not len(table):
        return
    usual = np.bincount(lengths).argmax()
    if lengths.min() == usual:
        return
    short = np.flatnonzero((lengths < usual) & (np.arange(len(table)) > np.argmax(lengths == usual)))
    short = short[np.isfinite(table.numbers[short]).any(axis=1)]
    if len(short):
        lines = listing(map(table.line, short.tolist()), 4)
        notices.warning(
            f"{table.name}: fewer cells than the usual {usual} on {lines}. The last were taken to be empty."
        )
