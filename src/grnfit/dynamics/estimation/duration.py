"""Roughly how long a fit will take. It is only ever shown, and no result depends on it."""

import time
from dataclasses import replace

import psutil

from grnfit.dynamics.constants import DRAWS
from grnfit.dynamics.estimation.cost import EXPLORE, build_cost
from grnfit.dynamics.estimation.effort import effort_for, memory_needed, refuse_if_too_slow
from grnfit.dynamics.estimation.following import measured_regulators
from grnfit.dynamics.estimation.problem import Problem
from grnfit.errors import InputError

# Whole fits, in units of one iteration. These are typical, and one fit may need a third or three times that.
_PER_START, _PER_DRAW = 80, 25  # a search is often repeated, with more regulators followed
_LARGE, _GENOME, _BY_LEVELS = 400, 80, 600


def expected_seconds(
    problem: Problem, starts: int | None, staged: bool, intervals: bool, threads: int
) -> float | None:
    """None for a fit that may be refused, which is then not tried out."""
    effort = effort_for(problem)
    if effort.large and (staged or problem.objective.likelihood):
        # Each gene is fitted alone on most levels, and in most large fits to real data.
        problem = problem.following(measured_regulators(problem))
        effort = replace(effort, updates=effort_for(problem).updates)
    try:
        refuse_if_too_slow(problem)
    except InputError:
        return None
    if memory_needed(problem) > psutil.virtual_memory().available:
        return None
    starts = starts or effort.starts
    if effort.large:
        iterations = starts * (_BY_LEVELS if staged else _GENOME if effort.vast else _LARGE)
    else:
        iterations = _PER_START * -(-starts // threads) + intervals * _PER_DRAW * DRAWS // threads
    return iterations * _iteration_seconds(problem)


def _iteration_seconds(problem: Problem) -> float:
    cost, start = build_cost(problem, 1.0), problem.to_point(problem.table.value)
    cost.minimise(start, EXPLORE.at_most(0))  # which may compile, or load the kernel
    began = time.perf_counter()
    cost.minimise(start, EXPLORE.at_most(1))
    return (time.perf_counter() - began) / 2  # the model is evaluated before the step and after it
