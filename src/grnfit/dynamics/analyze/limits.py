"""The limits on an analysis's size and work, and the time that it is expected to take."""

from grnfit.errors import Faults, InputError
from grnfit.inference.duration import expected_seconds
from grnfit.inference.fit import Fit
from grnfit.inference.problem import Problem
from grnfit.tasks import Runner

_MOST_STARTS = 2_000
_MOST_WORK = 3e9  # a few hours of one core


def first_faults(fit: Fit, starts: int = 0, most_unknowns: int = 20_000) -> Faults:
    """Faults in the problem's size and the number of starts, to which an analysis adds its own."""
    faults, unknowns = Faults(), fit.problem.system.unknown_rows.size
    if not unknowns:
        faults.add("Every parameter of this fit is held, so there is no estimate to check.")
    if unknowns > most_unknowns:
        faults.add(
            f"This fit has {unknowns:,} free parameters, above this analysis's limit of {most_unknowns:,}. "
            "Fit the part of the network that matters, and analyse that."
        )
    if starts > _MOST_STARTS:
        faults.add(f"starts must be a whole number from 2 to {_MOST_STARTS:,}, not {starts}.")
    return faults


def check_work(problem: Problem, local_fits: int, remedy: str) -> None:
    """A local fit integrates every gene's sensitivities to each time, and then multiplies them out."""
    columns = max(problem.system.columns, 1)
    work = local_fits * problem.cells.count.size * columns * (1 + columns / 300)
    if work > _MOST_WORK:
        raise InputError(
            f"That is {local_fits:,} local fits of {len(problem.network.genes):,} genes, which would take "
            f"hours, and is {work / _MOST_WORK:,.1f} times the limit. {remedy}"
        )


def expect_refits(runner: Runner, problem: Problem, tasks: int, starts: int, staged: bool = False) -> None:
    """For tasks that are each a whole fit, and so too few and too long to set a pace early."""
    if runner.display and runner.threads and (seconds := expected_seconds(problem, starts, staged, False, 1)):
        runner.display.expect(seconds * -(-tasks // runner.threads))
