"""The experiment of a loop analysis, and one loop's own measurements in it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from grnfit.errors import Faults, InputError, listing, notices, suggestion
from grnfit.expression import Condition, Expression
from grnfit.expression.normalisation import in_log2, log_transform, require_levels
from grnfit.expression.scales import LINEAR
from grnfit.expression.study import Study
from grnfit.loops.options import LoopOptions, ScanOptions
from grnfit.loops.pool import MOST_TIMES
from grnfit.network import Network
from grnfit.options import only
from grnfit.reading.experiment import read_experiment
from grnfit.reading.expression import Sources
from grnfit.reading.options import GenomeInputs
from grnfit.reading.tables import Source

MOST_COURSES = 50


def read_levels(
    network: "Source | Network", expression: "Sources | Expression", **options: Unpack[ScanOptions]
) -> Study:
    """With the signs of `--signs` alone. As in a fit, the network's own are used only when asked for."""
    study = read_experiment(network, expression, only(GenomeInputs, options))
    require_levels(study.genome, "Correct them, or change --scale.")
    _check_design(study)
    return study


def _check_design(study: Study) -> None:
    """A loop's only input is the measured course of its first gene."""
    faults, conditions = Faults(), study.genome.conditions
    targets = {target for _, target in study.network.edges}
    for series in conditions:
        for one in series.forced:
            if one.gene in targets or (one.fold and one.gene in study.network.genes):
                faults.add(
                    f"Loops cannot use {one} in {series.name}: only a gene with no regulator can be set from "
                    "outside, and it follows its measurements. Leave the condition out, or use `grnfit fit`."
                )
        if series.control:
            faults.add(
                f"Loops cannot compare {series.name} with its control {series.control}, which is another "
                "strain. Empty that cell of the column control, and both will be fitted."
            )
    faults.raise_if_any()
    if treated := [series.name for series in conditions if series.stimulus]:
        notices.warning(
            f"Each treatment is a course of its own ({listing(treated)}). It acts on a loop only through the "
            "first gene's measurements, so the stimulus's window matters only to `grnfit fit`."
        )


def with_pseudocount(data: Expression, pseudocount: float | None) -> Expression:
    return data if pseudocount is None else log_transform(data, pseudocount)


def read_triple(
    genes: str | Sequence[str], expression: "Sources | Expression", options: LoopOptions
) -> Study:
    """Its network's genes are X, Y and Z, as the user spelt them."""
    typed = [genes] if isinstance(genes, str) else list(map(str, genes))
    if len(typed) != 3:  # with three, a comma is part of a name, as in ARG5,6
        typed = " ".join(typed).replace(",", " ").split()
    refusal = InputError(
        "Name three different genes, X Y Z, where X regulates Y and both regulate Z. "
        f"Given: {' '.join(typed) or 'none'}."
    )
    if len(typed) != 3 or len(set(typed)) != 3:
        raise refusal
    x, y, z = (name.strip() for name in typed)
    study = read_levels(Network.from_edges([(x, y), (x, z), (y, z)]), expression, **options)
    if len(study.network.genes) != 3:
        raise refusal
    data = study.genome
    if absent := [gene for gene in study.network.genes if gene not in data.genes]:
        other = " If it has another name there, give --names."
        raise InputError(
            *(f"Gene {g} is not in the expression data.{suggestion(g, data.genes) or other}" for g in absent)
        )
    return replace(study, genome=with_pseudocount(data, options["pseudocount"]))


def loop_series(expression: Expression, genes: Sequence[str], paper: bool = False) -> Expression:
    """The rows of X, Y and Z in each course that has all three: in log2 or, for the paper, as levels."""
    if paper and expression.scale.log_noise and not expression.scale.relative:
        raise InputError(f"The paper's settings take log2 ratios or linear levels, not {expression.scale}.")
    # A sample's depth, and the offset of a level of 0, come from all genes.
    own = (expression if paper else in_log2(expression)).for_genes(genes)
    own = replace(own, conditions=_usable_courses(own))
    _check(own)
    if paper and own.scale.logged:  # Cao and Zhao's levels are exp, not 2^, of log2 ratios
        levels = tuple(replace(course, values=np.exp(course.values)) for course in own.conditions)
        return replace(own, conditions=levels, scale=LINEAR)
    return own


def _usable_courses(own: Expression) -> tuple[Condition, ...]:
    courses, lacking = [], []
    for given in own.conditions:
        deleted = np.isin(own.genes, given.deleted)
        values = np.where(deleted[:, None], np.nan, given.values)
        if np.isinf(given.times).any():
            notices.warning(f"A loop is fitted to time courses: steady states in {given.name} were left out.")
        used = np.isfinite(given.times) & ~np.isnan(values).all(axis=0)
        times, values = given.times[used], values[:, used]
        few = np.array([np.unique(times[~np.isnan(row)]).size < 2 for row in values]) & ~deleted
        if few.any() or deleted[1:].all():
            lacking.append(f"{given.name} ({listing(np.array(own.genes)[few if few.any() else deleted])})")
        else:
            courses.append(Condition(given.name, times, values, tuple(np.array(own.genes)[deleted].tolist())))
    if not courses:
        raise InputError(f"Each gene needs values at two times or more. Too few are in {listing(lacking)}.")
    if lacking:
        notices.warning(f"Courses with a gene at under two times were left out: {listing(lacking)}.")
    return tuple(courses)


def _check(own: Expression) -> None:
    faults = Faults()
    for gene, row in zip(own.genes, np.hstack([course.values for course in own.conditions]), strict=True):
        if np.unique(row[~np.isnan(row)]).size < 2:
            faults.add(f"Gene {gene} never changes, so its data say nothing of a loop.")
    if len(own.conditions) > MOST_COURSES:
        faults.add(f"There are {len(own.conditions):,} courses. A loop's fit takes {MOST_COURSES}.")
    for course in own.conditions:
        if (times := np.unique(course.times).size) > MOST_TIMES:
            faults.add(f"{course.name} has {times:,} time points. A loop's fit takes {MOST_TIMES:,}.")
    faults.raise_if_any()
