"""Refusals that several formats share."""

import re
from collections.abc import Iterable, Mapping
from typing import cast

from grnfit.errors import InputError, listing
from grnfit.inference.fit import Fit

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


def with_equations(format_name: str, source: object, genes: Iterable[str]) -> Fit:
    """The source, if it can be written as a system of differential equations."""
    regression = "a ridge regression, which predicts from measured regulators. Fit with --method joint."
    regressed = not isinstance(source, Fit)
    refuse(format_name, {regression: regressed, **xml_obstacles(genes)})
    return cast(Fit, source)
