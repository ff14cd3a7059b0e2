"""The constants that shape an answer. A solver's tolerances and a reader's limits stay with their code."""

# Judging a fit
REJECTED = 0.05  # the p-value of chi-square below which a model is said not to fit, as is customary
GOOD_CFI, FAIR_CFI = 0.95, 0.9  # the customary bounds; Aburatani 2011 asks for the second
GOOD_RMSEA, FAIR_RMSEA = 0.05, 0.08  # the customary bounds; the paper asks for the first
GOOD_GFI = 0.95  # the paper's, for AGFI too
FLAT = 1e-10  # an eigenvalue of the scaled information that is mere rounding: the model is not identified
REDUNDANT = 1e-8  # a candidate that the model leaves a smaller share of its information has no index

# Starts, unless the user gives their number
USUAL_STARTS, ENOUGH_AT_BEST = 10, 4  # a minimum that several starts reach is unlikely to be local
TIE = 1e-3  # in chi-square or BIC: equivalent models differ by less, through the solver's tolerance

# Factor analysis
NULL_SAMPLES, CHANCE_QUANTILE = 200, 0.95  # of parallel analysis; the mean would keep factors of noise
LARGE_LOADING = 0.3  # the customary bound: the factor explains about a tenth of the gene's variance

# The search
LEVEL = 0.05  # of the paper's test of a path, and of the tests of all error covariances together
FLOOR = 0.005  # the least share of a gene's variance that is its own, so that no variance goes negative
NEAR = 2.0  # in BIC: a smaller difference is commonly taken for no evidence
# A listed edge turned round looks like a complex, and of the many ways to split targets, one fits by chance.
FEATURE_PENALTY = 6.0  # in BIC, for each of those: what is commonly called strong evidence
PAPER_INDEX = 4.0  # the modification index above which the paper's procedure adds: a test at about 5%
COVARIANCES_PER_GENE = 2  # with no limit, error covariances make any network fit
JOINED_MODELS = 8  # to start from: all combinations of three stages; of more, the best so far
SWAPPED_MODELS, SWAPS_PER_PATH = 2, 3  # swaps take many fits, so only the most promising are tried
WEAKEST_PATHS = 30  # paths, so that a round of swaps in a large model stays affordable
FOLDS = 5  # of held-out experiments; each costs a whole search
STABLE = 0.8  # the share of resamples in which the summary counts a path as having come back
