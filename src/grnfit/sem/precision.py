"""How precise estimates are: the inverse of their information, and Wald's tests."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from grnfit.arrays import Flags, Floats

_FLAT = 1e-10  # an eigenvalue of the information, once its diagonal is 1


class Curvature(NamedTuple):
    inverse: Floats  # of the information, in the directions that have any
    flat: Flags  # the unknowns that take part in the other directions
    root: Floats  # times its transpose, the inverse

    @classmethod
    def of(cls, information: Floats) -> "Curvature":
        diagonal = information.diagonal()
        scale = 1 / np.sqrt(np.where(diagonal > 0, diagonal, np.inf))
        sizes, directions = np.linalg.eigh(np.nan_to_num(information * scale * scale[:, None]))
        kept = sizes > _FLAT
        root = directions[:, kept] * scale[:, None] / np.sqrt(sizes[kept])
        return cls(root @ root.T, (directions[:, ~kept] ** 2).sum(axis=1) > 1e-6, root)


def wald_columns(values: Floats, errors: Floats) -> dict[str, Floats]:
    errors = np.where(errors > 0, errors, np.nan)
    z, reach = values / errors, ndtri(0.975) * errors
    return {"z": z, "pvalue": 2 * ndtr(-np.abs(z)), "ci_lower": values - reach, "ci_upper": values + reach}
