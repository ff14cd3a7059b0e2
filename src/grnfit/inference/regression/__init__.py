"""Ridge regression of each gene on its regulators, for steady states."""
