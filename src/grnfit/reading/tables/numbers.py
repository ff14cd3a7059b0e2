"""Numbers as people spell them."""

import math
from typing import Any

import numpy as np
from fastnumbers import try_array, try_float

from grnfit.numerics import Flags, Floats

Texts = np.ndarray[Any, Any]  # of StringDType, which keeps a short cell in 16 bytes
TEXT = np.dtypes.StringDType()

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "<na>", "#n/a", "null", "none", "nd", "n.d.", "missing", ".", "?"}
    | {"-", "--", "\N{MINUS SIGN}", "\N{EN DASH}", "\N{EM DASH}"}
)


def parse_number(text: str) -> float:
    """The number, with a point or a comma as its decimal mark, or NaN."""
    if not text.isascii():
        text = text.replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    return try_float(text.replace(",", "."), on_fail=math.nan)


def parse_numbers(cells: list[str]) -> Floats:
    """`parse_number` for many cells, at compiled speed for those that are plainly spelled."""
    return try_array(cells, dtype=np.float64, on_fail=parse_number)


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
    if not (hundreds[1:].sum(axis=0) > 1).any():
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
