"""Not yet moved to its feature."""
