"""`grnfit.score`: each regulator's score in every sample or cell, with no design."""

from collections.abc import Callable
from itertools import compress
from typing import Unpack

import numpy as np
import pandas as pd
from scipy import sparse

from grnfit.activities.constants import FEWEST_TARGETS
from grnfit.activities.regression import RegulonRegression
from grnfit.activities.regulons import Regulons
from grnfit.errors import InputError, listing, notices
from grnfit.expression.normalisation import OFFSET_QUANTILE
from grnfit.expression.scales import Scale
from grnfit.network import Network
from grnfit.numerics import Floats
from grnfit.options import takes
from grnfit.reading.expression.blocks import BlockMatrix
from grnfit.reading.expression.matrix import open_matrix
from grnfit.reading.networks import Signs
from grnfit.reading.options import MatrixInputs, Table


@takes(MatrixInputs)
def score(network: Table, expression: Table, **options: Unpack[MatrixInputs]) -> pd.DataFrame:
    """Score every sample or cell: a data frame with a row for each, in order, and a column per regulator.

    `expression` is a table, a data frame, an AnnData, or its .h5ad or .zarr. Levels are compared with
    each gene's mean over all samples, and ratios with 0. The frame of an AnnData can go straight into its
    `obsm`.
    """
    with open_matrix(network, expression, options) as opened:
        return _score(*opened)


def _score(graph: Network, signs: Signs, data: BlockMatrix, scale: Scale) -> pd.DataFrame:
    """One pass finds each gene's mean and variance, and another the scores."""
    take_logs, relative, width = _logarithm(data, scale), scale.relative, len(data.genes)
    filled, (absent, sums, squares) = np.zeros(len(data.samples), dtype=bool), np.zeros((3, width))
    for rows, values in data:
        take_logs(rows, values)
        # Ratios that are all 0 say that nothing changed. Levels that are all 0 say nothing.
        gaps = _like(values, np.isnan(values.data))
        values.data[gaps.data] = 0.0
        filled[rows] = gaps.sum(axis=1) < width
        filled[rows] &= relative or _like(values, values.data != 0).sum(axis=1) > 0
        absent += filled[rows].astype(float) @ gaps
        sums += values.sum(axis=0)
        squares += _like(values, values.data**2).sum(axis=0)
    if filled.sum() < 2 - relative:
        raise InputError(
            "Levels are compared with their mean over the samples, so two samples with values are needed. "
            "Give more, or give one sample's log2 ratios with --scale log2-ratio."
        )
    if not filled.all():
        notices.warning(f"Empty samples have no scores: {listing(map(str, data.samples[~filled]), 4)}.")
    seen = filled.sum() - absent
    mean, square = sums / np.maximum(seen, 1), squares / np.maximum(seen, 1)
    varies = square - mean**2 > 1e-12 * square
    variance, kept = (square - mean**2) * varies, seen > 0 if relative else varies
    if not kept.all():
        left_out = listing(compress(data.genes, ~kept), 4)
        notices.warning(f"Genes that have no values, or never change, were left out: {left_out}.")
    names, model = _regression(graph, signs, tuple(compress(data.genes, kept)))
    weights = 1 / np.sqrt(variance + (np.median(variance[varies]) if varies.any() else 1.0))
    scores, centre = np.empty((filled.size, len(names))), (mean * weights * (not relative))[kept]
    origin = model.means(centre[:, None])
    for rows, values in data:
        take_logs(rows, values)
        values.data *= weights[values.indices]
        scores[rows] = _scores(model, values if kept.all() else values[:, kept], centre, origin)
    scores[~filled] = np.nan
    return pd.DataFrame(scores, data.samples.copy(), names, copy=False)


def _like(values: sparse.csr_array, data: np.ndarray) -> sparse.csr_array:
    """A matrix with other data in the places of the stored values."""
    return sparse.csr_array((data, values.indices, values.indptr), values.shape)


def _logarithm(data: BlockMatrix, scale: Scale) -> Callable[[slice, sparse.csr_array], None]:
    """What turns a block into log(1 + value / offset), which keeps a zero. The base has no effect."""
    if scale.logged or data.summary.largest <= 0:
        return lambda rows, values: None
    if data.summary.negative:
        notices.warning(f"{data.summary.negative:,} values below 0 have no logarithm, and became missing.")
    depths = data.summary.row_sums
    if scale.counted:
        offsets = scale.pseudocount * np.where(depths > 0, depths / np.median(depths[depths > 0]), 1.0)
    else:
        offsets = np.full(depths.size, data.positive_quantile(OFFSET_QUANTILE))

    def take_logs(rows: slice, values: sparse.csr_array) -> None:
        values.data[values.data < 0] = np.nan
        values.data = np.log1p(values.data / np.repeat(offsets[rows], np.diff(values.indptr)))

    return take_logs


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


def _scores(model: RegulonRegression, values: sparse.csr_array, centre: Floats, origin: Floats) -> Floats:
    """The posterior means over their standard deviations, for each row of `values` less `centre`.

    That difference is dense and is never formed: the means are linear, and |y - c|² = y'y - 2 y'c + c'c.
    `origin` holds the means of `centre`.
    """
    missing, genes = _like(values, gaps := np.isnan(values.data)).sum(axis=1), values.shape[1]
    seen = np.maximum(genes - missing, 1)
    values.data[gaps] = centre[values.indices[gaps]]
    shift = (values.sum(axis=1) - centre.sum()) / seen
    squares = values.power(2).sum(axis=1) - 2 * (values @ centre) + centre @ centre
    variance = squares / seen - shift**2
    values.data[gaps] += np.repeat(shift, missing)  # a missing gene changes as the sample's average gene does
    means = (model.means(values.T) - origin).T / model.deviations
    # A sample that equals the centre has only rounding errors for a spread.
    differs = variance > 1e-12 * (squares + centre @ centre) / seen
    return means / np.sqrt(np.where(differs, variance, np.inf))[:, None]
