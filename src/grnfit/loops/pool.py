"""The genes that the rank test compares, real regulators and random ones alike, and their smooth curves."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grnfit.errors import InputError, listing, notices, suggestion
from grnfit.expression import Condition, Expression
from grnfit.expression.noise import local_variances
from grnfit.expression.normalisation import in_log2
from grnfit.loops.options import COMPLETE
from grnfit.model.splines import LEAST_PENALTY, smoother
from grnfit.numerics import Floats, Ints

FEWEST_GENES = 30
FEWEST_TIMES = 4
MOST_TIMES = 1000


@dataclass(frozen=True, eq=False)
class SmoothedCourse:
    """One time course of the pool. Arrays are genes x times, in natural logs about each gene's own mean."""

    name: str
    times: Floats
    count: Ints  # of replicates
    measured: Floats
    smooth: Floats


@dataclass(frozen=True, eq=False)
class RegulatorPool:
    """The pool of genes from which the rank test takes real loops, and draws random regulators."""

    genes: tuple[str, ...]  # sorted, so that the order of a table's rows changes nothing
    courses: tuple[SmoothedCourse, ...]
    left_out: dict[str, str]  # the reason, by gene

    @cached_property
    def rows(self) -> dict[str, int]:
        return {gene: row for row, gene in enumerate(self.genes)}

    @cached_property
    def noise(self) -> float:
        """The median gene's variance of one value (Gasser, Sroka and Jennen-Steinmetz 1986). It errs high."""
        squares = np.hstack([local_variances(one.times, one.measured, one.count) for one in self.courses])
        squares = squares[np.isfinite(squares).any(axis=1)]
        return float(np.median(np.nanmean(squares, axis=1))) if len(squares) else 0.0

    def why_absent(self, gene: str) -> str:
        """Why a gene is not in the pool."""
        return f"{gene} {self.left_out.get(gene, 'is not in the expression data')}"

    def rows_of(self, genes: Sequence[str]) -> Ints:
        if absent := [gene for gene in genes if gene not in self.rows]:
            hints = ("" if gene in self.left_out else suggestion(gene, self.genes) for gene in absent)
            raise InputError(
                *(f"Gene {self.why_absent(g)}.{hint}" for g, hint in zip(absent, hints, strict=True))
            )
        return np.array([self.rows[gene] for gene in genes], dtype=np.int64)


def build_pool(expression: Expression, complete: float = COMPLETE) -> RegulatorPool:
    """Every gene that changes, and has a value at the share `complete` of the time points."""
    expression = in_log2(expression)
    genes = np.array(expression.genes, dtype=object)
    conditions = _time_courses(expression)
    deleted = [np.isin(genes, condition.deleted) for condition in conditions]
    counts = [c.replicates.count * ~gone[:, None] for c, gone in zip(conditions, deleted, strict=True)]
    logs = [_centred(c.replicates.mean, count) for c, count in zip(conditions, counts, strict=True)]

    seen = np.array([(count > 0).sum(axis=1) for count in counts])
    possible = sum(count.shape[1] * ~gone for count, gone in zip(counts, deleted, strict=True))
    sparse = (seen.sum(axis=0) < complete * possible - 1e-9) | (seen.max(axis=0) < FEWEST_TIMES)
    flat = np.all([np.abs(values).max(axis=1) < 1e-9 for values in logs], axis=0)
    left_out = {genes[row]: "never changes" for row in np.flatnonzero(flat)} | {
        genes[row]: f"has values at only {seen[:, row].sum()} of {np.asarray(possible)[row]} time points"
        for row in np.flatnonzero(sparse)
    }
    kept = np.flatnonzero(~sparse & ~flat)
    if len(kept) < FEWEST_GENES:
        gaps = f" ({len(left_out):,} more have too many gaps, or never change)" if left_out else ""
        raise InputError(
            f"The rank test draws random regulators from the expression data, and needs {FEWEST_GENES} genes "
            f"or more. There are {len(kept)}{gaps}. Give the whole experiment's table."
        )
    kept = kept[np.argsort(genes[kept])]
    courses = []
    for condition, count, values in zip(conditions, counts, logs, strict=True):
        times = condition.replicates.times
        smooth = smoothed(times, values[kept], count[kept])
        courses.append(SmoothedCourse(condition.name, times, count[kept], values[kept], smooth))
    return RegulatorPool(tuple(genes[kept]), tuple(courses), left_out)


def _time_courses(expression: Expression) -> list[Condition]:
    """The conditions that are long enough, less their steady states and empty samples."""
    courses, short = [], []
    for given in expression.conditions:
        used = np.isfinite(given.times) & ~np.isnan(given.values).all(axis=0)
        times = len(np.unique(given.times[used]))
        if times > MOST_TIMES:
            raise InputError(f"{given.name} has {times:,} time points. The rank test takes {MOST_TIMES:,}.")
        if times < FEWEST_TIMES:
            short.append(f"{given.name} has {times}")
        else:
            courses.append(Condition(given.name, given.times[used], given.values[:, used], given.deleted))
    if not courses:
        raise InputError(f"The rank test needs a course of {FEWEST_TIMES} time points: {listing(short)}.")
    if short:
        notices.warning(f"Courses of under {FEWEST_TIMES} time points were left out: {listing(short)}.")
    return courses


def _centred(log2: Floats, count: Ints) -> Floats:
    seen = count > 0
    mean = (log2 * seen).sum(axis=1, keepdims=True) / np.maximum(seen.sum(axis=1, keepdims=True), 1)
    return np.log(2) * (log2 - mean) * seen


def smoothed(times: Floats, values: Floats, count: Ints) -> Floats:
    """Each row's cubic smoothing spline at `times`. It stays level beyond the row's outer values."""
    penalty = LEAST_PENALTY * float(np.median(np.diff(times))) ** 3  # for all genes, real and random alike
    smooth = np.zeros_like(values)
    patterns, which, sizes = np.unique(count, axis=0, return_inverse=True, return_counts=True)
    groups = np.split(np.argsort(which.ravel()), np.cumsum(sizes)[:-1])
    for weights, rows in zip(patterns, groups, strict=True):
        if len(seen := np.flatnonzero(weights)) > 1:
            to_cubics = smoother(tuple(times[seen]), tuple(weights[seen]), penalty)[1]
            cubics = np.einsum("bpt,gt->gbp", to_cubics, values[np.ix_(rows, seen)])
            held = np.clip(times, times[seen[0]], times[seen[-1]])
            piece = np.searchsorted(times[seen], held, side="right") - 1
            smooth[rows] = np.polyval(np.moveaxis(cubics[:, piece], 2, 0), held - times[seen][piece])
    return smooth
