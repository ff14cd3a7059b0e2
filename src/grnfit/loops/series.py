"""One loop's own measurements, cut from an experiment."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.expression import Condition, Expression
from grnfit.expression.normalisation import log_transform
from grnfit.loops.pool import MOST_TIMES

MOST_COURSES = 50


def loop_series(expression: Expression, genes: Sequence[str], paper: bool = False) -> Expression:
    """The rows of X, Y and Z in each course that has all three: in log2 or, for the paper, as levels."""
    if paper and expression.scale not in ("log2-ratio", "linear"):
        raise InputError(f"The paper's settings take log2 ratios or linear levels, not {expression.scale}.")
    if expression.scale == "counts":  # the depth of a sample comes from all genes
        expression = log_transform(expression)
    own = expression.for_genes(genes)
    if own.scale == "linear" and not paper:
        own = log_transform(own)
    own = replace(own, conditions=_usable_courses(own))
    _check(own)
    if paper and own.scale == "log2-ratio":  # Cao and Zhao's levels are exp, not 2^, of log2 ratios
        levels = tuple(replace(course, values=np.exp(course.values)) for course in own.conditions)
        return replace(own, conditions=levels, scale="linear")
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
