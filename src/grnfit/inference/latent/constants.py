"""The constants that shape a fit with activities. docs/benchmarks.md says which data they were chosen on."""

# The activities
# An activity is taken to reach the first sample's value at this share of the time to it. No sample shows how
# it got there, so its band allows for this share of that value at the early knot, and this at the sample's.
EARLY_KNOT, EARLY_SPREAD = 0.1, (0.5, 0.1)
CURVE_LENGTH = 0.5  # of the root of a course's span: over this, an activity loses its memory
ROUGH_SHARE = 0.05  # of the prior's roughness that is allowed for between knots: real curves are smoother
OWN_REST = 0.5  # the variance of a mutant's departure at rest, against that of its departure later
CURVE_PRIOR_DF = 1.0  # the regulators' usual size counts as this many degrees of freedom of each one's own
DELETED_MRNA = 3.0  # log2 units below its lowest: where a deleted regulator that acts through its mRNA stands

# The targets
WEIGHT_SPREAD = 0.7  # about a known sign, as a share of the weight's expected size
UNSIGNED_SPREAD = 2.0  # about zero, where no sign is known or used
# A slow mRNA shows little of a large weight, so an interval reaches this much further from 0 than towards it.
OUTWARD = 2.0
RATE_SPREAD = 0.8  # of the log degradation rates. Measured ones have about this.
TYPICAL_RATE_SPREAD = 1.0  # of the typical gene's log rate, about one that the sampling can see
# Genes differ in more than their half-lives, so however many there are, one course leaves this error in the
# typical log rate. Several courses divide its square.
TYPICAL_RATE_ERROR = 1.5
# A course with as few times after 0 as the first shows no rate, and one with the second counts in full.
TIMES_FOR_A_RATE = 2, 6

# The search
FEWEST_ITERATIONS, MOST_ITERATIONS = 6, 200
SETTLED = 0.05  # a step that gains less than this for each activity, in -2 log likelihood, is the last

# Calls
STANDS_OUT = 0.8  # the probability with which a target must differ from other genes
RATES_TRIED = (1.0, 5.0)  # times the typical one: every gene is scored at that which suits it best
SIZE_DISCOUNT = 0.5  # the power of a gene's variance by which its effect is discounted among other genes
ORIENTED = 3.0  # standard errors by which the known signs, or the mutant, must favour one direction
# A regulator's known signs agree with its clear effects mostly, or else hardly more than chance.
AGREEMENT, USUALLY_AGREES = (0.95, 0.6), 0.6
UNCONTROLLED_SPREAD = 1.5  # of z scores by chance, with no genome: a drive is hard to tell from an activity
SHUFFLES = 199

# Knockouts
LOST_SHARE, LOST_SHARE_SPREAD = 0.8, 0.22  # of the credited response: partners stand in for each other
# A mutant differs in other ways too: by so many log2 units, and by this share of the gene's response.
STRAIN_SPREAD, STRAIN_SHARE = 0.45, 0.15
HEADROOM = 1.0  # log2 units beyond a gene's measured range that a prediction may reach
