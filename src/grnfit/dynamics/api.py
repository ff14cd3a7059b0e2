"""`grnfit.fit`: from files or tables to a result."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from grnfit.dynamics.grnmap.stored import note_unused_limits, stored_starts, with_defaults, with_stored
from grnfit.dynamics.options import FitOptions, fit_inputs
from grnfit.dynamics.result import Result, as_result
from grnfit.errors import InputError, listing, notices
from grnfit.expression.parameters import PRODUCTION, Parameter
from grnfit.expression.study import Study
from grnfit.inference.calls import find_calls
from grnfit.inference.control import find_adequacy
from grnfit.inference.effort import refuse_if_too_large
from grnfit.inference.fit import Fit
from grnfit.inference.joint import evaluate, sweep
from grnfit.inference.latent.estimator import fit_activities
from grnfit.inference.methods import FORWARD, JOINT, RIDGE, Method
from grnfit.inference.objectives import Objective
from grnfit.inference.posing import pose
from grnfit.inference.problem import Problem
from grnfit.inference.ridge import fit_regression
from grnfit.inference.search import expected_seconds
from grnfit.inference.source_selection import fit_following, with_delay
from grnfit.inference.uncertainty import (
    as_standard,
    find_uncertainty,
    refuse_if_signs_cannot_be_tested,
)
from grnfit.model.kinetics import Kinetics
from grnfit.numerics import Floats
from grnfit.options import given, only, takes
from grnfit.reading.options import Table
from grnfit.reading.study import gather
from grnfit.tasks import Runner, running
from grnfit.tasks.options import Running
from grnfit.writing.common_names import CommonNames

_MOST_STARTS = 100_000
# A regression has no equations, time, search or tasks to share out, and calls no edge.
_NOT_FOR_REGRESSION = (
    "objective",
    "loss",
    "given",
    "starts",
    "delay",
    "exponent",
    "smoothing",
    "knots",
    "delta_se",
    "compare",
    "deletion",
    "executor",
    "scheduler",
)
_FOR_MRNA = frozenset(
    {"kinetics", "exponent", "intercept", "delay", "stimulated", "parameters", "alpha", "loss", "starts"}
    | {"smoothing", "knots", "delta_se", "compare"}
)


@takes(FitOptions)
def fit(network: Table, expression: Table = None, **options: Unpack[FitOptions]) -> Result:
    """Fit a network to expression data. A GRNmap workbook, or what `activity` found, is the only argument.

    Tables may be paths, data frames, or what `read_network` and `read_expression` return. `degradation` may
    also be a mapping or Series of rates, `parameters` a list of `Parameter`, and `stimulus` (start, end).
    """
    study, workbook = gather(network, expression, **fit_inputs(options))
    if workbook:
        if options["forward"] is None and options["starts"] and not workbook.settings.estimate:
            # One command is often run over many workbooks, so this is no mistake.
            notices.warning(
                "The workbook asks for no estimate, so --starts was not used. Add --estimate to fit it."
            )
            options["starts"] = None
        options["forward"], options["alpha"] = with_defaults(workbook, options["forward"], options["alpha"])
    if study.latent:
        return _with_activities(study, options)
    method = choose_method(study, options["method"])
    alpha = _strength(options["alpha"], options["objective"], study)
    study = _with_model(study, method, options)
    if is_regression(study, method):
        _refuse_for_regression(alpha, options)
        study = _with_trust(study, options)
        regression = fit_regression(
            study, options["intercept"], _number(alpha), options["seed"], options["uncertainty"]
        )
        return as_result(regression, **_provenance(study))
    method = _checked_method(method, study, alpha, options)
    study = _with_trust(study, options)
    if method is FORWARD:
        found = evaluate(with_delay(pose(with_stored(study, workbook)), options["delay"]), _number(alpha))
    else:
        study = study if options["intercept"] else _without_intercept(study)
        problem = pose(study)
        hints = stored_starts(problem, study, workbook)
        with running(**only(Running, options)) as runner:
            problem = with_delay(problem, options["delay"], runner)
            found = _estimate(problem, method, alpha, hints, study, options, runner)
        if workbook:
            note_unused_limits(workbook.settings.limits, found)
    return as_result(
        found,
        **_provenance(study),
        simulation_times=study.simulation_times,
        workbook=workbook and workbook.settings,
    )


def _with_activities(study: Study, options: FitOptions) -> Result:
    asked = given(FitOptions, options)
    idle = [flag for name, flag in asked.items() if name in _FOR_MRNA]
    if "stimulus" in asked and not any(
        one.stimulus and one.stimulus[0] > 0 for one in study.genome.conditions
    ):
        idle.append("--stimulus that starts at 0")  # a later start keeps the activities at rest until then
    if options["method"] not in (None, JOINT):
        idle.append(f"--method {options['method']}")
    if idle:
        raise InputError(
            f"A fit with activities takes no {listing(idle)}, and these regulators have one: "
            f"{listing(study.latent, 5)}. Leave that out, or add --regulators mrna to fit their mRNA."
        )
    study = _with_trust(_with_model(study, JOINT, options), options)
    with running(**only(Running, options)) as runner:
        found = fit_activities(study, options["seed"], options["uncertainty"], runner)
    return as_result(found, **_provenance(study))


def choose_method(study: Study, asked: str | None) -> Method:
    # To the dynamic model, steady states with no deletion are all replicates of one state.
    dynamic = any(series.is_course or series.deleted for series in study.expression.conditions)
    return Method.named(asked or (JOINT if dynamic else RIDGE))


def is_regression(study: Study, method: Method) -> bool:
    return method is RIDGE and not study.expression.courses


def _estimate(
    problem: Problem,
    method: Method,
    alpha: float | str,
    hints: list[Floats],
    study: Study,
    options: FitOptions,
    runner: Runner,
) -> Fit:
    method.check(problem, options)
    if options["uncertainty"]:
        refuse_if_signs_cannot_be_tested(problem)
    curve = sweep(problem, runner) if alpha == "lcurve" else None
    if curve:
        alpha, hints = float(curve.alpha[curve.corner]), [curve.points[curve.corner], *hints]
    known = [problem.to_values(hint) for hint in hints]

    def estimator(problem: Problem, before: Fit | None) -> Fit:
        if options["uncertainty"] or not method.staged:
            refuse_if_too_large(problem)
        # Only now is it known which regulators are followed, and the time depends on little else.
        asked = options["starts"], method.staged, options["uncertainty"]
        if (
            runner.display
            and runner.threads
            and (seconds := expected_seconds(problem, *asked, runner.threads))
        ):
            runner.display.expect(seconds)
        points = list(map(problem.to_point, known))
        return method.estimate(
            problem, _number(alpha), options["starts"], options["seed"], runner, points, before
        )

    found = replace(fit_following(problem, estimator, runner), trusted=study.trusted, sweep=curve)
    found = method.finish(found, options, runner)
    if not (options["uncertainty"] and found.converged):
        return found
    standard = as_standard(found, runner)
    found = replace(found, uncertainty=find_uncertainty(found, standard, runner), drawn_from=standard.problem)
    found = replace(found, adequacy=find_adequacy(found))
    return replace(found, calls=find_calls(found, standard, study.genome))


def _with_model(study: Study, method: Method, options: FitOptions) -> Study:
    chosen: dict[str, Any] = {
        name: options.get(name) for name in ("objective", "exponent", "loss", "deletion")
    }
    chosen["kinetics"] = options["kinetics"] or method.kinetics
    return replace(study, **{name: value for name, value in chosen.items() if value is not None})


def _checked_method(method: Method, study: Study, alpha: float | str, options: FitOptions) -> Method:
    """What will be run, once every option that would have no effect on it is refused."""
    asked, faults = given(FitOptions, options), []
    kinetics = Kinetics.named(study.kinetics)
    asked.pop("forward", None)  # every method takes --estimate
    if alpha == "lcurve":
        asked["lcurve"] = "--alpha lcurve"
    clashes = {
        f"--method {method} has {method.kinetics} kinetics. Leave out --kinetics.": method.kinetics
        not in (None, study.kinetics),
        "Only linear kinetics has an intercept to leave out.": "intercept" in asked and not kinetics.additive,
        "--exponent belongs to Hill kinetics.": "exponent" in asked and not kinetics.takes_exponent,
    }
    if (starts := options["starts"] or 0) > _MOST_STARTS:
        faults.append(f"starts is {starts:,}, above the limit of {_MOST_STARTS:,}.")
    if options["forward"] and "forward" in method.takes:
        method = FORWARD
    elif options["forward"]:
        faults.append(f"--forward fits nothing, so it cannot use the method {method}. Use --method joint.")
    if faults := [*faults, *method.refusals(asked), *(fault for fault, found in clashes.items() if found)]:
        raise InputError(*faults)
    return method


def _refuse_for_regression(alpha: float | str, options: FitOptions) -> None:
    idle = [flag for name, flag in given(FitOptions, options).items() if name in _NOT_FOR_REGRESSION]
    idle += ["--alpha lcurve"] * (alpha == "lcurve") + ["--forward"] * bool(options["forward"])
    idle += ["--kinetics"] * (options["kinetics"] not in (None, RIDGE.kinetics))
    idle += ["--workers above 1"] * (options["workers"] not in (None, 1))
    idle += ["--seed with --no-intervals"] * bool(options["seed"] and not options["uncertainty"])
    if idle:
        raise InputError(
            *(f"A regression takes no {flag}. Leave it out, or use --method joint." for flag in idle)
        )


def _provenance(study: Study) -> dict[str, Any]:
    return {
        "checksums": study.checksums,
        "trusted": study.trusted,
        "other_names": study.other_names,
        "common_names": CommonNames(study.common_names),
    }


def _with_trust(study: Study, options: FitOptions) -> Study:
    if options["trust_mrna"] and study.trusted:
        raise InputError("--trust-mrna covers every regulator, so leave out --trust.")
    return replace(study, trusted=study.network.genes if options["trust_mrna"] else _checked_trust(study))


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
    return replace(study, parameters=(Parameter(PRODUCTION, value=0.0, fixed=True), *study.parameters))


def _number(alpha: float | str) -> float | None:
    return None if isinstance(alpha, str) else alpha


def _strength(alpha: float | str | None, objective: str | None, study: Study) -> float | str:
    """A number, "auto" or "lcurve". A workbook's own alpha applies only to its own objective."""
    if alpha is None and objective in (None, study.objective) and study.alpha is not None:
        return study.alpha
    if alpha is None:
        return Objective.named(objective or study.objective).usual_alpha or "auto"
    if str(alpha).lower() in ("auto", "lcurve"):
        return str(alpha).lower()
    with suppress(ValueError):
        if 0 <= float(alpha) < math.inf:
            return float(alpha)
    raise InputError(f"alpha must be a number that is zero or more, auto or lcurve, not {alpha}.")
