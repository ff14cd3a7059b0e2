"""What a fit of differential equations and a regression have in common."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from grnfit.expression import Expression
from grnfit.expression.noise import SumsOfSquares
from grnfit.expression.parameters import WEIGHT
from grnfit.expression.study import OtherNames
from grnfit.inference.observation import Observation
from grnfit.model.parameters import ByGene, ParameterTable, Rows, Values
from grnfit.network import Network
from grnfit.numerics import Flags, Floats, Ints, Names, Packed
from grnfit.writing.common_names import CommonNames


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """Intervals and posterior draws. Arrays have an entry per unknown, in the parameter's own units."""

    method: str
    lower: Floats
    upper: Floats
    sign_confidence: Floats
    informed: Floats  # the share of the prior's variance that the data remove
    draws: Packed  # plausible values, as draws x the unknowns


@dataclass(frozen=True, eq=False)
class Calls:
    """The verdicts on regulation itself, beyond association. The first three have an entry per edge."""

    verdict: Names
    confidence: Floats  # the probability that the weight's sign is that of the regulation
    reason: Names
    oriented: Flags  # per gene: something fixes the direction of its activity
    badly_fitted: Flags  # per gene


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimate:
    """Estimates of a network's parameters, with their errors and the provenance of their data."""

    seed: int = 0
    uncertainty: Uncertainty | None = None
    trusted: tuple[str, ...] = ()  # regulators whose mRNA stands for their activity, on the user's word
    checksums: tuple[tuple[str, str], ...] = ()  # (file name, SHA-256) of each input
    other_names: OtherNames = ()
    common_names: CommonNames = field(default_factory=CommonNames)
    constants: dict[str, Any] | None = None  # of a loaded result, as they were when it was fitted
    versions: dict[str, str] | None = None  # of grnfit and its libraries, likewise

    why_no_call: ClassVar[str]

    if TYPE_CHECKING:  # each kind has these as fields or as properties

        @property
        def network(self) -> Network: ...
        @property
        def expression(self) -> Expression: ...
        @property
        def observation(self) -> Observation: ...
        @property
        def table(self) -> ParameterTable: ...
        @property
        def unknown_rows(self) -> Rows: ...
        @property
        def values(self) -> Values: ...
        @property
        def plausible_values(self) -> Floats: ...
        @property
        def alpha(self) -> float: ...
        @property
        def penalty(self) -> float: ...
        @property
        def objective(self) -> float: ...
        @property
        def noise(self) -> ByGene: ...
        @property
        def scatter(self) -> SumsOfSquares: ...
        @property
        def counts(self) -> Ints: ...
        @property
        def squared_errors(self) -> ByGene: ...
        @property
        def p_wiring(self) -> float: ...  # of the control against shuffled wiring, or NaN if none was run

    @property
    def converged(self) -> bool:
        return True

    @property
    def was_estimated(self) -> bool:
        """Whether the values come from the data, and were not given."""
        return True

    @property
    def follows_data(self) -> Flags:
        """Per gene: whether its curve is its smoothed measurements."""
        return np.zeros(len(self.network.genes), dtype=bool)

    @property
    def verdicts(self) -> Calls:
        """With nothing to fix a regulator's direction, either sign is as likely as the other."""
        edges, trusted = len(self.network.edges), np.isin(self.network.genes, self.trusted)
        undetermined, reason = np.full(edges, "undetermined"), np.full(edges, self.why_no_call)
        return Calls(undetermined, np.full(edges, 0.5), reason, trusted, np.zeros_like(trusted))

    def find(self, name: str) -> str:
        """The network's gene of this name, or of this other name."""
        genes = [gene for gene, others in self.other_names if name.casefold() in map(str.casefold, others)]
        return genes[0] if len(genes) == 1 and name not in self.network.targets else self.network.find(name)

    def by_row(self, quantity: str) -> Floats:
        """Part of the uncertainty for each row of the table: NaN where it is held, or there is none."""
        found = np.full(len(self.table), np.nan)
        if self.uncertainty:
            found[self.unknown_rows] = getattr(self.uncertainty, quantity)
        return found

    @property
    def weights(self) -> Floats:
        return self.values[self.table.of_kind(WEIGHT)]

    @property
    def association_confidence(self) -> Floats:
        """Per edge: the probability that the weight has its sign within the model. NaN if it was given."""
        return np.where(self.table.signed, np.nan, self.by_row("sign_confidence"))[self.table.of_kind(WEIGHT)]

    @property
    def rmse(self) -> ByGene:
        """NaN where nothing is scored."""
        count = np.where(self.counts > 0, self.counts, np.nan)
        return np.sqrt(self.squared_errors / count) * self.observation.error_unit

    @property
    def lse(self) -> float:
        """The mean squared error over the scored values."""
        return self._mean(self.squared_errors)

    @property
    def min_lse(self) -> float:
        """The lowest mean squared error that any model could reach, given how the replicates scatter."""
        return self._mean(self.scatter.squares)

    def _mean(self, squares: ByGene) -> float:
        return float(np.sum(squares * self.observation.error_unit**2) / self.counts.sum())

    def steady_states(self) -> tuple[Floats, Floats, Flags]:
        """Measured and fitted, as genes x samples with NaN for a deleted gene; and which are mutants."""
        raise NotImplementedError

    def _with_draws(self, table: ParameterTable, rows: Rows) -> Floats:
        draws = self.uncertainty.draws if self.uncertainty else np.zeros((0, rows.size))
        values = np.tile(table.value, (len(draws), 1))
        values[:, rows] = draws
        return values
