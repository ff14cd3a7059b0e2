"""The noise in the curves of given and followed regulators, which a fit takes as exact."""

import numpy as np

from grnfit.inference.cost import Cost
from grnfit.inference.fit import Fit
from grnfit.model.inputs import Input, pack_curves


def noisy_inputs(standard: Fit) -> list[tuple[Input, float]]:
    """Each curve, with the noise of the values that it runs through."""
    problem = standard.problem
    # A followed gene's fitted noise holds the misses of its equation, which its curve does not share.
    levels = np.where(problem.is_followed, np.sqrt(problem.noise.variance), np.nan)
    noise = dict(zip(problem.network.genes, np.fmin(levels, standard.weighting.noise), strict=True))
    return [(given, float(noise[given.gene])) for given in problem.system.inputs]


def with_other_curves(
    cost: Cost, inputs: list[tuple[Input, float]], random: np.random.Generator, noise_scale: float = 1.0
) -> Cost:
    means = [random.normal(given.mean, noise_scale * noise / np.sqrt(given.count)) for given, noise in inputs]
    return cost.with_curves(pack_curves([given for given, _ in inputs], cost.target.data.log2, means))
