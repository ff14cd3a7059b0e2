"""`grnfit.score`: each regulator's score in every sample or cell, with no design."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Self, Unpack

import numpy as np
import pandas as pd
from scipy import sparse

from grnfit.activities.constants import FEWEST_TARGETS
from grnfit.activities.options import ScoreOptions
from grnfit.activities.regression import RegulonRegression
from grnfit.activities.regulons import Regulons
from grnfit.errors import InputError, listing, notices
from grnfit.expression.normalisation import OFFSET_QUANTILE
from grnfit.expression.scales import Scale
from grnfit.network import Network
from grnfit.numerics import Floats, Ints
from grnfit.options import only, takes
from grnfit.reading.expression.bands import Block
from grnfit.reading.expression.blocks import BlockMatrix, row_sums
from grnfit.reading.expression.matrix import open_matrix
from grnfit.reading.networks import Signs
from grnfit.reading.options import Table
from grnfit.tasks import running
from grnfit.tasks.options import Running


@takes(ScoreOptions)
def score(network: Table, expression: Table, **options: Unpack[ScoreOptions]) -> pd.DataFrame:
    """Score every sample or cell: a data frame with a row for each, in order, and a column per regulator.

    `expression` is a table, a data frame, an AnnData, or its .h5ad or .zarr. Levels are compared with
    each gene's mean over all samples, and ratios with 0. The frame of an AnnData can go straight into its
    `obsm`.
    """
    with (
        running(**only(Running, options)) as runner,
        open_matrix(network, expression, options, runner) as opened,
    ):
        return _score(*opened)


def _score(graph: Network, signs: Signs, data: BlockMatrix, scale: Scale) -> pd.DataFrame:
    """One pass finds each gene's mean and variance, and another the scores."""
    data, relative = _logarithms(data, scale), scale.relative
    sums, squares, gaps, gaps_in_nonzero, measured, nonzero = data.moments
    # Ratios that are all 0 say that nothing changed. Levels that are all 0 say nothing.
    filled, seen = (
        (measured, measured.size - gaps) if relative else (nonzero, nonzero.sum() - gaps_in_nonzero)
    )
    if filled.sum() < 2 - relative:
        raise InputError(
            "Levels are compared with their mean over the samples, so two samples with values are needed. "
            "Give more, or give one sample's log2 ratios with --scale log2-ratio."
        )
    if not filled.all():
        notices.warning(f"Empty samples have no scores: {listing(map(str, data.samples[~filled]), 4)}.")
    mean, square = sums / np.maximum(seen, 1), squares / np.maximum(seen, 1)
    varies = square - mean**2 > 1e-12 * square
    variance, kept = (square - mean**2) * varies, seen > 0 if relative else varies
    if not kept.all():
        left_out = listing(compress(data.genes, ~kept), 4)
        notices.warning(f"Genes that have no values, or never change, were left out: {left_out}.")
    names, model = _regression(graph, signs, tuple(compress(data.genes, kept)))
    weights = kept / np.sqrt(variance + (np.median(variance[varies]) if varies.any() else 1.0))
    scorer = _Scorer.of(model, weights, mean * weights * (not relative))
    scores = np.empty((len(names), filled.size))
    for rows, part in data.map("Scoring", scorer.scores):
        scores[:, rows] = part
    scores[:, ~filled] = np.nan
    return pd.DataFrame(scores.T, data.samples.copy(), names, copy=False)


def _logarithms(data: BlockMatrix, scale: Scale) -> BlockMatrix:
    """The matrix of log(1 + value / offset), which keeps a zero. The base has no effect."""
    if scale.logged or data.summary.largest <= 0:
        return data
    if data.summary.negative:
        notices.warning(f"{data.summary.negative:,} values below 0 have no logarithm, and became missing.")
    depths = data.summary.row_sums
    if scale.counted:
        offsets = scale.pseudocount * np.where(depths > 0, depths / np.median(depths[depths > 0]), 1.0)
    else:
        offsets = np.full(depths.size, data.positive_quantile(OFFSET_QUANTILE))
    return data.then(partial(_take_logs, offsets, data.summary.negative > 0))


def _take_logs(offsets: Floats, has_negative: bool, rows: slice, block: sparse.csr_array) -> sparse.csr_array:
    if has_negative:
        block.data[block.data < 0] = np.nan
    block.data /= np.repeat(offsets[rows], np.diff(block.indptr))
    np.log1p(block.data, out=block.data)
    return block


def _regression(
    network: Network, signs: Signs, genes: tuple[str, ...]
) -> tuple[list[str], RegulonRegression]:
    """The regulators that can be scored, and their model."""
    regulons = Regulons.of(network, signs, genes)
    if not (names := [regulons.names[at] for at in regulons.scored]):
        raise InputError(
            f"No regulator has {FEWEST_TARGETS} measured targets that change, which a score needs. The "
            f"network has {listing(network.genes, 3)}, and the data {listing(genes, 3) or 'no such gene'}. "
            "Check that both are of one organism, and map other identifiers with --names."
        )
    if few := sorted({regulator for regulator, _ in network.edges}.difference(names)):
        notices.warning(
            f"With under {FEWEST_TARGETS} measured targets, these have no score: {listing(few, 4)}."
        )
    if unsigned := listing(compress(names, ~regulons.signed[regulons.scored]), 4):
        notices.warning(
            f"These have too few known signs, so a high score says that targets rise: {unsigned}."
        )
    return names, RegulonRegression.of(regulons.signs())


@dataclass(frozen=True, eq=False)
class _Scorer:
    """The posterior means over their standard deviations, for weighted values y less their centre c.

    That difference is dense and is never formed: the means are linear, and |y - c|² = y'y - 2 y'c + c'c.
    """

    weights: Floats  # per gene; 0 for one that is left out
    centre: Floats
    places: Ints  # each gene's column of `targets`
    targets: sparse.csc_array  # regulators x genes that have one, and an empty last column for all others
    linear: Floats  # from a sample's regulon sums, its average and a 1, to its scores at a variance of 1

    @classmethod
    def of(cls, model: RegulonRegression, weights: Floats, centre: Floats) -> Self:
        """The model's genes are those that have a weight."""
        kept, count = np.flatnonzero(weights), model.design.shape[1]
        regulated = np.flatnonzero(np.diff(model.design.indptr))
        places = np.full(weights.size, regulated.size)
        places[kept[regulated]] = np.arange(regulated.size)
        targets = sparse.vstack([model.design[regulated], sparse.csr_array((1, count))], "csr").T
        units = np.eye(count + 1)
        linear = np.hstack([model.means_from(units[:-1], units[-1]), -model.means(centre[kept, None])])
        return cls(weights, centre, places, targets, linear / model.deviations[:, None])

    def scores(self, blocks: Iterable[Block]) -> Floats:
        """Regulators x samples."""
        return self.linear @ np.hstack([self._terms(block) for _, block in blocks])

    def _terms(self, block: sparse.csr_array) -> Floats:
        """What `linear` takes, over the standard deviation of each sample's y - c."""
        values, count, genes = block.data, block.shape[0], np.count_nonzero(self.weights)
        values *= self.weights.take(block.indices)
        gaps, samples = np.flatnonzero(np.isnan(values)), np.repeat(np.arange(count), np.diff(block.indptr))
        values[gaps] = self.centre[block.indices[gaps]]
        missing = np.bincount(samples[gaps], self.weights[block.indices[gaps]] > 0, count)
        seen, totals, constant = (
            np.maximum(genes - missing, 1),
            row_sums(block, values),
            self.centre @ self.centre,
        )
        shift = (totals - self.centre.sum()) / seen
        squares = row_sums(block, values**2) - 2 * (block @ self.centre) + constant
        variance = squares / seen - shift**2
        values[gaps] += shift[samples[gaps]]  # a missing gene changes as the sample's average gene does
        # A product with the targets' dense values is three times as fast as that of two sparse matrices.
        dense = np.zeros((self.targets.shape[1], count))
        samples += (count * self.places).take(block.indices)
        dense.reshape(-1)[samples] = values
        terms = np.vstack([self.targets @ dense, (totals + missing * shift) / genes, np.ones(count)])
        # A sample that equals the centre has only rounding errors for a spread.
        differs = variance > 1e-12 * (squares + constant) / seen
        return terms / np.sqrt(np.where(differs, variance, np.inf))
