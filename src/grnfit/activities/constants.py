"""The constants that shape the answer of `grnfit activity`. They are saved with it."""

from grnfit.numerics import confidence

# Which regulators respond.
FEWEST_TARGETS = 5  # measured; the score of a smaller regulon is little more than one gene's change
SIGNED_SHARE = 1 / 3  # a regulon with fewer known signs than this is tested by the size of its changes
PENALTY = 10.0  # the prior of an activity counts as this many targets that do not change
MOST_REPLICATE_DF = (
    12.0  # regulons share the same few cultures, so they can lend each other no more than this
)
FEWEST_COUNTS = 5.0  # a gene whose mean count stays below this in every group is not expressed
SIGNIFICANT = 0.05
ALIKE = 0.5  # the cosine of two regulons, over the genes that change, from which they cannot be told apart
FOLLOWS_MRNA = 0.8  # the correlation from which a regulator's mRNA may stand for its activity

# Which edges act.
WHITENING_FLOOR = 0.01  # of the mean variance, so that directions of pure noise are not blown up
MOST_DIRECTIONS = 200  # of variation; the cost of a sweep grows with them
LIKELIHOOD_POWER = 0.6  # below 1, since genes are not independent
WEIGHT_SIZE = 0.5  # of an edge that acts, in standard deviations of its target
SIGN_TRUST = 0.95  # curated signs have errors of their own
SWEEPS = 60  # of the variational fit
FEWEST_DIRECTIONS = 4  # independent changes; with fewer, unrelated genes have the same course
BLOCK_CORRELATION = 0.55  # the mean, of whitened changes, from which genes are one witness, as an operon is
MUTUAL_NEIGHBOURS = 5  # two genes this near each other in rank do not vouch for each other either
WITNESSES = 120  # the targets most like a gene, or most opposed to it, that vote on its edges
DECOYS_PER_EDGE, MOST_DECOYS = 100, 200_000  # but at least one for each edge
MOST_ACTING = 0.5  # before its own evidence, no edge is taken to act at better than even odds
LEAST_IDLE = 1 / 3  # of the edges, as a q-value assumes, however few seem to be
CALL_CONFIDENCE = confidence.UPPER

# Proposals.
CANDIDATES, PROPOSALS, LEAST_PROBABILITY = 12, 5, 0.01  # for each gene
NEIGHBOURS = 20  # the targets most like a gene, whose regulators it may share
OMITTED_SHARE = 0.2  # of the edges of a gene that the network has, taken to be missing from it

CORE_FINDINGS = 30  # the strongest, whose regulons make the core network for `grnfit fit`
