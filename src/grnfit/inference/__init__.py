"""A `Problem` in, a `Fit` out."""
