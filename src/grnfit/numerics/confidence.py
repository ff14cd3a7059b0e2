"""The 95% level of every interval and band."""

from scipy.special import ndtri

LEVEL = 0.95
LOWER, UPPER = 0.025, 0.975  # the quantiles at its ends
Z = float(ndtri(UPPER))  # how many standard errors a normal interval reaches to each side
