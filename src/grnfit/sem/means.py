"""A fit that also estimates each gene's mean, and reports it as an intercept."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from grnfit.numerics import Floats
from grnfit.sem.solution import Estimate, wald_columns


@dataclass(frozen=True, eq=False)
class WithMeans(Estimate):
    means: Floats = field(kw_only=True)
    sample_means: Floats = field(kw_only=True)

    @property
    def npar(self) -> int:
        return self.model.npar + len(self.means)

    @property
    def joint_covariance(self) -> Floats:
        """Of the unknowns, then the means."""
        return block_diag(self.sampling_covariance, self.implied.sigma / self.moments.weight)

    @cached_property
    def indices(self) -> dict[str, float]:
        """SRMR counts the residuals of the means too."""
        found, genes = super().indices, len(self.means)
        pairs = genes * (genes + 1) / 2
        squares = ((self.sample_means - self.means) ** 2 / self.moments.covariance.diagonal()).sum()
        return found | {"srmr": float(np.sqrt((found["srmr"] ** 2 * pairs + squares) / (pairs + genes)))}

    def table(self) -> pd.DataFrame:
        intercepts, errors = self._intercepts()
        standardised = intercepts / np.sqrt(self.implied.sigma.diagonal())
        intercepts, errors, standardised = (
            np.pad(of_genes, (0, len(self.model.latents))) for of_genes in (intercepts, errors, standardised)
        )
        rows = {"lhs": list(self.model.position), "op": "~1", "rhs": "", "label": "", "problem": ""}
        numbers = {"est": intercepts, "se": errors, "std_all": standardised, "free": errors != 0}
        more = pd.DataFrame(rows | numbers | wald_columns(intercepts, errors))
        return pd.concat([super().table(), more], ignore_index=True)

    def _intercepts(self) -> tuple[Floats, Floats]:
        """With delta-method errors. The means are B times the intercepts, which are zero for latents."""
        layout, effects, genes = self.model.layout, self.implied.effects, len(self.means)
        undo = np.linalg.pinv(effects[:genes, :genes])
        intercepts, cells = undo @ self.means, layout.free_cells
        if not self.proper:
            return intercepts, np.full(genes, np.nan)
        source_means = (effects[:, :genes] @ intercepts)[cells.column] * cells.is_path
        shifts = layout.pooled(effects[:genes, cells.row].T * source_means[:, None])
        slopes = undo @ np.concatenate((-shifts.T, np.eye(genes)), axis=1)
        return intercepts, np.sqrt(np.einsum("gu,gu->g", slopes @ self.joint_covariance, slopes))
