"""Times as people write them: 15, '15 min', 't15', '2h', 'Heat.Shock.05.minutes.hs.1'."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from grnfit.reading.tables.numbers import parse_number

SECONDS = {"seconds": 1.0, "minutes": 60.0, "hours": 3600.0, "days": 86400.0}

# A capital M within a label is molar.
_UNIT = r"sec(?:ond)?s?|s|min(?:ute)?s?|(?-i:m)|m$|h(?:ou)?rs?|h|days?|d"
_NUMBER = r"(?P<number>\d+(?:[.,]\d+)?)"
_GAP = r"[ ._-]"
# In order of trust: a number with a unit, a number after 't' or 'time', a number and a replicate's mark.
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?:(?P<before>.*?){_GAP})??(?:(?:time|t|x)[ _=]*)?{_NUMBER}{_GAP}?\(?(?P<unit>{_UNIT})\)?"
        r"(?P<after>[\W_].*)?",
        rf"(?:(?P<before>.*){_GAP})?(?:time|t)[ _=]*{_NUMBER}(?P<after>[ _-].*|\.\d+|[a-z]\d*)?",
        rf"x?{_NUMBER}(?P<after>[ _-]+\(?(?:rep(?:licate)?|r)?[ _.]?(?:\d+|[a-z])\)?|\.\d+)?",
    )
]
# A dash that may be a minus, or two times, as in '1h 30min' and '2h.heat.15min'.
_DOUBTFUL = re.compile(
    rf"(?:^|(?<![a-z])t|[=\s])[-\u2212]\d|\d{_GAP}?(?:{_UNIT})(?:{_GAP}.*)?\d{_GAP}?(?:{_UNIT})(?![a-z])|\d(?:{_UNIT})\d+(?:{_UNIT})(?![a-z])",
    re.IGNORECASE,
)
# A number after a word, as in 'hs.2', may count experiments, so it is no replicate's mark.
_REPLICATE = re.compile(
    r"(?:(?:^|[\W_]+)(?:(?:rep(?:licate)?|r)[\W_]?(?:\d+|[a-z])|[a-z])|(?:^[\W_]*|(?<=\d)[\W_]+)\d+)\W*$"
)


class Time(NamedTuple):
    value: float
    unit: str | None = None  # a key of SECONDS
    context: str = ""  # what else the label says, apart from which replicate it is


def parse_time(label: str) -> Time | None:
    if math.isfinite(value := parse_number(label)):
        return Time(value)
    if len(label) > 200 or _DOUBTFUL.search(label):
        return None
    for pattern in _PATTERNS:
        if match := pattern.fullmatch(label):
            parts = {name: (part or "").casefold() for name, part in match.groupdict().items()}
            before = re.sub(r"rep(?:licate)?[\W_]?\d+", "", parts.get("before", ""))
            context = " ".join(re.findall(r"[^\W_]+", f"{before} {_REPLICATE.sub('', parts['after'])}"))
            return Time(parse_number(parts["number"]), _unit(parts.get("unit", "")), context)
    return None


def are_ordinals(labels: Iterable[str]) -> bool:
    """Whether labels such as T1, T2, T3 may only number the time points."""
    values = set()
    for label in labels:
        time = parse_time(label)
        if not time or time.unit or not re.match(r"[tx]\d", label, re.IGNORECASE):
            return False
        values.add(time.value)
    return len(values) > 2 and any(values == set(range(first, first + len(values))) for first in (0, 1))


def heading_unit(heading: str) -> str | None:
    """The unit in a heading such as 'time (min)', 'half_life_h' or 'rate (1/h)'."""
    match = re.search(rf"(?:^|[\W_])({_UNIT})(?:\^?-1)?\W*$", heading.casefold())
    return _unit(match[1]) if match else None


def without_unit(heading: str) -> str:
    """Plain words, less a unit at their end: 'time in min' is 'time'."""
    return re.sub(rf"(?: in| per| 1)? (?:{_UNIT})(?: 1)?$", "", heading)


def finest(units: Iterable[str | None]) -> str | None:
    return min(filter(None, units), key=SECONDS.__getitem__, default=None)


def _unit(spelling: str) -> str | None:
    return next((unit for unit in SECONDS if unit[0] == spelling[:1]), None)
