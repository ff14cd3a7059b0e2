"""A Gibbs sampler for a sparse factor model: each gene is a weighted sum of its regulators' activities."""

import math
from typing import NamedTuple

import numpy as np

from grnfit.numerics import Floats, Ints
from grnfit.numerics.arrowhead import copy, dot
from grnfit.numerics.compiler import kernel, routine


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


class FactorDraws(NamedTuple):
    """Posterior draws of the weights, and each edge's posterior probabilities.

    A regulator and its weights can change sign together with no change in fit. The sampler never turns
    them over. It draws which way up they are, and the truth is their product.
    """

    weight: Floats  # kept sweeps x edges
    facing: Floats  # kept sweeps x regulators: +1 or -1
    acts: Floats  # per edge: the probability that its weight is not zero
    positive: Floats  # per edge: that its true sign is positive, whether or not it acts here


@kernel
def sample_factors(
    profiles: Floats,
    links: PriorEdges,
    beliefs: FactorHyperparameters,
    sweeps: int,
    kept: int,
    random: np.random.Generator,
) -> FactorDraws:
    """`profiles` are genes x independent directions. The first half of the sweeps is discarded."""
    regulators, edges, settled = links.first.size - 1, links.target.size, sweeps // 2
    rest, noise, share = profiles.copy(), np.ones(len(profiles)), 0.5
    weight, facing, acts, positive = np.zeros(edges), np.ones(regulators), np.zeros(edges), np.zeros(edges)
    activity, pull = _first_activities(profiles, links, random), np.zeros(profiles.shape[1])
    draws = FactorDraws(
        np.zeros((kept, edges)), np.zeros((kept, regulators)), np.zeros(edges), np.zeros(edges)
    )
    for sweep in range(sweeps):
        for regulator in range(regulators):
            own, course = range(links.first[regulator], links.first[regulator + 1]), activity[regulator]
            positive_share = _draw_positive_share(links, weight, facing[regulator], own, random)
            energy, precision, agreement = dot(course, course, course.size), 1.0, 0.0
            pull[:] = 0.0
            for edge in own:
                gene, known = links.target[edge], links.known[edge]
                _add(rest[gene], weight[edge], course)
                prior = positive_share if known == 0 else beliefs.trust if known > 0 else 1 - beliefs.trust
                shown = prior if facing[regulator] > 0 else 1 - prior
                sharpness = beliefs.power / noise[gene]
                variance = 1 / (sharpness * energy + beliefs.size**-2)
                mean = variance * sharpness * dot(rest[gene], course, pull.size)
                up, down = _chances(mean, variance, beliefs.size, share, shown)
                weight[edge] = _draw_weight(mean, math.sqrt(variance), up, down, random)
                acts[edge] = up + down
                positive[edge] = (up if facing[regulator] > 0 else down) + (1 - up - down) * prior
                if weight[edge] != 0:
                    precision += sharpness * weight[edge] ** 2
                    _add(pull, sharpness * weight[edge], rest[gene])
                    agreement += known * np.sign(weight[edge])
            for index in range(course.size):
                course[index] = pull[index] / precision + random.standard_normal() / math.sqrt(precision)
            for edge in own:
                _add(rest[links.target[edge]], -weight[edge], course)
            odds = (beliefs.trust / (1 - beliefs.trust)) ** min(max(agreement, -20.0), 20.0)
            facing[regulator] = 1.0 if random.random() < odds / (1 + odds) else -1.0
        for gene in range(noise.size):
            squares = beliefs.power * dot(rest[gene], rest[gene], pull.size)
            noise[gene] = (2 + squares / 2) / random.standard_gamma(2 + beliefs.power * pull.size / 2)
        acting = float(np.count_nonzero(weight))
        share = random.beta(1 + acting, 1 + edges - acting)
        if sweep >= settled:
            _add(draws.acts, 1 / (sweeps - settled), acts)
            _add(draws.positive, 1 / (sweeps - settled), positive)
            slot = (sweep - settled) * kept // (sweeps - settled)
            copy(draws.weight[slot], weight)
            copy(draws.facing[slot], facing)
    return draws


@routine
def _first_activities(profiles: Floats, links: PriorEdges, random: np.random.Generator) -> Floats:
    """Near the signed mean of each regulon, and different in each chain."""
    activity = np.zeros((links.first.size - 1, profiles.shape[1]))
    for regulator in range(len(activity)):
        course = activity[regulator]
        for edge in range(links.first[regulator], links.first[regulator + 1]):
            share = (links.known[edge] or 0.3) * random.standard_exponential()
            _add(course, share, profiles[links.target[edge]])
        _add(course, math.sqrt(course.size / (dot(course, course, course.size) + 1e-12)) - 1, course)
    return activity


@routine
def _draw_positive_share(
    links: PriorEdges, weight: Floats, facing: float, own: range, random: np.random.Generator
) -> float:
    """The share of a regulator's signs that are positive."""
    up = down = 0.5
    for edge in own:
        sign = links.known[edge] or facing * weight[edge]
        up, down = up + (sign > 0), down + (sign < 0)
    return min(max(random.beta(up, down), 0.01), 0.99)


@routine
def _chances(mean: float, variance: float, size: float, share: float, prior: float) -> tuple[float, float]:
    """That a weight is above zero, and below, from the Gaussian that it would have if it were free."""
    z = mean / math.sqrt(variance)
    above = 0.5 * math.erfc(-z / math.sqrt(2.0))
    up, down = prior * above, (1 - prior) * (1 - above)
    zero = (1 - share) / (2 * share) * size / math.sqrt(variance) * math.exp(-0.5 * z * z)
    return up / (up + down + zero), down / (up + down + zero)


@routine
def _draw_weight(mean: float, spread: float, up: float, down: float, random: np.random.Generator) -> float:
    chance = random.random()
    if chance >= up + down:
        return 0.0
    side = 1.0 if chance < up else -1.0
    # A standard normal beyond `edge`, by rejection: in the tail, from Robert's (1995) exponential.
    edge = -side * mean / spread
    rate = (edge + math.sqrt(edge * edge + 4)) / 2
    while True:
        z = random.standard_normal() if edge < 0 else edge + random.standard_exponential() / rate
        if z > edge and (edge < 0 or random.random() < math.exp(-0.5 * (z - rate) ** 2)):
            return mean + side * spread * z


@routine
def _add(total: Floats, multiple: float, part: Floats) -> None:
    if multiple != 0:
        for index in range(total.size):
            total[index] += multiple * part[index]
