"""`grnfit.loops.fit`."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from typing import Any

from grnfit.dynamics.estimation.profiling.choices import check_profiling
from grnfit.errors import Faults, notices
from grnfit.expression import Expression
from grnfit.loops import fit_tables
from grnfit.loops.estimate import paper_start, profile_loop
from grnfit.loops.model import loop_model
from grnfit.loops.rank import RankModel
from grnfit.loops.result import LoopFindings
from grnfit.loops.search import STARTS, search_types
from grnfit.loops.series import loop_series
from grnfit.loops.summaries import fit_summary
from grnfit.loops.triple import read_triple
from grnfit.reading.expression import Sources
from grnfit.reading.provenance import provenance
from grnfit.tasks import Progress, running

_MOST_STARTS = 10_000


def fit(
    genes: str | Sequence[str],
    expression: "Sources | Expression",
    *,
    types: str | Iterable[str] | None = None,
    gate: str = "and",
    exponent: float = 2.0,
    paper: bool = False,
    contour: str | Sequence[str] = ("alpha_y", "beta_y"),
    smoothing: float | None = None,
    knots: int | None = None,
    starts: int = STARTS,
    pseudocount: float | None = None,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> LoopFindings:
    """Fit one feed-forward loop by generalised profiling. `table` holds its parameters.

    Args:
        genes: X, Y and Z, where X regulates Y, and both regulate Z.
        types: Those to rank, such as "C1" or ["C1", "I1"]. By default all eight, or C1 with `paper`.
        paper: Use the exact settings of Cao and Zhao 2008, to reproduce them.
        contour: The two parameters over which the error is mapped.
        smoothing: Lambda, in the data's unit of time. By default it is chosen, as the number of `knots` is.
        starts: For each type.
        **reading: As for `grnfit.loops.scan`, which also explains `gate`, `exponent` and `pseudocount`.
    """
    faults = Faults()
    with faults.collecting():
        form = RankModel.parse(types or ("C1" if paper else None), gate, exponent)
    with faults.collecting():
        axes = fit_tables.parse_contour(contour)
    if not 1 <= starts <= _MOST_STARTS:
        faults.add(f"--starts takes 1 to {_MOST_STARTS:,}, not {starts:,}.")
    if knots is not None and knots < 2:
        faults.add(f"--knots counts both ends, so it takes 2 or more, not {knots}.")
    with faults.collecting():
        experiment = read_triple(genes, expression, pseudocount, **reading)
        series = loop_series(experiment.expression, experiment.network.genes, paper)
    faults.raise_if_any()

    models = [loop_model(series, kind, form.gate, form.exponent, paper) for kind in form.types]
    check_profiling(models[0].problem, smoothing, knots)
    with running(workers, executor, progress, scheduler) as runner:
        found = search_types(models, starts, seed, runner)
        best, model = found[0], found[0].model
        start = paper_start(model) if paper else best.minima[0].point
        estimate = profile_loop(model, start, smoothing, knots, runner)
        parameters = fit_tables.parameter_table(best, estimate, runner)
    if not estimate.choice.settled:
        notices.warning("The estimate was still moving at the finest knots tried. Try a smaller --lambda.")
    tables = {
        "parameters": parameters,
        "types": fit_tables.type_table(found),
        "minima": fit_tables.minima_table(found),
        "curves": fit_tables.curve_table(estimate, series),
        "data": fit_tables.data_table(series),
        "contour": fit_tables.contour_table(estimate, axes),
    }
    facts: dict[str, float | str] = {
        **dict(zip("xyz", series.genes, strict=True)),
        "type": model.kind.name,
        "gate": form.gate,
        "exponent": form.exponent,
        "settings": "paper" if paper else "standard",
        "converged": "yes" if fit_tables.converged(best, estimate) else "no",
        "solved_fits": "yes" if model.cost.at(estimate.point).cost <= best.limit else "no",
        "sse": estimate.sse,
        "H": estimate.choice.solution.cost + model.scatter,
        "error_limit": best.limit + model.scatter,
        "noise": estimate.noise,
        "values": int(model.problem.scored.sum()),
        "lambda": estimate.choice.smoothing,
        "knots": max(estimate.profiled.knots),
        "starts": starts,
        "scale": experiment.expression.scale,
        "time_unit": series.time_unit or "",
    }
    facts |= provenance(experiment.files, seed)
    summary = fit_summary(tables, facts)
    return LoopFindings("loop-fit", "Fit of a feed-forward loop", summary, tables, facts, experiment.files)
