"""The one place where `fit` and `check` read their input."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from typing import Any

from grnfit.errors import InputError, listing
from grnfit.reading.study import read_study
from grnfit.reading.workbook import Workbook, read_workbook
from grnfit.study import Study


def gather(
    network: Any, expression: Any = None, trust: Any = None, **inputs: Any
) -> tuple[Study, Workbook | None]:
    """Tables, with `read_study`'s options, or a workbook given as `network` alone."""
    if has_data(expression, **inputs):
        return read_study(network, expression, trust=trust, **inputs), None
    if not isinstance(network, str | PathLike):
        raise InputError(
            "Give expression data as well as the network, or the path of a GRNmap workbook alone."
        )
    refuse_given(inputs, inputs, "A workbook holds all of its own input, so leave out")
    workbook = read_workbook(network)
    named = [trust] if isinstance(trust, str) else trust or ()
    return replace(workbook.study, trusted=tuple(map(workbook.study.network.find, named))), workbook


def has_data(expression: Any = None, steady_states: Any = None, knockouts: Any = None, **_: Any) -> bool:
    return any(table is not None for table in (expression, steady_states, knockouts))


def refuse_given(inputs: dict[str, Any], names: Iterable[str], advice: str) -> None:
    """An option that would do nothing is a mistake."""
    unset = (type(None), bool, dict)
    if given := [name for name in names if not isinstance(inputs.get(name), unset) or inputs.get(name)]:
        raise InputError(f"{advice}: {listing(given)}.")
