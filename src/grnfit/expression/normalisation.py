"""From raw measurements to the log2 scale, and to ratios against time 0."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from grnfit.errors import InputError, listing, notices
from grnfit.expression.design import required_origins
from grnfit.expression.measurements import Expression
from grnfit.expression.profiles import profiles, with_profiles, z_scores
from grnfit.expression.scales import LOG2, LOG2_RATIO, WILD_TYPE, Baseline
from grnfit.numerics import Flags, Floats

OFFSET_QUANTILE = 0.1  # of all positive levels: the offset of a gene that has a level of 0
_FEW_GENES = 100  # with fewer, a response that the genes share would pass for depth
_WIDEST_DEPTHS = 1000  # the ratio of two size factors
_ENOUGH_COUNTED = 20  # of those, above zero in every sample


@dataclass(frozen=True, eq=False)
class LogScale:
    """The log transform of levels and counts, log2(value / depth + offset), on genes x samples."""

    offset: Floats | float  # a column with an entry per gene, or one for all
    depth: Floats | float = 1.0  # per sample

    @classmethod
    def of(cls, data: Expression) -> "LogScale":
        """Counts take their pseudocount. Levels take an offset only in genes that reach 0, so that one
        such value changes no other gene.
        """
        values = profiles(data)
        if data.scale.counted or not (values > 0).any():
            return cls(data.scale.pseudocount, depths(data))
        reaches_zero = (values == 0).any(axis=1, keepdims=True)
        return cls(
            reaches_zero * np.quantile(values[values > 0], OFFSET_QUANTILE) if reaches_zero.any() else 0.0
        )

    def logs(self, values: Floats, floor: float = 0.0) -> Floats:
        """Sums below `floor` count as that. Without one, they are -inf."""
        with np.errstate(divide="ignore"):
            return np.log2(np.maximum(values / self.depth + self.offset, floor))

    def levels(self, logs: Floats) -> Floats:
        """The inverse of `logs`."""
        return (2**logs - self.offset) * self.depth


def size_factors(counts: Floats) -> Floats:
    """The depth of each column of a genes x samples array: the median of ratios of Anders and Huber 2010."""
    logs = np.log(counts[_counted(counts)])
    if not len(logs):
        raise InputError(
            "Size factors need genes that were counted in every sample, and there is none. Leave out the "
            "samples that failed, or give normalised counts with --scale linear."
        )
    return np.exp(np.nan_to_num(np.median(logs - np.nanmean(logs, axis=1, keepdims=True), axis=0)))


def depths(data: Expression) -> Floats:
    """Each sample's size factor, or 1 where `at_equal_depth` would find none."""
    counts = profiles(data)
    enough = data.scale.counted and _fewest_genes(counts) >= _FEW_GENES
    return size_factors(counts) if enough else np.ones(counts.shape[1])


def _fewest_genes(counts: Floats) -> int:
    """In any sample that is not empty."""
    genes = np.sum(~np.isnan(counts), axis=0)
    return int(genes[genes > 0].min(initial=len(counts)))


def _counted(counts: Floats) -> Flags:
    """The genes that are above 0 in every sample that is not empty."""
    return np.all((counts > 0) | np.isnan(counts).all(axis=0), axis=1)


def _noted_depths(data: Expression, counts: Floats) -> Floats:
    factors, counted = size_factors(counts), _counted(counts).sum()
    if factors.max() > _WIDEST_DEPTHS * factors.min():
        names = [
            name
            for one in data.conditions
            for name in (
                one.sample_names if len(one.sample_names) == one.times.size else [one.name] * one.times.size
            )
        ]
        raise InputError(
            f"The size factors differ more than a thousandfold, from {factors.min():.3g} for "
            f"{names[factors.argmin()]} to {factors.max():.3g} for {names[factors.argmax()]}. One may "
            "be no sample, or have failed. Leave it out of --samples, or give --column ignore=HEADING."
        )
    notices.warning(
        f"The counts were divided by each sample's size factor ({factors.min():.3g} to {factors.max():.3g}), "
        f"found from {counted:,} genes."
    )
    _mention_few_genes("Size factors", counted)
    return factors


def at_equal_depth(data: Expression) -> Expression:
    """Divide counts by their size factors. Give the whole table, before it is cut to a network."""
    if not data.scale.counted:
        return data
    counts = profiles(data)
    if (fewest := _fewest_genes(counts)) < _FEW_GENES:
        notices.warning(
            f"The counts were taken as already normalised: size factors need {_FEW_GENES} genes in "
            f"every sample, and there are as few as {fewest}. If they are raw, give the whole genome's table."
        )
        return data
    if (counted := _counted(counts).sum()) < _ENOUGH_COUNTED:
        raise InputError(
            f"Size factors need {_ENOUGH_COUNTED} genes with a count above 0 in every sample, and there are "
            f"{counted}. Leave out the samples that failed, or give normalised counts with --scale linear."
        )
    return with_profiles(data, counts / _noted_depths(data, counts))


def log_transform(expression: Expression, pseudocount: float | None = None) -> Expression:
    """log2(value + pseudocount) of linear values, or of counts divided by their size factors.

    With no pseudocount, the usual one of `LogScale` is added.
    """
    if expression.scale.logged:
        raise InputError(
            f"These data are {expression.scale}. Only linear values and counts take a logarithm."
        )
    if pseudocount is not None and not 0 <= pseudocount < np.inf:
        raise InputError(f"--pseudocount takes a number from 0 up, not {pseudocount:g}.")
    values = profiles(expression)
    if expression.scale.counted:
        values = _divided_by_depth(expression, values)
    offset = LogScale.of(expression).offset if pseudocount is None else pseudocount
    if pseudocount is None and not expression.scale.counted and np.any(offset):
        notices.warning(
            f"Genes with a value of 0 had {np.max(offset):.3g} added before the logarithm: "
            f"{_named(expression, np.ravel(offset) > 0)}."
        )
    logs = LogScale(offset).logs(values)
    if (undefined := np.isneginf(logs)).any():
        notices.warning(
            f"{undefined.sum():,} values {'of 0 or less' if pseudocount == 0 else 'below 0'} "
            f"have no logarithm, and became missing ({_named(expression, undefined.any(axis=1))})."
        )
    return replace(with_profiles(expression, np.where(undefined, np.nan, logs)), scale=LOG2)


def in_log2(data: Expression) -> Expression:
    """The data on the log2 scale, whatever theirs is."""
    return data if data.scale.logged else log_transform(data)


def normalise_arrays(expression: Expression) -> Expression:
    """Centre and scale each sample over its genes, as in Dahlquist et al. 2015.

    Ratios get mean 0 and standard deviation 1. Levels get the samples' average mean and standard deviation,
    so that the ratios formed from them are still log2 fold changes.
    """
    require_logarithms(expression)
    values = profiles(expression)
    scores = z_scores(values.T).T
    varied = ~np.isnan(scores).all(axis=0)  # a time 0 that is 0 by definition stays so
    if not varied.any():
        raise InputError("--normalise needs samples whose genes differ in value.")
    _mention_few_genes("The arrays' means and spreads", len(values))
    if not expression.scale.relative:
        levels = values[:, varied]
        scores = scores * np.nanstd(levels, axis=0, ddof=1).mean() + np.nanmean(levels, axis=0).mean()
    return with_profiles(expression, np.where(varied, scores, values))


def choose_baseline(expression: Expression, baseline: str | None, stated: Collection[str] = ()) -> Expression:
    """Record whose time 0 the mutants are compared with.

    There is no default, but a table may have `stated` it.
    """
    chosen = None if baseline is None else Baseline.named(baseline)
    mutants = [condition for condition in expression.conditions if condition.deleted]
    if chosen is WILD_TYPE and not mutants:
        raise InputError("--baseline wild-type is for mutants. Name their genes with --deleted FILE=GENE.")
    if chosen is None:
        if undecided := [m.name for m in mutants if m.baseline.own and m.name not in stated]:
            raise InputError(
                f"Say whose time 0 the ratios of {listing(undecided)} are against: --baseline own keeps only "
                "a mutant's response, and --baseline wild-type also keeps how it differs at the start."
            )
        return expression
    conditions = (replace(c, baseline=chosen) if c.deleted else c for c in expression.conditions)
    return replace(expression, conditions=tuple(conditions))


def log_ratios(levels: Expression, baseline: str | None = None) -> Expression:
    """Log2 levels as ratios to time 0. With mutants, `baseline` says whose: "own" or "wild-type"."""
    return subtract_baselines(choose_baseline(levels, baseline))


def subtract_baselines(expression: Expression) -> Expression:
    """Log2 levels, less each gene's mean at time 0. A mutant's baseline must have been chosen."""
    if expression.scale.relative or not expression.scale.logged:
        raise InputError(f"Ratios are formed from log2 levels, and these data are {expression.scale}.")
    conditions = []
    for condition, reference in zip(expression.conditions, required_origins(expression), strict=True):
        start = reference.replicates
        known = start.count[:, 0] > 0
        if (lost := ~known & ~np.isnan(condition.values).all(axis=1)).any():
            notices.warning(
                f"Genes with no value at time 0 have no ratios in {condition.name}: "
                f"{_named(expression, lost)}."
            )
        ratios = condition.values - np.where(known, start.mean[:, 0], np.nan)[:, None]
        conditions.append(replace(condition, values=ratios))
    return replace(expression, conditions=tuple(conditions), scale=LOG2_RATIO)


def require_logarithms(expression: Expression) -> None:
    if not expression.scale.logged:
        raise InputError(f"These data are {expression.scale}. Apply log_transform first.")


def _divided_by_depth(expression: Expression, counts: Floats) -> Floats:
    if (negative := (counts < 0).any(axis=1)).any():
        raise InputError(f"Counts cannot be negative, as for {_named(expression, negative)}. Check --scale.")
    if (silent := (counts == 0).any(axis=1) & ~(counts > 0).any(axis=1)).any():
        notices.warning(f"Genes with no count in any sample became missing: {_named(expression, silent)}.")
    return np.where(silent[:, None], np.nan, counts / _noted_depths(expression, counts))


def _mention_few_genes(what: str, count: int) -> None:
    if count < _FEW_GENES:
        notices.warning(
            f"{what} rest on only {count} genes, so they take away part of any response that those share. "
            "Give the whole genome's table."
        )


def _named(expression: Expression, chosen: Flags | np.bool_) -> str:
    return listing((expression.genes[row] for row in np.flatnonzero(chosen)), 5)


def too_negative(expression: Expression) -> list[str]:
    """Noise, or subtracting a background, takes some levels below zero, but not over a quarter of them."""
    counts: dict[str, np.ndarray] = {}
    for series in expression.conditions if not (expression.scale.logged or expression.scale.counted) else ():
        values = series.values[~expression.is_deleted(series)]
        # One knockout may have too few values to judge.
        name = series.name if series.is_course else "the steady states"
        counts[name] = counts.get(name, 0) + np.array([np.sum(values < 0), np.isfinite(values).sum()])
    return [f"{name} ({below:,} of {seen:,})" for name, (below, seen) in counts.items() if 4 * below > seen]


def require_levels(expression: Expression, advice: str) -> None:
    if found := too_negative(expression):
        raise InputError(f"Too many values are negative for linear levels, in {listing(found, 3)}. {advice}")
