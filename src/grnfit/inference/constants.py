"""The constants that shape the answer. Each kind of parameter has its prior's spread in `parameter`."""

from typing import Any

from grnfit.experiment.parameters import Initial, Kind, Production, Threshold
from grnfit.model.scenario import LIFETIMES_TO_SETTLE
from grnfit.numerics import confidence

# The model
DELAYS_TRIED = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0)  # times the usual step between samples
DELAY_EVIDENCE = 6.0  # the gain in -2 log evidence that a delay needs

# The noise
LEAST_NOISE = 1e-3  # no assay is better, and noise-free data must not get infinite weight
SHRINKAGE_DF = 10.0  # the common level counts as this many degrees of freedom of each gene's own
BEYOND_NOISE, MOST_UNEXPLAINED = 0.01, 0.5  # a badly fitted gene fails at this level, and by this share

# The prior
TYPICAL_WEIGHT, PRIOR_EDGES = 1.25, 4.0  # the size expected before any data, with the force of so many edges
# Of the weights' spread that the evidence prefers, since a sigmoid hides large weights. A weight that is per
# mean level, not per level at time 0, varies more.
PRIOR_WIDENING, PRIOR_WIDENING_OF_LEVELS = 1.3, 1.6
PRIOR_GENES = 4.0  # the default spread of the degradation rates counts as this many genes
# A time 0 is a single value or the mean of a few. This belief has the force of so much of one series.
USUAL_BASELINE_SHARE, PRIOR_BASELINES = 0.5, 0.1
# Where levels are no ratios, the ceiling P/d is kept near the highest level seen, or else deleting a
# repressor would raise a gene to heights that no data support.
CEILING_HEADROOM, CEILING_SPREAD = 1.1, 0.3

# Following a regulator's data
STRAYED = 0.002  # the level at which its equation is found to miss them
STRAYED_IF_UNREGULATED = 0.05  # a gene with no regulator loses nothing by it, so less evidence will do
LEAST_STRAY = 0.1  # on the fitting scale: a smaller miss is no reason to give up an equation

# Intervals
DRAWS, DRAWS_IF_LARGE = 199, 79  # of 199, the 5th from each end bounds a 95% interval with no interpolation
CURVE_DRAWS, CURVE_DRAWS_IF_VAST = 16, 6  # of the followed regulators' curves, for a large fit's intervals
# The best point lies where the sigmoids are steep, so its curvature overstates what the data know, most of
# all about how large a weight may be. These were chosen on other seeds than benchmarks/coverage reports.
CURVATURE_WIDENING, OUTWARD_SHARE = 1.25, 0.25
CALL_CONFIDENCE = confidence.UPPER  # the sign confidence at which a 95% interval excludes zero
UNINFORMED = 0.1  # the data remove less than this share of the prior's variance

# Anchors: a regulator's mutant
NEGLIGIBLE_EFFECT = 0.25  # in log2 units: a change of about a fifth
SURELY_NEGLIGIBLE = 0.95  # both ends of the range count, so this matches the confidence of a call
USUAL_EFFECT = 1.5  # of deleting a regulator, in log2 units, before any data
# A partial change of a regulator has its share of a deletion's effect, times a factor whose logarithm has
# this spread. It is wider for a rise, which a deletion says less about.
BEND_OF_A_FALL, BEND_OF_A_RISE = 0.3, 0.6
LEAST_BACKGROUND = 0.04  # log2 units by which any two cultures differ, however many replicates they have

# Anchors: known signs
# Kinds of regulator, by the share of their clear associations that have the true sign.
SHARE_RIGHT = (0.001, 0.02, 0.15, 0.5, 0.85, 0.98, 0.999)
# How common each kind is in a study where mRNA mostly tells the direction, and in one where it does not.
USUAL_KINDS = ((0.4, 0.025, 0.025, 0.1, 0.025, 0.025, 0.4), (0.015, 0.025, 0.23, 0.46, 0.23, 0.025, 0.015))
AGREES, DISAGREES = 0.95, 0.1  # the chance of a known sign; a weight held at zero understates its dissent
ORDERLY = 0.9  # the chance of the first, before any data. A few regulators with mixed signs overturn it.

# The control
SHUFFLES, SIGNIFICANT = 999, 0.05  # with the real wiring they make 1,000, so the level is exact
NO_BETTER_THAN_SHUFFLED = 0.25  # anchors fail above this: laxer, since few genes can hardly pass the control


def recorded(pseudocount: float) -> dict[str, Any]:
    """What a saved result says of them."""
    from grnfit.numerics.terms import NEGLIGIBLE_LEVEL
    from grnfit.numerics.trajectory_fit import SOFTNESS

    return {
        "pseudocount": pseudocount,
        "negligible_level": NEGLIGIBLE_LEVEL,
        "lifetimes_to_settle": LIFETIMES_TO_SETTLE,
        "absolute_loss_softness": SOFTNESS,
        "call_confidence": CALL_CONFIDENCE,
        "significance": SIGNIFICANT,
        "uninformed_share": UNINFORMED,
        "prior": {
            "spread": {str(kind): kind.spread for kind in Kind.all()},
            "start_spread": Initial.level_spread,
            "activation_spread": Threshold.level_spread,
            "intercept_spread": Production.intercept_spread,
            "ceiling_spread": CEILING_SPREAD,
            "ceiling_headroom": CEILING_HEADROOM,
            "widening": PRIOR_WIDENING,
            "widening_of_levels": PRIOR_WIDENING_OF_LEVELS,
        },
        "curvature": {"widening": CURVATURE_WIDENING, "outward_share": OUTWARD_SHARE},
        "following": {
            "strayed": STRAYED,
            "strayed_if_unregulated": STRAYED_IF_UNREGULATED,
            "least_stray": LEAST_STRAY,
        },
        "anchors": {
            "negligible_effect": NEGLIGIBLE_EFFECT,
            "surely_negligible": SURELY_NEGLIGIBLE,
            "usual_effect": USUAL_EFFECT,
            "bend_of_a_fall": BEND_OF_A_FALL,
            "bend_of_a_rise": BEND_OF_A_RISE,
            "least_background": LEAST_BACKGROUND,
            "share_right": list(SHARE_RIGHT),
            "usual_kinds": list(map(list, USUAL_KINDS)),
            "orderly": ORDERLY,
            "agrees": AGREES,
            "disagrees": DISAGREES,
        },
        "control": {
            "shuffles": SHUFFLES,
            "no_better_than_shuffled": NO_BETTER_THAN_SHUFFLED,
            "beyond_noise": BEYOND_NOISE,
            "most_unexplained": MOST_UNEXPLAINED,
        },
    }
