"""What is shown of a fit in which regulators act through unmeasured activities."""
