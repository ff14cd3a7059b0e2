"""The outcome of a regression."""

from dataclasses import dataclass, field

import numpy as np

from grnfit.inference.fit import Estimate
from grnfit.inference.methods import REGRESSION, Method
from grnfit.inference.observation import observation_of
from grnfit.numerics import Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Regression(Estimate):
    errors: Floats  # squared, per cell, where measured regulators stand in for simulated ones

    method: Method = field(init=False, default=REGRESSION)
    predicted_from = " from the measured regulators"
    why_no_call = "a regression shows associations only"

    @property
    def objective_name(self) -> str:
        return REGRESSION

    @property
    def squared_errors(self) -> Floats:
        return self.errors

    @property
    def has_levels(self) -> bool:
        return not self.problem.expression.scale.logged

    @property
    def has_time_scale(self) -> bool:
        return False

    @property
    def typical_levels(self) -> Floats:
        """The data are taken as they are, so the problem keeps no reference."""
        return observation_of(self.problem.expression, in_data_units=True).typical

    def sample_predictions(self) -> Floats:
        """Each gene from its measured regulators and the sample's shift, or NaN where it was not used."""
        from grnfit.inference.regression.genes import (  # slow to load
            cell_errors,
            gene_regressions,
            without_shifts,
        )

        problem, measured = self.problem, self.problem.samples[0]
        regressions = gene_regressions(problem, quiet=True)
        # No shifts are kept, but the errors show whether any were removed.
        if not np.allclose(cell_errors(problem, regressions, self.values), self.errors, rtol=1e-6, atol=0):
            regressions = without_shifts(problem, regressions, quiet=True)
        predicted = np.full(measured.shape, np.nan)
        for part in regressions:
            predicted[part.used, part.gene] = measured[part.used, part.gene] - part.misses(
                self.values[part.rows]
            )
        return predicted
