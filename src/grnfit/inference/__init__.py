"""Estimators, intervals and evidence: a `Problem` in, a `Fit` out."""
