"""How hard a problem of a given size can be searched, and whether it fits in memory.

Everything here follows from the problem's shape, never from a clock, so that a result does not depend on the
machine.
"""

from dataclasses import dataclass

import numpy as np
import psutil

from grnfit.errors import InputError
from grnfit.inference.constants import (
    ITERATIONS_PER_UPDATE,
    LARGE_WORK,
    MOST_CELLS_TO_REFIT,
    MOST_GENES_TO_REFIT,
    MOST_STARTS,
    SETTLED_CHANGE,
    SLACK,
    SLACK_BEYOND_LARGE_WORK,
    SMALL_WORK,
    STARTS_PER_ROUND,
    UPDATES,
    VAST_WORK,
)
from grnfit.inference.problem import Problem
from grnfit.network.levels import components_of

_HOURS = 1e12  # operations per iteration, from which a fit takes hours
_NEARLY_ALL = 0.9  # of the regulators: a part that holds so many needs about the memory of the whole
_CUT = (
    "Keep fewer genes or only the best-supported edges; `grnfit prep` can cut a network. Only if you have "
    "the whole genome's table, `grnfit activity` finds a core network that is small enough to fit."
)


@dataclass(frozen=True)
class Effort:
    """The computing budget of a fit: its starts, its updates and its stopping rules."""

    starts: int
    updates: int  # of the noise levels and the penalty; with none, those of the hierarchical fit stand
    large: bool  # starts from the hierarchical fit, and gets intervals from the curvature
    slack: float  # a fit has converged once a step gains less than this share of the cost
    at_once: int  # starts that run side by side; later ones build on what they found
    settled: float  # an update that changes less than this is the last
    between: int  # the most iterations between two updates
    brief: bool  # a local fit is over so soon that handing it to a thread would add to its time

    @property
    def vast(self) -> bool:
        """An iteration takes about a second or more."""
        return not self.updates


def effort_for(problem: Problem) -> Effort:
    work, genes = iteration_work(problem), len(problem.network.genes)
    # Genes that stand alone are cheap in each iteration, but the slowest of many sets the number of those.
    many = genes > MOST_GENES_TO_REFIT or genes * problem.schedule.times.size > MOST_CELLS_TO_REFIT
    large = many or work > 10 * SMALL_WORK
    size = large + (work > LARGE_WORK)
    return Effort(
        starts=1 if large else int(MOST_STARTS * min(SMALL_WORK / max(work, 1), 1)),
        updates=UPDATES[size] * (work <= VAST_WORK),
        large=large,
        slack=SLACK_BEYOND_LARGE_WORK if size > 1 else SLACK * (large or work > SMALL_WORK),
        at_once=1 if large else STARTS_PER_ROUND,
        settled=SETTLED_CHANGE[size],
        between=ITERATIONS_PER_UPDATE[size],
        brief=not large and work <= SMALL_WORK / 10,
    )


def iteration_work(problem: Problem) -> float:
    """Roughly the arithmetic of one iteration: sensitivities, their products, and the Schur complement."""
    system, points = problem.system, problem.schedule.times.size
    cells, columns, core = points * len(problem.network.genes), system.columns, int(system.block_start[0])
    return cells * columns * (40.0 + columns / 2) + core**2 * (system.unknown_rows.size / 2 + core)


def memory_needed(problem: Problem) -> float:
    """Bytes for one fit: the normal matrices and factors that its intervals need, and the Jacobians."""
    system, longest = problem.system, int(np.diff(problem.schedule.grid_start).max())
    matrix = system.unknown_rows.size * (int(system.place.max(initial=0)) + 1)
    jacobian = (longest + 8) * len(problem.network.genes) * system.columns
    return 8.0 * (6 * matrix + jacobian)


def refuse_if_too_slow(problem: Problem) -> None:
    if iteration_work(problem) > _HOURS:
        network = problem.network
        raise InputError(
            f"A fit of these {len(network.genes):,} genes and {len(network.edges):,} edges would take hours. "
            + _CUT
        )


def refuse_if_too_large(problem: Problem, instead: str | None = None) -> None:
    """`instead` is the advice, where the fit is a hierarchical one already."""
    refuse_if_too_slow(problem)
    needed, available = memory_needed(problem), psutil.virtual_memory().available
    if needed > available:
        raise InputError(
            f"This fit needs about {needed / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB are free. "
            f"Most is due to the {problem.system.block_start[0]:,} parameters of genes that regulate others. "
            f"{instead or _in_parts(problem)} {_CUT}"
        )


def _in_parts(problem: Problem) -> str:
    """The hierarchical method fits genes that share a cycle together, so it cannot divide a dense network."""
    edges, tied = problem.network.edges, max(map(len, components_of(problem.network)))
    if tied > max(1, _NEARLY_ALL * len({regulator for regulator, _ in edges})):
        return f"{tied:,} genes regulate one another in cycles, so no method can fit them in parts."
    return "Try --method hierarchical with --no-intervals."
