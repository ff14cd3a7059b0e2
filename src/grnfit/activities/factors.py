"""The sparse factor model of the edges, sampled in several chains, with decoy edges among the real ones."""

import time
from dataclasses import dataclass
from functools import partial

import numpy as np

from grnfit.activities import constants
from grnfit.activities.regulons import Regulons
from grnfit.numerics import Flags, Floats
from grnfit.numerics.factor_sampler import Beliefs, Draws, Links, sample_factors
from grnfit.tasks import Runner, stream
from grnfit.tasks.threads import interruptibly

_DECOY_TRIES = 10
_BELIEFS = Beliefs(constants.LIKELIHOOD_POWER, constants.WEIGHT_SIZE, constants.SIGN_TRUST)
_TRIAL_SWEEPS, _SHARE_OF_RUN = 2, 0.8  # the chains are about this much of a long run
_DISPUTED = 0.8  # two chains dispute an edge if their probabilities that it acts are this far apart


@dataclass(frozen=True, eq=False)
class Factors:
    """Arrays have an entry for each edge of `edges`."""

    edges: Regulons  # the decoys too
    real: Flags
    loading: Floats  # the mean weight, with each regulator kept one way up
    facing: Floats  # per regulator: from 1 if that way is surely the true one, to -1 if it is the reverse
    draws: Floats  # of the true weights, as draws x edges
    acts: Floats
    positive: Floats
    disputed: float  # the share of the real edges on which the chains disagree


def whitened(values: Floats) -> Floats:
    """Rows with variance 1, in directions along which the genome varies evenly.

    Growth and general stress move thousands of genes together, and would otherwise support any edge.
    """
    centred = np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True))
    variance = centred.var(axis=1, keepdims=True)
    scaled = centred / np.sqrt(variance + np.median(variance))
    spread, directions = np.linalg.eigh(scaled.T @ scaled)
    kept = np.flatnonzero(spread > 1e-9 * spread[-1])[-constants.MOST_DIRECTIONS :]
    white = centred @ (
        directions[:, kept] / np.sqrt(spread[kept] + constants.WHITENING_FLOOR * spread[kept].mean())
    )
    return white / np.sqrt(np.mean(white**2, axis=1, keepdims=True) + 1e-300)


def fit_factors(white: Floats, regulons: Regulons, seed: int, runner: Runner) -> Factors:
    edges, real = with_decoys(regulons, stream(seed, "decoys"))
    rows, target = np.unique(edges.target, return_inverse=True)
    links = Links(np.searchsorted(edges.regulator, np.arange(len(edges.names) + 1)), target, edges.known)
    if runner.display and runner.threads:  # the chains are too few to set a pace
        one_after_another = -(-constants.CHAINS // runner.threads)
        runner.display.expect(
            one_after_another * interruptibly(_chain_seconds, white[rows], links) / _SHARE_OF_RUN
        )
    chains = runner.map("Weighing edges", partial(_chain, white[rows], links, seed), range(constants.CHAINS))
    loadings = np.array([chain.weight.mean(axis=0) for chain in chains])
    turns = np.array([np.where(edges.per_regulator(own * loadings[0]) < 0, -1, 1) for own in loadings])
    acts = np.array([chain.acts for chain in chains])
    return Factors(
        edges,
        real,
        loading=np.mean(loadings * turns[:, edges.regulator], axis=0),
        facing=np.mean(turns * [chain.facing.mean(axis=0) for chain in chains], axis=0),
        draws=np.vstack(
            [chain.weight * chain.facing[:, edges.regulator] for chain in chains], dtype=np.float32
        ),
        acts=acts.mean(axis=0),
        positive=np.mean([chain.positive for chain in chains], axis=0),
        disputed=float(np.mean(np.ptp(acts, axis=0)[real] > _DISPUTED)),
    )


def _chain(white: Floats, links: Links, seed: int, chain: int) -> Draws:
    return sample_factors(
        white, links, _BELIEFS, constants.SWEEPS, constants.KEPT_DRAWS, stream(seed, "chain", chain)
    )


def _chain_seconds(white: Floats, links: Links) -> float:
    sample_factors(white, links, _BELIEFS, 0, 1, stream(0, "trial"))  # which may compile, or load the kernel
    began = time.perf_counter()
    sample_factors(white, links, _BELIEFS, _TRIAL_SWEEPS, 1, stream(0, "trial"))
    return (time.perf_counter() - began) * constants.SWEEPS / _TRIAL_SWEEPS


def with_decoys(regulons: Regulons, random: np.random.Generator) -> tuple[Regulons, Flags]:
    """A decoy has the regulator and sign of one edge, and the target of another. Flags mark real edges."""
    edges, genes = regulons.target.size, regulons.genes
    count = min(edges, max(constants.FEWEST_DECOYS, int(constants.DECOY_SHARE * edges)))
    waiting, keys, known = (
        random.permutation(edges)[:count],
        regulons.regulator * genes + regulons.target,
        regulons.known,
    )
    for _ in range(_DECOY_TRIES):
        tried = regulons.regulator[waiting] * genes + random.choice(regulons.target, waiting.size)
        new = np.unique(tried, return_index=True)[1]
        new = new[~np.isin(tried[new], keys)]
        keys, known = np.append(keys, tried[new]), np.append(known, regulons.known[waiting[new]])
        waiting = np.delete(waiting, new)
    # Real edges keep their order among themselves.
    order = np.argsort(keys // genes, kind="stable")
    regulator, target = np.divmod(keys[order], genes)
    return Regulons(regulons.names, genes, regulator, target, known[order]), order < edges
