"""The constants that shape the answer. Each kind of parameter declares its prior's spread."""

from typing import Any

from grnfit.expression.parameters import Kind
from grnfit.numerics import confidence

# The model
DELAYS_TRIED = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0)  # times the usual step between samples
DELAY_EVIDENCE = 6.0  # the gain in -2 log evidence that a delay needs

# The noise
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

# The search, by the operations of one iteration
SMALL_WORK = 2e7  # up to which a problem gets the most starts; up to ten times this, fewer, and refits
LARGE_WORK = 2e9  # beyond which it stops sooner
VAST_WORK = 1e10  # beyond which it has no joint updates
MOST_GENES_TO_REFIT, MOST_CELLS_TO_REFIT = 150, 8_000  # with more, a problem is large however cheap
MOST_STARTS, STARTS_PER_ROUND = 128, 16
STAGE_STARTS, STAGE_STARTS_IF_LARGE = 16, 3  # of each part of a hierarchical fit
MOST_MINIMA, WORTH_KEEPING = 24, 25.0  # that are kept, and how far above the best in -2 log likelihood
# For a small problem, a large one, and one beyond LARGE_WORK:
UPDATES = 20, 40, 20  # of the hyperparameters, at most
SETTLED_CHANGE = 0.01, 0.002, 0.01  # an update that changes them less is the last
ITERATIONS_PER_UPDATE = 300, 30, 8
# A descent ends once a step gains this share of the cost, which is about the number of values.
SLACK, SLACK_BEYOND_LARGE_WORK = 1e-6, 3e-4
STAGE_UPDATES, STAGE_UPDATES_IF_LARGE = 6, 2

# Following a regulator's data
FOLLOWING_ROUNDS = 3  # of refitting, before every regulator is followed
MOST_STRAYS_SHARE, MOST_STRAYS = 0.2, 3  # where more stray than both of these, every regulator is followed
GENOME_SIZE = 1_000  # genes, beyond which a vast problem follows every regulator from the start
STRAYED = 0.002  # the level at which its equation is found to miss them
STRAYED_IF_UNREGULATED = 0.05  # a gene with no regulator loses nothing by it, so less evidence will do
LEAST_STRAY = 0.1  # on the fitting scale: a smaller miss is no reason to give up an equation

# Intervals
STANDARD_STARTS, RIVAL_MINIMA = 48, 8  # of the fit under `standard`, and that a refit may start from
# In -2 log likelihood. Going on would move an interval's ends a tenth as far as another seed does.
NEGLIGIBLE_GAIN = 0.005
DRAWS, DRAWS_IF_LARGE = 199, 79  # of 199, the 5th from each end bounds a 95% interval with no interpolation
# A weight per mean level is large wherever its regulator's mean is far above the level at which it acts. So
# refits draw such weights' prior means from Student's t, with these degrees of freedom.
WEIGHT_TAIL_DF = 4.0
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

# The control
CONTROL_GENES = 120  # that are drawn
CONTROL_BLOCK = 10  # they trade within blocks of at most this size
SHUFFLES, SIGNIFICANT = 999, 0.05  # with the real wiring they make 1,000, so the level is exact
NO_BETTER_THAN_SHUFFLED = 0.25  # anchors fail above this: laxer, since few genes can hardly pass the control
DESPITE_DOUBTFUL_LABELS = 0.01  # or above this, where the deleted genes' own mRNAs did not fall


def recorded(pseudocount: float) -> dict[str, Any]:
    """What a saved result says of these constants, and of those that the layers below own."""
    from grnfit.expression import noise
    from grnfit.model import scenario, splines
    from grnfit.numerics.terms import NEGLIGIBLE_LEVEL
    from grnfit.numerics.trajectory_fit import SOFTNESS

    public = globals() | vars(noise) | vars(splines) | vars(scenario)
    own = {
        name.lower(): value
        for name, value in public.items()
        if name.isupper() and name[0] != "_" and isinstance(value, float | int | tuple)
    }
    return dict(sorted(own.items())) | {
        "pseudocount": pseudocount,
        "negligible_level": NEGLIGIBLE_LEVEL,
        "absolute_loss_softness": SOFTNESS,
        "prior_spreads": {str(kind): kind.spreads for kind in Kind.all()},
    }
