"""How production depends on the regulators. A kinetics is a class here, and its function in the kernels."""

import math
from typing import NamedTuple

from grnfit.options import Variant

LARGEST_EXPONENT = 20.0  # of Hill kinetics


class Terms(NamedTuple):
    """The terms of one gene's production, as text."""

    rate: str
    threshold: str
    edges: list[tuple[str, str]]  # each weight, and its regulator's level
    push: list[str]  # the stimulus, if there is one
    exponent: float

    @property
    def inputs(self) -> list[str]:
        return [*(f"{weight} * {level}" for weight, level in self.edges), *self.push]

    def scaled(self, occupancy: str) -> str:
        factors = [self.rate, *(f"exp({term})" for term in self.push)]
        return " * ".join([*factors, f"({occupancy})"] if self.edges else factors)


class Kinetics(Variant, noun="kinetics"):
    """The function by which a gene's production depends on its regulators."""

    kernel: str  # the name of its code in `numerics.kinetics`
    phrase: str
    has_threshold = False
    resting_input = 1.0  # what a weight multiplies while its regulator is at its reference level
    resting_share = 0.5  # production over P in a gene at rest, with neutral parameters
    kinked = False  # a weight's sign picks the formula, so production is not smooth where it is zero
    additive = False  # a weight is a rate, in the data's own units, and levels may be negative
    takes_exponent = False
    least_level = 0.0  # and the least production rate
    neutral_weight = 0.0  # where a search starts

    @property
    def code(self) -> int:
        from grnfit.numerics import kinetics

        return getattr(kinetics, self.kernel)

    def words(self, exponent: float) -> str:
        return self.phrase.format(exponent)

    def formula(self, terms: Terms) -> str:
        """As the kernel computes it, for weights of either sign, so that another tool may refit them."""
        raise NotImplementedError


class Sigmoid(Kinetics, name="sigmoid"):
    """The kinetics in which production is a sigmoid of the regulators' weighted levels."""

    kernel = "SIGMOID"
    phrase = "a sigmoid function of the weighted sum of its regulators' levels (Dahlquist et al. 2015)"
    has_threshold = True

    def formula(self, terms: Terms) -> str:
        return f"{terms.rate} / (1 + exp({terms.threshold} - ({' + '.join(terms.inputs) or 0})))"


class LogSigmoid(Sigmoid, name="log-sigmoid"):
    """The kinetics in which production is a sigmoid of the regulators' weighted log levels."""

    kernel = "LOG_SIGMOID"
    phrase = "a sigmoid function of the weighted sum of the logarithms of its regulators' levels"
    resting_input = 0.0

    def formula(self, terms: Terms) -> str:
        from grnfit.numerics.kinetics import LOG_OFFSET

        # This is the level or zero, with no branch: see `MichaelisMenten.formula`.
        logs = [
            (weight, f"ln((({level} + abs({level})) / 2 + {LOG_OFFSET}) / {1 + LOG_OFFSET})")
            for weight, level in terms.edges
        ]
        return super().formula(terms._replace(edges=logs))


class MichaelisMenten(Kinetics, name="michaelis-menten"):
    """The Michaelis-Menten kinetics of GRNmap, in which each activator's effect saturates."""

    kernel = "MICHAELIS_MENTEN"
    phrase = "GRNmap's Michaelis-Menten function of its regulators' levels"
    kinked, neutral_weight = True, 1.0

    def formula(self, terms: Terms) -> str:
        """No level is inside a branch, since libRoadRunner cannot compile that where a rule sets it."""
        amounts = [f"abs({weight} * {level})" for weight, level in terms.edges]
        active = " + ".join(
            f"piecewise(1, {weight} > 0, 0) * {amount}^2 / (1 + {amount})"
            for (weight, _), amount in zip(terms.edges, amounts, strict=True)
        )
        no_activator = f"piecewise(0, {active} > 0, 1)"
        return terms.scaled(f"({active}) / ({' + '.join(amounts)} + {no_activator}) + {no_activator}")


class Hill(Kinetics, name="hill"):
    """The Hill kinetics with an AND gate: production needs every regulator's consent."""

    kernel = "HILL_AND"
    phrase = "Hill functions of its regulators' levels (exponent {:g}) in an AND gate (Cao and Zhao 2008)"
    kinked = takes_exponent = True
    neutral_weight = 1.0

    def formula(self, terms: Terms) -> str:
        return terms.scaled(self._product(terms.edges, terms.exponent))

    def _product(self, edges: list[tuple[str, str]], exponent: float) -> str:
        """A negative exponent exchanges activators and repressors."""
        from grnfit.numerics.terms import NEGLIGIBLE_LEVEL

        return " * ".join(
            f"(1 / (1 + abs({weight}) * piecewise({level}, {level} > {NEGLIGIBLE_LEVEL}, {NEGLIGIBLE_LEVEL})"
            f"^piecewise({-exponent}, {weight} > 0, {exponent})))"
            for weight, level in edges
        )


class HillOr(Hill, name="hill-or"):
    """The Hill kinetics with an OR gate: any one regulator can drive production."""

    kernel = "HILL_OR"
    phrase = "Hill functions of its regulators' levels (exponent {:g}) in an OR gate"

    def formula(self, terms: Terms) -> str:
        if len(terms.edges) < 2:
            return super().formula(terms)
        return terms.scaled(f"1 - {self._product(terms.edges, -terms.exponent)}")


class Linear(Kinetics, name="linear"):
    """The kinetics in which production is linear in the regulators' levels."""

    kernel = "LINEAR"
    phrase = "a linear function of its regulators' levels"
    resting_share = 1.0
    additive, least_level = True, -math.inf

    def formula(self, terms: Terms) -> str:
        return " + ".join([terms.rate, *terms.inputs])


SIGMOID, LINEAR = Kinetics.named("sigmoid"), Kinetics.named("linear")
