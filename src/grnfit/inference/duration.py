"""Roughly how long a fit will take. It is only ever shown, and no result depends on it."""

import time

from grnfit.errors import InputError
from grnfit.inference.constants import DRAWS
from grnfit.inference.cost import EXPLORE, build_cost
from grnfit.inference.effort import effort_for, refuse_if_too_large
from grnfit.inference.problem import Problem

# Whole fits, in units of one iteration. These are typical, and one fit may need half or twice that.
_PER_START, _PER_DRAW = 80, 25  # a search is often repeated, with more regulators followed
_VAST, _PER_UPDATE, _BY_LEVELS = 45, 5, 150
_APART = 700  # where nearly every gene stands alone, iterations are cheap beside the rest of the work
_FEW_COLUMNS = 64


def expected_seconds(
    problem: Problem, starts: int | None, staged: bool, intervals: bool, threads: int
) -> float | None:
    """None for a problem that is too large to try out whole."""
    effort, system = effort_for(problem), problem.system
    try:
        refuse_if_too_large(problem)
    except InputError:
        return None
    starts = starts or effort.starts
    if not effort.large:
        iterations = (_PER_START * -(-starts // threads)) + intervals * _PER_DRAW * DRAWS / threads
    elif system.wiring.core_columns < _FEW_COLUMNS:
        iterations = starts * _APART
    elif staged:
        iterations = starts * _BY_LEVELS * system.block_start[0] / system.unknown_rows.size
    else:
        iterations = starts * max(_VAST, _PER_UPDATE * effort.updates)
    return iterations * _iteration_seconds(problem)


def _iteration_seconds(problem: Problem) -> float:
    cost, start = build_cost(problem, 1.0), problem.to_point(problem.table.value)
    cost.minimise(start, EXPLORE.at_most(0))  # which may compile, or load the kernel
    began = time.perf_counter()
    cost.minimise(start, EXPLORE.at_most(1))
    return (time.perf_counter() - began) / 2  # the model is evaluated before the step and after it
