"""A simulated genome whose targets answer to their regulators' activities, with a prior that is partly wrong.

python -m benchmarks.simulated_genome    writes the package's example, and the tutorial's mutant
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from grnfit import Condition, Expression

TIMES = np.array([0.0, 10, 20, 40, 60, 90, 120, 180])
ROOT = Path(__file__).parents[1]


@dataclass(frozen=True)
class Genome:
    network: pd.DataFrame  # regulator, target, sign; and weight, which is zero for an idle edge
    activities: pd.DataFrame  # regulators x times: the log2 change of an average target
    expression: Expression  # log2 ratios
    expected: pd.DataFrame  # genes x times: those ratios without the noise of their own samples


def random_genome(
    random,
    genes=2_000,
    regulators=40,
    edges=1_500,
    responding=0.25,
    times=TIMES,
    replicates=3,
    noise=0.3,
    unrelated=False,
):
    """Weights differ, and a fifth are zero. Genes also drift together, and each culture differs a little.

    With `unrelated`, activities are independent from sample to sample, as in a compendium of many conditions.
    """
    names = [f"TF{index + 1}" for index in range(regulators)]
    names += [f"G{index + 1}" for index in range(genes - regulators)]
    popularity = random.lognormal(0, 0.7, regulators)
    source = random.choice(regulators, edges, p=popularity / popularity.sum())
    source, target = np.unique([source, random.integers(regulators, genes, edges)], axis=1)
    sign = random.choice([1, -1], source.size, p=[0.7, 0.3])
    weight = sign * random.gamma(4, 0.25 / 0.8, source.size) * (random.random(source.size) < 0.8)

    def courses(count):
        """Pulses, and steps that stay."""
        if unrelated:
            return random.normal(size=(count, times.size)) * (times > 0)
        clock = times / (times[-1] * random.uniform(0.08, 0.5, (count, 1)))
        shape = np.where(random.random((count, 1)) < 0.6, clock * np.exp(1 - clock), -np.expm1(-clock))
        return shape * random.uniform(0.8, 2, (count, 1)) * random.choice([-1, 1], (count, 1))

    activity = courses(regulators) * (np.arange(regulators) < responding * regulators)[:, None]
    in_cultures = activity.repeat(replicates, axis=1) + random.normal(
        0, 0.05, (regulators, times.size * replicates)
    )
    values = np.outer(random.normal(0, 0.2, genes), times.repeat(replicates) / times[-1])
    expected = values[:, ::replicates].copy()
    np.add.at(expected, target, weight[:, None] * activity[source])
    np.add.at(values, target, weight[:, None] * in_cultures[source])
    # Every other regulator is controlled as a protein, so that its mRNA does something else.
    own = np.where(np.arange(regulators)[:, None] % 2, 0.5 * courses(regulators), activity)
    values[:regulators] += own.repeat(replicates, axis=1)
    expected[:regulators] += own
    values += random.normal(0, noise, values.shape)
    reference = values[:, :replicates].mean(axis=1, keepdims=True)
    values -= reference
    network = pd.DataFrame(
        {
            "regulator": np.take(names, source),
            "target": np.take(names, target),
            "sign": sign,
            "weight": weight,
        }
    )
    expression = Expression(tuple(names), (Condition("stress", times.repeat(replicates), values),))
    return Genome(
        network,
        pd.DataFrame(activity, names[:regulators], times),
        expression,
        pd.DataFrame(expected - reference, names, times),
    )


def deletion(random, genome, regulator, times, replicates=3, noise=0.2):
    """Genes x samples of a strain without `regulator`, as log2 ratios against the wild type's time 0.

    The wild type is taken to switch the regulator off wholly, so the mutant stays at its lowest activity.
    """
    activity = genome.activities.loc[regulator]
    edges = genome.network[genome.network.regulator == regulator]
    means = genome.expected.copy()
    means.loc[edges.target] += np.outer(edges.weight, activity.min() - activity)
    means.loc[regulator] = -6.0  # the assay's background
    samples = means[np.repeat(times, replicates)]
    return samples + random.normal(0, noise, samples.shape)


def _write_ratios(table, path):
    headings = [f"{time:g}min_rep{index % 3 + 1}" for index, time in enumerate(table.columns)]
    (table.set_axis(headings, axis="columns").round(2) + 0.0).to_csv(path, index_label="gene")


def write_example(folder, mutant_file):
    """The prior lacks a tenth of the true edges."""
    random = np.random.default_rng(0)
    genome = random_genome(random, genes=600, regulators=12, edges=420, responding=1 / 3, noise=0.2)
    prior = genome.network[random.random(len(genome.network)) < 0.9]
    prior[["regulator", "target", "sign"]].to_csv(folder / "network.csv", index=False)
    (series,) = genome.expression.conditions
    _write_ratios(pd.DataFrame(series.values, genome.expected.index, series.times), folder / "expression.csv")
    _write_ratios(deletion(random, genome, "TF2", [0.0, 20, 40, 90, 180]), mutant_file)


if __name__ == "__main__":
    write_example(ROOT / "src" / "grnfit" / "examples" / "stress", ROOT / "docs" / "dtf2.csv")
