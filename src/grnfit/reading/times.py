"""Units of time."""

import re
from collections.abc import Iterable

from grnfit.reading.labels import UNIT

SECONDS = {"seconds": 1.0, "minutes": 60.0, "hours": 3600.0, "days": 86400.0}


def heading_unit(heading: str) -> str | None:
    """The unit in a heading such as 'time (min)', 'half_life_h' or 'rate (1/h)'."""
    match = re.search(rf"(?:^|[\W_])({UNIT})(?:\^?-1)?\W*$", heading.casefold())
    return _unit(match[1]) if match else None


def without_unit(heading: str) -> str:
    """Plain words, less a unit at their end: 'time in min' is 'time'."""
    return re.sub(rf"(?: in| per| 1)? (?:{UNIT})(?: 1)?$", "", heading)


def finest(units: Iterable[str | None]) -> str | None:
    return min(filter(None, units), key=SECONDS.__getitem__, default=None)


def _unit(spelling: str) -> str | None:
    return next((unit for unit in SECONDS if unit[0] == spelling[:1]), None)
