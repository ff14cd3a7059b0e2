"""`grnfit.fit`: from files or tables to a result."""

import math
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from grnfit.dynamics.analyze.limits import count_faults
from grnfit.dynamics.estimation.joint import evaluate
from grnfit.dynamics.estimation.lcurve import sweep
from grnfit.dynamics.estimation.methods import choose_method, estimate, only_steady_states
from grnfit.dynamics.estimation.posing import pose
from grnfit.dynamics.grnmap.settings import note_unused_limits, stored_starts, with_defaults, with_stored
from grnfit.dynamics.level_table import compare_with_joint
from grnfit.dynamics.result import Result
from grnfit.errors import InputError, listing
from grnfit.parameter import Parameter
from grnfit.reading.inputs import gather
from grnfit.study import Deletion, Loss, Objective, Study
from grnfit.tasks import Progress, running

USUAL_ALPHA = {"paper": 0.01, "grnmap": 0.002}


def fit(
    network: Any,
    expression: Any = None,
    *,
    method: str | None = None,
    objective: Objective | None = None,
    alpha: float | str | None = None,
    kinetics: str | None = None,
    exponent: float | None = None,
    smoothing: float | None = None,
    knots: int | None = None,
    loss: Loss = "squared",
    deletion: Deletion = "settled",
    trust_mrna: bool = False,
    intercept: bool = True,
    compare: bool = False,
    forward: bool | None = None,
    starts: int | None = None,
    seed: int = 0,
    uncertainty: bool = True,
    workers: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **inputs: Any,
) -> Result:
    """Fit a network to expression data, or fit a GRNmap workbook given as the only argument.

    Tables may be paths, data frames, or what `read_network` and `read_expression` return.

    Args:
        method: "joint" (the default), "hierarchical", "profiling" or "ridge" (the default for steady
            states alone, with no knockouts).
        objective: "standard" (the default for tables), "paper" or "grnmap" (the default for a workbook).
        alpha: The strength of the penalty, "auto" to choose it from the data, as "standard" does, or
            "lcurve" for the corner of the L-curve.
        kinetics: "sigmoid" (the default), "michaelis-menten", "hill" (an AND gate), "hill-or" or "linear".
        exponent: Of Hill kinetics, by default 2.
        smoothing: Profiling's lambda, in the data's unit of time. By default it is chosen from the data.
        knots: Profiling's equally spaced knots in each series. By default they are refined as needed.
        loss: "squared" or "absolute".
        deletion: "settled" if the mutants were grown without their gene, or "sudden" if they lose it at
            time 0. Estimates under "paper" and "grnmap" always take it as sudden, as those works do.
        trust_mrna: Take every regulator's mRNA to stand for its activity, so that associations become calls.
        intercept: Whether linear kinetics has a constant production.
        compare: Set the joint fit beside a hierarchical one, in `result.levels`.
        forward: Fit nothing, and simulate the given values: for an output workbook, the ones that it stores.
            By default a workbook's `estimate_params` decides.
        starts: How many local fits to run. The first begins at the given values.
        uncertainty: Find intervals and verdicts.
        workers: How many threads to use, by default one per core. The result does not depend on it.
        executor: Runs the tasks in place of those threads.
        scheduler: The address of a Dask scheduler, whose workers then run them.
        progress: Called with the name of the current work, the tasks done and their total.
        **inputs: More tables, and how to read them, named as the command's input options. Among them:

            - `degradation`: a table, mapping or Series of rates, which are otherwise estimated.
            - `parameters`: a table or `Parameter` objects, to hold, bound or start from.
            - `scale`: "log2-ratio", "log2", "linear" or "counts".
            - `deleted`: the genes deleted in each file or condition.
            - `steady_states`: a table with a row per sample, beside `expression` or in place of it.
            - `knockouts`: steady states with a column "deleted".
            - `stimulus`: (start, end), the window in which a perturbation acts on each time course.
            - `stimulated`: the genes that it acts on. Without them, they are searched for in each series.
            - `signs`: a table of regulator, target and sign, for edges whose sign is known.
            - `given`: regulators that follow their smoothed measurements, and have no equation.
            - `trust`: the regulators whose mRNA stands for their activity.
    """
    counts = (("starts", starts, 1), ("workers", workers, 1), ("knots", knots, 2))
    given = {name: (count, least) for name, count, least in counts if count is not None}
    if faults := count_faults(**given, seed=(seed, 0)):
        raise InputError(*faults)
    study, workbook = gather(network, expression, **inputs)
    method = choose_method(study, method)
    if workbook:
        forward, alpha = with_defaults(workbook, forward, alpha)
    alpha = _strength(alpha, objective or study.objective, study)
    kinetics = kinetics or ("linear" if method == "ridge" else study.kinetics)
    study = replace(
        study, objective=objective or study.objective, kinetics=kinetics, loss=loss, deletion=deletion
    )
    study = study if exponent is None else replace(study, exponent=exponent)
    regression = method == "ridge" and only_steady_states(study)
    _refuse_clashes(
        {
            "--method ridge has linear kinetics. Leave out --kinetics.": method == "ridge"
            and kinetics != "linear",
            "Only linear kinetics has an intercept to leave out.": not intercept and kinetics != "linear",
            "--compare sets the joint fit beside --method hierarchical.": compare
            and method != "hierarchical",
            "--forward fits nothing, so it takes no --method hierarchical or profiling.": bool(forward)
            and method in ("hierarchical", "profiling"),
            "--trust-mrna covers every regulator, so leave out --trust.": trust_mrna and bool(study.trusted),
            "--exponent belongs to Hill kinetics.": exponent is not None and "hill" not in kinetics,
            "--lambda and --knots belong to --method profiling.": method != "profiling"
            and (smoothing is not None or knots is not None),
            "A regression takes no --forward, --loss, --given or --alpha lcurve.": regression
            and (bool(forward or study.inputs) or loss != "squared" or alpha == "lcurve"),
        }
    )
    trusted = study.network.genes if trust_mrna else _checked_trust(study)
    more: dict[str, Any] = {"workbook": workbook and workbook.settings}
    if regression:
        from grnfit.dynamics.estimation.ridge import fit_regression, pose_regression  # loads scipy.optimize

        found = fit_regression(pose_regression(study, intercept), _number(alpha), seed, uncertainty)
    elif forward:
        found = evaluate(pose(with_stored(study, workbook)), _number(alpha))
    else:
        study = study if intercept else _without_intercept(study)
        problem = pose(study)
        hints = stored_starts(problem, study, workbook)
        with running(workers, executor, progress, scheduler) as runner:
            if alpha == "lcurve":
                more["sweep"] = curve = sweep(problem, runner)
                alpha, hints = float(curve.alpha[curve.corner]), [curve.points[curve.corner], *hints]
            found = estimate(
                problem,
                method,
                _number(alpha),
                starts,
                seed,
                uncertainty,
                runner,
                hints,
                smoothing,
                knots,
                trusted,
            )
            if compare:
                more["comparison"] = compare_with_joint(found, runner)
        if workbook:
            note_unused_limits(workbook.settings.limits, found)
    return Result.of(
        replace(found, simulation_times=study.simulation_times, checksums=study.checksums, trusted=trusted),
        **more,
    )


def _checked_trust(study: Study) -> tuple[str, ...]:
    """Trust in a gene that regulates nothing, or that has no values, could have no effect."""
    network = study.network
    seen = np.any([~np.isnan(series.values).all(axis=1) for series in study.expression.conditions], axis=0)
    usable = {
        gene for gene, measured in zip(network.genes, seen, strict=True) if measured and network.targets[gene]
    }
    if idle := [gene for gene in study.trusted if gene not in usable]:
        raise InputError(
            f"--trust takes regulators whose mRNA was measured, and these are not: {listing(idle)}."
        )
    return study.trusted


def _without_intercept(study: Study) -> Study:
    return replace(study, parameters=(Parameter("production", value=0.0, fixed=True), *study.parameters))


def _number(alpha: float | str) -> float | None:
    return None if isinstance(alpha, str) else alpha


def _refuse_clashes(clashes: dict[str, bool]) -> None:
    if faults := [fault for fault, found in clashes.items() if found]:
        raise InputError(*faults)


def _strength(alpha: float | str | None, objective: str, study: Study) -> float | str:
    """A number, "auto" or "lcurve". A workbook's own alpha applies only to its own objective."""
    if alpha is None and objective == study.objective and study.alpha is not None:
        return study.alpha
    if alpha is None:
        return USUAL_ALPHA.get(objective, "auto")
    if str(alpha).lower() in ("auto", "lcurve"):
        return str(alpha).lower()
    with suppress(ValueError):
        if 0 <= float(alpha) < math.inf:
            return float(alpha)
    raise InputError(f"alpha must be a number that is zero or more, auto or lcurve, not {alpha}.")
