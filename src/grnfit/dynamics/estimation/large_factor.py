"""Cholesky's factor of a large arrowhead matrix, in tiles of a fixed size that threads share."""

from functools import partial

import numpy as np
from scipy.linalg.lapack import dtrtri

from grnfit.arrays import Floats, Ints
from grnfit.numerics.arrowhead import factorise_leaves
from grnfit.numerics.compiler import from_python
from grnfit.tasks.threads import side_by_side

_TILE, _LEAVES = 192, 256


def factorise(matrix: Floats, block_start: Ints, diagonal: Floats, factor: Floats) -> bool:
    """What `arrowhead.factorise` does."""
    core = int(block_start[0])
    runs = (block_start[first : first + _LEAVES + 1] for first in range(0, block_start.size - 1, _LEAVES))
    if not all(
        side_by_side(lambda run: from_python(factorise_leaves)(matrix, core, run, diagonal, factor), runs)
    ):
        return False
    tiles = [slice(first, min(first + _TILE, core)) for first in range(0, core, _TILE)]
    side_by_side(partial(_schur_rows, matrix, diagonal, factor, core), reversed(tiles))
    for index, tile in enumerate(tiles):
        left = factor[tile, : tile.start]
        try:
            factor[tile, tile] = np.linalg.cholesky(factor[tile, tile] - left @ left.T)
        except np.linalg.LinAlgError:
            return False
        side_by_side(partial(_below, factor, tile, lower_inverse(factor[tile, tile])), tiles[index + 1 :])
    return bool(np.isfinite(factor.diagonal()[:core]).all())


def lower_inverse(lower: Floats) -> Floats:
    return np.tril(dtrtri(lower.T)[0].T) if lower.size else lower


def _schur_rows(matrix: Floats, diagonal: Floats, factor: Floats, core: int, rows: slice) -> None:
    border, own = factor[core:], np.arange(rows.start, rows.stop)
    factor[rows, : rows.stop] = matrix[rows, : rows.stop] - border[:, rows].T @ border[:, : rows.stop]
    factor[own, own] += diagonal[rows]


def _below(factor: Floats, tile: slice, inverse: Floats, rows: slice) -> None:
    left = slice(tile.start)
    factor[rows, tile] = (factor[rows, tile] - factor[rows, left] @ factor[tile, left].T) @ inverse.T
