"""The error that lists everything in a fit that a format cannot express."""

import re
from collections.abc import Iterable, Mapping

from grnfit.errors import InputError, listing

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def refuse(format_name: str, obstacles: Mapping[str, bool | Iterable[str]]) -> None:
    """Each obstacle is a sentence's end, with whether it applies, or with the names to put in its `{}`."""
    faults = []
    for obstacle, found in obstacles.items():
        names = list(found) if isinstance(found, Iterable) else [""] * bool(found)
        if names:
            faults.append(f"{format_name} cannot express {obstacle.replace('{}', listing(names))}")
    if faults:
        raise InputError(*faults)


def xml_obstacles(names: Iterable[str]) -> dict[str, bool | Iterable[str]]:
    return {"a name with a control character: {}. Rename it.": map(repr, filter(_NOT_XML.search, names))}
