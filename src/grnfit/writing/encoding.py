"""Numbers and arrays as strict JSON, and back."""

import base64
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from grnfit.numerics import Floats, Ints, Packed

Json = dict[str, Any]


def plain_float(number: float) -> float | str:
    """JSON has no NaN or infinity, so these are spelt out."""
    return float(number) if np.isfinite(number) else str(number)


def plain_floats(numbers: Any) -> list[Any]:
    array = np.asarray(numbers, dtype=float)
    cells, special = array.astype(object), ~np.isfinite(array)
    cells[special] = array[special].astype(str)
    return list(cells.tolist())


def significant(numbers: Floats, digits: int) -> Floats:
    """Rounded to so many significant digits."""
    with np.errstate(all="ignore"):
        places = digits - 1 - np.floor(np.log10(np.abs(numbers)))
        power = 10.0 ** np.abs(places)
        found = np.where(places > 0, np.rint(numbers * power) / power, np.rint(numbers / power) * power)
    # Larger powers of ten are not exact.
    inexact = (np.abs(places) > 22) & np.isfinite(places)
    found[inexact] = [float(f"{number:.{digits}g}") for number in numbers[inexact].tolist()]
    return np.where(np.isfinite(places), found, numbers)


def floats(cells: Any) -> Floats:
    """The inverse of `plain_floats`."""
    return np.array(cells, dtype=float)


def pack(array: Packed) -> Json:
    return {
        "shape": list(array.shape),
        "float32_le": base64.b64encode(array.astype("<f4").tobytes()).decode(),
    }


def unpack(packed: Json) -> Packed:
    return np.frombuffer(base64.b64decode(packed["float32_le"]), "<f4").reshape(packed["shape"])


class Lookup:
    """The rows of a saved table that have the wanted names, in their order. It may have others too."""

    def __init__(self, saved: Sequence[Hashable], wanted: Iterable[Hashable]) -> None:
        place = {name: row for row, name in enumerate(saved)}
        if len(place) < len(saved):
            raise ValueError("A name is repeated.")
        self.rows: Ints = np.array([place[name] for name in wanted], dtype=np.int64)
        self._length = len(saved)

    def take(self, column: Any, dtype: type | None = None) -> Any:
        if len(column) != self._length:
            raise ValueError("A column is not as long as its names.")
        return np.asarray(column, dtype=dtype)[self.rows]

    def floats(self, column: Any) -> Floats:
        return self.take(column, float)
