"""One time 0 that several arms of an experiment start from."""

from dataclasses import replace

import numpy as np

from grnfit.errors import InputError, listing, notices
from grnfit.experiment import Condition


def with_shared_starts(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
    """An arm with no time 0 takes that of its control, or of a condition that has nothing else."""
    found, lenders = [], set()
    for series in conditions:
        if series.times.min() > 0 and (lender := _lender(series, conditions)):
            start = lender.times == 0
            notices.warning(f"{series.name} starts from the samples of {lender.name} at time 0.")
            lenders.add(lender.name)
            series = replace(
                series,
                times=np.append(lender.times[start], series.times),
                values=np.hstack([lender.values[:, start], series.values]),
                batches=(
                    *(lender.batches[at] for at in np.flatnonzero(start) if lender.batches),
                    *series.batches,
                ),
                control="" if series.control == lender.name and start.all() else series.control,
            )
        found.append(series)
    return tuple(series for series in found if series.name not in lenders or series.times.any())


def _lender(series: Condition, conditions: tuple[Condition, ...]) -> Condition | None:
    alike = [one for one in conditions if one.times.min() == 0 and _at_start(one) == _at_start(series)]
    lenders = (
        [one for one in alike if one.name == series.control]
        or [one for one in alike if not one.times.any()]
        or [one for one in alike if one.control == series.name]
    )
    if len({one.values[:, one.times == 0].tobytes() for one in lenders}) > 1:
        raise InputError(
            f"{series.name} has no time 0, and could start from {listing(one.name for one in lenders)}. List "
            "its samples at time 0 under it too: a sample may have a row for each condition."
        )
    return next(iter(lenders), None)


def _at_start(series: Condition) -> set[object]:
    return {*series.deleted, *(one for one in series.forced if not one.sudden)}
