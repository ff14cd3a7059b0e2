"""`grnfit.fit`: from files or tables to a result."""

import math
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from os import PathLike
from typing import Any

from grnfit.api.result import Result
from grnfit.errors import InputError
from grnfit.estimation.joint import fit_jointly
from grnfit.estimation.posing import pose
from grnfit.estimation.study import Objective, Study
from grnfit.io.expression import Deletions
from grnfit.io.matrices import Orientation
from grnfit.io.study import read_study
from grnfit.io.workbook import read_workbook
from grnfit.tasks import Progress, running

_USUAL_ALPHA = {"standard": None, "paper": 0.01, "grnmap": 0.002}


def fit(
    network: Any,
    expression: Any = None,
    *,
    degradation: Any = None,
    parameters: Any = None,
    deleted: Deletions | None = None,
    orientation: Orientation | None = None,
    series_are_replicates: bool = False,
    objective: Objective | None = None,
    alpha: float | str | None = None,
    kinetics: str | None = None,
    starts: int | None = None,
    seed: int = 0,
    uncertainty: bool = True,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Result:
    """Fit a network to expression data, or fit a GRNmap workbook given as the only argument.

    Tables may be paths, data frames, or what `read_network` and `read_expression` return.

    Args:
        degradation: Each gene's rate, as a table, mapping or Series. Rates are estimated without it.
        parameters: A table, or `Parameter` objects, that hold, bound or start parameters.
        deleted: The genes deleted in each file or condition.
        objective: "standard" (the default for tables), "paper" or "grnmap" (the default for a workbook).
        alpha: The strength of the penalty, or "auto" to choose it from the data, as "standard" does.
        starts: How many local fits to run. The first begins at the given values.
        workers: How many threads to use, by default one per core. The result does not depend on it.
        executor: Runs the tasks in place of those threads.
        progress: Called with the name of the current work, the tasks done and their total.
    """
    _check_counts(starts=(starts, 1), workers=(workers, 1), seed=(seed, 0))
    if expression is not None:
        study = read_study(
            network,
            expression,
            degradation=degradation,
            parameters=parameters,
            deleted=deleted,
            orientation=orientation,
            series_are_replicates=series_are_replicates,
        )
    elif not isinstance(network, str | PathLike):
        raise InputError(
            "Give expression data as well as the network, or the path of a GRNmap workbook alone."
        )
    elif degradation is not None or parameters is not None or deleted:
        raise InputError("A workbook holds its own rates, parameters and deletions. Change them there.")
    else:
        study = read_workbook(network).study
    strength = _strength(alpha, objective or study.objective, study)
    study = replace(study, objective=objective or study.objective, kinetics=kinetics or study.kinetics)
    with running(workers, executor, progress) as runner:
        found = fit_jointly(pose(study), strength, starts, seed, runner)
    return Result.of(replace(found, simulation_times=study.simulation_times, checksums=study.checksums))


def _strength(alpha: float | str | None, objective: str, study: Study) -> float | None:
    """The penalty's strength, or None to choose it. A workbook's own applies only to its own objective."""
    if alpha is None:
        own = objective == study.objective and study.alpha is not None
        return study.alpha if own else _USUAL_ALPHA.get(objective)
    if str(alpha).lower() == "auto":
        return None
    with suppress(ValueError):
        if 0 <= float(alpha) < math.inf:
            return float(alpha)
    raise InputError(f"alpha must be a number that is zero or more, or auto, not {alpha}.")


def _check_counts(**counts: tuple[int | None, int]) -> None:
    faults = [
        f"{name} must be a whole number that is {least} or more, not {count}."
        for name, (count, least) in counts.items()
        if count is not None and not (isinstance(count, Integral) and count >= least)
    ]
    if faults:
        raise InputError(*faults)
