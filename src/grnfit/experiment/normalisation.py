"""From raw measurements to log2 ratios against time 0."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.experiment.measurements import Condition, Expression, checked_baseline
from grnfit.experiment.profiles import profiles, with_profiles, z_scores
from grnfit.experiment.scales import LOG2, LOG2_RATIO
from grnfit.numerics import Flags, Floats

COUNT_PSEUDOCOUNT = 0.5
_FEW_GENES = 100  # with fewer, a response that the genes share would pass for depth
_ENOUGH_COUNTED = 20  # of those, above zero in every sample


def size_factors(counts: Floats) -> Floats:
    """The depth of each column of a genes x samples array: the median of ratios of Anders and Huber 2010."""
    logs = np.log(counts[(counts > 0).all(axis=1)])
    if not len(logs):
        raise InputError(
            "Size factors need genes that were counted in every sample, and there is none. Leave out the "
            "samples that failed, or give normalised counts with --scale linear."
        )
    return np.exp(np.median(logs - logs.mean(axis=1, keepdims=True), axis=0))


def depths(data: Expression) -> Floats:
    """Each sample's size factor, or 1 where `at_equal_depth` would find none."""
    counts = profiles(data)
    seen = ~np.isnan(counts)
    samples, factors = seen.any(axis=0), np.ones(counts.shape[1])
    if data.scale.counted and seen[:, samples].sum(axis=0).min(initial=len(counts)) >= _FEW_GENES:
        factors[samples] = size_factors(counts[:, samples])
    return factors


def at_equal_depth(data: Expression) -> Expression:
    """Divide counts by their size factors. Give the whole table, before it is cut to a network."""
    if not data.scale.counted:
        return data
    counts = profiles(data)
    seen = ~np.isnan(counts)
    samples = seen.any(axis=0)
    if (fewest := seen[:, samples].sum(axis=0).min(initial=len(counts))) < _FEW_GENES:
        notices.warning(
            f"The counts were taken as already normalised: size factors need {_FEW_GENES} genes in "
            f"every sample, and there are as few as {fewest}. If they are raw, give the whole genome's table."
        )
        return data
    if (counted := (counts[:, samples] > 0).all(axis=1).sum()) < _ENOUGH_COUNTED:
        raise InputError(
            f"Size factors need {_ENOUGH_COUNTED} genes with a count above 0 in every sample, and there are "
            f"{counted}. Leave out the samples that failed, or give normalised counts with --scale linear."
        )
    factors = depths(data)
    found = factors[samples]
    notices.warning(
        f"The counts were divided by each sample's size factor ({found.min():.3g} to {found.max():.3g}), "
        f"found from {counted:,} genes."
    )
    return with_profiles(data, counts / factors)


def log_transform(expression: Expression, pseudocount: float | None = None) -> Expression:
    """log2(value + pseudocount) of linear values, or of counts divided by their size factors."""
    if expression.scale.logged:
        raise InputError(
            f"These data are {expression.scale}. Only linear values and counts take a logarithm."
        )
    if pseudocount is not None and not 0 <= pseudocount < np.inf:
        raise InputError(f"--pseudocount takes a number from 0 up, not {pseudocount:g}.")
    values = profiles(expression)
    if expression.scale.counted:
        values = _divided_by_depth(expression, values)
        pseudocount = COUNT_PSEUDOCOUNT if pseudocount is None else pseudocount
    values = values + (pseudocount or 0.0)
    if (undefined := values <= 0).any():
        notices.warning(
            f"{undefined.sum():,} values of 0 or less have no logarithm, and became missing "
            f"({_named(expression, undefined.any(axis=1))}). To keep them, add --pseudocount."
        )
    return replace(with_profiles(expression, np.log2(np.where(undefined, np.nan, values))), scale=LOG2)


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
    baseline = checked_baseline(baseline)
    mutants = [condition for condition in expression.conditions if condition.deleted]
    if baseline == "wild-type" and not mutants:
        raise InputError("--baseline wild-type is for mutants. Name their genes with --deleted FILE=GENE.")
    if baseline is None:
        if undecided := [m.name for m in mutants if m.baseline == "own" and m.name not in stated]:
            raise InputError(
                f"Say whose time 0 the ratios of {listing(undecided)} are against: --baseline own keeps only "
                "a mutant's response, and --baseline wild-type also keeps how it differs at the start."
            )
        return expression
    conditions = (replace(c, baseline=baseline) if c.deleted else c for c in expression.conditions)
    return replace(expression, conditions=tuple(conditions))


def baseline_condition(expression: Expression, condition: Condition) -> Condition | None:
    """The condition whose time 0 this one is compared with, if the data single one out."""
    if not condition.deleted or condition.baseline == "own":
        return condition
    wild_types = [other for other in expression.conditions if not other.deleted]
    return wild_types[0] if len(wild_types) == 1 else None


def require_baselines(expression: Expression) -> list[Condition]:
    """Each condition's `baseline_condition`, which must have samples at time 0."""
    faults, found = Faults(), []
    for condition in expression.conditions:
        reference = baseline_condition(expression, condition)
        if reference is None:
            others = listing(other.name for other in expression.conditions if not other.deleted)
            faults.add(
                "--baseline wild-type needs exactly one condition with no deleted gene, and the data have "
                f"{others or 'none'}. Name each mutant's gene with --deleted, or use --baseline own."
            )
        elif np.isnan(reference.values[:, reference.times == 0]).all():
            faults.add(
                f"Condition {reference.name} has no values at time 0 to form ratios against. Count time from "
                "its first sample, or if the values are ratios already, use --scale ratio or log2-ratio."
            )
        else:
            found.append(reference)
    faults.raise_if_any()
    return found


def subtract_baselines(expression: Expression) -> Expression:
    """Log2 levels, less each gene's mean at time 0. A mutant's baseline must have been chosen."""
    if expression.scale.relative or not expression.scale.logged:
        raise InputError(f"Ratios are formed from log2 levels, and these data are {expression.scale}.")
    conditions = []
    for condition, reference in zip(expression.conditions, require_baselines(expression), strict=True):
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
    factors = size_factors(counts)
    _mention_few_genes("Size factors", (counts > 0).all(axis=1).sum())
    return np.where(silent[:, None], np.nan, counts / factors)


def _mention_few_genes(what: str, count: int) -> None:
    if count < _FEW_GENES:
        notices.warning(
            f"{what} rest on only {count} genes, so they take away part of any response that those share. "
            "Give the whole genome's table."
        )


def _named(expression: Expression, chosen: Flags | np.bool_) -> str:
    return listing((expression.genes[row] for row in np.flatnonzero(chosen)), 5)
