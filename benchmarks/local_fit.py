"""One warm local cold-shock fit on one thread, beside CasADi. Building the model is timed for neither."""

from dataclasses import replace

from benchmarks.common import median_time
from benchmarks.peers import Statement, casadi_fit
from grnfit.estimation.cost import build_cost
from grnfit.estimation.posing import pose
from grnfit.estimation.search import local_fit
from grnfit.io.examples import example_files
from grnfit.io.study import read_study
from grnfit.tasks import running


def main():
    problem = pose(replace(read_study(**example_files("cold-shock")), objective="paper"))
    cost, start = build_cost(problem, 0.01), problem.to_point(problem.table.value)
    with running(workers=1):
        ours, objective = median_time(lambda: local_fit(cost, start).objective, 30)
        theirs, their_objective = median_time(casadi_fit(Statement(problem, 0.01)), 3)
    print(f"grnfit  {ours:8.4f} s  J = {objective:.6f}")
    print(f"CasADi  {theirs:8.4f} s  J = {their_objective:.6f}  ({theirs / ours:.0f} times as long)")


if __name__ == "__main__":
    main()
