"""What the numbers in an expression table are."""

from grnfit.options import Variant


class Scale(Variant, noun="scale"):
    words: str  # what the values are, in a sentence
    logged = False  # the values are log2
    relative = False  # they are ratios, and not levels
    counted = False  # they are counts, which differ in depth and take a pseudocount
    pseudocount = 0.0
    log_noise = True  # their noise is alike at all levels once they are logged


class Log2Ratio(Scale, name="log2-ratio"):
    words = "log2 ratios"
    logged = relative = True


class Log2(Scale, name="log2"):
    words = "log2 levels"
    logged = True


class Linear(Scale, name="linear"):
    words = "levels on a linear scale"
    log_noise = False


class Counts(Scale, name="counts"):
    words = "counts"
    counted = True
    pseudocount = 5.0  # log2 (count + this) has about the same variance at any count, at the usual dispersion


LOG2_RATIO, LOG2, LINEAR, COUNTS = map(Scale.named, ("log2-ratio", "log2", "linear", "counts"))
