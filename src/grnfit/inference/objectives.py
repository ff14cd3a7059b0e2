"""What a fit minimises."""

import math

from grnfit.options import Variant

GRNMAP_ALPHA = 0.002
GRNMAP_LIMIT = 10.0  # GRNmap keeps w and b within plus or minus this, and P below it


class Loss(Variant, noun="loss"):
    """The loss function, which says how a miss counts."""

    squared: bool
    distribution: str  # the noise whose likelihood it is


class Squared(Loss, name="squared"):
    """The squared loss, of least squares."""

    squared, distribution = True, "Gaussian"


class Absolute(Loss, name="absolute"):
    """The absolute loss, which outliers sway less."""

    squared, distribution = False, "Laplace"


class Objective(Variant, noun="objective"):
    """The objective function: a loss summed over the data, plus a penalty."""

    phrase: str
    likelihood = False  # each gene is weighed by its noise, and the penalty is a prior
    usual_alpha: float | None = None  # with none, it is chosen from the data
    limit = math.inf  # of weights, thresholds and production rates

    def words(self, loss: Loss) -> str:
        return self.phrase.format(loss=loss)

    def share(self, terms: int) -> float:
        """What each of so many errors, or penalties, is multiplied by."""
        return 1.0


class Standard(Objective, name="standard"):
    """The negative log posterior, with each gene's own noise and a Gaussian prior."""

    phrase = "maximising a {loss.distribution} likelihood, with each gene's own noise, times a Gaussian prior"
    likelihood = True


class Paper(Objective, name="paper"):
    """The penalised sum of errors of Dahlquist et al. (2015)."""

    phrase = (
        "minimising the sum of {loss} errors plus a penalty on squared parameters, as in "
        "Dahlquist et al. (2015)"
    )
    usual_alpha = 0.01


class Grnmap(Objective, name="grnmap"):
    """The penalised mean error of GRNmap, with its bounds."""

    phrase = "minimising the mean {loss} error plus GRNmap's penalty on squared parameters"
    usual_alpha = GRNMAP_ALPHA
    limit = GRNMAP_LIMIT

    def share(self, terms: int) -> float:
        return 1.0 / max(terms, 1)


SQUARED = Loss.named("squared")
STANDARD, GRNMAP = map(Objective.named, ("standard", "grnmap"))
