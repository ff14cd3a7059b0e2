"""How hard a problem of a given size can be searched, and whether it fits in memory.

Everything here follows from the problem's shape, never from a clock, so that a result does not depend on the
machine.
"""

from dataclasses import dataclass, replace

import numpy as np
import psutil

from grnfit.errors import InputError
from grnfit.inference.problem import Problem
from grnfit.network.levels import components_of

MOST_STARTS = 128
_SMALL = 2e7  # operations per iteration, up to which a problem gets the full search and refits
_MOST_GENES_TO_REFIT, _MOST_CELLS_TO_REFIT = 150, 8_000
_HOURS = 1e12  # operations per iteration, from which a fit takes hours
_NEARLY_ALL = 0.9  # of the regulators: a part that holds so many needs about the memory of the whole
_CUT = (
    "Keep fewer genes or only the best-supported edges; `grnfit prep` can cut a network. Only if you have "
    "the whole genome's table, `grnfit activity` finds a core network that is small enough to fit."
)


@dataclass(frozen=True)
class Effort:
    starts: int
    updates: int  # of the noise levels and the penalty; with none, those of the hierarchical fit stand
    large: bool  # starts from the hierarchical fit, and gets intervals from the curvature
    slack: float  # a fit has converged once a step gains less than this share of the cost
    at_once: int  # starts that run side by side; later ones build on what they found
    settled: float = 0.01  # an update that changes less than this is the last
    between: int = 300  # the most iterations between two updates
    brief: bool = False  # a local fit is over so soon that handing it to a thread would add to its time

    @property
    def vast(self) -> bool:
        """An iteration takes about a second or more."""
        return not self.updates


def effort_for(problem: Problem) -> Effort:
    work = iteration_work(problem)
    # Genes that stand alone are cheap in each iteration, but the slowest of many sets the number of those.
    genes = len(problem.network.genes)
    many = genes > _MOST_GENES_TO_REFIT or genes * problem.design.times.size > _MOST_CELLS_TO_REFIT
    work = max(work, 11 * _SMALL * many)
    if work <= _SMALL:
        return Effort(MOST_STARTS, updates=20, large=False, slack=0.0, at_once=16, brief=work <= _SMALL / 10)
    if work <= 10 * _SMALL:
        return Effort(int(MOST_STARTS * _SMALL / work), updates=20, large=False, slack=1e-6, at_once=16)
    large = Effort(1, updates=40, large=True, slack=1e-6, at_once=1, settled=0.002, between=30)
    if work <= 100 * _SMALL:
        return large
    # The cost of a large problem is about its number of values, so this is a gain of 1 in 3,000 of them.
    return replace(large, updates=20 if work <= 500 * _SMALL else 0, slack=3e-4, settled=0.01, between=8)


def iteration_work(problem: Problem) -> float:
    """Roughly the arithmetic of one iteration: sensitivities, their products, and the Schur complement."""
    system, points = problem.system, problem.design.times.size
    cells, columns, core = points * len(problem.network.genes), system.columns, int(system.block_start[0])
    return cells * columns * (40.0 + columns / 2) + core**2 * (system.unknown_rows.size / 2 + core)


def memory_needed(problem: Problem) -> float:
    """Bytes for one fit: the normal matrices and factors that its intervals need, and the Jacobians."""
    system, longest = problem.system, int(np.diff(problem.design.grid_start).max())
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
