"""What the numbers in an expression table are, and what ratios are against."""

from typing import TYPE_CHECKING, TypeVar

from grnfit.options import Variant

if TYPE_CHECKING:
    from grnfit.numerics import Floats

Level = TypeVar("Level", float, "Floats")


class Scale(Variant, noun="scale"):
    """The scale of the values in an expression table."""

    words: str  # what the values are, in a sentence
    unit: str  # on an axis
    logged = False  # the values are log2
    relative = False  # they are ratios, and not levels
    counted = False  # they are counts, which differ in depth
    pseudocount = 0.0
    log_noise = True  # their noise is alike at all levels once they are logged

    def unchanged(self, level: Level) -> Level:
        """The value that stands for no change, in a gene whose usual value is `level`."""
        return level


class Log2Ratio(Scale, name="log2-ratio"):
    """The scale of log2 ratios to a reference."""

    words, unit = "log2 ratios", "log2 ratio"
    logged = relative = True

    def unchanged(self, level: Level) -> Level:
        return level * 0.0


class Log2(Scale, name="log2"):
    """The scale of log2 levels."""

    words, unit = "log2 levels", "log2 level"
    logged = True


class LinearScale(Scale, name="linear"):
    """The scale of levels as they were measured, with no logarithm."""

    words, unit = "levels on a linear scale", "level"
    log_noise = False


class Counts(Scale, name="counts"):
    """The scale of read counts."""

    words = unit = "counts"
    counted = True
    pseudocount = 5.0  # log2 (count + this) has about the same variance at any count, at the usual dispersion


class Baseline(Variant, noun="baseline"):
    """The strain whose time 0 a series is compared with."""

    own: bool


class OwnBaseline(Baseline, name="own"):
    """The baseline that is a strain's own time 0."""

    own = True


class WildTypeBaseline(Baseline, name="wild-type"):
    """The baseline that is the wild type's time 0."""

    own = False


LOG2_RATIO, LOG2, LINEAR, COUNTS = Scale.all()
OWN, WILD_TYPE = Baseline.all()
