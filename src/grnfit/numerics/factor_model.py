"""A sparse factor model, fitted by variational Bayes: each gene is a weighted sum of regulators' activities.

    profile[g] = sum over the regulators r of g of weight[g, r] * activity[r] + noise[g]

An activity is standard normal, and a weight is zero or has a half-normal size. The posterior is taken to be
a product over weights, activities and noise variances, whose factors are updated in turn (mean field).
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from grnfit.numerics import Floats, Ints
from grnfit.numerics.arrowhead import dot
from grnfit.numerics.compiler import kernel, routine

_FAR = 30.0  # standard deviations; a normal tail beyond this would underflow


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


@kernel
def fit_weights(
    profiles: Floats, links: PriorEdges, beliefs: FactorHyperparameters, sweeps: int
) -> WeightPosterior:
    """`profiles` are genes x independent directions."""
    regulators, edges, size = links.first.size - 1, links.target.size, profiles.shape[1]
    mean, centre, spread, prior = np.zeros(edges), np.zeros(edges), np.zeros(edges), np.zeros(edges)
    up, down, upright = np.zeros(edges), np.zeros(edges), np.zeros(regulators)
    rest, noise, unexplained = profiles.copy(), np.ones(len(profiles)), np.zeros(len(profiles))
    activity, variance, pull = _first_activities(profiles, links), np.zeros(regulators), np.zeros(size)
    share, trust = 0.5, beliefs.trust
    for _ in range(sweeps):
        unexplained[:] = 0.0
        for regulator in range(regulators):
            own, course = range(links.first[regulator], links.first[regulator + 1]), activity[regulator]
            positive, signed = 0.5, 1.0
            for edge in own:
                known = links.known[edge]
                positive += up[edge] if known == 0 else (1 + known) / 2
                signed += up[edge] + down[edge] if known == 0 else 1.0
            length = dot(course, course, size)
            energy, precision, log_odds = length + size * variance[regulator], 1.0, 0.0
            pull[:] = 0.0
            for edge in own:
                gene, known = links.target[edge], links.known[edge]
                _add(rest[gene], mean[edge], course)
                sharpness = beliefs.power / noise[gene]
                spread[edge] = 1 / math.sqrt(sharpness * energy + beliefs.size**-2)
                centre[edge] = spread[edge] ** 2 * sharpness * dot(rest[gene], course, size)
                prior[edge] = chance = positive / signed if known == 0 else 0.5 + known * (trust - 0.5)
                # The evidence for each side and for zero, and the first two moments of the weight.
                z = min(max(centre[edge] / spread[edge], -_FAR), _FAR)
                above, below = 0.5 * math.erfc(-z / math.sqrt(2.0)), 0.5 * math.erfc(z / math.sqrt(2.0))
                density = math.exp(-0.5 * z * z)
                zero = (1 - share) / (2 * share) * beliefs.size / spread[edge] * density
                total = chance * above + (1 - chance) * below + zero
                up[edge], down[edge] = chance * above / total, (1 - chance) * below / total
                acts = up[edge] + down[edge]
                cut = (2 * chance - 1) * density / math.sqrt(2 * math.pi) / total
                mean[edge] = acts * centre[edge] + cut * spread[edge]
                square = mean[edge] * centre[edge] + acts * spread[edge] ** 2
                precision += sharpness * square
                _add(pull, sharpness * mean[edge], rest[gene])
                unexplained[gene] += square * energy - mean[edge] ** 2 * length
                if known != 0:
                    log_odds += math.log(total / ((1 - chance) * above + chance * below + zero))
            side = -1.0 if log_odds < 0 else 1.0
            variance[regulator], upright[regulator] = 1 / precision, 1 / (1 + math.exp(-abs(log_odds)))
            course[:] = 0.0
            _add(course, side / precision, pull)
            for edge in own:
                if side < 0:
                    mean[edge], centre[edge] = -mean[edge], -centre[edge]
                    up[edge], down[edge] = down[edge], up[edge]
                _add(rest[links.target[edge]], -mean[edge], course)
        for gene in range(noise.size):  # whose prior is inverse gamma, with shape and scale 2
            squares = dot(rest[gene], rest[gene], size) + unexplained[gene]
            noise[gene] = (4 + beliefs.power * squares) / (4 + beliefs.power * size)
        share = (1 + up.sum() + down.sum()) / (2 + edges)
    return WeightPosterior(mean, centre, spread, up, down, prior, upright)


@routine
def _first_activities(profiles: Floats, links: PriorEdges) -> Floats:
    """The signed mean of each regulon, with variance 1."""
    activity = np.zeros((links.first.size - 1, profiles.shape[1]))
    for regulator in range(len(activity)):
        course = activity[regulator]
        for edge in range(links.first[regulator], links.first[regulator + 1]):
            _add(course, links.known[edge] or 0.3, profiles[links.target[edge]])
        _add(course, math.sqrt(course.size / (dot(course, course, course.size) + 1e-12)) - 1, course)
    return activity


@routine
def _add(total: Floats, multiple: float, part: Floats) -> None:
    if multiple != 0:
        for index in range(total.size):
            total[index] += multiple * part[index]
