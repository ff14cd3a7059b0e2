"""The one place where `fit` and `check` read their input."""

from dataclasses import replace
from os import PathLike
from typing import Any, Unpack

from grnfit.errors import InputError, listing
from grnfit.experiment.study import Study
from grnfit.options import given, takes
from grnfit.reading.options import StudyInputs
from grnfit.reading.study import read_study
from grnfit.reading.workbook import Workbook, read_workbook


@takes(StudyInputs)
def gather(
    network: Any, expression: Any = None, **options: Unpack[StudyInputs]
) -> tuple[Study, Workbook | None]:
    """Tables, or a workbook given as `network` alone."""
    if any(table is not None for table in (expression, options["steady_states"], options["knockouts"])):
        return read_study(network, expression, **options), None
    if not isinstance(network, str | PathLike):
        raise InputError(
            "Give expression data as well as the network, or the path of a GRNmap workbook alone."
        )
    trust = options.pop("trust", None)
    if idle := given(StudyInputs, options):
        raise InputError(f"A workbook holds all of its own input, so leave out: {listing(idle)}.")
    workbook = read_workbook(network)
    named = [trust] if isinstance(trust, str) else trust or ()
    return replace(workbook.study, trusted=tuple(map(workbook.study.network.find, named))), workbook
