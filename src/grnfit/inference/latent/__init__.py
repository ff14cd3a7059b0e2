"""Fits in which regulators act through unmeasured activities."""
