"""A sparse factor model, fitted by variational Bayes: each gene is a weighted sum of regulators' activities.

    profile[g] = sum over the regulators r of g of weight[g, r] * activity[r] + noise[g]

An activity is standard normal, and a weight is zero or has a half-normal size. The posterior is taken to be
a product over weights, activities and noise variances, whose factors are updated in turn (mean field).
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import ndtr, ndtri

from grnfit.numerics import Floats, Ints

_FAR = 30.0  # standard deviations; a normal tail beyond this would underflow
_MOST_INTERPRETED = 800  # edges, which Python fits in the time that it takes to load the compiler


class PriorEdges(NamedTuple):
    """The edges of the prior network with their known signs, sorted by regulator."""

    first: Ints  # regulator r has the edges first[r] to first[r + 1]
    target: Ints
    known: Floats  # +1, -1, or 0 for no known sign


class FactorHyperparameters(NamedTuple):
    """The hyperparameters of the spike-and-slab factor model."""

    power: float  # of the likelihood
    size: float  # the scale of a weight that is not zero, which is half-normal
    trust: float  # that a known sign is right


class WeightPosterior(NamedTuple):
    """The posterior of each edge's weight: zero, or a normal distribution cut to one side of zero.

    A regulator and its weights can change sign together with no change in fit. Each is kept the likelier way
    up, and its mirror image has the probability 1 - `upright`.
    """

    mean: Floats
    centre: Floats  # of the normal distribution, before it is cut
    spread: Floats
    up: Floats  # the probability that the weight is above zero
    down: Floats
    prior: Floats  # that the sign is positive
    upright: Floats  # per regulator

    def quantile(self, level: float) -> Floats:
        """Of each weight, with its regulator the likelier way up."""
        z = np.clip(self.centre / self.spread, -_FAR, _FAR)
        below = self.centre + self.spread * ndtri(ndtr(-z) * level / np.maximum(self.down, level))
        above = self.centre - self.spread * ndtri(ndtr(z) * (1 - level) / np.maximum(self.up, 1 - level))
        return np.select([self.down > level, self.up > 1 - level], [below, above], 0.0)


class _Factors(NamedTuple):
    """The rest of the posterior."""

    activity: Floats  # regulators x directions
    variance: Floats  # of each activity
    rest: Floats  # genes x directions: what the activities leave
    unexplained: Floats  # per gene, what their doubt adds to its squares
    sharpness: Floats  # per gene, the likelihood's power over the variance of the noise


def fit_weights(
    profiles: Floats,
    links: PriorEdges,
    beliefs: FactorHyperparameters,
    sweeps: int,
    swept: Callable[[int], None] = lambda count: None,
) -> WeightPosterior:
    """`profiles` are genes x independent directions. In single precision, a large fit takes half as long."""
    regulators, edges, (genes, size) = links.first.size - 1, links.target.size, profiles.shape
    # An activity starts as the signed mean of its regulon, with variance 1.
    signs = np.where(links.known, links.known, 0.3)
    activity = sparse.csr_array((signs, links.target, links.first), (regulators, genes)) @ profiles
    activity /= np.sqrt(np.mean(activity**2, axis=1, keepdims=True) + 1e-12 / size)
    sharpness = np.full(genes, beliefs.power)
    factors = _Factors(
        activity.astype(profiles.dtype), np.zeros(regulators), profiles.copy(), np.zeros(genes), sharpness
    )
    weights = WeightPosterior._make([*np.zeros((6, edges)), np.zeros(regulators)])
    sweep, share = _sweep if edges <= _MOST_INTERPRETED else _compiled_sweep(), 0.5
    for count in range(sweeps):
        factors.unexplained[:] = 0.0
        sweep(weights, factors, links, beliefs, share)
        squares = np.vecdot(factors.rest, factors.rest) + factors.unexplained
        # The prior of the noise's variance is inverse gamma, with shape and scale 2.
        sharpness[:] = beliefs.power * (4 + beliefs.power * size) / (4 + beliefs.power * squares)
        share = (1 + weights.up.sum() + weights.down.sum()) / (2 + edges)
        swept(count + 1)
    return weights


def _sweep(
    weights: WeightPosterior,
    factors: _Factors,
    links: PriorEdges,
    beliefs: FactorHyperparameters,
    share: float,
) -> None:
    """Update each regulator's weights and then its activity. `share` is that of the edges that act."""
    mean, centre, spread, up, down, prior, upright = weights
    activity, variance, rest, unexplained, sharpness = factors
    first, target, known = links
    for regulator in range(len(activity)):
        own, course = range(first[regulator], first[regulator + 1]), activity[regulator]
        positive, signed = 0.5, 1.0
        for edge in own:
            positive += up[edge] if known[edge] == 0 else (1 + known[edge]) / 2
            signed += up[edge] + down[edge] if known[edge] == 0 else 1.0
        length = np.dot(course, course)
        energy, precision, log_odds = length + course.size * variance[regulator], 1.0, 0.0
        pull = np.zeros_like(course)
        for edge in own:
            gene, sign = target[edge], known[edge]
            left, sharp = rest[gene], sharpness[gene]
            _add(left, mean[edge], course)
            spread[edge] = width = 1 / math.sqrt(sharp * energy + beliefs.size**-2)
            centre[edge] = middle = width**2 * sharp * np.dot(left, course)
            prior[edge] = chance = positive / signed if sign == 0 else 0.5 + sign * (beliefs.trust - 0.5)
            # The evidence for each side and for zero, and the first two moments of the weight.
            z = min(max(middle / width, -_FAR), _FAR)
            tail = 0.5 * math.erfc(abs(z) / math.sqrt(2.0))
            above, below = (1 - tail, tail) if z > 0 else (tail, 1 - tail)
            density = math.exp(-0.5 * z * z)
            zero = (1 - share) / (2 * share) * beliefs.size / width * density
            total = chance * above + (1 - chance) * below + zero
            up[edge], down[edge] = chance * above / total, (1 - chance) * below / total
            acts = up[edge] + down[edge]
            cut = (2 * chance - 1) * density / math.sqrt(2 * math.pi) / total
            mean[edge] = weight = acts * middle + cut * width
            square = weight * middle + acts * width**2
            precision += sharp * square
            _add(pull, sharp * weight, left)
            unexplained[gene] += square * energy - weight**2 * length
            if sign != 0:
                log_odds += math.log(total / ((1 - chance) * above + chance * below + zero))
        side = -1.0 if log_odds < 0 else 1.0
        variance[regulator], upright[regulator] = 1 / precision, 1 / (1 + math.exp(-abs(log_odds)))
        course.fill(0.0)
        _add(course, side / precision, pull)
        for edge in own:
            if side < 0:
                mean[edge], centre[edge] = -mean[edge], -centre[edge]
                up[edge], down[edge] = down[edge], up[edge]
            _add(rest[target[edge]], -mean[edge], course)


def _add(total: Floats, multiple: float, part: Floats) -> None:
    total += multiple * part


@cache
def _compiled_sweep() -> Callable[..., None]:
    from numba.extending import overload

    from grnfit.numerics.compiler import kernel

    def add_in_a_loop(total: Floats, multiple: float, part: Floats) -> None:
        multiple = total.dtype.type(multiple)
        for index in range(total.size):  # which needs no temporary array
            total[index] += multiple * part[index]

    overload(_add, strict=False)(lambda total, multiple, part: add_in_a_loop)
    return kernel(_sweep)
