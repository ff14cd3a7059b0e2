"""Units of time, and the grammar of samples' labels: each part is a time, a replicate's mark or context."""

import math
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from grnfit.reading.names import name_key
from grnfit.reading.tables import parse_number

# A capital M within a label is molar.
UNIT = r"sec(?:ond)?s?|s|min(?:ute)?s?|(?-i:m)|m$|h(?:ou)?rs?|[hd]p[ift]|h|days?|d"
_WEEKS = r"w(?:ee)?ks?"
_NUMBER = r"(?P<minus>(?<![^\W_])(?<![+)])[-\u2212])?(?P<number>\d+(?:[.,p]\d+)?)"
_BEFORE = r"(?:(?P<before>.*?)(?:[ ._/-]|(?<=\+)))??"
_AFTER = r"(?P<after>[\W_].*|r(?:ep)?\d+)?"
# In order of trust: 15min, day3 or ZT4, t15, 0:30, and a number with at most a replicate's mark.
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_BEFORE}(?:(?:time|t|x)[ _=]*)?{_NUMBER}[ ._-]?\(?(?P<unit>{UNIT}|{_WEEKS})\)?{_AFTER}",
        rf"{_BEFORE}(?P<unit>(?:day|hour|hr|min|{_WEEKS}|[hd]p[ift]|zt)[ ._]?){_NUMBER}{_AFTER}",
        rf"{_BEFORE}(?:time|t)[ _=]*{_NUMBER}(?P<after>[ _-].*|\.\d+|[a-z]\d*)?",
        rf"{_BEFORE}(?P<unit>ct|d){_NUMBER}{_AFTER}",
        rf"{_BEFORE}(?P<number>\d+):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d))?(?P<after>[ _-].*)?",
        rf"x?{_NUMBER}(?P<after>[ _-]+\(?(?:rep(?:licate)?|r)?[ _.]?(?:\d+|[a-z])\)?|\.\d+)?",
    )
]
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "z": "hours", "c": "hours", "d": "days", "w": "days"}
_TWO_TIMES = re.compile(rf"\d[ ._-]?(?:{UNIT})(?:[ ._-].*)?\d+[ ._-]?(?:{UNIT})(?![a-z])", re.IGNORECASE)
_REPLICATE = re.compile(r"(?<![^\W_])(?:(?:bio)?rep(?:licate)?[\W_]?(?:\d+|[a-z])|r\d+)(?![^\W_])")
# A number after a word, as in 'hs.2', may count experiments, so it is no replicate's mark.
_MARK = re.compile(r"(?:^|(?<= ))[a-z]$|(?:^|(?<=\d ))\d+$")
_NAMED_REPLICATE = re.compile(
    rf"[ ._-]?(?:{_REPLICATE.pattern}|(?<=[a-z])(?-i:Rep)\d+$)", re.IGNORECASE | re.ASCII
)
_LAST_COUNT = re.compile(r"(?:[ ._#]{1,3}|-)?[0-9]{1,18}$|[ ._-][a-zA-Z]$")
# What aligners and counters add to a sample's name.
_FILE_ENDING = re.compile(
    r"(?:[._]?Aligned|[._](?:sorted|sortedByCoord|out|markdup|dedup))*\.(?:bam|sam|cram)$|/quant(?:\.genes)?\.sf$"
)
SECONDS = {"seconds": 1.0, "minutes": 60.0, "hours": 3600.0, "days": 86400.0}


class SampleTime(NamedTuple):
    """The time in a sample's label."""

    value: float
    unit: str | None = None  # a key of SECONDS
    context: str = ""  # what else the label says, apart from which replicate it is


def sample_name(heading: str, keys: Collection[str]) -> str:
    """The part of a path that has one of these keys, as S01 in aligned/S01.bam or S01/Aligned.out.bam."""
    parts = re.split(r"[/\\]", _FILE_ENDING.sub("", heading))
    spellings = [re.split(r"[/\\]", heading)[-1], *reversed(parts)]
    return next((part for part in spellings if name_key(part) in keys), heading)


def without_replicate(label: str) -> tuple[str, int | None]:
    """A label less its replicate's mark, and the count, if that mark is only a last number or letter."""
    label = _FILE_ENDING.sub("", label)
    if (rest := _NAMED_REPLICATE.sub("", label)) != label:
        return rest.strip(" ._"), None
    if not (found := _LAST_COUNT.search(label)):
        return label, None
    mark = found[0].lstrip(" ._#-").casefold()
    return label[: found.start()], int(mark) if mark.isdecimal() else ord(mark) - ord("a") + 1


def parse_time(label: str) -> SampleTime | None:
    return _parsed(label)[0]


def parse_times(labels: Iterable[str]) -> list[SampleTime | None]:
    """A last letter or number marks a replicate if the table's count up, unlike those of 6h_C and 6h_T."""
    parsed = list(map(_parsed, labels))
    marks = {mark for _, mark in parsed if mark}
    counts = {int(mark) if mark.isdecimal() else ord(mark) - ord("a") + 1 for mark in marks}
    count_up = counts in (set(range(first, first + len(marks))) for first in (1, 2))
    return [
        time._replace(context=f"{time.context} {mark}".strip()) if time and not count_up else time
        for time, mark in parsed
    ]


def _parsed(label: str) -> tuple[SampleTime | None, str]:
    """The time, and the bare letter or number that ends the label."""
    if math.isfinite(value := parse_number(label)):
        return SampleTime(value), ""
    label = _FILE_ENDING.sub("", label) if len(label) <= 200 else ""
    match = next(filter(None, (pattern.fullmatch(label) for pattern in _PATTERNS)), None)
    if not match or _TWO_TIMES.search(label):
        return None, ""
    parts = {name: part.casefold() for name, part in match.groupdict().items() if part}
    value, unit = parse_number(parts["number"].replace("p", ".")), parts.get("unit", "")[:1]
    if "minutes" in parts:
        value, unit = 60 * value + int(parts["minutes"]) + int(parts.get("seconds", 0)) / 60, "m"
    value *= (7 if unit == "w" else 1) * (-1 if "minus" in parts else 1)
    before, after = _plain(parts.get("before", "")), _plain(re.sub(r"^-(?=\w)", "", parts.get("after", "")))
    mark = found[0] if (found := _MARK.search(after)) else ""
    return SampleTime(value, _UNITS.get(unit), " ".join(f"{before} {after.removesuffix(mark)}".split())), mark


def _plain(text: str) -> str:
    """Without separators and replicates. A sign stays, since it may be all that tells Dox+ from Dox-."""
    text = re.sub(r"(?<=[^\W_])-(?=[^\W_])|[._/(),]", " ", text)
    return " ".join(_REPLICATE.sub("", text).split())


def are_ordinals(labels: Iterable[str]) -> bool:
    """Whether labels such as T1, T2, T3 or D1, D2, D3 may only number the time points or the samples."""
    values, may_count_from_0 = set(), False
    for label in labels:
        time = parse_time(label)
        is_timed = re.search(rf"\d[ ._-]?(?:{UNIT})(?![a-z])|day|hour|zt", label, re.IGNORECASE)
        if not time or is_timed or not re.search(r"(?<![a-z])(?:[txd]|ct)\d", label, re.IGNORECASE):
            return False
        values.add(time.value)
        may_count_from_0 |= not time.unit  # D0 is a day, where D1 may be a donor
    firsts, fewest = ((0, 1), 3) if may_count_from_0 else ((1,), 2)
    return len(values) >= fewest and any(values == set(range(first, first + len(values))) for first in firsts)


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
