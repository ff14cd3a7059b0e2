"""The effect of a GRNmap workbook's own settings and stored values on its fit."""

import math
from dataclasses import replace

from grnfit.dynamics.grnmap.stored import verified
from grnfit.errors import listing, notices
from grnfit.experiment.study import Study
from grnfit.inference.fit import Fit
from grnfit.inference.posing import pose
from grnfit.inference.problem import Problem
from grnfit.numerics import Floats
from grnfit.reading.workbook import Limits, Workbook

_USUAL_TOLERANCE = 1e-5


def with_defaults(
    workbook: Workbook, forward: bool | None, alpha: float | str | None
) -> tuple[bool, float | str | None]:
    """The workbook decides `forward` and `alpha` where the caller did not."""
    forward = not workbook.settings.estimate if forward is None else forward
    return forward, "lcurve" if alpha is None and workbook.settings.l_curve and not forward else alpha


def with_stored(study: Study, workbook: Workbook | None) -> Study:
    return replace(study, parameters=study.parameters + verified(workbook)) if workbook else study


def stored_starts(problem: Problem, study: Study, workbook: Workbook | None) -> list[Floats]:
    """An output workbook's estimate is one more place to start from."""
    if not (workbook and workbook.stored):
        return []
    return [problem.to_point(pose(with_stored(study, workbook)).table.value)]


def note_unused_limits(limits: Limits, found: Fit) -> None:
    """A workbook's limits were set for another optimiser. Say so where they would have cut the fit short."""
    needed = found.minima[0].iterations
    tight = {
        "MaxIter": (limits.iterations or math.inf) < needed,
        "MaxFunEval": (limits.evaluations or math.inf) < needed * found.problem.table.free.sum(),
        "TolFun": (limits.objective_tolerance or 0) > _USUAL_TOLERANCE,
        "TolX": (limits.step_tolerance or 0) > _USUAL_TOLERANCE,
    }
    if names := [name for name, binds in tight.items() if binds]:
        notices.warning(
            f"The workbook's {listing(names)} would stop the fit early, so it was run to convergence."
        )
