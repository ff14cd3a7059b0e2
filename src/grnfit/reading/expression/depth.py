"""Counts at equal sequencing depth, for a fit."""

import numpy as np

from grnfit.errors import InputError, notices
from grnfit.expression import Expression
from grnfit.expression.normalisation import size_factors
from grnfit.expression.profiles import profiles, with_profiles

_ENOUGH_GENES = 100  # with fewer, a response that the genes share would pass for depth
_ENOUGH_COUNTED = 20  # of those, above zero in every sample


def at_equal_depth(data: Expression) -> Expression:
    """Divide counts by their size factors. Give the whole table, before it is cut to a network."""
    if data.scale != "counts":
        return data
    counts = profiles(data)
    seen = ~np.isnan(counts)
    samples = seen.any(axis=0)
    if (fewest := seen[:, samples].sum(axis=0).min(initial=len(counts))) < _ENOUGH_GENES:
        notices.warning(
            f"The counts were taken as already normalised: size factors need {_ENOUGH_GENES} genes in "
            f"every sample, and there are as few as {fewest}. If they are raw, give the whole genome's table."
        )
        return data
    if (counted := (counts[:, samples] > 0).all(axis=1).sum()) < _ENOUGH_COUNTED:
        raise InputError(
            f"Size factors need {_ENOUGH_COUNTED} genes with a count above 0 in every sample, and there are "
            f"{counted}. Leave out the samples that failed, or give normalised counts with --scale linear."
        )
    factors = np.ones(samples.size)
    factors[samples] = found = size_factors(counts[:, samples])
    notices.warning(
        f"The counts were divided by each sample's size factor ({found.min():.3g} to {found.max():.3g}), "
        f"found from {counted:,} genes."
    )
    return with_profiles(data, counts / factors)
