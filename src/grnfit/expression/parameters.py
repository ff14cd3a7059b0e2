"""The kinds of parameter, and what a user may say about one."""

from dataclasses import dataclass

from grnfit.options import Variant


class Kind(Variant, noun="kind of parameter"):
    """A kind of parameter, with its place in the kernels and its prior."""

    symbol: str  # in exported equations
    slot: int | None  # among its gene's own in the kernels; a weight has its edge's
    spread = 1.0  # the standard prior's deviation, free of units
    start_spread = 0.5  # of the random starts of a search
    drives = False  # it is an input to its gene

    @property
    def spreads(self) -> dict[str, float]:
        return {
            name: getattr(self, name)
            for name in dir(type(self))
            if name.endswith("spread") and name != "prior_spread"
        }

    def prior_spread(self, additive: bool, relative: bool) -> float:
        return self.spread

    def positive(self, additive: bool) -> bool:
        return False

    def logged(self, additive: bool, likelihood: bool) -> bool:
        """Whether the unknown is its logarithm."""
        return self.positive(additive)

    def unit(self, level: float, regulator_level: float, decay: float) -> float:
        """Its natural size under additive kinetics, from the typical levels and its gene's rate."""
        return decay * level / regulator_level


class Weight(Kind, name="weight"):
    """The weight of a regulator in its target's production."""

    symbol, slot = "w", None
    start_spread = 1.5
    drives = True


class Threshold(Kind, name="threshold"):
    """The threshold of a gene's sigmoid."""

    symbol, slot = "b", 0
    spread = start_spread = 1.5
    level_spread = 2.5  # a level that is no ratio to a resting state may lie anywhere on its sigmoid

    def prior_spread(self, additive: bool, relative: bool) -> float:
        return self.spread if relative else self.level_spread


class Production(Kind, name="production"):
    """The production rate: a gene's highest or, in linear kinetics, its intercept."""

    symbol, slot = "P", 1
    intercept_spread = 10.0  # in additive kinetics it has to offset the regulators

    def prior_spread(self, additive: bool, relative: bool) -> float:
        return self.intercept_spread if additive else self.spread

    def positive(self, additive: bool) -> bool:
        return not additive

    def logged(self, additive: bool, likelihood: bool) -> bool:
        return likelihood and not additive


class Degradation(Kind, name="degradation"):
    """The degradation rate of a gene's mRNA."""

    symbol, slot = "d", 2

    def positive(self, additive: bool) -> bool:
        return True

    def unit(self, level: float, regulator_level: float, decay: float) -> float:
        return 1.0


class Initial(Kind, name="initial"):
    """The level of a gene at time 0."""

    symbol, slot = "x0", 3
    level_spread = 2.0  # of a level that is not a ratio to time 0

    def prior_spread(self, additive: bool, relative: bool) -> float:
        return self.spread if relative else self.level_spread

    def positive(self, additive: bool) -> bool:
        return not additive

    def unit(self, level: float, regulator_level: float, decay: float) -> float:
        return level


class Stimulus(Kind, name="stimulus"):
    """The strength with which the stimulus acts on a gene."""

    symbol, slot = "s", 4
    spread = 1.5
    drives = True


class BaselineShift(Kind, name="baseline"):
    """The error of the time 0 that ratios share. Its spread stands only until the noise is known."""

    symbol, slot = "baseline", 5
    start_spread = 0.0

    def unit(self, level: float, regulator_level: float, decay: float) -> float:
        return 1.0


WEIGHT, THRESHOLD, PRODUCTION, DEGRADATION, INITIAL, STIMULUS, BASELINE = Kind.all()


@dataclass(frozen=True)
class Parameter:
    """A change to the defaults of one parameter, or of every parameter that it matches.

    A name left as None matches all, so `Parameter("production", fixed=True)` holds every production rate.
    For a weight, `gene` is the target. A field left as None keeps its default. Later settings win.
    """

    kind: str  # the name of a `Kind`
    gene: str | None = None
    regulator: str | None = None
    condition: str | None = None
    value: float | None = None  # the start, or the value at which it is held
    fixed: bool | None = None
    lower: float | None = None
    upper: float | None = None
    prior_mean: float | None = None

    @property
    def label(self) -> str:
        source = f"{self.regulator} -> " if self.regulator else ""
        where = f" in {self.condition}" if self.condition else ""
        return f"{self.kind} {source}{self.gene or 'any gene'}{where}"
