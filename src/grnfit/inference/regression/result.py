"""The outcome of a regression, and the states that it implies."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from grnfit.experiment import Expression
from grnfit.experiment.noise import SumsOfSquares, replicate_scatter
from grnfit.experiment.parameters import PRODUCTION
from grnfit.experiment.profiles import profiles
from grnfit.experiment.scales import LINEAR
from grnfit.inference.estimate import Estimate
from grnfit.inference.observation import Observation
from grnfit.inference.regression.genes import GeneRegression, gene_regressions, without_shifts
from grnfit.model.parameters import ParameterTable
from grnfit.model.spaces import ByGene, Rows, Values
from grnfit.network import Network
from grnfit.network.levels import components_of
from grnfit.network.measures import edge_ends
from grnfit.numerics import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Regression(Estimate):
    """Ridge regressions of each gene's steady states on those of its regulators: x = b + W x + noise."""

    network: Network
    expression: Expression
    table: ParameterTable  # the weights W, and the intercepts b as production
    values: Values
    alpha: float
    alpha_chosen: bool  # by cross-validation
    objective: float
    noise: ByGene
    squared_errors: ByGene

    why_no_call = "a regression shows associations only"

    @cached_property
    def observation(self) -> Observation:
        """The values are taken as they are."""
        return Observation(LINEAR, *np.ones((2, len(self.network.genes))))

    @property
    def unknown_rows(self) -> Rows:
        return np.flatnonzero(self.table.free)

    @cached_property
    def plausible_values(self) -> Floats:
        return self._with_draws(self.table, self.unknown_rows)

    @property
    def penalty(self) -> float:
        return float(np.sum(self.values[self.unknown_rows] ** 2))

    @cached_property
    def scatter(self) -> SumsOfSquares:
        return replicate_scatter(self.expression)

    @cached_property
    def counts(self) -> Ints:
        return np.sum(~np.isnan(profiles(self.expression.without_perturbed())), axis=1)

    def errors_of(self, regressions: list[GeneRegression]) -> ByGene:
        """A value that lacks a regulator's has no error of its own, and takes its gene's mean."""
        errors = np.zeros(self.counts.size)
        for part in regressions:
            errors[part.gene] = np.mean(part.misses(self.values[part.rows]) ** 2) * self.counts[part.gene]
        return errors

    def steady_states(self) -> tuple[Floats, Floats, Flags]:
        """Each gene is fitted from its measured regulators and the sample's shift."""
        data = self.expression
        regressions = gene_regressions(data, self.table, quiet=True)
        # No shifts are kept, but the errors show whether any were removed.
        if not np.allclose(self.errors_of(regressions), self.squared_errors, rtol=1e-6, atol=0):
            regressions = without_shifts(regressions, self.table, data.scale.logged, quiet=True)
        measured = profiles(data.without_perturbed())
        fitted = np.full(measured.shape, np.nan)
        for part in regressions:
            fitted[part.gene, part.used] = measured[part.gene, part.used] - part.misses(
                self.values[part.rows]
            )
        mutant = [bool(series.deleted) for series in data.conditions for _ in series.times]
        return measured, fitted, np.array(mutant)

    def equilibrium(self, values: Values, held: Mapping[str, float]) -> ByGene:
        """The solution of x = b + W x with these genes held. NaN if feedback would carry x away from it."""
        from scipy.sparse.linalg import spsolve  # slow to load

        (regulator, target), cyclic = self._ends
        levels = np.array([held.get(gene, np.nan) for gene in self.network.genes])
        free = np.isnan(levels)
        weights = sparse.csr_array(
            (values[: target.size] * free[target], (target, regulator)), (free.size,) * 2
        )
        if np.linalg.eigvals(weights[cyclic][:, cyclic].toarray()).real.max(initial=0.0) >= 1:
            return levels * np.nan
        intercepts = np.where(free, values[self.table.of_kind(PRODUCTION)], levels)
        return spsolve(sparse.eye_array(free.size, format="csr") - weights, intercepts)

    @cached_property
    def _ends(self) -> tuple[Ints, Ints]:
        """Each edge's regulator and target, and the genes that lie on cycles."""
        cyclic = [gene for group in components_of(self.network) if len(group) > 1 for gene in group]
        return edge_ends(self.network), np.flatnonzero(np.isin(self.network.genes, cyclic))
