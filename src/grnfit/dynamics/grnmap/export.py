"""A problem as a GRNmap input workbook, where GRNmap's model can express it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from grnfit.dynamics.export.equations import refuse
from grnfit.dynamics.grnmap.sheets import (
    input_sheets,
    measured,
    note_refusals,
    note_what_is_lost,
    write_sheets,
)
from grnfit.dynamics.grnmap.writer import grnmap_alpha
from grnfit.errors import InputError, listing, notices
from grnfit.expression import Condition
from grnfit.expression.parameters import BASELINE, DEGRADATION, INITIAL, PRODUCTION, THRESHOLD, WEIGHT
from grnfit.inference.fit import Fit
from grnfit.inference.latent.fit import LatentFit
from grnfit.inference.objectives import GRNMAP, GRNMAP_ALPHA, GRNMAP_LIMIT
from grnfit.inference.posing import pose
from grnfit.inference.problem import Problem
from grnfit.numerics import Flags
from grnfit.reading.options import StudyInputs
from grnfit.reading.study import read_study
from grnfit.reading.workbook import WorkbookSettings
from grnfit.reading.workbook.options import KINETICS_NAMES
from grnfit.reading.workbook.sheets import DATA_SUFFIX, LONGEST_SHEET_NAME

_MOST_GENES = 1_000  # its two matrices grow as the square
_MOST_SAMPLES = 16_383  # Excel's columns
_CURVE_POINTS = 25
_NOT_IN_SHEET_NAME = re.compile(r"[\[\]:*?/\\]")


def grnmap_problem(network: Any, expression: Any, tables: StudyInputs, kinetics: str | None) -> Problem:
    """The problem that these inputs pose under GRNmap's objective."""
    if tables["trust"]:
        raise InputError("A workbook cannot say which regulators are trusted, so leave out: trust.")
    study = read_study(network, expression, **tables, regulators="mrna")
    return pose(replace(study, objective=GRNMAP, kinetics=kinetics or study.kinetics))


def write_fit_input(result: Fit | LatentFit, path: Path, alpha: float | None) -> None:
    """The workbook that poses a result's problem, by default with its penalty."""
    if isinstance(result, LatentFit):
        raise InputError(
            f"A GRNmap workbook cannot express an unmeasured activity, as of {listing(result.latent)}. "
            "Fit with --regulators mrna, or export the tables in place of the fit."
        )
    if alpha is None:
        alpha = grnmap_alpha(result, result.workbook.alpha if result.workbook else None)
    write_input_workbook(result.problem, path, alpha, result.simulation_times, result.workbook)


def write_input_workbook(
    problem: Problem,
    path: Path,
    alpha: float | None,
    simulation_times: Sequence[float] = (),
    settings: WorkbookSettings | None = None,
) -> None:
    """`settings` are those of the workbook that the problem came from, if it did."""
    strains, alpha = _strains(problem), GRNMAP_ALPHA if alpha is None else alpha
    _refuse_inexpressible(problem, strains)
    table = problem.table
    weights = table.kind == WEIGHT
    if problem.objective.likelihood and not table.value[weights].any():
        table = replace(table, value=np.where(weights, 1.0, table.value))  # GRNmap's usual start
    posed = problem
    problem = replace(problem, table=table, expression=replace(problem.expression, conditions=strains))
    settings = replace(
        settings or WorkbookSettings(""),
        alpha=alpha,
        fix_production=not table.free[table.kind == PRODUCTION].any(),
        fix_thresholds=not table.free[table.kind == THRESHOLD].any(),
    )
    last = max(strain.times.max() for strain in strains)
    times = simulation_times or np.linspace(0, last, _CURVE_POINTS).tolist()
    write_sheets(input_sheets(problem, settings, times), path)
    note_what_is_lost(posed, path.name, "A fit of the workbook does without them.")
    _note_what_grnmap_does(problem, settings)
    note_refusals(problem, path.name)
    if problem.objective is not GRNMAP:
        notices.warning(
            f"The workbook has GRNmap's objective and bounds, with alpha {alpha:.3g}, in place of the "
            f"objective {problem.objective}."
        )


def _strains(problem: Problem) -> tuple[Condition, ...]:
    """Series that lack the same gene have the same curves, so they are replicates of one strain."""
    groups = defaultdict(list)
    for series in problem.expression.conditions:
        groups[series.deleted].append(series)
    return tuple(
        Condition(
            f"d{deleted[0].lower()}" if deleted else "wt",
            np.concatenate([series.times for series in group]),
            np.hstack([series.values for series in group]),
            deleted,
        )
        for deleted, group in groups.items()
    )


def _refuse_inexpressible(problem: Problem, strains: tuple[Condition, ...]) -> None:
    table, conditions, scale = problem.table, problem.expression.conditions, problem.expression.scale

    # GRNmap fits the same data without what `standard` adds to ratios, so a notice is enough for that.
    added = (table.kind == BASELINE) | (np.isin(np.arange(len(table)), problem.own_starts) & table.free)
    relevant = ~added & ~np.isin(table.gene, problem.model.given)

    def named(rows: Flags) -> list[str]:
        return [table.name(row) for row in np.flatnonzero(rows & relevant).tolist()]

    weight, threshold, production, degradation, initial = (
        table.kind == kind for kind in (WEIGHT, THRESHOLD, PRODUCTION, DEGRADATION, INITIAL)
    )
    regulated = np.isin(table.gene, table.gene[weight])
    held = ~table.free & (
        weight
        | (production & table.free[production].any())
        | (threshold & regulated & table.free[threshold].any())
    )
    floors = np.where(production, table.lower <= 0, np.isin(table.lower, (-np.inf, -GRNMAP_LIMIT)))
    bounded = (
        table.free
        & (weight | threshold | production)
        & ~(floors & np.isin(table.upper, (np.inf, GRNMAP_LIMIT)))
    )
    courses = [strain for strain in strains if np.isfinite(strain.times).all()]
    times = {strain.name: set(measured(strain)[0].tolist()) for strain in courses}
    every_time = set().union(*times.values())
    refuse(
        "A GRNmap workbook",
        {
            f"{problem.kinetics} kinetics. It has sigmoid and michaelis-menten.": (
                problem.kinetics not in KINETICS_NAMES
            ),
            f"data on the scale {scale}. It takes log2 ratios to time 0.": not scale.relative,
            "a delay. Fit without --delay.": problem.model.delay > 0,
            "the absolute loss. Fit without --loss.": not problem.loss.squared,
            "a gene that has no equation: {}. Fit without --given.": problem.model.given,
            "steady states, as in {}.": [one.name for one in conditions if np.isinf(one.times).any()],
            "a stimulus, as in {}.": [one.name for one in conditions if one.stimulus],
            "overexpression, induction or knockdown, as in {}.": [
                one.name for one in conditions if one.forced
            ],
            "several deletions in one strain, as in {}.": [
                one.name for one in conditions if len(one.deleted) > 1
            ],
            "strains with different times. These lack a time that another has: {}.": [
                name for name, own in times.items() if own != every_time
            ],
            "a rate that is estimated: {}. Give every rate with --degradation.": named(
                degradation & table.free
            ),
            "a starting level other than 1, as under --baseline wild-type: {}.": named(
                initial & (table.free | (table.value != 1)) & scale.relative
            ),
            "a held parameter among free ones: {}. It holds all P or all b, and no weight.": named(held),
            "a known sign or another bound: {}. Leave it out.": named(bounded),
            "a prior mean: {}. Leave it out.": named(table.free & ~np.isnan(table.prior_mean)),
            "the deletion of {}, since Excel cannot name a sheet after it. Use a short, plain name.": [
                strain.deleted[0]
                for strain in strains
                if len(strain.name + DATA_SUFFIX) > LONGEST_SHEET_NAME
                or _NOT_IN_SHEET_NAME.search(strain.name)
            ],
            f"more than {_MOST_GENES:,} genes.": len(problem.network.genes) > _MOST_GENES,
            f"more than {_MOST_SAMPLES:,} samples of a strain.": any(
                strain.times.size > _MOST_SAMPLES for strain in strains
            ),
        },
    )


def _note_what_grnmap_does(problem: Problem, settings: WorkbookSettings) -> None:
    table, gaps = problem.table, []
    for strain in problem.expression.conditions:
        count = strain.replicates.count
        lacking = (count[:, count.any(axis=0)] == 0).any(axis=1)
        gaps += [f"{problem.network.genes[row]} in {strain.name}" for row in np.flatnonzero(lacking)]
    if gaps:
        notices.warning(f"GRNmap stops where a gene has no value at some time, as for {listing(gaps)}.")
    if not problem.kinetics.has_threshold:
        notices.warning("GRNmap 1.10 refuses Michaelis-Menten workbooks. Use 1.9, or grnfit.")
    elif settings.fix_thresholds and table.value[table.kind == THRESHOLD].any():
        notices.warning("GRNmap will hold the thresholds at 0, not at the values in threshold_b.")
